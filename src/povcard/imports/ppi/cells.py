"""Read the cells of a PPI workbook as words and numbers."""

import math
import re
from collections.abc import Iterator

from povcard.core.errors import InputError
from povcard.core.words import without_accents
from povcard.io.cells import key
from povcard.io.readers.worksheets import Worksheet

MAX_ROWS = 5_000
_TITLE_ROWS = 40  # A table's header is among these.

Row = tuple[str, ...]


def top_rows(sheet: Worksheet) -> Iterator[tuple[int, Row]]:
    """Yield the rows that may hold a title or a header, each with its index."""
    for index, row in enumerate(sheet.cells.head(_TITLE_ROWS).iter_rows()):
        yield index, tuple((cell or "").strip() for cell in row)


def rows_below(sheet: Worksheet, header: int) -> Iterator[tuple[int, Row]]:
    """Yield the rows under a header, each with the number that a spreadsheet shows for it."""
    if sheet.cells.height > MAX_ROWS:
        raise InputError("imports.ppi_too_many_rows", sheet=sheet.name, limit=MAX_ROWS)
    for number, row in enumerate(sheet.cells.slice(header + 1).iter_rows(), header + 2):
        yield number, tuple((cell or "").strip() for cell in row)


def single_spaced(text: str) -> str:
    """Return a text on one line, with one space between its words."""
    return " ".join(text.split())


def folded(text: str) -> str:
    """Return a text in lower case, with single spaces and no accents."""
    return without_accents(single_spaced(text).casefold())


def words_of(text: str) -> list[str]:
    """Return the runs of letters in a text, folded."""
    return re.findall(r"[^\W\d_]+", folded(text))


def number_of(text: str) -> float | None:
    """Return the number in a cell, which may be typed as text with a decimal comma."""
    number = key(re.sub(r"^(\d+),(\d{1,2})$|^(0),(\d+)$", r"\1\3.\2\4", text))
    return number if isinstance(number, float) and math.isfinite(number) else None
