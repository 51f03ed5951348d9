"""The order in which the questions are asked."""

from dataclasses import dataclass

import numpy as np

from povcard.methods.interview.households import Cases
from povcard.stats.arrays import Floats

CLOSENESS = 0.8  # the width of the bell that picks out close cases, in standard deviations
TEMPERING = 0.3  # the power of the survey weights
HORIZON = 2.0  # in budgets: what is learnt this late counts for 1/e
NO_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class _Search:
    covariance: Floats  # of the questions' points, scaled so that the score's variance is one
    costs: Floats  # in horizons
    fixed: int  # how many lead, whatever they tell

    def improved(self, order: list[int]) -> list[int]:
        """Take out each question in turn and put it back in its best place, until none moves."""
        before = None
        while order != before:
            before = order
            for moved in before[self.fixed :]:
                rest = [at for at in order if at != moved]
                doubt = self._doubt_by_place(rest, moved)[self.fixed :]
                if doubt[order.index(moved) - self.fixed] > doubt.min() + 2 * NO_GAIN:
                    place = self.fixed + int(np.argmax(doubt <= doubt.min() + NO_GAIN))
                    order = [*rest[:place], moved, *rest[place:]]
        return order

    def doubt(self, order: list[int]) -> float:
        return round(float(self._doubt_by_place(order[:-1], order[-1])[-1]), 9)

    def _doubt_by_place(self, rest: list[int], moved: int) -> Floats:
        """The doubt about the score that is left, summed over the interview with a discount."""
        table, own = self.covariance, self.covariance[moved]
        cross = _running(table[rest].sum(axis=1))
        variance = np.append(0, table[np.ix_(rest, rest)].cumsum(0).cumsum(1).diagonal())
        before = _doubt(cross, variance)
        after = _doubt(cross + own.sum(), variance + 2 * _running(own[rest]) + own[moved])
        discount, delay = np.exp(-_running(self.costs[rest])), np.exp(-self.costs[moved])
        spans = -np.diff(discount, append=0)
        later = delay * (after * spans)[::-1].cumsum()[::-1]
        total: Floats = _running(before * spans)[:-1] + before * discount * (1 - delay) + later
        return total


def asking_order(cases: Cases, cutoff: int, budget: float | None) -> list[int]:
    """So that, for close cases, the running total predicts the score as early as it can."""
    spans = np.array([np.ptp(each.points_range) for each in cases.sheet.questions])
    others = [at for at in range(len(spans)) if at not in cases.required]

    def by_rank(merit: Floats) -> list[int]:
        return [*cases.required, *sorted(others, key=lambda at: -merit[at] / cases.costs[at])]

    if budget is None or len(others) < 2:  # exact stops wait on the points still to be given
        return by_rank(spans)
    table = _covariance(cases, cutoff)
    costs = cases.costs / (HORIZON * budget * cases.costs[others].mean())
    search, with_score = _Search(table, costs, len(cases.required)), table.sum(axis=1)
    explained = 1 - _doubt(with_score, table.diagonal()) ** 2
    merits = (np.zeros(len(spans)), spans, with_score.round(9), explained.round(9))
    return min((search.improved(by_rank(merit)) for merit in merits), key=search.doubt)


def _covariance(cases: Cases, cutoff: int) -> Floats:
    score = cases.running[-1]
    distance = (score - (cutoff + 0.5)) / (CLOSENESS * score.std() or 1.0)
    closeness = np.exp((np.min(distance**2) - distance**2) / 2)
    covariance = np.cov(cases.points, aweights=closeness * cases.weight**TEMPERING, ddof=0)
    scaled: Floats = covariance / max(covariance.sum(), NO_GAIN)
    return scaled


def _doubt(cross: Floats, variance: Floats) -> Floats:
    """The score's standard deviation about its regression on a running total."""
    explained = cross.clip(0) ** 2 / (variance.clip(0) + NO_GAIN)
    doubt: Floats = np.sqrt((1 - explained).clip(1e-6))
    return doubt


def _running(values: Floats) -> Floats:
    return np.append(0, values.cumsum())
