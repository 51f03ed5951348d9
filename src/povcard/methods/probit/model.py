"""A probit on whole indicators, with its classical and its design-based covariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from povcard.methods.probit.entries import SLOPE, Entry, fit_probit, matrix_of
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats, Ints
from povcard.stats.fits import BinaryFit
from povcard.stats.inference import Coefficient, Inference, WaldTest, sandwich
from povcard.stats.linear import invert_symmetric


@dataclass(frozen=True, eq=False)
class Probit:
    """Of being poor. The coefficients end with a zero, which is that of every base."""

    entries: tuple[Entry, ...]
    positions: tuple[Ints, ...]  # for each entry, where each slot's coefficient is
    survey: Inference
    classical: Floats
    fit: BinaryFit  # the last full fit
    ridge: float
    drift: float | None = None  # the chi-squared of the ties made since then, if any

    def block_positions(self, at: int) -> Ints:
        positions = np.empty(self.entries[at].blocks, dtype=int)
        positions[self.entries[at].block_of] = self.positions[at]
        return positions

    def effects(self, at: int) -> Floats:
        """By block, against the base."""
        return self.survey.coef[self.block_positions(at)]

    def pair_p_values(self, at: int, first: Ints, second: Ints) -> Floats:
        """That pairs of blocks differ.

        The larger of the two variances counts: for an answer that only a few clusters give, or
        that predicts perfectly, the design-based one is falsely small.
        """
        one, other = (self.block_positions(at)[blocks] for blocks in (first, second))
        both = (self.survey.covariance, self.classical)
        variance = np.fmax(*(v[one, one] + v[other, other] - 2 * v[one, other] for v in both))
        gap = np.abs(self.survey.coef[one] - self.survey.coef[other])
        ratio = gap / np.sqrt(np.where(variance > 1e-14, variance, np.inf))
        p_values: Floats = 2 * stdtr(self.survey.degrees_of_freedom, -ratio)
        return p_values

    def whole_test(self, at: int) -> WaldTest:
        """That an indicator's blocks are all alike: the weaker of the two tests."""
        tests = [self._all_alike(at, self.survey), self._all_alike(at, self._classical)]
        return max(tests, key=lambda test: (not np.isnan(test.p_value), test.weakness))

    def loss_without(self, at: int) -> float:
        """About twice the log likelihood that an indicator adds."""
        return float(np.nan_to_num(self._all_alike(at, self._classical).statistic))

    @property
    def _classical(self) -> Inference:
        return Inference(self.survey.coef, self.classical)

    def _all_alike(self, at: int, inference: Inference) -> WaldTest:
        """A base's coefficient is zero, and one that others imply has no variance."""
        positions = self.block_positions(at)[self.entries[at].free_blocks]
        return inference.wald(positions[self.classical.diagonal()[positions] > 1e-14])

    def tied(self, at: int, first: int, second: int) -> "Probit":
        """With two blocks held equal, by a step on the likelihood's quadratic approximation."""
        one, other = self.block_positions(at)[[first, second]]
        entries = (
            *self.entries[:at],
            self.entries[at].tied(first, second),
            *self.entries[at + 1 :],
        )
        lever = self.classical[one] - self.classical[other]
        variance = lever[one] - lever[other]
        if variance <= 1e-14:
            return replace(self, entries=entries, drift=self.drift or 0.0)
        projection = np.eye(len(lever))
        projection[:, [one, other]] -= np.outer(lever / variance, [1, -1])
        drift = (self.drift or 0) + (
            self.survey.coef[one] - self.survey.coef[other]
        ) ** 2 / variance
        classical = self.classical - np.outer(lever, lever) / variance
        survey = self.survey.transformed(projection)
        return replace(self, entries=entries, survey=survey, classical=classical, drift=drift)

    def refitted(self, sample: Sample) -> "Probit":
        """Fitted in full, without the indicators that have nothing left."""
        kept, start = [], [self.survey.coef[:1]]
        for at, entry in enumerate(self.entries):
            if entry.blocks > 1 or entry.candidate.always:
                kept.append(entry)
                start.append(self.effects(at)[entry.free_blocks])
        return fitted(kept, sample, np.concatenate(start))

    def coefficients(self) -> list[Coefficient]:
        """Of a full fit, with numbers in their own units."""
        labels, scale = ["intercept"], [1.0]
        for entry in self.entries:
            for block in entry.free_blocks:
                labels.append(entry.label(block))
                scale.append(
                    1 / entry.unit if entry.unit and entry.has_slope and block == SLOPE else 1
                )
        plain = self.survey.transformed(np.diag([*scale, 1]))
        return [plain.row(labels[at], at) for at in (*range(1, len(labels)), 0)]

    def slopes_test(self) -> WaldTest:
        return self.survey.wald(np.flatnonzero(self.classical.diagonal() > 0)[1:])


def fitted(entries: Sequence[Entry], sample: Sample, start: Floats | None = None) -> Probit:
    x, columns = matrix_of(entries, len(sample.poor))
    fit, ridge = fit_probit(x, sample, start, any(entry.has_pure_answer for entry in entries))
    positions = tuple(
        np.insert(own, entry.block_of[entry.base_slot], x.shape[1])[entry.block_of]
        for entry, own in zip(entries, columns, strict=True)
    )
    covariance = sandwich(fit.information, x, fit.residuals, sample.design)
    freedom = max(sample.design.degrees_of_freedom, 1)
    survey = Inference(np.append(fit.coef, 0), np.pad(covariance, (0, 1)), freedom, survey=True)
    classical = np.pad(invert_symmetric(fit.information), (0, 1))
    return Probit(tuple(entries), positions, survey, classical, fit, ridge)
