"""The rules that give one question its points, or say why it has none."""

import math
from collections.abc import Iterable

from povcard.card.question import Question
from povcard.card.values import Range
from povcard.expressions.tree import (
    NULL,
    AnyOf,
    Branches,
    Call,
    Cases,
    Compare,
    Const,
    IsBlank,
    Ladder,
    Node,
    NumberOf,
    OneOf,
    TextOf,
    cases,
)
from povcard.io.cells import NO_WORDS, YES_WORDS, Scalar, cut_threshold, key, stored_forms
from povcard.io.missing_codes import NEGATIVE_CODES, UNANSWERED, UNANSWERED_NUMBER
from povcard.scoring.matching import Key, spellings
from povcard.scoring.problems import Problem, ProblemReason

Rungs = dict[float, float | None]  # the value from each number on, which is None in a gap


def points_rule(question: Question, empty_cells: bool = True, whole: bool = True) -> Node:
    """Return the rule for a question's points, which are null for an unknown answer.

    Unless the card's scores are `whole`, all points are floats, so that engines see one type.
    """
    number_type = int if whole else float
    points: list[float] = [number_type(answer.points) for answer in question.answers]
    if question.coefficient is not None:
        return _term_rule(question, float(question.coefficient), points, empty_cells)
    units = {at: e if e is None else number_type(e) for at, e in _unit_starts(question).items()}
    return _by_answer(question, points, units, empty_cells)


def answer_rule(question: Question) -> Node:
    """Return the rule for the index of the answer given. It is null for points per unit."""
    return _by_answer(question, list(range(len(question.answers))), {})


def problem_rule(question: Question) -> Node:
    """Return the rule for the text that says why a question has no points."""
    column = question.column
    text = {reason: Problem(column, reason).text for reason in ProblemReason}
    branches: Branches = [(IsBlank(column), Const(text[ProblemReason.BLANK]))]
    branches += _matches(column, map(key, question.missing_codes), text[ProblemReason.MISSING_CODE])
    return Cases(tuple(branches), Const(text[ProblemReason.UNKNOWN_ANSWER]))


def _by_answer(
    question: Question, values: list[float], units: Rungs, empty_cells: bool = True
) -> Node:
    rungs = units or _range_starts(question, values)
    codes: list[Scalar] = []
    if rungs[-math.inf] is not None and not question.allowed:  # Any low number would earn points.
        may_be_negative = any(-math.inf < start <= 0 for start in rungs)
        codes += [UNANSWERED_NUMBER, *(() if may_be_negative else NEGATIVE_CODES)]
    branches = _listed_answers(question, values, codes, empty_cells)
    if len(rungs) == 1:
        return cases(branches, NULL)
    number, allowed = NumberOf(question.column), question.allowed or Range(whole=question.is_count)
    return cases(branches, within(number, allowed, _ladder(number, rungs)))


def _term_rule(
    question: Question, coefficient: float, values: list[float], empty_cells: bool
) -> Node:
    """Return the rule for a coefficient times a number. A yes counts as 1, and a no as 0."""
    column, number = question.column, NumberOf(question.column)
    allowed = question.allowed or Range(whole=question.is_count)
    # An expression checks its own columns, and may well come to -9.
    takes_codes = allowed.least is None and not question.expression
    codes = [UNANSWERED_NUMBER, *NEGATIVE_CODES] if takes_codes else []
    branches = _listed_answers(question, values, codes, empty_cells)
    if not question.expression and (not question.allowed or allowed.bounds == (0, 1)):
        branches += _matches(column, YES_WORDS, coefficient) + _matches(column, NO_WORDS, 0.0)
    return cases(branches, within(number, allowed, Call("*", (Const(coefficient), number))))


def _listed_answers(
    question: Question, values: list[float], more_codes: Iterable[Scalar], empty_cells: bool
) -> Branches:
    """Return the branches for missing codes, and then for each answer's spellings and blanks."""
    column, accepted = question.column, spellings(question)
    codes = [*question.missing_codes, *(code for code in UNANSWERED if key(code) in accepted)]
    branches = _matches(column, dict.fromkeys(map(key, [*codes, *more_codes])), None)
    # A true is also the number 1, which on some cards is the code of No.
    for word, number in (("true", 1.0), ("false", 0.0)):
        if word in accepted and accepted.get(number, accepted[word]) != accepted[word]:
            branches += _matches(column, [word], values[accepted[word]])
    for index, (answer, value) in enumerate(zip(question.answers, values, strict=True)):
        branches += [(IsBlank(column), Const(value))] if answer.blank and empty_cells else []
        branches += _matches(column, (each for each in accepted if accepted[each] == index), value)
    return branches


def within(number: Node, allowed: Range, value: Node, otherwise: Node = NULL) -> Node:
    """Return `value` where the number is in the range, and `otherwise` elsewhere."""
    tests: list[Node] = []
    if allowed.whole:
        tests.append(Compare(number, "=", Call("floor", (number,))))
    if allowed.most is not None:
        tests.append(Compare(number, "<=", Const(-cut_threshold(-allowed.most))))
    if allowed.least is not None:
        tests.append(Compare(number, ">=", Const(cut_threshold(allowed.least))))
    for test in tests:
        value = Cases(((test, value),), otherwise)
    return value


def _matches(column: str, keys: Iterable[Key], value: float | str | None) -> Branches:
    listed = list(keys)
    return [(among((NumberOf(column), TextOf(column)), listed), Const(value))] if listed else []


def among(cell: tuple[Node, ...], keys: Iterable[Key]) -> Node:
    """Return a test of whether a cell, given as its number and its text, is one of the keys."""
    listed = list(keys)
    numbers = tuple(form for e in listed if isinstance(e, float) for form in stored_forms(e))
    texts = tuple(each for each in listed if isinstance(each, str))
    used = tuple(test for test in (OneOf(cell[0], numbers), OneOf(cell[1], texts)) if test.among)
    return AnyOf(used) if len(used) > 1 else used[0] if used else Const(False)


def _range_starts(question: Question, values: list[float]) -> Rungs:
    """Return each range's value under its start, with None where a gap starts."""
    ranges = [pair for pair in zip(question.answers, values, strict=True) if pair[0].is_range]
    rungs: Rungs = {-math.inf: None}
    rungs |= {answer.below: None for answer, _ in ranges if answer.below is not None}
    return rungs | {answer.bounds[0]: value for answer, value in ranges}


def _unit_starts(question: Question) -> Rungs:
    rule = question.per_unit
    if rule is None:
        return {}
    # A number under the range counts as its start, but a negative count is a code or a mistake.
    floor = 0 if rule.low >= 0 else -math.inf
    return {-math.inf: None, floor: rule.base, **dict(rule.ladder()[1:])}


def _ladder(number: Node, rungs: Rungs) -> Ladder:
    starts = sorted(rungs)
    return Ladder(
        number, tuple(map(cut_threshold, starts[1:])), tuple(rungs[start] for start in starts)
    )
