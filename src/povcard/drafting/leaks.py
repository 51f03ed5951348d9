"""Columns that give welfare away, so that a card would look far better than it is.

Correlation does not find them: a household's food spending can correlate less with welfare per
head than a fridge does.
"""

import numpy as np

from povcard.drafting.columns import MAX_ANSWERS, Column
from povcard.stats.arrays import Floats, Ints

MAX_EXPLAINED = 0.45
_BINS = 10
_MIN_ROWS = 30


class Leaks:
    def __init__(self, outcome: Floats, size: Column | None, what: str) -> None:
        """`outcome` is log welfare, or else a poverty flag; NaN where it is unknown."""
        self.outcome, self.known, self.what = outcome, np.isfinite(outcome), what
        sizes = np.ones(len(outcome)) if size is None else size.numbers
        self.log_size = np.log(np.where(sizes > 0, sizes, np.nan))

    def reason(self, column: Column) -> str | None:
        if (share := self.binned(column)) > MAX_EXPLAINED:
            return f"it leaks {self.what}: on its own it explains {share:.0%} of the variance"
        if (share := self.given_size(column)) > MAX_EXPLAINED:
            return f"it leaks {self.what}: given the household's size it explains {share:.0%}"
        return None

    def binned(self, column: Column) -> float:
        """R², adjusted for the number of bins. Blanks are a bin."""
        bins, outcome = _bins(column)[self.known] + 1, self.outcome[self.known]
        if len(outcome) < _MIN_ROWS or not np.ptp(outcome):
            return 0.0
        counts, sums = np.bincount(bins), np.bincount(bins, outcome - outcome.mean())
        explained = (sums**2 / np.maximum(counts, 1)).sum() / (len(outcome) * outcome.var())
        spare = len(outcome) - np.count_nonzero(counts)
        return float(1 - (1 - explained) * (len(outcome) - 1) / spare) if spare > 0 else 0.0

    def given_size(self, column: Column) -> float:
        """The partial R² of its logarithm, given that of size, where it is positive."""
        if not column.is_numeric or column.is_labelled or column.width <= 2:
            return 0.0
        rows = self.known & (column.numbers > 0) & np.isfinite(self.log_size)
        if rows.sum() < _MIN_ROWS:
            return 0.0
        size = self.log_size[rows] - self.log_size[rows].mean()
        x, y = (_without(each, size) for each in (np.log(column.numbers[rows]), self.outcome[rows]))
        return float((x @ y) ** 2 / ((x @ x) * (y @ y))) if min(x @ x, y @ y) > 1e-9 else 0.0

    def means(self, column: Column) -> Floats:
        """Of log welfare, or of not being poor, by answer."""
        rows = self.known & (column.codes >= 0)
        sums = np.bincount(column.codes[rows], self.outcome[rows], minlength=column.width)
        counts = np.bincount(column.codes[rows], minlength=column.width)
        return np.asarray(sums / np.maximum(counts, 1), dtype=float)


def _bins(column: Column) -> Ints:
    if column.width <= _BINS or not column.is_numeric or column.is_labelled:
        return column.codes if column.width <= 10 * MAX_ANSWERS else column.codes.clip(-1, 0)
    counts = column.counts
    tenth = (np.cumsum(counts) - counts / 2) * _BINS // counts.sum()
    return np.append(tenth.astype(np.intp), -1)[column.codes]


def _without(values: Floats, size: Floats) -> Floats:
    centred: Floats = values - values.mean()
    spread = size @ size
    slope = float(size @ centred / spread) if spread > 1e-9 else 0.0
    return centred - slope * size
