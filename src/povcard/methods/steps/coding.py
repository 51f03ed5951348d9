"""A binned candidate as columns of a regression: a dummy for each answer, or its WOE."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from povcard.methods.steps.binning import Binning, ClassWeights, answers_for, evidence
from povcard.methods.steps.draft import Candidate, Sample, Term
from povcard.methods.steps.notes import trend
from povcard.stats.arrays import Floats, Ints
from povcard.stats.monotone import pooled_runs

Coding = Literal["dummies", "woe"]


@dataclass(frozen=True, eq=False)
class Coded:
    candidate: Candidate
    by_level: ClassWeights
    answer_of: Ints  # by code
    coding: Coding
    silent: bool = False  # asked, but with the same points for every answer

    @cached_property
    def by_answer(self) -> ClassWeights:
        return self.by_level.merged(self.answer_of)

    @cached_property
    def basis(self) -> Floats:
        """Answers by columns."""
        poor, others = self.by_answer.poor, self.by_answer.others
        if self.silent or len(poor) == 1:
            return np.zeros((len(poor), 0))
        if self.coding == "dummies":
            return np.eye(len(poor))[:, 1:]
        return evidence(poor, others, poor.sum(), others.sum())[:, None]

    @property
    def width(self) -> int:
        return int(self.basis.shape[1])

    @cached_property
    def columns(self) -> Floats:
        """Columns by households."""
        return self.basis[self.answer_of].T.astype(np.float32).take(self.candidate.codes, axis=1)

    def mended(self, coef: Floats) -> "Coded | None":
        """The question regrouped so that its points can be monotone; None if they already are."""
        if self.coding == "woe":
            return replace(self, silent=True) if (coef <= 0).any() else None
        candidate = self.candidate
        if not candidate.ordered or (candidate.fixed and not candidate.direction):
            return None
        in_order = slice(len(self.basis) - candidate.has_blank)
        effects, mass = (self.basis @ coef)[in_order], self.by_answer.mass[in_order]
        runs = pooled_runs((candidate.direction or trend(effects, mass) or 1) * effects, mass)
        if runs[-1] == len(runs) - 1:
            return None
        return replace(self, answer_of=np.append(runs, runs[-1] + 1)[self.answer_of])

    def groupings(self) -> list["Coded"]:
        """Itself, and under WOE its best monotone answers the other way, if it has any.

        Where poverty rises and then falls, the grouping with less IV may be the one that fits.
        """
        candidate = self.candidate
        if self.coding != "woe" or not candidate.ordered or candidate.fixed or candidate.direction:
            return [self]
        rates = self.by_answer.rate[self.answer_of[: candidate.levels]]
        opposite = replace(candidate, direction=1 if rates[-1] > rates[0] else -1)
        answer_of = answers_for(opposite, self.by_level, "iv")
        splits = answer_of[: candidate.levels].any() and (answer_of != self.answer_of).any()
        return [self, replace(self, answer_of=answer_of)] if splits else [self]

    def term(self, points: Ints) -> Term:
        """Tied answers are printed apart if the analyst fixed them, or if none would be left."""
        candidate = self.candidate
        if candidate.fixed:
            return Term(candidate, np.arange(candidate.width), points[self.answer_of])
        if len(points) > 1:
            return Term(candidate, self.answer_of, points)
        mass = self.by_level.mass
        halves = int(np.abs(np.cumsum(mass)[:-1] - mass.sum() / 2).argmin())
        return Term(candidate, (np.arange(len(mass)) > halves).astype(int), points.repeat(2))


def coded_candidates(sample: Sample, binning: Binning, coding: Coding) -> list[Coded]:
    tallies = [ClassWeights.of(candidate, sample) for candidate in sample.candidates]
    return [
        Coded(candidate, tally, answers_for(candidate, tally, binning), coding)
        for candidate, tally in zip(sample.candidates, tallies, strict=True)
    ]
