"""A study's files as one table with a row for each household. Columns are read as needed."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.files import existing_file
from povcard.core.messages import Note
from povcard.io.cells import MISSING, Scalar, key, stored_value
from povcard.io.ids import check_digits, fold_ids, id_text, paired_ids
from povcard.io.options import ReadingOptions
from povcard.io.readers.workbook import Workbook
from povcard.io.servers import PARENT_KEYS
from povcard.io.sources import Source, has_sheets, is_workbook, open_source, reading_notes
from povcard.scoring.headers import find_column, missing_column_error
from povcard.scoring.matching import ValueLabels
from povcard.stats.arrays import Bools
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.repeats import parent_ids, people_first
from povcard.survey.study import FileSheet, Study

_MAX_ROWS_NAMED = 20


@dataclass(frozen=True)
class Join:
    """The count of households that a joined file lacks, and of its rows that match none."""

    file: str
    households_absent: int
    rows_unmatched: int


class HouseholdTable:
    """The rows of a study's first file, with the columns of the others joined on the id."""

    def __init__(self, study: Study, expect: Collection[str] = ()) -> None:
        self.study = study
        self._workbooks: dict[Path, Workbook] = {}
        self.sources: list[Source] = []
        for file in study.survey.file:
            self.sources.append(self._open(file, expect))
        self.name = ", ".join(source.name for source in self.sources)
        self.columns = list(dict.fromkeys(name for each in self.sources for name in each.columns))
        self.labels = {k: v for each in self.sources[::-1] for k, v in each.labels.items()}
        self.value_labels = {
            name: labels
            for each in self.sources[::-1]
            for name, labels in each.value_labels.items()
            if name not in study.survey.take_first or each is self.source_of(name)
        }
        self.orders = {k: v for each in self.sources[::-1] for k, v in each.orders.items()}
        self.joins: list[Join] = []
        self.differing: dict[str, Note] = {}
        """A note for each column of `take_first` that was read and differs in a later file."""
        self._read: dict[str, pl.Series] = {}
        self._positions: dict[Source, pl.Series] = {}
        summed = [name for name, each in study.indicators.items() if each.members]
        if summed and not self.member_sources:
            raise InputError("survey.no_repeat", name=summed[0], file=self.name).within(study.name)

    @cached_property
    def member_sources(self) -> list[Source]:
        """Return the study's files of members, or else the first file's repeats."""
        first, files = self.sources[0], self.study.survey.members
        formulas = " ".join(each.members or "" for each in self.study.indicators.values())
        sources = []
        for file in files:
            is_first = isinstance(file, str | Path) and self.study.locate(file) == first.path
            if is_first and first.repeats:
                sources += people_first(first.repeats)
            else:
                sources.append(self._open(file, re.findall(r"[^\W\d]\w*", formulas), members=True))
        return sources if files else people_first(first.repeats)

    @property
    def notes(self) -> list[Note]:
        """Return notes on the sheets and rows that the readers passed over."""
        members = self.member_sources if self.study.survey.members else []
        return reading_notes([*self.sources, *members])

    def _open(self, file: object, expect: Collection[str], members: bool = False) -> Source:
        """Open one of the study's files, on its own sheet if it names one."""
        settings, path = self.study.survey, self.study.locate(file)
        expect = [*settings.id, *settings.same_id, *expect]
        sheets = file.sheet if isinstance(file, FileSheet) else ()
        reading = ReadingOptions(encoding=settings.encoding, decimal=settings.decimal)
        if is_workbook(path):
            return self._open_sheets(path, expect, sheets, members).with_reading(reading)
        # If no file is a workbook, `sheet` is a mistake. It is passed on for the reader to refuse.
        has_workbook = any(has_sheets(self.study.locate(each)) for each in settings.file)
        if not self.sources and (has_sheets(path) or not has_workbook):
            sheets = sheets or settings.sheet
        return open_source(path, expect, replace(reading, sheet=sheets))

    def _open_sheets(
        self, path: Path, expect: Collection[str], sheets: tuple[str, ...], members: bool
    ) -> Source:
        """Open a workbook. `sheet` in [survey] applies to the first, and to others that have it."""
        is_first, default = not self._workbooks and not members, self.study.survey.sheet
        if path not in self._workbooks:
            self._workbooks[path] = Workbook(existing_file(path))
        book = self._workbooks[path]
        taken = [name for each in self.sources if each.path == path for name in each.sheets]
        if sheets or is_first or taken or not default or not set(default) <= set(book.names):
            return book.open(expect, sheets or (default if is_first else ()), taken)
        named = book.open(expect, default)
        if members and named.repeats:
            return named.repeats[0]
        if not members or len(book.names) == 1:
            return named
        found = book.expected_names(expect)
        return named if found[default[0]] == max(found.values()) else book.open(expect, (), default)

    @property
    def height(self) -> int:
        return len(self.column(next(iter(self._read), self.columns[0])))

    def source_of(self, header: str) -> Source:
        """Return the first file that has this header."""
        return next(source for source in self.sources if header in source.columns)

    def find(self, name: str) -> str | None:
        """Return the header that a name means, or None if there is none."""
        return find_column(name, self.columns)

    def is_name(self, text: str) -> bool:
        """Return whether a setting names a column, rather than giving an SQL expression."""
        return text.isidentifier() or bool(self.find(text))

    def value_labels_of(self, name: str) -> ValueLabels:
        return self.value_labels.get(self.find(name) or name, {})

    def spec_of(self, name: str) -> IndicatorSpec | None:
        """Return the study's entry for a column, whether it is under this name or the header."""
        return self.study.indicators.get(name) or self.study.indicators.get(self.find(name) or name)

    def missing_codes(self, name: str) -> tuple[Scalar, ...]:
        """Return the missing codes that the study gives a column, with labels turned into codes."""
        spec = self.spec_of(name)
        codes = spec.missing_codes if spec and not spec.is_derived else ()
        labelled = {key(text): code for code, text in self.value_labels_of(name).items()}
        return tuple(stored_value(labelled.get(key(code), code)) for code in codes)

    def headers(self, names: Iterable[str]) -> dict[str, str]:
        """Return each name's header, or raise one error that lists all that are absent."""
        found = {name: self.find(name) for name in names}
        if missing := [name for name, header in found.items() if header is None]:
            raise missing_column_error(missing, self.columns).within(self.name)
        return {name: header for name, header in found.items() if header}

    def read(self, names: Iterable[str], numbers: Collection[str] = ()) -> pl.DataFrame:
        """Return the columns under these names. Those not yet read take one pass over each file."""
        headers = self.headers(names)
        fresh = [header for header in headers.values() if header not in self._read]
        numeric = {header for name, header in headers.items() if name in numbers}
        origins: dict[str, Source] = {}
        for source in self.sources:
            held = [header for header in fresh if header in source.columns]
            for column in self._read_aligned(source, held, numeric) if held else ():
                self._store(column, source, origins.setdefault(column.name, source))
        return pl.DataFrame({name: self._read[header] for name, header in headers.items()})

    def column(self, name: str) -> pl.Series:
        return self.read([name])[name]

    def add(self, column: pl.Series) -> None:
        """Add a derived column, which is then read as if the file held it."""
        self._read[column.name] = column
        self.columns.append(column.name)

    def row_names(self, marked: Bools) -> list[object]:
        """Return where the first few marked rows are in the first file, for use in a note."""
        rows = np.flatnonzero(marked).tolist()
        more = ["..."] if len(rows) > _MAX_ROWS_NAMED else []
        return [*map(self.sources[0].row_name, rows[:_MAX_ROWS_NAMED]), *more]

    def fault(self, column: pl.Series, bad: Bools, problem: Note, remedy: Note) -> InputError:
        """Return `cell_error` for a problem that lacks its subject, such as "is not a number"."""
        clause = Note("survey.column_problem", column=column.name, problem=problem)
        return self.cell_error(column, bad, clause, remedy)

    def cell_error(self, column: pl.Series, bad: Bools, problem: Note, remedy: Note) -> InputError:
        """Return an error that says how many cells are bad, where they are and what they hold.

        `problem` is a clause that names the column, such as "column 'age' is not a number".
        """
        rows, missing = np.flatnonzero(bad), str(Note("survey.missing_cell"))
        values = column.gather(rows).drop_nulls().unique(maintain_order=True)
        shown = examples(missing if key(each) == key(MISSING) else each for each in values)
        return InputError(
            "survey.bad_cells",
            problem=problem,
            count=len(rows),
            cells=f"({shown})" if shown else None,
            row=self.sources[0].row_name(int(rows[0])),
            remedy=remedy,
        ).within(self.name)

    def ids_of(self, source: Source, names: Iterable[str] = ()) -> tuple[pl.Series, pl.Series]:
        """Return a joined file's ids and the first file's, prepared for matching."""
        first, settings = self.sources[0], self.study.survey
        names = tuple(names) or settings.id
        renamed = settings.same_id.keys() - PARENT_KEYS.keys()
        is_renamed = any(find_column(name, source.columns) for name in renamed)
        if not is_renamed and (parents := parent_ids(source, first)):
            return parents
        if not names:
            raise InputError("survey.join_needs_id", file=source.name)
        own = self._id_parts(first, names)
        _refuse_case_variants(first, id_text(own))
        ids, households = paired_ids(self._id_parts(source, names), own)
        if source not in self.sources[1:]:
            _refuse_members_without_ids(source, ids)
        return ids, households

    def _id_parts(self, source: Source, names: tuple[str, ...]) -> pl.DataFrame:
        headers = [self._id_header(source, name) for name in names]
        if None in headers:
            lacking = [name for name, header in zip(names, headers, strict=True) if not header]
            raise missing_column_error(lacking, source.columns).within(source.name)
        parts = source.read(filter(None, headers))
        for part in parts:
            check_digits(part, source.name, source.row_name)
        return parts

    def _id_header(self, source: Source, name: str) -> str | None:
        others = [other for other, same in self.study.survey.same_id.items() if same == name]
        names = (name, *others) if source is self.sources[0] else (*others, name)
        return next(filter(None, (find_column(each, source.columns) for each in names)), None)

    def count_join(self, source: Source, ids: pl.Series, households: pl.Series) -> None:
        """Record how well a file's ids match the households', and refuse it if none does."""
        found = int(households.is_in(ids.implode()).sum())
        if not found and (len(ids) or source not in self.sources[0].repeats):
            raise InputError(
                "survey.no_id_matches",
                ids=examples(ids.head(3)),
                first=self.sources[0].name,
                first_ids=examples(households.head(3)),
            ).within(source.name)
        unmatched = len(ids) - int(ids.is_in(households.implode()).sum())
        self.joins.append(Join(source.short_name, len(households) - found, unmatched))

    def _read_aligned(self, source: Source, headers: list[str], numeric: set[str]) -> pl.DataFrame:
        """Read columns of a file, with a row for each household of the first file."""
        frame = source.read(headers, numeric)
        if source is self.sources[0]:
            return frame
        if source not in self._positions:
            # A file of dwellings has only the start of the id, and serves all their households.
            leading = takewhile(partial(self._id_header, source), self.study.survey.id)
            ids, households = self.ids_of(source, leading)
            _refuse_repeated_ids(source, ids)
            self.count_join(source, ids, households)
            rows = ids.is_not_null().arg_true()
            self._positions[source] = households.replace_strict(ids[rows], rows, default=None)
        return frame.select(pl.all().gather(self._positions[source]))

    def _store(self, column: pl.Series, source: Source, first: Source) -> None:
        """Store a column. One that several files have, such as the region, must agree in all."""
        if source is first:
            self._read[column.name] = column
        elif column.name in map(self.find, self.study.survey.id):
            return  # The files are joined on this column.
        elif count := int((id_text([column]) != id_text([self._read[column.name]])).sum()):
            name, files = column.name, {"first": first.name, "second": source.name}
            difference = Note("survey.columns_differ", column=name, count=count, **files)
            if name not in self.study.survey.take_first:
                raise InputError("survey.rename_or_take_first", difference=difference)
            self.differing.setdefault(name, Note("survey.first_is_used", difference=difference))


def _refuse_case_variants(source: Source, ids: pl.Series) -> None:
    distinct = ids.drop_nulls().unique().sort()
    if len(alike := distinct.filter(fold_ids(distinct).is_duplicated())):
        raise InputError("survey.ids_differ_in_case", file=source.name, ids=examples(alike))


def _refuse_members_without_ids(source: Source, ids: pl.Series) -> None:
    """Refuse a roster that gives the id on each household's first row only, as typists often do."""
    rows, given = ids.is_null().arg_true(), ids.drop_nulls()
    if len(rows) and (source.is_hand_entered or given.n_unique() == len(given)):
        row = source.row_name(rows[0])
        raise InputError("survey.members_without_id", count=len(rows), row=row).within(source.name)


def _refuse_repeated_ids(source: Source, ids: pl.Series) -> None:
    repeated = ids.filter(ids.is_duplicated()).drop_nulls().unique(maintain_order=True)
    if count := len(repeated):
        shown = examples(repeated)
        raise InputError("survey.joined_ids_repeated", file=source.name, count=count, ids=shown)
