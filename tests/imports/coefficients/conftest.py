import polars as pl
import pytest

import povcard
from povcard.core.errors import InputError


@pytest.fixture
def imported(text_file):
    """Import a CSV file's text."""
    return lambda text, **options: povcard.import_card(text_file(text), **options)


@pytest.fixture
def predict(imported):
    """Return what a table predicts for households that are given as columns."""

    def run(text, households, **options):
        scores = imported(text, **options).card.score(pl.DataFrame(households, strict=False))
        return scores["predicted"].to_list()

    return run


@pytest.fixture
def refusal(imported):
    """Return the error for a table, after checking its code and the row that it names."""

    def run(text, code, row=None, **options):
        with pytest.raises(InputError) as caught:
            imported(text, **options)
        assert caught.value.code == code or caught.value.code == f"imports.formula_{code}"
        assert row is None or f", row {row}: " in str(caught.value)
        return str(caught.value)

    return run
