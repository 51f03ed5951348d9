"""The totals at which an interview stops: exact ones, and the best for a price on questions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from povcard.card.card import GroupCard
from povcard.methods.interview.households import Cases, Cells
from povcard.stats.arrays import Bools, Floats, Ints, sums_by

TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Thresholds:
    """After each question: eligible at `low` or less, not eligible at `high` or more.

    The last pair is the cut-off. An infinite threshold is none.
    """

    low: Floats
    high: Floats

    def walk(self, running: Floats | Ints) -> tuple[Ints, Bools, Bools]:
        """Where each interview ends, whether it is eligible there, and whether it is scored."""
        going_on = (running > self.low[:, None]) & (running < self.high[:, None])
        end = going_on.argmin(axis=0)
        total = running[end, np.arange(len(end))]
        return end, total <= self.low[end], ~np.isnan(total)


def exact(sheet: GroupCard, cutoff: int, first_stop: int) -> Thresholds:
    """Stop only when no answers to the remaining questions could change the decision."""
    ranges = np.array([question.points_range for question in sheet.questions], dtype=float)
    least, most = (ranges.sum(axis=0) - ranges.cumsum(axis=0)).T
    low, high = cutoff - most, cutoff + 1 - least
    low[:first_stop], high[:first_stop] = -np.inf, np.inf
    return Thresholds(low, high)


@dataclass(frozen=True, eq=False)
class Problem:
    """One sheet's thresholds to be set, from the question `start` on."""

    cases: Cases
    gain: Floats  # by household, from being made eligible
    given: Thresholds  # before `start` they stand; after it they are exact, and may only close in
    start: int

    def solved(self, price: float) -> Thresholds:
        """Backward induction. A household's value is its gain, less the price of its questions."""
        cases, given = self.cases, self.given
        low, high, worth = given.low.copy(), given.high.copy(), cases.weight * self.gain
        value = worth * (cases.running[-1] <= low[-1])
        for at in range(len(low) - 2, self.start - 1, -1):
            value -= price * cases.costs[at + 1] * cases.weight
            cells, total = cases.cells[at], cases.running[at]
            going_on = sums_by(cells.index, value)
            lower, upper = _best_pair(cells, self._admitting[at], going_on)
            low[at] = min(max(lower, given.low[at]), given.high[at] - 1)
            high[at] = max(min(upper, given.high[at]), low[at] + 1)
            value *= total < int(high[at])
            np.copyto(value, worth, where=total <= int(low[at]))
        return Thresholds(low, high)

    def keeping(self, kept: Thresholds, count: int) -> "Problem":
        """With the first `count` pairs settled."""
        low = np.append(kept.low[:count], self.given.low[count:])
        high = np.append(kept.high[:count], self.given.high[count:])
        return replace(self, given=Thresholds(low, high), start=max(count, self.start))

    @cached_property
    def _admitting(self) -> list[Floats]:
        worth = self.cases.weight * self.gain
        return [sums_by(cells.index, worth) for cells in self.cases.cells]


def _best_pair(cells: Cells, admitting: Floats, going_on: Floats) -> tuple[float, float]:
    """Of equally good pairs, the one that stops at the fewest totals."""
    admitted, continued = np.zeros((2, cells.count + 1))
    admitted[1:], continued[1:] = (admitting - going_on).cumsum(), going_on.cumsum()
    best_below = np.maximum.accumulate(admitted)
    both = best_below + continued
    upper = cells.count - int((both[::-1] >= both.max() - TIE).argmax())
    lower = int((admitted >= best_below[upper] - TIE).argmax())
    return (
        cells.first(lower) - 1 if lower else -np.inf,
        cells.first(upper) if upper < cells.count else np.inf,
    )
