"""A study's missing codes hold for the columns from which a card's terms are computed."""

import polars as pl
import pytest
from published_cards import term
from studies import study_of

import povcard


@pytest.mark.parametrize("expression", ["age", "LN(age)"])
def test_a_missing_code_is_not_taken_for_an_age(expression):
    ages = [*range(20, 80), 98, 98, 98]
    frame = pl.DataFrame({"age": ages, "welfare": [3 * age for age in ages]})
    study = study_of(frame, {"age": {"kind": "number", "missing_codes": [98]}})
    result = povcard.evaluate(povcard.Card(questions=[term(expression, 1)], cutoff=3), study)
    assert sum(result.to_dict()["unscored"].values()) == 3
    assert "survey.code_not_on_card" in [each.code for each in result.messages]
