import duckdb
import numpy as np
import polars as pl
import pytest
from studies import card_of

from povcard import InputError
from povcard.card.formula import parse
from povcard.scoring.deriving import derive


def computed(text, labels=None, **columns):
    return derive(parse(text), pl.DataFrame(columns), labels).to_list()


@pytest.mark.parametrize(
    "text",
    [
        "a + b * 2 - 1",
        "a / (ABS(b) + 1)",
        "a % 3 + POWER(b, 2)",
        "ROUND(a / 2) + FLOOR(b / 3) + CEIL(b / 4) + ROUND(a / 3, 1)",
        "a > b AND NOT (c = 'x' OR a IN (1, 2))",
        "a BETWEEN -1 AND 2 OR c <> 'y'",
        "CASE WHEN a > 2 THEN 1 WHEN b < 0 THEN 2 ELSE a END",
        "CASE c WHEN 'x' THEN b ELSE 0 END",
        "GREATEST(a, b, 0) - LEAST(a, b)",
        "COALESCE(NULLIF(a, 0), 9)",
        "CAST(a > 0 AS INT) + SQRT(ABS(b)) + LN(ABS(a) + 1)",
        "gap IS NULL OR gap NOT IN (1, 2)",
        "CASE WHEN gap > 1 THEN 1 WHEN gap IS NULL THEN 2 ELSE 3 END",
        "LOWER(c) IN ('x', 'z') AND gap IS NOT NULL",
    ],
)
def test_an_expression_equals_duckdbs_on_numbers_and_on_text(text):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "a": random.integers(-5, 6, 200),
            "b": random.integers(-5, 6, 200),
            "c": random.choice(["x", "y", "z"], 200),
            "gap": [None if each == 0 else each for each in random.integers(0, 4, 200).tolist()],
        }
    )
    expected = duckdb.sql(f"SELECT CAST(({text}) AS DOUBLE) FROM frame").pl().to_series().to_list()
    for stored in (frame, frame.cast(pl.String)):
        assert derive(parse(text), stored).to_list() == pytest.approx(expected)


def test_a_blank_does_not_take_the_else_branch():
    assert computed("CASE WHEN car = 1 THEN 2 ELSE 0 END", car=[1, 0, None]) == [2, 0, None]


def test_labels_and_codes_compare_alike():
    labels = {"floor": {1: "Earth", 2: "Tile"}, "tv": {1: "Yes", 2: "No"}}
    for floor in ([1, 2], ["earth ", "Tile"]):
        assert computed("floor = 'Earth'", labels, floor=floor) == [1, 0]
        assert computed("floor = 1", labels, floor=floor) == [1, 0]
    assert computed("CASE WHEN tv THEN 'a' ELSE 'b' END", labels, tv=[1, 2]) == ["a", "b"]


def test_division_by_zero_is_blank_and_32_bit_values_compare_as_typed():
    assert computed("a / b", a=[1, 1], b=[0, 2]) == [None, 0.5]
    assert computed("a >= 0.7", a=pl.Series([0.7, 0.69], dtype=pl.Float32)) == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "urban = 0 a",
        "read_csv('secret.csv')",
        "a IN (SELECT x FROM read_csv('secret.csv'))",
        "a = 1; DROP TABLE b",
        "other.a = 1",
        "a = ",
        "(" * 3000 + "a" + ")" * 3000,
        " + ".join("a" * 300),
    ],
    ids=lambda text: text[:25],
)
def test_sql_is_refused_before_any_file_is_opened(text):
    for survey, indicator in (({"where": text}, {}), ({}, {"expression": text})):
        with pytest.raises(InputError, match="is refused"):
            card_of("no such file.csv", {"x": {"kind": "number", **indicator}}, survey)
