"""The numbers that a form's fields accept, so that a slip is caught during the interview."""

import math
from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from povcard.card.formula import CHOICES, natural_kind, parse
from povcard.card.question import Question
from povcard.card.values import Range
from povcard.exports.interview import FormField
from povcard.expressions import to_xpath as xpath

_LARGE = 1_000_000  # ODK Collect takes only nine digits for an integer.


def number_row(field: FormField, is_never_zero: bool) -> dict[str, str]:
    """Return the type and the constraint of a field of numbers."""
    tests = [f". {sign} {xpath.literal(at)}" for sign, at in field.comparisons]
    tests += [". != 0"] if is_never_zero else []
    integer = field.whole and max(_cuts(field.questions), default=0) < _LARGE
    tests += [". = int(.)"] if field.whole and not integer else []
    codes = [f". = {xpath.literal(code)}" for code in other_numbers(field)]
    constraint = " or ".join([" and ".join(tests), *codes]) if tests else ""
    return {"type": "integer" if integer else "decimal", "constraint": constraint}


def other_numbers(field: FormField) -> list[float]:
    """Return the codes that a field of numbers takes, whatever its limits."""
    least, _, most = field.limits
    # An expression may give a meaning to a code that lies outside its column's range.
    also = (
        at for e in field.questions if e.coefficient == 0 and e.allowed for at in e.allowed.also
    )
    return [*field.number_codes, *(at for at in also if not least <= at <= most)]


def _cuts(questions: Iterable[Question]) -> Iterator[float]:
    for question in questions:
        yield from [question.per_unit.high] if question.per_unit else []
        yield from (at for each in question.answers for at in each.bounds if math.isfinite(at))
        yield from [question.allowed.most or 0] if question.is_term and question.allowed else []


def within_limits(question: Question, limits: Sequence[Range]) -> Question:
    """Return a question on a number that accepts only what all of these ranges hold too."""
    if question.kind != "number" or not limits:
        return question
    own = question.allowed or Range(whole=FormField((question,)).whole)
    lows, highs = zip(*(each.bounds for each in (own, *limits)), strict=True)
    least, most = (at if math.isfinite(at) else None for at in (max(lows), min(highs)))
    whole = any(each.whole for each in (own, *limits))
    allowed = own.model_copy(update={"least": least, "most": most, "whole": whole})
    return question.model_copy(update={"allowed": allowed})


def for_expressions(question: Question, users: Iterable[Question]) -> tuple[Question, bool]:
    """Limit a number to what its `users` can compute with, and say whether 0 must be refused."""
    column, limits, is_never_zero = question.column, list[Range](), False
    for user in users:
        limits += filter(None, [user.source_ranges.get(column)])
        for part, operand in _partial_functions(user):
            if _is_foreseen(user, part, operand) and operand.name == column:
                limits += [Range(least=0)] if isinstance(part, exp.Ln | exp.Sqrt) else []
                is_never_zero |= not isinstance(part, exp.Sqrt)
    question = within_limits(question, limits)
    field = FormField((question,))
    if question.kind != "number" or field.limits[0] > 0:
        return question, False
    if is_never_zero and field.whole and field.limits[0] == 0:
        return within_limits(question, [Range(least=1)]), False
    return question, is_never_zero


def may_have_no_points(question: Question, numbers: Iterable[str]) -> bool:
    """Return whether answers that are each within their limits can leave a question no points.

    `numbers` are the columns that are typed in as numbers, since only they have such limits.
    """
    limited = set(numbers)
    if not all(
        _is_foreseen(question, part, operand) and operand.name in limited
        for part, operand in _partial_functions(question)
    ):
        return True
    if question.is_term:
        return question.allowed is not None
    return natural_kind(parse(question.expression or "").tree) not in ("truth", "text")


def _partial_functions(question: Question) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Yield each function that has no value for some numbers, and the operand that decides it."""
    for part in parse(question.expression or "").tree.walk():
        if isinstance(part, exp.Ln | exp.Sqrt) or (
            isinstance(part, exp.Pow) and not _is_count(part.expression)
        ):
            operand = part.this.unnest()
        elif isinstance(part, exp.Div | exp.Mod):
            operand = part.expression.unnest()
        else:
            continue
        if operand.find(exp.Column):
            yield part, operand


def _is_count(number: exp.Expr) -> bool:
    return isinstance(number, exp.Literal) and number.name.isdigit()


def _is_foreseen(question: Question, part: exp.Expr, operand: exp.Expr) -> bool:
    """Return whether one column alone decides that a function leaves the question no value."""
    is_rescued = question.blank_answer or part.find_ancestor(*CHOICES, exp.Connector, exp.Is)
    return isinstance(operand, exp.Column) and not isinstance(part, exp.Pow) and not is_rescued
