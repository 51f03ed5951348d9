"""A card's rules as one expression tree. No other place says how a household is scored."""

import math
from collections.abc import Iterable
from itertools import accumulate

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.question import Lookup, Question, Range, Stop
from povcard.core.errors import InputError
from povcard.expressions.tree import (
    NULL,
    AnyOf,
    Branches,
    Call,
    Cases,
    Compare,
    Const,
    IsBlank,
    IsNull,
    Ladder,
    NamedNode,
    Node,
    NumberOf,
    OneOf,
    Ref,
    Rules,
    Sum,
    TextOf,
    ValueType,
)
from povcard.io.cells import cut_threshold, key, stored_forms
from povcard.io.missing_codes import NEGATIVE_CODES, UNANSWERED, UNANSWERED_NUMBER
from povcard.scoring.matching import Key, spellings
from povcard.scoring.problems import Problem, ProblemReason

_ZERO, _ONE = Const(0), Const(1)
_MIN_KNOWN = 3  # answers that prove an interview, since a listing may give one or two


def build_rules(card: Card, empty_cells: bool = True) -> Rules:
    """Return the rules of a card.

    In a data file an empty cell counts as "Does not apply", where the question has that answer and
    the interview took place. A form offers the answer itself, so it passes `empty_cells=False`.
    """
    steps: list[NamedNode] = []
    by_group = []
    for index, group_card in enumerate(card.group_cards):
        prefix = group_prefix(card, index)
        steps += _group_steps(group_card, prefix, empty_cells)
        by_group.append(_group_outputs(group_card, prefix, empty_cells))
    groups = card.group_question
    if groups is None:
        return Rules(tuple(steps), tuple(by_group[0]))
    outputs = [_by_group(versions, groups) for versions in zip(*by_group, strict=True)]
    return Rules((NamedNode("group", "whole", _points_rule(groups)), *steps), tuple(outputs))


def group_prefix(card: Card, index: int) -> str:
    """Return the prefix of a group's steps: points_N, total_N and stop_N, with N from 1."""
    return f"g{index + 1}_" if card.by else ""


def likelihood_columns(lines: Iterable[str]) -> list[str]:
    """Name the output column of each poverty line's likelihood."""
    return ["likelihood", *(f"likelihood_{line}" for line in list(lines)[1:])]


def check_id_names(card: Card, ids: Iterable[str]) -> None:
    """Refuse an id column that has the name of an output column."""
    results = {"score", *likelihood_columns(card.lines), "eligible", "asked", "problem"}
    if clashes := results.intersection(ids):
        raise InputError("scoring.id_named_like_result", name=min(clashes))


def _points_rule(question: Question, empty_cells: bool = True) -> Node:
    """Return the rule for a question's points, which are null for an unknown answer."""
    points = [answer.points for answer in question.answers]
    return _by_answer(question, points, per_unit=True, empty_cells=empty_cells)


def answer_rule(question: Question) -> Node:
    """Return the rule for the index of the answer given. It is null for points per unit."""
    return _by_answer(question, list(range(len(question.answers))), per_unit=False)


def _problem_rule(question: Question) -> Node:
    """Return the rule for the text that says why a question has no points."""
    column = question.column
    text = {reason: Problem(column, reason).text for reason in ProblemReason}
    branches: Branches = [(IsBlank(column), Const(text[ProblemReason.BLANK]))]
    branches += _matches(column, map(key, question.missing_codes), text[ProblemReason.MISSING_CODE])
    return Cases(tuple(branches), Const(text[ProblemReason.UNKNOWN_ANSWER]))


def _by_answer(
    question: Question, values: list[int], per_unit: bool, empty_cells: bool = True
) -> Node:
    column, accepted = question.column, spellings(question)
    rungs = _unit_starts(question) if per_unit else {}
    rungs = rungs or _range_starts(question, values)
    codes = [*question.missing_codes, *(code for code in UNANSWERED if key(code) in accepted)]
    if rungs[-math.inf] is not None and not question.allowed:  # Any low number would earn points.
        may_be_negative = any(-math.inf < start <= 0 for start in rungs)
        codes += [UNANSWERED_NUMBER, *(() if may_be_negative else NEGATIVE_CODES)]
    branches = _matches(column, dict.fromkeys(map(key, codes)), None)
    # A true is also the number 1, which on some cards is the code of No.
    for word, number in (("true", 1.0), ("false", 0.0)):
        if word in accepted and accepted.get(number, accepted[word]) != accepted[word]:
            branches += _matches(column, [word], values[accepted[word]])
    for index, (answer, value) in enumerate(zip(question.answers, values, strict=True)):
        branches += [(IsBlank(column), Const(value))] if answer.blank and empty_cells else []
        branches += _matches(column, (each for each in accepted if accepted[each] == index), value)
    if len(rungs) == 1:
        return _cases(branches, NULL)
    allowed = question.allowed or Range(whole=question.is_count)
    return _cases(branches, within(NumberOf(column), allowed, _ladder(NumberOf(column), rungs)))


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


