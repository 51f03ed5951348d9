"""The nodes of the expression tree that the scorer and every export render.

Any value may be null. Arithmetic on a null gives null; a test of a null is false.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal

Constant = bool | int | float | str | None
ValueType = Literal["whole", "fraction", "truth", "text"]


@dataclass(frozen=True)
class Const:
    """A constant. None is null."""

    value: Constant


@dataclass(frozen=True)
class Ref:
    """The value of an earlier named step."""

    name: str


@dataclass(frozen=True)
class NumberOf:
    """A cell as a finite number, even if stored as text or as true or false; otherwise null."""

    column: str


@dataclass(frozen=True)
class TextOf:
    """A cell as text, trimmed and in lower case."""

    column: str


@dataclass(frozen=True)
class IsBlank:
    """Whether a cell is empty or holds only spaces."""

    column: str


@dataclass(frozen=True)
class IsNull:
    """Whether a value is null."""

    value: "Node"


@dataclass(frozen=True)
class OneOf:
    """Whether a value is in a list of texts or of numbers."""

    value: "Node"
    among: tuple[str, ...] | tuple[float, ...]


@dataclass(frozen=True)
class Compare:
    """A comparison of two values."""

    left: "Node"
    operator: Literal["<=", ">=", "="]
    right: "Node"


@dataclass(frozen=True)
class AnyOf:
    """Whether at least one of the tests holds."""

    tests: tuple["Node", ...]


@dataclass(frozen=True)
class Sum:
    """The sum of numbers, such as points."""

    terms: tuple["Node", ...]


@dataclass(frozen=True)
class Cases:
    """The value of the first branch whose test holds, like SQL's CASE."""

    branches: tuple[tuple["Node", "Node"], ...]
    otherwise: "Node"


@dataclass(frozen=True)
class Ladder:
    """A step function: `values[i]`, where i counts the rising `edges` that the number reaches."""

    number: "Node"
    edges: tuple[float, ...]
    values: tuple[int | float | None, ...]


@dataclass(frozen=True)
class Call:
    """An arithmetic operator or function, applied to its arguments."""

    function: Literal["+", "-", "*", "/", "^", "abs", "floor", "ln", "exp", "sqrt"]
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Without:
    """A space-separated list of choices with the given ones removed; null if none is left."""

    text: "Node"
    choices: tuple[str, ...]

    @property
    def replaced(self) -> tuple[str, ...]:
        """Return the texts to replace by a space, in order, after padding the list with spaces."""
        return (",", ";", "\n", "\u00a0", "  ", *(f" {each} " for each in self.choices))


Node = (
    Const
    | Ref
    | NumberOf
    | TextOf
    | IsBlank
    | IsNull
    | OneOf
    | Compare
    | AnyOf
    | Sum
    | Cases
    | Ladder
    | Call
    | Without
)
Branches = list[tuple[Node, Node]]
NULL = Const(None)


def cases(branches: Branches, otherwise: Node) -> Node:
    """Return the node that chooses among the branches, or just `otherwise` if there are none."""
    return Cases(tuple(branches), otherwise) if branches else otherwise


def walk(node: object) -> Iterator[Node]:
    """Yield a node and all its descendants."""
    waiting = [node]
    while waiting:
        part = waiting.pop()
        if isinstance(part, tuple):
            waiting += reversed(part)
        elif not isinstance(part, str | float | int) and isinstance(part, Node):
            yield part
            waiting += reversed(vars(part).values())


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """Return the tree with `change` applied to each node, from the leaves up."""

    def visit(part: Any) -> Any:
        if isinstance(part, Node):
            return change(type(part)(*(visit(getattr(part, each.name)) for each in fields(part))))
        return tuple(map(visit, part)) if isinstance(part, tuple) else part

    changed: Node = visit(node)
    return changed


def columns_read(node: Node) -> set[str]:
    """Return the names of the data columns that a tree reads."""
    return {each.column for each in walk(node) if isinstance(each, NumberOf | TextOf | IsBlank)}


@dataclass(frozen=True)
class NamedNode:
    """A step or an output column: a tree with a name and a type."""

    name: str
    type: ValueType
    node: Node


@dataclass(frozen=True)
class Rules:
    """Steps, each of which may use those before it, and the output columns."""

    steps: tuple[NamedNode, ...]
    outputs: tuple[NamedNode, ...]
