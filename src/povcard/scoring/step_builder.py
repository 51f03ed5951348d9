"""Build named steps for logic and arithmetic that give the same result in every engine."""

import math
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

from sqlglot import exp

from povcard.card import formula as sql
from povcard.card.model import wordings
from povcard.card.values import Option
from povcard.core.errors import InputError, examples
from povcard.expressions.plan import Cell
from povcard.expressions.tree import (
    NULL,
    AnyOf,
    Branches,
    Call,
    Cases,
    Compare,
    Const,
    IsNull,
    NamedNode,
    Node,
    Ref,
    ValueType,
)
from povcard.io.cells import key
from povcard.scoring.matching import Key

KnownOptions = Mapping[str, tuple[Option, ...]]
# A value is a number (1 or 0 for a test), then a text if one is wanted. A blank ends in null.
Value = tuple[Node, ...]

ZERO, ONE = Const(0.0), Const(1.0)
TYPES: tuple[ValueType, ValueType] = ("fraction", "text")
_ALWAYS_DEFINED: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Abs: "abs",
    exp.Floor: "floor",
}


def call(function: Any, *arguments: Node) -> Node:
    """Return the node that applies an operator or a function."""
    return Call(function, arguments)


def is_equal(number: Node, value: float) -> Node:
    """Return a test of whether a number equals a constant."""
    return Compare(number, "=", Const(value))


class StepBuilder:
    """The steps that compute the cell `own`. `known` gives the labels of the columns' codes."""

    def __init__(
        self, formula: sql.Formula, cells: Mapping[str, Cell], known: KnownOptions, own: Cell
    ) -> None:
        self.formula, self.cells, self.known, self.own = formula, cells, known, own
        self.added: dict[tuple[Node, ValueType], NamedNode] = {}

    def add_step(self, node: Node, type: ValueType = "fraction") -> Node:
        """Make a node a step of its own, so that using it twice does not double the query."""
        if isinstance(node, Ref) or (isinstance(node, Const) and node != NULL):
            return node
        step = NamedNode(f"{self.own.number.name}_{len(self.added) + 1}", type, node)
        return Ref(self.added.setdefault((node, type), step).name)

    def _pick(self, branches: Branches, otherwise: Node, needs: Iterable[Node] = ()) -> Node:
        """Choose a number by cases. It is null where any of `needs` is."""
        nulls: Branches = [(IsNull(each), NULL) for each in needs if not isinstance(each, Const)]
        return self.add_step(Cases((*nulls, *branches), otherwise))

    def _pick_value(self, branches: list[tuple[Node, Value]], otherwise: Value) -> Value:
        if not branches:
            return otherwise
        return tuple(
            self.add_step(
                Cases(tuple((test, value[at]) for test, value in branches), last), TYPES[at]
            )
            for at, last in enumerate(otherwise)
        )

    def _none_of(self, *tests: Node) -> Node:
        return self.add_step(Cases(((AnyOf(tests), Const(False)),), Const(True)), "truth")

    def _truth(self, test: Node, needs: list[Node], negated: bool = False) -> Node:
        """Turn a test into 1 or 0, or null where any of `needs` is."""
        return self._pick([(test, Const(float(not negated)))], Const(float(negated)), needs)

    def _codes(self, name: str) -> dict[Key, Key]:
        """Map each of a column's labels and codes to its code."""
        options = self.known.get(name, ())
        labels = {key(text): key(each.code) for each in options for text in wordings(each.label)}
        return labels | {key(each.code): key(each.code) for each in options}

    def _arithmetic(self, node: exp.Expr, operands: list[Node]) -> Node:
        """Apply an operator. What an engine would refuse, such as a division by zero, is null."""
        match node, operands:
            case exp.Greatest() | exp.Least(), _:
                return reduce(
                    lambda a, b: self._min_or_max(a, b, type(node) is exp.Least), operands
                )
            case exp.Round(), [value, *digits]:
                scale = self.add_step(call("^", Const(10.0), digits[0])) if digits else ONE
                return self._round(value, scale)
            case exp.Neg(), [value]:
                return call("-", ZERO, value)
            case exp.Ceil(), [value]:
                return call("-", ZERO, call("floor", call("-", ZERO, value)))
            case exp.Ln(), [value]:
                return call("ln", self._pick([(Compare(value, "<=", ZERO), NULL)], value))
            case exp.Sqrt(), [value]:
                return call("sqrt", self._pick([(Compare(value, ">=", ZERO), value)], NULL))
            case exp.Div(), [left, right]:
                return call("/", left, self._safe_divisor(right))
            case exp.Mod(), [left, right]:
                size, by = call("abs", left), call("abs", self._safe_divisor(right))
                rest = call("-", size, call("*", by, call("floor", call("/", size, by))))
                return self._copy_sign(self.add_step(rest), left)
            case exp.Pow(), [base, power]:
                return call("^", self._safe_base(base, power), power)
        if type(node) not in _ALWAYS_DEFINED or len(operands) != 1 + isinstance(node, exp.Binary):
            text = examples([self.formula.text])
            raise InputError("scoring.argument_count", expression=text, function=node.key)
        return call(_ALWAYS_DEFINED[type(node)], *operands)

    def _nonzero(self, number: Node) -> Node:
        return self._pick([(is_equal(number, 0.0), ZERO)], ONE, [number])

    def _safe_divisor(self, number: Node) -> Node:
        return self._pick([(is_equal(number, 0.0), NULL)], number)

    def _safe_base(self, base: Node, power: Node) -> Node:
        of_zero = self._pick([(Compare(power, ">=", ZERO), base)], NULL)
        whole = Compare(power, "=", call("floor", power))
        return self._pick(
            [(is_equal(base, 0.0), of_zero), (AnyOf((Compare(base, ">=", ZERO), whole)), base)],
            NULL,
        )

    def _min_or_max(self, left: Node, right: Node, is_minimum: bool) -> Node:
        test = Compare(left, "<=" if is_minimum else ">=", right)
        return self._pick([(test, left)], right, [left, right])

    def _copy_sign(self, size: Node, like: Node) -> Node:
        return self._pick([(Compare(like, ">=", ZERO), size)], call("-", ZERO, size))

    def _round(self, number: Node, scale: Node) -> Node:
        """Round halves away from zero, which not every engine does itself."""
        steps = call("floor", call("+", call("*", call("abs", number), scale), Const(0.5)))
        return self._copy_sign(self.add_step(call("/", steps, scale)), number)

    def _to_seven_digits(self, number: Node) -> Node:
        """Round a fraction to the digits that a 32-bit float keeps, so that formats agree."""
        if isinstance(number, Const) and isinstance(value := number.value, float):
            return number if value.is_integer() else Const(float(f"{value:.7g}"))
        whole = Compare(number, "=", call("floor", number))
        size = call("abs", self._pick([(whole, NULL)], number))
        digits = call("floor", call("/", call("ln", size), Const(math.log(10))))
        scale = self.add_step(call("^", Const(10.0), call("-", Const(6.0), digits)))
        return self._pick([(whole, number)], self._round(number, scale))

    def _combine(self, truths: list[Node], decisive: float) -> Node:
        """Join truths with AND if one 0 is `decisive`, or with OR if one 1 is."""
        decided = AnyOf(tuple(is_equal(each, decisive) for each in truths))
        unknown = AnyOf(tuple(map(IsNull, truths)))
        return self._pick([(decided, Const(decisive)), (unknown, NULL)], Const(1 - decisive))
