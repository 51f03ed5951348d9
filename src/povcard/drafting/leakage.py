"""Detect columns that give welfare away, so that a card would look far better than it is.

Correlation does not find them: a household's food spending can correlate less with welfare per
head than a fridge does.
"""

import numpy as np

from povcard.core.messages import Note
from povcard.drafting.amounts import positive_or_nan
from povcard.drafting.columns import MAX_ANSWERS, ColumnProfile
from povcard.stats.arrays import Floats, Ints

_MAX_R_SQUARED = 0.45
_BINS = 10
_MIN_ROWS = 30


class LeakageDetector:
    """An outcome against which columns are tested: log welfare, or else 1 for the non-poor."""

    def __init__(self, outcome: Floats, size: ColumnProfile | None, is_welfare: bool) -> None:
        self.outcome, self.known, self.is_welfare = outcome, np.isfinite(outcome), is_welfare
        self.log_size = np.log(positive_or_nan(size.numbers)) if size else np.zeros(len(outcome))

    def evidence(self, column: ColumnProfile) -> Note | None:
        """Return how a column leaks the outcome, or None if it does not."""
        if (share := self._binned_r_squared(column)) > _MAX_R_SQUARED:
            fit = Note("drafting.explains_alone", share=share)
        elif (share := self._partial_r_squared(column)) > _MAX_R_SQUARED:
            fit = Note("drafting.explains_given_size", share=share)
        else:
            return None
        return Note("drafting.leaks_welfare" if self.is_welfare else "drafting.leaks_flag", fit=fit)

    def mean_by_answer(self, column: ColumnProfile) -> Floats:
        """Return the mean outcome of the households that give each answer."""
        rows = self.known & (column.codes >= 0)
        sums = np.bincount(column.codes[rows], self.outcome[rows], minlength=column.n_answers)
        counts = np.bincount(column.codes[rows], minlength=column.n_answers)
        return np.asarray(sums / np.maximum(counts, 1), dtype=float)

    def _binned_r_squared(self, column: ColumnProfile) -> float:
        """Return the adjusted R² of the outcome on the column's bins. Blanks are a bin."""
        bins, outcome = _bins(column)[self.known] + 1, self.outcome[self.known]
        if len(outcome) < _MIN_ROWS or not np.ptp(outcome):
            return 0.0
        counts, sums = np.bincount(bins), np.bincount(bins, outcome - outcome.mean())
        explained = (sums**2 / np.maximum(counts, 1)).sum() / (len(outcome) * outcome.var())
        df = len(outcome) - np.count_nonzero(counts)
        return float(1 - (1 - explained) * (len(outcome) - 1) / df) if df > 0 else 0.0

    def _partial_r_squared(self, column: ColumnProfile) -> float:
        """Return the partial R² of the column's logarithm, given log size, where it is positive."""
        if not column.is_numeric or column.is_labelled or column.n_answers <= 2:
            return 0.0
        rows = self.known & (column.numbers > 0) & np.isfinite(self.log_size)
        if rows.sum() < _MIN_ROWS:
            return 0.0
        size = self.log_size[rows] - self.log_size[rows].mean()
        x, y = _residuals(np.log(column.numbers[rows]), size), _residuals(self.outcome[rows], size)
        return float((x @ y) ** 2 / ((x @ x) * (y @ y))) if min(x @ x, y @ y) > 1e-9 else 0.0


def _bins(column: ColumnProfile) -> Ints:
    """Return each row's answer, or its decile if the column is a number with many values."""
    if column.n_answers <= _BINS or not column.is_numeric or column.is_labelled:
        return column.codes if column.n_answers <= 10 * MAX_ANSWERS else column.codes.clip(-1, 0)
    counts = column.counts
    deciles = (np.cumsum(counts) - counts / 2) * _BINS // counts.sum()
    return np.append(deciles.astype(np.intp), -1)[column.codes]


def _residuals(values: Floats, centred_predictor: Floats) -> Floats:
    centred: Floats = values - values.mean()
    spread = centred_predictor @ centred_predictor
    slope = float(centred_predictor @ centred / spread) if spread > 1e-9 else 0.0
    return centred - slope * centred_predictor
