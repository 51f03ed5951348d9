"""Choose the order in which the questions are asked."""

from dataclasses import dataclass

import numpy as np

from povcard.methods.interview.households import InterviewSample
from povcard.stats.arrays import Floats

BANDWIDTH = 0.8  # the bandwidth that weights cases near the cut-off, in standard deviations
TEMPERING = 0.3  # the power of the survey weights
HORIZON = 2.0  # in budgets: what is learnt this late counts for 1/e
NO_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class _OrderSearch:
    """A local search for the order that leaves the least uncertainty about the final score."""

    covariance: Floats  # of the questions' points, scaled so that the score's variance is one
    costs: Floats  # in units of the horizon
    fixed: int  # the number of questions that must come first

    def improve(self, order: list[int]) -> list[int]:
        """Take out each question in turn and put it back in its best place, until none moves."""
        before = None
        while order != before:
            before = order
            for moved in before[self.fixed :]:
                rest = [at for at in order if at != moved]
                by_place = self._uncertainty_by_place(rest, moved)[self.fixed :]
                lowest = by_place.min()
                if by_place[order.index(moved) - self.fixed] > lowest + 2 * NO_GAIN:
                    place = self.fixed + int(np.argmax(by_place <= lowest + NO_GAIN))
                    order = [*rest[:place], moved, *rest[place:]]
        return order

    def uncertainty(self, order: list[int]) -> float:
        return round(float(self._uncertainty_by_place(order[:-1], order[-1])[-1]), 9)

    def _uncertainty_by_place(self, rest: list[int], moved: int) -> Floats:
        """Return the discounted total uncertainty for each place at which `moved` could go."""
        rows, own = self.covariance.take(rest, axis=0), self.covariance[moved]
        cross = _cumsum_from_zero(rows.sum(axis=1))
        variance = np.concatenate([[0.0], rows.take(rest, axis=1).cumsum(0).cumsum(1).diagonal()])
        variance_after = variance + 2 * _cumsum_from_zero(own.take(rest)) + own[moved]
        before = _residual_sd(cross, variance)
        after = _residual_sd(cross + own.sum(), variance_after)
        discount = np.exp(-_cumsum_from_zero(self.costs.take(rest)))
        delay = np.exp(-self.costs[moved])
        spans = discount - np.concatenate([discount[1:], [0.0]])
        earlier = _cumsum_from_zero(before * spans)[:-1]
        later = delay * (after * spans)[::-1].cumsum()[::-1]
        total: Floats = earlier + before * discount * (1 - delay) + later
        return total


def asking_order(sample: InterviewSample, cutoff: int, budget: float | None) -> list[int]:
    """Order the questions so that, near the cut-off, the running total predicts the score early."""
    spans = np.array([np.ptp(each.points_range) for each in sample.group_card.questions])
    others = [at for at in range(len(spans)) if at not in sample.required]

    def by_rank(merit: Floats) -> list[int]:
        return [*sample.required, *sorted(others, key=lambda at: -merit[at] / sample.costs[at])]

    if budget is None or len(others) < 2:  # Exact stops come soonest if wide ranges lead.
        return by_rank(spans)
    table = _covariance(sample, cutoff)
    costs = sample.costs / (HORIZON * budget * sample.costs[others].mean())
    search, with_score = _OrderSearch(table, costs, len(sample.required)), table.sum(axis=1)
    explained = 1 - _residual_sd(with_score, table.diagonal()) ** 2
    merits = (np.zeros(len(spans)), spans, with_score.round(9), explained.round(9))
    return min((search.improve(by_rank(merit)) for merit in merits), key=search.uncertainty)


def _covariance(sample: InterviewSample, cutoff: int) -> Floats:
    """Return the covariance of the questions' points, weighted toward cases near the cut-off."""
    score = sample.running[-1]
    distance = (score - (cutoff + 0.5)) / (BANDWIDTH * score.std() or 1.0)
    closeness = np.exp((np.min(distance**2) - distance**2) / 2)
    covariance = np.cov(sample.points, aweights=closeness * sample.weight**TEMPERING, ddof=0)
    scaled: Floats = covariance / max(covariance.sum(), NO_GAIN)
    return scaled


def _residual_sd(cross: Floats, variance: Floats) -> Floats:
    """Return the residual standard deviation of the score, given a running total."""
    explained = np.maximum(cross, 0) ** 2 / (np.maximum(variance, 0) + NO_GAIN)
    sd: Floats = np.sqrt(np.maximum(1 - explained, 1e-6))
    return sd


def _cumsum_from_zero(values: Floats) -> Floats:
    sums = np.zeros(len(values) + 1)
    values.cumsum(out=sums[1:])
    return sums
