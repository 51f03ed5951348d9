"""The XLSForm, converted by pyxform and filled in by JavaRosa, the engine of ODK Collect."""

from io import BytesIO

import openpyxl
import polars as pl
import pytest
from exports.form.engines import SERVERS, downloaded, exported, sheet
from exports.samples import BULBS, BY_AREA, CASE_31, as_text, assert_agrees, marked, typed_card
from polars.testing import assert_frame_equal
from pyxform.xls2xform import convert

import povcard
from povcard.card.form_names import form_name
from povcard.card.labels import option_name
from povcard.card.values import Option
from povcard.io.cells import key


def _entry(question, value):
    """What an enumerator taps or types for a household's answer."""
    found = key("" if value is None else value)
    if question.kind == "number":
        return str(found).removesuffix(".0")
    if found == "" and question.blank_answer:
        return "blank"
    names = {key(code): option_name(Option(code=code)) for code in question.missing_codes}
    names |= {key(o.code): option_name(o) for o in (*question.options, *question.not_accepted)}
    return names.get(found, "" if found == "" else "not_listed")


def _answers(card, row):
    answers = {card.survey.size or "household_size": "4"}
    answers |= {form_name(each.column): _entry(each, row[each.column]) for each in card.inputs}
    for each in card.inputs:
        name = form_name(each.column)
        answers[f"{name}_applies"] = "number" if answers[name] else "blank"
    copies = {f"g{at}_{name}": each for name, each in answers.items() for at in (1, 2)}
    return {"hhid": row["hhid"], **answers, **copies}


@pytest.fixture(scope="session")
def fieldwork(sample, fill):
    """The form that asks derived questions directly, the households, and their interviews."""
    form = povcard.export(sample.card, "xlsform", id="hhid", derive=False).content
    interviews = fill(form, [_answers(sample.card, row) for row in sample.rows])
    return form, [marked(sample.card, row) for row in sample.rows], interviews


def _sent(fieldwork):
    _, rows, interviews = fieldwork
    return [pair for pair in zip(rows, interviews, strict=True) if pair[1].accepted]


def test_the_form_agrees_with_the_library(sample, fieldwork):
    card, (rows, interviews) = sample.card, zip(*_sent(fieldwork), strict=True)
    columns = card.score(as_text(rows[:1]), id="hhid").columns
    found = [[each[form_name(name)] for name in columns] for each in interviews]
    for row in found:
        row[-3] = row[-3] and int(row[-3])
    assert_agrees(found, card, as_text(rows))
    assert {each["card_fingerprint"] for each in interviews} == {card.fingerprint}
    assert all(each.accepted for each in fieldwork[2][:30])


def test_a_blank_or_unknown_answer_is_refused_and_gives_no_result(sample, fieldwork):
    _, rows, interviews = fieldwork
    problems = sample.card.score(as_text(rows))["problem"]
    blanks = {each.column for each in sample.card.inputs if each.blank_answer}
    for problem, interview in zip(problems, interviews, strict=True):
        if problem and problem.endswith(": blank"):
            assert not interview.accepted
        # A refused entry leaves a blank behind it, and the form cannot be sent.
        if problem and (interview.accepted or problem.rpartition(":")[0] not in blanks):
            assert interview["score"] is interview["eligible"] is interview["likelihood"] is None
            assert "note_unscored_help" in interview.shown


def test_stop_rules_skip_the_remaining_questions(sample, fieldwork):
    card = sample.card
    for row, interview in _sent(fieldwork):
        if interview["problem"] is None:
            own = card.group_cards[int(interview["group"]) if card.by else 0]
            paid = [each.column for each in own.questions if each.cost > 0]
            shown = {name.removeprefix("g1_").removeprefix("g2_") for name in interview.shown}
            # Everyone is asked the household's size.
            shown = {name.removesuffix("_applies") for name in shown}
            expected = {*paid[: int(interview["asked"])], card.survey.size} & {*paid}
            assert {name for name in paid if form_name(name) in shown} == expected, row


@pytest.mark.parametrize("server", SERVERS)
def test_what_a_server_exports_goes_straight_into_score(sample, fieldwork, server, tmp_path):
    card, form, (rows, interviews) = sample.card, fieldwork[0], zip(*_sent(fieldwork), strict=True)
    path = exported(form, interviews, server, tmp_path, "fr" in card.languages)
    scored = povcard.score(card, path, id=None if card.survey.id else "hhid").frame
    # By its label, "No answer (-99)" is still unscored, but as an answer that is not listed.
    expected = card.score(as_text(rows), id="hhid")
    cause = pl.col("problem").str.replace("missing code", "answer not on the card")
    assert_frame_equal(scored.with_columns(cause), expected.with_columns(cause))


