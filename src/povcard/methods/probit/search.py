"""The first stage: stepwise selection among all dummies and numbers, by classical tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.methods.probit.entries import Entry, fit_probit, matrix_of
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
class Searched:
    survivors: tuple[Entry, ...]
    terms: int
    moves: tuple[Move, ...]
    exact: bool
    notes: tuple[Note, ...]


def levels_of(settings: CardSettings) -> tuple[float, float]:
    """The p at which a term leaves, and that under which it enters."""
    default = settings.pr / 2 if settings.stepwise == "both" else settings.pr
    return settings.pr, settings.pe or default


def search(entries: Sequence[Entry], sample: Sample, settings: CardSettings) -> Searched:
    # Of collinear columns the later goes, so those that must stay, or say most, come first.
    entries = sorted(entries, key=lambda entry: (not entry.candidate.always, -entry.blocks))
    x, positions = matrix_of(entries, len(sample.poor))
    independent = independent_columns(x.T @ x)
    terms, owners, omitted = dict[str, Ints](), dict[str, Entry](), list[str]()
    for entry, columns in zip(entries, positions, strict=True):
        labelled = zip(map(entry.label, entry.free_blocks), columns, strict=True)
        found = {_unused(label, terms): np.array([column]) for label, column in labelled}
        omitted += [label for label, column in found.items() if not independent[column[0]]]
        found = {label: column for label, column in found.items() if independent[column[0]]}
        if found and (settings.grouped or entry.candidate.fixed):
            found = {entry.name: columns[independent[columns]]}
        terms |= found
        owners |= dict.fromkeys(found, entry)
    separated = any(entry.has_pure_answer for entry in entries)
    surface = _Surface(x, sample, separated, only_drops=settings.stepwise == "backward")
    locked = {name for name, entry in owners.items() if entry.candidate.always}
    pr, pe = levels_of(settings)
    chosen = select_stepwise(surface.fit, terms, settings.stepwise, pr, pe, locked, surface.best)
    kept = list(chosen.kept)
    if not kept:
        kept = _Surface(x, sample, separated, only_drops=False).best(np.array([0]), terms)[:1]
    names = {owners[term].name for term in kept}
    survivors = tuple(e for e in entries if e.name in names or e.candidate.always)
    notes = (Note("methods.probit_collinear", terms=examples(omitted, 10)),) if omitted else ()
    return Searched(survivors, len(terms), chosen.moves, surface.drift == 0, notes)


def _unused(label: str, taken: Mapping[str, object]) -> str:
    return _unused(f"{label}'", taken) if label in taken else label


class _Surface:
    """The log likelihood of all columns, as a quadratic about the last model that was fitted."""

    def __init__(self, x: Floats, sample: Sample, separated: bool, only_drops: bool) -> None:
        self.x, self.sample, self.separated, self.only_drops = x, sample, separated, only_drops
        self.drift = 0.0 if x.size * x.shape[1] < EXACT_WORK else DRIFT * len(x)
        self.fitted = np.empty(0, dtype=int)
        self.coef, self.gradient = np.zeros((2, x.shape[1]))
        self.information = np.zeros((x.shape[1], x.shape[1]))
        self._last: tuple[Ints, Floats] = self.fitted, np.zeros((0, 0))  # columns, covariance

    def fit(self, columns: Ints) -> Inference:
        found = self._peak(columns)
        shift = -self.coef
        shift[columns] += found.coef
        stale = not len(self.fitted) or shift @ self.information @ shift > self.drift
        if stale and not np.array_equal(columns, self.fitted):
            self._refit(columns, found.coef)
            return self._peak(columns)
        return found

    def best(self, columns: Ints, outside: Mapping[str, Ints]) -> list[str]:
        """The terms with the best score tests."""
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

    def _peak(self, columns: Ints) -> Inference:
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
