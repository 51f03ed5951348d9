"""Points that were left empty in a card table are never kept as zeros."""

import polars as pl
import pytest
from published_cards import choice
from studies import study_of

import povcard
from povcard.card.table_layout import UNFITTED


def test_cutoff_sends_a_card_without_points_to_refit():
    card = povcard.Card(questions=[choice("tv", {"Yes": 0, "No": 0})], checksum=UNFITTED)
    study = study_of(pl.DataFrame({"tv": ["Yes", "No"], "welfare": [200, 50]}), {})
    with pytest.raises(povcard.InputError, match=r"no points yet.*refit"):
        povcard.cutoff(card, study)
