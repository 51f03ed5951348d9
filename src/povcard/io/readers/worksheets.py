"""Read the cells of a workbook's sheets, taking nothing for a blank or a number that is not one."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import polars as pl

from povcard.core.errors import InputError
from povcard.core.limits import MAX_SHEET_CELLS
from povcard.core.messages import Note
from povcard.io.readers.base import damaged_file_error
from povcard.io.readers.percentages import is_percent_format, percent_styles, percent_text

UNCALCULATED = "#UNCALCULATED!"
"""The text that stands for a formula whose result the file does not hold."""

_DAMAGE = (BadZipFile, zlib.error, KeyError, ElementTree.ParseError)
_MIN_ROUNDED = 1e15  # A spreadsheet keeps 15 digits of a number.
_CELL = rb"<(?P<ns>(?:\w+:)?)c(?P<attributes>(?: [^<>]*)?)(?<!/)>"
_FORMULA = re.compile(
    _CELL + rb"\s*<(?P=ns)f\b[^<>]*(?:/>|>[^<]*</(?P=ns)f>)\s*"
    rb"(?:<(?P=ns)v\s*/>|<(?P=ns)v>(?P<value>[^<]*)</(?P=ns)v>)?\s*</(?P=ns)c>"
)
_LONG = rb"[0-9]{16,}(?:\.0)?|[0-9](?:\.[0-9]+)?[eE]\+?(?:1[5-9]|[2-9][0-9])"
_LONG_NUMBER = re.compile(_CELL + rb"<(?P=ns)v>(?P<value>" + _LONG + rb")</(?P=ns)v></(?P=ns)c>")
_NUMBER = re.compile(
    _CELL + rb"\s*(?:<(?P=ns)f\b[^<>]*(?:/>|>[^<]*</(?P=ns)f>)\s*)?"
    rb"<(?P=ns)v>(?P<value>-?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]+)?)</(?P=ns)v>\s*</(?P=ns)c>"
)
_DIMENSION = re.compile(rb'dimension ref="[A-Z0-9]+:([A-Z]+)([0-9]+)"')
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^<>]*(?<!/)>')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

Value = str | float | None
Merge = tuple[int, int, int]
"""A merged cell's column, its first row, and the row after its last."""


@dataclass(frozen=True)
class Worksheet:
    """One sheet of a workbook, with all of its `cells` as text, from the first row.

    `numbers(positions, start)` gives some columns from a row on, as floats if they are stored so.
    `cells` may leave out empty columns on the left, and `first_column` is the number of those.
    """

    name: str
    cells: pl.DataFrame
    hidden: bool
    merges: list[Merge]
    numbers: Callable[[list[int], int], list[pl.Series]]
    first_column: int = 0


def read_sheets(path: Path, exact: bool = False) -> list[Worksheet]:
    """Return the sheets that have any cells.

    The text of a number may stop at nine decimals. With `exact`, which is slower, it has 15
    significant digits, and a cell that is shown as a percentage reads as one, such as "77.6%".
    """
    import fastexcel

    read = {".xls": _xls_sheets, ".ods": _ods_sheets}.get(path.suffix.lower(), _xlsx_sheets)
    try:
        return [sheet for sheet in read(path, exact) if sheet.cells.height]
    except (fastexcel.FastExcelError, *_DAMAGE) as error:
        raise damaged_file_error(path, Note("io.format_workbook"), error) from None


def _xlsx_sheets(path: Path, exact: bool) -> Iterator[Worksheet]:
    """Read the cells as text, since fastexcel's own types turn `NA` and `None` into blanks."""
    import fastexcel

    patched, merges = BytesIO(), {}
    with ZipFile(path) as archive, ZipFile(patched, "w") as copy:
        names = _sheet_names(archive)
        book_part = next((e for e in archive.namelist() if e.endswith("workbook.xml")), "")
        stale = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(book_part)))
        percent = percent_styles(archive) if exact else set()
        for entry in archive.namelist():
            part = archive.read(entry)
            if name := names.get(entry.rpartition("/")[2]):
                _check_extent(path, name, part)
                merges[name] = _MERGED.findall(part)
                part = _with_doubtful_cells_as_text(part, stale)
                part = _with_exact_numbers(part, percent) if exact else part
            copy.writestr(entry, part)
    book = fastexcel.read_excel(patched.getvalue())
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        cells = sheet.to_polars()
        left = sheet.selected_columns[0].absolute_index if cells.width else 0
        merged = [
            (_column_number(column) - left, int(first) - 1, int(last))
            for column, first, last in merges.get(name, ())
        ]
        numbers = partial(_stored_columns, book, name, cells.columns)
        yield Worksheet(name, cells, sheet.visible != "visible", merged, numbers, left)


