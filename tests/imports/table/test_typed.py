"""A team types its own criteria into the template, with people's habits and mistakes."""

from datetime import datetime

import polars as pl
import pytest
from card_tables import Workbook

import povcard

ANSWERS = [
    ["meals", "Meals a day?", "One", 30],
    [None, None, "Two", 15],
    [None, None, "Three", 0],
    ["size", "Members?", None, 0, None, 1, 4],
    [None, None, None, 10.5, None, 4],
    ["ill", "Anyone ill?", "Yes", 5],
    [None, None, "No", 0],
]
HOUSEHOLDS = pl.DataFrame({"meals": ["One", "Two", "Three"], "size": [4, 3, 9], "ill": [1, 0, 0]})
SCORES = [30 + 10.5 + 5, 15, 10.5]
TEMPLATE = povcard.template().content


@pytest.fixture
def table(tmp_path):
    table = Workbook(tmp_path / "card.xlsx", TEMPLATE)
    for row in ANSWERS:
        table.book["card"].append(row)
    table.set("direction", "higher is poorer")
    table.set("cut-off", 15)
    return table


def scores(table):
    return table.imported().card.score(HOUSEHOLDS)


def test_the_filled_template_scores_and_has_nothing_of_the_example(table):
    assert scores(table).select("score", "eligible").rows() == [
        (45.5, True),
        (15, True),
        (10.5, False),
    ]
    assert table.notes() == []


def test_the_example_is_never_imported_by_mistake(tmp_path):
    table = Workbook(tmp_path / "card.xlsx", TEMPLATE)
    assert table.mistakes() == {"card": "no_questions"}
    for row in table.book["example"].iter_rows(values_only=True):
        if row[0] == "example_meals":
            table.book["card"].append(row)
    assert table.mistakes() == {"card!A2": "example", "settings!B3": "no_direction"}


def test_an_untidy_table_gives_the_same_scores(table):
    rows = [
        [],
        [None, "Our criteria"],
        [None, " POINTS ", "Column", "Question", "Answer", "Notes", "From", "To", "Agreed by"],
        [None, "30", "meals", "Meals a day?", " One ", "as in 2024"],
        [None, 15, None, None, "Two", None, None, None, "the board"],
        [None, 0, None, None, "Three"],
        [],
        [None, None, None, "Part B"],
        [None, None, "size", "Members?"],
        [None, 0, None, None, "1-3", None, 1, 3],
        [None, "10,5", None, None, "4 or more", None, "4"],
        [None, 5, "ill", "Anyone ill?", "Yes"],
        [None, 0, None, None, "No"],
    ]
    table.fill("card", rows)
    table.book["card"].merge_cells("C4:C6")
    table.book["card"].title = "Criteria"
    assert scores(table)["score"].to_list() == SCORES
    assert table.notes() == ["column_not_read", "row_not_read"]


@pytest.mark.parametrize("header", ["column", "question", "answer"])
def test_a_row_of_totals_is_no_answer(table, header):
    table.put(9, **{header: "Total", "points": 60.5})
    assert [len(each.answers) for each in table.imported().card.questions] == [3, 2, 2]
    assert table.notes() == ["row_not_read"]


def test_total_may_be_a_real_answer(table):
    table.add(answer="Total", points=20)
    assert table.imported().card.questions[-1].possible_points == {0, 5, 20}


def test_questions_need_no_short_names_and_groups_no_sheet(table):
    rows = [["Urban", "Rent?", "Yes", 4], [None, None, "No", 0], ["Rural", "Land?", "Yes", 0]]
    table.fill("card", [["group", "question", "answer", "points"], *rows, [None, None, "No", 20]])
    assert table.mistakes() == {"card!A2": "no_group_column", "card!A4": "no_group_column"}
    table.set("group column", "area")
    data = pl.DataFrame({"area": ["Urban", "Rural"], "Rent?": ["Yes", None], "Land?": [None, "No"]})
    assert table.imported().card.score(data).select("score", "eligible").rows() == [
        (4, False),
        (20, True),
    ]


def test_several_mistakes_are_reported_at_once_by_sheet_and_cell(table):
    table.put(2, points="thirty")
    table.put(3, answer=datetime(2027, 2, 1))
    table.put(4, points=None)
    table.put(6, **{"from": 3})
    table.put(8, answer="YES")
    table.set("cut-off", "1,500")
    table.set("constnat", 3)
    table.fill("bands", [["band", "from", "up to"], ["Low", 0, 10], ["High", 20, 50]])
    assert table.mistakes() == {
        "card!D2": "not_a_number",
        "card!C3": "date",
        "card!D4": "no_points",
        "card!F6": "ranges_overlap",
        "card!C8": "value_twice",
        "settings!B4": "two_numbers",
        "settings!A9": "unknown_setting",
        "bands!B3": "bands_do_not_meet",
    }


