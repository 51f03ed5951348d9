"""The cells of a sheet or of a text file, as rows of text."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.imports.options import ImportOptions
from povcard.io.readers.dialect import find_separator
from povcard.io.readers.encoding import decode_checked
from povcard.io.readers.layout import HEAD_ROWS, clean_name
from povcard.io.readers.worksheets import Worksheet
from povcard.io.sources import is_workbook

MAX_ROWS = 10_000  # with the empty ones
_MAX_COLUMNS = 200
_USUAL_HEADERS = ("term", "variable", "coefficient", "coef", "estimate")


@dataclass(frozen=True)
class Grid:
    """The first rows of a file or a sheet. Only a text file has a `separator`."""

    path: Path
    rows: list[list[str]]
    sheet: Worksheet | None = None
    separator: str | None = None

    @property
    def name(self) -> Path | Note:
        """Return the file, and the sheet if there is one, as a message names them."""
        if self.sheet is None:
            return self.path
        return Note("imports.formula_sheet", path=self.path, sheet=self.sheet.name)

    def cell(self, row: int, column: int | None) -> str:
        """Return a cell's text, which is empty if there is no such cell."""
        cells = self.rows[row] if row >= 0 else []
        return cells[column] if column is not None and column < len(cells) else ""

    def merged_cell(self, row: int, column: int | None) -> str:
        """Return a cell's text, or that of the first cell of those with which it is merged."""
        merges = self.sheet.merges if self.sheet else []
        first = (start for at, start, end in merges if at == column and start <= row < end)
        return self.cell(next(first, row), column)

    def error(self, row: int, cause: InputError) -> InputError:
        """Return an error with its row named first, by the number that a spreadsheet shows."""
        return cause.within(Note("imports.formula_row", name=self.name, row=row + 1))


def read_grids(path: Path, sheets: list[Worksheet], options: ImportOptions) -> list[Grid]:
    """Return a text file's cells, or those of each sheet that may hold the table."""
    if not is_workbook(path):
        if options.sheet is not None:
            raise InputError("imports.formula_not_a_workbook", path=path)
        return [_text_grid(path, options.encoding)]
    if options.sheet is not None:
        names = [each.name for each in sheets]
        sheets = [each for each in sheets if each.name == options.sheet]
        if not sheets:
            values = {"sheet": options.sheet, "sheets": examples(names, 20)}
            raise InputError("imports.formula_no_sheet", path=path, **values)
    return [_sheet_grid(path, each) for each in sheets]


def _sheet_grid(path: Path, sheet: Worksheet) -> Grid:
    rows = sheet.cells[: MAX_ROWS + 1, :_MAX_COLUMNS].rows()
    return Grid(path, [list(map(_cleaned, row)) for row in rows], sheet)


def _text_grid(path: Path, encoding: str | None) -> Grid:
    """Return the cells of a CSV file or another delimited one."""
    data = path.read_bytes()
    try:
        text = data.decode(encoding) if encoding else str(decode_checked(data, path))
    except (LookupError, UnicodeError):
        raise InputError("imports.formula_wrong_encoding", path=path, encoding=encoding) from None
    lines = io.StringIO(text.strip("\ufeff\x1a"), newline=None).readlines()
    separator = find_separator(str(path), lines[:HEAD_ROWS], _USUAL_HEADERS)
    grid = Grid(path, [], separator=separator)
    try:
        for cells in csv.reader(lines[: MAX_ROWS + 1], delimiter=separator):
            if any(re.search(rf"\n.*[{separator}] *-?[0-9.]+[,;\t\n]", cell) for cell in cells):
                raise csv.Error  # A quotation mark that is not closed swallows the rows below.
            grid.rows.append(list(map(_cleaned, _rejoined(cells[:_MAX_COLUMNS], separator))))
    except csv.Error:
        raise grid.error(len(grid.rows), InputError("imports.formula_stray_quote")) from None
    return grid


def _rejoined(cells: list[str], separator: str) -> list[str]:
    """Join again a term such as `POWER(age, 2)` that was typed without quotes around it."""
    joined: list[str] = []
    for at, cell in enumerate(cells):
        is_open = joined and joined[-1].count("(") > joined[-1].count(")")
        rest = "".join(cells[at:])
        if is_open and rest.count(")") > rest.count("("):
            joined[-1] += separator + cell
        else:
            joined.append(cell)
    return joined


def _cleaned(cell: str | None) -> str:
    # Stata's esttab writes ="text", so that Excel leaves it as it is.
    text = clean_name(re.sub(r'^="(.*)"$', r"\1", clean_name(cell)))
    return unicodedata.normalize("NFC", text)
