"""Find how a delimited text file is written: its separator, its quotes and its rows' width."""

import csv
from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np

from povcard.core.errors import InputError
from povcard.io.readers.layout import HEAD_ROWS, find_header

_SEPARATORS = ",;\t|"
_QUOTE, _NEWLINE = b'"\n'


def find_separator(name: str, lines: list[str], expect: Collection[str]) -> str:
    """Return the separator of a file's first lines, after checking that they are text."""
    head = "".join(lines)
    if "\0" in head:
        raise InputError("io.not_text", name=name)
    if not head.strip(f'{_SEPARATORS}"\n '):
        raise InputError("io.blank_start", name=name, lines=HEAD_ROWS)
    return max(_SEPARATORS, key=lambda each: _fitness(lines, each, expect))


def quote_all(cells: list[str], separator: str) -> str:
    """Write a record with every field in quotes, as R writes a header."""
    return separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)


def parse_head(lines: Iterable[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Return the first records, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], []
    try:
        for cells in islice(reader, HEAD_ROWS):
            rows.append(cells)
            ends.append(reader.line_num)
    except csv.Error:  # A field is too long. The separator is wrong, or a fault is named later.
        return [*rows, []], [*ends, reader.line_num]
    return rows, ends


def _fitness(lines: list[str], separator: str, expect: Collection[str]) -> tuple[int, int, int]:
    """Rank a separator by the expected names that it shows, then by rows of the header's width."""
    rows, _ = parse_head(lines, separator)
    found, at = find_header(rows, expect)
    width = len(rows[at])
    return found, sum(len(row) == width > 1 for row in rows[at:]), width


def usual_width(rows: list[list[str]], named_width: int) -> int:
    """Return the number of fields in a row of data, given the header and the first rows.

    It differs from the header's if only one of the two ends in a spare separator.
    """
    widths = {len(row) for row in rows[1:] if "".join(row).strip()}
    if len(widths) == 1 and min(widths) >= named_width:
        return min(widths)
    return len(rows[0])


def is_regular(data: bytes, separator: int, width: int) -> bool:
    """Return whether each line is one record of `width` fields, with quotes only around fields."""
    codes = np.frombuffer(data, np.uint8)
    newlines = codes == _NEWLINE
    breaks = newlines | (codes == separator)
    if _QUOTE in data:
        quotes = codes == _QUOTE
        quoted = np.logical_xor.accumulate(quotes)
        edges = breaks | quotes
        stray_opening = quotes[1:] & quoted[1:] & ~edges[:-1]
        stray_closing = quotes[:-1] & ~quoted[:-1] & ~edges[1:]
        if stray_opening.any() or stray_closing.any() or (newlines & quoted).any():
            return False
        breaks &= ~quoted
    kinds = np.compress(breaks, newlines)
    lines = np.count_nonzero(newlines)
    return len(kinds) == lines * width and bool(kinds[width - 1 :: width].all())
