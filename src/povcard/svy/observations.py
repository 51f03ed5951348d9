"""Read the rows and variables of a ROC curve or a regression, and count every row left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_REGRESSION_CELLS
from povcard.core.messages import Note
from povcard.io.cells import (
    MISSING,
    NO_WORDS,
    YES_WORDS,
    Scalar,
    is_blank,
    key,
    numbers_of,
    stored_value,
)
from povcard.io.ids import id_text
from povcard.io.sources import Data, Source, open_source
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.survey.design import DesignColumns, load_design
from povcard.survey.indicator import numbers_first


@dataclass(frozen=True, eq=False)
class Variables:
    """Columns of a table, each read as numbers or as categories. It is a `DesignReader` too."""

    source: Source
    frame: pl.DataFrame

    def numbers(self, name: str) -> Floats:
        numbers = numbers_of(self.frame[name])
        self._refuse("svy.not_numbers", name, numbers.is_null())
        return numbers.to_numpy()

    def amounts(self, name: str, role: Note | None = None) -> Floats:
        """Return a column of numbers that are zero or more, such as weights."""
        numbers = numbers_of(self.frame[name])
        self._refuse("svy.not_amounts", name, (numbers < 0).fill_null(True))
        return numbers.to_numpy()

    def labels(self, names: tuple[str, ...], role: Note) -> pl.Series:
        """Return the text that the columns of a stratum or a cluster give together."""
        return id_text(self.frame[name] for name in names)

    def condition(self, name: str) -> Bools:
        """Return where a condition is true. It is false where it is blank."""
        truth = numbers_of(self.frame[name])
        unclear = ~truth.is_in([0.0, 1.0]).fill_null(False) & ~_is_missing(self.frame[name])
        self._refuse("svy.not_a_condition", name, unclear)
        return (truth == 1).fill_null(False).to_numpy()

    def repeat_rows(self, name: str) -> pl.DataFrame:
        """Return the table with each row repeated as often as a column of frequencies says."""
        counts = self.amounts(name)
        self._refuse("svy.not_whole", name, pl.Series(counts % 1 > 0))
        if (total := float(counts.sum())) * self.frame.width > MAX_REGRESSION_CELLS // 4:
            raise self._error(Note("svy.frequencies_too_large", column=name, total=total))
        return self.frame[np.repeat(np.arange(self.frame.height), counts.astype(int))]

    def is_text(self, name: str) -> bool:
        """Return whether no cell is a number. A word among numbers is a fault, not a category."""
        column = self.frame[name]
        return column.dtype == pl.String and numbers_of(column).is_null().all()

    def levels(self, name: str) -> tuple[Ints, list[Scalar]]:
        """Return each row's index into a column's sorted distinct values, and those values."""
        column, limit = self.frame[name], MAX_DISTINCT_ANSWERS
        keys = {value: key(value) for value in column.unique().head(limit + 1)}
        if len(keys) > limit:
            raise self._error(Note("svy.too_many_categories", column=name, limit=limit))
        spelled = {keys[value]: value for value in sorted(keys, reverse=True)}
        order = sorted(spelled, key=numbers_first)
        codes = column.replace_strict({value: order.index(keys[value]) for value in keys})
        return codes.to_numpy(), [stored_value(spelled[each]) for each in order]

    def level_name(self, name: str, value: Scalar) -> str:
        """Return a value as text, followed by its label if it has one."""
        label = self.source.value_labels.get(name, {}).get(value)
        return str(value) if label is None else f"{value} ({label})"

    def level_index(self, name: str, values: Sequence[Scalar], wanted: Scalar) -> int:
        """Return the index of a value that the user gave by its code or by its label."""
        labels = self.source.value_labels.get(name, {})
        for spellings in (values, [labels.get(value, value) for value in values]):
            keys = [key(each) for each in spellings]
            if keys.count(key(wanted)) == 1:
                return keys.index(key(wanted))
        shown = examples((self.level_name(name, value) for value in values), 10)
        raise self._error(Note("svy.no_single_value", column=name, value=wanted, categories=shown))

    def events(self, name: str, event: Scalar | None) -> Bools:
        """Return a 0/1 or yes/no outcome, or else whether each row has the value `event`."""
        codes, values = self.levels(name)
        if event is None:
            known = np.array([key(value) in (0, 1, *YES_WORDS, *NO_WORDS) for value in values])
            self._refuse("svy.not_binary", name, pl.Series(~known[codes]))
            flags: Bools = np.array([key(value) in (1, *YES_WORDS) for value in values])[codes]
        else:
            flags = codes == self.level_index(name, values, event)
        if flags.all() or not flags.any():
            cause = Note("svy.constant_outcome", column=name, value=values[0], count=len(flags))
            raise self._error(cause)
        return flags

    def _refuse(self, code: str, name: str, bad: pl.Series) -> None:
        if count := int(bad.sum()):
            cells = examples(self.frame[name].filter(bad).unique(maintain_order=True))
            raise self._error(Note(code, count=count, column=name, cells=cells))

    def _error(self, cause: Note) -> InputError:
        return InputError(cause).within(self.source.name)


@dataclass(frozen=True, eq=False)
class Observations(Variables):
    """The complete rows of a subpopulation. Their design has every cluster, and mean weight one."""

    design: Design
    is_survey: bool
    notes: tuple[Note, ...]


def read_observations(
    data: Data,
    variables: Sequence[str],
    numeric: Collection[str],
    columns: DesignColumns,
    where: str | None,
    frequency: str | None,
) -> Observations:
    """Read variables, each a column or SQL. Leave out rows with a missing value or no weight."""
    source = open_source(data, [*variables, *columns.names])
    amounts = [name for name in (columns.weight, columns.fpc, frequency) if name]
    names = dict.fromkeys([*variables, *columns.names, *amounts, *([where] if where else [])])
    frame, notes = _read(source, list(names), {*numeric, *amounts}), list[Note]()
    if frequency:
        frame = Variables(source, frame).repeat_rows(frequency)
    frame = frame.filter(_complete_rows(frame, columns.names, np.ones(frame.height, bool), notes))
    whole, used = Variables(source, frame), np.ones(frame.height, bool)
    _, design = load_design(columns, whole, np.arange(frame.height))
    if where:
        used = _complete_rows(frame, [where], used, notes) & whole.condition(where)
    used = _complete_rows(frame, variables, used, notes)
    if count := int((used & (design.weight == 0)).sum()):
        notes.append(Note("svy.left_out_zero_weight", count=count))
    used &= design.weight > 0
    if not used.any():
        advice = notes or [Note("svy.check_where")]
        raise InputError("svy.no_rows_left", advice=advice).within(source.name)
    design = design.take(used) if columns.names else Design.of(design.weight[used])
    if not design.has_variance:
        notes.append(Note("svy.one_cluster"))
    elif lone := design.lone_strata:
        notes.append(Note("svy.lone_strata", count=len(lone), strata=examples(lone, 10)))
    design = design.with_weight(design.weight / design.weight.mean())
    return Observations(source, frame.filter(used), design, bool(columns.names), tuple(notes))


def _read(source: Source, names: list[str], numeric: set[str]) -> pl.DataFrame:
    plain = [name for name in names if name in source.columns or name.isidentifier()]
    if len(plain) == len(names):
        return source.read(plain, numeric)
    from povcard.card.formula import parse  # SQLGlot is slow to import
    from povcard.scoring.deriving import derive

    formulas = {name: parse(name) for name in names if name not in plain}
    inputs = [column for formula in formulas.values() for column in formula.columns]
    frame = source.read([*plain, *inputs], {*numeric, *inputs})
    return frame.with_columns(
        derive(formula, frame, source.value_labels).alias(name)
        for name, formula in formulas.items()
    )


def _complete_rows(
    frame: pl.DataFrame, names: Sequence[str], among: Bools, notes: list[Note]
) -> Bools:
    """Return which rows of `among` have a value in all these columns, and note the others."""
    complete, columns = among.copy(), []
    for name in dict.fromkeys(names):
        missing = _is_missing(frame[name]).to_numpy() & among
        complete &= ~missing
        if missing.any():
            columns.append(Note("svy.column_count", column=name, count=int(missing.sum())))
    if count := int((among & ~complete).sum()):
        notes.append(Note("svy.left_out_missing", count=count, columns=columns))
    return complete


def _is_missing(column: pl.Series) -> pl.Series:
    """Return which cells are blank, or are marked as missing by the file."""
    cell = pl.lit(column)
    missing = is_blank(cell, column.dtype)
    if column.dtype.is_float() or column.dtype == pl.String:
        missing |= cell == (MISSING if column.dtype.is_float() else str(MISSING))
    return pl.select(missing).to_series()
