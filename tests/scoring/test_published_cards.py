"""Decimal points, constants, terms, predicted welfare, bands and higher-is-poorer."""

import math
import random
from decimal import Decimal
from string import ascii_uppercase

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal
from published_cards import LOG_FORMULA, SAMPLES, assert_results, choice, term

import povcard
from povcard import Card, InputError
from povcard.scoring.totals import MIN_ROWS

HOME = {"size": 2, "age": 40, "children": 0, "roof": "Metal", "tv": "No"}
TWO = [choice("a", {"x": 0, "y": 10})]


@pytest.mark.parametrize("name", SAMPLES)
def test_scores_are_on_the_publishers_scale(name, tmp_path):
    card, households, expected = SAMPLES[name]
    card.save(tmp_path / "card.json")
    assert Card.load(tmp_path / "card.json") == card
    assert_results(card.score(households), expected)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("as_text", [False, True])
def test_a_long_file_has_exactly_the_results_of_a_short_one(name, as_text):
    card, households, _ = SAMPLES[name]
    households = households.drop("id")
    households = households.cast(pl.String) if as_text else households
    blanks = [households.head(3).with_columns(pl.lit(None).alias(c)) for c in households.columns]
    short = pl.concat([households, *blanks], how="vertical_relaxed")
    rows = [at % short.height for at in range(MIN_ROWS + 1)]
    assert_frame_equal(card.score(short[rows]), card.score(short)[rows], check_exact=True)


def test_a_long_file_with_amounts_blanks_and_numbered_labels():
    card = Card(
        questions=[
            term("LN(COALESCE(land, 0) + 1)", 0.5),
            term("COALESCE(cows, 0)", 0.25),
            choice("roof", {"Tin": 1, "Straw": 0}, cost=0),
        ]
    )
    chance = random.Random(1)
    land = [chance.choice([None, chance.uniform(0, 9)]) for _ in range(MIN_ROWS)]
    cows = [chance.choice([None, 0, 3]) for _ in land]
    roofs = [chance.choice(["Tin", "1. Tin"]) for _ in land]
    found = card.score(pl.DataFrame({"land": land, "cows": cows, "roof": roofs}))["score"]
    expected = [
        None if a is None and b is None else 0.5 * math.log((a or 0) + 1) + 0.25 * (b or 0) + 1
        for a, b in zip(land, cows, strict=True)
    ]
    assert found.to_list() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_decimal_points_add_and_compare_as_on_paper(seed):
    chance = random.Random(seed)
    places, direction = chance.randint(1, 8), chance.choice([1, -1])
    points = [
        {answer: Decimal(chance.randint(-9999, 9999)).scaleb(-places) for answer in "abc"}
        for _ in range(8)
    ]
    homes = [{f"q{at}": chance.choice("abc") for at in range(8)} for _ in range(30)]
    totals = [sum(each[home[f"q{at}"]] for at, each in enumerate(points)) for home in homes]
    card = Card(
        questions=[
            choice(f"q{at}", {answer: float(value) for answer, value in each.items()})
            for at, each in enumerate(points)
        ],
        higher_is_poorer=direction < 0,
        cutoff=float(totals[0]),
        bands=[{"name": "low"}, {"name": "high", "from": float(totals[1])}],
    )
    scores = card.score(pl.DataFrame(homes))
    assert scores["score"].to_list() == list(map(float, totals))
    assert scores["eligible"].to_list() == [direction * (e - totals[0]) <= 0 for e in totals]
    assert scores["band"].to_list() == ["high" if e >= totals[1] else "low" for e in totals]


def test_the_letters_n_and_y_of_a_long_list_are_not_no_and_yes():
    card = Card(questions=[choice("county", dict(zip(ascii_uppercase, range(26), strict=True)))])
    scores = card.score(pl.DataFrame({"county": ["Y", "n", "yes", "1", "0"]}))
    assert scores["score"].to_list() == [24, 13, None, None, None]


def test_a_log_formula_predicts_large_amounts_to_a_millionth():
    card = Card(questions=[term("LN(size)", -0.4123456789)], constant=16.2, predicts="log_welfare")
    found = card.score(pl.DataFrame({"size": range(1, 9)}))["predicted"]
    expected = [math.exp(16.2) * size**-0.4123456789 for size in range(1, 9)]
    assert found.to_list() == pytest.approx(expected, abs=1e-6, rel=0)


def test_a_table_given_as_a_card_is_to_be_imported_first():
    with pytest.raises(InputError, match="import_card"):
        Card.load("card.xlsx")


def test_groups_may_not_calculate_one_column_in_two_ways():
    def card(**keys):
        groups = [
            {"values": [n], "questions": [{"column": "t", "expression": f"x * {n}", **keys}]}
            for n in (2, 3)
        ]
        return Card(by={"column": "g"}, groups=groups)

    with pytest.raises(InputError, match="two groups calculate 't'"):
        card(coefficient=1)
    with_answers = card(answers=[{"from": 0, "points": 1}])
    assert with_answers.score(pl.DataFrame({"g": [2], "t": [5]}))["score"].item() == 1
    with pytest.raises(InputError, match="two groups calculate 't'"):
        with_answers.score(pl.DataFrame({"g": [2], "x": [1]}))
    for format in ("sql", "stata"):
        with pytest.raises(InputError, match="two groups calculate 't'"):
            povcard.export(with_answers, format)


