"""Each program's notation has the value that the program gives it."""

import math

import polars as pl
import pytest

import povcard
from povcard.core.errors import InputError
from povcard.imports.coefficients.notation import to_sql

HOUSEHOLD = {"age": 40, "size": 5, "region": 2, "tv": 1, "roof": "Metal", "hh.size": 3}
HOUSEHOLD |= {"land area": 1.5, "wall": "Mud: (a, b) & 'c' #2", "group": 7, "âge": 9, "x": 2}
HOUSEHOLD |= {"note": "a[b]  c"}
VALUES = {
    "age^2": 1600,
    "age²": 1600,
    "age ** 2": 1600,
    "I(age^2)": 1600,
    "c.age#c.age": 1600,
    "poly(age, 2, raw = TRUE)2": 1600,
    "age^2/100": 16,
    "3*size^2": 75,
    "-size^2": -25,
    "size^-1": 0.2,
    "(age - 30)^2 + ln(size)^2": 100 + math.log(5) ** 2,
    "POWER(age + 1, 2)": 1681,
    "2.region": 1,
    "3.region": 0,
    "2.region#c.age": 40,
    "2.region # 1.tv # c.size": 5,
    "7.group": 1,
    "group > 6": 1,
    "factor(region)2": 1,
    "as.factor(region)2:log(size)": math.log(5),
    "C(region, Treatment(reference=1))[T.2]": 1,
    "C(roof)[Metal]:size": 5,
    "roof[T.Metal]": 1,
    "C(wall)[T.Mud: (a, b) & 'c' #2]": 1,
    "wall = 'Mud: (a, b) & ''c'' #2'": 1,
    "factor(roof)Metal * size": 5,
    'note == "a[b]  c"': 1,
    "[region=2] * age": 40,
    "[roof=Metal]": 1,
    "roof: Metal": 1,
    "region::2": 1,
    'roof == "Metal" & size > 4': 1,
    'roof != "Metal" | size ~= 5': 0,
    'roof %in% c("Tile", "Metal")': 1,
    'inlist(roof, "Tile", "Metal")': 1,
    'CASE roof WHEN "Tile" THEN 2 WHEN "Metal" THEN 3 END': 3,
    "roof = \u2018Metal\u2019": 1,
    "roof = \u201cMetal\u201d": 1,
    "region NOT IN (2, 3)": 0,
    "!tv": 0,
    "I(size > 3)TRUE:age": 40,
    "I(size >= 6)[T.True]": 0,
    "size \u2265 5": 1,
    "tv \u00d7 size": 5,
    "inrange(age, 40, 50)": 1,
    "ifelse(size > 3, 2, 4) * size": 10,
    "pmin(size, 4) + max(age, 50)": 54,
    "log(size)": math.log(5),
    "np.log(size + 1)": math.log(6),
    "log1p(size)": math.log(6),
    "1 / log10(age)": 1 / math.log10(40),
    "log(age, 10)": math.log10(40),
    "log(age, base = 2)": math.log2(40),
    "LOG(10, age)": math.log10(40),
    "exp(x)": math.exp(2),
    "asinh(x - 1)": math.asinh(1),
    "hh.size / size": 0.6,
    '"land area" * 2': 3,
    "sqrt(`land area`)": math.sqrt(1.5),
    "âge * 1e-1": 0.9,
    "age - (size - x)": 37,
    "age / (size * x)": 4,
    "age % 7": 5,
    "CAST(size > 2 AS INTEGER) + COALESCE(x, 0)": 3,
    "CASE WHEN age < 30 THEN 0 WHEN NOT (tv = 0) THEN age - 30 ELSE 1 END": 10,
}


@pytest.mark.parametrize(("term", "expected"), VALUES.items())
def test_a_term_has_its_value(term, expected):
    question = {"column": "term", "expression": to_sql(term), "coefficient": 1}
    score = povcard.Card(questions=[question]).score(pl.DataFrame([HOUSEHOLD]))["score"][0]
    assert score == pytest.approx(expected, abs=1e-8)


def test_one_expression_has_one_spelling():
    assert set(map(to_sql, ["age^2", "I(age ** 2)", "power(age,2)", "(age)²"])) == {"POWER(age, 2)"}
    assert to_sql("c.age#c.age") == "age * age"
    assert to_sql("2.region#c.age") == "(region = 2) * age"


@pytest.mark.parametrize(
    ("term", "code"),
    [
        ("Household size", "imports.formula_term_in_words"),
        ("i.region", "imports.formula_factor_without_level"),
        ("2 + 2", "imports.formula_term_without_column"),
        ("roof = 'Metal' * size", "imports.formula_term_needs_brackets"),
        ("!tv * size", "imports.formula_term_needs_brackets"),
        ("size > '3'", "imports.formula_text_ordered"),
        ("CASE WHEN tv THEN 'a' END", "imports.formula_term_is_text"),
        ("ln(size", "card.refused_sql"),
        ("size^2^3", "card.refused_sql"),
        ("poly(age, 2)1", "card.refused_sql"),
        ("scale(age)", "card.refused_sql"),
        ("sqrt(age, 2, 3)", "card.refused_sql"),
        ("c.age##c.age", "card.refused_sql"),
        ("3 < size < 6", "card.refused_sql"),
        ("asinh(" * 40 + "x" + ")" * 40, "card.refused_sql"),
    ],
)
def test_a_term_that_has_no_one_meaning_is_refused(term, code):
    with pytest.raises(InputError) as caught:
        to_sql(term)
    assert caught.value.code == code
