"""Translate the expression tree into Polars expressions."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import polars as pl

from povcard.expressions import tree
from povcard.expressions.tree import ValueType
from povcard.io.cells import as_number, as_text, is_blank

DTYPES: dict[ValueType, pl.DataType] = {
    "whole": pl.Int32(),
    "fraction": pl.Float64(),
    "truth": pl.Boolean(),
    "text": pl.String(),
}
_OPERATORS: dict[str, Callable[..., pl.Expr]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    # Polars multiplies by a constant's reciprocal, and 49 * (1 / 49) is under 1. A column is safe.
    "/": lambda number, divisor: number / (divisor + number * 0),
    "^": operator.pow,
    "abs": pl.Expr.abs,
    "floor": pl.Expr.floor,
    "ln": pl.Expr.log,
    "exp": pl.Expr.exp,
    "sqrt": pl.Expr.sqrt,
}


def step_column(name: str) -> str:
    """Return the name of the column that holds a step, which no file's column can have."""
    return f"\0{name}"


def to_polars(node: tree.Node, schema: Mapping[str, pl.DataType]) -> pl.Expr:
    """Translate a tree, given the types of the data columns that it reads."""

    def render(child: tree.Node) -> pl.Expr:
        return to_polars(child, schema)

    match node:
        case tree.Const(value):
            return pl.lit(value)
        case tree.Ref(name):
            return pl.col(step_column(name))
        case tree.NumberOf(column):
            return as_number(cell(column), schema[column])
        case tree.TextOf(column):
            return as_text(cell(column), schema[column])
        case tree.IsBlank(column):
            return is_blank(cell(column), schema[column])
        case tree.IsNull(value):
            return render(value).is_null()
        case tree.OneOf(value, among):
            return render(value).is_in(among)
        case tree.Compare(left, sign, right):
            return _OPERATORS[sign](render(left), render(right))
        case tree.AnyOf(tests):
            return reduce(operator.or_, map(render, tests))
        case tree.Sum(terms):
            return reduce(operator.add, map(render, terms))
        case tree.Cases(branches, otherwise):
            chain: Any = pl
            for test, value in branches:
                chain = chain.when(render(test)).then(render(value))
            chosen: pl.Expr = chain.otherwise(render(otherwise))
            return chosen
        case tree.Ladder(tree.Ref() as total, edges, values) if _fits_a_table(edges):
            return _index_ladder(render(total), edges, values)
        case tree.Ladder(number, edges, values):
            return _search_ladder(render(number), edges, values)
        case tree.Call():
            return as_number(_arithmetic(node, render), pl.Float64())
        case tree.Without(text):
            rest = " " + render(text) + " "
            for part in node.replaced:
                rest = rest.str.replace_all(part, " ", literal=True)
            return rest.str.strip_chars(" ").replace("", None)


def _arithmetic(node: tree.Node, render: Callable[[tree.Node], pl.Expr]) -> pl.Expr:
    """Translate nested calls with no test for an overflow, which only their result needs."""
    if not isinstance(node, tree.Call):
        return render(node)
    return _OPERATORS[node.function](*(_arithmetic(each, render) for each in node.arguments))


def cell(column: str) -> pl.Expr:
    """Select a column by its exact name, since `pl.col` takes "*" and "^...$" for patterns."""
    return pl.selectors.by_name(column).as_expr() if column[:1] in "*^" else pl.col(column)


def _search_ladder(
    number: pl.Expr, edges: tuple[float, ...], values: tuple[float | None, ...]
) -> pl.Expr:
    rungs = pl.lit(pl.Series(edges, dtype=pl.Float64))
    reached = rungs.search_sorted(number.cast(pl.Float64), side="right")
    table = pl.lit(pl.Series(values, strict=False))
    return table.gather(pl.when(number.is_not_null()).then(reached))


def _fits_a_table(edges: tuple[float, ...]) -> bool:
    """Return whether the edges are few enough to tabulate. Only a whole total has integer edges."""
    is_whole = bool(edges) and all(isinstance(each, int) for each in edges)
    return is_whole and edges[-1] - edges[0] < 10_000 and max(map(abs, edges)) < 2**30


def _index_ladder(
    total: pl.Expr, edges: tuple[float, ...], values: tuple[float | None, ...]
) -> pl.Expr:
    """Look a whole-number total up in a table, which is much faster than a search."""
    low, high = int(edges[0]) - 1, int(edges[-1]) + 1
    table = [values[bisect_right(edges, each)] for each in range(low, high + 1)]
    return pl.lit(pl.Series(table, strict=False)).gather(total.clip(low, high) - low)
