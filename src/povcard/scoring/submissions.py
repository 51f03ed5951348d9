"""Read an ODK or Kobo export from the fields that people see and can correct.

A form also holds hidden calculations, but a server does not work them out again when an answer is
corrected. They are read only as a record of which questions the enumerator was shown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

import polars as pl

from povcard.card.card import Card
from povcard.card.form_names import BLANK_SPELLINGS, form_name, form_text, is_reserved
from povcard.card.labels import BLANK_NAME
from povcard.card.model import wordings
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.expressions.to_polars import cell, to_polars
from povcard.io.cells import MISSING, as_number, as_text, is_blank, key
from povcard.io.servers import FINGERPRINT, server_columns
from povcard.scoring.consent import CONSENT, consent_column, refused
from povcard.scoring.headers import find_column
from povcard.scoring.question_rules import answer_rule
from povcard.scoring.rules import group_prefix

if TYPE_CHECKING:  # SQLGlot is slow to import
    from povcard.scoring.fact_spellings import FactSpellings

COMPUTED = "computed"  # ends the name of the hidden field that shows a derived question's value
APPLIES = "applies"  # ends the name of the field that asks whether a numeric question applies

# No card has these answers, so a cell that is given one leaves its household unscored.
_NOT_ANSWERED = "(not answered)"
_CONTRADICTED = "(a number, but also does not apply)"

# povcard's readers, pandas and Polars add these endings to columns that share a header.
_REPEAT = re.compile(r"( \(copy \d+\)|\.\d+|_duplicated_\d+)$")


@dataclass(frozen=True)
class AnswerFields:
    """The headers that hold one group's answer to one question."""

    copy: str | None  # the group's own copy of a question that several groups ask
    applies: str | None
    stops: tuple[str, ...]  # the form's record of each stop before the question
    takes_blank: bool
    required: bool = False  # whether an empty cell, which a derived question would count, is a gap


def fingerprint_column(headers: Sequence[str]) -> str | None:
    """Return the header under which a form records the card that it was made from."""
    return find_column(FINGERPRINT, headers)


def is_form_export(headers: Sequence[str]) -> bool:
    """Return whether a table comes from a form, though its hidden fields may have been removed."""
    return bool(fingerprint_column(headers) or server_columns(headers))


