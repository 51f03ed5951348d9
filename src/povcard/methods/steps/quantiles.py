"""Find the quantile regression with the best balanced poverty accuracy criterion (BPAC)."""

from dataclasses import dataclass

import numpy as np

from povcard.methods.steps.coding import CodedCandidate
from povcard.methods.steps.draft import Sample
from povcard.methods.steps.regressions import CodedFit, design_matrix, find_mergers, fit_monotone
from povcard.stats.arrays import Bools, Floats
from povcard.stats.quantile import fit_quantile

QUANTILES = np.arange(5, 96) / 100


@dataclass(frozen=True, eq=False)
class QuantileModel:
    """A fitted quantile regression, with its quantile and its BPAC."""

    model: CodedFit
    tau: float
    bpac: float


def bpac(targeted: Bools, poor: Bools, weight: Floats) -> float:
    """Return the BPAC: 100 (true positives - |false negatives - false positives|) / the poor."""
    reached, imbalance = weight @ (targeted & poor), abs(weight @ poor - weight @ targeted)
    return float(100 * (reached - imbalance) / (weight @ poor))


def fit_best_quantile(questions: tuple[CodedCandidate, ...], sample: Sample) -> QuantileModel:
    """Bisect for the quantile at which as many are predicted poor as are poor, where BPAC peaks.

    Of the fits tried on the way, the best with monotone points wins. If that loses more than a
    point of BPAC, the answers are merged at the best quantile instead.
    """
    assert sample.log_ratio is not None
    y, weight = sample.log_ratio, sample.weight
    rows = np.arange(len(y))
    x = design_matrix(questions, rows)

    def with_bpac(model: CodedFit, tau: float) -> QuantileModel:
        return QuantileModel(model, tau, bpac(model.predicted < 0, sample.poor, weight))

    tried, low, high = [], 0, len(QUANTILES) - 1
    while low <= high:
        middle = (low + high) // 2
        tau = float(QUANTILES[middle])
        tried.append(with_bpac(CodedFit(questions, x, fit_quantile(x, y, weight, tau).coef), tau))
        too_many = weight @ (tried[-1].model.predicted < 0) > weight @ sample.poor
        low, high = (middle + 1, high) if too_many else (low, middle - 1)
    tried.sort(key=lambda each: -each.bpac)
    best = tried[0]
    for each in tried:
        if each.bpac >= best.bpac - 1 and not find_mergers(each.model):
            return each
    merged = fit_monotone(questions, rows, lambda x, _: fit_quantile(x, y, weight, best.tau).coef)
    return with_bpac(merged, best.tau)
