"""Every value that a card reads is one that it knows, or the household is unscored."""

import random

import polars as pl
import pytest
from field_survey import (
    HOUSEHOLD_COLUMNS,
    field_card,
    households_and_members,
    registry,
    study_for,
)
from studies import card_of, question, random_survey

import povcard
from povcard import Card, InputError
from povcard.survey.ranges import credible_range

HOMES, MEMBERS = households_and_members(1, 60)
STRAYS = [-99, -9, -1, 96, 98, 99, 999, 9999, -999999999, 0.5, "##N/A##", "DK", "#N/A"]


def scores(homes=HOMES, members=MEMBERS, card=None):
    return povcard.score(card or field_card(), registry(homes, members)).frame["score"].to_list()


def with_cell(frame, column, row, value):
    kind = pl.String if isinstance(value, str) else pl.Float64
    return frame.with_columns(frame[column].cast(kind).clone().scatter(row, value))


def test_honest_households_are_all_scored():
    assert None not in scores()


@pytest.mark.parametrize("seed", range(40))
def test_a_stray_code_in_any_column_gives_no_score_and_changes_no_other(seed):
    draw = random.Random(seed)
    columns = [*HOUSEHOLD_COLUMNS, "assets", "age", "sex"]
    column, stray = columns[seed % len(columns)], draw.choice(STRAYS)
    if column in MEMBERS:
        row = draw.randrange(MEMBERS.height)
        found, home = scores(members=with_cell(MEMBERS, column, row, stray)), MEMBERS["hhid"][row]
    else:
        home, stray = draw.randrange(HOMES.height), str(stray) if column == "assets" else stray
        found = scores(with_cell(HOMES, column, home, stray))
    assert found.count(None) == 1
    assert found == [None if at == home else each for at, each in enumerate(scores())]


@pytest.mark.parametrize(
    ("column", "value"), [("car", 2), ("radio", 2), ("earners", -99), ("water", 5), ("hhsize", 2.5)]
)
def test_another_coding_of_a_derived_questions_column_is_unscored(column, value):
    assert scores(with_cell(HOMES, column, 0, value))[0] is None


def test_a_yes_in_words_is_still_a_yes_where_the_survey_had_ones():
    worded = HOMES.with_columns(pl.col("tv", "car").replace_strict({0: "No", 1: "yes"}))
    assert scores(worded) == scores() and None not in scores()


@pytest.mark.parametrize(("column", "value"), [("hhsize", 14), ("earners", 6)])
def test_a_household_somewhat_larger_than_any_surveyed_is_scored(column, value):
    assert scores(with_cell(HOMES, column, 0, value))[0] is not None


def test_a_ready_count_of_99_children_is_unscored():
    ready = HOMES.head(2).with_columns(children=pl.Series([1, 99]), women=1)
    assert field_card().score(ready)["problem"].to_list() == [
        None,
        "children: answer not on the card",
    ]


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([1, 22], (0, 44, True)),
        ([0, 2], (0, 6, True)),
        ([0, 69], (0, 95, True)),
        ([0, 97], (0, 200, True)),
        ([0, 0.7], (0, 1.4, False)),
        ([-1.5, 640], (-3, 995, False)),
        ([0, 123_456], (0, 250_000, False)),
    ],
)
def test_a_range_runs_to_twice_the_greatest_value_but_stops_short_of_codes(numbers, expected):
    found = credible_range(numbers)
    assert (found.least, found.most, found.whole) == expected


def test_a_study_may_set_the_range():
    frame = random_survey(0, 400)
    card = card_of(frame, {"size": {"kind": "number", "range": [1, 60]}})
    assert card.score(pl.DataFrame({"size": [0, 60, 61]}))["score"].is_null().to_list() == [
        True,
        False,
        True,
    ]
    with pytest.raises(InputError, match="outside its `range`"):
        card_of(frame, {"size": {"kind": "number", "range": [1, 5]}})


@pytest.mark.parametrize("code", [-99, -1, 99, 998])
@pytest.mark.parametrize("entry", [{}, {"expression": "size > 3"}])
def test_a_survey_whose_numbers_hold_an_undeclared_code_is_refused(code, entry):
    frame, name = with_cell(random_survey(0, 400), "size", 0, code), "big" if entry else "size"
    entry = {"kind": "number", **entry}
    with pytest.raises(InputError, match=rf"missing_codes = \[{code}\]"):
        card_of(frame, {name: entry})
    probe = pl.DataFrame({"size": [code]})
    for remedy, is_scored in (("missing_codes", False), ("real_values", True)):
        card = card_of(frame, {name: entry | {remedy: [code]}})
        assert card.score(probe)["score"].is_not_null().item() == is_scored


def test_a_member_whose_age_is_blank_is_not_taken_for_an_adult():
    found = scores(members=with_cell(MEMBERS, "age", 0, None))
    assert found[0] is None and found[1:] == scores()[1:] and None not in found[1:]


def test_a_question_that_many_members_skip_does_not_apply_to_them():
    homes, members = households_and_members()
    members = members.with_columns(works=pl.when(pl.col("age") >= 15).then(pl.col("age") % 2))
    workers = {"workers": {"kind": "number", "members": "works = 1", "always": True}}
    card = povcard.build(study_for(homes, members, workers)).card
    one = pl.DataFrame({"hhid": 0, "works": [1, None, 0]})
    ready = card.score(pl.DataFrame({"workers": [1]}))["score"].to_list()
    assert scores(homes.head(1), one, card) == ready != [None]


