"""Code a binned candidate as regression columns: dummies, or its weight of evidence (WOE)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from povcard.methods.steps.binning import Binning, ClassWeights, bin_answers, weight_of_evidence
from povcard.methods.steps.draft import Candidate, Sample, Term
from povcard.methods.steps.notes import trend
from povcard.stats.arrays import Floats, Ints
from povcard.stats.monotone import pooled_runs

Coding = Literal["dummies", "woe"]


@dataclass(frozen=True, eq=False)
class CodedCandidate:
    """A candidate with its levels binned into answers, and those coded as regression columns."""

    candidate: Candidate
    by_level: ClassWeights
    answer_of: Ints  # by code
    coding: Coding
    constant: bool = False  # If True, every answer gets the same points.

    @cached_property
    def by_answer(self) -> ClassWeights:
        return self.by_level.merged(self.answer_of)

    @cached_property
    def basis(self) -> Floats:
        """The value of each regression column for each answer: answers by columns."""
        poor, others = self.by_answer.poor, self.by_answer.others
        if self.constant or len(poor) == 1:
            return np.zeros((len(poor), 0))
        if self.coding == "dummies":
            return np.eye(len(poor))[:, 1:]
        return weight_of_evidence(poor, others, poor.sum(), others.sum())[:, None]

    @property
    def width(self) -> int:
        return int(self.basis.shape[1])

    @cached_property
    def columns(self) -> Floats:
        """The regression columns, transposed: columns by households."""
        return self.basis[self.answer_of].T.astype(np.float32).take(self.candidate.codes, axis=1)

    def merge_violators(self, coef: Floats) -> "CodedCandidate | None":
        """Merge answers so that points can be monotone. Return None if they already are."""
        if self.coding == "woe":
            return replace(self, constant=True) if (coef <= 0).any() else None
        candidate = self.candidate
        if not candidate.ordered or (candidate.fixed and not candidate.direction):
            return None
        in_order = slice(len(self.basis) - candidate.has_blank)
        effects, mass = (self.basis @ coef)[in_order], self.by_answer.mass[in_order]
        runs = pooled_runs((candidate.direction or trend(effects, mass) or 1) * effects, mass)
        if runs[-1] == len(runs) - 1:
            return None
        return replace(self, answer_of=np.append(runs, runs[-1] + 1)[self.answer_of])

    def binnings(self) -> list["CodedCandidate"]:
        """Return this binning and, under WOE, the best one in the opposite direction, if any.

        Where poverty rises and then falls, the binning with less IV may be the one that fits.
        """
        candidate = self.candidate
        if self.coding != "woe" or not candidate.ordered or candidate.fixed or candidate.direction:
            return [self]
        rates = self.by_answer.rate[self.answer_of[: candidate.levels]]
        opposite = replace(candidate, direction=1 if rates[-1] > rates[0] else -1)
        answer_of = bin_answers(opposite, self.by_level, "iv")
        splits = answer_of[: candidate.levels].any() and (answer_of != self.answer_of).any()
        return [self, replace(self, answer_of=answer_of)] if splits else [self]

    def term(self, points: Ints) -> Term:
        """Attach points to the answers.

        Merged answers are still printed apart if the study fixes them, or if only one would remain.
        """
        candidate = self.candidate
        if candidate.fixed:
            return Term(candidate, np.arange(candidate.width), points[self.answer_of])
        if len(points) > 1:
            return Term(candidate, self.answer_of, points)
        mass = self.by_level.mass
        halves = int(np.abs(np.cumsum(mass)[:-1] - mass.sum() / 2).argmin())
        return Term(candidate, (np.arange(len(mass)) > halves).astype(int), points.repeat(2))


def code_candidates(sample: Sample, binning: Binning, coding: Coding) -> list[CodedCandidate]:
    """Bin and code every candidate of the sample."""
    tallies = [ClassWeights.of(candidate, sample) for candidate in sample.candidates]
    return [
        CodedCandidate(candidate, tally, bin_answers(candidate, tally, binning), coding)
        for candidate, tally in zip(sample.candidates, tallies, strict=True)
    ]
