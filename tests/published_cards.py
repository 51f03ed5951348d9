"""Made-up cards of the kinds that programmes publish, with households on both sides of each limit.

`SAMPLES` gives each card with its households, and their results by plain arithmetic.
"""

import math
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import polars as pl

from povcard import Card


class Sample(NamedTuple):
    card: Card
    households: pl.DataFrame
    expected: pl.DataFrame  # score, eligible, and predicted and band where the card has them


def choice(column, points, **keys):
    answers = [{"values": [value], "points": each} for value, each in points.items()]
    return {"column": column, "answers": answers, **keys}


def term(expression, coefficient, **keys):
    derived = {} if expression.isidentifier() else {"expression": expression}
    return {"column": expression, "coefficient": coefficient, **derived, **keys}


def sample(card, result, **values):
    rows = [dict(zip(values, each, strict=True)) for each in product(*values.values())]
    households = pl.DataFrame(rows).with_columns(id=pl.format("h{}", pl.int_range(pl.len())))
    return Sample(card, households, pl.DataFrame([result(**row) for row in rows], strict=False))


FLOOR = {"Earth": -0.35, "Wood": 0.1, "Tile": 0.725}
WATER = {"River": -0.2, "Well": 0.2, "Tap": 0.4}
# In floats 0.1 + 0.2 is over the cut-off of 0.3, and 0.1 - 0.2 + 0.1 is not the band's start of 0.
WEALTH_INDEX = Card(
    name="Wealth index",
    questions=[
        choice("floor", FLOOR),
        choice("water", WATER),
        {"column": "rooms", "whole": True, "per_unit": {"points": 0.1, "low": 1, "high": 4}},
    ],
    cutoff=0.3,
    lookup=[{"scores": [-0.55, 0, 0.3, 0.301], "likelihoods": [0.9, 0.6, 0.4, 0.1]}],
    bands=[{"name": "Poorest"}, {"name": "Middle", "from": 0}, {"name": "Richest", "from": 0.6}],
)


def wealth_index(floor, water, rooms):
    score = Fraction(str(FLOOR[floor])) + Fraction(str(WATER[water])) + Fraction(rooms - 1, 10)
    band = "Poorest" if score < 0 else "Middle" if score < Fraction(6, 10) else "Richest"
    return {"score": float(score), "band": band, "eligible": score <= Fraction(3, 10)}


MEALS, INCOME = {"One": 30, "Two": 15, "Three": 0}, {"None": 25, "Casual": 10, "Wage": 0}
VULNERABILITY = Card(
    name="Vulnerability score",
    higher_is_poorer=True,
    questions=[choice("meals", MEALS), choice("income", INCOME)],
    constant=5,
    cutoff=30,
    lookup=[{"scores": [5, 20, 45], "likelihoods": [0.1, 0.5, 0.9]}],
    bands=[
        {"name": "Low", "from": 0, "up_to": 19},
        {"name": "Medium", "from": 20, "up_to": 44},
        {"name": "High", "from": 45, "up_to": 100},
    ],
)


def vulnerability(meals, income):
    score = 5 + MEALS[meals] + INCOME[income]
    band = "Low" if score < 20 else "Medium" if score < 45 else "High"
    return {"score": score, "band": band, "eligible": score >= 30}


LOG_FORMULA = Card(
    name="Proxy means test",
    predicts="log_welfare",
    constant=7.31,
    questions=[
        term("LN(size)", -0.41237, source_ranges={"size": {"least": 1, "most": 30, "whole": True}}),
        term("age", 0.0123, label="Age of the head", allowed={"least": 12, "most": 110}),
        term("POWER(age, 2)", -0.00011),
        term("children / size", -0.27),
        term("roof = 'Metal'", 0.18),
        choice("tv", {"Yes": 0.2134, "No": 0}, kind="yes_no"),
    ],
    source_labels={"size": "People who live here", "children": "Children", "roof": "Roof"},
    cutoff=1500,
    bands=[{"name": "Tier 1", "up_to": 1000}, {"name": "Tier 2", "up_to": 1500}, {"name": "None"}],
)


def log_formula(size, age, children, roof, tv):
    score = 7.31 - 0.41237 * math.log(size) + 0.0123 * age - 0.00011 * age**2
    score += -0.27 * children / size + 0.18 * (roof == "Metal") + 0.2134 * (tv == "Yes")
    money = math.exp(score)
    band = "Tier 1" if money <= 1000 else "Tier 2" if money <= 1500 else "None"
    return {"score": score, "predicted": money, "band": band, "eligible": money <= 1500}


# An urban household of 4 with 2 rooms is exactly at the cut-off, and so is a rural one of 5 with 1.
MONEY_FORMULA = Card(
    predicts="welfare",
    by={"column": "area"},
    groups=[
        {
            "values": ["Urban"],
            "constant": 2_400_000.1,
            "questions": [term("size", -150_000.2), term("rooms / size", 400_001.4)],
            "cutoff": 2_000_000,
        },
        {
            "values": ["Rural"],
            "constant": 1_700_000,
            "questions": [term("size", -60_000.1), term("SQRT(rooms)", 100_000.5)],
            "cutoff": 1_500_000,
        },
    ],
)


def money_formula(area, size, rooms):
    if area == "Urban":
        tenths, cutoff = 24_000_001 - 1_500_002 * size + 4_000_014 * rooms / size, 2_000_000
    else:
        tenths, cutoff = 17_000_000 - 600_001 * size + 1_000_005 * math.sqrt(rooms), 1_500_000
    return {"score": tenths / 10, "predicted": tenths / 10, "eligible": tenths <= 10 * cutoff}


SAMPLES = {
    "wealth_index": sample(WEALTH_INDEX, wealth_index, floor=FLOOR, water=WATER, rooms=(1, 2, 4)),
    "vulnerability": sample(VULNERABILITY, vulnerability, meals=MEALS, income=INCOME),
    "log_formula": sample(
        LOG_FORMULA,
        log_formula,
        size=(2, 7),
        age=(25, 71),
        children=(0, 1),
        roof=("Metal", "Thatch"),
        tv=("Yes", "No"),
    ),
    "money_formula": sample(
        MONEY_FORMULA, money_formula, area=("Urban", "Rural"), size=(3, 4, 5), rooms=(1, 2, 3)
    ),
}


def assert_results(found, expected):
    """Check an engine's results, given as a frame with true and false in `eligible`."""
    assert set(expected["eligible"]) == {True, False}
    for name in expected.columns:
        if name in ("score", "predicted"):
            pairs = zip(found[name].cast(float), expected[name], strict=True)
            assert all(math.isclose(a, b, rel_tol=2e-9, abs_tol=1e-9) for a, b in pairs), name
        else:
            assert found[name].to_list() == expected[name].to_list(), name
