"""The points that given answers earn, as the scorer computes them, for the tables on paper."""

import math
from collections.abc import Sequence

import polars as pl
from sqlglot import exp

from povcard.card.formula import parse
from povcard.card.question import Question
from povcard.card.values import Range
from povcard.exports.paper.items import PageItem
from povcard.expressions.to_polars import to_polars
from povcard.io.cells import key
from povcard.scoring.deriving import derive
from povcard.scoring.question_rules import points_rule

MAX_TABLE_STEPS = 30
_FIRST_COUNTS = 15  # are tabulated, of a count that has no near end
_LOW_COUNT = 2  # A number whose least is higher is an age or an amount.


def points_for(item: PageItem, column: str, cells: Sequence[str | None]) -> list[float | None]:
    """Return the item's points for each cell of the one column that its steps read."""
    frame = pl.DataFrame({column: cells}, {column: pl.String})
    by_step = [_points(each.question, frame) for each in item.steps]
    rows = ([each[at] for each in by_step] for at in range(len(cells)))
    return [None if None in row else sum(row) for row in rows]


def tabulated_numbers(fact: Question, terms: Sequence[Question]) -> list[float]:
    """Return the answers to list: all of a small count's, or the first if they need a logarithm."""
    allowed = fact.allowed or Range()
    least, most = allowed.bounds
    if fact.is_count and most - least <= MAX_TABLE_STEPS:
        return [*range(math.ceil(least), math.floor(most) + 1)]
    if matched := matched_numbers(fact, terms):
        return matched
    may_be_count = fact.is_count or most == math.inf
    if may_be_count and least <= _LOW_COUNT and any(map(_needs_logarithm, terms)):
        return [*range(math.ceil(max(least, 0)), math.floor(min(most, _FIRST_COUNTS)) + 1)]
    return []


def matched_numbers(fact: Question, terms: Sequence[Question]) -> list[float]:
    """Return the codes that the terms test, as in `region = 2`, if that is all that they do."""
    formulas = [parse(each.expression) for each in terms if each.expression]
    if len(formulas) < len(terms) or any(each.is_amount(fact.column) for each in formulas):
        return []
    tested = {key(value) for each in formulas for value in each.tested(fact.column)}
    return sorted(each for each in tested if isinstance(each, float))


def _needs_logarithm(term: Question) -> bool:
    return term.formula is not None and term.formula.tree.find(exp.Ln) is not None


def _points(question: Question, frame: pl.DataFrame) -> list[float]:
    """Return a question's points in each row. They are None where it has none."""
    if question.is_derived_term:
        value = derive(
            parse(question.expression or ""), frame, None, question, question.missing_codes
        )
        frame = value.alias(question.column).to_frame()
    rule = to_polars(points_rule(question, whole=False), frame.schema)
    return frame.with_columns(rule.alias(question.column))[question.column].to_list()
