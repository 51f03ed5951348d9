"""A workbook in memory, the same bytes for the same card."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.limits import MAX_CELL_CHARACTERS


@contextmanager
def book_in(file: BytesIO, card: Card, title: str) -> Iterator[Any]:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        made = datetime(2000, 1, 1, tzinfo=UTC)
        book.set_properties({"title": title, "comments": card.fingerprint, "created": made})
        yield book


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Never as a formula, and never cut short."""
    if len(text) > MAX_CELL_CHARACTERS:
        raise InputError(
            f"{text[:60]!r}... has {len(text):,} characters, and a spreadsheet's cell holds "
            f"{MAX_CELL_CHARACTERS:,}. Shorten the wording or the list of answers."
        )
    sheet.write_string(row, column, text, style)
