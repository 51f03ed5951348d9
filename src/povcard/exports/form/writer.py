"""Write a form's workbook, and say what its user should know."""

from collections.abc import Iterable, Iterator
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
from povcard.survey.summaries import card_summaries, member_facts

_MAX_NAMED = 12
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


def notes(card: Card, options: ExportOptions) -> list[Note]:
    """Say what the form computes, and what it asks in words that an enumerator cannot use."""
    plan = Questionnaire(card, options)
    return [*_computing_notes(plan), *_wording_notes(plan), *_consent_notes(options)]


def _computing_notes(plan: Questionnaire) -> Iterator[Note]:
    questions = plan.card.inputs
    if derived := [e.column for e in questions if e.column in plan.computed and not e.is_term]:
        yield Note("exports.form_computes", columns=_listed(derived))
    if plan.counted:
        yield Note("exports.form_counts", columns=_listed(plan.counted))
    elif of_members := [name for name in card_summaries(plan.card) if name in plan.fields]:
        yield Note("exports.form_asks_totals", columns=_listed(of_members))


def _wording_notes(plan: Questionnaire) -> Iterator[Note]:
    card = plan.card
    members = member_facts(card, plan.counted.values()).values()
    if bare := [e.column for e in members if not e.label and e.column.lower() not in USUAL_COLUMNS]:
        yield Note("exports.form_unworded_members", columns=_listed(bare))
    facts = [*plan.facts.values(), *members]
    if coded := [each.column for each in facts if each.has_bare_codes]:
        yield Note("exports.form_bare_codes", columns=_listed(coded))


def _consent_notes(options: ExportOptions) -> Iterator[Note]:
    texts = options.form.consent_texts
    served = {*texts, *[options.phrases.tag] * ("" in texts)}
    if options.form.consent and not texts:
        yield Note("exports.form_general_consent")
    elif texts and (others := [say.tag for say in options.languages if say.tag not in served]):
        yield Note("exports.form_consent_languages", languages=examples(others))


def _listed(columns: Iterable[str]) -> str:
    return examples(dict.fromkeys(columns), _MAX_NAMED)
