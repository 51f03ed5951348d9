"""Studies that read well but would give a wrong card."""

import polars as pl
import pyreadstat
import pytest
from studies import DESIGN, INDICATORS, card_of, random_survey, study_of

import povcard
from povcard.core.errors import InputError
from povcard.io.cells import MISSING
from povcard.survey.loading import load_survey

HOMES = pl.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "welfare": [50, 60, 150, 160],
        "size": [9, 4, 2, 1],
        "rooms": [1, 9, -9, 3],
        "floor": ["Earth", "DK", "Tile", "99"],
    }
)
SOURCES = {
    "rooms": {"kind": "number", "missing_codes": [9, -9]},
    "floor": {"kind": "choice", "missing_codes": ["DK", 99]},
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("size * rooms", [9, None, None, 3]),
        ("rooms", [1, None, None, 3]),
        ("CASE WHEN rooms IN (9, -9) THEN 0 ELSE rooms END", [1, 0, 0, 3]),
        ("floor <> 'Earth'", [0, None, 1, None]),
    ],
)
def test_an_expression_obeys_the_missing_codes_of_its_columns(expression, expected):
    made = {"made": {"kind": "number", "expression": expression}}
    survey = load_survey(study_of(HOMES, SOURCES | made))
    assert survey.table.column("made").to_list() == [MISSING if e is None else e for e in expected]


@pytest.mark.parametrize("expression", ["land / size", "plots / size"])
def test_a_missing_code_never_takes_a_derived_blanks_value(expression):
    indicators = {
        "land": INDICATORS["land"],
        "plots": {"kind": "number", "expression": "land * 2"},
        "each": {"kind": "number", "expression": expression, "always": True, "blank": 0},
    }
    card = card_of(random_survey(0, 400), indicators, questions=1)
    code, blank, none = card.score(pl.DataFrame({"land": [-99, None, 0], "size": 2}))["score"]
    assert code is None and blank == none is not None


@pytest.mark.parametrize(
    ("indicators", "survey", "message"),
    [
        ({}, {"where": "1 < size < 4"}, "cannot be chained"),
        ({"size": {"kind": "number", "missing_codes": [9]}}, {"size": "size"}, "size <> 9"),
        ({"WELFARE": {"kind": "number"}}, {}, "defines poverty"),
        ({"log": {"kind": "number", "expression": "LN(welfare)"}}, {}, "defines poverty"),
        ({}, {"year": 18}, "survey.year"),
    ],
)
def test_refusals(indicators, survey, message):
    with pytest.raises(InputError, match=message):
        load_survey(study_of(HOMES, indicators, survey))


def test_a_ready_outcome_is_not_replaced_or_misread():
    with pytest.raises(InputError, match="rename the one in"):
        povcard.Study(survey={"file": HOMES, "poor": "a"}, lines={"poor": {"poor": "b"}})
    with pytest.raises(InputError, match='poor = "size = 1"'):
        load_survey(povcard.Study(survey={"file": HOMES, "poor": "size"}))


def test_a_misspelt_answer_is_refused_unless_another_spelling_is_tested_too():
    members = pl.DataFrame({"id": [1, 2, 3, 4], "sex": ["Female", "Male"] * 2})
    women = {"women": {"kind": "number", "members": "sex IN ('female', 'Femal')"}}
    settings = {"id": "id", "members": members, "where": "floor <> 'Erth'"}
    with pytest.raises(InputError, match=r"'Erth', which 'floor' never is. Did you mean 'Earth'"):
        load_survey(study_of(HOMES, women, settings))
    with pytest.raises(InputError, match="It has the codes 1, 2, 4, 9"):
        load_survey(study_of(HOMES, {}, {"where": "size <> 'Large'"}))
    (note,) = load_survey(study_of(HOMES, women, settings | {"where": None})).notes
    assert "'Femal', which 'sex' never is" in str(note)


def test_a_later_survey_with_other_codes():
    frame, number = random_survey(1, 400), {"kind": "number"}
    card = card_of(frame, {"bill": number, "tv": {"kind": "yes_no"}}, DESIGN)
    bill = frame["bill"].clone().scatter([0, 1, 2], 999_999).scatter([3, 4], None)
    later = study_of(
        frame.with_columns(bill), {"bill": number | {"missing_codes": [999_999]}}, DESIGN
    )
    renewed = povcard.cutoff(card, later, share=0.2)
    assert "cannot score 5 of the 400" in " ".join(renewed.notes)
    compared = povcard.compare(later, methods="woe", cards=card, draws=20)
    for notes in (
        renewed.notes,
        povcard.evaluate(card, later).headline.notes,
        compared.lines[0].notes,
    ):
        assert "bill is 999999 in 3 households" in " ".join(map(str, notes))


@pytest.mark.parametrize("codes", [(0, 1), (2, 1), (1, 2)])
def test_a_later_survey_that_swaps_yes_and_no(codes):
    frame = random_survey(1, 400).with_columns(pl.col("tv").replace([0, 1], list(codes)))
    same, swapped = ({"tv": {"kind": "yes_no", "yes": code}} for code in codes[::-1])
    card = card_of(frame, same)
    povcard.evaluate(card, study_of(frame, same))
    with pytest.raises(InputError, match="but no on the card"):
        povcard.evaluate(card, study_of(frame, swapped))


def test_a_column_in_the_place_of_its_name():
    with pytest.raises(InputError, match="`outcome` is one column's name"):
        povcard.regress(HOMES, HOMES["welfare"], "size")
    with pytest.raises(InputError, match="`cluster` is one column's name"):
        povcard.roc(HOMES, "size", "welfare < 100", cluster=["id", "size"])


def test_welfare_at_the_line_as_a_32_bit_float_is_not_poor():
    frame = pl.DataFrame({"welfare": [2.2, 2.3, 2.4]}).cast(pl.Float32)
    study = study_of(frame, {}).changed(lines={"national": 2.3})
    assert load_survey(study).poor.tolist() == [True, False, False]


def test_codes_in_welfare_and_size_are_named(tmp_path):
    frame, path = HOMES.to_pandas(), tmp_path / "homes.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"size": {9: "Don't know"}})
    with pytest.raises(InputError, match=r"labelled \"Don't know\".*size <> 9"):
        load_survey(study_of(path, {}, {"size": "size"}))
    pyreadstat.write_sav(frame, path, missing_ranges={"welfare": [60]})
    with pytest.raises(InputError, match=r"1 row \('missing'\)"):
        load_survey(study_of(path, {}))


def test_a_frame_in_the_place_of_a_study():
    with pytest.raises(InputError, match="drafts a study"):
        povcard.build(HOMES)


def test_a_draft_lists_its_guess_at_who_is_a_woman():
    homes = random_survey(2, 300).rename({"id": "hhid"})
    roster = pl.DataFrame(
        [
            (home, at + 1, (40, 35, 1, 70)[at], 1 + (home + at) % 2)
            for home in range(300)
            for at in range(2 + home % 3)
        ],
        ["hhid", "pid", "age", "sex"],
        orient="row",
    )
    draft = povcard.init([homes, roster], welfare="welfare", line=100)
    assert draft.checks.count("check that sex = 2 is a woman") == 1
