"""A workbook's numbers can be read with all their digits, and its percentages as such."""

import xlsxwriter

from povcard.io.readers.numbers import number_readings
from povcard.io.readers.worksheets import read_sheets


def test_exact_cells_keep_small_numbers_and_show_percentages(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        percent, literal = (book.add_format({"num_format": each}) for each in ("0.0%", '0.0"%"'))
        sheet.write_column("C1", [1.25e-12, 1 / 3, 12, "007"])
        sheet.write("C5", 0.776, percent)
        sheet.write("C6", 77.6, literal)
        sheet.write_formula("C7", "=1/2", percent, 0.5)
    (sheet,) = read_sheets(path, exact=True)
    expected = ["1.25e-12", "0.333333333333333", "12", "007", "77.6%", "77.6", "50%"]
    assert (sheet.cells.to_series().to_list(), sheet.first_column) == (expected, 2)


def test_a_text_is_read_with_each_decimal_mark():
    assert number_readings("1,500") == {".": 1500, ",": 1.5}
    assert number_readings("−0,25") == {",": -0.25}
    assert number_readings("many") == {}
