"""The card as a workbook: a household a row, with drop-downs and live formulas."""

import math
import re
from io import BytesIO
from typing import Any

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.limits import MAX_WORKBOOK_FORMULAS
from povcard.exports.interview import FormField
from povcard.exports.live_rules import reads_as
from povcard.exports.options import ExportOptions
from povcard.exports.paper.numbers import printed_decimals
from povcard.exports.workbook_columns import FIRST_ROW, SheetLayout, cell_in_row
from povcard.exports.xlsx_files import new_workbook, write_text
from povcard.expressions import to_excel as excel
from povcard.expressions.to_excel import ROW
from povcard.scoring.facts import OTHER, is_dummy
from povcard.scoring.rules import likelihood_columns

_WORDING_ROW, _NAME_ROW = FIRST_ROW - 2, FIRST_ROW - 1
_MAX_COLUMNS = 16_384
_MAX_LISTED_NUMBERS = 200
_NOTE_COLUMNS = 6
_LINE = {"border": 1, "border_color": "#c9ced4"}
_ENTRY = {"bg_color": "#fffbe6", "locked": False, **_LINE}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "note": {"text_wrap": True, "valign": "top"},
    "wording": {"bold": True, "text_wrap": True, "valign": "top", "bg_color": "#1f3a5f"}
    | {"font_color": "white", **_LINE},
    "name": {"font_color": "#555555", "font_size": 9, "bg_color": "#e6ebf1", **_LINE},
    # As text, 007 stays 007, and the answer 1-2 does not become a date.
    "entered_text": {"num_format": "@", **_ENTRY},
    "entered_number": _ENTRY,
    "result": {"align": "center", **_LINE},
    "likelihood": {"num_format": "0.0%", "align": "center", **_LINE},
    "predicted": {"num_format": "#,##0.00", "align": "center", **_LINE},
    "problem": {"font_color": "#a12622", **_LINE},
    "unneeded": {"bg_color": "#d9dcdf"},
}


def write(card: Card, options: ExportOptions) -> bytes:
    """Return the workbook, with an empty row for each household."""
    layout, file = SheetLayout(card, options), BytesIO()
    formulas = layout.formulas()
    _check_size(formulas, len(layout.names), options.rows)
    with new_workbook(file, card, options.phrases.title(card)) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        styles["score"] = book.add_format(_STYLES["result"] | {"num_format": _score_format(card)})
        sheet = book.add_worksheet(re.sub(r"[][:*?/\\']", " ", options.phrases("households"))[:31])
        _write_heading(sheet, layout, styles)
        _write_entries(sheet, layout, styles)
        _write_formulas(sheet, layout, formulas, styles)
        _write_lists(book.add_worksheet(excel.LISTS), layout.excel)
        # Without a password: it only keeps a slip of the hand from breaking a formula.
        sheet.protect("", {"format_columns": True, "format_rows": True, "autofilter": True})
    return file.getvalue()


def _score_format(card: Card) -> str:
    if card.scale.whole:
        return "General"
    return f"#,##0.{'0' * printed_decimals(card)}".rstrip(".")


def _check_size(formulas: dict[str, str], columns: int, rows: int) -> None:
    longest = max(len(each.replace(ROW, str(rows + FIRST_ROW))) for each in formulas.values())
    if columns > _MAX_COLUMNS or longest > excel.MAX_CHARACTERS:
        raise InputError("exports.workbook_too_wide")
    limit = MAX_WORKBOOK_FORMULAS // len(formulas)
    if not 1 <= rows <= limit:
        raise InputError("exports.workbook_rows", limit=limit, rows=rows)


def _write_heading(sheet: Any, layout: SheetLayout, styles: dict[str, Any]) -> None:
    card, say = layout.card, layout.say
    write_text(sheet, 0, 0, say.title(card), styles["title"])
    note = f"{say('card', fingerprint=card.fingerprint)}. {say('how_sheet')} {say('blank_rule')}"
    sheet.merge_range(1, 0, 1, _NOTE_COLUMNS - 1, "", styles["note"])
    write_text(sheet, 1, 0, note, styles["note"])
    sheet.set_row(1, 15 * math.ceil(len(note) / (19 * _NOTE_COLUMNS)))
    wording = list(map(layout.wording, layout.entries))
    lines = [f"{say('likelihood')} ({line})" for line in card.lines] or [say("likelihood")]
    titles = dict(zip(likelihood_columns(card.lines), lines, strict=True))
    titles["problem"] = say("unscored")
    wording += [titles.get(each.name) or say(each.name) for each in layout.outputs]
    for at, text in enumerate(wording):
        write_text(sheet, _WORDING_ROW, at, text, styles["wording"])
    for at, name in enumerate(layout.names):
        write_text(sheet, _NAME_ROW, at, name, styles["name"])
    sheet.set_row(_WORDING_ROW, 15 * min(8, 1 + math.ceil(max(map(len, wording)) / 16)))
    sheet.set_column(0, len(wording) - 2, 18)
    sheet.set_column(len(wording) - 1, len(wording) - 1, 40)
    sheet.set_column(len(wording), len(layout.names) - 1, None, None, {"hidden": True})
    sheet.freeze_panes(FIRST_ROW, 1)
    sheet.autofilter(_NAME_ROW, 0, layout.last_row, len(wording) - 1)
    if say.is_right_to_left(card):
        sheet.right_to_left()


