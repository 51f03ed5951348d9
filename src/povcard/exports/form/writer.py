"""Write a form's workbook, and say what its user should know."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from povcard.card.card import Card
from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.exports.form.questionnaire import Questionnaire
from povcard.exports.form.roster import USUAL_COLUMNS
from povcard.exports.form.rows import Row
from povcard.exports.form.sheets import Form
from povcard.exports.options import ExportOptions
from povcard.exports.xlsx_files import new_workbook, write_text
from povcard.io.cells import key
from povcard.survey.summaries import member_facts

_COLUMNS = ("type", "list_name", "name", "label", "hint", "required", "relevant", "constraint")


def write(card: Card, options: ExportOptions) -> bytes:
    """Return the form's workbook, with the sheets survey, choices and settings."""
    form, file = Form(card, options), BytesIO()
    sheets = {"survey": form.survey(), "choices": form.choices(), "settings": [form.settings()]}
    with new_workbook(file, card, options.phrases.title(card)) as book:
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            _write_sheet(book.add_worksheet(name), list(rows), bold)
    return file.getvalue()


def _write_sheet(sheet: Any, rows: list[Row], bold: Any) -> None:
    used = dict.fromkeys(column for row in rows for column in row)
    header = sorted(used or ["list_name", "name", "label"], key=_place)
    sheet.set_column(0, len(header) - 1, 28)
    sheet.freeze_panes(1, 0)
    for at, column in enumerate(header):
        write_text(sheet, 0, at, column, bold)
        for line, row in enumerate(rows, 1):
            if row.get(column):
                write_text(sheet, line, at, row[column])


def _place(column: str) -> int:
    return (*_COLUMNS, stem := column.partition("::")[0]).index(stem)


def notes(card: Card, options: ExportOptions) -> Iterator[Note]:
    """Say what the form computes, and what it asks in words that an enumerator cannot use."""
    plan = Questionnaire(card, options)
    derived = [e.column for e in card.inputs if e.column in plan.computed and not e.is_term]
    if derived:
        yield Note("exports.form_computes", columns=examples(dict.fromkeys(derived), 12))
    if plan.counted:
        yield Note("exports.form_counts", columns=examples(plan.counted, 12))
    elif of_members := [each.column for each in card.questions if each.members]:
        yield Note("exports.form_asks_totals", columns=examples(dict.fromkeys(of_members), 12))
    members = member_facts(card, plan.counted.values())
    if bare := [n for n, e in members.items() if not e.label and n.lower() not in USUAL_COLUMNS]:
        yield Note("exports.form_unworded_members", columns=examples(bare, 12))
    own = {each.column for each in card.inputs}
    facts = [each.questions[0] for column, each in plan.fields.items() if column not in own]
    coded = [
        question.column
        for question in (*facts, *(each.question for each in members.values()))
        if any(
            isinstance(key(e.code), float) and not (e.label or e.printed) for e in question.options
        )
    ]
    if coded:
        yield Note("exports.form_bare_codes", columns=examples(coded, 12))
    texts = options.form.consent_texts
    if texts and (others := [e.tag for e in options.languages[1:] if e.tag not in texts]):
        yield Note("exports.form_consent_languages", languages=examples(others))
    elif options.form.consent and not texts:
        yield Note("exports.form_general_consent")
