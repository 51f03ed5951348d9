"""Write a workbook of one long sheet, without temporary files.

XlsxWriter keeps a long sheet in memory or in named temporary files, which a killed run would
leave behind with households in them. So it makes the empty workbook, and the rows are streamed in.
"""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import IO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from povcard.core.errors import InputError
from povcard.core.limits import MAX_CELL_CHARACTERS

_SHEET = "xl/worksheets/sheet1.xml"
_EXCEL_DIGITS = 15
# What XML cannot hold is written as _xHHHH_, and so is the start of text that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_sheet(file: IO[bytes], width: int, rows: Iterable[Iterable[object]], path: Path) -> None:
    """Write the rows, of which the first is the header. `path` names the file in errors."""
    from xlsxwriter.utility import xl_col_to_name

    letters = [xl_col_to_name(column) for column in range(width)]
    with ZipFile(_empty_workbook(width)) as empty, ZipFile(file, "w", ZIP_DEFLATED) as book:
        for entry in empty.infolist():
            if entry.filename != _SHEET:
                book.writestr(entry, empty.read(entry))
        start, end = re.sub(b"<dimension[^>]*>", b"", empty.read(_SHEET)).split(b"<sheetData/>")
        entry = ZipInfo(_SHEET)
        entry.compress_type = ZIP_DEFLATED
        try:
            with book.open(entry, "w") as sheet:
                sheet.write(start + b"<sheetData>")
                for number, row in enumerate(rows, 1):
                    sheet.write(_row(number, letters, row, path).encode())
                sheet.write(b"</sheetData>" + end)
        except RuntimeError as error:
            if "zip64" not in str(error).lower():
                raise
            raise InputError("io.sheet_too_large", path=path) from None


def _empty_workbook(width: int) -> BytesIO:
    import xlsxwriter

    file = BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        sheet = book.add_worksheet("Households")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, width - 1, 14)
    return file


def _row(number: int, letters: list[str], values: Iterable[object], path: Path) -> str:
    cells = []
    for letter, value in zip(letters, values, strict=True):
        if isinstance(value, bool):
            cells.append(f'<c r="{letter}{number}" t="b"><v>{value:d}</v></c>')
        elif isinstance(value, int | float) and abs(value) < 10**_EXCEL_DIGITS:
            cells.append(f'<c r="{letter}{number}"><v>{value:.16G}</v></c>')
        elif value is not None:
            if len(text := str(value)) > MAX_CELL_CHARACTERS:
                raise InputError("io.cell_too_long", path=path, row=number)
            text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
            inline = f'<is><t xml:space="preserve">{text}</t></is>'
            cells.append(f'<c r="{letter}{number}" t="inlineStr">{inline}</c>')
    return f'<row r="{number}">{"".join(cells)}</row>'
