"""Write a workbook in memory, with the same bytes each time for the same card."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.limits import MAX_CELL_CHARACTERS


@contextmanager
def new_workbook(file: BytesIO, card: Card, title: str) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, which is saved to `file` when the block ends."""
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        made = datetime(2000, 1, 1, tzinfo=UTC)
        book.set_properties({"title": title, "comments": card.fingerprint, "created": made})
        yield book


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write text to a cell so that it is never run as a formula. Refuse text that is too long."""
    if len(text) > MAX_CELL_CHARACTERS:
        raise InputError(
            "exports.cell_too_long", start=text[:60], length=len(text), limit=MAX_CELL_CHARACTERS
        )
    sheet.write_string(row, column, text, style)
