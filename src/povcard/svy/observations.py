"""The rows and variables of a stand-alone ROC curve or regression, with a count of all left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.core.errors import InputError, counted, examples
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_REGRESSION_CELLS
from povcard.expressions.to_polars import cell
from povcard.io.cells import MISSING, NO_WORDS, YES_WORDS, Scalar, as_number, is_blank, key, tidy
from povcard.io.ids import id_text
from povcard.io.sources import Data, Source, open_source
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design


@dataclass(frozen=True)
class Sampling:
    """The columns that say how the rows were drawn, and which of them to use."""

    weight: str | None = None
    strata: tuple[str, ...] = ()
    cluster: str | None = None
    fpc: str | None = None
    where: str | None = None
    frequency: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.weight, *self.strata, self.cluster, self.fpc) if name]


@dataclass(frozen=True, eq=False)
class Observations:
    """Complete rows of the subpopulation. The design has all clusters, and a mean weight of 1."""

    source: Source
    frame: pl.DataFrame
    design: Design
    is_survey: bool
    notes: tuple[str, ...]

    def numbers(self, name: str) -> Floats:
        numbers = _numbers(self.frame[name])
        self._refuse(name, numbers.is_null(), "not numbers", "Correct them, or leave them blank.")
        return numbers.to_numpy()

    def is_text(self, name: str) -> bool:
        """Whether no cell is a number. One stray word among numbers is a fault, not a category."""
        column = self.frame[name]
        return column.dtype == pl.String and _numbers(column).is_null().all()

    def levels(self, name: str) -> tuple[Ints, list[Scalar]]:
        """Each row's index into the distinct values, which are in order, and those values."""
        column = self.frame[name]
        keys = {value: key(value) for value in column.unique().head(MAX_DISTINCT_ANSWERS + 1)}
        if len(keys) > MAX_DISTINCT_ANSWERS:
            raise InputError(
                f"{self.source.name}: {name!r} has over {MAX_DISTINCT_ANSWERS:,} values, too many "
                "for categories. Use it as a number, or group its values."
            )
        spelled = {keys[value]: value for value in sorted(keys, reverse=True)}
        order = sorted(spelled, key=lambda each: (isinstance(each, str), each))
        codes = column.replace_strict({value: order.index(keys[value]) for value in keys})
        return codes.to_numpy(), [tidy(spelled[each]) for each in order]

    def label(self, name: str, value: Scalar) -> str:
        label = self.source.value_labels.get(name, {}).get(value)
        return str(value) if label is None else f"{value} ({label})"

    def position(self, name: str, values: Sequence[Scalar], wanted: Scalar) -> int:
        """Of a value that the user gave by code or by label."""
        labels = self.source.value_labels.get(name, {})
        for spellings in (values, [labels.get(value, value) for value in values]):
            keys = [key(each) for each in spellings]
            if keys.count(key(wanted)) == 1:
                return keys.index(key(wanted))
        raise InputError(
            f"{self.source.name}: {name!r} has no single value {wanted!r} in the rows used. "
            f"It has {examples((self.label(name, value) for value in values), 10)}."
        )

    def events(self, name: str, event: Scalar | None) -> Bools:
        """A 0/1 or yes/no outcome, or whether each row has the value `event`."""
        codes, values = self.levels(name)
        if event is None:
            known = np.array([key(value) in (0, 1, *YES_WORDS, *NO_WORDS) for value in values])
            remedy = "Recode it, or say with `event=` which value is the outcome."
            self._refuse(name, pl.Series(~known[codes]), "neither 0 nor 1", remedy)
            flags: Bools = np.array([key(value) in (1, *YES_WORDS) for value in values])[codes]
        else:
            flags = codes == self.position(name, values, event)
        if flags.all() or not flags.any():
            raise InputError(
                f"{self.source.name}: the outcome {name!r} is {values[0]!r} in all "
                f"{len(flags):,} rows used. Both outcomes must occur."
            )
        return flags

    def _refuse(self, name: str, bad: pl.Series, fault: str, remedy: str) -> None:
        _refuse(self.source, self.frame[name], bad, fault, remedy)


def observe(
    data: Data, variables: Sequence[str], sampling: Sampling, numeric: Collection[str] = ()
) -> Observations:
    """Read the variables, each a column or an SQL expression."""
    source = open_source(data, [*variables, *sampling.columns])
    counts = [name for name in (sampling.weight, sampling.fpc, sampling.frequency) if name]
    condition = [sampling.where] if sampling.where else []
    names = list(dict.fromkeys([*variables, *sampling.columns, *counts, *condition]))
    frame, notes = _read(source, names, {*numeric, *counts}), list[str]()
    if sampling.frequency:
        frame = _repeated(source, frame, sampling.frequency)
    frame = frame.filter(_complete(frame, sampling.columns, np.ones(frame.height, bool), notes))
    design = _design(source, frame, sampling)
    used = np.ones(frame.height, bool)
    if sampling.where:
        used = _complete(frame, condition, used, notes)
        used &= _condition(source, frame[sampling.where])
    used = _complete(frame, variables, used, notes)
    if weightless := int((used & (design.weight == 0)).sum()):
        notes.append(f"Left out: {counted(weightless, 'row')} with a weight of zero.")
    design = design.take(used := used & (design.weight > 0))
    if not used.any():
        advice = " ".join(notes) or "Check the table, and `where`."
        raise InputError(f"{source.name}: no rows are left to use. {advice}")
    if not sampling.columns:
        design = Design.of(design.weight)
    return Observations(
        source,
        frame.filter(used),
        design.with_weight(design.weight / design.weight.mean()),
        bool(sampling.columns),
        (*notes, *_design_notes(design)),
    )