def _write_entries(sheet: Any, layout: SheetLayout, styles: dict[str, Any]) -> None:
    for at, column in enumerate(layout.entries):
        field, cells = layout.fields.get(column), (FIRST_ROW, at, layout.last_row, at)
        is_number = field and field.is_number
        style = styles["entered_number" if is_number else "entered_text"]
        for row in range(FIRST_ROW, layout.last_row + 1):
            sheet.write_blank(row, at, None, style)
        if field:
            sheet.data_validation(
                *cells, _validation(field, _in_first_row(cell_in_row(at)), layout)
            )
        if unneeded := layout.excel.places.get(layout.unneeded(column)):
            rule = {"type": "formula", "criteria": f"={_in_first_row(unneeded)}=TRUE"}
            sheet.conditional_format(*cells, rule | {"format": styles["unneeded"]})


def _in_first_row(cell: str) -> str:
    return cell.replace(ROW, str(FIRST_ROW + 1))


def _validation(field: FormField, cell: str, layout: SheetLayout) -> dict[str, str]:
    if not field.is_number:
        return _choice_validation(field, layout)
    message = field.number_help(layout.say)
    if any(e.is_term and (e.allowed is None or is_dummy(e)) for e in field.questions):
        message += f" {layout.say('how_yes')}"
    blank = layout.say.blank(field.questions[0]) if field.takes_blank else None
    message += f" {layout.say('or_type', answer=blank)}" if blank else ""
    messages = {"input_message": message[:255], "error_message": message[:255]}
    least, below, most = field.limits
    others: list[excel.Constant] = [*([blank] if blank else []), *field.number_codes]
    if blank and field.whole and min(below, most) - least < _MAX_LISTED_NUMBERS:
        counts = range(math.ceil(least), math.floor(min(below, most)) + 1)
        listed = [*others, *(each for each in counts if each < below)]
        return messages | {"validate": "list", "source": f"={layout.excel.listed(listed)}"}
    tests = [f"ISNUMBER({cell})", *([f"{cell}=INT(N({cell}))"] if field.whole else [])]
    tests += [f"{cell}{sign}{excel.literal(at)}" for sign, at in field.comparisons]
    allowed = [f"AND({','.join(tests)})", *(f"{cell}={excel.literal(each)}" for each in others)]
    return messages | {"validate": "custom", "value": f"=OR({','.join(allowed)})"}


def _choice_validation(field: FormField, layout: SheetLayout) -> dict[str, str]:
    """Offer a list of choices. Where a term can read only a code, a prompt gives its wording."""
    say, column = layout.say, field.column
    readers = [each for each in layout.terms if column in each.source_columns]
    is_multiple = column in layout.multiple
    entries, keys = [], []
    for choice in field.choices(say):
        label = choice.label
        is_read = not is_multiple and all(reads_as(e, column, label, choice.code) for e in readers)
        entries.append(label if is_read else str(choice.code))
        keys += [] if entries[-1] == label else [f"{choice.code} = {label}"]
    if is_multiple:
        listed = [f"{OTHER} = {say('none_of_these')}", *(keys or entries)]
        prompt = f"{say('type_several')} {'; '.join(listed)}"
        return {"validate": "any", "input_message": prompt[:255]}
    prompts = {"input_message": "; ".join(keys)[:255]} if keys else {}
    return prompts | {"validate": "list", "source": f"={layout.excel.listed(entries)}"}


def _write_formulas(
    sheet: Any, layout: SheetLayout, formulas: dict[str, str], styles: dict[str, Any]
) -> None:
    shown = {each.name: styles.get(each.name, styles["result"]) for each in layout.outputs}
    shown |= dict.fromkeys(likelihood_columns(layout.card.lines), styles["likelihood"])
    for name, formula in formulas.items():
        column, pieces, style = layout.column_of[name], formula.split(ROW), shown.get(name)
        for row in range(FIRST_ROW, layout.last_row + 1):
            sheet.write_formula(row, column, str(row + 1).join(pieces), style, "")


def _write_lists(sheet: Any, formulas: excel.Excel) -> None:
    for values, column in formulas.lists.items():
        for row, value in enumerate(values):
            if isinstance(value, str):
                write_text(sheet, row, column, value)
            elif value is None:
                sheet.write_formula(row, column, '""', None, "")  # An empty cell would give 0.
            else:
                sheet.write_number(row, column, value)
    sheet.protect()
    sheet.hide()
