"""Workbooks of cards with decimals, terms, bands and predictions, calculated by LibreOffice."""

import openpyxl
import polars as pl
import pytest
from exports.samples import as_text
from exports.term_cards import CARDS, households, usual_households
from exports.workbooks import (
    NAME_ROW,
    assert_within_excels_limits,
    drop_downs,
    filled,
    recalculated,
    results,
)
from polars.testing import assert_frame_equal
from published_cards import SAMPLES, assert_results, term

import povcard
from povcard.core.limits import MAX_WORKBOOK_FORMULAS

CHOSEN = ["log_formula", "shared_facts"]


def _chosen(name):
    """The usual households, with a French drop-down's choice wherever there is one."""
    lists = drop_downs(filled(CARDS[name], [], language="fr"))
    words = {("roof", "Thatch"): "Autre", ("tv", "Yes"): "Oui", ("tv", "No"): "Non"}
    rows = [{k: words.get((k, v), v) for k, v in e.items()} for e in usual_households(name)]
    assert all(str(row[k]) in map(str, each) for row in rows for k, each in lists.items())
    return rows


@pytest.fixture(scope="session")
def calculated(tmp_path_factory):
    books = {name: filled(card, households(name)) for name, card in CARDS.items()}
    books |= {f"{e}_fr": filled(CARDS[e], _chosen(e), language="fr") for e in CHOSEN}
    return recalculated(books, tmp_path_factory.mktemp("published"))


def _scored(name, rows):
    return CARDS[name].score(as_text(rows), id="hhid", accept_codes=True)


def _shown(name, rows, path):
    schema = _scored(name, rows[:1]).schema
    return pl.DataFrame(results(CARDS[name], rows, path), schema, orient="row", strict=False)


@pytest.mark.parametrize("name", CARDS)
def test_the_workbook_agrees_with_the_library_and_with_arithmetic(calculated, name):
    rows = households(name)
    found = _shown(name, rows, calculated[name])
    assert_frame_equal(found, _scored(name, rows), rel_tol=1e-12, abs_tol=1e-12)
    assert set(found["eligible"]) == {True, False, None}
    if name in SAMPLES:
        assert_results(found.head(len(SAMPLES[name].expected)), SAMPLES[name].expected)


@pytest.mark.parametrize("name", CARDS)
def test_no_cell_shows_an_error(calculated, name):
    sheet = openpyxl.load_workbook(calculated[name], data_only=True, read_only=True).worksheets[0]
    assert not [cell.coordinate for row in sheet.rows for cell in row if cell.data_type == "e"]


@pytest.mark.parametrize("name", CHOSEN)
def test_translated_choices_score_as_their_codes_here_and_in_the_library(calculated, name):
    rows, path = usual_households(name), calculated[f"{name}_fr"]
    expected = _scored(name, rows)
    assert_frame_equal(povcard.score(CARDS[name], path, id="hhid").frame, expected)
    found = _shown(name, rows, path)
    assert_frame_equal(found.drop("band"), expected.drop("band"))
    assert ("Bas" in found["band"]) == (name == "shared_facts")


def test_facts_are_asked_once_and_terms_never():
    sheet = filled(CARDS["log_formula"], []).worksheets[0]
    names, wording = ([cell.value for cell in sheet[at]] for at in (NAME_ROW, NAME_ROW - 1))
    results = ["score", "predicted", "band", "likelihood", "eligible", "asked", "problem"]
    assert names[:13] == ["hhid", "size", "age", "children", "roof", "tv", *results]
    assert all(each.startswith("povcard_") for each in names[13:])
    assert wording[1] == "People who live here"
    assert wording[6:9] == ["Score", "Predicted welfare", "Band"]
    formats = [cell.number_format for cell in sheet[NAME_ROW + 1][6:10]]
    assert formats == ["#,##0.000000", "#,##0.00", "General", "0.0%"]


@pytest.mark.parametrize("name", CARDS)
def test_formulas_keep_within_excels_limits(name):
    assert_within_excels_limits(filled(CARDS[name], []))


def test_a_formula_of_40_terms_has_room_for_thousands_of_households():
    shapes = ["LN(x{0})", "POWER(x{0}, 2)", "x{0} / size", "x{0} > 3", "w{0} = 'Tin'"]
    terms = [term(shape.format(at), 0.1) for at in range(8) for shape in shapes]
    sheet = filled(povcard.Card(questions=terms, cutoff=1), []).worksheets[0]
    assert sheet.max_column * 5000 < MAX_WORKBOOK_FORMULAS
