"""Input that would give a plausible wrong score, were it taken at face value."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import povcard
from povcard import Card, InputError

COUNT = [{"from": 0, "below": 2, "points": 1}, {"from": 2, "points": 7}]
COUNTS = Card(questions=[{"column": "x", "answers": [*COUNT, {"blank": True, "points": 3}]}])
DERIVED = Card(questions=[{"column": "twice", "expression": "2 * x", "answers": COUNT}])


def scores(card, data, **options):
    return povcard.score(card, data, **options).frame["score"].to_list()


def choices(*values):
    answers = [{"values": [value], "points": at} for at, value in enumerate(values)]
    return Card(questions=[{"column": "x", "answers": answers}])


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.dta", "a.sav", "a.xlsx"])
def test_a_32_bit_value_reaches_its_cut_in_every_format(card, save, name):
    frame = pl.DataFrame({"id": [1, 2], "roof": 1, "tv": 0, "land": np.float32([0.7, 0.6999])})
    assert scores(card, save(frame, name)) == [3, 0]


def test_a_score_does_not_depend_on_what_was_scored_before(card, registry):
    frame, expected = registry(5000)
    other = card.model_copy(update={"cutoff": -1})
    for row in range(20):
        one = frame[row].cast(pl.String) if row % 2 else frame[row]
        assert card.score(one)["score"].item() == expected[row]
        assert not other.score(one)["eligible"].item()
    assert card.score(frame)["score"].to_list() == expected


def test_late_text_is_reported_with_its_row(save):
    frame = pl.DataFrame({"x": ["4"] * 1200 + ["five"]})
    for name, place in [("a.csv", "line 1202"), ("a.xlsx", "row 1202")]:
        [reason] = povcard.score(COUNTS, save(frame, name)).reasons
        assert (reason.households, reason.rows, reason.values) == (1, [place], ["five"])


def test_a_spreadsheets_error_is_not_a_blank(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["household_id", 1, 2, 3])
        sheet.write_column(0, 1, ["x", 2.5, None])
        sheet.write_formula(3, 1, "=NA()", None, "#N/A")
    result = povcard.score(COUNTS, tmp_path / "a.xlsx")
    assert result.frame["score"].to_list() == [7, 3, None]
    assert result.reasons[0].values == ["#N/A"]
    assert list(result.notes) == ["'x' is blank in 1 row, and the card takes that as an answer."]


@pytest.mark.parametrize(
    "card", [COUNTS, DERIVED, choices(0, 1, 2), choices("0", "1", "2 or more")]
)
def test_numbers_hidden_in_labels_are_refused(card, save):
    labels = {"x": {1: "0", 2: "1", 3: "2"}}
    path = save(pl.DataFrame({"x": [1, 2, 3]}), "a.dta", variable_value_labels=labels)
    with pytest.raises(InputError, match=r"a\.dta.*code 1 is labelled '0'"):
        scores(card, path)


def test_labels_that_are_numbers_are_fine_if_the_card_has_them(save):
    labels = {"x": {1: "0", 2: "1"}}
    path = save(pl.DataFrame({"x": [1, 2]}), "a.dta", variable_value_labels=labels)
    assert scores(choices({"code": 1, "label": "0"}, {"code": 2, "label": "1"}), path) == [0, 1]
    assert scores(COUNTS, path, accept_labels=True) == [1, 7]


def test_a_survey_with_numbers_hidden_in_labels_is_refused(save):
    frame = pl.DataFrame({"x": [1, 2] * 50, "poor": [1, 0] * 50})
    path = save(frame, "a.dta", variable_value_labels={"x": {1: "10", 2: "2"}})
    survey, indicators = {"file": path, "poor": "poor"}, {"x": {"kind": "number"}}
    with pytest.raises(InputError, match="code 1 is labelled '10'"):
        povcard.build(povcard.Study(survey=survey, indicators=indicators))


def test_a_labelled_code_is_not_read_as_a_number(save):
    labels = {"x": {0: "None", 20: "20 or more", 98: "Unknown", 99: "Refused"}}
    frame = pl.DataFrame({"household_id": range(4), "x": [0, 20, 98, 98]})
    result = povcard.score(COUNTS, save(frame, "a.sav", variable_value_labels=labels))
    assert result.frame["score"].is_null().to_list() == [False, False, True, True]
    assert result.reasons[0].values == ["98 (Unknown)"]


def test_where_1_is_no_a_true_is_still_yes_and_0_is_no_answer():
    card = choices({"code": 1, "label": "No"}, {"code": 2, "label": "Yes"})
    assert scores(card, pl.DataFrame({"x": [False, True]})) == [0, 1]
    assert scores(card, pl.DataFrame({"x": [0, 1, 2]})) == [None, 0, 1]


@pytest.mark.parametrize("rows", [1, 2000])
@pytest.mark.parametrize("dtype", [object, "category", "str", "string", "string[python]"])
@pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
def test_pandas_text_of_every_type(dtype, blank, rows):
    frame = pd.DataFrame({"x": pd.Series(["None", blank, "NA"] * rows, dtype=dtype)})
    assert choices("None", "NA").score(frame)["score"].to_list() == [0, None, 1] * rows


@pytest.mark.parametrize(
    "column, expected",
    [
        (pd.Series([1, None, 2], dtype="Int8"), [1, 3, 7]),
        (pd.Series([1, None, 2], dtype="Float32"), [1, 3, 7]),
        (pd.Series([1, None, 2], dtype="int64[pyarrow]"), [1, 3, 7]),
        (pd.Series([1, None, 2], dtype="category"), [1, 3, 7]),
        (pd.Series([1, np.nan, 2], dtype="float16"), [1, 3, 7]),
        (pd.Series([1, np.nan, 2], dtype="Sparse[float]"), [1, 3, 7]),
        (pd.Series([1, pd.NA, "2", "two"], dtype=object), [1, 3, 7, None]),
        (pd.Series([None, None], dtype="category"), [3, 3]),
        (pd.Series([None, None], dtype=object), [3, 3]),
        (pd.Series([], dtype=object), []),
    ],
)
def test_pandas_numbers_of_every_type(column, expected):
    assert COUNTS.score(column.to_frame("x"))["score"].to_list() == expected


def test_two_pandas_columns_of_one_name():
    with pytest.raises(InputError, match="2 columns named 'x'"):
        COUNTS.score(pd.DataFrame([[1, 2]], columns=["x", "x"]))


def test_an_explanation_never_rounds_across_a_cut():
    frame = pl.DataFrame({"household_id": [1], "x": [1.99999999]})
    [line] = povcard.explain(COUNTS, frame, 1).lines
    assert (line.value, line.points) == ("1.99999999", 1)


def test_long_ids_that_spss_holds_as_floats_keep_every_digit(save, tmp_path):
    frame = pl.DataFrame({"household_id": [3201234567890123.0, 1e15, 1e16], "x": 1})
    povcard.score(COUNTS, save(frame, "a.sav", variable_value_labels={}), tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False)["household_id"]
    assert written.to_list() == ["3201234567890123", "1" + "0" * 15, "1" + "0" * 16]


@pytest.mark.parametrize("ids", [np.float32([7, 123456789]), [7.0, 1e17], ["7", "3.20123E+15"]])
def test_ids_that_have_lost_digits_are_counted(ids):
    [note] = povcard.score(COUNTS, pl.DataFrame({"household_id": ids, "x": 1})).notes
    assert "may have lost digits in 1 row" in note
