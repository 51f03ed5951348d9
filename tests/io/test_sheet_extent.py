"""A stray cell far from the table must not fill the memory."""

import pytest
import xlsxwriter

from povcard import InputError
from povcard.io.readers.worksheets import read_sheets


def workbook(path, far_value):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("homes")
        sheet.write_column("A1", ["size", 4])
        sheet.write("XFD1048576", far_value, book.add_format({"bold": True}))
    return path


def test_a_value_in_the_last_cell_is_refused(tmp_path):
    with pytest.raises(InputError, match="column XFD and row 1,048,576"):
        read_sheets(workbook(tmp_path / "a.xlsx", "x"))


def test_a_last_cell_that_is_only_formatted_is_passed_over(tmp_path):
    (sheet,) = read_sheets(workbook(tmp_path / "a.xlsx", None))
    assert sheet.cells.rows() == [("size",), ("4",)]
