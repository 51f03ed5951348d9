"""The nodes of the expression tree that the scorer and every export render.

Any value may be null. Arithmetic on a null gives null; a test of a null is false.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Const:
    value: bool | int | float | str | None


@dataclass(frozen=True)
class Ref:
    """An earlier named step."""

    name: str


@dataclass(frozen=True)
class NumberOf:
    """A cell as a finite number, even if stored as text or as true or false; else null."""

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
    value: "Node"


@dataclass(frozen=True)
class OneOf:
    value: "Node"
    among: tuple[str, ...] | tuple[float, ...]


@dataclass(frozen=True)
class Compare:
    left: "Node"
    operator: Literal["<=", ">=", "="]
    right: "Node"


@dataclass(frozen=True)
class AnyOf:
    tests: tuple["Node", ...]


@dataclass(frozen=True)
class Sum:
    terms: tuple["Node", ...]


@dataclass(frozen=True)
class Cases:
    """The value of the first test that holds."""

    branches: tuple[tuple["Node", "Node"], ...]
    otherwise: "Node"


@dataclass(frozen=True)
class Ladder:
    """values[i], where i counts the rising `edges` that the number reaches. Null for a null."""

    number: "Node"
    edges: tuple[float, ...]
    values: tuple[int | float | None, ...]


@dataclass(frozen=True)
class Call:
    """Arithmetic, for a derived question."""

    function: Literal["+", "-", "*", "/", "^", "abs", "floor", "ln", "sqrt"]
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Without:
    """A list of choices, with spaces between them, less these. Null once nothing is left."""

    text: "Node"
    choices: tuple[str, ...]

    @property
    def replaced(self) -> tuple[str, ...]:
        """What becomes one space, in turn, once the text has a space at either end."""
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
NULL = Const(None)


def walk(node: object) -> Iterator[Node]:
    """A node and all below it."""
    if isinstance(node, Node):
        yield node
        yield from walk(tuple(getattr(node, field.name) for field in fields(node)))
    elif isinstance(node, tuple):
        for child in node:
            yield from walk(child)


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree after `change` has been applied to each node, from the leaves up."""

    def visit(part: Any) -> Any:
        if isinstance(part, Node):
            return change(type(part)(*(visit(getattr(part, each.name)) for each in fields(part))))
        return tuple(map(visit, part)) if isinstance(part, tuple) else part

    changed: Node = visit(node)
    return changed


def columns_read(node: Node) -> set[str]:
    return {each.column for each in walk(node) if isinstance(each, NumberOf | TextOf | IsBlank)}


ValueType = Literal["whole", "fraction", "truth", "text"]


Branches = list[tuple[Node, Node]]


@dataclass(frozen=True)
class NamedNode:
    name: str
    type: ValueType
    node: Node


@dataclass(frozen=True)
class Rules:
    """Steps, each of which may use those before it, and the output columns."""

    steps: tuple[NamedNode, ...]
    outputs: tuple[NamedNode, ...]
