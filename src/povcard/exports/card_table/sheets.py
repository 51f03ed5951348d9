"""Write rows as the sheets of a card table, with their widths, drop-downs and help."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap
from typing import Any

from povcard.card import table_layout as layout
from povcard.card.table_layout import Header, header_text
from povcard.card.table_rows import Automatic, Cell, Row
from povcard.core.messages import tr
from povcard.exports.card_table import help
from povcard.exports.xlsx_files import write_text

_USUAL_COLUMNS = {
    "card": ("column", "question", "answer", "points", "values", "from", "below"),
    "look-up": ("score",),
    "bands": ("band", "from", "up to"),
    "groups": ("group", "answer", "values", "cut-off", "constant"),
    "questions": ("column", "kind", "least", "most", "whole", "missing codes"),
    "facts": ("column", "question", "answer", "values", "least", "most", "whole"),
    "member facts": ("column", "question"),
    "stops": ("eligible up to", "not eligible from"),
}
_YES_OR_NO = ("blank", "whole", "concealable", "accepted", "skip blanks")
_CHOICES: dict[str, Iterable[str]] = {
    **dict.fromkeys(_YES_OR_NO, ("yes", "no")),
    "type": layout.TYPES,
    "kind": layout.KINDS,
    "fractions": layout.FRACTIONS,
    "direction": layout.DIRECTIONS,
    "predicts": layout.PREDICTIONS,
    "unit": layout.UNITS,
}
# These are formatted as text, or else Excel would turn 1-2 into a date and 007 into 7.
_TEXT_WIDTHS = {
    **{"question": 38, "answer": 24, "label": 22, "band": 22, "expression": 30, "members": 30},
    **{"group": 12, "column": 16, "used by": 16, "values": 12, "score": 10},
    **{"missing codes": 16, "also": 10},
}
_REPEATED = ("group", "column", "question")
_MAX_GROWTH = 1.5  # of a column's width, for long text
_MIN_WRAPPED_WIDTH = 32
_LINE_HEIGHT, _MAX_HEIGHT = 15, 409
_LAST_ROW = 1_048_575
_GREY = {"font_color": "#767676"}
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F4E79", "text_wrap": True}


class SheetWriter:
    """Adds the sheets of a card table to an XlsxWriter workbook."""

    def __init__(self, book: Any, languages: Sequence[str | None]) -> None:
        self._book, self._languages = book, languages
        self._styles: dict[str, Any] = {}

    def style(self, **properties: Any) -> Any:
        """Return the cell format with these properties."""
        if (name := repr(properties)) not in self._styles:
            self._styles[name] = self._book.add_format({"valign": "top", **properties})
        return self._styles[name]

    def add_sheet(self, name: str) -> Any:
        """Add an empty sheet that prints one page wide."""
        sheet = self._book.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def add_rows(self, name: str, rows: Sequence[Row]) -> None:
        """Add a sheet that has these rows under a frozen header."""
        sheet, headers = self.add_sheet(name), self.headers(name, rows)
        hints = help.column_help(name)
        widths = [_width(header, rows) for header in headers]
        for at, (header, width) in enumerate(zip(headers, widths, strict=True)):
            sheet.set_column(at, at, width, self.style(**_properties(header[0])))
            hint = {"input_title": header[0], "input_message": hints[header[0]]}
            sheet.data_validation(0, at, 0, at, {"validate": "any", **hint})
            _add_choices(sheet, header[0], (1, at, _LAST_ROW, at))
        self.write_rows(sheet, 0, headers, rows)
        for at, row in enumerate(rows, 1):
            _fit_height(sheet, at, zip((row.get(e, "") for e in headers), widths, strict=True))
        sheet.freeze_panes(1, headers.index(("column", None)) + 1 if name == "card" else 0)
        sheet.repeat_rows(0)
        if name == "card" and rows:
            sheet.autofilter(0, 0, len(rows), len(headers) - 1)

    def write_rows(self, sheet: Any, top: int, headers: list[Header], rows: Sequence[Row]) -> None:
        """Write a header and its rows. A line marks each new question, and repeats are grey."""
        for at, header in enumerate(headers):
            align = _properties(header[0])["align"]
            write_text(sheet, top, at, header_text(header), self.style(**_HEADER, align=align))
        owners = [[row.get((each, None)) for each in ("group", "column")] for row in rows]
        for index, row in enumerate(rows):
            is_repeat = index > 0 and any(owners[index]) and owners[index] == owners[index - 1]
            line = {} if is_repeat else {"top": 1, "top_color": "#BFBFBF"}
            for at, header in enumerate(headers):
                cell, name = row.get(header, ""), header[0]
                properties = _properties(name) | line
                is_faint = name == "order" or (is_repeat and name in _REPEATED)
                properties |= _GREY if is_faint or isinstance(cell, Automatic) else {}
                _write_cell(sheet, top + 1 + index, at, cell, self.style(**properties))

    def headers(self, sheet: str, rows: Sequence[Row]) -> list[Header]:
        """Return the columns that a sheet needs. Further languages follow the first one's."""
        used = dict.fromkeys(header for row in rows for header in row)
        names = {*_USUAL_COLUMNS.get(sheet, ()), *(name for name, _ in used)}
        headers: list[Header] = []
        for name in (each for each in layout.SHEETS[sheet] if each in names):
            if name in ("label", "likelihood"):
                headers += [header for header in used if header[0] == name]
            else:
                headers.append((name, self._languages[0] if name in layout.WORDED else None))
        worded = [name for name, _ in headers if name in layout.WORDED and name != "label"]
        others = [(name, tag) for tag in self._languages[1:] for name in worded]
        if sheet == "look-up" and not rows:
            others = [("likelihood", "national")]
        end = len(headers) - ("order" in names)
        return [*headers[:end], *others, *headers[end:]]

    def add_settings(self, rows: Sequence[Row]) -> None:
        """Add the sheet of settings, with a line of help beside each."""
        sheet, hints = self.add_sheet("settings"), help.setting_help()
        value_style = self.style(align="left", text_wrap=True, border=1, border_color="#BFBFBF")
        for at, width in enumerate((20, 40, 76)):
            sheet.set_column(at, at, width)
        self.write_rows(sheet, 0, [(name, None) for name in layout.SHEETS["settings"]], [])
        for at, row in enumerate(rows, 1):
            setting = str(row["setting", None])
            name = setting.partition(" (")[0]
            write_text(sheet, at, 0, setting, self.style(bold=True))
            _write_cell(sheet, at, 1, row["value", None], value_style)
            write_text(sheet, at, 2, hints[name], self.style(**_GREY, text_wrap=True))
            _add_choices(sheet, name, (at, 1, at, 1))
            _fit_height(sheet, at, [(row["value", None], 40), (hints[name], 76)])
        sheet.freeze_panes(1, 0)

    def add_help(self) -> None:
        """Add the sheet that explains every sheet and column, whether the card uses it or not."""
        sheet = self.add_sheet(layout.HELP_SHEET)
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 20)
        sheet.set_column(1, 1, 110)
        plain, heading = (self.style(bold=True), self.style(text_wrap=True)), self.style(**_HEADER)
        lines = [((tr("How to use"), ""), (heading, heading))]
        lines += [(("", step), plain) for step in help.steps()]
        for name, text in help.sheet_help().items():
            hints = help.setting_help() if name == "settings" else _own_column_help(name)
            lines += [(("", ""), plain), ((name, text), (heading, heading))]
            lines += [(hint, plain) for hint in hints.items()]
        for at, (texts, styles) in enumerate(lines):
            for column in (0, 1):
                _write_cell(sheet, at, column, texts[column], styles[column])
            _fit_height(sheet, at, [(texts[1], 110)])


