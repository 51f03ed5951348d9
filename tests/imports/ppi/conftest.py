import pytest
from ppi_workbooks import sheets, write_workbook

import povcard


@pytest.fixture
def book():
    """The rows of each sheet, for a test to change before it calls `imported`."""
    return sheets()


@pytest.fixture
def imported(book, tmp_path):
    def run(line=1, corner=(0, 0), finish=None, **options):
        path = write_workbook(tmp_path / "ppi.xlsx", book, corner, finish)
        return povcard.import_card(path, line=line, **options)

    return run


@pytest.fixture
def refusal(imported):
    def run(*arguments, **options):
        with pytest.raises(povcard.InputError) as caught:
            imported(*arguments, **options)
        return caught.value

    return run
