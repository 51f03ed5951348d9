"""A study's files as one table, a household a row, read column by column as needed."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from povcard.core.errors import InputError, counted, examples
from povcard.core.files import existing_file
from povcard.io.cells import MISSING, Scalar, key, tidy
from povcard.io.ids import check_digits, fold_ids, id_text, paired_ids
from povcard.io.options import ReadingOptions
from povcard.io.readers.workbook import Workbook
from povcard.io.servers import PARENT_KEYS
from povcard.io.sources import Source, has_sheets, is_workbook, notes_of, open_source
from povcard.scoring.headers import find_column, missing_column_error
from povcard.stats.arrays import Bools
from povcard.survey.repeats import parent_ids, people_first
from povcard.survey.study import FileSheet, Study

_MAX_PLACES = 20


@dataclass(frozen=True)
class Join:
    """How one further file matched the first."""

    file: str
    households_absent: int
    rows_unmatched: int


class HouseholdTable:
    """The first file gives the rows. The others are joined to it on the id."""

    def __init__(self, study: Study, expect: Collection[str] = ()) -> None:
        self.study = study
        self._workbooks: dict[Path, Workbook] = {}
        self.sources: list[Source] = []
        for file in study.survey.file:
            self.sources.append(self.open(file, expect))
        self.name = ", ".join(source.name for source in self.sources)
        self.columns = list(dict.fromkeys(name for each in self.sources for name in each.columns))
        self.labels = {k: v for each in self.sources[::-1] for k, v in each.labels.items()}
        self.value_labels = {
            name: labels
            for each in self.sources[::-1]
            for name, labels in each.value_labels.items()
            if name not in study.survey.take_first or each is self.holder(name)
        }
        self.orders = {k: v for each in self.sources[::-1] for k, v in each.orders.items()}
        self.joins: list[Join] = []
        self.differing: dict[str, str] = {}
        """How each column of `take_first` that was read differs in a later file."""
        self._read: dict[str, pl.Series] = {}
        self._positions: dict[Source, pl.Series] = {}
        summed = [name for name, each in study.indicators.items() if each.members]
        if summed and not self.member_sources:
            raise InputError(
                f"{study.name}: indicators.{summed[0]} sums up members, but {self.name} has no "
                'repeat. Name them in [survey], as in members = { path = "survey.xlsx", '
                'sheet = "roster" }.'
            )

    @cached_property
    def member_sources(self) -> list[Source]:
        """The study's files of members, or else the repeats that came with the first file."""
        first, files = self.sources[0], self.study.survey.members
        formulas = " ".join(each.members or "" for each in self.study.indicators.values())
        sources = []
        for file in files:
            is_first = isinstance(file, str | Path) and self.study.locate(file) == first.path
            if is_first and first.repeats:
                sources += people_first(first.repeats)
            else:
                sources.append(self.open(file, re.findall(r"[^\W\d]\w*", formulas), members=True))
        return sources if files else people_first(first.repeats)

    @property
    def notes(self) -> list[str]:
        """The sheets and rows that the readers passed over."""
        return notes_of(
            [*self.sources, *(self.member_sources if self.study.survey.members else ())]
        )

    def open(self, file: object, expect: Collection[str], members: bool = False) -> Source:
        """Open one of the study's files, on its own sheet if it names one."""
        settings, path = self.study.survey, self.study.locate(file)
        expect = [*settings.id, *settings.same_id, *expect]
        sheets = file.sheet if isinstance(file, FileSheet) else ()
        reading = ReadingOptions(encoding=settings.encoding, decimal=settings.decimal)
        if is_workbook(path):
            return self._open_sheets(path, expect, sheets, members).with_reading(reading)
        # With no workbook to take it, `sheet` is a mistake, which the reader will name.
        has_workbook = any(has_sheets(self.study.locate(each)) for each in settings.file)
        if not self.sources and (has_sheets(path) or not has_workbook):
            sheets = sheets or settings.sheet
        return open_source(path, expect, replace(reading, sheet=sheets))

    def _open_sheets(
        self, path: Path, expect: Collection[str], sheets: tuple[str, ...], members: bool
    ) -> Source:
        """`sheet` in [survey] is for the first workbook, and for any other that needs it."""
        is_first, usual = not self._workbooks and not members, self.study.survey.sheet
        if path not in self._workbooks:
            self._workbooks[path] = Workbook(existing_file(path))
        book = self._workbooks[path]
        taken = [name for each in self.sources if each.path == path for name in each.sheets]
        if sheets or is_first or taken or not usual or not set(usual) <= set(book.names):
            return book.open(expect, sheets or (usual if is_first else ()), taken)
        named = book.open(expect, usual)
        if members and named.repeats:
            return named.repeats[0]
        if not members or len(book.names) == 1:
            return named
        found = book.expected_names(expect)
        return named if found[usual[0]] == max(found.values()) else book.open(expect, (), usual)

    @property
    def height(self) -> int:
        return len(self.column(next(iter(self._read), self.columns[0])))

    def holder(self, header: str) -> Source:
        return next(source for source in self.sources if header in source.columns)

    def find(self, name: str) -> str | None:
        return find_column(name, self.columns)

    def missing_codes(self, name: str) -> tuple[Scalar, ...]:
        """Those in the column's own entry of the study; one given by its label is its code."""
        header = self.find(name) or name
        entry = self.study.indicators.get(name) or self.study.indicators.get(header)
        codes = entry.missing_codes if entry and not entry.is_derived else ()
        labelled = {key(text): code for code, text in self.value_labels.get(header, {}).items()}
        return tuple(tidy(labelled.get(key(code), code)) for code in codes)

    def headers(self, names: Iterable[str]) -> dict[str, str]:
        """Each name's header. All that are absent are named at once."""
        found = {name: self.find(name) for name in names}
        if missing := [name for name, header in found.items() if header is None]:
            raise InputError(f"{self.name}: {missing_column_error(missing, self.columns)}")
        return {name: header for name, header in found.items() if header}

    def read(self, names: Iterable[str], numbers: Collection[str] = ()) -> pl.DataFrame:
        """The columns under the names asked for. Each file is read once for all that are new."""
        headers = self.headers(names)
        fresh = [header for header in headers.values() if header not in self._read]
        numeric = {header for name, header in headers.items() if name in numbers}
        origins: dict[str, Source] = {}
        for source in self.sources:
            held = [header for header in fresh if header in source.columns]
            for column in self._aligned(source, held, numeric) if held else ():
                self._keep(column, source, origins.setdefault(column.name, source))
        return pl.DataFrame({name: self._read[header] for name, header in headers.items()})

    def column(self, name: str) -> pl.Series:
        return self.read([name])[name]

    def add(self, column: pl.Series) -> None:
        """Offer a derived column as if the file held it."""
        self._read[column.name] = column
        self.columns.append(column.name)

    def places(self, marked: Bools) -> str:
        """Return where the marked rows are in the first file, for a note."""
        rows = np.flatnonzero(marked).tolist()
        named = ", ".join(map(self.sources[0].row_name, rows[:_MAX_PLACES]))
        return named + ", ..." * (len(rows) > _MAX_PLACES)

    def fault(self, column: pl.Series, bad: Bools, problem: str, remedy: str) -> InputError:
        """An error that says how many cells of a column are bad, where, and what they hold."""
        rows = np.flatnonzero(bad)
        values = column.gather(rows).drop_nulls().unique(maintain_order=True).head(6)
        named = ["missing" if key(each) == key(MISSING) else each for each in values]
        shown = f" ({examples(named)})" if named else ""
        return InputError(
            f"{self.name}: column {column.name!r} {problem} in {counted(len(rows), 'row')}{shown}, "
            f"first at {self.sources[0].row_name(int(rows[0]))}. {remedy}"
        )

    def ids_of(self, source: Source, names: Iterable[str] = ()) -> tuple[pl.Series, pl.Series]:
        """A further file's ids and the first file's, as they are matched."""
        first, settings = self.sources[0], self.study.survey
        names = tuple(names) or settings.id
        renamed = settings.same_id.keys() - PARENT_KEYS.keys()
        is_renamed = any(find_column(name, source.columns) for name in renamed)
        if not is_renamed and (parents := parent_ids(source, first)):
            return parents
        if not names:
            raise InputError(f"{source.name} is joined on `id`: name its column in [survey].")
        own = self._id_parts(first, names)
        _refuse_near_repeats(first, id_text(own))
        ids, households = paired_ids(self._id_parts(source, names), own)
        if source not in self.sources[1:]:
            _refuse_members_without_ids(source, ids)
        return ids, households

    def _id_parts(self, source: Source, names: tuple[str, ...]) -> pl.DataFrame:
        headers = [self._id_header(source, name) for name in names]
        if None in headers:
            lacking = [name for name, header in zip(names, headers, strict=True) if not header]
            raise InputError(f"{source.name}: {missing_column_error(lacking, source.columns)}")
        parts = source.read(filter(None, headers))
        for part in parts:
            check_digits(part, source.name, source.row_name)
        return parts

    def _id_header(self, source: Source, name: str) -> str | None:
        others = [other for other, same in self.study.survey.same_id.items() if same == name]
        names = (name, *others) if source is self.sources[0] else (*others, name)
        return next(filter(None, (find_column(each, source.columns) for each in names)), None)

    def count_join(self, source: Source, ids: pl.Series, households: pl.Series) -> None:
        found = int(households.is_in(ids.implode()).sum())
        if not found and (len(ids) or source not in self.sources[0].repeats):
            raise InputError(
                f"{source.name}: none of its ids ({examples(ids.head(3))}) is in "
                f"{self.sources[0].name} ({examples(households.head(3))}). Check `id`."
            )
        unmatched = len(ids) - int(ids.is_in(households.implode()).sum())
        self.joins.append(Join(source.short_name, len(households) - found, unmatched))

    def _aligned(self, source: Source, headers: list[str], numeric: set[str]) -> pl.DataFrame:
        frame = source.read(headers, numeric)
        if source is self.sources[0]:
            return frame
        if source not in self._positions:
            # A file of dwellings has only the start of the id, and serves all their households.
            leading = takewhile(partial(self._id_header, source), self.study.survey.id)
            ids, households = self.ids_of(source, leading)
            _refuse_repeats(source, ids)
            self.count_join(source, ids, households)
            rows = ids.is_not_null().arg_true()
            self._positions[source] = households.replace_strict(ids[rows], rows, default=None)
        return frame.select(pl.all().gather(self._positions[source]))

    def _keep(self, column: pl.Series, source: Source, first: Source) -> None:
        """Modules often repeat a column, such as the region. It must be the same in each."""
        if source is first:
            self._read[column.name] = column
        elif column.name in map(self.find, self.study.survey.id):
            return  # the files are joined on it
        elif differing := (id_text([column]) != id_text([self._read[column.name]])).sum():
            fault = (
                f"{first.name} and {source.name} both have a column {column.name!r}, and they "
                f"differ in {counted(int(differing), 'row')}."
            )
            if column.name not in self.study.survey.take_first:
                raise InputError(
                    f"{fault} Rename it in one of them, or list it under `take_first` in [survey]."
                )
            self.differing.setdefault(column.name, f"{fault} The first is used.")


def _refuse_near_repeats(source: Source, ids: pl.Series) -> None:
    distinct = ids.drop_nulls().unique().sort()
    if len(alike := distinct.filter(fold_ids(distinct).is_duplicated())):
        raise InputError(
            f"{source.name} has ids that differ only in capitals ({examples(alike)}), so they may "
            "be one household twice. Keep one row for each household, or give it another id."
        )


def _refuse_members_without_ids(source: Source, ids: pl.Series) -> None:
    """People who type a roster often give the id on each household's first row only."""
    rows, given = ids.is_null().arg_true(), ids.drop_nulls()
    if len(rows) and (source.is_typed or given.n_unique() == len(given)):
        raise InputError(
            f"{source.name}: the household's id is blank in {counted(len(rows), 'row')}, first at "
            f"{source.row_name(rows[0])}. Give the id on every member's row."
        )


def _refuse_repeats(source: Source, ids: pl.Series) -> None:
    repeated = ids.filter(ids.is_duplicated()).drop_nulls().unique(maintain_order=True)
    if len(repeated):
        raise InputError(
            f"{source.name} repeats {counted(len(repeated), 'id')} ({examples(repeated)}). A "
            "joined file has one row a household. If it has a row a person, name it as `members`."
        )