def _check_extent(path: Path, name: str, part: bytes) -> None:
    """Refuse a sheet with a cell so far out that the empty ones before it would fill the memory."""
    stated = _DIMENSION.search(part, endpos=4096)
    if not stated or (_column_number(stated[1]) + 1) * int(stated[2]) <= MAX_SHEET_CELLS:
        return
    filled = _FILLED.findall(part)  # The stated size also counts cells that are only formatted.
    column = max({letters for letters, _ in filled}, key=_column_number, default=b"A")
    row = max((int(number) for _, number in filled), default=1)
    if (_column_number(column) + 1) * row > MAX_SHEET_CELLS:
        where = {"path": path, "sheet": name, "column": column.decode(), "row": row}
        raise InputError("io.sheet_past_limit", limit=MAX_SHEET_CELLS, **where)


def _sheet_names(archive: ZipFile) -> dict[str, str]:
    """Return each sheet's name, by the name of the file that holds its cells."""
    parts = {entry.rpartition("/")[2]: entry for entry in archive.namelist()}
    book, links = (
        ElementTree.fromstring(archive.read(parts[name]))
        for name in ("workbook.xml", "workbook.xml.rels")
    )
    files = {link.attrib["Id"]: link.attrib["Target"].rpartition("/")[2] for link in links}
    return {
        files.get(link, ""): sheet.attrib["name"]
        for sheet in book.iterfind(".//{*}sheet")
        for attribute, link in sheet.attrib.items()
        if attribute.endswith("}id")
    }


def _with_doubtful_cells_as_text(part: bytes, stale: bool) -> bytes:
    """Mark errors, which fastexcel reads as blanks, uncalculated formulas and rounded numbers.

    A program that cannot calculate stores no result, or stores 0 and marks the workbook `stale`.
    """

    def formula(cell: re.Match[bytes]) -> bytes:
        is_empty = not cell["value"] and b't="str"' not in cell["attributes"]
        is_doubtful = is_empty or (stale and cell["value"] == b"0")
        return _text_cell(cell, UNCALCULATED) if is_doubtful else cell[0]

    def number(cell: re.Match[bytes]) -> bytes:
        is_text = re.search(rb' t="[^n]', cell["attributes"])
        return cell[0] if is_text else _text_cell(cell, _as_text(float(cell["value"])))

    if b' t="e"' in part:
        part = re.sub(rb'(<(?:\w+:)?c(?: [^<>]*)?) t="e"', rb'\1 t="str"', part)
    if re.search(rb"f>|f t=", part):
        part = _FORMULA.sub(formula, part)
    return _LONG_NUMBER.sub(number, part) if re.search(rb"v>(?:%b)<" % _LONG, part) else part


def _with_exact_numbers(part: bytes, percent: set[int]) -> bytes:
    """Write out fractions, which fastexcel would round, and the cells with a `percent` style."""

    def number(cell: re.Match[bytes]) -> bytes:
        if re.search(rb' t="[^n]', cell["attributes"]):
            return cell[0]
        value, style = float(cell["value"]), re.search(rb' s="([0-9]+)"', cell["attributes"])
        if style and int(style[1]) in percent:
            return _text_cell(cell, percent_text(value))
        # A whole number is left to fastexcel, which knows whether it is a date.
        return cell[0] if value.is_integer() else _text_cell(cell, _as_text(value))

    return _NUMBER.sub(number, part)


def _text_cell(cell: re.Match[bytes], text: str) -> bytes:
    ns, attributes = cell["ns"], re.sub(rb' t="\w+"', b"", cell["attributes"])
    return b'<%bc%b t="str"><%bv>%b</%bv></%bc>' % (ns, attributes, ns, text.encode(), ns, ns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters))) - 1


def _stored_columns(
    book: Any, sheet: str, columns: list[str], positions: list[int], start: int
) -> list[pl.Series]:
    names = [columns[position] for position in positions]
    stored = book.load_sheet(
        sheet,
        header_row=None,
        skip_rows=start,
        schema_sample_rows=None,
        use_columns=lambda column: column.name in names,
    ).to_polars()
    return [stored[name] for name in names]


