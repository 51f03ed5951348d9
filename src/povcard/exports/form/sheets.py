"""The rows of a form's three sheets: survey, choices and settings."""

from collections.abc import Iterator

from povcard.card.card import Card
from povcard.card.form_names import form_name, form_tag, plain_text
from povcard.card.labels import score_label
from povcard.card.question import Question
from povcard.exports.form.constraints import may_have_no_points
from povcard.exports.form.extras import Extras
from povcard.exports.form.fields import Asked, FieldWriter
from povcard.exports.form.questionnaire import Questionnaire
from povcard.exports.form.results import ResultNotes, add_rules
from povcard.exports.form.roster import Roster
from povcard.exports.form.rows import (
    Row,
    Text,
    Translator,
    calculate,
    language_name,
    phrase,
    ref,
    shown_if,
)
from povcard.exports.form.steps import MISSING_TEXT, Steps
from povcard.exports.interview import InterviewStep, in_group, interview_steps, offered_answers
from povcard.exports.options import ExportOptions
from povcard.exports.phrases import Phrases
from povcard.expressions import to_xpath as xpath
from povcard.expressions import tree
from povcard.io.servers import FINGERPRINT
from povcard.scoring.consent import CONSENT
from povcard.scoring.facts import asked_for


class Form:
    """A card with the options of its export, as the rows of an XLSForm."""

    def __init__(self, card: Card, options: ExportOptions) -> None:
        self._card, self._options = card, options
        self._plan = plan = Questionnaire(card, options)
        self._words = words = Translator(options.languages, bool(card.languages))
        self._extras = Extras(options.form, plan.names, words)
        self._fields = FieldWriter(words, plan.names)
        for asked in (each for group in (plan.opening, *plan.groups) for each in group.values()):
            self._fields.register(asked)
        self._steps = Steps(self._fields)
        self._roster = Roster(plan, self._fields, self._steps) if options.form.roster else None
        self._counted = self._roster.cells if self._roster else {}
        self._refused = None
        if options.form.consent:
            self._fields.choices[CONSENT] = ["yes", "no"]
            self._refused = tree.OneOf(tree.TextOf(CONSENT), ("no",))
        add_rules(plan, self._steps, self._counted, self._refused)
        self._results = ResultNotes(plan, self._steps, words)

    def survey(self) -> Iterator[Row]:
        plan, consented = self._plan, self._extras.consented
        yield from self._extras.opening()
        for column in plan.ids:
            yield self._words.question("text", form_name(column), phrase("id"), form_tag(column))
        # An id that is also a question is asked before consent, since every row needs its id.
        ids = [each for column, each in plan.opening.items() if column in self._options.ids]
        yield from (row for each in ids for row in self._opening_rows(each))
        yield from self._extras.consent()
        for asked in (each for each in plan.opening.values() if each not in ids):
            yield from (shown_if(row, consented) for row in self._opening_rows(asked))
        yield from self._roster.rows(consented) if self._roster else ()
        for index in range(len(plan.groups)):
            yield from self._group_rows(index)
        yield from self._extras.closing()
        yield from self._merged_copies()
        yield from self._steps.rows()
        yield calculate(plan.names.unique(FINGERPRINT), f"'{self._card.fingerprint}'")
        yield from self._closing_notes()

    def choices(self) -> Iterator[Row]:
        yield from self._extras.choice_rows()
        yield from self._fields.choice_rows()

    def settings(self) -> Row:
        say, fingerprint = self._options.phrases, self._card.fingerprint
        ids = [ref(form_name(name)) for name in self._options.ids or self._plan.ids]
        row = {
            "form_title": plain_text(say.title(self._card)).replace("${", "$\u2060{"),
            "form_id": f"povcard_{fingerprint}",
            "version": fingerprint,
            "instance_name": "concat({})".format(", ' ', ".join(ids)),
        }
        return row | {"default_language": language_name(say)} if self._card.languages else row

    def _opening_rows(self, asked: Asked) -> Iterator[Row]:
        """Ask what everyone is asked. On a card with groups, its points depend on the group."""
        return self._fields.rows(asked, "" if self._card.by else self._points_hint(asked, 0))

    def _group_rows(self, index: int) -> Iterator[Row]:
        card, consented = self._card, self._extras.consented
        rows, groups = list(self._question_rows(index)), card.group_question
        if not (groups and rows):
            yield from (e if e["type"] == "calculate" else shown_if(e, consented) for e in rows)
            return
        label = self._words.cells("label", lambda say: say.answer(groups, groups.answers[index]))
        begin = {"type": "begin_group", "name": self._plan.names.unique(f"group_{index + 1}")}
        yield shown_if(begin | label, xpath.all_of([consented, self._steps.test(in_group(index))]))
        yield from rows
        yield {"type": "end_group"}

    def _question_rows(self, index: int) -> Iterator[Row]:
        """Ask each of a group's columns where it is first needed, unless a stop was met."""
        plan = self._plan
        waiting = {c: each for c, each in plan.groups[index].items() if c not in plan.opening}
        for step in interview_steps(self._card, index):
            columns, rows = asked_for(step.question, plan.computed), list[Row]()
            for asked in (waiting.pop(column) for column in columns if column in waiting):
                rows += self._fields.rows(asked, self._points_hint(asked, index))
            if step.question.column in plan.computed or step.question.column in plan.counted:
                rows += self._check(step, index)
                if self._options.show_points:
                    rows += self._results.points(step.question, step.points.name)
            goes_on = xpath.negated(self._steps.test(step.stopped or tree.Const(False)))
            yield from (e if e["type"] == "calculate" else shown_if(e, goes_on) for e in rows)

    def _check(self, step: InterviewStep, index: int) -> Iterator[Row]:
        """Stop the enumerator where answers that were all given add up to no answer on the card."""
        question, fields = step.question, self._plan.groups[index]
        columns = asked_for(question, self._plan.computed)
        asked = [fields[column] for column in columns if column in fields]
        numbers = (each.field.column for each in asked if each.field.is_number)
        if len(asked) == len(columns) and not may_have_no_points(question, numbers):
            return
        gaps = [self._fields.has_no_answer(each) for each in asked]
        counted = (self._counted[column] for column in columns if column not in fields)
        gaps += [tree.OneOf(each.text, (str(MISSING_TEXT.value),)) for each in counted]
        is_answered = xpath.negated(self._steps.test(tree.AnyOf(tuple(gaps))))
        tests = [self._steps.test(tree.IsNull(step.points)), is_answered]
        tests += [self._roster.has_members] if self._roster and len(asked) < len(columns) else []
        # A rare household really has such answers, and must not be forced into false ones.
        row = self._words.question(
            "acknowledge",
            self._plan.names.unique(f"check_{step.points.name}"),
            lambda say: say("check_answers", question=say.question(question)),
        )
        yield shown_if(row, xpath.all_of(tests))

    def _points_hint(self, asked: Asked, index: int) -> Text:
        """Give the points in the hint, since Kobo exports the choices' labels as the answers."""
        own = {each.column for each in self._card.group_cards[index].questions}
        if not (self._options.show_points and asked.field.column in own):
            return ""
        return lambda say: " ".join(_points(asked.field.questions[0], say))

    def _merged_copies(self) -> Iterator[Row]:
        """Gather the copies of a shared question in one column, for other programs to read."""
        for column in self._plan.fields:
            name = form_name(column)
            copies = [
                f"if({self._steps.test(in_group(index))}, {ref(fields[column].name)}, '')"
                for index, fields in enumerate(self._plan.groups)
                if column in fields and fields[column].name != name
            ]
            if copies:
                yield calculate(name, f"concat({', '.join(copies)})")

    def _closing_notes(self) -> Iterator[Row]:
        names, is_unscored = self._plan.names, f"{ref(self._steps.names['problem'])} != ''"
        relevant = xpath.all_of([self._extras.consented, is_unscored])
        yield self._words.note(
            names.unique("note_unscored_help"), phrase("unscored_help"), relevant
        )
        if self._refused:
            relevant = self._steps.test(self._refused)
            yield self._words.note(names.unique("note_refused"), phrase("refused"), relevant)
        yield from self._results.closing() if self._options.show_points else ()


def _points(question: Question, say: Phrases) -> Iterator[str]:
    def written(points: float) -> str:
        return score_label(points).replace(".", say("decimal_mark"))

    yield f"{say('points')}:"
    if question.coefficient is not None:
        yield f"{say('answer')} \u00d7 {written(question.coefficient)}."
    yield from [say.per_unit(question.per_unit)] if question.per_unit else []
    yield from (
        f"{text} = {written(each.points)}." for text, each in offered_answers(question, say)
    )
