"""Match a card's columns with the headers and value labels of one file."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from povcard.card.card import Card
from povcard.card.form_names import FORM_ID
from povcard.card.groups import check_derivations
from povcard.card.labels import BLANK_NAME
from povcard.card.model import wordings
from povcard.card.question import Answer, Question
from povcard.card.values import Option, Range, Sources
from povcard.core.errors import InputError
from povcard.core.names import Names, as_names
from povcard.expressions.to_polars import cell
from povcard.io.cells import NO_WORDS, YES_WORDS, as_missing, as_text, is_blank, key
from povcard.io.missing_codes import labelled_codes
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.scoring.dummies import check_yes_is_one
from povcard.scoring.headers import find_column, missing_column_error, require_column
from povcard.scoring.matching import ValueLabels, codes_read_by_label
from povcard.scoring.submissions import FormFields, fingerprint_column

if TYPE_CHECKING:
    from povcard.scoring.deriving import Derivation

# No card has this answer, so a cell that is given it leaves its household unscored.
_OTHER_FORM = "(blank on another card's form)"


class Binding:
    """A card matched with a file: which columns to read, and how to turn them into answers.

    `header_of` and `ids` map the card's names to the file's headers. `derived` holds the questions
    that must be computed from their expressions, since the file has no ready column.
    """

    def __init__(
        self,
        card: Card,
        headers: Sequence[str],
        value_labels: Mapping[str, ValueLabels] | None = None,
        id: Names | None = None,
        reading: ReadingOptions = DEFAULT_READING,
        with_ids: bool = True,
    ) -> None:
        self.header_of: dict[str, str] = {}
        self.derived: dict[str, Question] = {}
        self.ids = _id_headers(card, headers, id) if with_ids else {}
        self._card, self._headers, self._value_labels = card, headers, value_labels or {}
        self._by_label: dict[str, dict[int | float | str, str]] = {}
        self._missing_codes: dict[str, list[float]] = {}
        self._fields = FormFields(card, headers)
        self.consent = self._fields.consent
        self._numeric: set[str] = set()
        self._absent: list[str] = []
        self._of_members = {question.column for question in card.inputs if question.members}
        for question in card.inputs:
            self._bind(question, reading)
        self._check_columns()
        check_derivations(e for e in card.inputs if e.expression and e.column in self.derived)
        self._take_blanks = {each.column for each in card.inputs if each.blank_answer}
        self._form = fingerprint_column(headers) if self._take_blanks else None
        self._fingerprint = self._form and card.fingerprint

    @property
    def columns(self) -> list[str]:
        """Return the headers of all the columns that scoring reads."""
        fields = [header for name in self.header_of for header in self._fields.columns(name)]
        read = [*self.ids.values(), *self.header_of.values(), *fields, self._form]
        return list(dict.fromkeys(filter(None, read)))

    @property
    def numbers(self) -> list[str]:
        """Return the headers of the columns that are to be read as numbers."""
        return [
            header
            for name, own in self.header_of.items()
            if name in self._numeric
            for header in (own, *self._fields.copies(name))
        ]

    def answers(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return the answers in a frame of the file's cells, under the card's names."""
        found = self.cells(frame)
        derived = [self._derive(each, found) for each in self.derived.values()]
        found = found.with_columns(
            *self._blank_without_interview(derived, found), *self._decoded(found)
        )
        return self._mark_other_forms(found, frame[self._form]) if self._form else found

    def answer(self, question: Question, cells: pl.DataFrame) -> pl.DataFrame:
        """Return one question's answers, from the `cells` of its own columns alone."""
        if derived := self.derived.get(question.column):
            return self._derive(derived, cells).to_frame()
        return cells.with_columns(self._decoded(cells))

    def columns_of(self, question: Question) -> list[str]:
        """Return the card's names of the columns from which a question's answer comes."""
        derived = self.derived.get(question.column)
        return derived.source_columns if derived else [question.column]

    @cached_property
    def needs_whole_rows(self) -> bool:
        """Return whether the meaning of a blank can depend on the other cells of its row."""
        return bool(self._take_blanks or self._interview)

    @cached_property
    def _interview(self) -> tuple[str, ...]:
        if not self.derived:
            return ()
        from povcard.scoring.formula_compiler import interview_columns

        return interview_columns(self._card, list(self.derived.values()))

    def cells(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return the cells that were entered, under the card's names, with nothing derived."""
        found = pl.DataFrame({name: frame[header] for name, header in self.header_of.items()})
        for name, dtype in found.schema.items():
            if dtype.is_nested() or dtype == pl.Duration:
                header = self.header_of[name]
                raise InputError("scoring.unreadable_type", header=header, type=str(dtype))
        return self._fields.answers(found, frame)

    def _decoded(self, cells: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield the columns whose codes are to be read by their labels, or as missing."""
        for column in cells:
            if labels := self._by_label.get(column.name):
                yield _relabel(column, labels)
            if codes := self._missing_codes.get(column.name):
                yield as_missing(column, codes)

    def is_from_form(self, name: str) -> bool:
        """Return whether an answer is read from a form's other fields, besides its own column."""
        return bool(self._fields.columns(name))

    def _bind(self, question: Question, reading: ReadingOptions) -> None:
        name = question.column
        # A ready column is not looked for: the size, under the term's label, is not ln(size).
        if question.is_derived_term or self._fields.is_computed(question):
            self._bind_sources(question, reading)
            return
        copies = self._fields.copies(name)
        others = [header for header in self._headers if header not in copies]
        header = self._fields.renamed(name) or find_column(
            name, others, wordings(question.label), _is_yes_no(question)
        )
        header = header or next(iter(copies), None)
        if question.expression and (header is None or self._needs_choices(question)):
            self._bind_sources(question, reading)
        elif header is None:
            self._absent.append(name)
        else:
            self.header_of[name], labels = header, self._value_labels.get(header, {})
            if _has_numeric_codes(question.options):
                self._numeric.add(name)
            if by_label := codes_read_by_label(question, labels, reading):
                self._by_label.setdefault(name, {}).update(by_label)
            declared = (*(question.allowed or Range()).also, *map(key, question.missing_codes))
            codes = [code for code in labelled_codes(labels) if code not in declared]
            if question.kind == "number" and codes:
                self._missing_codes[name] = codes
            if question.is_term:
                check_yes_is_one(header, labels)

    def _needs_choices(self, question: Question) -> bool:
        """Return whether to read a whole select_multiple, since only it shows "don't know"."""
        whole, _, _ = question.column.rpartition("/")
        known = whole in question.sources and find_column(whole, self._headers)
        return bool(known and question.missing_codes)

    def _bind_sources(self, question: Question, reading: ReadingOptions) -> None:
        from povcard.card.formula import parse

        self.derived[question.column] = question
        formula = parse(question.expression or "")
        for name in question.source_columns:
            header = find_column(name, self._headers, labels_of(self._card, name))
            if header is None:
                self._absent += [name] if question.is_term else [question.column, name]
                continue
            self.header_of[name] = header
            known, labels = question.sources.get(name, ()), self._value_labels.get(header, {})
            if _has_numeric_codes(known) and (known or name not in formula.worded_columns):
                self._numeric.add(name)
            check_labels(name, question, labels, reading)
            if question.is_term and not known and formula.is_amount(name):
                check_yes_is_one(header, labels)

    def _derive(self, question: Question, found: pl.DataFrame) -> pl.Series:
        values = self._derivations[question.column].compute(found).alias(question.column)
        if question.blank_answer and self._fields.is_form:
            # A form's facts are never left empty, so this blank is a "Does not apply".
            return values.cast(pl.String).fill_null(BLANK_NAME)
        return values

    @cached_property
    def _derivations(self) -> dict[str, "Derivation"]:
        from povcard.card.formula import parse
        from povcard.scoring.deriving import Derivation

        labels = {name: self._value_labels.get(each, {}) for name, each in self.header_of.items()}
        return {
            name: Derivation(parse(each.expression or ""), labels, each, each.missing_codes)
            for name, each in self.derived.items()
        }

    def _blank_without_interview(
        self, derived: list[pl.Series], found: pl.DataFrame
    ) -> list[pl.Series]:
        """Blank what an expression such as COALESCE made from a row that has no answers."""
        if not self._interview:
            return derived
        blank = (is_blank(cell(name), found.schema[name]) for name in self._interview)
        empty = found.select(pl.all_horizontal(blank)).to_series()
        return [each.set(empty, None) if self.derived[each.name].cost else each for each in derived]

    def _mark_other_forms(self, found: pl.DataFrame, forms: pl.Series) -> pl.DataFrame:
        """Mark as unanswered the blanks from another card's form, which may lack the question."""
        form = as_text(pl.lit(forms), forms.dtype)
        other = pl.select(((form != self._fingerprint) & (form != "")).fill_null(False)).to_series()
        if not other.any():
            return found
        return found.with_columns(
            pl.when(pl.lit(other) & is_blank(cell(name), found.schema[name]))
            .then(pl.lit(_OTHER_FORM))
            .otherwise(cell(name).cast(pl.String))
            .alias(name)
            for name in self._take_blanks
        )

    def _check_columns(self) -> None:
        if self._absent:
            error = missing_column_error(list(dict.fromkeys(self._absent)), self._headers)
            if of_members := [name for name in self._absent if name in self._of_members]:
                raise InputError("scoring.no_members", cause=error.message, column=of_members[0])
            if any(name in self.derived for name in self._absent):
                raise InputError("scoring.no_sources", cause=error.message)
            raise error
        claimed: dict[str, str] = {}
        for name, header in self.header_of.items():
            if claimed.setdefault(header, name).lower() != name.lower():
                names = [claimed[header], name]
                raise InputError("scoring.shared_column", header=header, names=names)


def check_labels(name: str, known: Sources, labels: ValueLabels, reading: ReadingOptions) -> None:
    """Refuse a column of an expression whose value labels contradict the card's."""
    values = known.sources.get(name, ())
    answer = Answer(values=values, start=None if values else 0, points=0)
    codes_read_by_label(Question(column=name, answers=(answer,)), labels, reading)


def _has_numeric_codes(options: Sequence[Option]) -> bool:
    return all(isinstance(key(option.code), float) for option in options)


def _is_yes_no(question: Question) -> bool:
    """Return whether the answers are yes and no, which a typed card need not declare."""
    codes = {key(option.code) for option in question.options}
    return question.kind == "yes_no" or (bool(codes) and codes <= {0, 1, *YES_WORDS, *NO_WORDS})


def _id_headers(card: Card, headers: Sequence[str], id: Names | None) -> dict[str, str]:
    """Find the id columns. Those that the user names must exist, but the card's own need not."""
    if id:
        return {name: require_column(name, headers) for name in as_names(id)}
    found = {name: find_column(name, headers) for name in card.survey.id or [FORM_ID]}
    return {name: header for name, header in found.items() if header}


def _relabel(codes: pl.Series, labels: ValueLabels) -> pl.Series:
    label_of = {key(code): label for code, label in labels.items()}
    seen = codes.drop_nulls().unique()
    texts = [label_of.get(key(code), str(code)) for code in seen]
    return codes.replace_strict(seen, texts, default=None, return_dtype=pl.String)


def labels_of(card: Card, column: str) -> list[str]:
    """Return the wordings of a question, which a form's export may use as its header."""
    asked = (each.label for each in card.inputs if each.column == column)
    return [*wordings(next(asked, None)), *wordings(card.source_labels.get(column))]


def expected_headers(card: Card) -> list[str]:
    """Return the names that help a reader to find a file's header row."""
    names = [[each.column, *wordings(each.label), *each.sources] for each in card.inputs]
    names += [each.source_columns for each in card.inputs if each.is_derived_term]
    names += map(wordings, card.source_labels.values())
    return [*card.survey.id, *(name for group in names for name in group)]