def _own_column_help(sheet: str) -> Mapping[str, str]:
    """Return the help on a sheet's columns. A question's own are explained with 'questions'."""
    hints = help.column_help(sheet)
    elsewhere = layout.QUESTION_COLUMNS if sheet == "card" else ()
    return {name: hints[name] for name in layout.SHEETS[sheet] if name not in elsewhere}


def _properties(name: str) -> dict[str, Any]:
    if name in _TEXT_WIDTHS:
        return {"num_format": "@", "align": "left", "text_wrap": True}
    if name == "points":
        return {"bold": True, "align": "center"}
    return {"align": "left" if name in (*_CHOICES, *layout.SHEETS["settings"]) else "center"}


def _width(header: Header, rows: Sequence[Row]) -> float:
    cells = (row.get(header, "") for row in rows)
    longest: float = (
        max((len(e if isinstance(e, str) else f"{e:.10g}") for e in cells), default=0) + 2
    )
    if usual := _TEXT_WIDTHS.get(header[0]):
        longest = min(max(longest, usual), max(usual * _MAX_GROWTH, _MIN_WRAPPED_WIDTH))
    return max(longest, min(len(header_text(header)) + 4, 28), 9)


def _fit_height(sheet: Any, row: int, cells: Iterable[tuple[Cell, float]]) -> None:
    """Make room for text that wraps in its column's width, which LibreOffice does not do itself."""
    lines = max(
        len(wrap(cell, int(width))) if isinstance(cell, str) else 1 for cell, width in cells
    )
    if lines > 1:
        sheet.set_row(row, min(lines * _LINE_HEIGHT, _MAX_HEIGHT))


def _write_cell(sheet: Any, row: int, column: int, cell: Cell, style: Any) -> None:
    if cell == "":
        sheet.write_blank(row, column, None, style)
    elif isinstance(cell, str):
        write_text(sheet, row, column, cell, style)
    else:
        sheet.write_number(row, column, cell, style)


def _add_choices(sheet: Any, name: str, cells: tuple[int, int, int, int]) -> None:
    if name in _CHOICES:
        sheet.data_validation(*cells, {"validate": "list", "source": list(_CHOICES[name])})
