"""Compile a derived question's SQL into steps that treat codes, labels and text alike.

Unlike in SQL, a CASE that tests a blank gives a blank, since ELSE would give it a plausible value.
"""

from collections.abc import Iterable, Mapping, Sequence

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
from povcard.card.question import Question
from povcard.card.values import MissingCodes, Sources
from povcard.core.errors import InputError, examples
from povcard.expressions.plan import Cell
from povcard.expressions.tree import (
    NULL,
    AnyOf,
    Branches,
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
from povcard.scoring.question_rules import among
from povcard.scoring.source_checks import SourceChecks
from povcard.scoring.step_builder import ONE, TYPES, ZERO, KnownOptions, Value, call, is_equal

# These stand for the text of '' and of a number. No answer has either, since answers are trimmed
# and numerals are matched as numbers.
_EMPTY, _NUMERAL = Const(" "), Const("0")


def sources_of(questions: Iterable[Question]) -> tuple[str, ...]:
    """Return the columns that these questions are derived from."""
    return tuple(dict.fromkeys(name for each in questions for name in each.source_columns))


def interview_columns(card: Card, derived: Sequence[Question]) -> tuple[str, ...]:
    """Return the stored columns that are all blank where no interview took place.

    There are none to test unless one of the `derived` questions can make a value of blanks.
    """
    asked = [each for each in card.questions if each.cost > 0]
    formulas = (sql.parse(each.expression or "") for each in derived)
    if len(asked) < 2 or not any(each.tree.find(exp.Coalesce, exp.Is) for each in formulas):
        return ()
    computed = {each.column for each in derived}
    stored = [each.column for each in asked if each.column not in computed]
    return tuple(dict.fromkeys([*stored, *sources_of(e for e in asked if e.column in computed)]))


def derivation_steps(
    question: Question, cells: Mapping[str, Cell], interview: Sequence[str] = ()
) -> tuple[NamedNode, ...]:
    """Return the steps that compute a derived question's cell from the cells of its sources.

    The result is blank where all the columns of the `interview` are.
    """
    formula, own = sql.parse(question.expression or ""), cells[question.column]
    compiler = FormulaCompiler(formula, cells, question.sources, own)
    return compiler.steps(question, question.missing_codes, interview if question.cost else ())


def _literal(value: Scalar) -> Value:
    found = key(value)
    if isinstance(found, float):
        return Const(found), _NUMERAL
    return NULL, Const(found) if found else _EMPTY


class FormulaCompiler(SourceChecks):
    """A translator of one SQL expression into named steps."""

    def __init__(
        self, formula: sql.Formula, cells: Mapping[str, Cell], known: KnownOptions, own: Cell
    ) -> None:
        super().__init__(formula, cells, known, own)
        self.faults: list[Node] = []
        tests = formula.tree.find_all(exp.Is)
        self.blanks_handled = {each.name for test in tests for each in test.find_all(exp.Column)}
        codes = [each.code for name in formula.columns for each in known.get(name, ())]
        has_text_codes = any(isinstance(key(code), str) for code in codes)
        self.kind = natural_kind(formula.tree) or ("text" if has_text_codes else "number")

    def steps(
        self,
        sources: Sources | None,
        missing_codes: Iterable[Scalar],
        interview: Sequence[str] = (),
        by_column: MissingCodes | None = None,
    ) -> tuple[NamedNode, ...]:
        """Return all the steps. The result is MISSING where a cell is unreadable or unknown."""
        value = self.translate(self.formula.tree, self.kind)
        number, text = value if self.kind == "text" else self._as_text(value[0])
        if interview:
            given = [self._none_of(IsNull(self.cells[name].text)) for name in interview]
            number, text = self._pick_value([(self._none_of(*given), (NULL, NULL))], (number, text))
        unusable = (*missing_codes, MISSING, *UNANSWERED)
        by_column = sources.source_missing_codes if sources else by_column or {}
        faults = [
            among(self.cells[name].value, map(key, (*unusable, *by_column.get(name, ()))))
            for name in self.formula.columns
        ]
        faults += [
            *(self._unknown_value_tests(sources) if sources else ()),
            *dict.fromkeys(self.faults),
        ]
        if isinstance(sources, Question) and sources.is_term:
            # A term such as ln(0) has no value, though none of its columns is blank.
            blanks = [IsNull(self.cells[name].text) for name in self.formula.columns]
            faults.append(self._none_of(self._none_of(IsNull(number)), *blanks))
        unreadable = self.add_step(AnyOf(tuple(faults)), "truth") if faults else Const(False)
        marked = ((unreadable, Const(str(MISSING))), (OneOf(text, (" ",)), NULL))
        return (
            *self.added.values(),
            NamedNode(self.own.number.name, "fraction", Cases(((unreadable, NULL),), number)),
            NamedNode(self.own.text.name, "text", Cases(marked, text)),
        )

    def translate(self, node: exp.Expr, wanted: ExpectedKind) -> Value:
        """Add the steps for a part of the expression, and return its value as the wanted kind."""
        if isinstance(node, (*sql.CHOICES, exp.Paren, exp.Lower, exp.Upper, exp.Trim)):
            return self._translate_choice(node, wanted)
        kind = natural_kind(node) or wanted
        value = tuple(map(self.add_step, self._translate_simple(node, kind), TYPES))
        if kind == wanted:
            return value
        if wanted == "text":
            return self._as_text(value[0])
        return (self._nonzero(value[0]),) if wanted == "truth" else value[:1]

    def _as_text(self, number: Node) -> Value:
        return number, self.add_step(Cases(((IsNull(number), NULL),), _NUMERAL), "text")

    def _translate_simple(self, node: exp.Expr, kind: ExpectedKind) -> Value:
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
                return (self._round(value[0], ONE),) if whole else value
        if kind == "truth":
            return (self._test(node),)
        operands = [self.translate(each, "number")[0] for each in node.iter_expressions()]
        return (self._arithmetic(node, operands),)

    def _as_code(self, value: Value, name: str) -> Value:
        """Replace any of a column's labels by its code, so that the two compare as equal."""
        codes = self._codes(name)
        constant = value[0] if value[1] == _NUMERAL else value[1]
        if isinstance(constant, Const) and constant.value is not None:
            code = codes.get(key(constant.value), constant.value)
            return tuple(map(self.add_step, _literal(code), TYPES))
        labels = [(label, code) for label, code in codes.items() if label != code]
        branches = [(among(value, [label]), _literal(code)) for label, code in labels]
        return self._pick_value(branches, value)

    def _column(self, name: str, kind: ExpectedKind) -> Value:
        """Read a column. Where a number is wanted, other text than a yes or a no is a fault."""
        value = self._as_code(self.cells[name].value, name)
        if kind == "text":
            return value
        # As a test, a code that is labelled "No" is false, whatever its number.
        codes = self._codes(name) if kind == "truth" else {}
        branches: Branches = (
            [] if kind == "truth" else [(self._none_of(IsNull(value[0])), value[0])]
        )
        for words, truth in ((YES_WORDS, ONE), (NO_WORDS, ZERO)):
            branches.append(
                (among(value, [*words, *(codes[w] for w in words if w in codes)]), truth)
            )
        number = self._pick(branches, value[0])
        self.faults.append(self._none_of(IsNull(value[1]), self._none_of(IsNull(number))))
        return (number if kind == "number" else self._nonzero(number),)

    def _test(self, node: exp.Expr) -> Node:
        if sql.is_selected(node):
            return self._selected(*(each.name for each in node.expressions))
        match node:
            case exp.And() | exp.Or():
                sides = [self.translate(each, "truth")[0] for each in node.iter_expressions()]
                return self._combine(sides, 0.0 if isinstance(node, exp.And) else 1.0)
            case exp.Not():
                return call("-", ONE, self.translate(node.this, "truth")[0])
            case exp.Is():
                if isinstance(node.expression, exp.Null):
                    found: Node = IsNull(
                        self.translate(node.this, natural_kind(node.this) or "text")[-1]
                    )
                else:
                    found = is_equal(self._compare(equals(node.this, node.expression)), 1.0)
                return self._truth(found, [], bool(node.args.get("negate")))
            case exp.In():
                tests = [self._compare(equals(node.this, each)) for each in node.expressions]
                return self._combine(tests, 1.0) if tests else ZERO
            case exp.Between():
                at, low, high = (self.translate(e, "number")[0] for e in node.iter_expressions())
                ends = [
                    self._truth(Compare(a, "<=", b), [a, b]) for a, b in ((low, at), (at, high))
                ]
                return self._combine(ends, 0.0)
        return self._compare(node)

    def _compare(self, node: exp.Expr) -> Node:
        sides = [node.this, node.expression]
        equality = isinstance(node, exp.EQ | exp.NEQ)
        if not equality and common_kind(sides) == "text":
            raise InputError("scoring.text_ordered", expression=examples([self.formula.text]))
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
        return self.add_step(Cases(by_text, numbers), "truth")

    def _translate_choice(self, node: exp.Expr, wanted: ExpectedKind) -> Value:
        """Translate a part that returns one of its arguments, such as CASE or COALESCE."""
        blank = self._translate_simple(exp.Null(), wanted)
        if isinstance(node, exp.Case | exp.If):
            return self._cases(node, wanted, blank)
        *values, last = (self.translate(each, wanted) for each in outcomes_of(node))
        if isinstance(node, exp.Nullif):
            same = is_equal(self._compare(equals(node.this, node.expression)), 1.0)
            return self._pick_value([(same, blank)], last)
        return self._pick_value([(self._none_of(IsNull(each[-1])), each) for each in values], last)

    def _cases(self, node: exp.Expr, wanted: ExpectedKind, blank: Value) -> Value:
        whens, otherwise = branches_of(node)
        branches: list[tuple[Node, Value]] = []
        for test, value in whens:
            holds = self.translate(test, "truth")[0]
            if {each.name for each in test.find_all(exp.Column)} - self.blanks_handled:
                branches.append((IsNull(holds), blank))
            branches.append((is_equal(holds, 1.0), self.translate(value, wanted)))
        return self._pick_value(branches, self.translate(otherwise, wanted))
