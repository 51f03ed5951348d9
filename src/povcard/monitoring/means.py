"""A poverty rate as a mean of likelihoods, and its correction by a check sample."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Literal

import numpy as np

from povcard.card.monitoring import Unit
from povcard.monitoring.rounds import Round, freedom
from povcard.stats.arrays import Bools, Floats, sums_by

# "pooled" is a group with too few checked clusters of its own, which takes the whole's correction.
Basis = Literal["card", "check", "pooled"]
MIN_CHECKED = 30  # clusters
EVENING, MAX_EVENING = 3.0, 0.25


@dataclass(frozen=True, eq=False)
class Mean:
    """A figure, and each household's weighted score: its part in the figure's sampling error."""

    value: float
    scores: Floats
    freedom: int
    basis: Basis = "card"


@dataclass(frozen=True, eq=False)
class Means:
    """For one round, line and unit."""

    round: Round
    line: str
    unit: Unit

    @cached_property
    def weight(self) -> Floats:
        return self.round.design_for(self.unit).weight

    @cached_property
    def checked(self) -> Bools:
        poor = self.round.poor.get(self.line)
        return np.zeros(len(self.round), bool) if poor is None else np.isfinite(poor)

    @cached_property
    def everyone(self) -> Bools:
        return np.ones(len(self.round), bool)

    @cached_property
    def likelihood(self) -> Floats:
        """The unscored are taken to be like the rest, until a check sample says otherwise."""
        likelihood, scored = self.round.likelihoods[self.line], self.round.scored
        typical = np.average(likelihood[scored], weights=self.weight[scored]) if scored.any() else 0
        return np.where(scored, likelihood, typical)

    @cached_property
    def whole_correction(self) -> Mean:
        return self.correction(self.everyone)

    def by_card(self, rows: Bools) -> Mean:
        """Among the scored."""
        return self._mean(self.likelihood, self.weight, rows & self.round.scored)

    def direct(self, rows: Bools) -> Mean:
        """From the check sample alone."""
        return self._mean(self._poor, self._check_weight, rows & self.checked)

    def imbalance(self) -> Mean:
        """The check sample's mean likelihood less the whole's, which is chance if it is random."""
        part = self._mean(self.likelihood, self._check_weight, self.checked)
        whole = self._mean(self.likelihood, self.weight, self.everyone)
        return Mean(part.value - whole.value, part.scores - whole.scores, part.freedom)

    def correction(self, rows: Bools) -> Mean:
        """The check sample's mean of poverty less likelihood."""
        cluster, checked = self.round.design.cluster, rows & self.checked
        weight = self._check_weight * self.round.design.weight ** -self._evening(rows)
        mean = self._mean(self._poor - self.likelihood, weight, checked)
        # A heavy cluster pulls the mean towards itself and so hides its own residual. As in a
        # jackknife this is undone, for the pull that it has beyond that in the whole sample.
        pull = sums_by(cluster, weight * checked) / weight[checked].sum()
        pull -= sums_by(cluster, self.weight * rows) / self.weight[rows].sum()
        return Mean(mean.value, mean.scores / (1 - pull.clip(0, 0.5))[cluster], mean.freedom)

    def best(self, rows: Bools) -> Mean:
        """Corrected where there is a check sample. Scores add, which gives two-phase variance."""
        if not self.checked.any():
            return self.by_card(rows)
        clusters = self.round.design.clusters_in(rows & self.checked)
        own = clusters >= MIN_CHECKED or (clusters > 1 and self.checked[rows].all())
        if own or rows.all():
            first, second = self._mean(self.likelihood, self.weight, rows), self.correction(rows)
        else:
            first, second = self.by_card(rows), self.whole_correction
        return Mean(
            float(np.clip(first.value + second.value, 0, 1)),
            first.scores + second.scores,
            min(first.freedom, second.freedom),
            "check" if own or rows.all() else "pooled",
        )

    def among_scored(self, rows: Bools, best: Mean) -> float:
        """The best figure, without what a check sample says of the unscored."""
        scored = rows & self.round.scored
        if best.basis != "check" or not (scored & self.checked).any():
            return best.value
        return float(np.clip(self.by_card(rows).value + self.correction(scored).value, 0, 1))

    def se(self, mean: Mean) -> float:
        """NaN where the figure rests on one cluster."""
        return self.round.design.standard_error(mean.scores) if mean.freedom > 0 else np.nan

    @cached_property
    def _poor(self) -> Floats:
        return np.nan_to_num(self.round.poor[self.line])

    @cached_property
    def _check_weight(self) -> Floats:
        return self.round.check_weight * self.round.counts(self.unit)

    def _evening(self, rows: Bools) -> float:
        """The power of the survey weights that a correction gives up, for much less variance.

        Residuals vary little with the weights, so the bias is small. It falls as the standard
        error does, and is gone when all are checked.
        """
        clusters = self.round.design.clusters_in(rows & self.checked)
        if not self.round.even_weights or clusters < MIN_CHECKED:
            return 0.0
        return float(min(MAX_EVENING, EVENING / sqrt(clusters)) * (1 - self.checked[rows].mean()))

    def _mean(self, values: Floats, weight: Floats, rows: Bools) -> Mean:
        if not rows.any():
            return Mean(np.nan, np.zeros(len(rows)), 0)
        share = np.where(rows, weight, 0) / weight[rows].sum()
        value = float(share @ values)
        return Mean(value, share * (values - value), freedom(self.round.design, rows))
