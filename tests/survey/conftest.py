import pytest
import xlsxwriter


@pytest.fixture
def text_file(tmp_path):
    def write(text, encoding="utf-8", name="households.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write sheets given as lists of rows. `finish` gets the workbook before it is saved."""

    def write(corner=(0, 0), finish=None, name="book.xlsx", **sheets):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for i, row in enumerate(rows):
                    sheet.write_row(corner[0] + i, corner[1], row)
            if finish:
                finish(book)
        return tmp_path / name

    return write