def _matches(column: str, keys: Iterable[Key], value: int | str | None) -> Branches:
    listed = list(keys)
    return [(among((NumberOf(column), TextOf(column)), listed), Const(value))] if listed else []


def among(cell: tuple[Node, ...], keys: Iterable[Key]) -> Node:
    """Return a test of whether a cell, given as its number and its text, is one of the keys."""
    listed = list(keys)
    numbers = tuple(form for e in listed if isinstance(e, float) for form in stored_forms(e))
    texts = tuple(each for each in listed if isinstance(each, str))
    used = tuple(test for test in (OneOf(cell[0], numbers), OneOf(cell[1], texts)) if test.among)
    return AnyOf(used) if len(used) > 1 else used[0] if used else Const(False)


def _range_starts(question: Question, values: list[int]) -> dict[float, int | None]:
    """Return each range's value under its start, with None where a gap starts."""
    ranges = [pair for pair in zip(question.answers, values, strict=True) if pair[0].is_range]
    rungs: dict[float, int | None] = {-math.inf: None}
    rungs |= {answer.below: None for answer, _ in ranges if answer.below is not None}
    return rungs | {answer.bounds[0]: value for answer, value in ranges}


def _unit_starts(question: Question) -> dict[float, int | None]:
    rule = question.per_unit
    if rule is None:
        return {}
    # A number under the range counts as its start, but a negative count is a code or a mistake.
    floor = 0 if rule.low >= 0 else -math.inf
    return {-math.inf: None, floor: rule.base, **dict(rule.ladder()[1:])}


def _ladder(number: Node, rungs: dict[float, int | None]) -> Ladder:
    starts = sorted(rungs)
    return Ladder(
        number, tuple(map(cut_threshold, starts[1:])), tuple(rungs[start] for start in starts)
    )


def _all_accepting_blanks(group_card: GroupCard, count: int, empty_cells: bool) -> list[int]:
    """Return the numbers of the questions asked among the first `count`, if all take blanks.

    Empty cells there would give a total to an interview that never took place. A card of one
    question is the exception, since a file has no other way to show its blank answer.
    """
    asked = {at: each for at, each in enumerate(group_card.questions[:count], 1) if each.cost > 0}
    possible = empty_cells and group_card.length > 1 and all(e.blank_answer for e in asked.values())
    return list(asked) if possible else []


