"""Find the header of a table that people have laid out by hand, and the rows that are not data."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import key

HEAD_ROWS = 60
TOTALS = r"(?i)^\s*(grand |sub-?|sous-)?total(s|es)?( g[eé]n[eé]ral| geral)?\s*:?\s*$"
"""Matches the first cell of a row of sums, which would count as one enormous household."""

Row = Sequence[str | None]

_HXL_TAG = re.compile(r"#[a-z]\w*(\s*\+\s*[a-z]\w*)*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?[0-9][0-9., \u00a0\u202f]*")
_DIGITS = re.compile("[0-9]+")
_MIN_DISTINCT_NAMES = 10  # So many values, with none repeated, are names and not answers.


def clean_name(cell: str | None) -> str:
    """Return a cell without padding, byte-order marks or zero-width spaces at its ends."""
    return (cell or "").strip().strip("\ufeff\u200b")


def find_header(rows: Sequence[Row], expect: Collection[str]) -> tuple[int, int]:
    """Return how many expected names the likeliest header has, and its position among the rows.

    With no name to go by, it is the first row that is not much narrower than the widest.
    """
    expected = {name_key(name) for name in expect}
    filled = [[] if is_hxl(row) else _filled(row) for row in rows]
    found = [len(expected & name_keys(names)) if expected else 0 for names in filled]
    widest = max(map(len, filled))
    best = max(
        range(len(rows)),
        key=lambda i: (found[i], len(filled[i]) > widest / 2, -i),
    )
    return found[best], best


def is_hxl(row: Row) -> bool:
    """Return whether a row holds only HXL tags, such as `#population+hh`, which Kobo can add."""
    cells = _filled(row)
    return bool(cells) and all(map(_HXL_TAG.fullmatch, cells))


def name_keys(names: Collection[str]) -> set[str]:
    """Return the names as they are compared, with and without the prefix of a form's group."""
    endings = (re.split(r"[/.-]", name)[-1] for name in names)
    return {*map(name_key, names), *map(name_key, endings)} - {""}


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return a name as it is compared, which is without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


