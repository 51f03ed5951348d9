"""A form's roster of members, and the figures that a card works out from it."""

from collections.abc import Iterator
from dataclasses import replace

from povcard.card.form_names import form_name
from povcard.card.model import Wording
from povcard.card.question import Answer, Question
from povcard.card.values import MemberColumns, Option, Range
from povcard.core.errors import InputError
from povcard.exports.form.fields import Asked, FieldWriter
from povcard.exports.form.questionnaire import Questionnaire
from povcard.exports.form.rows import Row, calculate, phrase, ref, shown_if
from povcard.exports.form.steps import MISSING_TEXT, Steps
from povcard.exports.interview import FormField
from povcard.expressions import to_xpath as xpath
from povcard.expressions import tree
from povcard.expressions.plan import Cell
from povcard.expressions.tree import Const, NamedNode, Node, Ref
from povcard.scoring.facts import Fact
from povcard.survey.summaries import (
    FROM_ROSTER,
    MEMBER_PREFIX,
    Aggregate,
    Summary,
    member_facts,
    parse_summary,
)

USUAL_COLUMNS = ("sex", "age")  # These have a wording of the form's own.

_AGES = Range(least=0, most=120, whole=True)
# What a member who is not counted adds. A blank would make the whole figure blank.
_NEUTRAL = {"min": 1e18, "max": -1e18}
_ONE, _ZERO = Const(1), Const(0)


