"""Choose which sheets of a workbook to read, and read the table on each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.readers.base import Source
from povcard.io.readers.layout import TOTALS
from povcard.io.readers.stacked import stack_tables
from povcard.io.readers.table_choice import CellGrid, check_one_table, choose_households
from povcard.io.readers.worksheets import UNCALCULATED, Worksheet, read_sheets
from povcard.io.servers import is_repeat

_WHOLE = r"^(0|-?[1-9][0-9]{0,14})$"


class Workbook:
    """The sheets of one file, which is read once however many of them are used."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sheets = {sheet.name: sheet for sheet in read_sheets(path)}
        if not self._sheets:
            raise InputError("core.empty_file", path=path)
        self.names = list(self._sheets)

    def open(
        self, expect: Collection[str], names: Sequence[str] = (), taken: Collection[str] = ()
    ) -> Source:
        """Return the named sheets as one table, or else the sheet of households.

        The sheets in `taken` are read for another purpose, so they are not chosen.
        """
        if unknown := [name for name in names if name not in self._sheets]:
            sheets = examples(self.names, 20)
            raise InputError("io.no_sheet", path=self._path, sheet=unknown[0], sheets=sheets)
        grids = self._grids(expect)
        free = [grid for name, grid in grids.items() if name not in taken] or [*grids.values()]
        names = list(dict.fromkeys(names)) or [choose_households(self._path, free).name]
        source = stack_tables([self._table(grids.pop(name)) for name in names])
        source.sheets = tuple(names)
        for name, grid in list(grids.items()):
            if is_repeat((repeat := replace(grid, expect=["_parent_index"])).layout.header):
                source.repeats.append(self._table(repeat))
                del grids[name]
        if is_repeat(source.columns):
            source.siblings, source.repeats = source.repeats, []
        else:
            source.other_sheets = {name: grid.layout.header for name, grid in grids.items()}
            source.unread = {
                name: Note("io.sheet_with_rows", sheet=grid.title, count=grid.body.height)
                for name, grid in grids.items()
            }
        for table in source.repeats:
            table.siblings = source.repeats
        return source

    def expected_names(self, expect: Collection[str]) -> dict[str, int]:
        """Return how many of the names the header of each sheet has."""
        return {name: grid.layout.expected_found for name, grid in self._grids(expect).items()}

    def _grids(self, expect: Collection[str]) -> dict[str, CellGrid]:
        return {name: CellGrid(name, e.cells, expect, e.hidden) for name, e in self._sheets.items()}

    def _table(self, grid: CellGrid) -> Source:
        with_sheet = Note("io.sheet_in_workbook", path=self._path, sheet=grid.name)
        name = str(with_sheet if len(self._sheets) > 1 else self._path)
        return SheetSource(self._path, name, self._sheets[grid.name], grid)


class SheetSource(Source):
    """The table on one sheet of a workbook."""

    is_hand_entered = True

    def __init__(self, path: Path, name: str, sheet: Worksheet, grid: CellGrid) -> None:
        self._sheet, self._layout = sheet, grid.layout
        super().__init__(path, self._layout.header, name)
        self.sheets = (sheet.name,)
        self._start = self._layout.first_row
        self._cells = sheet.cells.slice(self._start)
        # A template has formulas in rows that nobody has filled in.
        filled = pl.any_horizontal(~pl.all().str.strip_chars().is_in(["", UNCALCULATED]))
        filled |= pl.first() == UNCALCULATED
        self._rows = self._cells.select(filled).to_series().arg_true()
        self.height = len(self._rows)
        self._layout.check_first_rows(name, _row_name)
        check_one_table(name, grid)
        self._check_rows()

    @property
    def layout_notes(self) -> list[Note]:
        return self._layout.notes

    def row_name(self, index: int) -> Note:
        return _row_name(self._start + self._rows[index])

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        positions = [self.header.index(name) for name in columns]
        texts = {at: self._cells.to_series(at).replace("", None) for at in positions}
        typed = {at: e[self._source_rows(at)] for at, e in self._with_number_types(texts).items()}
        for position, column in typed.items():
            if column.dtype == pl.String and len(rows := (column == UNCALCULATED).arg_true()):
                row, header = self.row_name(rows[0]), self.header[position]
                raise InputError("io.uncalculated_formula", name=self.name, row=row, column=header)
        yield pl.DataFrame(dict(zip(columns, typed.values(), strict=True)))

    def _source_rows(self, position: int) -> pl.Series:
        """Return the row that holds each value: a cell merged over rows has it in the first."""
        rows = np.arange(self._cells.height)
        for column, first, end in self._sheet.merges:
            if column == position and first >= self._start:
                rows[first - self._start : end - self._start] = first - self._start
        return pl.Series(rows)[self._rows]

    def _with_number_types(self, texts: dict[int, pl.Series]) -> dict[int, pl.Series]:
        """Convert the columns of numbers. Fractions are read again, as their text is rounded."""
        columns, fractions = dict(texts), []
        for position, text in texts.items():
            if text.count() and text.str.contains(_WHOLE).all():
                columns[position] = text.cast(pl.Int64)
            elif text.count() and text.cast(pl.Float64, strict=False).count() == text.count():
                fractions.append(position)
        stored = self._sheet.numbers(fractions, self._start) if fractions else []
        numbers = zip(fractions, stored, strict=True)
        return columns | {at: each for at, each in numbers if each.dtype.is_numeric()}

    def _check_rows(self) -> None:
        """Refuse a second header or a row of totals."""
        text = pl.all().str.strip_chars().str.to_lowercase()
        names = [name.lower() for name in self.columns]
        suspect = pl.any_horizontal(text.is_in(names) | text.str.contains(TOTALS))
        if self._layout.has_numbered_ids:
            suspect |= ~pl.coalesce(pl.all()).str.contains("[0-9]")
        for row in self._cells.select(suspect).to_series().arg_true():
            if code := self._layout.fault_code(self._cells.row(row)):
                raise InputError(code, name=self.name, row=_row_name(self._start + row))


def _row_name(index: int) -> Note:
    return Note("io.row", number=index + 1)
