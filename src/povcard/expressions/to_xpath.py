"""Translate the expression tree into a form's XPath. Null is '', and a Boolean is 1 or 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from povcard.card.form_names import plain_text
from povcard.card.labels import BLANK_NAME
from povcard.expressions import tree
from povcard.io.cells import key

_MAX_PARTS = 250


@dataclass(frozen=True)
class XPath:
    """A writer of a form's calculations and conditions."""

    steps: Mapping[str, str]  # the form's name for each step
    fields: Mapping[str, str]  # the form's name for each column
    choices: Mapping[str, Sequence[str]]  # the names of each column's choices
    applies: Mapping[str, str]  # the field that offers "Does not apply" for a numeric column

    def value(self, node: tree.Node) -> str:
        """Return the calculation of a tree."""
        match node:
            case tree.Const(value):
                return literal(value)
            case tree.Ref(name):
                return f"${{{self.steps[name]}}}"
            case tree.NumberOf(column) | tree.TextOf(column):
                return f"${{{self.fields[column]}}}"
            case tree.Call("floor", (value,)):  # It only tests for a whole number.
                return f"int({self.value(value)})"
            case tree.Sum(terms):
                blank = self.test(tree.AnyOf(tuple(map(tree.IsNull, terms))))
                return f"if({blank}, '', {' + '.join(map(self.value, terms))})"
            case tree.Cases(branches, otherwise):
                tests = [(self.test(test), value) for test, value in branches]
                opened = [f"if({test}, {self.value(value)}, " for test, value in tests if test]
                return "".join(opened) + self.value(otherwise) + ")" * len(opened)
            case tree.Ladder(number, edges, values):
                at = self.value(number)
                return f"if({at} = '', '', {_binary_search(at, edges, values)})"
        return f"if({self.test(node)}, 1, 0)"

    def test(self, node: tree.Node) -> str:
        """Return a condition, or an empty text if nothing in the form can meet it."""
        match node:
            case tree.IsBlank(column):
                return f"${{{self.fields[column]}}} = ''"
            case tree.IsNull(value):
                return f"{self.value(value)} = ''"
            case tree.OneOf(tree.TextOf(column), among) if column in self.applies:
                return self._one_of(f"${{{self.applies[column]}}}", [BLANK_NAME], among)
            case tree.OneOf(tree.NumberOf(column) | tree.TextOf(column) as cell, among):
                return self._one_of(self.value(cell), self.choices.get(column), among)
            case tree.Compare(left, sign, right):
                return f"{self.value(left)} {sign} {self.value(right)}"
            case tree.AnyOf(tests):
                return " or ".join(filter(None, map(self.test, tests)))
        return f"{self.value(node)} = 1"

    def _one_of(self, cell: str, names: Sequence[str] | None, among: Sequence[str | float]) -> str:
        if names is None:
            return " or ".join(f"{cell} = {literal(n)}" for n in among if isinstance(n, float))
        chosen = [name for name in names if key(name) in among]
        if len(chosen) > 3:
            return f"contains(' {' '.join(chosen)} ', concat(' ', {cell}, ' '))"
        return " or ".join(f"{cell} = '{name}'" for name in chosen)


def fits(node: tree.Node) -> bool:
    """Return whether the formula will stay well within a spreadsheet's cell."""
    sizes = (len(each.values) if isinstance(each, tree.Ladder) else 1 for each in tree.walk(node))
    return sum(sizes) <= _MAX_PARTS


def literal(value: tree.Constant) -> str:
    if not isinstance(value, str):
        # An exponent is a syntax error.
        return "''" if value is None else f"{Decimal(repr(value + 0)).normalize():f}"
    # XPath cannot escape a quote, and the converter would take ${ for a reference.
    quoted = plain_text(value).replace("'", "', \"'\", '").replace("${", "$', '{")
    return f"'{quoted}'" if quoted == plain_text(value) else f"concat('{quoted}')"


def _binary_search(number: str, edges: Sequence[float], values: Sequence[float | None]) -> str:
    if len(set(values)) == 1:
        return literal(values[0])
    middle = len(edges) // 2
    lower = _binary_search(number, edges[:middle], values[: middle + 1])
    upper = _binary_search(number, edges[middle + 1 :], values[middle + 1 :])
    return f"if({number} < {literal(edges[middle])}, {lower}, {upper})"