AWKWARD = {"household_id": "007", "household_size": "3", form_name("Région d'origine"): "none"}
AWKWARD |= {"codes": "blank", "select": "1", "land": "0.7", "group": "true", "vehicle": "car"}
AWKWARD |= {"bill": "1500000", "land_applies": "number"}


def test_labels_are_text_in_a_form(awkward, fill):
    form = povcard.export(awkward, "xlsform", derive=False).content
    assert convert(BytesIO(form), file_type=".xlsx", validate=True).xform
    cells = [cell for page in openpyxl.load_workbook(BytesIO(form)) for row in page for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    (interview,) = fill(form, [AWKWARD])
    assert interview["score"] == str(0 + 6 + 0 + 2 + 3 + 5 + 1)
    # An invisible joiner keeps the form from reading a tag or a reference.
    labels = [label.replace("\u2060", "") for label in interview.shown.values()]
    choices = [row["label::English (en)"].replace("\u2060", "") for row in sheet(form, "choices")]
    for text in CASE_31:
        assert any(label.startswith(text) for label in labels) and choices.count(text) == 2
    assert not any("<script" in label for label in interview.shown.values())


def test_points_are_hidden_unless_asked_for(awkward, fill):
    hidden, shown = (
        povcard.export(awkward, "xlsform", show_points=s, derive=False).content
        for s in (False, True)
    )
    hints = [
        " ".join(str(r["hint::English (en)"]) for r in sheet(f, "survey")) for f in (hidden, shown)
    ]
    assert "Car = 5" not in hints[0] and "Car = 5" in hints[1]
    assert not [name for name in fill(hidden, [AWKWARD])[0].shown if name.startswith("note")]
    notes = fill(shown, [AWKWARD])[0].shown
    assert notes["note_score"] == "Score = 17" and "note_eligible" not in notes
    assert notes["note_likelihood"] == "Chance of being poor = 30%"
    assert notes["note_not_eligible"].startswith("Not eligible")


@pytest.mark.parametrize(
    "slip", [{"household_id": ""}, {"household_size": "0"}, {"bill": "-5"}, {"bill": "2.5"}]
)
def test_a_slip_is_refused(awkward, fill, slip):
    good, bad = fill(
        povcard.export(awkward, "xlsform", derive=False).content, [AWKWARD, AWKWARD | slip]
    )
    assert good.accepted and not bad.accepted


def test_the_form_has_every_language_and_starts_in_the_chosen_one(awkward, fill):
    form = povcard.export(awkward, "xlsform", language="fr").content
    labels = [name for name in sheet(form, "survey")[0] if name.startswith("label")]
    assert labels == ["label::Français (fr)", "label::English (en)", "label::sw (sw)"]
    shown = fill(form, [AWKWARD])[0].shown
    assert shown["household_size"].startswith("Combien de personnes")
    assert shown[form_name("Région d'origine")] == "Région"


def test_a_card_without_an_id_keeps_the_forms(fill, tmp_path):
    card = typed_card("table_8")
    form = povcard.export(card, "xlsform").content
    [(header, row)] = downloaded(form, fill(form, [{"household_id": "007", "hhsize": "2"}]), "")
    scored = card.score(pl.DataFrame([row], list(header), orient="row"))
    assert scored["household_id"].to_list() == ["007"]


def _form(card, **options):
    card = povcard.Card.model_validate(card)
    return card, povcard.export(card, "xlsform", **options).content


STRAW = {"hhid": "a", "people": "4", "roof": "straw", "bulbs_applies": "number", "toilet": "flush"}


def test_a_number_that_may_not_apply_offers_that_and_is_never_left_empty(fill):
    marks = [{"bulbs_applies": "blank"}, {"bulbs": "4"}, {}, {"bulbs_applies": ""}]
    none, four, empty, skipped = fill(_form(BULBS)[1], [STRAW | each for each in marks])
    assert none.accepted and none["eligible"] == "1" and "bulbs" not in none.shown
    assert four.accepted and four["score"] == "30"
    for each in (empty, skipped):
        assert not each.accepted and each["eligible"] is None


def test_the_form_has_the_cards_limits(fill):
    slips = [{"bulbs": "40"}, {"bulbs": "41"}, {"bulbs": "99"}]
    slips += [{"bulbs": "1", "people": "25"}, {"bulbs": "1", "people": "26"}]
    form = _form(BULBS)[1]
    accepted = [each.accepted for each in fill(form, [STRAW | slip for slip in slips])]
    assert accepted == [True, False, True, True, False]
    messages = {row["name"]: row["constraint_message"] for row in sheet(form, "survey")}
    assert messages["bulbs"] == "Enter a whole number. Allowed: 0 to 40; No answer (99)."


@pytest.mark.parametrize("server", SERVERS[:4])
def test_an_answer_corrected_on_the_server_is_the_one_scored(fill, server, tmp_path):
    card, form = _form(BY_AREA)
    town = {"household_size": "4", "area": "town", "g2_roof": "tile"}
    town |= {"g2_rooms_applies": "number", "g2_rooms": "2"}
    corrections = [
        ({}, 56),
        ({"g2_roof": "tin"}, 31),
        ({"g2_rooms": "1"}, 53),
        ({"g2_rooms_applies": "blank", "g2_rooms": None}, 50),
        ({"g2_rooms_applies": "blank"}, None),
        ({"g2_rooms": None}, None),
    ]
    interviews = fill(form, [town | {"hhid": f"h{at}"} for at in range(len(corrections) + 1)])
    for interview, (changes, _) in zip(interviews, corrections, strict=False):
        interview.values |= {("group_2", name): value for name, value in changes.items()}
    interviews[-1].values[("area",)] = "village"  # whose questions were not asked
    scores = povcard.score(card, exported(form, interviews, server, tmp_path)).frame["score"]
    assert scores.to_list() == [*(score for _, score in corrections), None]


@pytest.mark.parametrize("label", ["=> 2", "{=2}", "+ 2 rooms", "@home", "internal: tap"])
def test_a_label_does_not_become_a_formula_in_kobos_workbook(fill, label, tmp_path):
    values = [{"code": 0, "label": "Fewer"}, {"code": 1, "label": label}]
    answers = [{"values": [each], "points": 9 * at} for at, each in enumerate(values)]
    card, form = _form({"questions": [{"column": "x", "label": label + "?", "answers": answers}]})
    interviews = fill(form, [{"household_id": "a", "household_size": "2", "x": "1"}])
    path = exported(form, interviews, "kobo_xlsx", tmp_path)
    assert povcard.score(card, path).frame["score"].to_list() == [9]


COUNTS = [{"values": [each], "points": 5 - at} for at, each in enumerate(["One", "Two", "Three"])]


@pytest.mark.parametrize("server", ["central", "kobo_labels"])
@pytest.mark.parametrize("name", ["data", "instanceID", "instanceName", "meta", "Status", "_index"])
def test_a_question_may_have_a_name_that_forms_reserve(fill, name, server, tmp_path):
    card, form = _form({"questions": [{"column": name, "label": "Rooms", "answers": COUNTS}]})
    interviews = fill(form, [{"household_id": "a", "household_size": "2", form_name(name): "two"}])
    path = exported(form, interviews, server, tmp_path)
    assert povcard.score(card, path).frame["score"].to_list() == [4]


def test_typed_choices_keep_the_cards_order():
    form = _form({"questions": [{"column": "rooms", "answers": COUNTS}]})[1]
    assert [row["label"] for row in sheet(form, "choices")] == ["One", "Two", "Three"]


@pytest.mark.parametrize(
    ("question", "size", "asked"),
    [
        ({"column": "q1", "label": "How many members does the household have?"}, None, 1),
        ({"column": "q1", "label": "¿Cuántas personas viven en este hogar?"}, None, 1),
        ({"column": "n_members"}, None, 1),
        ({"column": "HHSIZE"}, "hhsize", 1),
        ({"column": "q1", "label": "How many members are under 15?"}, None, 2),
        ({"column": "size", "label": "Size of the plot"}, None, 2),
    ],
)
def test_the_size_is_asked_once(question, size, asked):
    form = _form({"questions": [question | {"answers": COUNTS}]}, size=size)[1]
    kinds = [row["type"].split()[0] for row in sheet(form, "survey")]
    assert kinds.count("integer") + kinds.count("select_one") == asked
