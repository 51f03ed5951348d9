"""Slips in a typed card, and what a study in a file's place must bring with it."""

import polars as pl
import pytest

import povcard
from povcard import Card, InputError, Study

HOMES = pl.DataFrame({"id": [1, 2, 3], "x": [0, 1, 2], "size": 1, "adults": 2, "kids": [2, 0, 1]})
BY_X = {"column": "x", "per_unit": {"points": 10, "high": 2}}
CARD = Card(questions=[BY_X], survey={"id": "id", "size": "size"})


@pytest.mark.parametrize(
    ("scores", "likelihoods", "message"),
    [([0, 10], [0.1, 0.8], "high scores the poorest"), ([9, 20], [0.8, 0.1], "starts at 9, but")],
)
def test_a_look_up_upside_down_or_by_its_bands_ends_is_refused(scores, likelihoods, message):
    with pytest.raises(InputError, match=message):
        Card(questions=[BY_X], lookup=[{"scores": scores, "likelihoods": likelihoods}])


@pytest.mark.parametrize(
    ("expression", "unscored"),
    [
        ("x = 'Tile'", True),
        ("x IN ('Tile', 'Iron') AND kids > 0", True),
        ("CASE x WHEN 'Tile' THEN 1 ELSE 0 END", True),
        ("x = '2' OR x = 'Yes'", False),
    ],
)
def test_codes_that_a_derived_question_compares_with_words_are_unscored(expression, unscored):
    question = {**BY_X, "column": "tiled", "expression": expression}
    assert povcard.score(Card(questions=[question]), HOMES, id="id").unscored == 3 * unscored
    labelled = [
        {"code": code, "label": label} for code, label in enumerate(["Mud", "Iron", "Tile"])
    ]
    card = Card(questions=[{**question, "sources": {"x": labelled}}])
    assert not povcard.score(card, HOMES, id="id").unscored


def test_a_column_of_lists_is_refused():
    with pytest.raises(InputError, match="'x' is of type List"):
        CARD.score(pl.DataFrame({"x": [[1], [1, 2]]}))


@pytest.mark.parametrize(
    ("size", "ids"), [(None, [1, 2, 3]), ("adults", [1, 2]), ("adults + kids", [1])]
)
def test_select_counts_people_by_the_size_that_a_study_names(size, ids):
    study = Study(survey={"file": HOMES, "id": "id", "size": size})
    assert povcard.select(CARD, study, people=5).frame["id"].to_list() == ids
    assert povcard.select(CARD, study, people=5, size="size").selected == 3


def test_a_size_that_the_rule_does_not_use_is_noted():
    assert "`size=` is unused" in povcard.select(CARD, HOMES, share=0.5, size="adults").summary()
    assert not povcard.select(CARD, HOMES, share=0.5, size="adults", unit="people").notes


def test_a_study_derives_the_indicators_that_a_derived_question_reads():
    card = Card(
        questions=[
            {"column": "d", "expression": "twice + x", "per_unit": {"points": 1, "high": 20}}
        ]
    )
    sums = {"people": "adults + kids", "twice": "2 * people", "wic": "absent + 1"}
    indicators = {name: {"kind": "number", "expression": text} for name, text in sums.items()}
    study = Study(survey={"file": HOMES, "id": "id"}, indicators=indicators)
    assert povcard.score(card, study).frame["score"].to_list() == [8, 5, 8]
    with pytest.raises(InputError, match="give a study in the file's place"):
        povcard.score(card, HOMES)
