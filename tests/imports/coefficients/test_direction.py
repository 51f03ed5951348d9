"""A table of weights may give the poorer more, so its direction is never assumed."""

import polars as pl
import pytest

import povcard


@pytest.mark.parametrize("header", ["weight", "Points", "poids"])
def test_weights_need_a_direction(header, tmp_path):
    (path := tmp_path / "criteria.csv").write_text(f"indicator,{header}\norphan,20\nsick,15\n")
    with pytest.raises(povcard.InputError, match="whether a higher total is poorer"):
        povcard.import_card(path, cutoff=30)
    card = povcard.import_card(path, cutoff=30, higher_is_poorer=True).card
    scores = card.score(pl.DataFrame({"orphan": [1, 0], "sick": [1, 1]}))
    assert scores.select("score", "eligible").rows() == [(35, True), (15, False)]
