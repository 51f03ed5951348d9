"""A card's rules as a form's calculations, and the notes that show their results."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from povcard.card.card import Card
from povcard.card.form_names import form_name
from povcard.card.formula import parse
from povcard.card.model import in_language
from povcard.card.question import Question
from povcard.exports.form.fields import Asked
from povcard.exports.form.questionnaire import Questionnaire
from povcard.exports.form.rows import Row, Translator, calculate, phrase, ref
from povcard.exports.form.steps import Steps
from povcard.expressions import to_xpath as xpath
from povcard.expressions import tree
from povcard.expressions.plan import Cell
from povcard.expressions.tree import NamedNode, Node
from povcard.scoring.consent import REFUSAL
from povcard.scoring.question_rules import points_rule
from povcard.scoring.rules import build_rules, group_prefix
from povcard.scoring.submissions import COMPUTED

_MAX_SHOWN_DECIMALS = 6

Inputs = Mapping[str, Asked | Cell]


def add_rules(plan: Questionnaire, steps: Steps, counted: Inputs, refused: Node | None) -> None:
    """Add a card's steps and outputs. `counted` has the cells that the roster gives."""
    card = plan.card
    rules, whole = build_rules(card, empty_cells=False), card.scale.whole
    own = {each.name: each for each in rules.steps}
    common: Inputs = {**counted, **plan.opening}
    if groups := card.group_question:
        common = {**common, **_derived_cell(plan, steps, groups, "", common)}
        steps.keep(replace(own.pop("group"), node=_reading(points_rule(groups), common)))
    by_group = []
    for index, group_card in enumerate(card.group_cards):
        prefix, inputs = group_prefix(card, index), {**common, **plan.groups[index]}
        for number, question in enumerate(group_card.questions, 1):
            inputs |= _derived_cell(plan, steps, question, prefix, inputs)
            if isinstance(inputs[question.column], Cell):  # Here a blank is "Does not apply".
                name = f"{prefix}points_{number}"
                own[name] = replace(own[name], node=points_rule(question, True, whole))
        for step in (each for each in own.values() if each.name.startswith(prefix)):
            steps.keep(replace(step, node=_reading(step.node, inputs)))
        by_group.append(inputs)
    for output in rules.outputs:
        node = _reading_by_group(output.node, by_group, common) if groups else None
        node = node or _reading(output.node, by_group[0])
        if refused:
            result = tree.Const(REFUSAL.text if output.name == "problem" else None)
            node = tree.Cases(((refused, result),), node)
        steps.keep(NamedNode(form_name(output.name), output.type, node))


def _derived_cell(
    plan: Questionnaire, steps: Steps, question: Question, prefix: str, inputs: Inputs
) -> dict[str, Cell]:
    """Compute a question, if it is not asked. Its value has a name that no answer is read from."""
    if question.column not in plan.computed or question.column in inputs:
        return {}
    name, formula = prefix + form_name(question.column), parse(question.expression or "")
    used = {column: inputs[column] for column in formula.columns}
    cell, is_text = steps.derive(f"{name}_step", formula, used, question, question.missing_codes)
    if not question.is_term:
        shown = tree.Cases(((tree.IsNull(cell.number), cell.text),), cell.number)
        number = steps.keep(
            NamedNode(f"{name}_{COMPUTED}", "text", shown if is_text else cell.number)
        )
        cell = cell if is_text else Cell(number, cell.text)
    return {question.column: cell}


def _reading(node: Node, inputs: Inputs) -> Node:
    """Make a rule read each column from its field, or from the cell that is computed for it."""

    def read(part: Node) -> Node:
        if not isinstance(part, tree.NumberOf | tree.TextOf | tree.IsBlank):
            return part
        source = inputs[part.column]
        if isinstance(source, Asked):
            return type(part)(source.name)
        if isinstance(part, tree.IsBlank):
            return tree.IsNull(source.text)
        return source.number if isinstance(part, tree.NumberOf) else source.text

    return tree.rewritten(node, read) if tree.columns_read(node) else node


def _reading_by_group(node: Node, by_group: list[dict[str, Asked | Cell]], common: Inputs) -> Node:
    assert isinstance(node, tree.Cases), "An output has a branch for each group."
    pairs = zip(node.branches, by_group, strict=True)
    branches = tuple((test, _reading(value, inputs)) for (test, value), inputs in pairs)
    return tree.Cases(branches, _reading(node.otherwise, common))


class ResultNotes:
    """The notes that show points and results, where the team asks for them."""

    def __init__(self, plan: Questionnaire, steps: Steps, words: Translator) -> None:
        self._card: Card = plan.card
        self._steps, self._names, self._words = steps, plan.names, words
        self._scale = plan.card.scale

    def points(self, question: Question, step: str) -> Iterator[Row]:
        """Show the points of a question that is not asked, and so has no hint."""
        points, end = self._result(step), f"= {self._result(step)}"
        if not self._scale.whole:
            yield (shown := self._written(step, min(self._scale.decimals, _MAX_SHOWN_DECIMALS)))
            end = f"= {ref(shown['name'])}"
        name = self._names.unique(f"note_{step}")
        yield self._words.note(
            name, lambda say: f"{say.question(question)}: {say('points')}", f"{points} != ''", end
        )

    def closing(self) -> Iterator[Row]:
        """Show the score, what it predicts, the band, the likelihood and the decision."""
        scale, decision = self._scale, self._result("eligible")
        if scale.whole:
            yield self._note(
                "score", f"{self._result('score')} != ''", f"= {self._result('score')}"
            )
        elif scale.predicts != "welfare":
            yield from self._figure("score", min(scale.decimals, _MAX_SHOWN_DECIMALS))
        yield from self._figure("predicted", 2) if scale.predicts else ()
        yield from self._bands()
        likelihood, percent = self._result("likelihood"), self._names.unique("percent_poor")
        yield calculate(percent, f"if({likelihood} = '', '', int(100 * {likelihood} + 0.5))")
        yield self._note("likelihood", f"{likelihood} != ''", f"= {ref(percent)}%")
        yield self._note("eligible", f"{decision} = 1", f"({self._card.fingerprint})")
        yield self._note("not_eligible", f"{decision} = 0", f"({self._card.fingerprint})")

    def _bands(self) -> Iterator[Row]:
        bands = {band.text: band.name for each in self._card.group_cards for band in each.bands}
        for number, (text, name) in enumerate(bands.items(), 1):
            yield self._words.note(
                self._names.unique(f"note_band_{number}"),
                lambda say, name=name: f"{say('band')} = {in_language(name, say.tag)}",  # type: ignore[misc]
                f"{self._result('band')} = {xpath.literal(text)}",
            )

    def _figure(self, step: str, decimals: int) -> Iterator[Row]:
        yield (shown := self._written(step, decimals))
        yield self._note(step, f"{self._result(step)} != ''", f"= {ref(shown['name'])}")

    def _written(self, step: str, decimals: int) -> Row:
        mark = self._words.languages[0]("decimal_mark")
        formula = xpath.in_decimals(self._result(step), decimals, mark)
        return calculate(self._names.unique(f"{step}_shown"), formula)

    def _note(self, name: str, relevant: str, end: str) -> Row:
        return self._words.note(self._names.unique(f"note_{name}"), phrase(name), relevant, end)

    def _result(self, step: str) -> str:
        return ref(self._steps.names[step])
