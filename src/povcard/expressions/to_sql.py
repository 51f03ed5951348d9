"""Translate the expression tree into SQL, as layers of columns that use only earlier layers."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby

import sqlglot
from sqlglot import exp

from povcard.expressions import tree
from povcard.expressions.plan import DOTTED_I, Cell, spelling_variants
from povcard.expressions.sql_dialects import DIALECTS
from povcard.expressions.tree import NamedNode, ValueType

Columns = dict[str, exp.Expr]

_TYPES: dict[ValueType, str] = {
    "whole": "int",
    "fraction": "double",
    "truth": "boolean",
    "text": "text",
}
_BINARY: dict[str, type[exp.Expr]] = {
    "<=": exp.LTE,
    ">=": exp.GTE,
    "=": exp.EQ,
    "+": exp.Add,
    "-": exp.Sub,
    "*": exp.Mul,
    "/": exp.Div,
    "^": exp.Pow,
}
_UNARY = {"abs": exp.Abs, "floor": exp.Floor, "ln": exp.Ln, "exp": exp.Exp, "sqrt": exp.Sqrt}
_MAX_BRANCHES = 24  # of one CASE: a longer ladder is searched in stages
_MAX_ELEMENTS = 2_000
_MAX_NESTED = 10  # SQLite's parser has a short stack


@dataclass(frozen=True)
class SqlWriter:
    """A translator of trees into SQLGlot's expressions."""

    element: str | None  # the dialect's function that indexes an array
    whole: set[tree.Node]  # the steps that are whole numbers

    def typed(self, step: NamedNode) -> exp.Expr:
        """Translate a step, and cast it to its type."""
        return exp.Cast(this=self.sql(step.node), to=exp.DataType.build(_TYPES[step.type]))

    def sql(self, node: tree.Node) -> exp.Expr:
        sql = self.sql
        match node:
            case tree.Const(value):
                return _constant(value)
            case tree.Ref(name):
                return exp.column(name, quoted=name == "group")
            case tree.IsNull(value):
                return exp.Is(this=sql(value), expression=exp.Null())
            case tree.OneOf(value, among):
                return exp.In(
                    this=sql(value), expressions=list(map(_constant, spelling_variants(among)))
                )
            case tree.Compare(left, sign, right):
                return _BINARY[sign](this=sql(left), expression=sql(right))
            case tree.AnyOf(tests):
                return reduce(lambda a, b: exp.Or(this=a, expression=b), map(sql, tests))
            case tree.Sum(terms):
                return reduce(lambda a, b: exp.Add(this=a, expression=b), map(sql, terms))
            case tree.Cases(branches, otherwise):
                return _case([(sql(a), sql(b)) for a, b in branches], sql(otherwise))
            case tree.Ladder(number, edges, values):
                short = number in self.whole and edges and edges[-1] - edges[0] < _MAX_ELEMENTS
                if self.element and short:
                    return _array_lookup(self.element, sql(number), edges, values)
                return _ladder(sql(number), edges, values)
            case tree.Call(function, (value,)):
                return _UNARY[function](this=sql(value))
            case tree.Call(function, (left, right)):
                return exp.Paren(this=_BINARY[function](this=sql(left), expression=sql(right)))
            case tree.Without(text):
                space = _constant(" ")
                rest: exp.Expr = exp.DPipe(this=space, expression=sql(text))
                rest = exp.DPipe(this=rest, expression=space.copy())
                for part in node.replaced:
                    arguments = [rest, _constant(part), space.copy()]
                    rest = exp.Anonymous(this="REPLACE", expressions=arguments)
                return exp.Nullif(this=exp.Trim(this=rest), expression=_constant(""))
        raise TypeError(f"a plan reads its cells before {node}")


def _constant(value: tree.Constant) -> exp.Expr:
    if isinstance(value, str):
        # Spark would fill in ${name}, even between quotes.
        parts: Iterator[exp.Expr] = map(exp.Literal.string, re.split(r"(?<=\$)(?=\{)", value))
        return reduce(lambda a, b: exp.DPipe(this=a, expression=b), parts)
    if isinstance(value, float) and "e" not in repr(value):
        # Without an exponent it would be a decimal, which some engines round on the way to a float.
        return exp.Literal.number(f"{value!r}".removesuffix(".0") + "e0")
    return exp.convert(value)


