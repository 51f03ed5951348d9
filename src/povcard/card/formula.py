"""Parse the SQL of a study or a card, and check that it can only compute on columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import sqlglot
from sqlglot import exp

from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_FORMULA_CHARACTERS, MAX_FORMULA_DEPTH
from povcard.core.messages import Note
from povcard.io.cells import NO_WORDS, YES_WORDS, key

ExpectedKind = Literal["number", "text", "truth"]

ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Pow, exp.Neg, exp.Round)
FUNCTIONS = (exp.Abs, exp.Floor, exp.Ceil, exp.Ln, exp.Sqrt, exp.Greatest, exp.Least)
ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE)
COMPARISONS = (exp.EQ, exp.NEQ, *ORDERINGS)
TESTS = (*COMPARISONS, exp.And, exp.Or, exp.Not, exp.In, exp.Between, exp.Is, exp.Boolean)
CHOICES = (exp.Case, exp.If, exp.Coalesce, exp.Nullif)
_MATCHES = (exp.EQ, exp.NEQ, exp.In, exp.Nullif)
_LEAVES = (exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.DataType)
_WRAPPERS = (exp.Paren, exp.Cast, exp.Lower, exp.Upper, exp.Trim)
_ALLOWED = frozenset((*ARITHMETIC, *FUNCTIONS, *TESTS, *CHOICES, *_LEAVES, *_WRAPPERS))


@dataclass(frozen=True)
class Formula:
    """An SQL expression that has been checked, with its text and its syntax tree."""

    text: str
    tree: exp.Expr

    @property
    def columns(self) -> list[str]:
        """Return the columns that the expression reads."""
        return list(dict.fromkeys(each.name for each in self.tree.find_all(exp.Column, bfs=False)))

    @property
    def worded_columns(self) -> list[str]:
        """Return the columns that are compared only with words, so their codes need labels."""
        tested = {name: self.tested(name) for name in self.columns}
        return [
            name
            for name, values in tested.items()
            if any(map(is_word, values))
            and not any(isinstance(key(value), float) for value in values)
            and not self.is_amount(name)
        ]

    @property
    def multiple_columns(self) -> set[str]:
        """Return the columns that hold several choices in a cell."""
        return {each.expressions[0].name for each in self.tree.walk() if is_selected(each)}

    @property
    def is_product(self) -> bool:
        """Return whether it only multiplies columns together, as an interaction does."""
        parts = (exp.Mul, exp.Paren, exp.Column, exp.Identifier)
        return all(isinstance(each, parts) for each in self.tree.walk())

    def tested(self, name: str) -> list[str]:
        """Return the values against which a column is matched, as in `roof IN (1, 2)`."""
        return [value for column, values in self._matches() if column == name for value in values]

    def is_amount(self, name: str) -> bool:
        """Return whether a column is used as a number, and not only matched against values."""
        columns = (each for each in self.tree.find_all(exp.Column) if each.name == name)
        return not all(map(_is_matched, columns))

    @property
    def handles_negatives(self) -> bool:
        """Return whether it has a negative number, or a test such as `age < 0` or `age >= 0`."""
        signs = self.tree.find_all(exp.LT, exp.GTE)
        return bool(self.tree.find(exp.Neg)) or any(e.expression.name == "0" for e in signs)

    def _matches(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the column and the values of each test that matches one column against values."""
        tests: list[exp.Expr] = list(self.tree.find_all(*_MATCHES))
        cases = (each for each in self.tree.find_all(exp.Case) if each.this)
        for test in tests + [test for each in cases for test, _ in branches_of(each)[0]]:
            names = {each.name for each in test.find_all(exp.Column)}
            values = [each for each in test.iter_expressions() if each.is_string or each.is_number]
            if len(names) == 1 and isinstance(test, _MATCHES):
                yield min(names), [str(each.to_py()) for each in values]


def _is_matched(column: exp.Expr) -> bool:
    """Return whether this use of a column only tests it for equality."""
    use = column
    while isinstance(use.parent, (*_WRAPPERS, exp.Coalesce, exp.Nullif)):
        use = use.parent
    is_subject = isinstance(use.parent, exp.Case) and use.arg_key == "this"
    return (
        is_subject or is_selected(use.parent) or isinstance(use.parent, exp.EQ | exp.NEQ | exp.In)
    )


