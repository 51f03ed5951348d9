"""Compute household figures from files that have a row for each member, or each item owned."""

import polars as pl

from povcard.card.card import Card
from povcard.card.formula import Formula
from povcard.card.values import MemberAggregate, MemberColumns, Sources
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import Scalar
from povcard.io.options import ReadingOptions
from povcard.io.sources import Source
from povcard.scoring.binding import check_labels
from povcard.scoring.deriving import derive
from povcard.scoring.fact_spellings import FactSpellings
from povcard.scoring.headers import missing_column_error
from povcard.scoring.submissions import fingerprint_column, is_form_export
from povcard.survey.known_values import SourceColumn, infer_sources
from povcard.survey.long_file import LongFile, member_column
from povcard.survey.repeats import lists_people
from povcard.survey.sql_checks import check_tested_texts
from povcard.survey.summaries import card_summaries, member_facts, parse_summary
from povcard.survey.table import HouseholdTable

# Blanks in this share of the rows mean "does not apply". Fewer are answers that were not given.
MIN_SKIPPED_SHARE = 0.01


class Members:
    """A table's files of members. With a `card`, they belong to a registry that it will score."""

    def __init__(
        self, table: HouseholdTable, notes: list[Note], card: Card | None, reading: ReadingOptions
    ) -> None:
        self.table, self.notes, self._reading = table, notes, reading
        self._known = None if card is None else card.member_columns or MemberColumns()
        self._joined: dict[Source, LongFile] = {}
        self._card = card

    def summarise(
        self,
        name: str,
        text: str,
        missing_codes: tuple[Scalar, ...] = (),
        real_values: tuple[float, ...] | None = None,
    ) -> tuple[pl.Series, MemberColumns]:
        """Return each household's figure, and what the columns that it reads may hold.

        A bare condition counts the members who meet it. A household with no members is blank, and
        one with a member whose value is not known is MISSING. The columns' values are recorded only
        for an indicator, which gives `real_values`.
        """
        outer, aggregates = parse_summary(text)
        formulas = [formula for each in aggregates for formula in (each.condition, each.value)]
        columns = [name for formula in formulas for name in formula.columns]
        file = self._file_with(columns)
        sources = self._sources(file, formulas, missing_codes, real_values)
        tables = [file.contributions(each, sources, missing_codes) for each in aggregates]
        gaps = pl.select(pl.any_horizontal(each["gap"] for each in tables)).to_series()
        skips = self._skips_blanks(text, gaps)
        if skips and gaps.any():
            self.notes.append(Note("survey.members_skipped", name=name, count=int(gaps.sum())))
        totals = {
            f"aggregate {at}": file.totals(each, rows, skips)
            for at, (each, rows) in enumerate(zip(aggregates, tables, strict=True))
        }
        record = MemberColumns(
            **sources.source_keys,
            summaries={name: MemberAggregate(members=text, skip_blanks=skips)},
            source_labels=file.labels(columns),
        )
        return derive(outer, pl.DataFrame(totals)), record

    def _spellings(self) -> dict[str, FactSpellings]:
        """Return how a form's roster spells the choices of each column that the card reads."""
        is_form, is_own = (
            is_form_export(self.table.columns),
            bool(fingerprint_column(self.table.columns)),
        )
        card = self._card
        facts = member_facts(card, card_summaries(card).values()) if card else {}
        return {name: FactSpellings.of(fact, is_form, is_own) for name, fact in facts.items()}

    def _skips_blanks(self, text: str, gaps: pl.Series) -> bool:
        """Return whether blanks mean "does not apply": as the card says, or else if many are."""
        for summary in self._known.summaries.values() if self._known else ():
            if summary.members == text:
                return summary.skip_blanks
        return int(gaps.sum()) >= max(MIN_SKIPPED_SHARE * len(gaps), 1)

    def _sources(
        self,
        file: LongFile,
        formulas: list[Formula],
        missing_codes: tuple[Scalar, ...],
        real_values: tuple[float, ...] | None,
    ) -> Sources:
        names = dict.fromkeys(name for formula in formulas for name in formula.columns)
        frame, labels = file.read(list(names))
        if self._known is not None:
            try:
                for name in names:
                    check_labels(name, self._known, labels[name], self._reading)
            except InputError as error:
                raise error.within(file.source.name) from None
            return self._known
        for formula in formulas:
            self.notes.extend(check_tested_texts(formula, frame, labels))
        if real_values is None:
            return Sources()
        columns = {
            name: SourceColumn(frame[name], labels[name], missing_codes, None, real_values)
            for name in names
        }
        return infer_sources(formulas, columns, file.source.name)

    def _file_with(self, names: list[str]) -> LongFile:
        """Return the first file that has all the columns, joined to its households."""
        lacking = {
            source: [name for name in names if not member_column(name, source.columns)]
            for source in self.table.member_sources
        }
        source = min(lacking, key=lambda each: len(lacking[each]))
        if lacking[source]:
            raise missing_column_error(lacking[source], source.columns).within(source.name)
        fitting = [each for each in lacking if not lacking[each]]
        is_clear = len(fitting) == 1 or sum(map(lists_people, fitting)) == 1
        if not (is_clear or self.table.study.survey.members):
            raise InputError("survey.ambiguous_members", files=[each.name for each in fitting])
        if source not in self._joined:
            ids, households = self.table.ids_of(source)
            self.table.count_join(source, ids, households)
            file = self._joined[source] = LongFile(source, ids, households, self._spellings())
            self.notes.extend(file.leave_out_empty_rows(self.table.study.survey.id))
        return self._joined[source]