class Roster:
    """The repeat that lists the members. `cells` has each figure that is worked out from it."""

    def __init__(self, plan: Questionnaire, fields: FieldWriter, steps: Steps) -> None:
        self._plan, self._fields, self._steps = plan, fields, steps
        self._name = plan.names.unique("members")
        plan.names.unique(f"{self._name}_count")  # The converter may add a field of this name.
        self._member_name = plan.names.unique(f"{MEMBER_PREFIX}name")
        self._asked = {each.field.column: each for each in self._member_fields()}
        self.has_members = f"count({ref(self._name)}) > 0"
        self._totals: list[Row] = []
        self._people = self._total("members_listed", f"count({ref(self._name)})")
        found = {
            column: self._aggregates(form_name(column), summary)
            for column, summary in plan.counted.items()
        }
        self._inside = list(steps.rows())
        self.cells = {column: self._figure(column, parts) for column, parts in found.items()}

    def rows(self, relevant: str) -> Iterator[Row]:
        """Yield the repeat, which is shown where `relevant` holds, and the totals over it."""
        words, plan = self._fields.words, self._plan
        begin = {
            "type": "begin_repeat",
            "name": self._name,
            **words.cells("label", phrase("member")),
        }
        name = words.question("text", self._member_name, phrase("member_name"))
        asked = [name, *(row for each in self._asked.values() for row in self._fields.rows(each))]
        if plan.counted:
            intro = words.note(plan.names.unique("note_members"), phrase("list_members"), relevant)
            yield from (intro, shown_if(begin, relevant), *asked, *self._inside)
        else:
            size = plan.opening[plan.size]
            coded = xpath.any_of(
                f"{ref(size.name)} = {xpath.literal(e)}" for e in size.field.number_codes
            )
            count = ref(size.name) if coded == xpath.NEVER else f"if({coded}, 0, {ref(size.name)})"
            yield shown_if(begin | {"repeat_count": count}, relevant)
            # A phone keeps the members who were added before the size was corrected downwards.
            yield from (shown_if(row, f"position(..) <= {count}") for row in asked)
        yield {"type": "end_repeat"}
        if plan.counted:
            yield from self._totals
            is_empty = xpath.all_of([relevant, xpath.negated(self.has_members)])
            note = words.note(plan.names.unique("check_members"), phrase("no_members"), is_empty)
            yield note | {"required": "yes"}  # The interview cannot go on while it is shown.

    def _member_fields(self) -> Iterator[Asked]:
        plan = self._plan
        facts = member_facts(plan.card, plan.counted.values())
        questions = [
            self._fact_question(each) for each in facts.values()
        ] or self._usual_questions()
        for question in questions:
            name = form_name(question.column)
            if name.lower() in plan.names.taken:
                name = MEMBER_PREFIX + name
            if name.lower() in plan.names.taken and facts:
                raise InputError(
                    "exports.form_member_name_taken", column=question.column, name=name
                )
            name, field = plan.names.unique(name), FormField((question,))
            is_multiple = question.column in facts and facts[question.column].is_multiple
            is_tagged = bool(question.label) or name != question.column
            asked = Asked(name, field, field, name, is_tagged, is_multiple)
            self._fields.register(asked)
            yield asked

    def _fact_question(self, fact: Fact) -> Question:
        usual = fact.column.lower()
        if usual not in USUAL_COLUMNS:
            return fact.form_question
        # Every member has an age and a sex.
        question = replace(fact, label=fact.label or self._worded(usual)).question
        is_free = usual == "age" and question.kind == "number" and not question.allowed
        return question.model_copy(update={"allowed": _AGES}) if is_free else question

    def _usual_questions(self) -> list[Question]:
        sexes = [Option(code=each, label=self._worded(each)) for each in ("female", "male")]
        answers = tuple(Answer(values=(each,), points=0) for each in sexes)
        return [
            Question(column="sex", label=self._worded("sex"), answers=answers),
            Question(column="age", label=self._worded("age"), coefficient=0, allowed=_AGES),
        ]

    def _worded(self, name: str) -> Wording:
        return {say.tag: say(name) for say in self._fields.words.languages}

    def _aggregates(self, name: str, summary: Summary) -> list[tuple[Node, Node]]:
        """Return each aggregate's value, and the test of whether a member's answers spoil it."""
        return [
            self._aggregate(f"{name}_{at}", each, summary)
            for at, each in enumerate(parse_summary(summary.members)[1], 1)
        ]

    def _aggregate(self, name: str, aggregate: Aggregate, summary: Summary) -> tuple[Node, Node]:
        """Sum up the members as `LongFile` does."""
        steps, known = self._steps, self._plan.card.member_columns or MemberColumns()
        test, value = (
            steps.derive(f"{name}_{part}", formula, self._asked, known, summary.missing_codes)[0]
            for part, formula in (("test", aggregate.condition), ("value", aggregate.value))
        )
        left_out = tree.AnyOf((tree.IsNull(test.number), tree.Compare(test.number, "=", _ZERO)))
        faults = [_is_missing(test), _unless(left_out, _is_missing(value))]
        if not summary.skip_blanks:
            faults.append(tree.IsNull(test.number))
            faults += [] if aggregate.is_count else [_unless(left_out, tree.IsNull(value.number))]
        is_spoilt: Node = Const(False)
        if steps.test(tree.AnyOf(tuple(faults)), keep=False) != xpath.NEVER:
            unknown = self._over_members("sum", f"{name}_unknown", tree.AnyOf(tuple(faults)))
            is_spoilt = tree.Compare(unknown, ">=", _ONE)
        skipped = tree.AnyOf((left_out, tree.IsNull(value.number)))
        return self._statistic(name, aggregate.function, value.number, skipped), is_spoilt

    def _statistic(self, name: str, function: str, value: Node, skipped: Node) -> Node:
        if function == "count" and self._steps.test(skipped, keep=False) == xpath.NEVER:
            return self._people
        if function != "sum":
            count = self._over_members("sum", f"{name}_counted", _unless(skipped, Const(True)))
            if function == "count":
                return count
        added = tree.Cases(((skipped, Const(_NEUTRAL.get(function, 0))),), value)
        total: Node = self._over_members(function.replace("mean", "sum"), f"{name}_added", added)
        if function == "sum":
            return total
        total = tree.Call("/", (total, count)) if function == "mean" else total
        return tree.Cases(((tree.Compare(count, "=", _ZERO), tree.NULL),), total)

    def _over_members(self, function: str, name: str, node: Node) -> Ref:
        each = self._steps.keep(NamedNode(name, "fraction", node))
        return self._total(f"{name}_{function}", f"{function}({self._steps.xpath.value(each)})")

    def _total(self, name: str, formula: str) -> Ref:
        total = self._steps.declare(name)
        self._totals.append(calculate(self._steps.names[name], formula))
        return total

    def _figure(self, column: str, aggregates: list[tuple[Node, Node]]) -> Cell:
        """Return the cell of one summary. Its value has a name that no answer is read from."""
        steps, name = self._steps, form_name(column)
        nobody, cells = tree.Compare(self._people, "=", _ZERO), {}
        for at, (value, is_spoilt) in enumerate(aggregates):
            number = tree.Cases(((tree.AnyOf((nobody, is_spoilt)), tree.NULL),), value)
            branches = ((is_spoilt, MISSING_TEXT), (tree.IsNull(number), tree.NULL))
            text = tree.Cases(branches, Const("0"))
            cells[f"aggregate {at}"] = steps.cell(f"{name}_{at + 1}_all", number, text)
        formula = parse_summary(self._plan.counted[column].members)[0]
        cell, _ = steps.derive(f"{name}_summary", formula, cells, None)
        return Cell(steps.keep(NamedNode(name + FROM_ROSTER, "fraction", cell.number)), cell.text)


def _is_missing(cell: Cell) -> Node:
    return tree.OneOf(cell.text, (str(MISSING_TEXT.value),))


def _unless(test: Node, other: Node) -> Node:
    return tree.Cases(((test, Const(False)),), other)