def is_selected(node: exp.Expr | None) -> bool:
    """Return whether a part is `SELECTED(column, 'choice')`, the test of a select_multiple."""
    if not isinstance(node, exp.Anonymous) or node.name.upper() != "SELECTED":
        return False
    return [type(each) for each in node.expressions] == [exp.Column, exp.Literal]


def is_word(value: str) -> bool:
    """Return whether a value is text other than a yes or a no."""
    word = key(value)
    return isinstance(word, str) and word not in ("", *YES_WORDS, *NO_WORDS)


@lru_cache(maxsize=1024)
def parse(text: str) -> Formula:
    """Parse one expression, and refuse it if any of its parts is not allowed."""
    return check_formula(text, read_sql(text))


def read_sql(text: str) -> exp.Expr:
    """Parse one expression, without checking its parts."""
    if len(text) > MAX_FORMULA_CHARACTERS:
        raise formula_error(text, Note("card.sql_too_long", limit=MAX_FORMULA_CHARACTERS))
    try:
        statements = sqlglot.parse(text)
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise formula_error(text, Note("card.sql_invalid")) from None
    if len(statements) != 1 or statements[0] is None:
        raise formula_error(text, Note("card.sql_not_one_expression"))
    return statements[0]


def check_formula(text: str, tree: exp.Expr) -> Formula:
    """Return a parsed expression as a formula, or refuse it if any part is not allowed."""
    for node in tree.walk():
        if isinstance(node, exp.Alias):
            raise formula_error(text, Note("card.sql_left_over", word=node.alias))
        if isinstance(node, ORDERINGS) and isinstance(node.this, ORDERINGS):
            raise formula_error(text, Note("card.sql_chained"))
        if node.depth > MAX_FORMULA_DEPTH:
            raise formula_error(text, Note("card.sql_too_deep", limit=MAX_FORMULA_DEPTH))
        if is_selected(node):
            continue
        if type(node) not in _ALLOWED or (isinstance(node, exp.Column) and node.table):
            name = node.name if isinstance(node, exp.Anonymous) else node.key
            raise formula_error(text, Note("card.sql_not_allowed", name=name))
    return Formula(text, tree)


def formula_error(text: str, reason: Note) -> InputError:
    """Return the error that refuses an expression. `reason` is a clause with no full stop."""
    return InputError("card.refused_sql", text=examples([text]), reason=reason)


def natural_kind(node: exp.Expr) -> ExpectedKind | None:
    """Return the type of a part. A bare column has none, as it takes its neighbour's."""
    if isinstance(node, TESTS) or is_selected(node):
        return "truth"
    if isinstance(node, exp.Literal):
        return "text" if node.is_string else "number"
    if isinstance(node, exp.Cast):
        return "text" if node.to.is_type(*exp.DataType.TEXT_TYPES) else "number"
    if isinstance(node, (*ARITHMETIC, *FUNCTIONS)):
        return "number"
    if isinstance(node, exp.Column | exp.Null):
        return None
    return common_kind(outcomes_of(node))


def common_kind(nodes: list[exp.Expr]) -> ExpectedKind | None:
    """Return the type in which several parts are compared: text before number before truth."""
    kinds = set(map(natural_kind, nodes))
    order: tuple[ExpectedKind, ...] = ("text", "number", "truth")
    return next((kind for kind in order if kind in kinds), None)


def outcomes_of(node: exp.Expr) -> list[exp.Expr]:
    """Return the parts whose value a choice, such as CASE, or a wrapper may take."""
    if isinstance(node, exp.Case | exp.If):
        branches, otherwise = branches_of(node)
        return [*(value for _, value in branches), otherwise]
    return [node.this, *node.expressions]


def branches_of(node: exp.Expr) -> tuple[list[tuple[exp.Expr, exp.Expr]], exp.Expr]:
    """Return the tests of a CASE or an IF, each with its value, and the value if none holds."""
    if isinstance(node, exp.If):
        return [(node.this, node.args["true"])], node.args.get("false") or exp.Null()
    branches = [
        (equals(node.this, each.this) if node.this else each.this, each.args["true"])
        for each in node.args["ifs"]
    ]
    return branches, node.args.get("default") or exp.Null()


def equals(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    """Return the test `left = right`, made of copies of the two parts."""
    return exp.EQ(this=left.copy(), expression=right.copy())
