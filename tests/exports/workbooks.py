"""Fill an exported workbook in, have LibreOffice calculate it, and read it."""

import shutil
import subprocess
from io import BytesIO

import openpyxl
import pytest
from exports.samples import as_text

import povcard

NAME_ROW = 4


def filled(card, rows, **options):
    """With a row to spare. Numbers are typed as numbers, and text is pasted as text."""
    content = povcard.export(card, "xlsx", id="hhid", rows=len(rows) + 1, **options).content
    book = openpyxl.load_workbook(BytesIO(content))
    sheet = book.worksheets[0]
    names = [cell.value for cell in sheet[NAME_ROW]]
    for at, row in enumerate(rows, NAME_ROW + 1):
        for name, value in row.items():
            cell = sheet.cell(at, names.index(name) + 1, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    return book


def drop_downs(book):
    """The choices of each column that has some."""
    sheet, lists = book.worksheets[0], {}
    for rule in sheet.data_validations.dataValidation:
        if rule.type == "list":
            name = sheet.cell(NAME_ROW, min(each.min_col for each in rule.sqref.ranges)).value
            lists[name] = [row[0].value for row in book["Lists"][rule.formula1.split("!")[1]]]
    return lists


def results(card, rows, path):
    sheet = openpyxl.load_workbook(path, data_only=True, read_only=True).worksheets[0]
    _, note, _, names, *cells = sheet.values
    assert card.fingerprint in note[0]
    wanted = card.score(as_text(rows[:1]), id="hhid").columns
    columns = [names.index(f"povcard_{e}" if f"povcard_{e}" in names else e) for e in wanted]
    *found, spare = (
        [None if row[at] == "" else row[at] for at in columns] for row in cells[: len(rows) + 1]
    )
    assert set(spare) == {None}
    return found


def recalculated(books, folder):
    """The path of each workbook, as LibreOffice has saved it."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not on PATH")
    for name, book in books.items():
        book.save(folder / f"{name}.xlsx")
    command = ["soffice", f"-env:UserInstallation={folder.as_uri()}/profile", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", "saved", *(f"{name}.xlsx" for name in books)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {name: folder / f"saved/{name}.xlsx" for name in books}


def assert_within_excels_limits(book):
    for cell in book.worksheets[0][NAME_ROW + 1]:
        formula = cell.value or ""
        depth = deepest = 0
        for token in openpyxl.formula.Tokenizer(formula).items:
            depth += {"OPEN": 1, "CLOSE": -1}.get(token.subtype, 0) * (token.type == "FUNC")
            deepest = max(deepest, depth)
        assert len(formula) <= 8192 and deepest <= 64
