"""Two ways to merge a candidate's levels into a few answers with monotone poverty rates."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from povcard.methods.steps.draft import MAX_ANSWERS, Candidate, Sample
from povcard.methods.steps.notes import trend
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.monotone import pooled_runs

Binning = Literal["crosstab", "iv"]
MIN_SHARE = 0.05  # of the population, in each answer
MIN_FREE_SHARE = 0.005  # replaces MIN_SHARE for a question that costs nothing
MAX_LEVELS = 64  # a choice with more is first merged, in order of poverty, to this many


@dataclass(frozen=True, eq=False)
class ClassWeights:
    """The total weight of the poor and of the non-poor, by level or by answer."""

    poor: Floats
    others: Floats

    @classmethod
    def of(cls, candidate: Candidate, sample: Sample) -> "ClassWeights":
        """Tally a sample's weights by the candidate's codes."""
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
        """Add up the levels that `answer_of` puts in the same answer."""
        return ClassWeights(sums_by(answer_of, self.poor), sums_by(answer_of, self.others))


@dataclass(frozen=True)
class BinLimits:
    """The constraints on a question's answers, not counting a printed blank."""

    max_answers: int
    min_mass: float
    all_poor: float  # of the whole sample, blanks included
    all_others: float


def weight_of_evidence(poor: Floats, others: Floats, all_poor: float, all_others: float) -> Floats:
    """Return the weight of evidence, adding half a household to both sides if either is empty."""
    half = 0.5 * ((poor <= 1e-9) | (others <= 1e-9))
    ratio: Floats = np.log(((others + half) / all_others) / ((poor + half) / all_poor))
    return ratio


def information_value_parts(
    poor: Floats, others: Floats, all_poor: float, all_others: float
) -> Floats:
    """Return each answer's contribution to the information value (IV)."""
    woe = weight_of_evidence(poor, others, all_poor, all_others)
    return (others / all_others - poor / all_poor) * woe


def bin_answers(candidate: Candidate, tally: ClassWeights, binning: Binning) -> Ints:
    """Bin a candidate, and return the answer that each of its codes falls in.

    Answers that the study fixes are merged only where they run against a declared `direction`.
    """
    levels = tally[: candidate.levels]
    if candidate.fixed:
        answer_of = np.arange(candidate.levels)
        if candidate.direction:
            answer_of = pooled_runs(-candidate.direction * levels.rate, levels.mass)
    else:
        answer_of = _merge_levels(candidate, tally, binning, MIN_SHARE)
        if candidate.always and not answer_of.any():
            answer_of = _merge_levels(candidate, tally, binning, 0)
    return np.append(answer_of, answer_of.max() + 1) if candidate.has_blank else answer_of


def _bin_limits(candidate: Candidate, tally: ClassWeights, min_share: float) -> BinLimits:
    max_answers = MAX_ANSWERS - candidate.has_blank
    if candidate.cost == 0:
        max_answers, min_share = MAX_LEVELS, min(min_share, MIN_FREE_SHARE)
    min_mass = min_share * tally.mass.sum() * (1 - 1e-9)
    return BinLimits(max_answers, min_mass, tally.poor.sum(), tally.others.sum())


def _merge_levels(
    candidate: Candidate, tally: ClassWeights, binning: Binning, min_share: float
) -> Ints:
    """Merge levels into answers. Unordered levels are first sorted by poverty rate."""
    merge = maximise_information if binning == "iv" else cross_tabulate
    levels, limits = tally[: candidate.levels], _bin_limits(candidate, tally, min_share)
    if candidate.ordered:
        return merge(levels, limits, candidate.direction)
    order = np.argsort(-levels.rate, kind="stable")
    block = np.arange(len(order))
    if len(order) > MAX_LEVELS:
        before = np.cumsum(levels.mass[order]) - levels.mass[order]
        block = np.unique(before * MAX_LEVELS // levels.mass.sum(), return_inverse=True)[1]
    return merge(levels[order].merged(block), limits, 1)[block][np.argsort(order)]


def maximise_information(levels: ClassWeights, limits: BinLimits, direction: int = 0) -> Ints:
    """Find the monotone binning with the greatest IV, exactly, by dynamic programming."""
    cumulative = (np.append(0, np.cumsum(each)) for each in (levels.poor, levels.others))
    # Entry [start, end] is for the answer that holds levels start to end - 1.
    poor, others = (np.maximum(each - each[:, None], 0) for each in cumulative)
    allowed = np.triu(poor + others >= limits.min_mass, 1)
    allowed[0, -1] = True
    iv = np.where(
        allowed, information_value_parts(poor, others, limits.all_poor, limits.all_others), -np.inf
    )
    rate = poor / np.maximum(poor + others, 1e-300)
    signs = [direction] if direction else [1, -1]
    max_bins = min(limits.max_answers, len(levels.poor))
    found = [_best_bins(iv, sign * rate, max_bins) for sign in signs]
    starts = max(found, key=lambda pair: pair[0])[1]
    return np.searchsorted(starts, np.arange(len(levels.poor)), side="right") - 1


def _best_bins(iv: Floats, rate: Floats, max_answers: int) -> tuple[float, list[int]]:
    """Return the greatest total IV among binnings with falling rates, and each bin's start."""
    # [before, start, end]: whether the run start..end may follow the run before..start.
    barrier = np.where(rate[:, :, None] > rate[None] + 1e-12, 0, -np.inf)
    best = [np.full_like(iv, -np.inf)]
    best[0][0] = iv[0]
    for _ in range(max_answers - 1):
        best.append((best[-1][:, :, None] + barrier).max(axis=0) + iv)
    totals = [table[:, -1].max() for table in best]
    runs = int(np.argmax(totals))
    starts, end = [int(best[runs][:, -1].argmax())], len(iv) - 1
    for table in best[:runs][::-1]:
        start = starts[0]
        starts.insert(0, int((table[:, start] + barrier[:, start, end]).argmax()))
        end = start
    return float(totals[runs]), starts


def cross_tabulate(levels: ClassWeights, limits: BinLimits, direction: int = 0) -> Ints:
    """Merge as an analyst would: answers out of order, then small ones, then similar ones."""
    sign = direction or -trend(levels.rate, levels.mass) or 1
    answer_of = pooled_runs(-sign * levels.rate, levels.mass)
    while answer_of[-1] > 0:
        answers = levels.merged(answer_of)
        mass, apart = answers.mass, np.abs(np.diff(answers.rate))
        smallest = int(mass.argmin())
        if mass[smallest] < limits.min_mass:
            pairs = [pair for pair in (smallest - 1, smallest) if 0 <= pair < len(apart)]
            pair = min(pairs, key=apart.__getitem__)
        elif len(mass) > limits.max_answers or apart.min() < 1e-12:
            pair = int((apart**2 * mass[:-1] * mass[1:] / (mass[:-1] + mass[1:])).argmin())
        else:
            break
        answer_of = answer_of - (answer_of > pair)
    return answer_of