class TableLayout:
    """The header and the first rows of a table, against which any other row can be checked.

    Attributes:
        expected_found: How many of the expected names the header has.
        header_row: The header's index among the rows.
        first_row: The index of the first row of data.
        body: The first rows under the header that are not empty.
    """

    def __init__(self, rows: Sequence[Row], expect: Collection[str]) -> None:
        self.expected_found, self.header_row = find_header(rows, expect)
        self.header = [clean_name(cell) for cell in rows[self.header_row]]
        below = self.header_row + 1
        self.has_hxl = below < len(rows) and is_hxl(rows[below])
        self.first_row = below + self.has_hxl
        self._name_keys = {name_key(name) for name in self.header if not _is_number(name)} - {""}
        self._lowered = set(map(_lowered, self.header)) - {""}
        self._above = [list(map(clean_name, row)) for row in rows[: self.header_row]]
        self.body = [list(map(clean_name, row)) for row in rows[self.first_row :] if _filled(row)]

    @property
    def notes(self) -> list[Note]:
        """Return a note on the rows passed over, other than empty rows and titles of one cell."""
        rows = [Note("io.hxl_row")] if self.has_hxl else []
        if titles := sum(len(_filled(row)) > 1 for row in self._above):
            rows.append(Note("io.title_rows", count=titles))
        return [Note("io.passed_over", rows=rows)] if rows else []

    def check_first_rows(self, name: str, row_name: Callable[[int], Note]) -> None:
        """Refuse a table that has data above its header, or in place of one."""
        header = row_name(self.header_row)
        wide = [at for at, row in enumerate(self._above) if len(_filled(row)) > 1]
        for at, row in enumerate(self._above):
            if self.is_data(row) or (at in wide[:-1] and self.is_header(row)):
                raise InputError("io.data_above_header", name=name, row=row_name(at), header=header)
        if not self.expected_found and self.is_data(self.header, every_number=True):
            raise InputError("io.no_header", name=name, row=header)

    def fault_code(self, row: Row) -> str | None:
        """Return an error's code if a row under the header cannot be a household."""
        # Nearly every row is cleared here, which keeps a large file fast.
        first = next(filter(None, row), "")
        is_suspect = "otal" in first.lower() or (
            self.has_numbered_ids and not _DIGITS.search(first)
        )
        if not is_suspect and self._lowered.isdisjoint(map(_lowered, row)):
            return None
        cells = list(map(clean_name, row))
        if self.is_header(cells):
            is_copy = [cell.strip('"') for cell in _filled(cells)] == _filled(self.header)
            return "io.repeated_header" if is_copy else "io.second_header"
        return "io.row_of_totals" if self._is_totals(cells) else None

    def is_header(self, cells: Sequence[str]) -> bool:
        """Return whether a row has the header's names, or words in place of an id and numbers."""
        filled = _filled(cells)
        others = [(at, e) for at, e in enumerate(cells) if e and name_key(e) not in self._name_keys]
        named = len(filled) - len(others)
        if len(filled) < min(2, len(self._name_keys)) or not filled:
            return False
        # In a column `radio`, the answer may be "radio". Such a row still has its id or numbers.
        likeness = [1 if _is_number(cell) else self._likeness(at, cell) for at, cell in others]
        if 1 in likeness or named >= len(others):
            return 1 not in likeness
        is_wide = len(set(filled)) == len(filled) > max(2, len(_filled(self.header)) / 2)
        lacks_id = self.has_numbered_ids and not _DIGITS.search(filled[0])
        return is_wide and lacks_id and named + likeness.count(-1) > 1

    @cached_property
    def has_numbered_ids(self) -> bool:
        """Return whether the first named column has a new value, with a digit, in every row."""
        position = next((at for at, name in enumerate(self.header) if name), None)
        if position is None or not self._holds_ids(position):
            return False
        return all(map(_DIGITS.search, self._columns[position]))

    def is_data(self, cells: Sequence[str], every_number: bool = False) -> bool:
        """Return whether a row is like those under the header, column by column."""
        likeness = [self._likeness(position, cell) for position, cell in enumerate(cells) if cell]
        alike, unlike = likeness.count(1), likeness.count(-1)
        if any(cell.endswith(":") for cell in cells) or (every_number and (unlike or alike < 2)):
            return False
        is_wide = len(likeness) > len(_filled(self.header)) / 2
        return alike >= (1 if is_wide else 2) and alike > 2 * unlike

    @cached_property
    def _data_rows(self) -> list[list[str]]:
        """Return the first rows that are surely data, padded or cut to the header's width."""
        width = len(self.header)
        rows = (
            row
            for row in self.body
            if not re.match(TOTALS, _filled(row)[0])
            and (self._lowered.isdisjoint(map(_lowered, row)) or self._names_are_answers(row))
        )
        padded = [[*row, *[""] * width][:width] for row in rows]
        # Where rows start with a number, one that does not may be a title or a second header.
        numbered = [row for row in padded if _DIGITS.search(next(filter(None, row), ""))]
        return numbered if padded and padded[0] in numbered[:1] else padded

    @cached_property
    def _columns(self) -> list[list[str]]:
        return [
            _filled([row[position] for row in self._data_rows])
            for position in range(len(self.header))
        ]

    def _names_are_answers(self, row: list[str]) -> bool:
        """Return whether the names in a row are answers, as "radio" is if others give it too."""
        pairs = [(at, e) for at, e in enumerate(row) if _lowered(e) in self._lowered]
        return all(
            any(other != row and other[at : at + 1] == [cell] for other in self.body)
            for at, cell in pairs
        )

    def _likeness(self, position: int, cell: str) -> int:
        """Return 1 if a cell is like its column's values, -1 if it is unlike them, or else 0."""
        values = self._columns[position] if position < len(self.header) else []
        if not values:
            return 0
        if 2 * sum(map(_is_number, values)) > len(values):
            return 1 if _is_number(cell) or cell in values else -1
        if _digit_pattern(cell) in map(_digit_pattern, values):
            return 1
        has_digits = [bool(_DIGITS.search(each)) for each in (cell, *values)]
        return -1 if _is_number(cell) or (all(has_digits[1:]) and not has_digits[0]) else 0

    def _is_totals(self, cells: list[str]) -> bool:
        """Tell a row of sums from a household whose first answer is "Total", as for damage."""
        word = next(filter(None, cells), "")
        if not re.match(TOTALS, word):
            return False
        position = cells.index(word)
        if word.lower() != "total" or position >= len(self.header) or self._holds_ids(position):
            return True
        others = {at: cell for at, cell in enumerate(cells[: len(self.header)]) if at != position}
        if any(not cell and self._holds_ids(at) for at, cell in others.items()):
            return True
        given = {at: cell for at, cell in others.items() if cell}
        return all(map(_is_number, given.values())) and self._are_sums(cells, given)

    def _holds_ids(self, position: int) -> bool:
        values = self._columns[position]
        distinct = 0 < len(set(values)) == len(self._data_rows)
        return distinct and (len(values) >= _MIN_DISTINCT_NAMES or all(map(_DIGITS.search, values)))

    def _are_sums(self, cells: list[str], given: dict[int, str]) -> bool:
        """Return whether the given cells may be the sums of the rows above them.

        Only the first rows are kept, so a later row need only be larger than their sums.
        """
        is_early = cells in self.body
        rows = self.body[: self.body.index(cells)] if is_early else self.body
        for position, cell in given.items():
            total = sum(_as_amount(row[position]) for row in rows if position < len(row))
            is_sum = math.isclose(_as_amount(cell), total, rel_tol=1e-3)
            if len(rows) < 2 or not (is_sum or (not is_early and _as_amount(cell) > total)):
                return False
        return True


def _filled(row: Row) -> list[str]:
    return [name for name in map(clean_name, row) if name]


def _lowered(cell: str | None) -> str:
    return cell.strip(' "\ufeff').lower() if cell else ""


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _as_amount(cell: str) -> float:
    number = key(re.sub(r"\s|,(?=[0-9]{3}\b)", "", cell).replace(",", "."))
    return number if isinstance(number, float) else 0


def _digit_pattern(cell: str) -> str:
    return _DIGITS.sub("9", cell.casefold())