def _xls_sheets(path: Path, exact: bool) -> Iterator[Worksheet]:
    """Read with xlrd, because fastexcel cannot tell an error from a blank in this format."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(), formatting_info=True, logfile=StringIO()
        )
    except Exception as error:  # xlrd lets many kinds of error through for a damaged file.
        raise damaged_file_error(path, Note("io.format_workbook"), error) from None

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#N/A")
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
            return str(xlrd.xldate_as_datetime(cell.value, book.datemode))
        if exact and cell.ctype == xlrd.XL_CELL_NUMBER:
            shown = book.format_map.get(book.xf_list[cell.xf_index].format_key)
            if shown and is_percent_format(shown.format_str):
                return percent_text(cell.value)
        return str(bool(cell.value)).lower() if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    for sheet in book.sheets():
        rows = [[None if cell.value == "" else value(cell) for cell in row] for row in sheet]
        merges = [(column, first, end) for first, end, column, _ in sheet.merged_cells]
        yield _sheet_from_rows(sheet.name, rows, bool(sheet.visibility), merges)


def _ods_sheets(path: Path, exact: bool) -> Iterator[Worksheet]:
    """Read the XML directly, because fastexcel gives errors and merged cells as blanks."""
    with ZipFile(path) as archive:
        content = ElementTree.fromstring(archive.read("content.xml"))
    for table in content.iter(f"{_TABLE}table"):
        rows: list[list[Value]] = []
        merges: list[Merge] = []
        at = 0
        for row in table.iter(f"{_TABLE}table-row"):
            times = int(row.get(f"{_TABLE}number-rows-repeated", 1))
            if values := _ods_row(row, at, merges, exact):
                rows += [[]] * (at - len(rows)) + [values] * times
            at += times
        yield _sheet_from_rows(table.attrib[f"{_TABLE}name"], rows, False, merges)


def _ods_row(row: ElementTree.Element, at: int, merges: list[Merge], exact: bool) -> list[Value]:
    """Return the values of the row at index `at`, and add its merged cells to `merges`."""
    values: list[Value] = []
    position = 0
    for cell in row:
        times = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (value := _ods_value(cell)) is not None:
            is_percent = exact and cell.get(f"{_OFFICE}value-type") == "percentage"
            value = percent_text(value) if is_percent and isinstance(value, float) else value
            values += [None] * (position - len(values)) + [value] * times
            if span := cell.get(f"{_TABLE}number-rows-spanned"):
                merges += [(each, at, at + int(span)) for each in range(position, position + times)]
        position += times
    return values


def _ods_value(cell: ElementTree.Element) -> Value:
    for space in cell.iter(f"{_TEXT}s"):
        space.text = " " * int(space.get(f"{_TEXT}c", 1))
    text = "\n".join("".join(line.itertext()) for line in cell.findall(f"{_TEXT}p"))
    if (number := cell.get(f"{_OFFICE}value")) and not text.startswith(("#", "Err:")):
        return float(number)
    if cell.get(f"{_TABLE}formula") and not len(cell) and not cell.get(f"{_OFFICE}value-type"):
        return UNCALCULATED
    return cell.get(f"{_OFFICE}boolean-value") or cell.get(f"{_OFFICE}date-value") or text or None


def _sheet_from_rows(
    name: str, rows: Sequence[Sequence[Value]], hidden: bool, merges: list[Merge]
) -> Worksheet:
    width = max(map(len, rows), default=0)
    columns = [[row[at] if at < len(row) else None for row in rows] for at in range(width)]
    texts = {
        str(at): pl.Series([e if isinstance(e, str | None) else _as_text(e) for e in column])
        for at, column in enumerate(columns)
    }
    cells = pl.DataFrame(texts).cast(pl.String)

    def numbers(positions: list[int], start: int) -> list[pl.Series]:
        def is_stored(at: int) -> bool:
            below = filter(None, columns[at][start:])
            return all(not isinstance(each, str) and abs(each) < _MIN_ROUNDED for each in below)

        below = cells.slice(start)
        return [below[:, at].cast(pl.Float64 if is_stored(at) else pl.String) for at in positions]

    return Worksheet(name, cells, hidden, merges, numbers)


def _as_text(number: float) -> str:
    """Write a number. One too long to be exact gets an exponent, so it is refused as an id."""
    return f"{number:.15E}" if abs(number) >= _MIN_ROUNDED else f"{number:.15g}"
