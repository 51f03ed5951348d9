"""The card as an XLSForm, for ODK and KoboToolbox."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO

from povcard.card.card import Card
from povcard.card.form_names import (
    FORM_ID,
    FORM_SIZE,
    form_name,
    form_tag,
    form_text,
    is_reserved,
    plain_text,
)
from povcard.card.labels import BLANK_NAME
from povcard.card.question import Question
from povcard.core.errors import InputError, examples
from povcard.exports.form.field_checks import ambiguous_columns, check_distinct, number_row
from povcard.exports.interview import (
    FormField,
    form_fields,
    in_group,
    interview_steps,
    offered_answers,
)
from povcard.exports.options import ExportOptions
from povcard.exports.phrases import Phrases
from povcard.exports.size import size_on_card, size_question
from povcard.exports.xlsx_files import new_workbook, write_text
from povcard.expressions import to_xpath as xpath
from povcard.expressions.splitting import split_step
from povcard.expressions.tree import NamedNode
from povcard.io.servers import FINGERPRINT
from povcard.scoring.rules import build_rules, group_prefix, output_columns
from povcard.scoring.submissions import APPLIES

Row = dict[str, str]

_NUMBER = "number"  # The choice that is not "Does not apply".
_COLUMNS = ("type", "list_name", "name", "label", "hint", "required", "relevant", "constraint")


def write(card: Card, options: ExportOptions) -> bytes:
    """Return the form's workbook, with the sheets survey, choices and settings."""
    form, file = _Form(card, options), BytesIO()
    sheets = {"survey": form.survey(), "choices": form.choices(), "settings": [form.settings()]}
    with new_workbook(file, card, options.phrases.title(card)) as book:
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet, listed = book.add_worksheet(name), list(rows)
            used = dict.fromkeys(column for row in listed for column in row)
            header = sorted(used or ["list_name", "name", "label"], key=_place)
            sheet.set_column(0, len(header) - 1, 28)
            sheet.freeze_panes(1, 0)
            for at, column in enumerate(header):
                write_text(sheet, 0, at, column, bold)
                for line, row in enumerate(listed, 1):
                    if row.get(column):
                        write_text(sheet, line, at, row[column])
    return file.getvalue()


def _place(column: str) -> int:
    return (*_COLUMNS, stem := column.partition("::")[0]).index(stem)


