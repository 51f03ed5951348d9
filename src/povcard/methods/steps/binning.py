"""Two ways to merge a candidate's levels into a few answers with monotone poverty rates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from povcard.methods.steps.draft import MAX_ANSWERS, Candidate, Sample
from povcard.methods.steps.notes import trend
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.monotone import pooled_runs

Binning = Literal["crosstab", "iv"]
MIN_SHARE = 0.05
MIN_FREE_SHARE = 0.005  # of an answer to a question that costs nothing
MAX_LEVELS = 64  # a choice with more is first merged, in order of poverty, to this many


@dataclass(frozen=True, eq=False)
class ClassWeights:
    """The weight of the poor and of the others, by level or by answer."""

    poor: Floats
    others: Floats

    @classmethod
    def of(cls, candidate: Candidate, sample: Sample) -> "ClassWeights":
        both = sums_by(2 * candidate.codes + sample.poor, sample.weight, 2 * candidate.width)
        return cls(both[1::2], both[::2])

    @property
    def mass(self) -> Floats:
        return self.poor + self.others

    @property
    def rate(self) -> Floats:
        return self.poor / self.mass

    def __getitem__(self, levels: Ints | slice) -> "ClassWeights":
        return ClassWeights(self.poor[levels], self.others[levels])

    def merged(self, answer_of: Ints) -> "ClassWeights":
        return ClassWeights(sums_by(answer_of, self.poor), sums_by(answer_of, self.others))


@dataclass(frozen=True)
class Limits:
    """For the answers other than a printed blank."""

    most: int
    least_mass: float
    all_poor: float  # of the whole sample, blanks included
    all_others: float


def evidence(poor: Floats, others: Floats, all_poor: float, all_others: float) -> Floats:
    """WOE. An answer with no poor, or no others, is given half a household more of each."""
    half = 0.5 * ((poor <= 1e-9) | (others <= 1e-9))
    ratio: Floats = np.log(((others + half) / all_others) / ((poor + half) / all_poor))
    return ratio


def information(poor: Floats, others: Floats, all_poor: float, all_others: float) -> Floats:
    """Each answer's part of the information value."""
    return (others / all_others - poor / all_poor) * evidence(poor, others, all_poor, all_others)


def answers_for(candidate: Candidate, tally: ClassWeights, binning: Binning) -> Ints:
    """The answer of each code. Where the analyst fixed the answers, those tied by `direction`."""
    levels = tally[: candidate.levels]
    if candidate.fixed:
        answer_of = np.arange(candidate.levels)
        if candidate.direction:
            answer_of = pooled_runs(-candidate.direction * levels.rate, levels.mass)
    else:
        merge = greatest_information if binning == "iv" else cross_tabulate
        answer_of = _merged(candidate, levels, merge, _limits(candidate, tally, MIN_SHARE))
        if candidate.always and not answer_of.any():
            answer_of = _merged(candidate, levels, merge, _limits(candidate, tally, 0))
    return np.append(answer_of, answer_of.max() + 1) if candidate.has_blank else answer_of


def _limits(candidate: Candidate, tally: ClassWeights, least_share: float) -> Limits:
    most = MAX_ANSWERS - candidate.has_blank
    if candidate.cost == 0:
        most, least_share = MAX_LEVELS, min(least_share, MIN_FREE_SHARE)
    least_mass = least_share * tally.mass.sum() * (1 - 1e-9)
    return Limits(most, least_mass, tally.poor.sum(), tally.others.sum())


def _merged(
    candidate: Candidate,
    levels: ClassWeights,
    merge: Callable[[ClassWeights, Limits, int], Ints],
    limits: Limits,
) -> Ints:
    if candidate.ordered:
        return merge(levels, limits, candidate.direction)
    order = np.argsort(-levels.rate, kind="stable")
    block = np.arange(len(order))
    if len(order) > MAX_LEVELS:
        before = np.cumsum(levels.mass[order]) - levels.mass[order]
        block = np.unique(before * MAX_LEVELS // levels.mass.sum(), return_inverse=True)[1]
    return merge(levels[order].merged(block), limits, 1)[block][np.argsort(order)]


def greatest_information(levels: ClassWeights, limits: Limits, direction: int = 0) -> Ints:
    """The monotone runs of levels with the greatest IV, exactly, by dynamic programming."""
    running_poor, running_others = (
        np.append(0, np.cumsum(e)) for e in (levels.poor, levels.others)
    )
    # Entry [start, end] is for the answer that holds levels start to end - 1.
    poor, others = (np.maximum(each - each[:, None], 0) for each in (running_poor, running_others))
    allowed = np.triu(poor + others >= limits.least_mass, 1)
    allowed[0, -1] = True
    worth = np.where(
        allowed, information(poor, others, limits.all_poor, limits.all_others), -np.inf
    )
    rate = poor / np.maximum(poor + others, 1e-300)
    signs = [direction] if direction else [1, -1]
    found = [_best_runs(worth, sign * rate, min(limits.most, len(levels.poor))) for sign in signs]
    starts = max(found, key=lambda pair: pair[0])[1]
    return np.searchsorted(starts, np.arange(len(levels.poor)), side="right") - 1


def _best_runs(worth: Floats, rate: Floats, most: int) -> tuple[float, list[int]]:
    """The greatest total worth with falling rates, and where each of its runs starts."""
    # [before, start, end]: whether the run start..end may follow the run before..start.
    barrier = np.where(rate[:, :, None] > rate[None] + 1e-12, 0, -np.inf)
    best = [np.full_like(worth, -np.inf)]
    best[0][0] = worth[0]
    for _ in range(most - 1):
        best.append((best[-1][:, :, None] + barrier).max(axis=0) + worth)
    totals = [table[:, -1].max() for table in best]
    runs = int(np.argmax(totals))
    starts, end = [int(best[runs][:, -1].argmax())], len(worth) - 1
    for table in best[:runs][::-1]:
        start = starts[0]
        starts.insert(0, int((table[:, start] + barrier[:, start, end]).argmax()))
        end = start
    return float(totals[runs]), starts


def cross_tabulate(levels: ClassWeights, limits: Limits, direction: int = 0) -> Ints:
    """As by hand: merge answers that are out of order, then the too small, then the most alike."""
    sign = direction or -trend(levels.rate, levels.mass) or 1
    answer_of = pooled_runs(-sign * levels.rate, levels.mass)
    while answer_of[-1] > 0:
        answers = levels.merged(answer_of)
        mass, apart = answers.mass, np.abs(np.diff(answers.rate))
        smallest = int(mass.argmin())
        if mass[smallest] < limits.least_mass:
            pairs = [pair for pair in (smallest - 1, smallest) if 0 <= pair < len(apart)]
            pair = min(pairs, key=apart.__getitem__)
        elif len(mass) > limits.most or apart.min() < 1e-12:
            pair = int((apart**2 * mass[:-1] * mass[1:] / (mass[:-1] + mass[1:])).argmin())
        else:
            break
        answer_of = answer_of - (answer_of > pair)
    return answer_of
