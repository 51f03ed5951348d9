"""Compute the sample that a margin of error needs, for each way of estimating a rate."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import Literal

from povcard.card.monitoring import SamplingVariance, SamplingVariances
from povcard.monitoring.estimator import MIN_CHECKED_CLUSTERS
from povcard.monitoring.rates import Z

Approach = Literal["card alone", "card and check", "welfare alone"]


@dataclass(frozen=True)
class SamplePlan:
    """A sample and its margin; or, if no sample will do, no counts and the least margin."""

    way: Approach
    clusters: int | None
    households: int | None
    checked_clusters: int | None
    checked_households: int | None
    cost: int | None  # In interviews with the card alone.
    margin: float


@dataclass(frozen=True)
class SamplePlanner:
    """A planner of samples whose strata and weights are like those of the card's survey."""

    margin: float
    variances: SamplingVariances
    card_cluster_size: float  # The households per cluster in the card's survey.
    cluster_size: float
    welfare_cost: float  # Of an interview that measures welfare, in interviews with the card.

    def card_alone(self, fixed_variance: float) -> SamplePlan:
        """Plan a survey of the card alone, given the variance that no sample can lessen."""
        allowed = (self.margin / Z) ** 2 - fixed_variance
        if allowed <= 0:
            return SamplePlan("card alone", None, None, None, None, None, Z * sqrt(fixed_variance))
        variance = self._cluster_variance(self.variances.likelihood)
        clusters = _round_up(variance / allowed)
        return self._plan("card alone", clusters, 0, fixed_variance + variance / clusters)

    def welfare_alone(self) -> SamplePlan:
        """Plan a survey that measures every household's welfare."""
        variance = self._cluster_variance(self.variances.poor)
        clusters = _round_up(variance / (self.margin / Z) ** 2)
        return self._plan("welfare alone", clusters, clusters, variance / clusters)

    def card_and_check(self, clusters: int | None) -> SamplePlan:
        """Plan a two-phase sample, by Cochran's cheapest split unless `clusters` is given."""
        residual, target = self._cluster_variance(self.variances.residual), (self.margin / Z) ** 2
        explained = max(self._cluster_variance(self.variances.poor) - residual, 0)
        if clusters is None:
            cheapest = explained + sqrt(explained * residual * (self.welfare_cost - 1))
            clusters = _round_up(max(cheapest, explained + residual) / target)
        if (least := (explained + residual) / clusters) > target:
            return SamplePlan("card and check", None, None, None, None, None, Z * sqrt(least))
        checked = min(_round_up(residual / max(target - explained / clusters, 1e-12)), clusters)
        variance = explained / clusters + residual / checked
        return self._plan("card and check", clusters, checked, variance)

    def _cluster_variance(self, stored: SamplingVariance) -> float:
        """Return the variance of the mean of one cluster of the planned size."""
        within = stored.within * self.card_cluster_size / self.cluster_size
        return stored.sd**2 * (1 - stored.within + within)

    def _plan(self, way: Approach, clusters: int, checked: int, variance: float) -> SamplePlan:
        households, measured = (round(each * self.cluster_size) for each in (clusters, checked))
        cost = round(households + measured * (self.welfare_cost - 1))
        return SamplePlan(way, clusters, households, checked, measured, cost, Z * sqrt(variance))


def _round_up(clusters: float) -> int:
    """Round up to whole clusters, and to enough of them to estimate a variance."""
    return max(ceil(clusters), MIN_CHECKED_CLUSTERS)
