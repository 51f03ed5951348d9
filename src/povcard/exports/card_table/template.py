"""`povcard.template`: a blank card table, in which a team enters its own criteria and weights."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from povcard.card import table_layout as layout
from povcard.card.card import Card
from povcard.card.table_rows import Row, TableRows
from povcard.core.messages import Note, tr
from povcard.exports.card_table.sheets import SheetWriter
from povcard.exports.card_table.writer import USUAL_SHEETS, new_table
from povcard.exports.result import Export
from povcard.exports.xlsx_files import write_text
from povcard.io.writers.overwriting import write_outputs
from povcard.rendering.results import files_block
from povcard.rendering.terminal import Block

_SETTINGS = ("name", "direction", "cut-off", "constant", "predicts", "id column", "size column")


@dataclass(frozen=True, repr=False)
class _Template(Export):
    def blocks(self) -> list[Block]:
        return [self.description, *self.messages, files_block([self.output] if self.output else [])]


def template(output: str | Path | None = None, *, force: bool = False) -> Export:
    """Write a blank card table, with a worked example on a sheet of its own.

    Fill in the table in Excel, and make a card of it with `povcard.import_card`.

    Args:
        output: The workbook to write. Without it, nothing is written.
        force: Whether to replace a file that holds other work.

    Returns:
        The export, with the workbook's bytes as `.content`. Its `fingerprint` is empty.

    Examples:
        >>> povcard.template("criteria.xlsx").output.name
        'criteria.xlsx'
    """
    path, content = None if output is None else Path(output), _workbook()
    notes = [Note("exports.table_fill_in")]
    if path:
        write_outputs({path: content}, [], force)
        if path.suffix.lower() != ".xlsx":
            notes.append(Note("exports.unusual_ending", ending=".xlsx"))
    return _Template("table", "", path, Note("exports.table_template"), tuple(notes), content)


def _workbook() -> bytes:
    file, example = BytesIO(), _example()
    with new_table(file, example.model_copy(update={"name": None})) as book:
        writer = SheetWriter(book, [None])
        for name in USUAL_SHEETS:
            if name == "settings":
                writer.add_settings(
                    [{("setting", None): e, ("value", None): ""} for e in _SETTINGS]
                )
            else:
                writer.add_rows(name, [])
        _add_example(writer, TableRows(example).sheets)
        writer.add_help()
    return file.getvalue()


def _example() -> Card:
    sizes = [
        {"from": 1, "below": 4, "points": 0},
        {"from": 4, "below": 7, "points": 10},
        {"from": 7, "points": 20},
    ]
    meals = {tr("One"): 30, tr("Two"): 15, tr("Three or more"): 0}
    questions = [
        ("meals", tr("How many meals did the household eat yesterday?"), _choices(meals)),
        ("size", tr("How many people live here?"), sizes),
        (
            "disability",
            tr("Does anyone have a disability?"),
            _choices({tr("Yes"): 15, tr("No"): 0}),
        ),
    ]
    return Card(  # type: ignore[call-arg]
        name=tr("Vulnerability score"),
        higher_is_poorer=True,
        questions=[
            {"column": layout.EXAMPLE_PREFIX + name, "label": label, "answers": each, "whole": True}
            for name, label, each in questions
        ],
        cutoff=35,
        bands=[
            {"name": tr("Low"), "from": 0, "up_to": 19},
            {"name": tr("Medium"), "from": 20, "up_to": 34},
            {"name": tr("High"), "from": 35, "up_to": 65},
        ],
    )


def _choices(points: dict[str, int]) -> list[dict[str, object]]:
    return [{"values": [text], "points": each} for text, each in points.items()]


def _add_example(writer: SheetWriter, sheets: dict[str, list[Row]]) -> None:
    """Add the example as a sheet that is never imported, so that it cannot join a team's card."""
    sheet = writer.add_sheet(layout.EXAMPLE_SHEET)
    sheet.activate()
    sheet.hide_gridlines(2)
    for at, width in enumerate((20, 46, 18, 9, 9, 9, 9)):
        sheet.set_column(at, at, width)
    write_text(sheet, 0, 0, tr("How to enter your criteria"), writer.style(bold=True, font_size=14))
    for at, step in enumerate(_steps(), 1):
        write_text(sheet, at, 0, step)
    top = len(_steps()) + 2
    for name, rows in (
        ("card", sheets["card"]),
        ("settings", sheets["settings"][:3]),
        ("bands", sheets["bands"]),
    ):
        shown = [{k: v for k, v in row.items() if k[0] not in ("values", "order")} for row in rows]
        title = tr("Example of the sheet {name!r}", name=name)
        write_text(sheet, top, 0, title, writer.style(bold=True))
        writer.write_rows(sheet, top + 1, writer.headers(name, shown), shown)
        top += len(rows) + 3
    title = tr("A household of 5 that ate two meals and has no disability scores 10 + 15 + 0 = 25.")
    write_text(sheet, top, 0, title)
    write_text(
        sheet, top + 1, 0, tr("That is Medium, and under the cut-off, so it is not eligible.")
    )


def _steps() -> list[str]:
    return [
        tr("1. On the sheet 'card', give a row to every answer, even one that is worth 0 points."),
        tr("    For a number, give each range in 'from' and 'below': 1 to 3 is from 1, below 4."),
        tr("2. On the sheet 'settings', choose whether lower or higher is poorer, and a cut-off."),
        tr("3. Fill in the other sheets only if you need them. The sheet 'help' explains them."),
        tr("4. Save the workbook, and run: povcard import card.xlsx -o card.json"),
        tr("This sheet is only an example. Nothing on it becomes part of your card."),
    ]
