"""Find a card table's sheets and their headers, and turn their cells into rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from povcard.card import table_layout as layout
from povcard.card.card import Card
from povcard.card.table_layout import Header, header_text
from povcard.card.table_rows import TableRows
from povcard.core.errors import did_you_mean, examples
from povcard.core.messages import Note
from povcard.imports.table.cells import Cell, Context, Row, simplified
from povcard.imports.table.headers import is_for_notes, language_tag, read_header
from povcard.io.readers.worksheets import UNCALCULATED, Worksheet

_MAX_TITLE_ROWS = 30
_NEAR = 0.8  # A name that is this like a known one is taken for a slip of the keyboard.
# A sheet needs one column of each of these sets.
_REQUIRED = {
    "card": (("points",), ("column", "question")),
    "settings": (("setting",), ("value",)),
    "look-up": (("score",),),
    "stop look-up": (("score",), ("column",)),
    "bands": (("band",),),
    "groups": (("group",),),
}
# Without one of these a card would still be valid, but would score differently.
_KEPT_SHEETS = ("questions", "values", "facts", "member facts", "groups")
_PERCENT = re.compile(r"\s*(\(\s*%\s*\)|%)$")


@dataclass(frozen=True)
class Grid:
    """A sheet's cells as text, with each merged cell's text on all of its rows."""

    name: str
    rows: list[list[str]]
    first_column: int = 0

    @classmethod
    def of(cls, sheet: Worksheet, most: int | None = None) -> "Grid":
        """Return a worksheet's cells, or those of its first rows."""
        rows = [[_tidy(cell) for cell in row] for row in sheet.cells[:most].iter_rows()]
        for column, first, end in sheet.merges:
            for row in rows[first + 1 : end] if 0 <= column < sheet.cells.width else ():
                row[column] = rows[first][column]
        return cls(sheet.name, rows, sheet.first_column)

    def address(self, row: int, column: int) -> str:
        """Return the address of a cell, such as "D5"."""
        from xlsxwriter.utility import xl_rowcol_to_cell

        return str(xl_rowcol_to_cell(row, self.first_column + column))

    def header_row(self, kind: str) -> tuple[int, set[str]]:
        """Return the first of the rows that name the most of a kind of sheet's columns."""
        names = [
            {
                header[0]
                for text in row
                if text and (header := read_header(text, layout.SHEETS[kind]))
            }
            for row in self.rows[:_MAX_TITLE_ROWS]
        ]
        return max(enumerate(names), key=lambda each: len(each[1]), default=(0, set()))

    def lists_answers(self) -> bool:
        """Return whether it has the headers of a card table's first sheet."""
        names = self.header_row("card")[1]
        return not _lacking("card", names) and bool(names & {"answer", "values", "from", "type"})


@dataclass
class Table:
    """A card table's rows, by the kind of their sheet.

    Attributes:
        percent_columns: The look-ups' columns whose headers say that they hold percentages.
    """

    context: Context
    sheets: dict[str, list[Row]] = field(default_factory=dict)
    percent_columns: set[tuple[str, Header]] = field(default_factory=set)
    tags: Collection[str] = ()

    def rows(self, kind: str) -> list[Row]:
        """Return the rows of a sheet, which are none if it is absent."""
        return self.sheets.get(kind, [])

    def add(self, kind: str, grid: Grid) -> None:
        """Read a grid as a sheet of this kind."""
        top, names = grid.header_row(kind)
        cells = {
            (text, str(at)): Cell(text, grid.address(top, at))
            for at, text in enumerate(grid.rows[top])
        }
        head = Row(self.context, grid.name, top + 1, dict(cells.items()))
        rows = self.sheets.setdefault(kind, [])
        if lacking := _lacking(kind, names):
            self.context.sheet_fault(grid.name, Note("imports.table_no_column", names=lacking))
            return
        columns = self._columns(kind, head, grid.rows[top + 1 :])
        for index, texts in enumerate(grid.rows[top + 1 :], top + 1):
            if any(texts[at] for at in columns.values()) and texts != grid.rows[top]:
                own = {e: Cell(texts[at], grid.address(index, at)) for e, at in columns.items()}
                rows.append(Row(self.context, grid.name, index + 1, own, rows))
                _check_cells(rows[-1])

    def _columns(self, kind: str, head: Row, body: list[list[str]]) -> dict[Header, int]:
        """Return the position of each column that is read."""
        columns: dict[Header, int] = {}
        unknown = []
        for at, (key, cell) in enumerate(head.cells.items()):
            header = self.header(cell.text, layout.SHEETS[kind], head, key)
            if (
                "likelihood" in layout.SHEETS[kind]
                and (header or ("likelihood",))[0] == "likelihood"
            ):
                header = self._line_header(head.sheet, cell.text, [row[at] for row in body])
            if header in columns:
                head.fault(key, Note("imports.table_header_twice", text=examples([cell.text])))
            elif header:
                columns[header] = at
            elif cell.text and not is_for_notes(cell.text) and any(row[at] for row in body):
                unknown.append(key)
        absent = [name for name in layout.SHEETS[kind] if (name, None) not in columns]
        for key in unknown:
            if hint := did_you_mean(key[0].partition("(")[0].strip(), absent, _NEAR):
                head.fault(
                    key, Note("imports.table_unknown_column", text=examples(key[:1]), hint=hint)
                )
            else:
                self.context.note(
                    Note(
                        "imports.table_column_not_read",
                        place=head.place(key),
                        text=examples(key[:1]),
                    )
                )
        return columns

    def header(self, text: str, names: Sequence[str], row: Row, cell: Header) -> Header | None:
        """Return the column or the setting that a cell names, with its language."""
        header = read_header(text, names)
        if header is None or header[1] is None or header[0] not in layout.WORDED:
            return header
        if (tag := language_tag(header[1], self.tags)) is None:
            row.fault(cell, Note("imports.table_not_a_language", text=examples([header[1]])))
        return header[0], header[1] if tag is None else tag

    def _line_header(self, sheet: str, text: str, cells: list[str]) -> Header | None:
        """Return the header of a column of likelihoods. Any column of numbers is one."""
        name = _PERCENT.sub("", text)
        named = read_header(name, ["likelihood"])
        has_numbers = any(re.fullmatch(r"[0-9.,]+(e-\d+)?\s*%?", each) for each in cells)
        if not named and not (text and has_numbers and not is_for_notes(text)):
            return None
        line = (named[1] if named else name) or "national"
        same = (
            each for each in self.tags if line not in self.tags and each.lower() == line.lower()
        )
        header = ("likelihood", next(same, line))
        if name != text:
            self.percent_columns.add((sheet, header))
        return header


