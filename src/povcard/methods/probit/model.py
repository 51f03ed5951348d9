"""A probit on whole indicators, with its classical and its design-based covariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from povcard.methods.probit.predictors import SLOPE, Predictor, design_matrix, fit_probit
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats, Ints
from povcard.stats.fits import BinaryFit
from povcard.stats.inference import Coefficient, Inference, WaldTest, sandwich
from povcard.stats.linear import invert_symmetric


@dataclass(frozen=True, eq=False)
class Probit:
    """A probit of being poor. Its coefficients end with a zero, which every base block shares."""

    predictors: tuple[Predictor, ...]
    positions: tuple[Ints, ...]  # for each predictor, where each slot's coefficient is
    survey: Inference
    classical: Floats
    fit: BinaryFit  # the last full fit
    ridge: float
    drift: float | None = None  # the chi-squared of the ties made since then, if any

    def block_positions(self, at: int) -> Ints:
        """Return the position of each block's coefficient, for the predictor at `at`."""
        positions = np.empty(self.predictors[at].blocks, dtype=int)
        positions[self.predictors[at].block_of] = self.positions[at]
        return positions

    def effects(self, at: int) -> Floats:
        """Return each block's effect, relative to the base."""
        return self.survey.coef[self.block_positions(at)]

    def pair_p_values(self, at: int, first: Ints, second: Ints) -> Floats:
        """Test whether pairs of blocks differ.

        The larger of the two variances counts: the design-based one is falsely small for an answer
        that only a few clusters give, or that predicts perfectly.
        """
        one, other = (self.block_positions(at)[blocks] for blocks in (first, second))
        both = (self.survey.covariance, self.classical)
        variance = np.fmax(*(v[one, one] + v[other, other] - 2 * v[one, other] for v in both))
        gap = np.abs(self.survey.coef[one] - self.survey.coef[other])
        ratio = gap / np.sqrt(np.where(variance > 1e-14, variance, np.inf))
        p_values: Floats = 2 * stdtr(self.survey.degrees_of_freedom, -ratio)
        return p_values

    def joint_test(self, at: int) -> WaldTest:
        """Test whether a predictor has any effect, by the weaker of the two Wald tests."""
        tests = [self._wald(at, self.survey), self._wald(at, self._classical)]
        return max(tests, key=lambda test: (not np.isnan(test.p_value), test.weakness))

    def loss_without(self, at: int) -> float:
        """Approximate twice the log likelihood that a predictor adds."""
        return float(np.nan_to_num(self._wald(at, self._classical).statistic))

    @property
    def _classical(self) -> Inference:
        return Inference(self.survey.coef, self.classical)

    def _wald(self, at: int, inference: Inference) -> WaldTest:
        """Test a predictor's coefficients, leaving out the base and any that others imply."""
        positions = self.block_positions(at)[self.predictors[at].free_blocks]
        return inference.wald(positions[self.classical.diagonal()[positions] > 1e-14])

    def tie(self, at: int, first: int, second: int) -> "Probit":
        """Constrain two blocks to be equal, using the likelihood's quadratic approximation."""
        one, other = self.block_positions(at)[[first, second]]
        merged = self.predictors[at].tie(first, second)
        predictors = (*self.predictors[:at], merged, *self.predictors[at + 1 :])
        lever = self.classical[one] - self.classical[other]
        variance = lever[one] - lever[other]
        if variance <= 1e-14:
            return replace(self, predictors=predictors, drift=self.drift or 0.0)
        projection = np.eye(len(lever))
        projection[:, [one, other]] -= np.outer(lever / variance, [1, -1])
        gap = self.survey.coef[one] - self.survey.coef[other]
        drift = (self.drift or 0) + gap**2 / variance
        classical = self.classical - np.outer(lever, lever) / variance
        survey = self.survey.transformed(projection)
        return replace(self, predictors=predictors, survey=survey, classical=classical, drift=drift)

    def refit(self, sample: Sample) -> "Probit":
        """Refit in full, without the predictors that have only one block left."""
        kept, start = [], [self.survey.coef[:1]]
        for at, predictor in enumerate(self.predictors):
            if predictor.blocks > 1 or predictor.candidate.always:
                kept.append(predictor)
                start.append(self.effects(at)[predictor.free_blocks])
        return fit_predictors(kept, sample, np.concatenate(start))

    def coefficients(self) -> list[Coefficient]:
        """Tabulate a full fit, with numbers in their own units and the intercept last."""
        labels, scale = ["intercept"], [1.0]
        for predictor in self.predictors:
            for block in predictor.free_blocks:
                labels.append(predictor.label(block))
                is_slope = predictor.has_slope and block == SLOPE
                scale.append(1 / predictor.unit if predictor.unit and is_slope else 1)
        plain = self.survey.transformed(np.diag([*scale, 1]))
        return [plain.row(labels[at], at) for at in (*range(1, len(labels)), 0)]

    def slopes_test(self) -> WaldTest:
        return self.survey.wald(np.flatnonzero(self.classical.diagonal() > 0)[1:])


def fit_predictors(
    predictors: Sequence[Predictor], sample: Sample, start: Floats | None = None
) -> Probit:
    """Fit a probit on the predictors, with both covariances."""
    x, columns = design_matrix(predictors, len(sample.poor))
    separated = any(each.has_pure_answer for each in predictors)
    fit, ridge = fit_probit(x, sample, start, separated)
    positions = tuple(
        np.insert(own, predictor.block_of[predictor.base_slot], x.shape[1])[predictor.block_of]
        for predictor, own in zip(predictors, columns, strict=True)
    )
    covariance = sandwich(fit.information, x, fit.residuals, sample.design)
    freedom = max(sample.design.degrees_of_freedom, 1)
    survey = Inference(np.append(fit.coef, 0), np.pad(covariance, (0, 1)), freedom, survey=True)
    classical = np.pad(invert_symmetric(fit.information), (0, 1))
    return Probit(tuple(predictors), positions, survey, classical, fit, ridge)
