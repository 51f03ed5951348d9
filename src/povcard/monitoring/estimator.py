"""Estimate a poverty rate as a mean of likelihoods, and correct it by a check sample."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Literal

import numpy as np

from povcard.card.monitoring import Unit
from povcard.monitoring.rounds import SurveyRound
from povcard.stats.arrays import Bools, Floats, sums_by
from povcard.stats.design import Design

# A "pooled" group has too few checked clusters of its own, and takes the whole's correction.
RateBasis = Literal["card", "check", "pooled"]
MIN_CHECKED_CLUSTERS = 30
WEIGHT_SHRINKAGE, MAX_WEIGHT_SHRINKAGE = 3.0, 0.25


@dataclass(frozen=True, eq=False)
class LinearizedMean:
    """A weighted mean, with each household's contribution to its sampling error."""

    value: float
    influence: Floats
    freedom: int  # The degrees of freedom of its variance.
    basis: RateBasis = "card"


@dataclass(frozen=True, eq=False)
class RateEstimator:
    """The estimators of the poverty rate of any households of a round, for one line and unit."""

    sample: SurveyRound
    line: str
    unit: Unit

    @cached_property
    def weight(self) -> Floats:
        return self.sample.design_for(self.unit).weight

    @cached_property
    def check_weight(self) -> Floats:
        return self.sample.check_weight * self.sample.counts(self.unit)

    @cached_property
    def checked(self) -> Bools:
        poor = self.sample.poor.get(self.line)
        return ~self.everyone if poor is None else np.isfinite(poor)

    @cached_property
    def everyone(self) -> Bools:
        return np.ones(len(self.sample), bool)

    @cached_property
    def likelihood(self) -> Floats:
        """Return each household's likelihood. The unscored get the mean of the others."""
        likelihood, scored = self.sample.likelihoods[self.line], self.sample.scored
        mean = np.average(likelihood[scored], weights=self.weight[scored]) if scored.any() else 0
        return np.where(scored, likelihood, mean)

    @cached_property
    def overall_correction(self) -> LinearizedMean:
        return self._correction(self.everyone)

    def estimate(self, rows: Bools) -> LinearizedMean:
        """Estimate the rate by the card, corrected by the check sample if there is one."""
        if not self.checked.any():
            return self.by_card(rows)
        clusters = self.sample.design.clusters_in(rows & self.checked)
        fully_checked = clusters > 1 and self.checked[rows].all()
        has_own_check = clusters >= MIN_CHECKED_CLUSTERS or fully_checked or rows.all()
        if has_own_check:
            base, shift = self._mean(self.likelihood, self.weight, rows), self._correction(rows)
        else:
            base, shift = self.by_card(rows), self.overall_correction
        return LinearizedMean(
            float(np.clip(base.value + shift.value, 0, 1)),
            base.influence + shift.influence,  # Their sum gives the variance of two-phase sampling.
            min(base.freedom, shift.freedom),
            "check" if has_own_check else "pooled",
        )

    def by_card(self, rows: Bools) -> LinearizedMean:
        """Estimate the rate as the mean likelihood of the scored households."""
        return self._mean(self.likelihood, self.weight, rows & self.sample.scored)

    def direct(self, rows: Bools) -> LinearizedMean:
        """Estimate the rate from the check sample alone."""
        return self._mean(self._poor, self.check_weight, rows & self.checked)

    def among_scored(self, rows: Bools, estimate: LinearizedMean) -> float:
        """Return the estimate without what a check sample says of the unscored households."""
        scored = rows & self.sample.scored
        if estimate.basis != "check" or not (scored & self.checked).any():
            return estimate.value
        return float(np.clip(self.by_card(rows).value + self._correction(scored).value, 0, 1))

    def imbalance(self) -> LinearizedMean:
        """Return the check sample's mean likelihood less the whole's, as a test of randomness."""
        part = self._mean(self.likelihood, self.check_weight, self.checked)
        full = self._mean(self.likelihood, self.weight, self.everyone)
        influence = part.influence - full.influence
        return LinearizedMean(part.value - full.value, influence, part.freedom)

    def standard_error(self, mean: LinearizedMean) -> float:
        """Return the design-based standard error, or NaN if the mean rests on one cluster."""
        return self.sample.design.standard_error(mean.influence) if mean.freedom > 0 else np.nan

    @cached_property
    def _poor(self) -> Floats:
        return np.nan_to_num(self.sample.poor[self.line])

    def _correction(self, rows: Bools) -> LinearizedMean:
        """Return the check sample's mean of poverty less likelihood."""
        cluster, checked = self.sample.design.cluster, rows & self.checked
        weight = self.check_weight * self.sample.design.weight ** -self._weight_shrinkage(rows)
        mean = self._mean(self._poor - self.likelihood, weight, checked)
        # A heavy cluster pulls the mean towards itself and so hides its own residual. As in a
        # jackknife this is undone, for the leverage that it has beyond that in the whole sample.
        leverage = sums_by(cluster, weight * checked) / weight[checked].sum()
        leverage -= sums_by(cluster, self.weight * rows) / self.weight[rows].sum()
        influence = mean.influence / (1 - leverage.clip(0, 0.5))[cluster]
        return LinearizedMean(mean.value, influence, mean.freedom)

    def _weight_shrinkage(self, rows: Bools) -> float:
        """Return the power of the survey weights that a correction gives up to cut its variance.

        Residuals vary little with the weights, so the bias is small. It falls as the standard
        error does, and is gone when all households are checked.
        """
        clusters = self.sample.design.clusters_in(rows & self.checked)
        if not self.sample.even_weights or clusters < MIN_CHECKED_CLUSTERS:
            return 0.0
        power = min(MAX_WEIGHT_SHRINKAGE, WEIGHT_SHRINKAGE / sqrt(clusters))
        return float(power * (1 - self.checked[rows].mean()))

    def _mean(self, values: Floats, weight: Floats, rows: Bools) -> LinearizedMean:
        if not rows.any():
            return LinearizedMean(np.nan, np.zeros(len(rows)), 0)
        share = np.where(rows, weight, 0) / weight[rows].sum()
        value, freedom = float(share @ values), _degrees_of_freedom(self.sample.design, rows)
        return LinearizedMean(value, share * (values - value), freedom)


def _degrees_of_freedom(design: Design, rows: Bools) -> int:
    """Count the degrees of freedom. Strata of one cluster are centred together, so they add."""
    part = design.take(rows)
    singletons = int((design.stratum_sizes[part.occupied_strata] == 1).sum())
    return min(part.degrees_of_freedom + max(singletons - 1, 0), part.clusters_in() - 1)
