"""Split a long rule into several steps, for formats that limit the length of a formula."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count, takewhile

from povcard.expressions.tree import Cases, Compare, Const, Ladder, NamedNode, Node, Ref


def split_step(step: NamedNode, fits: Callable[[Node], bool]) -> list[NamedNode]:
    """Return steps that each pass `fits`. The last has the name and value of the given step."""
    parts: list[NamedNode] = []
    numbers = count(1)

    def hoist(node: Node) -> Node:
        if isinstance(node, Const | Ref):
            return node
        inner = shorten(node)
        parts.append(NamedNode(f"{step.name}_part_{next(numbers)}", step.type, inner))
        return Ref(parts[-1].name)

    def shorten(node: Node) -> Node:
        if fits(node) or not isinstance(node, Cases | Ladder):
            return node
        cases = node if isinstance(node, Cases) else _bisect(node)
        heads = (Cases(cases.branches[: at + 1], Ref("")) for at in range(len(cases.branches)))
        kept = max(1, len(list(takewhile(fits, heads))))
        rest = Cases(cases.branches[kept:], cases.otherwise)
        head = Cases(cases.branches[:kept], hoist(rest if rest.branches else cases.otherwise))
        if fits(head):
            return head
        return Cases(tuple((test, hoist(value)) for test, value in head.branches), head.otherwise)

    whole = shorten(step.node)
    return [*parts, replace(step, node=whole)]


def _bisect(ladder: Ladder) -> Cases:
    middle = len(ladder.edges) // 2
    lower = Ladder(ladder.number, ladder.edges[:middle], ladder.values[: middle + 1])
    upper = Ladder(ladder.number, ladder.edges[middle + 1 :], ladder.values[middle + 1 :])
    return Cases(((Compare(ladder.number, ">=", Const(ladder.edges[middle])), upper),), lower)
