"""Read the check sample: the households of a light survey whose welfare was measured too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import MISSING, as_text, is_blank, numbers_of
from povcard.io.ids import code_text
from povcard.scoring.headers import find_column
from povcard.stats.arrays import Bools, Floats
from povcard.survey.answers import read_indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.study import Line
from povcard.survey.survey import Survey

NOT_MEASURED = ("na", "n/a", "#n/a", "nan", ".")  # How R, Excel, Python and Stata write a blank.
# Welfare of zero or less is suspect past the first share, and surely a missing code past the other.
SUSPECT_NONPOSITIVE, MAX_NONPOSITIVE = 0.02, 0.25
MISSING_CODES = r"^(-(9+|9+[78]|88+|77+)|9{5,}[78]?)$"  # Such as -99, -98 and 999999.


@dataclass(frozen=True)
class CheckSampleSpec:
    """The columns that hold the check sample's poverty by each line, and its weight."""

    lines: Mapping[str, Line] = field(default_factory=dict)
    weight: str | None = None
    accepted: bool = False  # The user vouches for a check sample that looks faulty.

    def restrict_to(self, headers: Sequence[str]) -> "CheckSampleSpec":
        """Keep the lines whose columns a file has, since not every round needs a check sample."""
        lines = self.lines.items()
        kept = {k: v for k, v in lines if find_column(v.poor or v.welfare or "", headers)}
        return CheckSampleSpec(kept, self.weight if kept else None, self.accepted)

    @property
    def numeric_columns(self) -> list[str]:
        """Return the names of the columns that must be read as numbers."""
        names = [each for line in self.lines.values() for each in (line.welfare, line.value)]
        return [each for each in (*names, self.weight) if isinstance(each, str)]


def read_check_sample(
    survey: Survey, check: CheckSampleSpec
) -> tuple[dict[str, Floats], Floats, list[Note]]:
    """Return poverty by line (NaN where not measured), the check sample's weights, and notes."""
    notes: list[Note] = []
    poor = {k: _read_poverty(survey, v, check.accepted, notes) for k, v in check.lines.items()}
    poor = {line: each for line, each in poor.items() if np.isfinite(each).any()}
    measured = [np.isfinite(each) for each in poor.values()]
    if any(survey.design.clusters_in(rows) < 2 for rows in measured):
        raise InputError("monitoring.check_in_one_cluster", name=survey.table.name)
    weight = survey.design.weight
    if check.weight and poor:
        rows = np.logical_or.reduce(measured)
        weight = _read_positive(survey, check.weight, rows, "monitoring.check_weight_not_positive")
    return poor, weight, list(dict.fromkeys(notes))


def _read_poverty(survey: Survey, line: Line, accepted: bool, notes: list[Note]) -> Floats:
    if line.poor:
        spec = IndicatorSpec(kind="yes_no", missing_codes=NOT_MEASURED)
        remedy = Note("monitoring.write_one_or_zero")
        codes = read_indicator(survey.table, survey.rows, line.poor, spec, remedy).codes
        return np.where(codes < 0, np.nan, codes)
    column = line.welfare or ""
    welfare = _read_numbers(survey, column)
    measured = np.isfinite(welfare)
    if not measured.any():
        return welfare
    nonpositive = int((welfare <= 0).sum())
    if nonpositive > MAX_NONPOSITIVE * measured.sum():
        remedy = Note("monitoring.leave_blank")
        raise _cell_error(survey, column, welfare <= 0, "monitoring.not_positive", remedy)
    suspect = code_text(pl.Series(welfare)).str.contains(MISSING_CODES).fill_null(False).to_numpy()
    if nonpositive > max(SUSPECT_NONPOSITIVE * measured.sum(), 1):
        suspect = suspect | (welfare <= 0)
    if suspect.any() and not accepted:
        remedy = Note("monitoring.leave_blank_or_accept")
        raise _cell_error(survey, column, suspect, "monitoring.missing_code", remedy)
    if nonpositive:
        notes.append(Note("monitoring.nonpositive_welfare", column=column, n=nonpositive))
    if isinstance(line.value, str):
        value = _read_positive(survey, line.value, measured, "monitoring.line_not_positive")
    else:
        value = np.asarray(line.value)
    return np.where(measured, welfare < value, np.nan)


def _read_numbers(survey: Survey, name: str) -> Floats:
    """Read a column of numbers, with NaN where it is blank or the file marks it as missing."""
    column = survey.table.column(name).gather(survey.rows)
    values: Floats = numbers_of(column).to_numpy()
    cell, dtype = pl.lit(column), column.dtype
    blank = pl.select(is_blank(cell, dtype) | as_text(cell, dtype).is_in(NOT_MEASURED)).to_series()
    marked = column.cast(pl.Float64, strict=False).eq_missing(MISSING)
    if (unreadable := np.isnan(values) & ~(blank | marked).to_numpy()).any():
        remedy = Note("monitoring.correct_or_leave_blank")
        raise _cell_error(survey, name, unreadable, "monitoring.not_a_number", remedy)
    return values


def _read_positive(survey: Survey, name: str, measured: Bools, code: str) -> Floats:
    values = _read_numbers(survey, name)
    if (bad := measured & ~(values > 0)).any():
        raise _cell_error(survey, name, bad, code, Note("monitoring.needed_with_welfare"))
    return np.nan_to_num(values)


def _cell_error(survey: Survey, name: str, bad: Bools, code: str, remedy: Note) -> InputError:
    """Return the error for the bad cells of a column. `code` names the message of the problem."""
    column = survey.table.column(name)
    in_file = np.isin(np.arange(len(column)), survey.rows[bad])
    return survey.table.cell_error(column, in_file, Note(code, column=column.name), remedy)
