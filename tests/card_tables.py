"""Type and edit card tables as a person would, with a library that povcard does not use."""

from io import BytesIO

import openpyxl
import pytest

import povcard
from povcard import InputError


class Workbook:
    """A card table that is open for editing."""

    def __init__(self, path, content):
        self.path, self.book = path, openpyxl.load_workbook(BytesIO(content))

    @classmethod
    def exported(cls, folder, card, **options):
        return cls(folder / "card.xlsx", povcard.export(card, "table", **options).content)

    def headers(self, sheet="card"):
        return [cell.value for cell in self.book[sheet][1]]

    def rows(self, sheet="card", **wanted):
        """The numbers of the rows that have these cells."""
        headers = self.headers(sheet)
        return [
            row[0].row
            for row in self.book[sheet].iter_rows(min_row=2)
            if all(row[headers.index(name)].value == value for name, value in wanted.items())
        ]

    def cell(self, row, header, sheet="card"):
        """A cell, in a column that is added if the sheet lacks it."""
        headers = self.headers(sheet)
        column = [*headers, header].index(header) + 1
        self.book[sheet].cell(1, column, header)
        return self.book[sheet].cell(row, column)

    def put(self, row, sheet="card", **cells):
        for header, value in cells.items():
            self.cell(row, header.replace("_", " "), sheet).value = value

    def add(self, sheet="card", **cells):
        self.put(self.book[sheet].max_row + 1, sheet, **cells)

    def delete(self, sheet="card", **wanted):
        for row in reversed(self.rows(sheet, **wanted)):
            self.book[sheet].delete_rows(row)

    def set(self, setting, value):
        if not self.rows("settings", setting=setting):
            self.add("settings", setting=setting)
        self.put(self.rows("settings", setting=setting)[0], "settings", value=value)

    def fill(self, sheet, rows):
        """Replace a sheet with these rows, of which the first is the header."""
        at = self.book.sheetnames.index(sheet) if sheet in self.book else None
        if at is not None:
            del self.book[sheet]
        new = self.book.create_sheet(sheet, at)
        for row in rows:
            new.append(row)

    def imported(self):
        self.book.save(self.path)
        return povcard.import_card(self.path)

    def notes(self):
        return [note.code.removeprefix("imports.table_") for note in self.imported().messages]

    def mistakes(self):
        """Each mistake's name, by its place, such as "card!D5"."""
        with pytest.raises(InputError) as caught:
            self.imported()
        found = {}
        for fault in caught.value.message.values["faults"]:
            place = "!".join(map(str, fault.values["place"].values.values()))
            found[place] = fault.values["cause"].code.partition(".")[2].removeprefix("table_")
        assert '"' not in str(caught.value)  # JSON's keys are in double quotes.
        return found
