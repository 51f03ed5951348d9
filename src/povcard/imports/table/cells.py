"""The rows of a card table, whose cells are read as numbers, choices, lists or wording.

Reading never raises. A mistake is recorded with its cell, so that all are reported together.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from povcard.card.model import Wording
from povcard.card.table_layout import COMMA_LIST, Header, read_code, split_list
from povcard.core.errors import examples
from povcard.core.limits import MAX_POINTS
from povcard.core.messages import Note
from povcard.io.cells import NO_WORDS, YES_WORDS, Scalar, stored_value
from povcard.io.readers.numbers import number_readings

Meaning = TypeVar("Meaning")
Texts = dict[str | None, str]  # by language, which is None if the header names none

# A number cell never ends in a decimal 0, so 1.500 was typed as text and may be 1500.
_PLAIN_NUMBER = re.compile(r"[+-]?(?![1-9]\d{0,2}\.\d\d0$)(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.A)
_FLAGS = dict.fromkeys((*YES_WORDS, "x", "1"), True) | dict.fromkeys((*NO_WORDS, "0"), False)


def simplified(text: str) -> str:
    """Return a name without its capitals, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


class Cell(NamedTuple):
    """A cell's text without its padding, and its address, such as "D5"."""

    text: str
    address: str


@dataclass
class Context:
    """What the rows of one workbook share.

    Attributes:
        exported: Every text that the workbook had when it was exported.
        language: The language of wording whose header names none, where it has translations.
        faults: The first mistake in each place, by sheet, row and address.
    """

    exported: set[str] = field(default_factory=set)
    language: str | None = None
    faults: dict[tuple[str, int, str], Note] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def note(self, note: Note) -> None:
        """Tell the user something, once."""
        if note not in self.notes:
            self.notes.append(note)

    def sheet_fault(self, sheet: str, cause: Note) -> None:
        """Record a mistake that is in no one cell."""
        place = Note("imports.table_sheet", sheet=sheet)
        self.faults[sheet, 0, cause.code] = Note("core.within", place=place, cause=cause)


