"""A card as a workbook that a person can edit or translate, and `povcard import` reads back."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from povcard.card import table_layout as layout
from povcard.card.card import Card
from povcard.card.model import in_language
from povcard.card.table_rows import TableRows
from povcard.core.messages import Note, tr
from povcard.exports.card_table.sheets import SheetWriter
from povcard.exports.card_table.translations import translation_notes
from povcard.exports.options import ExportOptions
from povcard.exports.xlsx_files import new_workbook, write_text
from povcard.io.writers.recognition import CARD_TABLE_CATEGORY

# These are there to be filled in, even if the card has nothing for them.
USUAL_SHEETS = ("card", "settings", "look-up", "bands", "questions")
_TO_DO = {"exports.table_column_names": "exports.table_to_word"}


def write(card: Card, options: ExportOptions) -> bytes:
    """Return the workbook. It has empty columns for the chosen language, if the card lacks that."""
    rows, file = TableRows(card, _language(card, options)), BytesIO()
    with new_table(file, card) as book:
        writer = SheetWriter(book, rows.languages)
        for name, each in rows.sheets.items():
            if name == "settings":
                writer.add_settings(each)
            elif each or name in USUAL_SHEETS:
                writer.add_rows(name, each)
        writer.add_help()
        _add_record(book, card)
    return file.getvalue()


def notes(card: Card, options: ExportOptions) -> list[Note]:
    """Say what there is to word or translate, and how the table becomes a card again."""
    lacking = translation_notes(card, [*filter(None, [_language(card, options)])])
    to_do = [Note(_TO_DO.get(e.code, "exports.table_to_translate"), **e.values) for e in lacking]
    return [*to_do, Note("exports.table_read_back")]


def _language(card: Card, options: ExportOptions) -> str | None:
    """Return the chosen language. Wording that names none stands for English, the default."""
    return options.phrases.tag if card.languages or options.phrases.tag != "en" else None


@contextmanager
def new_table(file: BytesIO, card: Card) -> Iterator[Any]:
    """Yield a workbook that povcard will know to be a card table."""
    with new_workbook(file, card, in_language(card.name or "")) as book:
        book.set_properties(book.doc_properties | {"category": CARD_TABLE_CATEGORY})
        yield book


def _add_record(book: Any, card: Card) -> None:
    """Hide a copy of the card, for all that cells cannot hold or that people do not edit."""
    sheet = book.add_worksheet(layout.RECORD_SHEET)
    warning = tr("This is the card as it was exported. Do not change or delete it.")
    for at, text in enumerate([warning, *layout.record_cells(card)]):
        write_text(sheet, at, 0, text)
    sheet.protect()
    sheet.hide()
