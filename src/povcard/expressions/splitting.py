"""Rules cut into more steps, for the formats in which a formula can only be so long."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from povcard.expressions.tree import Cases, Compare, Const, Ladder, NamedNode, Node, Ref


def split_step(step: NamedNode, fits: Callable[[Node], bool]) -> list[NamedNode]:
    """The step, after any further steps that now hold its parts."""
    parts: list[NamedNode] = []
    numbers = count(1)

    def hoisted(node: Node) -> Node:
        if isinstance(node, Const | Ref):
            return node
        inner = shortened(node)
        parts.append(NamedNode(f"{step.name}_part_{next(numbers)}", step.type, inner))
        return Ref(parts[-1].name)

    def shortened(node: Node) -> Node:
        if fits(node) or not isinstance(node, Cases | Ladder):
            return node
        cases = node if isinstance(node, Cases) else _halved(node)
        kept = max(1, sum(1 for _ in _fitting(cases, fits)))
        rest = Cases(cases.branches[kept:], cases.otherwise)
        head = Cases(cases.branches[:kept], hoisted(rest if rest.branches else cases.otherwise))
        if fits(head):
            return head
        return Cases(tuple((test, hoisted(value)) for test, value in head.branches), head.otherwise)

    whole = shortened(step.node)
    return [*parts, replace(step, node=whole)]


def _fitting(cases: Cases, fits: Callable[[Node], bool]) -> Iterator[int]:
    for kept in range(1, len(cases.branches) + 1):
        if not fits(Cases(cases.branches[:kept], Ref(""))):
            return
        yield kept


def _halved(ladder: Ladder) -> Cases:
    middle = len(ladder.edges) // 2
    lower = Ladder(ladder.number, ladder.edges[:middle], ladder.values[: middle + 1])
    upper = Ladder(ladder.number, ladder.edges[middle + 1 :], ladder.values[middle + 1 :])
    return Cases(((Compare(ladder.number, ">=", Const(ladder.edges[middle])), upper),), lower)