def test_a_row_of_members_with_only_an_id_is_no_member():
    people = {"column": "people", "members": "COUNT(*)", "per_unit": {"points": 1, "high": 9}}
    members = pl.DataFrame({"hhid": [0, 0, 0], "age": [30, 4, None], "name": ["A", "B", " "]})
    result = povcard.score(Card(questions=[people]), registry(HOMES.head(1), members))
    assert result.frame["score"].to_list() == [2]
    assert "left out 1 row with nothing but ids" in " ".join(result.notes)


def test_a_missing_code_in_a_stata_float_is_missing():
    land = {"column": "land", "per_unit": {"points": 1, "high": 200}, "missing_codes": [99.9]}
    frame = pl.DataFrame({"land": [99.9, 99.8]}).cast(pl.Float32)
    assert Card(questions=[land]).score(frame)["score"].to_list() == [None, 99]


def test_survey_solutions_codes_are_no_answers_in_a_survey():
    frame = with_cell(random_survey(0, 400), "roof", list(range(20)), "##N/A##")
    card = card_of(frame, {"roof": {"kind": "choice"}})
    assert "N/A" not in card.to_json()
    assert card.score(frame)["score"].null_count() == 20


@pytest.mark.parametrize(
    ("values", "cells", "expected"),
    [
        (["Thatch", "Iron"], ["1. Thatch", "2) iron", "3. Tile"], [0, 5, None]),
        (
            [{"code": 1, "label": "Thatch"}, {"code": 2, "label": "Iron"}],
            ["1. Thatch", "2 - Iron", "1. Iron", "1. Tile"],
            [0, 5, None, None],
        ),
        ([{"code": 1, "label": "1. Thatch"}, 2], ["Thatch", "2. Iron"], [0, 5]),
    ],
)
def test_an_answer_may_have_its_number_before_it(values, cells, expected):
    answers = [{"values": [each], "points": 5 * at} for at, each in enumerate(values)]
    card = Card(questions=[{"column": "roof", "answers": answers}])
    assert card.score(pl.DataFrame({"roof": cells}))["score"].to_list() == expected


def test_a_frame_is_read_alike_by_the_card_and_by_score():
    card = Card(questions=[{"column": "x", "per_unit": {"points": 1, "high": 2000, "step": 100}}])
    frame = pl.DataFrame({"x": ["1 000", "250,5", "-999999999"]})
    assert card.score(frame)["score"].to_list() == [10, 2, None]
    assert card.score(frame).equals(povcard.score(card, frame).frame)


def test_the_range_of_a_later_mexican_survey_is_within_the_cards(shared):
    """At most 0.1% of honest households may be lost to the ranges of all the numbers together."""
    study = povcard.Study.load(shared / "surveys/mexico_2018.toml")
    numbers = {
        n: {"kind": "number", "always": True}
        for n, e in study.indicators.items()
        if e.kind == "number"
    }
    card = povcard.build(study.changed(indicators=numbers), validation="none").card
    later = pl.read_parquet(shared / "surveys/mexico_2022.parquet")
    assert question(card, "hhsize").allowed.most < 96
    assert card.score(later)["score"].null_count() <= 0.001 * later.height


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"column": "x"}, [None, 0, 5]),
        ({"column": "y", "expression": "x + 0"}, [None, 0, 5]),
        ({"column": "y", "expression": "CASE WHEN x < 0 THEN 9 ELSE x END"}, [5, 0, 5]),
    ],
)
def test_a_card_without_ranges_takes_no_negative_code_for_a_number(keys, expected):
    answers = [{"below": 2, "points": 0}, {"from": 2, "points": 5}]
    card = Card(questions=[{"answers": answers, **keys}])
    assert card.score(pl.DataFrame({"x": [-99, 1, 3]}))["score"].to_list() == expected


@pytest.mark.parametrize("entry", [{}, {"expression": "size + 0"}])
def test_one_large_value_in_the_survey_does_not_let_99_in(entry):
    frame = with_cell(random_survey(0), "size", 0, 150)
    card = card_of(frame, {"more" if entry else "size": {"kind": "number", **entry}})
    scores = card.score(pl.DataFrame({"size": [98, 99, 100, 150]}))["score"]
    assert scores.is_null().to_list() == [True, True, False, False]


@pytest.mark.parametrize("allowed", [{"most": 9}, {"least": 0}, {"whole": True}])
def test_a_range_with_an_open_end_holds_for_a_column_that_a_study_derives(allowed):
    twice = {"column": "twice", "expression": "x * 2", "source_ranges": {"x": allowed}}
    card = Card(questions=[twice | {"per_unit": {"points": 1, "high": 20}}])
    study = povcard.Study(
        survey={"file": pl.DataFrame({"x": [1, 3]}), "where": "twice > 0"},
        indicators={"twice": {"kind": "number", "expression": "x * 2"}},
    )
    assert povcard.score(card, study).frame["score"].to_list() == [2, 6]
