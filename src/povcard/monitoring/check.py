"""The check sample: the households of a light survey whose welfare was measured too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from povcard.core.errors import InputError, counted
from povcard.io.cells import MISSING, as_text, is_blank, numbers_of
from povcard.io.ids import code_text
from povcard.scoring.headers import find_column
from povcard.stats.arrays import Bools, Floats
from povcard.survey.answers import read_indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.study import Line
from povcard.survey.survey import Survey

NOT_MEASURED = ("na", "n/a", "#n/a", "nan", ".")  # as R, Excel, Python and Stata write a blank
MAX_WITHOUT_WELFARE = 0.25  # past this share, zeros and negative codes stand for "not measured"
FEW_WITHOUT_WELFARE = 0.02  # up to this share, or in one household, they may well be true
CODES = r"^(-(9+|9+[78]|88+|77+)|9{5,}[78]?)$"  # such as -99, -98 and 999999


@dataclass(frozen=True)
class Check:
    """How poverty was measured, for each line that it was measured for."""

    lines: Mapping[str, Line] = field(default_factory=dict)
    weight: str | None = None
    accepted: bool = False  # whether the user vouches for a check sample that looks faulty

    def held_by(self, headers: Sequence[str]) -> "Check":
        """One round of several may have no check sample, and so none of its columns."""
        lines = self.lines.items()
        held = {k: v for k, v in lines if find_column(v.poor or v.welfare or "", headers)}
        return Check(held, self.weight if held else None, self.accepted)

    @property
    def numbers(self) -> list[str]:
        named = [each for line in self.lines.values() for each in (line.welfare, line.value)]
        return [each for each in (*named, self.weight) if isinstance(each, str)]


def read_check(survey: Survey, check: Check) -> tuple[dict[str, Floats], Floats, list[str]]:
    """Poverty by each line, NaN where not measured; the check sample's weights; and notes."""
    notes: list[str] = []
    poor = {
        name: _poverty(survey, line, check.accepted, notes) for name, line in check.lines.items()
    }
    poor = {name: each for name, each in poor.items() if np.isfinite(each).any()}
    for each in poor.values():
        if survey.design.clusters_in(np.isfinite(each)) < 2:
            raise InputError(
                f"{survey.table.name}: welfare is measured in one cluster only, which gives no "
                "interval. Measure it in 30 clusters or more, or drop --welfare."
            )
    weight = survey.design.weight
    if check.weight and poor:
        measured = np.logical_or.reduce([np.isfinite(each) for each in poor.values()])
        weight = _positive(survey, check.weight, measured, "the check sample's weight")
    return poor, weight, list(dict.fromkeys(notes))


def _poverty(survey: Survey, line: Line, accepted: bool, notes: list[str]) -> Floats:
    if line.poor:
        flag = IndicatorSpec(kind="yes_no", missing_codes=NOT_MEASURED)
        remedy = "Write 1 for poor, 0 for not, and a blank where it was not measured."
        codes = read_indicator(survey.table, survey.rows, line.poor, flag, remedy).codes
        return np.where(codes < 0, np.nan, codes)
    welfare = _numbers(survey, line.welfare or "")
    measured = np.isfinite(welfare)
    if not measured.any():
        return welfare
    nothing = int((welfare <= 0).sum())
    if nothing > MAX_WITHOUT_WELFARE * measured.sum():
        remedy = "Leave it blank where welfare was not measured."
        raise _fault(survey, line.welfare or "", welfare <= 0, "is zero or less", remedy)
    suspect = code_text(pl.Series(welfare)).str.contains(CODES).fill_null(False).to_numpy()
    if nothing > max(FEW_WITHOUT_WELFARE * measured.sum(), 1):
        suspect = suspect | (welfare <= 0)
    if suspect.any() and not accepted:
        remedy = "Leave it blank where it was not measured. If these are true, give --accept-check."
        raise _fault(survey, line.welfare or "", suspect, "looks like a missing code", remedy)
    if nothing:
        notes.append(
            f"{line.welfare!r} is zero or less for {counted(nothing, 'household')}, counted as "
            "poor. If that is a code for 'not measured', make it blank."
        )
    value = line.value
    level = _positive(survey, value, measured, "the line") if isinstance(value, str) else value
    return np.where(measured, welfare < np.asarray(level), np.nan)


def _numbers(survey: Survey, name: str) -> Floats:
    """NaN where blank, or marked as missing by the file."""
    column = survey.table.column(name).gather(survey.rows)
    values: Floats = numbers_of(column).to_numpy()
    cell, dtype = pl.lit(column), column.dtype
    blank = pl.select(is_blank(cell, dtype) | as_text(cell, dtype).is_in(NOT_MEASURED)).to_series()
    marked = column.cast(pl.Float64, strict=False).eq_missing(MISSING)
    if (unread := np.isnan(values) & ~(blank | marked).to_numpy()).any():
        remedy = "Correct them, or leave them blank where welfare was not measured."
        raise _fault(survey, name, unread, "is not a number", remedy)
    return values


def _positive(survey: Survey, name: str, measured: Bools, what: str) -> Floats:
    values = _numbers(survey, name)
    if (bad := measured & ~(values > 0)).any():
        remedy = "Each household with measured welfare needs it."
        raise _fault(survey, name, bad, f"({what}) is blank, zero or less", remedy)
    return np.nan_to_num(values)


def _fault(survey: Survey, name: str, bad: Bools, problem: str, remedy: str) -> InputError:
    column = survey.table.column(name)
    in_file = np.isin(np.arange(len(column)), survey.rows[bad])
    return survey.table.fault(column, in_file, problem, remedy)
