"""Light surveys as forms and offices deliver them."""

import numpy as np
import polars as pl
import pytest

import povcard
from povcard import Card, InputError

SIZES = [{"from": 1, "below": 4, "points": 9}, {"from": 4, "points": 0}]
CARD = Card(
    unit="people",
    survey={"size": "n"},
    questions=[{"column": "n", "label": "How many live here?", "answers": SIZES}],
    lookup=[{"scores": [0, 9], "likelihoods": [0.8, 0.1]}],
)
HOMES = pl.DataFrame({"n": [6, 2, 6, 2], "zone": ["1.1", "1.1", "1.10", "2"], "poor": [1, 2, 1, 2]})


def test_the_size_and_a_group_are_found_under_their_questions_label():
    result = povcard.estimate(CARD, HOMES.rename({"n": "How many live here?"}), by="n")
    assert result.rate == pytest.approx(0.625)
    groups = result.rates.filter(by="n", unit="people")
    assert dict(groups.select("group", "rate").rows()) == pytest.approx({"2": 0.1, "6": 0.8})


def test_codes_that_make_one_group_are_named():
    assert "one group: '1.1', '1.10'" in " ".join(povcard.estimate(CARD, HOMES, by="zone").notes)


def test_groups_that_rounds_name_differently_are_named():
    rounds = [HOMES.with_columns(zone=pl.lit(name)) for name in ("North", 1)]
    notes = povcard.estimate(CARD, rounds, year=np.array([2020, 2021]), by="zone").notes
    assert "changes are given: '1', 'North'" in " ".join(notes)


def test_an_outcome_of_1_and_2_gets_a_remedy_that_needs_no_study():
    with pytest.raises(InputError, match="Write 1 for poor, 0 for not"):
        povcard.estimate(CARD, HOMES, poor="poor")
