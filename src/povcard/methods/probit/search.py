"""The first stage: stepwise selection among all dummies and numbers, by classical tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.methods.probit.predictors import Predictor, design_matrix, fit_probit
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats, Ints
from povcard.stats.fits import probit_derivatives
from povcard.stats.inference import Inference
from povcard.stats.linear import (
    independent_columns,
    invert_symmetric,
    solve_symmetric,
    weighted_gram,
)
from povcard.stats.stepwise import Move, select_stepwise
from povcard.survey.card_settings import CardSettings

FINALISTS = 5  # by the score test; Wald's test then decides among them, as in Stata
# Up to this many rows times columns squared, the model is refitted at every step. A larger one
# moves on the quadratic approximation, by at most this chi-squared for each household.
EXACT_WORK = 25_000_000
DRIFT = 0.002


@dataclass(frozen=True, eq=False)
class StepwiseResult:
    """The predictors that survive stepwise selection, and the moves that it made."""

    survivors: tuple[Predictor, ...]
    terms: int
    moves: tuple[Move, ...]
    exact: bool
    notes: tuple[Note, ...]


def significance_levels(settings: CardSettings) -> tuple[float, float]:
    """Return the p-value at which a term leaves, and the one under which it enters."""
    default = settings.pr / 2 if settings.stepwise == "both" else settings.pr
    return settings.pr, settings.pe or default


def search(
    predictors: Sequence[Predictor], sample: Sample, settings: CardSettings
) -> StepwiseResult:
    """Select terms stepwise, and keep each predictor that has a selected term."""
    # Of collinear columns the later goes, so those that must stay, or say most, come first.
    predictors = sorted(predictors, key=lambda each: (not each.candidate.always, -each.blocks))
    x, positions = design_matrix(predictors, len(sample.poor))
    independent = independent_columns(x.T @ x)
    terms, owners, omitted = dict[str, Ints](), dict[str, Predictor](), list[str]()
    for predictor, columns in zip(predictors, positions, strict=True):
        labelled = zip(map(predictor.label, predictor.free_blocks), columns, strict=True)
        found = {_unique_label(label, terms): np.array([column]) for label, column in labelled}
        omitted += [label for label, column in found.items() if not independent[column[0]]]
        found = {label: column for label, column in found.items() if independent[column[0]]}
        if found and (settings.grouped or predictor.candidate.fixed):
            found = {predictor.name: columns[independent[columns]]}
        terms |= found
        owners |= dict.fromkeys(found, predictor)
    separated = any(predictor.has_pure_answer for predictor in predictors)
    direction = settings.stepwise
    likelihood = _QuadraticLikelihood(x, sample, separated, only_drops=direction == "backward")
    locked = {name for name, predictor in owners.items() if predictor.candidate.always}
    pr, pe = significance_levels(settings)
    chosen = select_stepwise(likelihood.fit, terms, direction, pr, pe, locked, likelihood.best)
    kept = list(chosen.kept)
    if not kept:
        empty = _QuadraticLikelihood(x, sample, separated, only_drops=False)
        kept = empty.best(np.array([0]), terms)[:1]
    names = {owners[term].name for term in kept}
    survivors = tuple(e for e in predictors if e.name in names or e.candidate.always)
    notes = (Note("methods.probit_collinear", terms=examples(omitted, 10)),) if omitted else ()
    return StepwiseResult(survivors, len(terms), chosen.moves, likelihood.drift == 0, notes)


def _unique_label(label: str, taken: Mapping[str, object]) -> str:
    """Add primes to a label until it is unique."""
    return _unique_label(f"{label}'", taken) if label in taken else label


class _QuadraticLikelihood:
    """The log likelihood over all columns, as a quadratic about the last model fitted."""

    def __init__(self, x: Floats, sample: Sample, separated: bool, only_drops: bool) -> None:
        self.x, self.sample, self.separated, self.only_drops = x, sample, separated, only_drops
        self.drift = 0.0 if x.size * x.shape[1] < EXACT_WORK else DRIFT * len(x)
        self.fitted = np.empty(0, dtype=int)
        self.coef, self.gradient = np.zeros((2, x.shape[1]))
        self.information = np.zeros((x.shape[1], x.shape[1]))
        self._last: tuple[Ints, Floats] = self.fitted, np.zeros((0, 0))  # columns, covariance

    def fit(self, columns: Ints) -> Inference:
        """Fit these columns, refitting in full if the approximation has drifted too far."""
        found = self._maximise(columns)
        shift = -self.coef
        shift[columns] += found.coef
        stale = not len(self.fitted) or shift @ self.information @ shift > self.drift
        if stale and not np.array_equal(columns, self.fitted):
            self._refit(columns, found.coef)
            return self._maximise(columns)
        return found

    def best(self, columns: Ints, outside: Mapping[str, Ints]) -> list[str]:
        """Return the outside terms with the best score tests."""
        inside = self.fit(columns)
        across = self.information[columns]
        gradient = self._target - inside.coef @ across
        left = self.information - across.T @ inside.covariance @ across

        def weakness(name: str) -> tuple[float, float]:
            own = outside[name]
            size = gradient[own] @ solve_symmetric(left[np.ix_(own, own)], gradient[own])
            return inside.test(float(size), len(own)).weakness

        return sorted(outside, key=weakness)[: 1 if self.drift else FINALISTS]

    @property
    def _target(self) -> Floats:
        return self.information @ self.coef + self.gradient

    def _maximise(self, columns: Ints) -> Inference:
        """Maximise the quadratic over these columns."""
        earlier, covariance = self._last
        kept = np.isin(earlier, columns)
        if kept.sum() == len(columns) < len(earlier):  # far quicker than a new inverse
            own, across = covariance[np.ix_(~kept, ~kept)], covariance[~kept][:, kept]
            covariance = covariance[kept][:, kept] - across.T @ solve_symmetric(own, across)
        else:
            covariance = invert_symmetric(self.information[np.ix_(columns, columns)])
        self._last = columns, covariance
        return Inference(covariance @ self._target[columns], covariance)

    def _refit(self, columns: Ints, start: Floats) -> None:
        sample = self.sample
        fit, ridge = fit_probit(self.x[:, columns], sample, start, self.separated)
        slope, curvature = probit_derivatives(sample.poor, fit.index)
        penalty = ridge * (np.arange(len(self.coef)) > 0)
        self.fitted, self.coef = columns, np.zeros(len(self.coef))
        self.coef[columns] = fit.coef
        self.gradient = (sample.weight * slope) @ self.x - penalty * self.coef
        self._last = columns[:0], np.zeros((0, 0))
        wanted = columns if self.only_drops else np.arange(len(penalty))
        self.information = np.diag(penalty.astype(float))
        gram = weighted_gram(self.x[:, wanted], sample.weight * curvature)
        self.information[np.ix_(wanted, wanted)] += gram
