"""What a form asks, where it asks it, and what it computes in place of asking."""

from collections.abc import Iterator
from dataclasses import replace

from povcard.card.card import Card
from povcard.card.form_names import FORM_ID, FORM_SIZE, form_name, is_reserved
from povcard.card.question import Question
from povcard.card.values import Range
from povcard.core.errors import InputError
from povcard.exports.form.constraints import for_expressions, within_limits
from povcard.exports.form.fields import Asked
from povcard.exports.form.headers import ambiguous_columns, check_distinct, choice_headers
from povcard.exports.form.rows import Names
from povcard.exports.interview import FormField, as_field
from povcard.exports.options import ExportOptions
from povcard.exports.size import size_among, size_question
from povcard.io.servers import FINGERPRINT
from povcard.scoring.consent import CONSENT
from povcard.scoring.facts import asked_for, asked_questions, source_fact
from povcard.scoring.rules import group_prefix, output_columns
from povcard.survey.summaries import EVERYONE, Summary, card_summaries


class Questionnaire:
    """A card's columns, each of which is asked, computed from others, or counted from a roster.

    Attributes:
        computed: The columns of the derived questions that the form computes.
        counted: The columns that it works out from its roster, with the summary of each.
        facts: The columns that are asked only because expressions read them.
        fields: Each column that is asked, with its question in each group that asks it.
        ids: The id columns that are no question of the card.
        size: The column of the household's size.
        opening: The fields that everyone is asked first, by column.
        groups: For each group, the field that answers each of its columns, in their order.
    """

    def __init__(self, card: Card, options: ExportOptions) -> None:
        self.card, self.options = card, options
        self.size = self._size_column()
        self.computed = self._computed_columns({*options.ids, self.size})
        by_group = asked_questions(card, self.computed)
        self.counted = self._counted_columns(by_group)
        self._by_group = [{c: q for c, q in e.items() if c not in self.counted} for e in by_group]
        own = {each.column for each in card.inputs}
        facts = (name for each in self._by_group for name in each if name not in own)
        self.facts = {name: source_fact(card, name) for name in facts}
        self._multiple = {name for name, fact in self.facts.items() if fact.is_multiple}
        self.fields = self._shared_fields()
        self.ids = [name for name in options.ids or [FORM_ID] if name not in self.fields]
        columns = {column: form_name(column) for column in (*self.ids, *self.fields)}
        check_distinct(columns)
        self.names = Names([*columns.values(), *map(form_name, [*self.computed, *self.counted])])
        self._reserve_team_names()
        self._tagged = {*options.ids, self.size, *filter(is_reserved, self.fields)}
        self._tagged |= set(ambiguous_columns(self.fields, self._other_headers()))
        self.opening = {column: self._opening_field(column) for column in self._opening_columns()}
        self.groups = [self._group_fields(index) for index in range(len(by_group))]

    def _size_column(self) -> str:
        """Return the card's own column of the size, if it has one that can serve."""
        card, named = self.card, self.options.size
        by_group = asked_questions(card, self._computed_columns(set()))
        derived = [each for each in card.questions if each.expression and not each.is_term]
        questions = [*(each for group in by_group for each in group.values()), *derived]
        if not self.options.form.roster:
            return size_among(questions, named) or named or FORM_SIZE
        # A roster's length cannot be tied to a list of bands, such as "3 or 4".
        numbers = [each for each in questions if each.kind == "number" or each.members]
        is_taken = any(each.column.lower() == (named or FORM_SIZE).lower() for each in questions)
        return size_among(numbers, named) or ("people_listed" if is_taken else named or FORM_SIZE)

    def _computed_columns(self, asked: set[str]) -> set[str]:
        """Return the derived questions, apart from those that another expression reads."""
        derived = [each for each in self.card.inputs if each.expression]
        terms = {each.column for each in derived if each.is_term}
        if not self.options.derive:
            return terms
        read = {name for each in derived for name in each.source_columns}
        return terms | ({each.column for each in derived} - read - asked)

    def _counted_columns(self, by_group: list[dict[str, Question]]) -> dict[str, Summary]:
        if not self.options.form.roster:
            return {}
        needed = {self.size, *(column for each in by_group for column in each)}
        found = {name: e for name, e in card_summaries(self.card).items() if name in needed}
        return {self.size: Summary(EVERYONE)} | found if found else {}

    def _shared_fields(self) -> dict[str, FormField]:
        """Return each column that is asked, with its question in each group that asks it."""
        versions: dict[str, list[Question]] = {}
        for questions in self._by_group:
            for column, question in questions.items():
                versions.setdefault(column, []).append(question)
        if self.size not in self.counted:
            versions.setdefault(self.size, [size_question(self.card, self.size, self.options)])
        fields = {column: as_field(self.card, each) for column, each in versions.items()}
        # A fact has no points, so the order of its choices gives nothing away.
        return {c: replace(e, by_code=False) if c in self.facts else e for c, e in fields.items()}

    def _reserve_team_names(self) -> None:
        results = {*output_columns(self.card), FINGERPRINT, CONSENT}
        results |= set(self.options.form.own_names)
        for name in (each.name for each in self.options.form.fields):
            if {name.lower(), form_name(name).lower()} & (self.names.taken | results):
                raise InputError("exports.form_field_taken", name=name)
            self.names.taken |= {name.lower(), form_name(name).lower()}

    def _other_headers(self) -> Iterator[str]:
        yield from self.names.taken
        yield from self.options.form.own_names
        for column in self._multiple:
            yield from choice_headers(self.fields[column])

    def _opening_columns(self) -> list[str]:
        """Return what is asked of everyone, whatever the group and wherever the interview stops."""
        groups = self.card.group_question
        first = [
            *self.options.ids,
            self.size,
            *(asked_for(groups, self.computed) if groups else []),
        ]
        return [column for column in dict.fromkeys(first) if column in self.fields]

    def _opening_field(self, column: str) -> Asked:
        """Return a field that all groups share. It takes what any one of them accepts."""
        indices = [at for at, each in enumerate(self._by_group) if column in each]
        limited = [self._limited(self._by_group[at][column], at) for at in indices]
        questions = tuple(each for each, _ in limited) or self.fields[column].questions
        is_never_zero = len(indices) == len(self._by_group) and all(e for _, e in limited)
        return self._asked(form_name(column), questions, is_never_zero)

    def _group_fields(self, index: int) -> dict[str, Asked]:
        """Give a group its own copy of each shared question, since it asks in its own order."""
        found = {}
        for column, question in self._by_group[index].items():
            if column in self.opening:
                found[column] = self.opening[column]
                continue
            name = form_name(column)
            if len(self.fields[column].questions) > 1:
                name = self.names.unique(group_prefix(self.card, index) + name)
            limited, is_never_zero = self._limited(question, index)
            found[column] = self._asked(name, (limited,), is_never_zero)
        return found

    def _limited(self, question: Question, index: int) -> tuple[Question, bool]:
        if question.column == self.size:
            question = self._as_size(question)
        questions = (
            *filter(None, [self.card.group_question]),
            *self.card.group_cards[index].questions,
        )
        computed = (each for each in questions if each.column in self.computed)
        return for_expressions(
            question, (e for e in computed if question.column in e.source_columns)
        )

    def _as_size(self, question: Question) -> Question:
        usual = size_question(self.card, self.size, self.options)
        has_own_limit = not question.is_term or (question.allowed and question.allowed.most)
        limit = Range(least=1, whole=question.is_term) if has_own_limit else usual.allowed
        question = within_limits(question, [limit or Range()])
        if question.coefficient == 0:  # A fact has no "Does not apply" if it is the size.
            question = question.model_copy(update={"answers": ()})
        return question if question.label else question.model_copy(update={"label": usual.label})

    def _asked(self, name: str, questions: tuple[Question, ...], is_never_zero: bool) -> Asked:
        column = questions[0].column
        shared, own_name = self.fields[column], form_name(column)
        is_tagged = name != own_name or column in self._tagged
        field = replace(shared, questions=questions)
        return Asked(
            name, field, shared, own_name, is_tagged, column in self._multiple, is_never_zero
        )