class FormFields:
    """The columns of a form's export that a plain table of answers does not have."""

    def __init__(self, card: Card, headers: Sequence[str]) -> None:
        self._card, self._headers = card, headers
        self.is_form = bool(fingerprint_column(headers))
        columns = (name for each in card.inputs for name in (each.column, *each.source_columns))
        self._own_names = {form_name(name).lower() for name in columns}
        self.consent = None if CONSENT in self._own_names else consent_column(headers)
        self._group = self._hidden_field("group") if card.by else None
        self._fields: dict[str, dict[int, AnswerFields]] = {}
        self._derived = [each for each in card.inputs if self._is_derived(each)]
        self._spellings: dict[str, FactSpellings] = {}
        for column, questions in self._asked_by_column().items():
            if any(column in each.source_columns for each in self._derived):
                self._spellings[column] = self._fact_spellings(column, questions)
            copies = self._find_copies(column, questions) if len(questions) > 1 else {}
            by_group = {
                at: self._find_fields(at, each, copies.get(at)) for at, each in questions.items()
            }
            if copies or any(self._needs_other_fields(each) for each in by_group.values()):
                self._fields[column] = by_group

    def is_computed(self, question: Question) -> bool:
        """Return whether the form computed a derived question, so that no column answers it."""
        prefixes = {"", *(group_prefix(self._card, at) for at in range(len(self._card.groups)))}
        names = (f"{prefix}{form_name(question.column)}_{COMPUTED}" for prefix in prefixes)
        return question.expression is not None and any(map(self._hidden_field, names))

    def renamed(self, column: str) -> str | None:
        """Return the header of a question whose own name heads one of the server's columns."""
        renamed = self.is_form and is_reserved(column)
        return find_column(form_name(column), self._headers) if renamed else None

    def copies(self, column: str) -> list[str]:
        """Return the headers of the groups' own copies of a question."""
        return [each.copy for each in self._fields.get(column, {}).values() if each.copy]

    def columns(self, column: str) -> list[str]:
        """Return every header that is read for a question, apart from its own."""
        by_group = self._fields.get(column, {}).values()
        found = [name for e in by_group for name in (e.copy, e.applies, *e.stops, self._group)]
        found += [fingerprint_column(self._headers)] if column in self._spellings else []
        return list(dict.fromkeys(filter(None, [*found, self.consent])))

    def answers(self, found: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
        """Replace the answers that were `found` by name with those entered in `frame`."""
        groups = self._card.group_question
        first = groups.source_columns if groups and groups in self._derived else []
        found = self._entered(found, frame, first, pl.lit(0))
        rest = [name for name in found.columns if name not in first]
        group = self._group_index(groups, found) if groups and self._fields else pl.lit(0)
        found = self._entered(found, frame, rest, group)
        if self.consent and (is_refusal := refused(frame[self.consent])).any():
            # Answers may remain, if consent was withdrawn on the server.
            return found.with_columns(
                each.cast(pl.String).set(is_refusal, str(MISSING)) for each in found
            )
        return found

    def _group_index(self, groups: Question, found: pl.DataFrame) -> pl.Expr:
        if groups.column not in found.columns:
            from povcard.card.formula import parse
            from povcard.scoring.deriving import derive

            values = derive(parse(groups.expression or ""), found, None, groups)
            found = values.to_frame(groups.column)
        return pl.lit(found.select(to_polars(answer_rule(groups), found.schema)).to_series())

    def _entered(
        self, found: pl.DataFrame, frame: pl.DataFrame, names: list[str], group: pl.Expr
    ) -> pl.DataFrame:
        changed = []
        for column in (found[e] for e in names if e in self._fields or e in self._spellings):
            name = column.name
            if name in self._fields:
                entered = self._entered_answer(name, column, group, frame.schema)
                column = frame.select(entered).to_series()
                if name in self._spellings:  # An expression would take these for another word.
                    column = column.replace([_NOT_ANSWERED, _CONTRADICTED], str(MISSING))
            changed.append(
                self._spellings[name].codes(column) if name in self._spellings else column
            )
        return found.with_columns(changed) if changed else found

    def _is_derived(self, question: Question) -> bool:
        if question.expression is None:
            return False
        if question.is_term or self.is_computed(question):
            return True
        if find_column(question.column, self._headers, wordings(question.label), False):
            return False
        labels = self._card.source_labels
        sources = ((name, wordings(labels.get(name))) for name in question.source_columns)
        return any(find_column(name, self._headers, texts) for name, texts in sources)

    def _asked_by_column(self) -> dict[str, dict[int, Question]]:
        """Return each column's question in each of the groups that ask it."""
        asked = [{each.column: each for each in e.questions} for e in self._card.group_cards]
        if self._derived or any(each.is_term for each in self._card.questions):
            from povcard.scoring.facts import asked_questions

            asked = asked_questions(self._card, {each.column for each in self._derived})
        by_column: dict[str, dict[int, Question]] = {}
        for index, questions in enumerate(asked):
            for column, question in questions.items():
                by_column.setdefault(column, {})[index] = question
        return by_column

    def _fact_spellings(self, column: str, questions: dict[int, Question]) -> "FactSpellings":
        from povcard.scoring.fact_spellings import FactSpellings
        from povcard.scoring.facts import source_fact

        if self._is_question(column):
            return FactSpellings(list(questions.values()), is_form_export(self._headers))
        fact = source_fact(self._card, column)
        return FactSpellings.of(fact, is_form_export(self._headers), self.is_form)

    def _is_question(self, column: str) -> bool:
        return any(each.column == column for each in self._card.inputs)

    def _entered_answer(
        self, name: str, own: pl.Series, group: pl.Expr, schema: pl.Schema
    ) -> pl.Expr:
        by_group, result = self._fields[name], _text(pl.lit(own), own.dtype)
        shared = result
        for index, fields in by_group.items():
            answer = shared
            if self.copies(name):
                copy = fields.copy
                answer = _text(cell(copy), schema[copy]) if copy else pl.lit(_NOT_ANSWERED)
            answer = self._resolve_blank(answer, fields, index, schema)
            result = pl.when(group == index).then(answer).otherwise(result)
        return result.alias(name)

    def _resolve_blank(
        self, answer: pl.Expr, fields: AnswerFields, index: int, schema: pl.Schema
    ) -> pl.Expr:
        """Tell "Does not apply" from a question that was not answered, or was never shown."""
        if fields.applies:
            applies = as_text(cell(fields.applies), schema[fields.applies])
            no = applies.is_in([str(key(each)) for each in (BLANK_NAME, *BLANK_SPELLINGS)])
            marked = (
                pl.when(answer.is_null()).then(pl.lit(BLANK_NAME)).otherwise(pl.lit(_CONTRADICTED))
            )
            return pl.when(no).then(marked).otherwise(answer.fill_null(_NOT_ANSWERED))
        if fields.required:
            return answer.fill_null(_NOT_ANSWERED)
        if not fields.takes_blank:
            return answer
        hidden = [as_number(cell(each), schema[each]) == 1 for each in fields.stops]
        if self._group:
            hidden.append(as_number(cell(self._group), schema[self._group]) != index)
        skipped = pl.any_horizontal(pl.lit(False), *hidden)
        return pl.when(skipped).then(answer.fill_null(_NOT_ANSWERED)).otherwise(answer)

    def _needs_other_fields(self, fields: AnswerFields) -> bool:
        may_be_hidden = fields.takes_blank and (fields.stops or self._group)
        return bool(fields.applies or fields.required or may_be_hidden)

    def _find_fields(self, index: int, question: Question, copy: str | None) -> AnswerFields:
        column = question.column
        users = (each for each in self._derived if column in each.source_columns)
        blank_counts = question.blank_answer or any(each.blank_answer for each in users)
        is_own = any(each.column == column for each in self._card.group_cards[index].questions)
        required = bool(self.is_form and blank_counts and not (is_own and question.blank_answer))
        if not question.blank_answer:
            return AnswerFields(copy, None, (), False, required)
        prefix, questions = group_prefix(self._card, index), self._card.group_cards[index].questions
        name = (prefix if copy else "") + form_name(column)
        applies = self._visible_field(f"{name}_{APPLIES}") if question.kind == "number" else None
        earlier = enumerate(takewhile(lambda each: each.column != column, questions), 1)
        stops = (self._hidden_field(f"{prefix}stop_{at}") for at, each in earlier if each.stop)
        return AnswerFields(copy, applies, tuple(filter(None, stops)), True, required)

    def _find_copies(self, column: str, questions: dict[int, Question]) -> dict[int, str]:
        names = {at: group_prefix(self._card, at) + form_name(column) for at in questions}
        named = {
            at: found for at, name in names.items() if (found := self._visible_field(name, column))
        }
        if named and (self.is_form or len(named) == len(questions)):
            return named
        is_grouping = self._card.by and column == self._card.by.column
        may_be_earlier = self.is_form and self._is_question(column) and not is_grouping
        return self._copies_by_label(column, questions) if may_be_earlier else {}

    def _copies_by_label(self, column: str, questions: dict[int, Question]) -> dict[int, str]:
        """Find the copies in an earlier form's export, where only their order tells them apart."""
        merged = form_name(column)
        free = [each for each in self._headers if each != merged]
        found: dict[int, str] = {}
        for index, question in questions.items():
            labels = {str(key(form_text(each))) for each in wordings(question.label)}
            endings = tuple(f"/{label}" for label in labels)
            stems = {each: (str(key(each)), str(key(_REPEAT.sub("", each)))) for each in free}
            same = [each for each in free if labels.intersection(stems[each])]
            same = same or [h for h in free if any(stem.endswith(endings) for stem in stems[h])]
            if same:
                found[index] = same[0]
                free.remove(same[0])
        if len(found) == len(questions):
            return found
        if found and merged in self._headers:
            raise InputError("scoring.indistinct_groups", header=next(iter(found.values())))
        return {}

    def _visible_field(self, name: str, column: str = "") -> str | None:
        names = self._field_names(name, column)
        return next(filter(None, (find_column(each, self._headers) for each in names)), None)

    def _hidden_field(self, name: str) -> str | None:
        names = self._field_names(name, "") if self.is_form else ()
        return next((each for each in names if each in self._headers), None)

    def _field_names(self, name: str, column: str) -> Iterator[str]:
        """Yield what a form may call a field of its own: it adds _ to a name that is taken."""
        if f"{form_name(column)}_".lower() not in self._own_names:
            yield from [f"{name}_"] * (f"{name}_".lower() not in self._own_names)
        yield from [name] * (name.lower() not in self._own_names)


def _text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    return pl.when(~is_blank(value, dtype)).then(value.cast(pl.String))
