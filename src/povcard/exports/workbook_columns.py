"""The columns of the workbook, and the formula of each one that is computed."""

from collections.abc import Iterator
from dataclasses import replace

from xlsxwriter.utility import xl_col_to_name

from povcard.card.card import Card
from povcard.card.form_names import FORM_ID
from povcard.exports.interview import FormField, form_fields, in_group, interview_steps
from povcard.exports.live_rules import (
    cell_steps,
    derived_terms,
    term_steps,
    with_band_names,
)
from povcard.exports.options import ExportOptions
from povcard.exports.size import size_on_card, size_question
from povcard.expressions import to_excel as excel
from povcard.expressions import tree
from povcard.expressions.merging import inlined
from povcard.expressions.plan import spelling_variants
from povcard.expressions.splitting import split_step
from povcard.expressions.tree import NamedNode
from povcard.scoring.facts import NO_CHOICE, OTHER, source_fact
from povcard.scoring.formula_compiler import interview_columns, sources_of
from povcard.scoring.plan import build_plan

FIRST_ROW = 4
_USED = "row_used"
# Under its bare name, a step such as `group` could be read as a household's answer.
_OWN = "povcard_{}"


class SheetLayout:
    """The sheet's columns: the id, the answers, the results, and then the hidden steps."""

    def __init__(self, card: Card, options: ExportOptions) -> None:
        self.card, self.say, self.fields = card, options.phrases, form_fields(card)
        self.last_row = FIRST_ROW + options.rows - 1
        self.size = options.size and (size_on_card(card, options.size) or options.size)
        opening = [*(options.ids or [FORM_ID]), *filter(None, [self.size])]
        unasked = (name for name in opening if name not in self.fields)
        self.entries = list(dict.fromkeys([*unasked, *self.fields]))
        self.terms = terms = derived_terms(card)
        plan = build_plan(with_band_names(card, self.say), sources_of(terms))
        self.multiple = {e for e in sources_of(terms) if source_fact(card, e).is_multiple}
        self.outputs = plan.outputs
        self.read = {name: cell for name, cell in plan.cells.items() if name in self.fields}
        if self.size and self.size not in self.fields:
            self.fields[self.size] = FormField((size_question(card, self.size, options),))
        deriving = term_steps(terms, plan.cells, interview_columns(card, terms))
        deriving = inlined(deriving, cell_steps(plan.cells), excel.fits)
        rules = (*deriving, *plan.steps, *plan.outputs, *self._needs())
        tidied = (replace(each, node=tree.rewritten(each.node, _as_trimmed)) for each in rules)
        self.steps = [part for each in tidied for part in split_step(each, excel.fits)]
        results = [each.name for each in self.outputs]
        hidden = [_USED, *(ref.name for cell in self.read.values() for ref in cell.value)]
        hidden += [each.name for each in self.steps if each.name not in results]
        asked = {name.lower() for name in self.entries}
        shown = (_OWN.format(name) if name.lower() in asked else name for name in results)
        self.names = [*self.entries, *shown, *map(_OWN.format, hidden)]
        self.column_of = {name: at for at, name in enumerate(results + hidden, len(self.entries))}
        self.excel = excel.Excel({name: cell_in_row(at) for name, at in self.column_of.items()})

    def formulas(self) -> dict[str, str]:
        """Return each computed column's formula. In an empty row, each gives the empty text."""
        places = self.excel.places
        formulas = {step.name: self.excel.formula(step.node) for step in self.steps}
        for column, cell in self.read.items():
            entry = cell_in_row(self.entries.index(column))
            text = excel.text_of(entry)
            if column in self.multiple:
                text = f'IF({text}="{OTHER}","{NO_CHOICE}",{text})'
            formulas[cell.text.name] = text
            formulas[cell.number.name] = excel.number_of(entry, places[cell.text.name])
        used = f'IF(COUNTA({cell_in_row(0)}:{cell_in_row(len(self.entries) - 1)})>0,1,"")'
        gated = {name: f'IF({places[_USED]}="","",{each})' for name, each in formulas.items()}
        return {_USED: used, **gated}

    def wording(self, column: str) -> str:
        """Return the heading of a column that is filled in."""
        if column in self.fields:
            return self.say.question(self.fields[column].questions[0])
        return self.say("id")

    def unneeded(self, column: str) -> str:
        """Name the step that says when a column needs no answer. Not every column has one."""
        return f"unneeded_{self.entries.index(column) + 1}"

    def _needs(self) -> Iterator[NamedNode]:
        card, yes, no = self.card, tree.Const(True), tree.Const(False)
        stops = [_stops_before(card, index) for index in range(len(card.group_cards))]
        always = {self.size, card.by and card.by.column}
        for column in (name for name in self.fields if name not in always):
            cases = tuple((in_group(at), each.get(column, yes)) for at, each in enumerate(stops))
            node = tree.Cases(cases, no) if card.by else stops[0][column]
            if node != no:
                yield NamedNode(self.unneeded(column), "truth", node)


def cell_in_row(column: int) -> str:
    """Return the address of a column's cell in any household's row."""
    return f"${xl_col_to_name(column)}{excel.ROW}"


def _stops_before(card: Card, index: int) -> dict[str, tree.Node]:
    """Return, for each column that a group is asked, whether its interview has ended by then."""
    return {
        column: step.stopped or tree.Const(False)
        for step in interview_steps(card, index)
        for column in step.question.asked_columns
    }


def _as_trimmed(node: tree.Node) -> tree.Node:
    """Trim a list's spellings as Excel's TRIM does, which also shortens spaces between words."""
    if not isinstance(node, tree.OneOf) or not isinstance(node.among[0], str):
        return node
    texts = map(str, spelling_variants(node.among))
    # A lone space stands for an expression's empty text, and must not become null.
    return replace(node, among=tuple(" ".join(each.split()) or each for each in texts))
