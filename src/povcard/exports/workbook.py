"""The card as a workbook: a household a row, with drop-downs and live formulas."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from povcard.card.card import Card
from povcard.card.form_names import FORM_ID
from povcard.core.errors import InputError
from povcard.core.limits import MAX_WORKBOOK_FORMULAS
from povcard.exports.interview import FormField, form_fields, in_group, interview_steps
from povcard.exports.options import ExportOptions
from povcard.exports.size import size_on_card, size_question
from povcard.exports.xlsx_files import new_workbook, write_text
from povcard.expressions import to_excel as excel
from povcard.expressions import tree
from povcard.expressions.plan import spelling_variants
from povcard.expressions.splitting import split_step
from povcard.expressions.to_excel import ROW
from povcard.expressions.tree import NamedNode
from povcard.scoring.plan import build_plan

_WORDING_ROW, _NAME_ROW, _FIRST_ROW = 2, 3, 4
_MAX_COLUMNS = 16_384
_MAX_LISTED_NUMBERS = 200
_NOTE_COLUMNS = 6
_USED = "row_used"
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
    "fraction": {"num_format": "0.0%", "align": "center", **_LINE},
    "text": {"font_color": "#a12622", **_LINE},
    "unneeded": {"bg_color": "#d9dcdf"},
}


def write(card: Card, options: ExportOptions) -> bytes:
    """Return the workbook, with an empty row for each household."""
    layout, file = _SheetLayout(card, options), BytesIO()
    formulas = layout.formulas()
    _check_size(formulas, len(layout.names), options.rows)
    with new_workbook(file, card, options.phrases.title(card)) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        sheet = book.add_worksheet(re.sub(r"[][:*?/\\']", " ", options.phrases("households"))[:31])
        _write_heading(sheet, layout, styles)
        _write_entries(sheet, layout, styles)
        _write_formulas(sheet, layout, formulas, styles)
        _write_lists(book.add_worksheet(excel.LISTS), layout.excel)
        # Without a password: it only keeps a slip of the hand from breaking a formula.
        sheet.protect("", {"format_columns": True, "format_rows": True, "autofilter": True})
    return file.getvalue()


class _SheetLayout:
    """The sheet's columns: the id, the answers, the results, and then the hidden steps."""

    def __init__(self, card: Card, options: ExportOptions) -> None:
        self.card, self.say, self.fields = card, options.phrases, form_fields(card)
        self.last_row = _FIRST_ROW + options.rows - 1
        self.size = options.size and (size_on_card(card, options.size) or options.size)
        opening = [*(options.ids or [FORM_ID]), *filter(None, [self.size])]
        unasked = (name for name in opening if name not in self.fields)
        self.entries = list(dict.fromkeys([*unasked, *self.fields]))
        if self.size and self.size not in self.fields:
            self.fields[self.size] = FormField((size_question(card, self.size, options),))
        self.plan = build_plan(card)
        rules = (*self.plan.steps, *self.plan.outputs, *self._needs())
        tidied = (replace(each, node=tree.rewritten(each.node, _as_trimmed)) for each in rules)
        self.steps = [part for each in tidied for part in split_step(each, excel.fits)]
        readings = [ref.name for cell in self.plan.cells.values() for ref in cell.value]
        computed = [*(each.name for each in self.plan.outputs), _USED, *readings]
        computed = list(dict.fromkeys([*computed, *(each.name for each in self.steps)]))
        self.names = [*self.entries, *computed]
        self.column_of = {name: at for at, name in enumerate(computed, len(self.entries))}
        self.excel = excel.Excel({name: _cell(at) for name, at in self.column_of.items()})

    def formulas(self) -> dict[str, str]:
        """Return each computed column's formula. In an empty row, each gives the empty text."""
        places = self.excel.places
        formulas = {step.name: self.excel.formula(step.node) for step in self.steps}
        for column, cell in self.plan.cells.items():
            entry = _cell(self.entries.index(column))
            formulas[cell.text.name] = excel.text_of(entry)
            formulas[cell.number.name] = excel.number_of(entry, places[cell.text.name])
        used = f'IF(COUNTA({_cell(0)}:{_cell(len(self.entries) - 1)})>0,1,"")'
        gated = {name: f'IF({places[_USED]}="","",{each})' for name, each in formulas.items()}
        return {_USED: used, **gated}

    def wording(self, column: str) -> str:
        if column in self.fields:
            return self.say.question(self.fields[column].questions[0])
        return self.say("id")

    def unneeded(self, column: str) -> str:
        """Name the step that says when a column needs no answer. Not every column has one."""
        return f"unneeded_{self.entries.index(column) + 1}"

    def _needs(self) -> Iterator[NamedNode]:
        card, yes, no = self.card, tree.Const(True), tree.Const(False)
        stops = [
            {step.question.column: step.stopped or no for step in interview_steps(card, index)}
            for index in range(len(card.group_cards))
        ]
        always = {self.size, card.by and card.by.column}
        for column in (name for name in self.fields if name not in always):
            cases = tuple((in_group(at), each.get(column, yes)) for at, each in enumerate(stops))
            node = tree.Cases(cases, no) if card.by else stops[0][column]
            if node != no:
                yield NamedNode(self.unneeded(column), "truth", node)


