"""Code indicators as columns of a probit: a dummy for each answer, and numbers as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from povcard.core.errors import InputError
from povcard.core.limits import MAX_REGRESSION_CELLS, MAX_REGRESSORS
from povcard.methods.steps.binning import MAX_LEVELS, ClassWeights, bin_answers
from povcard.methods.steps.draft import MAX_ANSWERS, Candidate, Sample
from povcard.stats.arrays import Floats, Ints
from povcard.stats.fits import BinaryFit, fit_binary

# In households: a normal prior, with a standard deviation of 2, on each coefficient.
RIDGE = 0.25
SLOPE = 1  # the slot of a number's slope


@dataclass(frozen=True, eq=False)
class Predictor:
    """An indicator whose slots are tied into blocks. Each block but the base has a column.

    A slot is a code or, for a number, 0 (nothing), 1 (the slope) and 2 (a blank). So tying slots 0
    and 1 removes a slope, just as it merges two answers.
    """

    candidate: Candidate
    by_slot: ClassWeights
    block_of: Ints
    base_slot: int = 0
    unit: float | None = None  # a number enters in standard deviations, so a ridge suits it too

    @property
    def name(self) -> str:
        return self.candidate.column

    @property
    def blocks(self) -> int:
        return int(self.block_of.max()) + 1

    @cached_property
    def free_blocks(self) -> Ints:
        """The blocks that have a column, which are all but the base."""
        return np.delete(np.arange(self.blocks), self.block_of[self.base_slot])

    @property
    def has_slope(self) -> bool:
        return self.unit is not None and self.block_of[SLOPE] != self.block_of[0]

    @property
    def has_too_many_answers(self) -> bool:
        return self.blocks > MAX_ANSWERS and self.candidate.cost > 0 and not self.candidate.fixed

    @property
    def has_pure_answer(self) -> bool:
        """Whether all who give some answer are poor, or none is."""
        answers = self.by_slot.merged(self.block_of)
        return bool(((answers.poor == 0) | (answers.others == 0)).any())

    def tie(self, first: int, second: int) -> "Predictor":
        """Return the predictor with two of its blocks merged."""
        joined = np.where(self.block_of == max(first, second), min(first, second), self.block_of)
        return replace(self, block_of=np.unique(joined, return_inverse=True)[1])

    def write(self, columns: Floats) -> None:
        """Fill the rows of `columns` with this predictor's columns."""
        candidate = self.candidate
        if self.unit is None or candidate.numbers is None:
            block = self.block_of.astype(np.int16)[candidate.codes]
            np.equal(block, self.free_blocks[:, None], out=columns)
            return
        blank = candidate.codes == candidate.levels
        if self.has_slope:
            columns[0] = np.where(blank, 0, candidate.numbers / self.unit)
        if candidate.has_blank and len(columns):
            columns[-1] = blank

    def label(self, block: int) -> str:
        """Name a block's term. Like a column's name, it is data and is never translated."""
        if self.candidate.has_blank and self.block_of[-1] == block:
            return f"{self.name} is blank"
        return f"{self.name} = {self.answers_label(block)}" if self.unit is None else self.name

    def answers_label(self, block: int) -> str:
        """Name the answers in a block, which must be neither a slope nor a blank."""
        candidate, slots = self.candidate, np.flatnonzero(self.block_of == block)
        names = [candidate.labels[slot] if candidate.labels else str(slot) for slot in slots]
        is_range = candidate.ordered and len(names) > 2
        return f"{names[0]} to {names[-1]}" if is_range else "; ".join(names)


def make_predictor(candidate: Candidate, sample: Sample) -> Predictor:
    """Make a predictor with a slope for a number, or else a block for each answer."""
    tally = ClassWeights.of(candidate, sample)
    if candidate.numbers is not None and not candidate.fixed:
        if candidate.levels == 1:  # only its blank varies
            return Predictor(candidate, tally, np.arange(2))
        given = tally.merged((np.arange(candidate.width) == candidate.levels).astype(int))
        slots = np.array([0, 0, 1][: 2 + candidate.has_blank])
        return Predictor(candidate, given[slots], np.arange(len(slots)), 0, candidate.numbers.std())
    if candidate.levels > MAX_LEVELS and not candidate.fixed:
        block_of = bin_answers(replace(candidate, cost=0), tally, "crosstab")
        return Predictor(candidate, tally, block_of)
    return Predictor(candidate, tally, np.arange(candidate.width))


def design_matrix(predictors: Sequence[Predictor], rows: int) -> tuple[Floats, list[Ints]]:
    """Return the design matrix, intercept first, and the positions of each predictor's columns."""
    edges = np.cumsum([1, *(len(predictor.free_blocks) for predictor in predictors)])
    if edges[-1] > MAX_REGRESSORS or edges[-1] * rows > MAX_REGRESSION_CELLS:
        limits = {"max_terms": MAX_REGRESSORS, "max_cells": MAX_REGRESSION_CELLS}
        raise InputError("methods.probit_too_large", terms=int(edges[-1]), rows=rows, **limits)
    columns = np.empty((edges[-1], rows))
    columns[0] = 1
    for predictor, start, end in zip(predictors, edges, edges[1:], strict=False):
        predictor.write(columns[start:end])
    return columns.T, np.split(np.arange(edges[-1]), edges)[1:-1]


def fit_probit(
    x: Floats, sample: Sample, start: Floats | None, separated: bool
) -> tuple[BinaryFit, float]:
    """Return the fit and the ridge used, which is 0 unless some rows are predicted perfectly."""
    if not separated:
        fit = fit_binary(x, sample.poor, sample.weight, "probit", start)
        if fit.converged:
            return fit, 0.0
    return fit_binary(x, sample.poor, sample.weight, "probit", start, RIDGE), RIDGE