@dataclass(eq=False)
class Row:
    """One row of a sheet, or all the settings, with its cells by their headers."""

    context: Context
    sheet: str
    position: int
    cells: dict[Header, Cell]
    siblings: Sequence["Row"] = ()
    faulty: set[str] = field(default_factory=set)  # the columns in which it has a mistake

    def text(self, name: str | Header) -> str:
        """Return a cell's text, which is empty if the sheet has no such column."""
        cell = self.cells.get(_header(name))
        return cell.text if cell else ""

    def place(self, name: str | Header) -> Note:
        """Name a cell or, if the sheet has no such column, the row."""
        if cell := self._cell(name):
            return Note("imports.table_cell", sheet=self.sheet, cell=cell.address)
        if self.position:
            return Note("imports.table_row", sheet=self.sheet, row=self.position)
        return Note("imports.table_sheet", sheet=self.sheet)

    def fault(self, name: str | Header, cause: Note) -> None:
        """Record a mistake in a cell, unless it has one already."""
        cell = self._cell(name)
        self.faulty.add(_header(name)[0])
        key = (self.sheet, self.position, cell.address if cell else cause.code)
        self.context.faults.setdefault(
            key, Note("core.within", place=self.place(name), cause=cause)
        )

    def _cell(self, name: str | Header) -> Cell | None:
        if isinstance(name, tuple):
            return self.cells.get(name)
        return next((cell for header, cell in self.cells.items() if header[0] == name), None)

    def number(self, name: str | Header, text: str | None = None) -> float | None:
        """Return a cell's number, or that of `text`, which is a part of the cell."""
        text = self.text(name) if text is None else text
        if not text:
            return None
        found = {".": float(text)} if _PLAIN_NUMBER.fullmatch(text) else number_readings(text)
        if len(set(found.values())) > 1 and "," in text and self._has_decimal_commas(name):
            found = {",": found[","]}
        readings = sorted({each for each in found.values() if math.isfinite(each)})
        if len(readings) == 1:
            return _stored(readings[0])
        if readings:
            self.fault(
                name,
                Note("imports.table_two_numbers", text=text, one=readings[0], other=readings[1]),
            )
        else:
            self.fault(name, Note("imports.table_not_a_number", text=examples([self.text(name)])))
        return None

    def _has_decimal_commas(self, name: str | Header) -> bool:
        texts = {each.text(name) for each in self.siblings}
        return any(list(number_readings(text)) == [","] for text in texts if "," in text)

    def points(self, name: str) -> float | None:
        """Return a cell's number, which must be within the limit on points."""
        points = self.number(name)
        if points is not None and abs(points) > MAX_POINTS:
            self.fault(name, Note("imports.table_too_many_points", limit=MAX_POINTS))
            return None
        return points

    def whole_number(self, name: str) -> float | None:
        """Return a cell's number, which must be whole."""
        number = self.number(name)
        if number is not None and number % 1:
            self.fault(name, Note("imports.table_not_whole", text=self.text(name)))
            return None
        return number

    def flag(self, name: str) -> bool | None:
        """Return a cell's yes or no."""
        text = self.text(name).lower()
        if text and text not in _FLAGS:
            self._refuse_choice(name, ["yes", "no"])
        return _FLAGS.get(text)

    def choice(self, name: str, meanings: Mapping[str, Meaning]) -> Meaning | None:
        """Return what the choice in a cell means."""
        known = {simplified(text): meaning for text, meaning in meanings.items()}
        text = self.text(name)
        if text and simplified(text) not in known:
            self._refuse_choice(name, list(meanings))
        return known.get(simplified(text))

    def _refuse_choice(self, name: str, choices: list[str]) -> None:
        text = examples([self.text(name)])
        self.fault(name, Note("imports.table_not_a_choice", text=text, choices=choices))

    def codes(self, name: str) -> list[Scalar]:
        """Return the values that a cell lists."""
        items = split_list(self.text(name))
        for text, is_quoted in items:
            if not is_quoted and COMMA_LIST.fullmatch(text):
                self.fault(name, Note("imports.table_commas", text=examples([text])))
        return [
            text if is_quoted else read_code(text) for text, is_quoted in items if text or is_quoted
        ]

    def texts(self, name: str) -> Texts:
        """Return the text in each of the columns of wording that have this name."""
        return {
            tag: cell.text for (each, tag), cell in self.cells.items() if each == name and cell.text
        }

    def wording(self, name: str, texts: Texts | None = None) -> Wording | None:
        """Return the wording in the columns that have this name, or that `texts` took from them."""
        texts = self.texts(name) if texts is None else texts
        tagged = {tag: text for tag, text in texts.items() if tag is not None}
        if not tagged or None not in texts:
            return tagged or texts.get(None)
        language = self.context.language or "en"
        if tagged.get(language, texts[None]) != texts[None]:
            self.fault((name, None), Note("imports.table_language_unknown", name=name))
        elif not self.context.language:
            self.context.note(Note("imports.table_language_assumed"))
        return {language: texts[None]} | tagged

    @cached_property
    def filled(self) -> int:
        """Return the number of cells that have any text."""
        return sum(bool(cell.text) for cell in self.cells.values())


class Keys(dict[str, Any]):
    """The keys of a part of a card, without those that are None, and the row that gave them."""

    def __init__(self, row: Row, keys: Mapping[str, Any]) -> None:
        super().__init__({name: each for name, each in keys.items() if each not in (None, [], {})})
        self.row = row


def _header(name: str | Header) -> Header:
    return (name, None) if isinstance(name, str) else name


def _stored(number: float) -> float:
    """Keep a spreadsheet's 15 digits, so that 0.1 + 0.2 from a formula is 0.3."""
    return stored_value(float(f"{number:.15g}"))  # type: ignore[return-value]


def holder(rows: Sequence[Row], name: str | Header) -> Row:
    """Return the row that gives a cell that these rows share. It need be filled in only one.

    If the export repeated a text on each row and one of them was changed, that one holds.
    """
    filled = [row for row in rows if row.text(name)]
    others = [row for row in filled if row.text(name) != filled[0].text(name)]
    if not others:
        return (filled or rows)[0]
    edited = [row for row in filled if row.text(name) not in row.context.exported]
    if len(edited) == 1 and len({row.text(name) for row in filled}) == 2:
        return edited[0]
    others[0].fault(name, Note("imports.table_rows_disagree", other=filled[0].place(name)))
    return filled[0]


def shared_wording(rows: Sequence[Row], name: str) -> Wording | None:
    """Return a wording that these rows share."""
    headers = dict.fromkeys(header for row in rows for header in row.cells if header[0] == name)
    texts = {header[1]: holder(rows, header).text(header) for header in headers}
    return rows[0].wording(name, {tag: text for tag, text in texts.items() if text})


def in_order(rows: Sequence[Row]) -> list[Row]:
    """Sort rows by their column `order`. A row without a number follows the row above it."""
    numbers, number = {}, -math.inf
    for row in rows:
        own = row.number("order")
        numbers[row] = number = number if own is None else own
    return sorted(rows, key=numbers.__getitem__)
