"""An SQL expression as steps of the tree, the same for codes, labels and text.

Unlike in SQL, a test of a blank is a blank: ELSE would give it a plausible value.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from sqlglot import exp

from povcard.card import formula as sql
from povcard.card.card import Card
from povcard.card.formula import (
    ExpectedKind,
    branches_of,
    common_kind,
    equals,
    natural_kind,
    outcomes_of,
)
from povcard.card.question import MissingCodes, Question, Sources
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
    OneOf,
)
from povcard.io.cells import MISSING, NO_WORDS, YES_WORDS, Scalar, key
from povcard.io.missing_codes import UNANSWERED
from povcard.scoring.rules import among
from povcard.scoring.source_checks import SourceChecks
from povcard.scoring.step_builder import ONE, TYPES, ZERO, Known, Value

# Neither is the text of any answer: that is trimmed, and a numeral is matched as a number.
_EMPTY, _NUMERAL = Const(" "), Const("0")
_TOTAL: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Abs: "abs",
    exp.Floor: "floor",
}


def sources_of(questions: Iterable[Question]) -> tuple[str, ...]:
    """The columns that these questions are derived from."""
    formulas = (sql.parse(each.expression) for each in questions if each.expression)
    return tuple(dict.fromkeys(name for formula in formulas for name in formula.columns))


def interview_columns(card: Card, derived: Sequence[Question]) -> tuple[str, ...]:
    """Return the stored columns that are all blank where no interview took place.

    There are none to test unless one of the `derived` questions can make a value of blanks.
    """
    asked = [each for each in card.questions if each.cost > 0]
    formulas = (sql.parse(each.expression or "") for each in derived)
    if len(asked) < 2 or not any(each.tree.find(exp.Coalesce, exp.Is) for each in formulas):
        return ()
    made = {each.column for each in derived}
    stored = [each.column for each in asked if each.column not in made]
    return tuple(dict.fromkeys([*stored, *sources_of(e for e in asked if e.column in made)]))


def derivation(
    question: Question, cells: Mapping[str, Cell], interview: Sequence[str] = ()
) -> tuple[NamedNode, ...]:
    """Steps that end in the question's own cell, from the cells of its sources.

    It is blank where all the columns of the `interview` are.
    """
    formula, own = sql.parse(question.expression or ""), cells[question.column]
    lowering = Lowering(formula, cells, question.sources, own)
    return lowering.steps(question, question.missing_codes, interview if question.cost else ())


def _literal(value: Scalar) -> Value:
    found = key(value)
    if isinstance(found, float):
        return Const(found), _NUMERAL
    return NULL, Const(found) if found else _EMPTY


def _call(function: Any, *arguments: Node) -> Node:
    return Call(function, arguments)


def _is(number: Node, value: float) -> Node:
    return Compare(number, "=", Const(value))


class Lowering(SourceChecks):
    """Translates each part of an expression into steps."""

    def __init__(
        self, formula: sql.Formula, cells: Mapping[str, Cell], known: Known, own: Cell
    ) -> None:
        super().__init__(formula, cells, known, own)
        self.faults: list[Node] = []
        tests = formula.tree.find_all(exp.Is)
        self.blanks_handled = {each.name for test in tests for each in test.find_all(exp.Column)}
        codes = [each.code for name in formula.columns for each in known.get(name, ())]
        worded = any(isinstance(key(code), str) for code in codes)
        self.kind = natural_kind(formula.tree) or ("text" if worded else "number")

    def steps(
        self,
        sources: Sources | None,
        missing_codes: Iterable[Scalar],
        interview: Sequence[str] = (),
        by_column: MissingCodes | None = None,
    ) -> tuple[NamedNode, ...]:
        """The result is MISSING where a cell is unreadable, or not one that `sources` allows."""
        value = self.translate(self.formula.tree, self.kind)
        number, text = value if self.kind == "text" else self._as_text(value[0])
        if interview:
            given = [self._neither(IsNull(self.cells[name].text)) for name in interview]
            number, text = self._pick_value([(self._neither(*given), (NULL, NULL))], (number, text))
        unusable = (*missing_codes, MISSING, *UNANSWERED)
        by_column = sources.source_missing_codes if sources else by_column or {}
        faults = [
            among(self.cells[name].value, map(key, (*unusable, *by_column.get(name, ()))))
            for name in self.formula.columns
        ]
        faults += [*(self._unknown(sources) if sources else ()), *dict.fromkeys(self.faults)]
        spoiled = self.keep(AnyOf(tuple(faults)), "truth") if faults else Const(False)
        marked = ((spoiled, Const(str(MISSING))), (OneOf(text, (" ",)), NULL))
        return (
            *self.named.values(),
            NamedNode(self.own.number.name, "fraction", Cases(((spoiled, NULL),), number)),
            NamedNode(self.own.text.name, "text", Cases(marked, text)),
        )

    def translate(self, node: exp.Expr, wanted: ExpectedKind) -> Value:
        if isinstance(node, (*sql.CHOICES, exp.Paren, exp.Lower, exp.Upper, exp.Trim)):
            return self._choice(node, wanted)
        kind = natural_kind(node) or wanted
        value = tuple(map(self.keep, self._plain(node, kind), TYPES))
        if kind == wanted:
            return value
        if wanted == "text":
            return self._as_text(value[0])
        return (self._nonzero(value[0]),) if wanted == "truth" else value[:1]

    def _nonzero(self, number: Node) -> Node:
        return self._pick([(_is(number, 0.0), ZERO)], ONE, [number])

    def _as_text(self, number: Node) -> Value:
        return number, self.keep(Cases(((IsNull(number), NULL),), _NUMERAL), "text")

    def _plain(self, node: exp.Expr, kind: ExpectedKind) -> Value:
        match node:
            case exp.Column():
                return self._column(node.name, kind)
            case exp.Null():
                return (NULL, NULL) if kind == "text" else (NULL,)
            case exp.Boolean():
                return (Const(float(node.this)),)
            case exp.Literal():
                return _literal(node.name) if node.is_string else (Const(float(node.name)),)
            case exp.Cast():
                value = self.translate(node.this, kind)
                whole = node.to.is_type(*exp.DataType.INTEGER_TYPES)
                return (self._rounded(value[0], ONE),) if whole else value
        return (self._test(node) if kind == "truth" else self._arithmetic(node),)

    def _as_code(self, value: Value, name: str) -> Value:
        codes = self._codes(name)
        constant = value[0] if value[1] == _NUMERAL else value[1]
        if isinstance(constant, Const) and constant.value is not None:
            code = codes.get(key(constant.value), constant.value)
            return tuple(map(self.keep, _literal(code), TYPES))
        labels = [(label, code) for label, code in codes.items() if label != code]
        branches = [(among(value, [label]), _literal(code)) for label, code in labels]
        return self._pick_value(branches, value)

    def _column(self, name: str, kind: ExpectedKind) -> Value:
        value = self._as_code(self.cells[name].value, name)
        if kind == "text":
            return value
        # As a test, a code that is labelled "No" is false, whatever its number.
        codes = self._codes(name) if kind == "truth" else {}
        said: Branches = [] if kind == "truth" else [(self._neither(IsNull(value[0])), value[0])]
        for words, truth in ((YES_WORDS, ONE), (NO_WORDS, ZERO)):
            said.append((among(value, [*words, *(codes[w] for w in words if w in codes)]), truth))
        number = self._pick(said, value[0])
        self.faults.append(self._neither(IsNull(value[1]), self._neither(IsNull(number))))
        return (number if kind == "number" else self._nonzero(number),)

    def _arithmetic(self, node: exp.Expr) -> Node:
        """What an engine would refuse, such as a division by zero, is made null first."""
        parts = [self.translate(each, "number")[0] for each in node.iter_expressions()]
        match node, parts:
            case exp.Greatest() | exp.Least(), _:
                return reduce(lambda a, b: self._extreme(a, b, type(node) is exp.Least), parts)
            case exp.Round(), [value, *digits]:
                scale = self.keep(_call("^", Const(10.0), digits[0])) if digits else ONE
                return self._rounded(value, scale)
            case exp.Neg(), [value]:
                return _call("-", ZERO, value)
            case exp.Ceil(), [value]:
                return _call("-", ZERO, _call("floor", _call("-", ZERO, value)))
            case exp.Ln(), [value]:
                return _call("ln", self._pick([(Compare(value, "<=", ZERO), NULL)], value))
            case exp.Sqrt(), [value]:
                return _call("sqrt", self._pick([(Compare(value, ">=", ZERO), value)], NULL))
            case exp.Div(), [left, right]:
                return _call("/", left, self._divisor(right))
            case exp.Mod(), [left, right]:
                size, by = _call("abs", left), _call("abs", self._divisor(right))
                rest = _call("-", size, _call("*", by, _call("floor", _call("/", size, by))))
                return self._signed(self.keep(rest), left)
            case exp.Pow(), [base, power]:
                return _call("^", self._raisable(base, power), power)
        if type(node) not in _TOTAL or len(parts) != 1 + isinstance(node, exp.Binary):
            raise sql.formula_error(
                self.formula.text, f"{node.key} has the wrong number of arguments"
            )
        return _call(_TOTAL[type(node)], *parts)

    def _divisor(self, number: Node) -> Node:
        return self._pick([(_is(number, 0.0), NULL)], number)

    def _raisable(self, base: Node, power: Node) -> Node:
        of_zero = self._pick([(Compare(power, ">=", ZERO), base)], NULL)
        whole = Compare(power, "=", _call("floor", power))
        return self._pick(
            [(_is(base, 0.0), of_zero), (AnyOf((Compare(base, ">=", ZERO), whole)), base)], NULL
        )

    def _extreme(self, left: Node, right: Node, least: bool) -> Node:
        test = Compare(left, "<=" if least else ">=", right)
        return self._pick([(test, left)], right, [left, right])

    def _signed(self, size: Node, like: Node) -> Node:
        return self._pick([(Compare(like, ">=", ZERO), size)], _call("-", ZERO, size))

    def _rounded(self, number: Node, scale: Node) -> Node:
        """Halves go away from zero, which is not every engine's own rule."""
        steps = _call("floor", _call("+", _call("*", _call("abs", number), scale), Const(0.5)))
        return self._signed(self.keep(_call("/", steps, scale)), number)

    def _to_seven_digits(self, number: Node) -> Node:
        if isinstance(number, Const) and isinstance(value := number.value, float):
            return number if value.is_integer() else Const(float(f"{value:.7g}"))
        whole = Compare(number, "=", _call("floor", number))
        size = _call("abs", self._pick([(whole, NULL)], number))
        digits = _call("floor", _call("/", _call("ln", size), Const(math.log(10))))
        scale = self.keep(_call("^", Const(10.0), _call("-", Const(6.0), digits)))
        return self._pick([(whole, number)], self._rounded(number, scale))

    def _test(self, node: exp.Expr) -> Node:
        if sql.is_selected(node):
            return self._selected(*(each.name for each in node.expressions))
        match node:
            case exp.And() | exp.Or():
                sides = [self.translate(each, "truth")[0] for each in node.iter_expressions()]
                return self._joined(sides, 0.0 if isinstance(node, exp.And) else 1.0)
            case exp.Not():
                return _call("-", ONE, self.translate(node.this, "truth")[0])
            case exp.Is():
                if isinstance(node.expression, exp.Null):
                    found: Node = IsNull(
                        self.translate(node.this, natural_kind(node.this) or "text")[-1]
                    )
                else:
                    found = _is(self._compare(equals(node.this, node.expression)), 1.0)
                return self._truth(found, [], bool(node.args.get("negate")))
            case exp.In():
                tests = [self._compare(equals(node.this, each)) for each in node.expressions]
                return self._joined(tests, 1.0) if tests else ZERO
            case exp.Between():
                at, low, high = (self.translate(e, "number")[0] for e in node.iter_expressions())
                ends = [
                    self._truth(Compare(a, "<=", b), [a, b]) for a, b in ((low, at), (at, high))
                ]
                return self._joined(ends, 0.0)
        return self._compare(node)

    def _joined(self, truths: list[Node], decisive: float) -> Node:
        """AND, where one 0 decides; OR, where one 1 does."""
        decided = AnyOf(tuple(_is(each, decisive) for each in truths))
        unknown = AnyOf(tuple(map(IsNull, truths)))
        return self._pick([(decided, Const(decisive)), (unknown, NULL)], Const(1 - decisive))

    def _compare(self, node: exp.Expr) -> Node:
        sides = [node.this, node.expression]
        equality = isinstance(node, exp.EQ | exp.NEQ)
        if not equality and common_kind(sides) == "text":
            raise sql.formula_error(
                self.formula.text, "text can be compared only with =, <> and IN"
            )
        kind = (common_kind(sides) or "text") if equality else "number"
        left, right = (self.translate(side, kind) for side in sides)
        negated = isinstance(node, exp.NEQ | exp.LT | exp.GT)
        if kind == "text":
            column = node.find(exp.Column)
            left, right = (self._as_code(v, column.name if column else "") for v in (left, right))
            return self._truth(self._same(left, right), [left[1], right[1]], negated)
        a, b = (self._to_seven_digits(v[0]) if kind == "number" else v[0] for v in (left, right))
        test = Compare(
            a, "=" if equality else "<=" if isinstance(node, exp.LTE | exp.GT) else ">=", b
        )
        return self._truth(test, [a, b], negated)

    def _same(self, left: Value, right: Value) -> Node:
        numbers = Compare(left[0], "=", right[0])
        for (_, text), (_, other) in ((left, right), (right, left)):
            if isinstance(text, Const):
                return numbers if text == _NUMERAL else OneOf(other, (str(text.value),))
        by_text = ((IsNull(left[0]), Compare(left[1], "=", right[1])),)
        return self.keep(Cases(by_text, numbers), "truth")

    def _choice(self, node: exp.Expr, wanted: ExpectedKind) -> Value:
        blank = self._plain(exp.Null(), wanted)
        if isinstance(node, exp.Case | exp.If):
            return self._cases(node, wanted, blank)
        *values, last = (self.translate(each, wanted) for each in outcomes_of(node))
        if isinstance(node, exp.Nullif):
            same = _is(self._compare(equals(node.this, node.expression)), 1.0)
            return self._pick_value([(same, blank)], last)
        return self._pick_value([(self._neither(IsNull(each[-1])), each) for each in values], last)

    def _cases(self, node: exp.Expr, wanted: ExpectedKind, blank: Value) -> Value:
        whens, otherwise = branches_of(node)
        branches: list[tuple[Node, Value]] = []
        for test, value in whens:
            holds = self.translate(test, "truth")[0]
            if {each.name for each in test.find_all(exp.Column)} - self.blanks_handled:
                branches.append((IsNull(holds), blank))
            branches.append((_is(holds, 1.0), self.translate(value, wanted)))
        return self._pick_value(branches, self.translate(otherwise, wanted))
