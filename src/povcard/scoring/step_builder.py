"""The named steps into which an SQL expression is turned."""

from collections.abc import Iterable, Mapping

from povcard.card import formula as sql
from povcard.card.model import wordings
from povcard.card.question import Option
from povcard.expressions.plan import Cell
from povcard.expressions.tree import (
    NULL,
    AnyOf,
    Branches,
    Cases,
    Const,
    IsNull,
    NamedNode,
    Node,
    Ref,
    ValueType,
)
from povcard.io.cells import key
from povcard.scoring.matching import Key

Known = Mapping[str, tuple[Option, ...]]
# A number (a truth is 1 or 0), then a text if that is wanted. The last is null for a blank.
Value = tuple[Node, ...]

ZERO, ONE = Const(0.0), Const(1.0)
TYPES: tuple[ValueType, ValueType] = ("fraction", "text")


class StepBuilder:
    """Collects steps that end in the cell `own`. `known` gives the labels of the columns' codes."""

    def __init__(
        self, formula: sql.Formula, cells: Mapping[str, Cell], known: Known, own: Cell
    ) -> None:
        self.formula, self.cells, self.known, self.own = formula, cells, known, own
        self.named: dict[tuple[Node, ValueType], NamedNode] = {}

    def keep(self, node: Node, type: ValueType = "fraction") -> Node:
        """A part as a step of its own, so that using it twice does not double the query."""
        if isinstance(node, Ref) or (isinstance(node, Const) and node != NULL):
            return node
        fresh = NamedNode(f"{self.own.number.name}_{len(self.named) + 1}", type, node)
        return Ref(self.named.setdefault((node, type), fresh).name)

    def _pick(self, branches: Branches, otherwise: Node, needs: Iterable[Node] = ()) -> Node:
        """A number by cases; null where any of `needs` is."""
        nulls: Branches = [(IsNull(each), NULL) for each in needs if not isinstance(each, Const)]
        return self.keep(Cases((*nulls, *branches), otherwise))

    def _pick_value(self, branches: list[tuple[Node, Value]], otherwise: Value) -> Value:
        if not branches:
            return otherwise
        return tuple(
            self.keep(Cases(tuple((test, value[at]) for test, value in branches), last), TYPES[at])
            for at, last in enumerate(otherwise)
        )

    def _neither(self, *tests: Node) -> Node:
        return self.keep(Cases(((AnyOf(tests), Const(False)),), Const(True)), "truth")

    def _truth(self, test: Node, needs: list[Node], negated: bool = False) -> Node:
        return self._pick([(test, Const(float(not negated)))], Const(float(negated)), needs)

    def _codes(self, name: str) -> dict[Key, Key]:
        options = self.known.get(name, ())
        labels = {key(text): key(each.code) for each in options for text in wordings(each.label)}
        return labels | {key(each.code): key(each.code) for each in options}
