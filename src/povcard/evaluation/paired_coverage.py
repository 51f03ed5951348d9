"""Coverage at an equal share targeted, for several rankings on the same bootstrap draws."""

from dataclasses import dataclass

import numpy as np

from povcard.evaluation.validation import Predictions
from povcard.stats.arrays import Bools, Floats, sums_by
from povcard.stats.design import Design, Estimate
from povcard.stats.resampling import bootstrap_blocks
from povcard.stats.roc import coverage_at

DRAWS = 1_000
BANDS = 100  # bands of risk, of equal weight, inside which a draw's coverage is interpolated


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A figure, and its value in each bootstrap draw. Subtracting two pairs their draws."""

    value: float
    draws: Floats

    def __sub__(self, other: "Bootstrap") -> "Bootstrap":
        return Bootstrap(self.value - other.value, self.draws - other.draws)

    def estimate(self, degrees_of_freedom: float) -> Estimate:
        """Return the figure with the draws' standard deviation as its standard error."""
        usable = self.draws[np.isfinite(self.draws)]
        se = float(usable.std(ddof=1)) if len(usable) > 1 else np.nan
        return Estimate.around(self.value, se, degrees_of_freedom)


@dataclass(frozen=True, eq=False)
class CoverageBootstrap:
    """One card's coverage and share eligible, with their bootstrap draws."""

    equal_share: Bootstrap  # coverage, when the common share is targeted
    coverage: Bootstrap  # at the card's own cut-off
    share: Bootstrap  # at the card's own cut-off


def bootstrap_coverage(
    predictions: list[Predictions],
    poor: Bools,
    design: Design,
    share: float,
    seed: int,
    draws: int = DRAWS,
) -> list[CoverageBootstrap]:
    """Resample whole clusters. Each draw finds its own cut-off for the share targeted."""
    tables = [_cluster_totals(each, poor, design) for each in predictions]
    blocks = [
        [block.astype(np.float32) @ table for table in tables]
        for block in bootstrap_blocks(design, draws, seed)
    ]
    sums = [np.concatenate(each).astype(float) for each in zip(*blocks, strict=True)]
    weight = design.weight
    return [
        CoverageBootstrap(
            Bootstrap(
                coverage_at(each.risk, poor, weight, share), _coverage_at_share(total, share)
            ),
            Bootstrap(
                float(weight @ (each.eligible & poor) / (weight @ poor)), _share_eligible(total, 1)
            ),
            Bootstrap(float(weight @ each.eligible / weight.sum()), _share_eligible(total, 0)),
        )
        for each, total in zip(predictions, sums, strict=True)
    ]


def _cluster_totals(predictions: Predictions, poor: Bools, design: Design) -> Floats:
    """Sum each cluster's weight in each band of risk, unscored and eligible: all, then poor."""
    risk, weight, scored = predictions.risk, design.weight, predictions.scored
    band = np.full(len(risk), BANDS)
    if scored.any():
        levels = np.arange(1, BANDS) / BANDS
        edges = np.quantile(-risk[scored], levels, weights=weight[scored], method="inverted_cdf")
        band[scored] = np.searchsorted(edges, -risk[scored])
    table = np.empty((design.clusters, 2, BANDS + 2), np.float32)
    for side, mass in enumerate((weight, weight * poor)):
        cells = sums_by(design.cluster * (BANDS + 1) + band, mass, design.clusters * (BANDS + 1))
        table[:, side, :-1] = cells.reshape(design.clusters, -1)
        table[:, side, -1] = sums_by(design.cluster, mass * predictions.eligible, design.clusters)
    return table.reshape(design.clusters, -1)


def _share_eligible(sums: Floats, side: int) -> Floats:
    """Return each draw's share eligible, of everyone (side 0) or of the poor (side 1)."""
    mass = sums.reshape(len(sums), 2, -1)[:, side]
    total = mass[:, :-1].sum(axis=1)
    ratio: Floats = mass[:, -1] / np.where(total > 0, total, np.nan)
    return ratio


def _coverage_at_share(sums: Floats, share: float) -> Floats:
    """Return each draw's coverage when this share is targeted."""
    running = np.pad(sums.reshape(len(sums), 2, -1)[:, :, :-1], [(0, 0), (0, 0), (1, 0)]).cumsum(2)
    return np.array(
        [
            np.interp(share * everyone[-1], everyone[:-1], poor[:-1]) / (poor[-1] or np.nan)
            for everyone, poor in running
        ]
    )
