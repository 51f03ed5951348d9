"""Find the totals at which an interview stops: exactly, or for a given penalty on questions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from povcard.card.groups import GroupCard
from povcard.methods.interview.households import Bands, InterviewSample
from povcard.stats.arrays import Bools, Floats, Ints, sums_by

TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The totals after each question that are eligible (up to `low`) or not (from `high`).

    The last pair is the cut-off. An infinite threshold means no stop.
    """

    low: Floats
    high: Floats

    def simulate(self, running: Floats | Ints) -> tuple[Ints, Bools, Bools]:
        """Return where each interview ends, whether it is eligible, and whether it is scored."""
        continuing, count = np.ones(running.shape[1], bool), np.zeros(running.shape[1], np.int16)
        for total, low, high in zip(running[:-1], self.low, self.high, strict=False):
            continuing &= (total > low) & (total < high)
            count += continuing
        end = count.astype(np.intp)
        total = running[end, np.arange(len(end))]
        return end, total <= self.low[end], ~np.isnan(total)


def exact_thresholds(group_card: GroupCard, cutoff: int, first_stop: int) -> Thresholds:
    """Return thresholds that stop only when no remaining answers could change the decision."""
    ranges = np.array([question.points_range for question in group_card.questions], dtype=float)
    lowest, highest = (ranges.sum(axis=0) - ranges.cumsum(axis=0)).T
    low, high = cutoff - highest, cutoff + 1 - lowest
    low[:first_stop], high[:first_stop] = -np.inf, np.inf
    return Thresholds(low, high)


@dataclass(frozen=True, eq=False)
class StoppingProblem:
    """The optimal stopping problem for one group, from the question `start` on."""

    sample: InterviewSample
    gain: Floats  # by household, from being made eligible
    given: Thresholds  # fixed before `start`; from there on exact, and they may only narrow
    start: int

    def solve(self, penalty: float) -> Thresholds:
        """Maximise the gain less the penalty on questions, by backward induction."""
        sample, given = self.sample, self.given
        low, high, worth = given.low.copy(), given.high.copy(), sample.weight * self.gain
        value = worth * (sample.running[-1] <= low[-1])
        for at in range(len(low) - 2, self.start - 1, -1):
            value -= penalty * sample.costs[at + 1] * sample.weight
            bands, total = sample.bands[at], sample.running[at]
            continuing = sums_by(bands.index, value)
            lower, upper = _best_pair(bands, self._admitting[at], continuing)
            low[at] = min(max(lower, given.low[at]), given.high[at] - 1)
            high[at] = max(min(upper, given.high[at]), low[at] + 1)
            admitted = total <= int(low[at])  # Products are faster here than masked assignment.
            value *= (total < int(high[at])) & ~admitted
            value += worth * admitted
        return Thresholds(low, high)

    def with_fixed(self, kept: Thresholds, count: int) -> "StoppingProblem":
        """Return the problem with its first `count` pairs of thresholds taken from `kept`."""
        low = np.append(kept.low[:count], self.given.low[count:])
        high = np.append(kept.high[:count], self.given.high[count:])
        return replace(self, given=Thresholds(low, high), start=max(count, self.start))

    @cached_property
    def _admitting(self) -> list[Floats]:
        worth = self.sample.weight * self.gain
        return [sums_by(bands.index, worth) for bands in self.sample.bands]


def _best_pair(bands: Bands, admitting: Floats, continuing: Floats) -> tuple[float, float]:
    """Return the best two thresholds. Of equally good pairs, take the one that stops least."""
    admitted, continued = np.zeros((2, bands.count + 1))
    admitted[1:], continued[1:] = (admitting - continuing).cumsum(), continuing.cumsum()
    best_below = np.maximum.accumulate(admitted)
    both = best_below + continued
    upper = bands.count - int((both[::-1] >= both.max() - TIE).argmax())
    lower = int((admitted >= best_below[upper] - TIE).argmax())
    low = bands.first(lower) - 1 if lower else -np.inf
    return low, bands.first(upper) if upper < bands.count else np.inf
