"""A card's rules as one expression tree. No other place says how a household is scored."""

from collections.abc import Iterable

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.question import Question, Stop
from povcard.card.scale import Scale
from povcard.core.errors import InputError
from povcard.expressions.tree import (
    NULL,
    AnyOf,
    Branches,
    Cases,
    Compare,
    Const,
    IsBlank,
    IsNull,
    NamedNode,
    Node,
    Ref,
    Rules,
    Sum,
    ValueType,
    cases,
)
from povcard.scoring.problems import Problem, ProblemReason
from povcard.scoring.question_rules import points_rule, problem_rule
from povcard.scoring.score_rules import (
    band_rule,
    decision_branches,
    likelihood_rule,
    predicted_rule,
    rounded,
    score_type,
)

_ZERO, _ONE = Const(0), Const(1)
_MIN_KNOWN = 3  # answers that prove an interview, since a listing may give one or two


def build_rules(card: Card, empty_cells: bool = True) -> Rules:
    """Return the rules of a card.

    In a data file an empty cell counts as "Does not apply", where the question has that answer and
    the interview took place. A form offers the answer itself, so it passes `empty_cells=False`.
    """
    steps: list[NamedNode] = []
    by_group, scale = [], card.scale
    for index, group_card in enumerate(card.group_cards):
        prefix = group_prefix(card, index)
        steps += _group_steps(group_card, prefix, empty_cells, scale)
        by_group.append(_group_outputs(group_card, prefix, empty_cells, scale))
    groups = card.group_question
    if groups is None:
        return Rules(tuple(steps), tuple(by_group[0]))
    outputs = [_by_group(versions, groups) for versions in zip(*by_group, strict=True)]
    return Rules((NamedNode("group", "whole", points_rule(groups)), *steps), tuple(outputs))


def group_prefix(card: Card, index: int) -> str:
    """Return the prefix of a group's steps: points_N, total_N and stop_N, with N from 1."""
    return f"g{index + 1}_" if card.by else ""


def likelihood_columns(lines: Iterable[str]) -> list[str]:
    """Name the output column of each poverty line's likelihood."""
    return ["likelihood", *(f"likelihood_{line}" for line in list(lines)[1:])]


def output_columns(card: Card) -> list[str]:
    """Name the columns of a card's results, in order."""
    extras = ["predicted"] * bool(card.predicts) + ["band"] * card.has_bands
    return ["score", *extras, *likelihood_columns(card.lines), "eligible", "asked", "problem"]


def check_id_names(card: Card, ids: Iterable[str]) -> None:
    """Refuse an id column that has the name of an output column."""
    if clashes := set(output_columns(card)).intersection(ids):
        raise InputError("scoring.id_named_like_result", name=min(clashes))


def _all_accepting_blanks(group_card: GroupCard, count: int, empty_cells: bool) -> list[int]:
    """Return the numbers of the questions asked among the first `count`, if all take blanks.

    Empty cells there would give a total to an interview that never took place. A card of one
    question is the exception, since a file has no other way to show its blank answer.
    """
    asked = {at: each for at, each in enumerate(group_card.questions[:count], 1) if each.cost > 0}
    possible = empty_cells and group_card.length > 1 and all(e.blank_answer for e in asked.values())
    return list(asked) if possible else []


def _group_steps(
    group_card: GroupCard, prefix: str, empty_cells: bool, scale: Scale
) -> list[NamedNode]:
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
    points = score_type(scale)
    constant = group_card.constant if scale.whole else float(group_card.constant)
    addends: list[Node] = [Const(constant)] if constant else []
    for number, question in enumerate(group_card.questions, 1):
        rule = points_rule(question, empty_cells, scale.whole)
        addends.append(add(f"points_{number}", points, rule))
        if number in watched:
            add(f"given_{number}", "truth", _not(IsBlank(question.column)))
        if number in ends:
            total: Node = Sum(tuple(addends))
            if not scale.whole:
                total = rounded(add("unrounded", points, total), scale)
            if number == last and given(last):
                total = Cases(((AnyOf(given(last)), add("sum", points, total)),), NULL)
            totals[number] = add(f"total_{number}", points, total)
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


def _group_outputs(
    group_card: GroupCard, prefix: str, empty_cells: bool, scale: Scale
) -> list[NamedNode]:
    """Return one group's outputs. The first stop that is met decides, whatever follows it."""
    total = Ref(f"{prefix}total_{len(group_card.questions)}")
    asked = group_card.asked_so_far
    stops = [
        (Ref(f"{prefix}stop_{number}"), Ref(f"{prefix}total_{number}"), question.stop, count)
        for number, (question, count) in enumerate(zip(group_card.questions, asked, strict=True), 1)
        if question.stop
    ]
    decisions: Branches = [(met, _stop_decision(stop, so_far)) for met, so_far, stop, _ in stops]
    if group_card.cutoff is not None:
        decisions += decision_branches(total, group_card.cutoff, scale)
    likelihoods = [
        cases(
            [
                (met, likelihood_rule(so_far, stop.lookup[line], scale))
                for met, so_far, stop, _ in stops
            ],
            likelihood_rule(total, lookup, scale),
        )
        for line, lookup in enumerate(group_card.lookup)
    ]
    counts: Branches = [(met, Const(count)) for met, _, _, count in stops]
    extras = []
    if scale.predicts:
        unrounded = total if scale.whole else Ref(f"{prefix}unrounded")
        extras.append(NamedNode("predicted", "fraction", predicted_rule(total, unrounded, scale)))
    if group_card.bands:
        extras.append(NamedNode("band", "text", band_rule(total, group_card.bands, scale)))
    return [
        NamedNode("score", score_type(scale), cases([(met, NULL) for met, *_ in stops], total)),
        *extras,
        *(
            NamedNode(name, "fraction", node)
            for name, node in zip(
                likelihood_columns(group_card.lines), likelihoods or [NULL], strict=True
            )
        ),
        NamedNode("eligible", "truth", cases(decisions, NULL)),
        NamedNode("asked", "whole", cases([*counts, (IsNull(total), NULL)], Const(asked[-1]))),
        NamedNode(
            "problem", "text", cases(_problem_branches(group_card, prefix, empty_cells), NULL)
        ),
    ]


def _stop_decision(stop: Stop, total: Node) -> Node:
    """Return whether an interview that has met this stop is eligible."""
    *earlier, (_, last) = _decisions(stop, total)
    return cases(earlier, last)


def _problem_branches(group_card: GroupCard, prefix: str, empty_cells: bool) -> Branches:
    branches: Branches = []
    for number, question in enumerate(group_card.questions, 1):
        branches.append((IsNull(Ref(f"{prefix}points_{number}")), problem_rule(question)))
        branches += [(Ref(f"{prefix}stop_{number}"), NULL)] if question.stop else []
    if asked := _all_accepting_blanks(group_card, last := len(group_card.questions), empty_cells):
        problem = Problem(group_card.questions[asked[0] - 1].column, ProblemReason.BLANK)
        branches.append((IsNull(Ref(f"{prefix}total_{last}")), Const(problem.text)))
    return branches


def _by_group(versions: tuple[NamedNode, ...], groups: Question) -> NamedNode:
    branches = tuple(
        (Compare(Ref("group"), "=", Const(index)), version.node)
        for index, version in enumerate(versions)
    )
    name, kind = versions[0].name, versions[0].type
    return NamedNode(
        name, kind, Cases(branches, problem_rule(groups) if name == "problem" else NULL)
    )
