"""Make fewer steps of a card's rules, for formats in which each step fills a whole column."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from povcard.expressions.tree import (
    AnyOf,
    Call,
    Cases,
    IsNull,
    NamedNode,
    Node,
    Ref,
    ValueType,
    rewritten,
    walk,
)


def without_repeats(steps: Iterable[NamedNode], kept: Collection[str]) -> list[NamedNode]:
    """Compute once what several steps compute alike. The steps named in `kept` all stay."""
    first: dict[tuple[Node, ValueType], str] = {}
    same: dict[str, Node] = {}
    left = []
    for step in steps:
        node = rewritten(step.node, lambda e: same.get(e.name, e) if isinstance(e, Ref) else e)
        name = first.setdefault((node, step.type), step.name)
        if name == step.name or step.name in kept:
            left.append(replace(step, node=node))
        else:
            same[step.name] = Ref(name)
    return left


def inlined(
    steps: Collection[NamedNode], kept: Collection[str], fits: Callable[[Node], bool]
) -> list[NamedNode]:
    """Move each step that is used only once into its user, as long as that `fits`."""
    uses = Counter(e.name for step in steps for e in walk(step.node) if isinstance(e, Ref))
    left: dict[str, NamedNode] = {}
    for step in steps:
        node = step.node
        for name in [each.name for each in walk(node) if isinstance(each, Ref)]:
            if uses[name] == 1 and name in left and name not in kept:
                merged = _put(node, Ref(name), left[name].node)
                if merged != node and fits(merged):
                    node = merged
                    del left[name]
        left[step.name] = replace(step, node=node)
    return list(left.values())


def _put(node: Node, ref: Ref, value: Node) -> Node:
    """Put a value in a reference's place, unless a formula would then have to repeat it."""

    def put(part: Node) -> Node:
        return _put(part, ref, value)

    match node:
        case Cases(branches, otherwise):
            return Cases(tuple((put(test), put(each)) for test, each in branches), put(otherwise))
        case AnyOf(tests):
            return AnyOf(tuple(map(put, tests)))
        case IsNull(tested):
            return IsNull(put(tested))
        case Call(function, arguments) if isinstance(value, Call):
            return Call(function, tuple(map(put, arguments)))
    return value if node == ref else node