def _case(branches: list[tuple[exp.Expr, exp.Expr]], otherwise: exp.Expr) -> exp.Expr:
    if isinstance(otherwise, exp.Case):
        branches += [(each.this, each.args["true"]) for each in otherwise.args["ifs"]]
        otherwise = otherwise.args.get("default") or exp.Null()
    default = None if isinstance(otherwise, exp.Null) else otherwise
    # PostgreSQL would take a CASE of nothing but nulls for text.
    if default is None and all(isinstance(value, exp.Null) for _, value in branches):
        return exp.Null()
    return exp.Case(
        ifs=[exp.If(this=test, true=value) for test, value in branches], default=default
    )


def _ladder(number: exp.Expr, edges: Sequence[float], values: Sequence[float | None]) -> exp.Expr:
    """Write a step function as nested CASEs. None has an ELSE, which a null would reach."""
    stride = -(-len(values) // _MAX_BRANCHES)
    branches: list[tuple[exp.Expr, exp.Expr]] = []
    for start in range(0, len(values), stride):
        end = start + stride
        part = values[start:end]
        value = _ladder(number, edges[start : end - 1], part) if part[1:] else _constant(part[0])
        test: exp.Expr = number.is_(exp.Null()).not_()
        if end <= len(edges):
            test = number < _constant(edges[end - 1])
        branches.append((test, value))
    return _case(branches, exp.Null())


def _array_lookup(
    function: str, total: exp.Expr, edges: Sequence[float], values: Sequence[float | None]
) -> exp.Expr:
    """Index an array, since thousands of cases are slow and more than Spark can compile."""
    low, high = int(edges[0]), int(edges[-1])
    table = [_constant(values[bisect_right(edges, each)]) for each in range(low, high + 1)]
    arguments = [exp.Array(expressions=table), total - (low - 1)]
    # The last test is no ELSE, since Spark can return an element for a null index.
    branches: list[tuple[exp.Expr, exp.Expr]] = [
        (total < low, _constant(values[0])),
        (total > high, _constant(values[-1])),
        (total <= high, exp.Anonymous(this=function, expressions=arguments)),
    ]
    return _case(branches, exp.Null())


def flatten_sums(steps: Iterable[NamedNode]) -> Iterator[NamedNode]:
    """Rewrite running totals as sums of points, so that all the stops share one layer."""
    sums: dict[tree.Node, tuple[tree.Node, ...]] = {}
    for step in steps:
        if isinstance(step.node, tree.Sum):
            terms = tuple(each for term in step.node.terms for each in sums.get(term, (term,)))
            sums[tree.Ref(step.name)] = terms
            step = replace(step, node=tree.Sum(terms))
        yield step


def unlowered_letters(lists: Iterable[tree.OneOf], ascii_only: bool) -> list[str]:
    """Return the capitals in the card's answers that the database's LOWER gets wrong."""
    text = " ".join(str(spelling) for each in lists for spelling in spelling_variants(each.among))
    capitals = {c.upper() for c in text if c.upper().lower() == c != c.upper() and not c.isascii()}
    return sorted(capitals) * ascii_only + [DOTTED_I] * (DOTTED_I.lower() in text)


def cell_readings(stored: str, cell: Cell, dialect: str, letters: list[str]) -> Columns:
    """Return the columns that read a stored cell, lowering the `letters` explicitly."""
    templates, columns = DIALECTS[dialect], {}
    raw_text = templates.raw_text.format(cell=stored)
    for start in range(0, len(letters), _MAX_NESTED):
        for letter in letters[start : start + _MAX_NESTED]:
            raw_text = f"REPLACE({raw_text}, '{letter}', '{letter.lower()}')"
        name = f"{stored}_{start // _MAX_NESTED + 1}"
        columns[name], raw_text = raw_text, name
    columns[cell.text.name] = templates.text.format(cell=stored, raw_text=raw_text)
    columns[cell.number.name] = templates.number.format(cell=stored, text=cell.text.name)
    # Without the brackets, SQLGlot would take REPLACE for a statement.
    return {name: sqlglot.parse_one(f"({sql})", read=dialect).this for name, sql in columns.items()}


def in_layers(columns: Columns) -> list[Columns]:
    """Sort columns into the fewest layers in which each uses only earlier layers."""
    depth: dict[str, int] = {}
    for name, value in columns.items():
        used = (depth.get(each.name, 0) for each in value.find_all(exp.Column))
        depth[name] = 1 + max(used, default=0)
    by_depth = groupby(sorted(columns, key=depth.__getitem__), depth.__getitem__)
    return [{name: columns[name] for name in names} for _, names in by_depth]
