"""The workbook, filled in and then calculated by LibreOffice."""

import shutil
import subprocess
from contextlib import suppress
from io import BytesIO

import openpyxl
import pytest
from exports.samples import BULBS, CASE_31, NAMES, as_text, assert_agrees

import povcard
from povcard.card.labels import PHRASES

NAME_ROW = 4


def _filled(card, rows, **options):
    """With a row to spare. Numbers are typed as numbers, and text is pasted as text."""
    content = povcard.export(card, "xlsx", id="hhid", rows=len(rows) + 1, **options).content
    book = openpyxl.load_workbook(BytesIO(content))
    sheet = book.worksheets[0]
    names = [cell.value for cell in sheet[NAME_ROW]]
    for at, row in enumerate(rows, NAME_ROW + 1):
        for name, value in row.items():
            cell = sheet.cell(at, names.index(name) + 1, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    return book


def _drop_downs(book):
    """The choices of each column that has some."""
    sheet, lists = book.worksheets[0], {}
    for rule in sheet.data_validations.dataValidation:
        if rule.type == "list":
            name = sheet.cell(NAME_ROW, min(each.min_col for each in rule.sqref.ranges)).value
            lists[name] = [row[0].value for row in book["Lists"][rule.formula1.split("!")[1]]]
    return lists


def _chosen(card, language):
    """Households that go through the drop-downs."""
    lists = _drop_downs(_filled(card, [], language=language))
    numbers = {each.column: 1 for each in card.inputs if each.kind == "number"}
    return [
        {
            "hhid": f"{at:03}",
            **numbers,
            **{name: each[at % len(each)] for name, each in lists.items()},
        }
        for at in range(14)
    ]


@pytest.fixture(scope="session")
def calculated(sample_of, tmp_path_factory):
    """For each workbook its card, its households, and the file that LibreOffice saved."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not on PATH")
    folder, awkward = tmp_path_factory.mktemp("workbooks"), sample_of("awkward").card
    jobs = {tag: (awkward, _chosen(awkward, tag), tag) for tag in awkward.languages}
    for name in NAMES:
        with suppress(pytest.skip.Exception):  # The typed cards need no survey.
            jobs[name] = sample_of(name).card, sample_of(name).rows, None
    for name, (card, rows, language) in jobs.items():
        _filled(card, rows, language=language).save(folder / f"{name}.xlsx")
    command = ["soffice", f"-env:UserInstallation={folder.as_uri()}/profile", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", "saved", *(f"{name}.xlsx" for name in jobs)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {name: (*job[:2], folder / f"saved/{name}.xlsx") for name, job in jobs.items()}


def _results(card, rows, path):
    sheet = openpyxl.load_workbook(path, data_only=True, read_only=True).worksheets[0]
    _, note, _, names, *cells = sheet.values
    assert card.fingerprint in note[0]
    columns = [names.index(name) for name in card.score(as_text(rows[:1]), id="hhid").columns]
    *found, spare = (
        [None if row[at] == "" else row[at] for at in columns] for row in cells[: len(rows) + 1]
    )
    assert set(spare) == {None}
    return found


@pytest.mark.parametrize("name", [*NAMES, "en", "fr", "sw"])
def test_the_workbook_agrees_with_the_library(calculated, name):
    card, rows, path = calculated.get(name) or pytest.skip("the shared data folder is absent")
    assert_agrees(_results(card, rows, path), card, as_text(rows))


@pytest.mark.parametrize("name", ["en", "fr", "sw"])
def test_a_filled_workbook_goes_straight_into_score(calculated, name):
    card, rows, path = calculated[name]
    assert_agrees(povcard.score(card, path, id="hhid").frame.rows(), card, as_text(rows))


@pytest.mark.parametrize("language", ["en", "fr", "sw"])
def test_only_the_choice_of_no_answer_leaves_a_household_unscored(calculated, language):
    problems = {row[-1] for row in _results(*calculated[language])}
    assert problems == {None, "codes: missing code", "select: answer not on the card"}


def test_labels_are_text_in_a_workbook(calculated):
    card, _, path = calculated["en"]
    book = openpyxl.load_workbook(path, data_only=True)
    assert book.worksheets[0]["A1"].value == card.name
    assert {*CASE_31} <= {cell.value for cell in book.worksheets[0][NAME_ROW - 1]}
    assert all({*CASE_31} <= {*_drop_downs(book)[name]} for name in ("codes", "select"))


def test_the_workbook_asks_the_size_even_if_the_card_does_not(sample_of):
    sheet = _filled(sample_of("every_feature").card, []).worksheets[0]
    assert [cell.value for cell in sheet[NAME_ROW][:3]] == ["hhid", "people", "area"]


def test_formulas_keep_within_excels_limits(sample):
    for cell in _filled(sample.card, []).worksheets[0][NAME_ROW + 1]:
        formula = cell.value or ""
        depth = deepest = 0
        for token in openpyxl.formula.Tokenizer(formula).items:
            depth += {"OPEN": 1, "CLOSE": -1}.get(token.subtype, 0) * (token.type == "FUNC")
            deepest = max(deepest, depth)
        assert len(formula) <= 8192 and deepest <= 64


def test_the_workbook_offers_does_not_apply_and_states_the_limits_and_the_rule():
    book = _filled(povcard.Card.model_validate(BULBS), [])
    lists, sheet = _drop_downs(book), book.worksheets[0]
    assert lists["bulbs"] == ["Does not apply", 99, *range(41)]
    assert lists["toilet"] == ["None", "Flush", "Does not apply"]
    prompts = [rule.prompt for rule in sheet.data_validations.dataValidation]
    assert "Enter a whole number. Allowed: 1 to 25." in prompts
    assert PHRASES["blank_rule"] in sheet["A2"].value
