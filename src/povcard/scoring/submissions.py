"""Read an ODK or Kobo export from the fields that people see and can correct.

A form also holds hidden calculations, but a server does not work them out again when an answer is
corrected. They are read only as a record of which questions the enumerator was shown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from povcard.card.card import Card
from povcard.card.form_names import BLANK_SPELLINGS, form_name, form_text, is_reserved
from povcard.card.labels import BLANK_NAME
from povcard.card.model import wordings
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.expressions.to_polars import cell, to_polars
from povcard.io.cells import as_number, as_text, is_blank, key
from povcard.io.servers import FINGERPRINT
from povcard.scoring.headers import find_column
from povcard.scoring.question_rules import answer_rule
from povcard.scoring.rules import group_prefix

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


def fingerprint_column(headers: Sequence[str]) -> str | None:
    """Return the header under which a form records the card that it was made from."""
    return find_column(FINGERPRINT, headers)


class FormFields:
    """The columns of a form's export that a plain table of answers does not have."""

    def __init__(self, card: Card, headers: Sequence[str]) -> None:
        self._card, self._headers = card, headers
        self._is_form = bool(fingerprint_column(headers))
        self._own_names = {form_name(each.column).lower() for each in card.inputs}
        self._group = self._hidden_field("group") if card.by else None
        self._fields: dict[str, dict[int, AnswerFields]] = {}
        by_column: dict[str, dict[int, Question]] = {}
        for index, group_card in enumerate(card.group_cards):
            for question in group_card.questions:
                by_column.setdefault(question.column, {})[index] = question
        for column, questions in by_column.items():
            copies = self._find_copies(column, questions) if len(questions) > 1 else {}
            by_group = {
                at: self._find_fields(at, each, copies.get(at)) for at, each in questions.items()
            }
            if copies or any(self._needs_other_fields(each) for each in by_group.values()):
                self._fields[column] = by_group

    def renamed(self, column: str) -> str | None:
        """Return the header of a question whose own name heads one of the server's columns."""
        renamed = self._is_form and is_reserved(column)
        return find_column(form_name(column), self._headers) if renamed else None

    def copies(self, column: str) -> list[str]:
        """Return the headers of the groups' own copies of a question."""
        return [each.copy for each in self._fields.get(column, {}).values() if each.copy]

    def columns(self, column: str) -> list[str]:
        """Return every header that is read for a question, apart from its own."""
        by_group = self._fields.get(column, {}).values()
        found = [name for e in by_group for name in (e.copy, e.applies, *e.stops, self._group)]
        return list(dict.fromkeys(filter(None, found)))

    def answers(self, found: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
        """Replace the answers that were `found` by name with those entered in `frame`."""
        names = [name for name in found.columns if name in self._fields]
        if not names:
            return found
        group, groups = pl.lit(0), self._card.group_question
        if groups and groups.column in found.columns:
            group = pl.lit(found.select(to_polars(answer_rule(groups), found.schema)).to_series())
        return found.with_columns(
            frame.select(self._entered_answer(name, found[name], group, frame.schema)).to_series()
            for name in names
        )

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
        if not fields.takes_blank:
            return answer
        hidden = [as_number(cell(each), schema[each]) == 1 for each in fields.stops]
        if self._group:
            hidden.append(as_number(cell(self._group), schema[self._group]) != index)
        skipped = pl.any_horizontal(pl.lit(False), *hidden)
        return pl.when(skipped).then(answer.fill_null(_NOT_ANSWERED)).otherwise(answer)

    def _needs_other_fields(self, fields: AnswerFields) -> bool:
        return bool(fields.applies or (fields.takes_blank and (fields.stops or self._group)))

    def _find_fields(self, index: int, question: Question, copy: str | None) -> AnswerFields:
        if not question.blank_answer:
            return AnswerFields(copy, None, (), takes_blank=False)
        prefix, questions = group_prefix(self._card, index), self._card.group_cards[index].questions
        name = (prefix if copy else "") + form_name(question.column)
        applies = self._visible_field(f"{name}_{APPLIES}") if question.kind == "number" else None
        earlier = enumerate(questions[: questions.index(question)], 1)
        stops = (self._hidden_field(f"{prefix}stop_{at}") for at, each in earlier if each.stop)
        return AnswerFields(copy, applies, tuple(filter(None, stops)), takes_blank=True)

    def _find_copies(self, column: str, questions: dict[int, Question]) -> dict[int, str]:
        names = {at: group_prefix(self._card, at) + form_name(column) for at in questions}
        named = {
            at: found for at, name in names.items() if (found := self._visible_field(name, column))
        }
        if named and (self._is_form or len(named) == len(questions)):
            return named
        return self._copies_by_label(column, questions) if self._is_form else {}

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
        names = self._field_names(name, "") if self._is_form else ()
        return next((each for each in names if each in self._headers), None)

    def _field_names(self, name: str, column: str) -> Iterator[str]:
        """Yield what a form may call a field of its own: it adds _ to a name that is taken."""
        if f"{form_name(column)}_".lower() not in self._own_names:
            yield from [f"{name}_"] * (f"{name}_".lower() not in self._own_names)
        yield from [name] * (name.lower() not in self._own_names)


def _text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    return pl.when(~is_blank(value, dtype)).then(value.cast(pl.String))
