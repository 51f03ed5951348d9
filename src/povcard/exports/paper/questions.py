"""An item of the page as it is printed: its answers, its formula, its table and its limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from povcard.card.labels import limits_label
from povcard.card.question import PerUnit, Question, Stop
from povcard.exports.paper.answers import AnswerRow, answer_rows
from povcard.exports.paper.formulas import formula_text
from povcard.exports.paper.items import PageItem
from povcard.exports.paper.numbers import PrintedScale
from povcard.exports.paper.points import (
    MAX_TABLE_STEPS,
    matched_numbers,
    points_for,
    tabulated_numbers,
)
from povcard.exports.phrases import Phrases

Table = list[tuple[str, str]]  # answers, each with its points

_MAX_ROWS_IN_A_COLUMN = 24
_HINT_START = re.compile(r"\n|(?<=\?)\s+(?=\[)")


@dataclass(frozen=True)
class PrintedQuestion:
    """An item with the text of its answers, its points, its limits and its stop rules."""

    item: PageItem
    label: str
    hint: str
    """The instructions to the enumerator that follow the question in its wording."""
    rows: list[AnswerRow]
    rule: str
    """Points per unit, in words."""
    units: Table
    formula: str
    table: Table
    """What the formula gives for each of the usual answers."""
    limits: str
    stop: list[str]

    @property
    def is_wide(self) -> bool:
        """Whether it has so many answers that they are set in columns across the page."""
        return len(self.rows) > _MAX_ROWS_IN_A_COLUMN

    @property
    def pair_ems(self) -> float:
        """The width that an answer and its points need in the table."""
        return round(0.56 * max((len(a + b) for a, b in self.table), default=0) + 0.4, 1)

    @property
    def has_answer_box(self) -> bool:
        """Whether its number must be written down, for a formula to use."""
        return self.item.is_typed and bool(self.item.terms or self.item.readers)


def printed_questions(items: Sequence[PageItem], printed: PrintedScale) -> list[PrintedQuestion]:
    """Word a group's items."""
    say, found = printed.say, []
    for item in items:
        question, rule = item.question, item.question.per_unit
        formula, table = _term_texts(item, items, printed)
        label, hint = _split_wording(_label(item, say).strip())
        found.append(
            PrintedQuestion(
                item=item,
                label=label,
                hint=hint,
                rows=answer_rows(item, printed),
                rule=say.per_unit(rule) if rule else "",
                units=_units(rule, question.whole, printed) if rule else [],
                formula=formula,
                table=table,
                limits="" if item.is_yes_no else limits_label(question, say),
                stop=_stop(question.stop, say),
            )
        )
    return found


def _label(item: PageItem, say: Phrases) -> str:
    """Word an item. A term that is named only by its SQL says more in its formula."""
    question = item.question
    is_unnamed = question.label is None and question.column == question.expression
    return say("computed") if item.is_computed and is_unnamed else say.question(question)


def _split_wording(wording: str) -> tuple[str, str]:
    """Part a question from its instructions, which are on further lines or in square brackets."""
    label, *hint = _HINT_START.split(wording, maxsplit=1)
    return label, "".join(hint).strip()


def _term_texts(
    item: PageItem, items: Sequence[PageItem], printed: PrintedScale
) -> tuple[str, Table]:
    """Return the formula of an item's terms and, for one small count or code, their table."""
    if not item.terms or not (item.is_typed or item.is_computed):
        return "", []
    asked = {e.question.column: (at, e) for at, e in enumerate(items, 1) if not e.is_computed}
    formula = formula_text(item.terms, {name: at for name, (at, _) in asked.items()}, printed)
    columns = item.question.asked_columns
    if len(columns) != 1 or not (fact := asked[columns[0]][1]).is_typed:
        return formula, []
    table = _term_table(item, fact.question, printed)
    is_whole_story = table and matched_numbers(fact.question, item.terms) and not item.is_computed
    return "" if is_whole_story else formula, table


def _term_table(item: PageItem, fact: Question, printed: PrintedScale) -> Table:
    numbers = tabulated_numbers(fact, item.terms)
    labels = [printed.number(each) for each in numbers]
    if numbers and numbers == matched_numbers(fact, item.terms):
        # Every other number earns the same. One that is allowed stands for them all.
        near = (each + step for each in numbers for step in (1, -1))
        others = [each for each in near if each not in numbers]
        numbers, labels = numbers + others, labels + [printed.say("other")] * len(others)
    points = points_for(item, fact.column, list(map(str, numbers))) if numbers else []
    pairs = zip(labels, points, strict=True)
    return list({label: printed.points(e) for label, e in pairs if e is not None}.items())


def _units(rule: PerUnit, whole: bool, printed: PrintedScale) -> Table:
    """List points per unit as a table, if it is short, so that enumerators need not multiply."""
    if rule.units > MAX_TABLE_STEPS:
        return []
    starts, points = zip(*rule.ladder(), strict=True)
    labels = [f"\u2265{printed.number(start)}" for start in starts]
    labels[0] = f"<{printed.number(starts[1])}"
    if whole and rule.step % 1 == 0 and rule.low % 1 == 0:
        labels[:-1] = (printed.span(a, b - 1) for a, b in pairwise(starts))
        labels[0] = f"\u2264{printed.number(starts[1] - 1)}" if rule.low else labels[0]
    return list(zip(labels, map(printed.points, points), strict=True))


def _stop(stop: Stop | None, say: Phrases) -> list[str]:
    rules = []
    if stop and stop.eligible_up_to is not None:
        rules.append(say("stop_eligible", high=stop.eligible_up_to))
    if stop and stop.not_eligible_from is not None:
        rules.append(say("stop_not_eligible", low=stop.not_eligible_from))
    return rules
