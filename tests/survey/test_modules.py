"""Joined files, files of members, and derived indicators."""

import polars as pl
import pytest
from studies import DESIGN, card_of, question, random_survey, study_of

import povcard
from povcard import InputError
from povcard.survey.loading import load_survey

HOMES = pl.DataFrame({"id": [1, 2, 3, 4], "welfare": [50, 150, 50, 150]})
MEMBERS = pl.DataFrame(
    {
        "id": [1, 1, 1, 2, 2, 3, 9],
        "age": [40, 9, 14, 15, None, 70, 3],
        "sex": ["F", "M", "F", "F", "M", "M", "F"],
    }
)


def column(indicator, files=HOMES, **survey):
    study = study_of(None, {}, {"file": files, "id": "id", **survey}).changed(
        indicators={"x": indicator}
    )
    return load_survey(study).table


def test_ids_join_across_types_and_the_unmatched_are_counted():
    module = pl.DataFrame({"id": [4.0, 1.0, 8.0, 9.0], "x": [40, 10, 80, 90]})
    table = column({"kind": "number"}, [HOMES, module])
    assert table.column("x").to_list() == [10, None, None, 40]
    assert [(each.households_absent, each.rows_unmatched) for each in table.joins] == [(2, 2)]


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ({"id": [1, 1], "x": [1, 2]}, r"repeats 1 id \('1'\)"),
        ({"id": [7], "x": [1]}, "none of its ids"),
        ({"id": [1], "x": [1], "welfare": [51]}, "both have a column 'welfare'"),
        ({"key": [1], "x": [1]}, "no column 'id'"),
    ],
)
def test_a_bad_join_is_an_error(module, message):
    with pytest.raises(InputError, match=message):
        column({"kind": "number"}, [HOMES, pl.DataFrame(module)])


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("age < 15", [2, 0, 0, None]),
        ("age >= 15 AND sex = 'f'", [1, 1, 0, None]),
        ("COUNT(*)", [3, 2, 1, None]),
        ("COUNT(*) FILTER (WHERE sex = 'M')", [1, 1, 1, None]),
        ("MAX(age) - MIN(age)", [31, 0, 0, None]),
        ("SUM(CASE WHEN age < 15 OR age > 64 THEN 3 ELSE 0 END) / COUNT(*)", [2, 0, 3, None]),
    ],
)
def test_members_are_summed_up_by_hand(sql, expected):
    table = column({"kind": "number", "members": sql}, members=MEMBERS)
    assert table.column("x").to_list() == expected
    assert [(each.households_absent, each.rows_unmatched) for each in table.joins] == [(1, 1)]


@pytest.mark.parametrize("sql", ["age", "SUM(age) + age", "SUM(read_csv('x'))", "SUM(MAX(age))"])
def test_bad_sql_on_members_is_refused(sql):
    with pytest.raises(InputError, match="is refused"):
        column({"kind": "number", "members": sql}, members=MEMBERS)


def test_a_ladder_is_the_best_rung_owned():
    homes = HOMES.with_columns(
        bike=pl.Series([1, None, 0, 1]), car=pl.Series(["no", "yes", "no", None])
    )
    assert column({"ladder": ["bike", "car"]}, homes).column("x").to_list() == [
        "bike",
        "car",
        "None",
        None,
    ]
    with pytest.raises(InputError, match="holds 1 and 2"):
        column({"ladder": ["bike"]}, HOMES.with_columns(bike=pl.Series([1, 2, 2, 1])))


def test_a_derived_indicator_is_an_ordinary_question():
    frame = random_survey(0)
    indicators = {
        "bill_each": {"kind": "number", "expression": "bill / size"},
        "earth": {"kind": "yes_no", "expression": "floor = 'Earth'"},
    }
    card = card_of(frame, indicators, DESIGN)
    ready = frame.select(
        "id", bill_each=pl.col("bill") / pl.col("size"), earth=pl.col("floor") == "Earth"
    )
    assert card.score(frame)["score"].n_unique() > 2
    assert card.score(frame).equals(card.score(ready))
    assert question(card, "earth").expression == "floor = 'Earth'"
    assert card.score(frame[0].with_columns(floor=pl.lit("Earht")))["score"].to_list() == [None]


def test_a_derived_indicator_may_not_hide_a_column():
    study = study_of(random_survey(0), {"bill": {"kind": "number", "expression": "bill / 1000"}})
    with pytest.raises(InputError, match="has a column 'bill' already"):
        povcard.build(study)