def exported_table(card: Card) -> Table:
    """Return the table that a card was exported as."""
    rows = TableRows(card)
    grids = {}
    for kind, cells in rows.sheets.items():
        if headers := list(dict.fromkeys(header for row in cells for header in row)):
            headers += [("points", None)] * (kind == "card" and ("points", None) not in headers)
            body = [[_as_text(row.get(each, "")) for each in headers] for row in cells]
            grids[kind] = Grid(kind, [list(map(header_text, headers)), *body])
    texts = {text for grid in grids.values() for row in grid.rows for text in row}
    table = Table(Context(texts), tags=[*filter(None, rows.languages), *card.lines])
    for kind, grid in grids.items():
        table.add(kind, grid)
    return table


def workbook_table(sheets: Sequence[Worksheet], exported: Table | None) -> Table:
    """Return the table in a workbook. `exported` is what it held at first, if that is known."""
    table = (
        Table(Context(exported.context.exported), tags=exported.tags)
        if exported
        else Table(Context())
    )
    for kind, grid in _grids_by_kind(sheets, table.context):
        if kind in table.sheets:
            table.context.sheet_fault(grid.name, Note("imports.table_sheet_twice", name=kind))
        else:
            table.add(kind, grid)
    for kind in _KEPT_SHEETS:
        if exported and exported.rows(kind) and kind not in table.sheets:
            table.context.sheet_fault(kind, Note("imports.table_sheet_gone"))
    return table


def _grids_by_kind(sheets: Sequence[Worksheet], context: Context) -> Iterator[tuple[str, Grid]]:
    kinds = {simplified(name) + end: name for name in layout.SHEETS for end in ("", "s")}
    present = {kinds.get(simplified(sheet.name)) for sheet in sheets}
    for sheet in sheets:
        name = simplified(sheet.name)
        if name in (layout.RECORD_SHEET, layout.EXAMPLE_SHEET) or is_for_notes(name):
            continue
        absent = [each for each in layout.SHEETS if each not in present]
        if name in kinds:
            yield kinds[name], Grid.of(sheet)
        elif "card" in absent and lists_answers(sheet):
            yield "card", Grid.of(sheet)
        elif hint := did_you_mean(sheet.name, absent, _NEAR):
            context.sheet_fault(sheet.name, Note("imports.table_unknown_sheet", hint=hint))
        else:
            context.note(Note("imports.table_sheet_not_read", sheet=sheet.name))


def lists_answers(sheet: Worksheet) -> bool:
    """Return whether a worksheet has the headers of a card table's first sheet."""
    return Grid.of(sheet, _MAX_TITLE_ROWS).lists_answers()


def _lacking(kind: str, names: set[str]) -> list[str]:
    required = _REQUIRED.get(kind, (("column",),))
    return [each[0] for each in required if not names.intersection(each)]


def _check_cells(row: Row) -> None:
    """Refuse what a spreadsheet has put in the place of what was typed."""
    for header, (text, _) in row.cells.items():
        if text in row.context.exported or header[0] == "help":
            continue
        if text == UNCALCULATED:
            row.fault(header, Note("imports.table_uncalculated"))
        elif layout.FORMULA_ERROR.fullmatch(text):
            row.fault(header, Note("imports.table_formula_error", text=text))
        elif layout.DATE.fullmatch(text):
            row.fault(header, Note("imports.table_date", text=text[:10]))


def _tidy(text: str | None) -> str:
    return re.sub(r"\r\n?", "\n", text or "").strip()


def _as_text(cell: str | float) -> str:
    return _tidy(cell) if isinstance(cell, str) else f"{cell:.15g}"
