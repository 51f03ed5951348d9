"""Translate the expression tree into a form's XPath. Null is '', and a Boolean is 1 or 0.

A number never passes through text, since JavaRosa would write 1.0E-5 and could not read it back.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import eq, ge, le

from povcard.card.form_names import plain_text
from povcard.card.labels import BLANK_NAME, score_label
from povcard.expressions import tree
from povcard.io.cells import key

NEVER, ALWAYS = "false()", "true()"

_MAX_PARTS = 250
_MAX_ALTERNATIVES = 3  # Past this, a list is searched as one text.
_COMPARISONS: dict[str, Callable[..., bool]] = {"=": eq, "<=": le, ">=": ge}
_FUNCTIONS = {"^": "pow", "ln": "log", "abs": "abs", "exp": "exp", "sqrt": "sqrt"}


@dataclass(frozen=True)
class XPath:
    """A writer of a form's calculations and conditions. A tree's columns are the form's fields."""

    steps: Mapping[str, str]  # the form's name for each step
    choices: Mapping[str, Sequence[str]]  # the names of each list's choices, by field
    applies: Mapping[str, str]  # the field that offers "Does not apply" for a field of numbers
    multiple: Collection[str]  # the fields in which several choices may be ticked

    def value(self, node: tree.Node) -> str:
        """Return the calculation of a tree."""
        match node:
            case tree.Const(value):
                return literal(value)
            case tree.Ref(name):
                return f"${{{self.steps[name]}}}"
            case tree.NumberOf(field) | tree.TextOf(field):
                return f"${{{field}}}"
            case tree.Call() | tree.Sum():
                return _choose(self._is_null(node), "''", self._number(node))
            case tree.Cases(branches, otherwise):
                text = self.value(otherwise)
                for test, then in reversed(branches):
                    text = _choose(self.test(test), self.value(then), text)
                return text
            case tree.Ladder(number, edges, values):
                search = _binary_search(self.value(number), edges, values)
                return _choose(self._is_null(number), "''", search)
        return _choose(self.test(node), "1", "0")

    def test(self, node: tree.Node) -> str:
        """Return a condition. It is NEVER or ALWAYS if no answer in the form can change it."""
        match node:
            case tree.IsBlank(field):
                return f"${{{field}}} = ''"
            case tree.IsNull(value):
                return self._is_null(value)
            case tree.OneOf(value, among):
                return self._by_outcome(value, lambda each: self._one_of(each, among))
            case tree.Compare(left, sign, right):
                return self._by_outcome(left, lambda each: self._compare(each, sign, right))
            case tree.AnyOf(tests):
                return any_of(map(self.test, tests))
            case tree.Const(value):
                return ALWAYS if value else NEVER
            case tree.Cases():
                return self._fold(node, self.test)
        return f"{self.value(node)} = 1"

    def _by_outcome(self, node: tree.Node, test: Callable[[tree.Node], str]) -> str:
        """Test a value. If it chooses among constants, test their conditions in their place."""
        if isinstance(node, tree.Cases):
            outcomes = {*(value for _, value in node.branches), node.otherwise}
            if sum(not isinstance(each, tree.Const) for each in outcomes) <= 1:
                return self._fold(node, lambda each: self._by_outcome(each, test))
        return test(node)

    def _fold(self, node: tree.Cases, test: Callable[[tree.Node], str]) -> str:
        rest = test(node.otherwise)
        for condition, value in reversed(node.branches):
            when, then = self.test(condition), test(value)
            if then == NEVER or rest == ALWAYS:
                rest = (
                    all_of([negated(when), rest])
                    if then == NEVER
                    else any_of([negated(when), then])
                )
            elif then == ALWAYS or rest == NEVER:
                rest = any_of([when, rest]) if then == ALWAYS else all_of([when, then])
            elif then != rest:
                rest = any_of([all_of([when, then]), all_of([negated(when), rest])])
        return rest

    def _is_null(self, node: tree.Node) -> str:
        def is_null(value: tree.Node) -> str:
            match value:
                case tree.Const(constant):
                    return ALWAYS if constant is None else NEVER
                case tree.Call("^", (_, power) as parts) if not isinstance(power, tree.Const):
                    overflows = negated(f"{self._number(value)} * 0 = 0")
                    return any_of([*map(self._is_null, parts), overflows])
                case tree.Call(_, parts) | tree.Sum(parts):
                    return any_of(map(self._is_null, parts))
            return f"{self.value(value)} = ''"

        return self._by_outcome(node, is_null)

    def _number(self, node: tree.Node) -> str:
        """Return arithmetic that is right if none of its values is null."""
        match node:
            case tree.Sum(terms):
                return f"({' + '.join(map(self._number, terms))})"
            case tree.Call("floor", (value,)):  # JavaRosa has only int, which rounds towards 0.
                x = self._number(value)
                return f"(int({x}) - if({x} < int({x}), 1, 0))"
            case tree.Call(function, arguments) if function in _FUNCTIONS:
                return f"{_FUNCTIONS[function]}({', '.join(map(self._number, arguments))})"
            case tree.Call(sign, arguments):
                return f"({f' {sign} '.replace('/', 'div').join(map(self._number, arguments))})"
        text = self.value(node)
        return f"({text})" if text.startswith("-") else text

    def _compare(self, left: tree.Node, sign: str, right: tree.Node) -> str:
        if tree.NULL in (left, right):
            return NEVER
        if isinstance(left, tree.Const) and isinstance(right, tree.Const):
            return ALWAYS if _COMPARISONS[sign](left.value, right.value) else NEVER
        a, b = self.value(left), self.value(right)
        if sign != "=" or isinstance(left, tree.Const) or isinstance(right, tree.Const):
            return f"{a} {sign} {b}"
        if isinstance(right, tree.Call) and right.function == "floor":
            return f"{a} = int({self.value(right.arguments[0])})"
        # Two fields are compared as text, in which '' equals '', but 1 is not 1.0.
        return all_of([f"{a} != ''", any_of([f"{a} = {b}", f"number({a}) = number({b})"])])

    def _one_of(self, node: tree.Node, among: Sequence[str | float]) -> str:
        match node:
            case tree.Const(value):
                return ALWAYS if value in among else NEVER
            case tree.TextOf(field) if field in self.applies:
                is_blank = f"${{{self.applies[field]}}} = '{BLANK_NAME}'"
                return is_blank if BLANK_NAME in among else NEVER
            case tree.NumberOf(field) | tree.TextOf(field) if field in self.choices:
                names = [name for name in self.choices[field] if key(name) in among]
                if field in self.multiple:
                    return any_of(f"selected(${{{field}}}, '{name}')" for name in names)
                return _among(self.value(node), names)
            case tree.NumberOf() | tree.TextOf():
                among = [each for each in among if isinstance(each, float)]
        return _among(self.value(node), among)