@pytest.mark.parametrize("expression", ["tv", "tv * rooms"])
def test_a_dummy_that_holds_only_1_and_2_is_refused_until_it_is_described(expression):
    frame = pl.DataFrame({"tv": [1, 2] * 30, "rooms": [1, 1, 3] * 20})
    card = Card(questions=[term(expression, 0.5)])
    with pytest.raises(InputError, match="every number under 'tv' is 1 or 2"):
        card.score(frame)
    assert card.score(frame, accept_codes=True)["score"][:2].to_list() == [0.5, 1]
    assert card.score(frame.with_columns(pl.col("tv") - 1))["score"][:2].to_list() == [0, 0.5]
    counted = Card(questions=[term("tv", 0.5, allowed={"least": 0, "most": 5})])
    assert counted.score(frame)["score"][1] == 1


def test_division_by_a_constant_is_exact():
    card = Card(questions=[term("FLOOR(a / 49)", 1), term("a % 49", 1)])
    assert card.score(pl.DataFrame({"a": [49, 98, 147]}))["score"].to_list() == [1, 2, 3]


def test_a_prediction_that_equals_the_cutoff_in_money_is_eligible():
    card = Card(questions=[term("LN(income)", 1)], predicts="log_welfare", cutoff=1234.56)
    scores = card.score(pl.DataFrame({"income": [1234.55, 1234.56, 1234.57]}))
    assert scores["eligible"].to_list() == [True, True, False]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"size": None}, "LN(size): blank"),
        ({"size": 0}, "LN(size): answer not on the card"),
        ({"size": 99}, "LN(size): answer not on the card"),
        ({"age": 999}, "age: answer not on the card"),
        ({"age": "old"}, "age: answer not on the card"),
        ({"children": -99}, "children / size: answer not on the card"),
        ({"roof": 3}, "roof = 'Metal': answer not on the card"),
    ],
)
def test_a_value_that_a_term_cannot_use_leaves_the_household_unscored(change, problem):
    row = LOG_FORMULA.score(pl.DataFrame([HOME | change])).row(0, named=True)
    assert row.pop("problem") == problem
    assert set(row.values()) == {None}


def test_a_term_is_computed_even_if_a_column_has_its_name_or_label():
    card = Card(questions=[term("LN(size)", 1, label="Household size")])
    frame = pl.DataFrame({"size": [1], "LN(size)": [5], "Household size": [5]})
    assert card.score(frame)["score"].item() == 0
    with pytest.raises(InputError, match="no column 'size'"):
        card.score(frame.drop("size"))


def test_a_source_is_found_under_its_wording_and_is_asked_once():
    frame = pl.DataFrame([HOME]).rename({"size": "People who live here"})
    assert LOG_FORMULA.score(frame)["asked"].item() == len(HOME)


def test_a_term_takes_yes_as_one_and_no_as_zero():
    scores = Card(questions=[term("tv", 0.5)]).score(pl.DataFrame({"tv": ["Oui", "no", "2"]}))
    assert scores["score"].to_list() == [0.5, 0, 1]


@pytest.mark.parametrize("expression", ["tv", "tv * 2"])
def test_a_coefficient_is_not_multiplied_by_the_code_2_for_no(expression, tmp_path):
    labels = {"tv": {1: "1. Yes", 2: "2. No"}}
    pyreadstat.write_dta(
        pd.DataFrame({"tv": [1, 2]}), tmp_path / "a.dta", variable_value_labels=labels
    )
    with pytest.raises(InputError, match=r"codes '2\. No' as 2"):
        povcard.score(Card(questions=[term(expression, 0.5)]), tmp_path / "a.dta")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"predicts": "welfare", "higher_is_poorer": True}, "lower score"),
        ({"predicts": "log_welfare", "cutoff": 0}, "over 0"),
        ({"lookup": [{"scores": [0, 5], "likelihoods": [0.1, 0.9]}]}, "higher_is_poorer"),
        (
            {"lookup": [{"scores": [0, 5], "likelihoods": [0.9, 0.1]}], "higher_is_poorer": True},
            "low scores the poorest",
        ),
        ({"bands": [{"name": "A"}, {"name": "B"}]}, "nothing says where"),
        ({"bands": [{"name": "A", "up_to": 3}, {"name": "B", "from": 5}]}, "neither or in both"),
        ({"bands": [{"name": "A", "up_to": 5}, {"name": "B", "from": 5}]}, "neither or in both"),
        ({"bands": [{"name": "A", "from": 5}, {"name": "B", "from": 0}]}, "can be lower|no score"),
        ({"bands": [{"name": "A", "up_to": 3}, {"name": "B", "up_to": 9}]}, "can be higher"),
        (
            {"bands": [{"name": n, "from": at} for n, at in zip("ABC", (0, 7, 3), strict=True)]},
            "'B'",
        ),
        ({"questions": [{"column": "a", "expression": "LN(a)", "coefficient": 1}]}, "another name"),
    ],
)
def test_a_card_that_contradicts_itself_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Card(**{"questions": TWO} | keys)