def _cell(column: int) -> str:
    return f"${xl_col_to_name(column)}{ROW}"


def _as_trimmed(node: tree.Node) -> tree.Node:
    """Trim a list's spellings as Excel's TRIM does, which also shortens spaces between words."""
    if not isinstance(node, tree.OneOf) or not isinstance(node.among[0], str):
        return node
    return replace(
        node, among=tuple(" ".join(str(each).split()) for each in spelling_variants(node.among))
    )


def _check_size(formulas: dict[str, str], columns: int, rows: int) -> None:
    longest = max(len(each.replace(ROW, str(rows + _FIRST_ROW))) for each in formulas.values())
    if columns > _MAX_COLUMNS or longest > excel.MAX_CHARACTERS:
        raise InputError("exports.workbook_too_wide")
    limit = MAX_WORKBOOK_FORMULAS // len(formulas)
    if not 1 <= rows <= limit:
        raise InputError("exports.workbook_rows", limit=limit, rows=rows)


def _write_heading(sheet: Any, layout: _SheetLayout, styles: dict[str, Any]) -> None:
    card, say = layout.card, layout.say
    write_text(sheet, 0, 0, say.title(card), styles["title"])
    note = f"{say('card', fingerprint=card.fingerprint)}. {say('how_sheet')} {say('blank_rule')}"
    sheet.merge_range(1, 0, 1, _NOTE_COLUMNS - 1, "", styles["note"])
    write_text(sheet, 1, 0, note, styles["note"])
    sheet.set_row(1, 15 * math.ceil(len(note) / (19 * _NOTE_COLUMNS)))
    wording = list(map(layout.wording, layout.entries))
    lines = [f"{say('likelihood')} ({line})" for line in card.lines] or [say("likelihood")]
    wording += [say("score"), *lines, say("eligible"), say("asked"), say("unscored")]
    for at, text in enumerate(wording):
        write_text(sheet, _WORDING_ROW, at, text, styles["wording"])
    for at, name in enumerate(layout.names):
        write_text(sheet, _NAME_ROW, at, name, styles["name"])
    sheet.set_row(_WORDING_ROW, 15 * min(8, 1 + math.ceil(max(map(len, wording)) / 16)))
    sheet.set_column(0, len(wording) - 2, 18)
    sheet.set_column(len(wording) - 1, len(wording) - 1, 40)
    sheet.set_column(len(wording), len(layout.names) - 1, None, None, {"hidden": True})
    sheet.freeze_panes(_FIRST_ROW, 1)
    sheet.autofilter(_NAME_ROW, 0, layout.last_row, len(wording) - 1)
    if say.is_right_to_left(card):
        sheet.right_to_left()


def _write_entries(sheet: Any, layout: _SheetLayout, styles: dict[str, Any]) -> None:
    for at, column in enumerate(layout.entries):
        field, cells = layout.fields.get(column), (_FIRST_ROW, at, layout.last_row, at)
        is_number = field and field.is_number
        style = styles["entered_number" if is_number else "entered_text"]
        for row in range(_FIRST_ROW, layout.last_row + 1):
            sheet.write_blank(row, at, None, style)
        if field:
            sheet.data_validation(*cells, _validation(field, _in_first_row(_cell(at)), layout))
        if unneeded := layout.excel.places.get(layout.unneeded(column)):
            rule = {"type": "formula", "criteria": f"={_in_first_row(unneeded)}=TRUE"}
            sheet.conditional_format(*cells, rule | {"format": styles["unneeded"]})


def _in_first_row(cell: str) -> str:
    return cell.replace(ROW, str(_FIRST_ROW + 1))


def _validation(field: FormField, cell: str, layout: _SheetLayout) -> dict[str, str]:
    if not field.is_number:
        labels = [choice.label for choice in field.choices(layout.say)]
        return {"validate": "list", "source": f"={layout.excel.listed(labels)}"}
    message = field.number_help(layout.say)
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


def _write_formulas(
    sheet: Any, layout: _SheetLayout, formulas: dict[str, str], styles: dict[str, Any]
) -> None:
    shown = {each.name: styles.get(each.type, styles["result"]) for each in layout.plan.outputs}
    for name, formula in formulas.items():
        column, pieces, style = layout.column_of[name], formula.split(ROW), shown.get(name)
        for row in range(_FIRST_ROW, layout.last_row + 1):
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
