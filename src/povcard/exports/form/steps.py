"""The hidden calculations of a form, kept few since each is a column of the server's export."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from sqlglot import exp

from povcard.card.formula import Formula, is_selected
from povcard.card.labels import BLANK_NAME, option_name
from povcard.card.values import Option, Sources
from povcard.exports.form.fields import Asked, FieldWriter
from povcard.exports.form.rows import Row, calculate
from povcard.expressions import to_xpath as xpath
from povcard.expressions import tree
from povcard.expressions.plan import Cell
from povcard.expressions.splitting import split_step
from povcard.expressions.tree import NamedNode, Node, Ref, ValueType
from povcard.io.cells import MISSING, Scalar, key
from povcard.scoring.formula_compiler import FormulaCompiler

# A step of up to so many characters is written out where it is used. Numbers get more, since
# JavaRosa stores one that is under a billionth as 0.
_MAX_INLINE = {"whole": 300, "truth": 300, "text": 300, "fraction": 1000}

MISSING_TEXT = tree.Const(str(MISSING))


class Steps:
    """Named steps in their order. A short one is written out in its users, and has no row."""

    def __init__(self, fields: FieldWriter) -> None:
        self._fields = fields
        self.names: dict[str, str] = {}
        self.xpath = xpath.XPath(self.names, fields.choices, fields.applies, fields.multiple)
        self._steps: dict[str, NamedNode] = {}
        self._inline: dict[str, Node] = {}
        self._kept: set[str] = set()

    def keep(self, step: NamedNode) -> Ref:
        """Add a step that has a row of its own, whether or not another uses it."""
        self._kept.add(step.name)
        return self._add(replace(step, node=self._resolved(step.node)))

    def declare(self, name: str) -> Ref:
        """Name a step whose row the caller writes."""
        self.names[name] = self._fields.names.unique(name)
        return Ref(name)

    def add(self, name: str, type: ValueType, node: Node) -> Ref:
        """Add a step that has a row only if it is long, and is used."""
        node = tree.rewritten(self._resolved(node), self._simplified)
        if xpath.fits(node) and len(self.xpath.value(node)) <= _MAX_INLINE[type]:
            self._inline[name] = node
            return Ref(name)
        return self._add(NamedNode(name, type, node))

    def cell(self, name: str, number: Node, text: Node) -> Cell:
        """Add the two steps of a cell."""
        return Cell(
            self.add(f"{name}_number", "fraction", number), self.add(f"{name}_text", "text", text)
        )

    def field_cell(self, asked: Asked) -> Cell:
        """Return the cell of a field's answer."""
        name = f"{asked.name}_read"
        if f"{name}_text" in self._inline or f"{name}_text" in self._steps:
            return Cell(Ref(f"{name}_number"), Ref(f"{name}_text"))
        return self.cell(name, *self._fields.cell(asked))

    def derive(
        self,
        name: str,
        formula: Formula,
        inputs: Mapping[str, Asked | Cell],
        known: Sources | None,
        missing_codes: Iterable[Scalar] = (),
    ) -> tuple[Cell, bool]:
        """Add the steps of an expression. Return its cell, and whether its value is text."""
        formula, cells = self._with_ticks(formula, inputs)
        if known:  # The list of a select_multiple is no list of its combinations.
            multiple = {c for c, e in inputs.items() if isinstance(e, Asked) and e.is_multiple}
            listed = {c: each for c, each in known.sources.items() if c not in multiple}
            known = known.model_copy(update={"sources": listed})
        own = Cell(Ref(name), Ref(f"{name}_text"))
        compiler = FormulaCompiler(formula, cells, known.sources if known else {}, own)
        for step in compiler.steps(known, missing_codes):
            self.add(step.name, step.type, step.node)
        return own, compiler.kind == "text"

    def test(self, node: Node, keep: bool = True) -> str:
        """Return a condition, and `keep` the steps that it needs."""
        node = self._resolved(node)
        self._kept |= _refs(node) if keep else set()
        return self.xpath.test(node)

    def rows(self) -> Iterator[Row]:
        """Yield the rows of the steps that are needed, and start a new list of steps."""
        needed, rows = {self.names[name] for name in self._kept}, []
        for step in reversed(self._steps.values()):
            if self.names[step.name] in needed:
                formula = self.xpath.value(step.node)
                names = (self.names[each] for each in _refs(step.node))
                needed |= {each for each in names if f"${{{each}}}" in formula}
                rows.append(calculate(self.names[step.name], formula))
        self._steps = {}
        return reversed(rows)

    def _add(self, step: NamedNode) -> Ref:
        for part in split_step(step, xpath.fits):
            self.declare(part.name)
            self._steps[part.name] = part
        return Ref(step.name)

    def _resolved(self, node: Node) -> Node:
        if not _refs(node) & self._inline.keys():
            return node
        return tree.rewritten(
            node, lambda e: self._inline.get(e.name, e) if isinstance(e, Ref) else e
        )

    def _simplified(self, node: Node) -> Node:
        """Leave out what no answer that the form accepts can reach or change."""
        match node:
            case tree.Call("*", (number, tree.Const(1.0))):
                return number
            case tree.Call("floor", (tree.Const(float(value)),)):
                return tree.Const(float(math.floor(value)))
            case tree.OneOf(tree.NumberOf(field) as number, among) if field in self._fields.least:
                least, codes = self._fields.least[field]
                numbers = (each for each in among if isinstance(each, float))
                node = tree.OneOf(number, tuple(e for e in numbers if e >= least or e in codes))
        if isinstance(node, tree.IsNull | tree.OneOf | tree.Compare | tree.AnyOf):
            test = self.xpath.test(node)
            return tree.Const(test == xpath.ALWAYS) if test in (xpath.ALWAYS, xpath.NEVER) else node
        return self._reachable(node) if isinstance(node, tree.Cases) else node

    def _reachable(self, node: tree.Cases) -> Node:
        branches, otherwise = [], node.otherwise
        for test, value in node.branches:
            if self.xpath.test(test) == xpath.ALWAYS or self._is_always_whole(test, value):
                otherwise = value
                break
            branches += [(test, value)] if self.xpath.test(test) != xpath.NEVER else []
        while branches and branches[-1] in _idle_branches(branches[-1][0], otherwise):
            branches.pop()
        return tree.cases(branches, otherwise)

    def _is_always_whole(self, test: Node, value: Node) -> bool:
        """Return whether a branch passes on a number if it is whole, as this one always is."""
        return test == tree.Compare(value, "=", tree.Call("floor", (value,))) and self._is_whole(
            value
        )

    def _is_whole(self, node: Node) -> bool:
        match node:
            case tree.NumberOf(field):
                return field in self._fields.whole
            case tree.Const(value):
                return value is None or (isinstance(value, float) and value.is_integer())
            case tree.Call("+" | "-" | "*", arguments):
                return all(map(self._is_whole, arguments))
            case tree.Cases(branches, otherwise):
                return all(map(self._is_whole, (otherwise, *(value for _, value in branches))))
        return False

    def _with_ticks(
        self, formula: Formula, inputs: Mapping[str, Asked | Cell]
    ) -> tuple[Formula, dict[str, Cell]]:
        """Make each SELECTED a test of a cell of its own, since XPath cannot edit a list."""
        cells: dict[str, Cell] = {}

        def ticked(part: exp.Expr) -> exp.Expr:
            if not is_selected(part):
                return part
            column, choice = (each.name for each in part.expressions)
            name, asked = f"{column}\0{choice}", inputs[column]
            if not isinstance(asked, Asked):
                return exp.EQ(this=part.expressions[0], expression=part.expressions[1])
            cells[name] = self._tick_cell(asked, choice)
            return exp.EQ(this=exp.column(name), expression=exp.Literal.number(1))

        formula = Formula(formula.text, formula.tree.transform(ticked))
        for column in (each for each in formula.columns if each not in cells):
            source = inputs[column]
            cells[column] = self.field_cell(source) if isinstance(source, Asked) else source
        return formula, cells

    def _tick_cell(self, asked: Asked, choice: str) -> Cell:
        text, options = tree.TextOf(asked.name), asked.listed.questions[0].options
        option = next((e for e in options if key(e.code) == key(choice)), Option(code=choice))
        is_ticked = tree.OneOf(text, (key(option_name(option)),))  # type: ignore[arg-type]
        gaps = (tree.OneOf(text, (BLANK_NAME,)), self._fields.has_no_answer(asked))
        branches = ((tree.AnyOf(gaps), tree.NULL), (is_ticked, tree.Const(1.0)))
        number = tree.Cases(branches, tree.Const(0.0))
        words = tree.Cases(((gaps[0], tree.NULL), (gaps[1], MISSING_TEXT)), tree.Const("0"))
        return self.cell(
            f"{asked.name}_ticked_{len(self.names) + len(self._inline)}", number, words
        )


def _idle_branches(test: Node, otherwise: Node) -> list[tuple[Node, Node]]:
    """Return the last branches with this test that would give what `otherwise` gives."""
    return [(test, otherwise), (tree.IsNull(otherwise), tree.NULL)]


def _refs(node: Node) -> set[str]:
    return {each.name for each in tree.walk(node) if isinstance(each, Ref)}
