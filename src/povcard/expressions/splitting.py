"""Split a long rule into several steps, for formats that limit the length of a formula."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count, takewhile

from povcard.expressions.tree import (
    AnyOf,
    Cases,
    Compare,
    Const,
    Ladder,
    NamedNode,
    Node,
    Ref,
    ValueType,
)


def split_step(step: NamedNode, fits: Callable[[Node], bool]) -> list[NamedNode]:
    """Return steps that each pass `fits`. The last has the name and value of the given step."""
    parts: list[NamedNode] = []
    numbers = count(1)

    def hoist(node: Node, type: ValueType = step.type) -> Node:
        if isinstance(node, Const | Ref):
            return node
        inner = shorten(node, type)
        parts.append(NamedNode(f"{step.name}_part_{next(numbers)}", type, inner))
        return Ref(parts[-1].name)

    def shorten(node: Node, type: ValueType) -> Node:
        if fits(node) or not isinstance(node, AnyOf | Cases | Ladder):
            return node
        if isinstance(node, AnyOf):
            return AnyOf(tuple(hoist(half, "truth") for half in _halves(node.tests)))
        cases = node if isinstance(node, Cases) else _bisect(node)
        heads = (Cases(cases.branches[: at + 1], Ref("")) for at in range(len(cases.branches)))
        kept = max(1, len(list(takewhile(fits, heads))))
        rest = Cases(cases.branches[kept:], cases.otherwise)
        head = Cases(cases.branches[:kept], hoist(rest if rest.branches else cases.otherwise, type))
        if fits(head):
            return head
        branches = ((shorten(test, "truth"), hoist(value, type)) for test, value in head.branches)
        return Cases(tuple(branches), head.otherwise)

    whole = shorten(step.node, step.type)
    return [*parts, replace(step, node=whole)]


def _halves(tests: tuple[Node, ...]) -> list[Node]:
    halves = tests[: len(tests) // 2], tests[len(tests) // 2 :]
    return [AnyOf(each) if len(each) > 1 else each[0] for each in halves if each]


def _bisect(ladder: Ladder) -> Cases:
    middle = len(ladder.edges) // 2
    lower = Ladder(ladder.number, ladder.edges[:middle], ladder.values[: middle + 1])
    upper = Ladder(ladder.number, ladder.edges[middle + 1 :], ladder.values[middle + 1 :])
    return Cases(((Compare(ladder.number, ">=", Const(ladder.edges[middle])), upper),), lower)
