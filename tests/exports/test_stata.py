"""The do-file, in a model of Stata: the real one is not to be had."""

import numpy as np
import polars as pl
import pytest
from exports.do_files import DOT, Stata, StataError, is_text
from exports.samples import CASE_31, as_text, as_typed, assert_agrees, formula_card, households
from published_cards import SAMPLES, assert_results, term

import povcard
from povcard.card.form_names import form_name
from povcard.scoring.rules import output_columns

DOT_A = DOT * (1 + 2**-12)


def _variable(column):
    if column.dtype == pl.String:
        return np.array(column.fill_null("").to_list())
    return column.cast(pl.Float64).fill_null(DOT).to_numpy()


def _run(card, frame, labels=None, accept_labels=False):
    text = povcard.export(card, "stata").content
    assert card.fingerprint in text
    stata = Stata({form_name(column.name): _variable(column) for column in frame}, labels)
    stata.do(text.replace("local accept_labels 0", f"local accept_labels {accept_labels:d}"))
    made = [each for name, each in stata.data.items() if not name.startswith("__")][frame.width :]
    values = [np.where(each == ("" if is_text(each) else DOT), None, each) for each in made]
    return list(zip(frame["hhid"], *values, strict=True))


def test_the_model_has_statas_traps():
    stata = Stata({"x": np.array([1, DOT])})
    stata.do(
        'local m a\ngenerate byte big = x > 5\ngenerate t = "`m\'${g}" if x\n'
        "generate long y = x + 1"
    )
    assert [stata.data[name].tolist() for name in ("big", "t", "y")] == [
        [0, 1],
        ["a", "a"],
        [2, DOT],
    ]
    with pytest.raises(StataError, match="type mismatch"):
        stata.do("replace t = 1")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_published_card_decides_as_its_arithmetic_does(name):
    card, frame, expected = SAMPLES[name]
    rows = _run(card, frame.rename({"id": "hhid"}))
    found = pl.DataFrame(rows, ["id", *output_columns(card)], orient="row")
    assert_results(found.with_columns(pl.col("eligible").cast(bool)), expected)


@pytest.mark.parametrize("expression", ["tv", "tv * 2"])
def test_a_coefficient_is_not_multiplied_by_the_code_2_for_no(expression):
    card = povcard.Card(questions=[term(expression, 0.5)])
    frame = pl.DataFrame({"hhid": ["a", "b"], "tv": [1, 2]})
    with pytest.raises(StataError, match="no is not 0"):
        _run(card, frame, {"tv": {1: "Yes", 2: "No"}})
    assert _run(card, frame.with_columns(tv=0), {"tv": {1: "Yes", 0: "No"}})[0][1] == 0


def test_the_do_file_agrees_with_the_library(sample):
    for frame in (as_text(sample.source_rows), as_typed(sample.source_rows), as_text(sample.rows)):
        assert_agrees(_run(sample.card, frame), sample.card, frame)


def test_every_function_of_a_derived_question():
    frame = as_typed(households(formula_card(), derive=True))
    assert_agrees(_run(formula_card(), frame), formula_card(), frame)


def _households(**columns):
    base = {"Région d'origine": "None", "codes": "=1+1", "select": 1, "land": 0, "group": 0}
    frame = pl.DataFrame(base | {"vehicle": "None", "bill": 0} | columns)
    return frame.with_row_index("hhid")


def test_labels_are_text_in_a_do_file(awkward):
    found = _run(awkward, _households(codes=CASE_31, select=CASE_31))
    assert [row[1] for row in found] == [1 + 0 - 1, 2 + 2 - 1, 3 + 4 - 1, 4 + 4 - 1, 5 + 7 - 1]


def test_an_extended_missing_value_is_not_a_blank(awkward):
    found = _run(awkward, _households(land=[DOT, DOT_A]))
    assert [(row[1], row[-1]) for row in found] == [
        (2, None),
        (None, "land: answer not on the card"),
    ]


def test_codes_are_read_by_their_value_labels(awkward):
    labels = {"vehicle": {1: "Car", 2: "None"}, "group": {1: "Yes", 2: "No"}}
    found = _run(awkward, _households(vehicle=[1, 2, 2, 3], group=[2, 1, 2, 2]), labels)
    assert [row[1] for row in found] == [5, 3, 0, None]


def test_a_label_that_has_changed_is_refused(awkward):
    frame, translated = _households(select=[1, 3]), {"select": {1: "Un", 3: "Trois"}}
    for labels, accepted in ((translated, False), ({"select": {1: "O'Brien"}}, True)):
        with pytest.raises(StataError, match="value labels differ"):
            _run(awkward, frame, labels, accepted)
    assert [row[1] for row in _run(awkward, frame, translated, True)] == [0, 4]


def _counts(**keys):
    return povcard.Card(questions=[{"column": "x", "per_unit": {"points": 1, "high": 200}, **keys}])


def _scores(card, values, labels=None):
    frame = pl.DataFrame({"x": values}).with_row_index("hhid")
    return [row[1] for row in _run(card, frame, labels and {"x": labels})]


def test_a_missing_code_in_a_float_is_missing():
    assert _scores(_counts(missing_codes=[99.9]), np.float32([99.9, 99.8])) == [None, 99]


@pytest.mark.parametrize("keys", [{}, {"column": "y", "expression": "x + 1"}])
def test_numbers_that_went_through_encode_are_refused(keys):
    with pytest.raises(StataError, match="numbers are in its labels"):
        _scores(_counts(**keys), [1, 2], {1: "10", 2: "2"})


@pytest.mark.parametrize("keys", [{}, {"column": "y", "expression": "x + 0"}])
def test_a_labelled_code_is_not_read_as_a_number(keys):
    labels = {0: "None", 9: "Hajui", 97: "97 or more", 98: "98. Unknown", 55: "Refused"}
    assert _scores(_counts(**keys), [*labels, 3], labels) == [0, None, 97, None, None, 3]
    assert _scores(_counts(**keys), [1, 9], {1: "Primary", 9: "College"}) == [1, 9]


def test_the_do_file_grows_in_step_with_the_labelled_values():
    def size(values):
        answers = [
            {"values": [{"code": at, "label": f"Place {at}"}], "points": at % 9}
            for at in range(values)
        ]
        card = povcard.Card(questions=[{"column": "place", "answers": answers}])
        return len(povcard.export(card, "stata").content)

    assert size(1000) < 11 * size(100)


@pytest.mark.parametrize(
    ("column", "passing", "stopping"),
    [("ReviewState", "approved", "rejected"), ("card_fingerprint", None, "0123456789abcdef")],
)
def test_a_servers_export_that_needs_the_library_is_refused(column, passing, stopping):
    card = _counts(answers=[{"blank": True, "points": 0}])
    frame = pl.DataFrame({"hhid": [1], "x": [3], column: [passing or card.fingerprint]})
    stata = Stata({each.name: _variable(each) for each in frame})
    stata.do(text := povcard.export(card, "stata").content)
    assert stata.data["score"].tolist() == [3]
    frame = frame.with_columns(pl.lit(stopping).alias(column))
    with pytest.raises(StataError, match="with povcard score"):
        Stata({each.name: _variable(each) for each in frame}).do(text)