@pytest.mark.parametrize(
    ("row", "cells", "expected"),
    [
        (2, {"points": "=10+20"}, {"card!D2": "uncalculated"}),
        (2, {"points": "#REF!"}, {"card!D2": "formula_error"}),
        (2, {"points": 1e10}, {"card!D2": "too_many_points"}),
        (2, {"values": "1, 2"}, {"card!E2": "commas"}),
        (3, {"question": "Another?"}, {"card!A3": "no_name"}),
        (3, {"column": "meals", "question": "Another?"}, {"card!B3": "rows_disagree"}),
        (4, {"column": "Meals"}, {"card!A4": "stray_answer"}),
        (6, {"points": "x", "from": 2}, {"card!D6": "not_a_number", "card!F6": "ranges_overlap"}),
        (3, {"answer": None}, {"card!C3": "no_answer"}),
        (5, {"below": 1}, {"card!G5": "empty_range"}),
        (6, {"from": None, "answer": "Many"}, {"card!C6": "number_with_values"}),
        (2, {"blank": "maybe"}, {"card!H2": "not_a_choice"}),
        (2, {"expresion": "a + b"}, {"card!H1": "unknown_column"}),
        (2, {"expression": "SUM(x)"}, {"card!H2": "refused_sql"}),
        (2, {"least": 1}, {"card!H2": "needs_number"}),
        (5, {"least": 9, "most": 1}, {"card!H5": "reversed_limits"}),
        (9, {"column": "n", "points": 1, "type": "per step"}, {"card!9": "no_last_step"}),
        (1, {"points": "weight"}, {"card": "no_column"}),
    ],
)
def test_a_mistake_names_its_cell(table, row, cells, expected):
    table.put(row, **cells)
    assert table.mistakes() == expected


def test_the_direction_is_never_assumed_and_must_suit_the_lookup(table):
    table.set("direction", None)
    assert table.mistakes() == {"settings!B3": "no_direction"}
    table.set("direction", "Lower")
    table.fill("look-up", [["score", "likelihood"], [0, "10%"], [20, "90%"]])
    assert table.mistakes() == {"look-up!B2": "lookup_rises"}


def test_answers_that_would_leave_households_unscored_are_pointed_out(table):
    table.put(5, below=3)
    table.put(4, answer="3+")
    table.delete(answer="No")
    assert table.notes() == ["ranges_as_text", "range_gap", "one_answer"]


def lookup(table, scores, header, *likelihoods):
    table.fill("look-up", [["Score", *header], *zip(scores, *likelihoods, strict=True)])


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("likelihood", [0.005, 0.05, 0.776], [0.005, 0.05, 0.776]),
        ("national", [0.5, 5, 77.6], [0.005, 0.05, 0.776]),
        ("likelihood (national)", ["0,5 %", "5%", "77.6%"], [0.005, 0.05, 0.776]),
        ("likelihood (%)", [0, 0.5, 0.9], [0, 0.005, 0.009]),
    ],
)
def test_likelihoods_are_fractions_or_percentages(table, header, cells, expected):
    lookup(table, ["0-14", "15 – 29", "30+"], [header], cells)
    (found,) = table.imported().card.lookup
    assert (found.line, found.scores, list(found.likelihoods)) == (
        "national",
        (0, 15, 30),
        expected,
    )


def test_cells_that_are_shown_as_percentages_are_not_divided_twice(table):
    lookup(
        table, [30, 15, "14 or less"], ["national (%)", "food"], [0.776, 0.05, 0.005], [40, 2, 0]
    )
    for row in (2, 3, 4):
        table.book["look-up"].cell(row, 2).number_format = "0.0%"
    found = scores(table).select("likelihood", "likelihood_food")
    assert found.rows() == [(0.776, 0.4), (0.05, 0.02), (0.005, 0)]


@pytest.mark.parametrize(
    ("scores", "columns", "expected"),
    [
        ([0, 15, 30], [[5, 40, 90], [0, 0.5, 0.9]], {"look-up!C4": "unclear_likelihood"}),
        ([0, 15, 30], [[0.5, "5%", "90%"]], {"look-up!B2": "unclear_likelihood"}),
        ([0, 15, 30], [[0.1, 0.5, 77.6]], {"look-up!B4": "mixed_likelihoods"}),
        ([0, 15, 30], [[0.1, 50, 0.9]], {"look-up!B3": "mixed_likelihoods"}),
        ([0, 15, 30], [[5, 50, 150]], {"look-up!B4": "not_a_likelihood"}),
        ([0, 15, 30], [[5, None, 90]], {"look-up!B3": "no_likelihood"}),
        ([14, 29, 46], [[5, 50, 90]], {"look-up!A2": "lookup_starts_late"}),
        (["0-15", "15-30", "31-46"], [[5, 50, 90]], {"look-up!A3": "scores_overlap"}),
        (["0-14", "20-29", "30-46"], [[5, 50, 90]], {"look-up!A3": "scores_gap"}),
        (["0-9", "10-19", "20-29"], [[5, 50, 90]], {"look-up!A4": "scores_end_early"}),
        (["0-4", datetime(2027, 5, 9), "10+"], [[5, 50, 90]], {"look-up!A3": "date"}),
    ],
)
def test_a_doubtful_lookup_is_refused(table, scores, columns, expected):
    lookup(table, scores, ["national", "food"][: len(columns)], *columns)
    assert table.mistakes() == expected


def test_bands_may_be_listed_from_the_highest(table):
    table.fill("bands", [["band", "from"], ["High", 30], ["Medium", 15], ["Low", 0]])
    assert scores(table)["band"].to_list() == ["High", "Medium", "Low"]
