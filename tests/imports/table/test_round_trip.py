"""Out and back gives the same card, whatever a spreadsheet does to the workbook on the way."""

import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest
from card_tables import Workbook
from published_cards import SAMPLES, assert_results, choice
from random_cards import CardMaker, assert_same_results

import povcard
from povcard import Card, InputError

TESTS = Path(__file__).parents[2]
FILES = ["exports/awkward.json", "card/format_1.json", "card/format_2.json"]


@pytest.mark.parametrize("file", FILES)
def test_saved_cards_come_back_with_their_fingerprint(file, tmp_path):
    povcard.export(TESTS / file, "table", tmp_path / "card.xlsx")
    povcard.import_card(tmp_path / "card.xlsx", tmp_path / "card.json")
    assert (tmp_path / "card.json").read_text() == Card.load(TESTS / file).to_json()


@pytest.mark.parametrize("name", SAMPLES)
def test_the_visible_cells_alone_give_the_published_results(name, tmp_path):
    table = Workbook.exported(tmp_path, SAMPLES[name].card)
    del table.book["povcard"]
    assert_results(table.imported().card.score(SAMPLES[name].households), SAMPLES[name].expected)


@pytest.mark.parametrize("seed", range(25))
def test_a_random_card_survives_sorted_and_inserted_rows_and_a_new_name(seed, tmp_path):
    card = CardMaker(seed).card()
    table = Workbook.exported(tmp_path, card)
    for name in {"card", "look-up", "bands", "groups", "questions"} & set(table.book.sheetnames):
        sheet = table.book[name]
        rows = list(range(2, last := sheet.max_row + 1))
        Random(seed).shuffle(rows)
        for at, row in enumerate(rows):
            sheet.move_range(f"A{row}:Z{row}", rows=last + 2 * at - row)
    assert table.imported().card.to_json() == card.to_json()
    table.book["settings"]["B2"] = "Renamed"
    renamed = table.imported().card
    assert renamed.name != card.name
    assert renamed.model_copy(update={"name": card.name}).to_json() == card.to_json()


@pytest.mark.parametrize("seed", range(25, 45))
def test_a_random_card_scores_alike_from_its_visible_cells(seed, tmp_path):
    maker = CardMaker(seed)
    card = maker.card().model_copy(update={"checksum": None, "member_columns": None})
    table = Workbook.exported(tmp_path, card)
    del table.book["povcard"]
    assert_same_results(table.imported().card, card, maker.households())


@pytest.mark.parametrize("seed", range(45, 60))
def test_translating_a_random_card_needs_no_refit(seed, tmp_path):
    card = CardMaker(seed).card().with_checksum()
    table = Workbook.exported(tmp_path, card, language="km")
    for row in table.rows():
        table.put(row, **{"question (km)": "សំណួរ", "answer (km)": f"ចម្លើយ {row}"})
    translated = table.imported().card
    assert (translated.checksum, translated.needs_refit) == (card.checksum, False)
    assert {each.label["km"] for each in translated.questions} == {"សំណួរ"}


def test_values_that_look_like_dates_errors_or_lists_stay_values(tmp_path):
    points = {"2020-01-02": 1, "#N/A": 2, "1, 2": 3, "TRUE": 4, "007": 5, "=1+1": 6, "a; b": 7}
    card = Card(questions=[choice("code", points)])
    table = Workbook.exported(tmp_path, card)
    table.set("cut-off", 3)
    assert table.imported().card.questions == card.questions


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_libreoffice_saves_the_same_card(ending, tmp_path):
    cards = {"awkward": Card.load(TESTS / FILES[0])} | {str(e): CardMaker(e).card() for e in (1, 7)}
    for name, card in cards.items():
        table = Workbook.exported(tmp_path, card)
        for row in table.book["look-up"].iter_rows(min_row=2, min_col=2 + bool(card.by)):
            for cell in row:
                cell.number_format = "0.0%"
        table.book.save(tmp_path / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", "saved"]
    subprocess.run([*command, *(f"{e}.xlsx" for e in cards)], cwd=tmp_path, check=True)
    for name, card in cards.items():
        saved = povcard.import_card(tmp_path / "saved" / f"{name}.{ending}")
        assert saved.card.to_json() == card.to_json()


def test_only_an_unedited_table_is_replaced(tmp_path):
    card, path = SAMPLES["vulnerability"].card, tmp_path / "card.xlsx"
    povcard.template(path)
    povcard.export(card, "table", path)
    with pytest.raises(InputError, match="card table"):
        povcard.export(card, "xlsform", path)
    table = Workbook.exported(tmp_path, card)
    table.put(2, points=31)
    table.imported()
    for write in (lambda: povcard.export(card, "table", path), lambda: povcard.template(path)):
        with pytest.raises(InputError) as caught:
            write()
        assert caught.value.code in ("io.output_was_edited", "io.holds_other_work")
    assert povcard.import_card(path).card.questions[0].answers[0].points == 31
