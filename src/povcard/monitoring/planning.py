"""The sample that a wanted margin of error needs, by each way of estimating a rate."""

from dataclasses import dataclass
from math import ceil, sqrt

from povcard.card.monitoring import SamplingVariance, SamplingVariances
from povcard.monitoring.allowance import shared_drift
from povcard.monitoring.means import MIN_CHECKED
from povcard.monitoring.rates import Z


@dataclass(frozen=True)
class Plan:
    """The counts are None where no sample reaches the margin; `margin` is then the least."""

    way: str
    clusters: int | None
    households: int | None
    checked_clusters: int | None
    checked_households: int | None
    cost: int | None  # in interviews with the card alone
    margin: float


@dataclass(frozen=True)
class Planner:
    noise: SamplingVariances
    old_size: float  # households a cluster, in the card's survey
    size: float
    welfare_cost: float  # of an interview that measures welfare, in interviews with the card

    def card_alone(self, margin: float, own: float, years: int, rate: float) -> Plan:
        fixed = own**2 + shared_drift(years, rate, 0)
        room, variance = (margin / Z) ** 2 - fixed, self._variance(self.noise.likelihood)
        if room <= 0:
            return Plan("card alone", None, None, None, None, None, Z * sqrt(fixed))
        clusters = _whole(variance / room)
        return self._plan("card alone", clusters, 0, fixed + variance / clusters)

    def welfare_alone(self, margin: float) -> Plan:
        variance = self._variance(self.noise.poor)
        clusters = _whole(variance / (margin / Z) ** 2)
        return self._plan("welfare alone", clusters, clusters, variance / clusters)

    def with_check(self, margin: float, clusters: int | None) -> Plan:
        """The variance is explained / clusters + residual / checked; Cochran's cheapest split."""
        residual, target = self._variance(self.noise.residual), (margin / Z) ** 2
        explained = max(self._variance(self.noise.poor) - residual, 0)
        if clusters is None:
            best = explained + sqrt(explained * residual * (self.welfare_cost - 1))
            clusters = _whole(max(best, explained + residual) / target)
        if (explained + residual) / clusters > target:
            least = Z * sqrt((explained + residual) / clusters)
            return Plan("card and check", None, None, None, None, None, least)
        checked = min(_whole(residual / max(target - explained / clusters, 1e-12)), clusters)
        variance = explained / clusters + residual / checked
        return self._plan("card and check", clusters, checked, variance)

    def _variance(self, noise: SamplingVariance) -> float:
        """Of one cluster of the planned size."""
        return noise.sd**2 * (1 - noise.within + noise.within * self.old_size / self.size)

    def _plan(self, way: str, clusters: int, checked: int, variance: float) -> Plan:
        households, measured = round(clusters * self.size), round(checked * self.size)
        cost = round(households + measured * (self.welfare_cost - 1))
        return Plan(way, clusters, households, checked, measured, cost, Z * sqrt(variance))


def _whole(clusters: float) -> int:
    """Fewer clusters than this give a variance too loose to plan on."""
    return max(ceil(clusters), MIN_CHECKED)