class _Form:
    """Gives a card's fields and calculations unique names, and makes the rows of each sheet."""

    def __init__(self, card: Card, options: ExportOptions) -> None:
        self.card, self.options, self.fields = card, options, form_fields(card)
        self.size = size_on_card(card, options.size) or options.size or FORM_SIZE
        self.ids = [name for name in options.ids or [FORM_ID] if name not in self.fields]
        columns = dict.fromkeys([*self.ids, self.size, *self.fields])
        self.names = {column: form_name(column) for column in columns}
        check_distinct(self.names)
        self.taken = {name.lower() for name in self.names.values()}
        for own in options.fields:
            if form_name(own.name).lower() in {*self.taken, *output_columns(card), FINGERPRINT}:
                raise InputError("exports.form_field_taken", name=own.name)
            self.taken |= {form_name(own.name).lower(), own.name.lower()}
        # These are asked once, of everyone, whatever the group and wherever the interview stops.
        first = [*options.ids, self.size, *([card.by.column] if card.by else [])]
        self.opening = [column for column in dict.fromkeys(first) if column in self.fields]
        self.lists = {name: self._list(f) for name, f in self.fields.items() if not f.is_number}
        rules = build_rules(card, empty_cells=False)
        self.steps = [part for step in rules.steps for part in split_step(step, xpath.fits)]
        named = (replace(each, name=form_name(each.name)) for each in rules.outputs)
        self.outputs = [part for each in named for part in split_step(each, xpath.fits)]
        step_names = {
            each.name: self._unique_name(each.name) for each in (*self.outputs, *self.steps)
        }
        self.applies_list = self._unique_name(APPLIES)
        self.applies: dict[str, str] = {}  # For each field of numbers that may not apply.
        self.common = xpath.XPath(step_names, self.names, self.lists, {})
        self.by_group = [self._group_names(index) for index in range(len(card.group_cards))]
        self.tagged = {*options.ids, self.size, *ambiguous_columns(self.fields, self.taken)}
        self.tagged |= set(filter(is_reserved, self.fields))

    def survey(self) -> Iterator[Row]:
        yield from map(self._id_row, self.ids)
        for own in self.options.fields:
            name = form_name(own.name)
            label = self._translations("label", lambda _, text=own.name: text)  # type: ignore[misc]
            kind = f"select_one {name}" if own.choices else "text"
            yield {"type": kind, "name": name, "required": "yes", **label}
        if self.size not in self.fields:
            size = FormField((size_question(self.card, self.size, self.options),))
            yield self._field_row(size, self.names[self.size])
        for column in self.opening:
            yield from self._question_rows(self.fields[column], self.names[column])
        for index in range(len(self.card.group_cards)):
            yield from self._group_rows(index)
        yield from self._merged_copies()
        yield from (self._calculation(step, self._reader(step)) for step in self.steps)
        yield from (self._calculation(output, self.common) for output in self.outputs)
        yield _calculate(self._unique_name(FINGERPRINT), f"'{self.card.fingerprint}'")
        yield from self._closing_notes()

    def choices(self) -> Iterator[Row]:
        for own in self.options.fields:
            for name, text in zip(own.choice_names, own.choices, strict=True):
                label = self._translations("label", lambda _, text=text: text)  # type: ignore[misc]
                yield {"list_name": form_name(own.name), "name": name, **label}
        for column, names in self.lists.items():
            labels = {
                say.tag: [each.label for each in self.fields[column].choices(say, form_text)]
                for say in self.options.languages
            }
            for at, name in enumerate(names):
                row = {
                    self._heading("label", say): labels[say.tag][at]
                    for say in self.options.languages
                }
                yield {"list_name": self.names[column], "name": name, **row}
        if self.applies:
            number = next(f for f in self.fields.values() if f.is_number).questions[0]
            for name, wording in (
                (_NUMBER, partial(_phrase, "applies")),
                (BLANK_NAME, lambda say: say.blank(number)),
            ):
                yield {
                    "list_name": self.applies_list,
                    "name": name,
                    **self._translations("label", wording),
                }

    def settings(self) -> Row:
        say, fingerprint = self.options.phrases, self.card.fingerprint
        ids = [f"${{{self.names[name]}}}" for name in self.options.ids or self.ids]
        row = {
            "form_title": plain_text(say.title(self.card)).replace("${", "$\u2060{"),
            "form_id": f"povcard_{fingerprint}",
            "version": fingerprint,
            "instance_name": "concat({})".format(", ' ', ".join(ids)),
        }
        return row | {"default_language": _language(say)} if self.card.languages else row

    def _list(self, field: FormField) -> list[str]:
        choices = field.choices(self.options.phrases)
        uses = Counter(each.name for each in choices)
        clashes = [
            c.code for c in choices if uses[c.name] > 1 or not field.reads_as(c.name, c.code)
        ]
        if clashes:
            raise InputError(
                "exports.answers_differ_in_punctuation",
                answers=examples(clashes),
                column=field.column,
            )
        return [each.name for each in choices]

    def _unique_name(self, name: str) -> str:
        while name.lower() in self.taken:
            name += "_"
        self.taken.add(name.lower())
        return name

    def _group_names(self, index: int) -> xpath.XPath:
        """Name a group's own copy of each shared question, since groups ask in their own order."""
        prefix = group_prefix(self.card, index)
        copies = {
            column: self._unique_name(prefix + self.names[column])
            for column in (question.column for question in self.card.group_cards[index].questions)
            if len(self.fields[column].questions) > 1 and column not in self.opening
        }
        fields, applies = self.names | copies, {}
        for question in self.card.group_cards[index].questions:
            if question.kind == "number" and question.blank_answer:
                name = fields[question.column]
                if name not in self.applies:
                    self.applies[name] = self._unique_name(f"{name}_{APPLIES}")
                applies[question.column] = self.applies[name]
        return replace(self.common, fields=fields, applies=applies)

    def _reader(self, step: NamedNode) -> xpath.XPath:
        prefixes = (group_prefix(self.card, index) for index in range(len(self.by_group)))
        own = (x for p, x in zip(prefixes, self.by_group, strict=True) if step.name.startswith(p))
        return next(own, self.common)

    def _heading(self, column: str, say: Phrases) -> str:
        return f"{column}::{_language(say)}" if self.card.languages else column

    def _translations(self, column: str, wording: Callable[[Phrases], str], end: str = "") -> Row:
        return {
            self._heading(column, say): f"{form_text(wording(say))} {end}".strip()
            for say in self.options.languages
        }

    def _id_row(self, column: str) -> Row:
        label = self._translations("label", lambda say: say("id"), form_tag(column))
        return {"type": "text", "name": self.names[column], "required": "yes", **label}

    def _field_for(self, question: Question) -> FormField:
        """Return the field of one group's question, which has that group's own limits."""
        return replace(self.fields[question.column], questions=(question,))

    def _question_rows(self, field: FormField, name: str, relevant: str = "") -> Iterator[Row]:
        """Ask a question. For a number that may not apply, first ask whether it does."""
        hint = self._translations("hint", partial(self._hint, field))
        hint = hint if any(hint.values()) else {}
        if applies := self.applies.get(name):
            label = self._label(field, form_tag(applies))
            row = {"type": f"select_one {self.applies_list}", "name": applies, "required": "yes"}
            yield row | label | hint | {"relevant": relevant}
            relevant = " and ".join(filter(None, [relevant, f"${{{applies}}} = '{_NUMBER}'"]))
        yield self._field_row(field, name) | hint | {"relevant": relevant}

    def _label(self, field: FormField, tag: str) -> Row:
        return self._translations("label", lambda say: say.question(field.questions[0]), tag)

    def _field_row(self, field: FormField, name: str) -> Row:
        is_copy = name != self.names[field.column]
        tag = form_tag(name) if is_copy or field.column in self.tagged else ""
        row = {"name": name, "required": "yes", **self._label(field, tag)}
        if not field.is_number:
            return row | {"type": f"select_one {self.names[field.column]}"}
        row |= number_row(field, field.column == self.size)
        if row["constraint"]:
            row |= self._translations("constraint_message", field.number_help)
        return row

    def _hint(self, field: FormField, say: Phrases) -> str:
        question = field.questions[0]
        hints = [say("known")] if question.cost == 0 else []
        answers = offered_answers(question, say)
        if field.is_number:
            hints += [
                f"{label}." for label, e in answers if e.blank and label != say.blank(question)
            ]
            hints += [say("no_answer", code=code) + "." for code in field.number_codes]
        # Not in the choices' labels, which Kobo exports as the answers.
        everyone = self.card.by and question.column in self.opening
        if self.options.show_points and not everyone:
            rule = [say.per_unit(question.per_unit)] if question.per_unit else []
            hints += [f"{say('points')}:", *rule, *(f"{a} = {b.points}." for a, b in answers)]
        return " ".join(hints)

    def _group_rows(self, index: int) -> Iterator[Row]:
        names, groups = self.by_group[index], self.card.group_question
        rows = [
            row
            for step in interview_steps(self.card, index)
            if step.question.column not in self.opening
            for row in self._question_rows(
                self._field_for(step.question),
                names.fields[step.question.column],
                f"not({names.test(step.stopped)})" if step.stopped else "",
            )
        ]
        if groups and rows:
            label = self._translations(
                "label", lambda say: say.answer(groups, groups.answers[index])
            )
            name, relevant = self._unique_name(f"group_{index + 1}"), names.test(in_group(index))
            begin = {"type": "begin_group", "name": name, "relevant": relevant, **label}
            rows = [begin, *rows, {"type": "end_group"}]
        yield from rows

    def _merged_copies(self) -> Iterator[Row]:
        """Gather the copies of a shared question in one column, for other programs to read."""
        for column, name in self.names.items():
            copies = [
                f"if({names.test(in_group(index))}, ${{{names.fields[column]}}}, '')"
                for index, names in enumerate(self.by_group)
                if names.fields[column] != name
            ]
            if copies:
                yield _calculate(name, f"concat({', '.join(copies)})")

    def _calculation(self, step: NamedNode, names: xpath.XPath) -> Row:
        return _calculate(names.steps[step.name], names.value(step.node))

    def _closing_notes(self) -> Iterator[Row]:
        result = {name: f"${{{own}}}" for name, own in self.common.steps.items()}
        notes = [("unscored_help", f"{result['problem']} != ''", "")]
        if self.options.show_points:
            likelihood, percent = result["likelihood"], self._unique_name("percent_poor")
            yield _calculate(percent, f"if({likelihood} = '', '', int(100 * {likelihood} + 0.5))")
            notes += [
                ("score", f"{result['score']} != ''", f"= {result['score']}"),
                ("likelihood", f"{likelihood} != ''", f"= ${{{percent}}}%"),
                ("eligible", f"{result['eligible']} = 1", f"({self.card.fingerprint})"),
                ("not_eligible", f"{result['eligible']} = 0", f"({self.card.fingerprint})"),
            ]
        for phrase, relevant, end in notes:
            label = self._translations("label", partial(_phrase, phrase), end)
            name = self._unique_name(f"note_{phrase}")
            yield {"type": "note", "name": name, "relevant": relevant, **label}


def _phrase(phrase: str, say: Phrases) -> str:
    return say(phrase)


def _language(say: Phrases) -> str:
    return f"{say('language')} ({say.tag})"


def _calculate(name: str, formula: str) -> Row:
    return {"type": "calculate", "name": name, "calculation": formula}