def _group_steps(group_card: GroupCard, prefix: str, empty_cells: bool) -> list[NamedNode]:
    """Return the steps for one group's points, running totals and stop rules."""
    steps: list[NamedNode] = []

    def add(name: str, type: ValueType, node: Node) -> Ref:
        steps.append(NamedNode(prefix + name, type, node))
        return Ref(prefix + name)

    def given(count: int) -> tuple[Node, ...]:
        return tuple(
            Ref(f"{prefix}given_{at}")
            for at in _all_accepting_blanks(group_card, count, empty_cells)
        )

    last, totals = len(group_card.questions), {}
    ends = [at for at, each in enumerate(group_card.questions, 1) if each.stop or at == last]
    watched = {at for end in ends for at in _all_accepting_blanks(group_card, end, empty_cells)}
    addends: list[Node] = []
    for number, question in enumerate(group_card.questions, 1):
        addends.append(add(f"points_{number}", "whole", _points_rule(question, empty_cells)))
        if number in watched:
            add(f"given_{number}", "truth", _not(IsBlank(question.column)))
        if number in ends:
            total: Node = Sum(tuple(addends))
            if number == last and given(last):
                total = Cases(((AnyOf(given(last)), add("sum", "whole", total)),), NULL)
            totals[number] = add(f"total_{number}", "whole", total)
            addends = [totals[number]]
    # A stop on empty cells alone holds only if later answers show that the interview took place.
    finished: list[Node] = []
    if any(given(number) for number in ends[:-1]):
        finished.append(add("finished", "truth", _not(IsNull(totals[last]))))
        known = [
            add(
                f"known_{at}", "whole", Cases(((IsNull(Ref(f"{prefix}points_{at}")), _ZERO),), _ONE)
            )
            for at, each in enumerate(group_card.questions, 1)
            if each.cost > 0 and not each.blank_answer
        ]
        if len(known) > _MIN_KNOWN:
            enough = Const(max(len(known) // 2, _MIN_KNOWN))
            finished.append(Compare(add("known", "whole", Sum(tuple(known))), ">=", enough))
    for number, question in enumerate(group_card.questions, 1):
        if question.stop:
            met: Node = AnyOf(tuple(test for test, _ in _decisions(question.stop, totals[number])))
            if given(number):
                met = Cases(((AnyOf((*given(number), *finished)), met),), Const(False))
            add(f"stop_{number}", "truth", met)
    return steps


def _not(test: Node) -> Node:
    return Cases(((test, Const(False)),), Const(True))


def _decisions(stop: Stop, total: Node) -> Branches:
    branches: Branches = []
    if stop.eligible_up_to is not None:
        branches.append((Compare(total, "<=", Const(stop.eligible_up_to)), Const(True)))
    if stop.not_eligible_from is not None:
        branches.append((Compare(total, ">=", Const(stop.not_eligible_from)), Const(False)))
    return branches


def _group_outputs(group_card: GroupCard, prefix: str, empty_cells: bool) -> list[NamedNode]:
    """Return one group's outputs. The first stop that is met decides, whatever follows it."""
    total = Ref(f"{prefix}total_{len(group_card.questions)}")
    asked = list(accumulate(int(question.cost > 0) for question in group_card.questions))
    stops = [
        (Ref(f"{prefix}stop_{number}"), Ref(f"{prefix}total_{number}"), question.stop, count)
        for number, (question, count) in enumerate(zip(group_card.questions, asked, strict=True), 1)
        if question.stop
    ]
    decisions: Branches = [(met, _stop_decision(stop, so_far)) for met, so_far, stop, _ in stops]
    if group_card.cutoff is not None:
        last = Stop(eligible_up_to=group_card.cutoff, not_eligible_from=group_card.cutoff + 1)
        decisions += _decisions(last, total)
    likelihoods = [
        _cases(
            [(met, _look_up(so_far, stop.lookup[line])) for met, so_far, stop, _ in stops],
            _look_up(total, lookup),
        )
        for line, lookup in enumerate(group_card.lookup)
    ]
    counts: Branches = [(met, Const(count)) for met, _, _, count in stops]
    return [
        NamedNode("score", "whole", _cases([(met, NULL) for met, *_ in stops], total)),
        *(
            NamedNode(name, "fraction", node)
            for name, node in zip(
                likelihood_columns(group_card.lines), likelihoods or [NULL], strict=True
            )
        ),
        NamedNode("eligible", "truth", _cases(decisions, NULL)),
        NamedNode("asked", "whole", _cases([*counts, (IsNull(total), NULL)], Const(asked[-1]))),
        NamedNode(
            "problem", "text", _cases(_problem_branches(group_card, prefix, empty_cells), NULL)
        ),
    ]


def _stop_decision(stop: Stop, total: Node) -> Node:
    """Return whether an interview that has met this stop is eligible."""
    *earlier, (_, last) = _decisions(stop, total)
    return _cases(earlier, last)


def _problem_branches(group_card: GroupCard, prefix: str, empty_cells: bool) -> Branches:
    branches: Branches = []
    for number, question in enumerate(group_card.questions, 1):
        branches.append((IsNull(Ref(f"{prefix}points_{number}")), _problem_rule(question)))
        branches += [(Ref(f"{prefix}stop_{number}"), NULL)] if question.stop else []
    if asked := _all_accepting_blanks(group_card, last := len(group_card.questions), empty_cells):
        problem = Problem(group_card.questions[asked[0] - 1].column, ProblemReason.BLANK)
        branches.append((IsNull(Ref(f"{prefix}total_{last}")), Const(problem.text)))
    return branches


def _look_up(total: Node, lookup: Lookup) -> Node:
    return Ladder(total, lookup.scores[1:], lookup.likelihoods)


def _cases(branches: Branches, otherwise: Node) -> Node:
    return Cases(tuple(branches), otherwise) if branches else otherwise


def _by_group(versions: tuple[NamedNode, ...], groups: Question) -> NamedNode:
    branches = tuple(
        (Compare(Ref("group"), "=", Const(index)), version.node)
        for index, version in enumerate(versions)
    )
    name, kind = versions[0].name, versions[0].type
    return NamedNode(
        name, kind, Cases(branches, _problem_rule(groups) if name == "problem" else NULL)
    )