class _Negation(str):
    """A negated condition that remembers the original, so that two negations cancel out."""

    original: str


def negated(test: str) -> str:
    """Return the opposite of a condition."""
    if isinstance(test, _Negation):
        return test.original
    if test in (NEVER, ALWAYS):
        return NEVER if test == ALWAYS else ALWAYS
    opposite = _Negation(f"not({test})")
    opposite.original = test
    return opposite


def any_of(tests: Iterable[str]) -> str:
    """Return the condition that at least one of these holds."""
    return _join(tests, " or ", ALWAYS, NEVER)


def all_of(tests: Iterable[str]) -> str:
    """Return the condition that all of these hold."""
    return _join(tests, " and ", NEVER, ALWAYS)


def _join(tests: Iterable[str], word: str, decisive: str, neutral: str) -> str:
    kept = [each for each in dict.fromkeys(tests) if each != neutral]
    if decisive in kept or any(negated(each) in kept for each in kept if type(each) is _Negation):
        return decisive
    return f"({word.join(kept)})" if len(kept) > 1 else next(iter(kept), neutral)


def _choose(test: str, then: str, otherwise: str) -> str:
    if test == NEVER or then == otherwise:
        return otherwise
    return then if test == ALWAYS else f"if({test}, {then}, {otherwise})"


def _among(value: str, among: Sequence[str | float]) -> str:
    texts = [each for each in among if isinstance(each, str) and "|" not in each and each.strip()]
    if len(among) == len(texts) > _MAX_ALTERNATIVES:
        return f"contains({literal('|'.join(['', *texts, '']))}, concat('|', {value}, '|'))"
    return any_of(f"{value} = {literal(each)}" for each in among)


def fits(node: tree.Node) -> bool:
    """Return whether the formula will stay well within a spreadsheet's cell."""
    return sum(map(_size, tree.walk(node))) <= _MAX_PARTS


def _size(node: tree.Node) -> int:
    if isinstance(node, tree.OneOf):
        return 1 + len(node.among) // 4
    return len(node.values) if isinstance(node, tree.Ladder) else 1


def literal(value: tree.Constant) -> str:
    """Return a constant. A text of spaces is not null, so it is given as a word."""
    if not isinstance(value, str):
        # An exponent is a syntax error.
        return "''" if value is None else score_label(value)
    text = plain_text(value) or "(empty)"
    # XPath cannot escape a quote, and the converter would take ${ for a reference.
    quoted = text.replace("'", "', \"'\", '").replace("${", "$', '{")
    return f"'{quoted}'" if quoted == text else f"concat('{quoted}')"


def in_decimals(number: str, decimals: int, mark: str = ".") -> str:
    """Return the calculation that writes a number for a reader, with no exponent."""
    unit = 10**decimals
    steps = f"int(abs({number}) * {unit} + 0.5)"
    whole = f"int({steps} div {unit})"
    # JavaRosa gives an exponent even to a whole number, if it is over two billion.
    high, low = f"int({whole} div 1000000000)", f"{whole} mod 1000000000"
    digits = f"if({high} > 0, concat({high}, substr(string(1000000000 + {low}), 1)), {whole})"
    parts = [f"if({number} < 0, '-', '')", digits]
    parts += [literal(mark), f"substr(string({unit} + {steps} mod {unit}), 1)"] * bool(decimals)
    return f"if({number} = '', '', concat({', '.join(parts)}))"


def _binary_search(number: str, edges: Sequence[float], values: Sequence[float | None]) -> str:
    if len(set(values)) == 1:
        return literal(values[0])
    middle = len(edges) // 2
    lower = _binary_search(number, edges[:middle], values[: middle + 1])
    upper = _binary_search(number, edges[middle + 1 :], values[middle + 1 :])
    return f"if({number} < {literal(edges[middle])}, {lower}, {upper})"
