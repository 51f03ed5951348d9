"""A study's files as one registry: modules joined, members summed up, and `where` applied."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.form_names import form_name
from povcard.card.model import wordings
from povcard.card.values import MemberColumns
from povcard.core.messages import Note
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.io.readers.base import Source, batch_rows
from povcard.scoring.binding import expected_headers
from povcard.scoring.headers import find_column
from povcard.scoring.submissions import is_form_export
from povcard.survey.derived import Deriver
from povcard.survey.study import Study
from povcard.survey.summaries import EVERYONE, FROM_ROSTER, Summary, card_summaries
from povcard.survey.table import HouseholdTable


class JoinedSource(Source):
    """A study's joined files, read as one source. Unlike a single file, it is held in memory."""

    def __init__(
        self,
        study: Study,
        card: Card,
        apply_where: bool = True,
        reading: ReadingOptions = DEFAULT_READING,
    ) -> None:
        self._table = table = HouseholdTable(study, expected_headers(card))
        self._deriver = Deriver(table, card=card, reading=reading)
        self._summarise_members(card)
        for name in _needed_indicators(table, card):
            self._deriver.add_indicator(name, study.indicators[name])
        super().__init__(None, table.columns)
        self.reading = reading
        self.name = study.name if study.input_paths else table.name
        self.value_labels = table.value_labels
        where = study.survey.where if apply_where else None
        self._in_use = None if where is None else self._deriver.rows_meeting(where)

    def _summarise_members(self, card: Card) -> None:
        """Add the card's questions about members, and the figures that its expressions read."""
        table, deriver = self._table, self._deriver
        if table.member_sources:
            for name, figure in _from_roster(card, table.columns).items():
                deriver.add_members(name, figure.members, figure.missing_codes)
        for each in card.questions:
            ready = find_column(each.column, table.columns, wordings(each.label))
            if each.members and table.member_sources and not ready:
                deriver.add_members(each.column, each.members, each.missing_codes)
        taken = {*table.study.indicators, *(each.column for each in card.questions)}
        for name, summary in (card.member_columns or MemberColumns()).summaries.items():
            if not (name in taken or table.find(name)) and deriver.can_summarise(summary.members):
                deriver.add_members(name, summary.members)

    @property
    def notes(self) -> list[Note]:
        notes = [
            Note(
                "survey.incomplete_join",
                file=join.file,
                absent=join.households_absent,
                unmatched=join.rows_unmatched,
            )
            for join in self._table.joins
            if join.households_absent or join.rows_unmatched
        ]
        if self._in_use is not None:
            notes.append(Note("survey.where_leaves_out", count=int((~self._in_use).sum())))
        return [*self._table.notes, *notes, *self._deriver.notes, *self._table.differing.values()]

    def size_column(self) -> str | None:
        """Return the study's column of household sizes, computing it first if it is SQL."""
        size = self._table.study.survey.size
        if size and not self._table.is_name(size):
            self._table.add(self._deriver.amount(size))
            self.columns.append(size)
        return size

    def row_name(self, index: int) -> Note:
        first = self._table.sources[0]
        row = index if self._in_use is None else int(np.flatnonzero(self._in_use)[index])
        return Note("survey.row_of_file", row=first.row_name(row), file=first.name)

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        return self.batches(columns)

    def batches(
        self, columns: Iterable[str], numbers: Collection[str] = ()
    ) -> Iterator[pl.DataFrame]:
        frame = self._table.read(columns, numbers)
        frame = frame if self._in_use is None else frame.filter(self._in_use)
        return frame.iter_slices(batch_rows(frame.columns))


def with_members(source: Source, card: Card) -> Source:
    """Return a table with its repeats summed up, if it has any and the card asks about members."""
    if not (source.repeats and card.reads_members):
        return source
    study = Study(survey={"file": source, "size": card.survey.size})
    return JoinedSource(study, card, reading=source.reading)


def _from_roster(card: Card, headers: Sequence[str]) -> dict[str, Summary]:
    """Return the figures that a form worked out from its roster, to be worked out again.

    One that is not the card's own is the household's size.
    """
    summaries = card_summaries(card)
    columns = [*summaries, *(name for e in card.inputs for name in (e.column, *e.source_columns))]
    named = {form_name(each): each for each in filter(None, [*columns, card.survey.size])}
    stems = [
        e.removesuffix(FROM_ROSTER) for e in headers if e.endswith(FROM_ROSTER) and e not in named
    ]
    found = [named.get(stem, stem) for stem in stems] if is_form_export(headers) else []
    return {e: summaries.get(e, Summary(EVERYONE)) for e in found if e not in headers}


def _needed_indicators(table: HouseholdTable, card: Card) -> list[str]:
    """Return the derived indicators that the settings or the card read, directly or not."""
    settings = table.study.survey
    used = [settings.where, settings.size, settings.weight, settings.welfare]
    used += [each.expression or each.column for each in card.inputs if not table.find(each.column)]
    names: list[str] = []
    for name, spec in reversed(table.study.indicators.items()):
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        if spec.is_derived and not table.find(name) and any(map(word.search, filter(None, used))):
            names.insert(0, name)
            used += [spec.expression, *spec.ladder]
    return names
