"""The workbook, filled in and then calculated by LibreOffice."""

from contextlib import suppress

import openpyxl
import pytest
from exports.samples import BULBS, CASE_31, NAMES, as_text, assert_agrees
from exports.workbooks import (
    NAME_ROW,
    assert_within_excels_limits,
    drop_downs,
    filled,
    recalculated,
    results,
)

import povcard
from povcard.card.labels import PHRASES


def _chosen(card, language):
    """Households that go through the drop-downs."""
    lists = drop_downs(filled(card, [], language=language))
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
    folder, awkward = tmp_path_factory.mktemp("workbooks"), sample_of("awkward").card
    jobs = {tag: (awkward, _chosen(awkward, tag), tag) for tag in awkward.languages}
    for name in NAMES:
        with suppress(pytest.skip.Exception):  # The typed cards need no survey.
            jobs[name] = sample_of(name).card, sample_of(name).rows, None
    books = {name: filled(card, rows, language=tag) for name, (card, rows, tag) in jobs.items()}
    paths = recalculated(books, folder)
    return {name: (*job[:2], paths[name]) for name, job in jobs.items()}


@pytest.mark.parametrize("name", [*NAMES, "en", "fr", "sw"])
def test_the_workbook_agrees_with_the_library(calculated, name):
    card, rows, path = calculated.get(name) or pytest.skip("the shared data folder is absent")
    assert_agrees(results(card, rows, path), card, as_text(rows))


@pytest.mark.parametrize("name", ["en", "fr", "sw"])
def test_a_filled_workbook_goes_straight_into_score(calculated, name):
    card, rows, path = calculated[name]
    assert_agrees(povcard.score(card, path, id="hhid").frame.rows(), card, as_text(rows))


@pytest.mark.parametrize("language", ["en", "fr", "sw"])
def test_only_the_choice_of_no_answer_leaves_a_household_unscored(calculated, language):
    problems = {row[-1] for row in results(*calculated[language])}
    assert problems == {None, "codes: missing code", "select: answer not on the card"}


def test_labels_are_text_in_a_workbook(calculated):
    card, _, path = calculated["en"]
    book = openpyxl.load_workbook(path, data_only=True)
    assert book.worksheets[0]["A1"].value == card.name
    assert {*CASE_31} <= {cell.value for cell in book.worksheets[0][NAME_ROW - 1]}
    assert all({*CASE_31} <= {*drop_downs(book)[name]} for name in ("codes", "select"))


def test_the_workbook_asks_the_size_even_if_the_card_does_not(sample_of):
    sheet = filled(sample_of("every_feature").card, []).worksheets[0]
    assert [cell.value for cell in sheet[NAME_ROW][:3]] == ["hhid", "people", "area"]


def test_formulas_keep_within_excels_limits(sample):
    assert_within_excels_limits(filled(sample.card, []))


def test_the_workbook_offers_does_not_apply_and_states_the_limits_and_the_rule():
    book = filled(povcard.Card.model_validate(BULBS), [])
    lists, sheet = drop_downs(book), book.worksheets[0]
    assert lists["bulbs"] == ["Does not apply", 99, *range(41)]
    assert lists["toilet"] == ["None", "Flush", "Does not apply"]
    prompts = [rule.prompt for rule in sheet.data_validations.dataValidation]
    assert "Enter a whole number. Allowed: 1 to 25." in prompts
    assert PHRASES["blank_rule"] in sheet["A2"].value