def _read(source: Source, names: list[str], numeric: set[str]) -> pl.DataFrame:
    plain = [name for name in names if name in source.columns or name.isidentifier()]
    if len(plain) == len(names):
        return source.read(plain, numeric)
    from povcard.card.formula import parse
    from povcard.scoring.deriving import derive

    formulas = {name: parse(name) for name in names if name not in plain}
    inputs = [column for formula in formulas.values() for column in formula.columns]
    frame = source.read([*plain, *inputs], {*numeric, *inputs})
    return frame.with_columns(
        derive(formula, frame, source.value_labels).alias(name)
        for name, formula in formulas.items()
    )


def _complete(frame: pl.DataFrame, names: Sequence[str], among: Bools, notes: list[str]) -> Bools:
    blanks = {name: _blank(frame[name]) & among for name in names}
    lost = np.zeros(frame.height, bool)
    for blank in blanks.values():
        lost |= blank
    if lost.any():
        counts = ", ".join(
            f"{name!r} {rows.sum():,}" for name, rows in blanks.items() if rows.any()
        )
        notes.append(f"Left out: {counted(int(lost.sum()), 'row')} with missing values ({counts}).")
    return among & ~lost


def _blank(column: pl.Series) -> Bools:
    blank = is_blank(cell(column.name), column.dtype)
    if column.dtype.is_float() or column.dtype == pl.String:
        blank |= cell(column.name) == (MISSING if column.dtype.is_float() else str(MISSING))
    return column.to_frame().select(blank).to_series().to_numpy()


def _numbers(column: pl.Series) -> pl.Series:
    return column.to_frame().select(as_number(cell(column.name), column.dtype)).to_series()


def _condition(source: Source, column: pl.Series) -> Bools:
    truth = _numbers(column)
    unclear = ~truth.is_in([0.0, 1.0]).fill_null(False) & pl.Series(~_blank(column))
    _refuse(source, column, unclear, "neither true nor false", "Give `where` a comparison.")
    return (truth == 1).fill_null(False).to_numpy()


def _amounts(source: Source, column: pl.Series) -> Floats:
    numbers = _numbers(column)
    bad = (numbers < 0).fill_null(True)
    _refuse(source, column, bad, "negative or not numbers", "Correct them, or drop those rows.")
    return numbers.to_numpy()


def _repeated(source: Source, frame: pl.DataFrame, name: str) -> pl.DataFrame:
    counts = _amounts(source, frame[name])
    _refuse(source, frame[name], pl.Series(counts % 1 > 0), "not whole", "Use `weight=` for them.")
    if counts.sum() * frame.width > MAX_REGRESSION_CELLS // 4:
        raise InputError(
            f"{source.name}: the frequencies in {name!r} add to {counts.sum():,.0f} rows, which "
            "is too many. If they are sampling weights, use `weight=`."
        )
    return frame[np.repeat(np.arange(frame.height), counts.astype(int))]


def _design(source: Source, frame: pl.DataFrame, sampling: Sampling) -> Design:
    def labels(names: Sequence[str]) -> pl.Series:
        return id_text(frame[name] for name in names)

    return Design.of(
        _amounts(source, frame[sampling.weight]) if sampling.weight else np.ones(frame.height),
        labels(sampling.strata).to_numpy().astype(str) if sampling.strata else None,
        labels([sampling.cluster]).rank("dense").to_numpy() if sampling.cluster else None,
        _amounts(source, frame[sampling.fpc]) if sampling.fpc else None,
    )


def _design_notes(design: Design) -> list[str]:
    if not design.has_variance:
        return ["The rows used lie in one cluster, so there are no standard errors."]
    if lone := design.lone_strata:
        return [
            f"Strata with one cluster, centred on the grand mean ({len(lone):,}): "
            f"{examples(lone, 10)}."
        ]
    return []


def _refuse(source: Source, column: pl.Series, bad: pl.Series, fault: str, remedy: str) -> None:
    if bad.any():
        raise InputError(
            f"{source.name}: in {counted(int(bad.sum()), 'row')}, the values of {column.name!r} "
            f"are {fault}: {examples(column.filter(bad).unique(maintain_order=True))}. {remedy}"
        )
