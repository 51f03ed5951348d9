"""Scale the probit's index to whole points: 100 for each unit, with higher meaning richer."""

import math
from dataclasses import replace

import numpy as np

from povcard.core.limits import MAX_UNITS
from povcard.io.cells import cut_threshold
from povcard.methods.probit.predictors import SLOPE, Predictor
from povcard.methods.steps.binning import ClassWeights
from povcard.methods.steps.coding import CodedCandidate
from povcard.methods.steps.draft import Sample, Term, UnitTerm
from povcard.methods.steps.scaling import hundredfold
from povcard.stats.arrays import Floats

MIN_STEP_POINTS = 4  # so that rounding bends a slope by at most an eighth
REACH = 500  # points either side of the median; past them the chance is as good as 0 or 1


def make_term(predictor: Predictor, effects: Floats, sample: Sample) -> Term | UnitTerm:
    """Turn a predictor's effects on poverty, by block, into a term with points."""
    candidate, block_of = predictor.candidate, predictor.block_of
    if predictor.unit is not None and predictor.has_slope:
        blank = -100 * float(effects[-1]) if candidate.has_blank else None
        return _per_unit(predictor, -100 * float(effects[SLOPE]) / predictor.unit, blank)
    if predictor.unit is not None:
        block_of = np.where(np.arange(candidate.width) < candidate.levels, 0, block_of[-1])
    coded = CodedCandidate(candidate, ClassWeights.of(candidate, sample), block_of, "dummies")
    return coded.term(hundredfold([-effects])[0])


def _per_unit(predictor: Predictor, slope: float, blank: float | None) -> UnitTerm:
    """Express a slope as whole points for each round step, within the range of the data."""
    candidate = predictor.candidate
    assert candidate.numbers is not None
    numbers = candidate.numbers[candidate.codes < candidate.levels]
    middle, reach = float(np.median(numbers)), REACH / max(abs(slope), 1e-300)
    lowest, highest = max(numbers.min(), middle - reach), min(numbers.max(), middle + reach)
    whole = bool((numbers % 1 == 0).all())
    step = _step(abs(slope), float(highest - lowest), whole)
    first, last = (_count_steps(float(end), step) for end in (lowest, highest))
    low, units, points = round(first * step, 10), max(last - first, 1), round(slope * step)
    term = UnitTerm(candidate, low, round(low + units * step, 10), step, points, 0)
    # The points at `low` stand for the middle of the first step.
    on_blank = None if blank is None else round(blank - slope * (low + (step - whole) / 2))
    base = -min(0, points * units, on_blank or 0)
    return replace(term, base=base, blank_points=None if on_blank is None else on_blank + base)


def _step(slope: float, span: float, whole: bool) -> float:
    """Return the least of 1, 2, 5, 10, 20... that earns enough points and fits within the span."""
    finest = max(span / (MAX_UNITS - 2), 1 if whole else 1e-9)
    power = math.floor(math.log10(finest))
    rounds = [float(f"{digit}e{power + up}") for up in range(5) for digit in (1, 2, 5)]
    steps = [step for step in rounds if finest <= step <= span] or [rounds[3]]
    return next((step for step in steps if slope * step >= MIN_STEP_POINTS), steps[-1])


def _count_steps(value: float, step: float) -> int:
    """Count the steps that a value reaches as the scorer does, so a 32-bit 0.7 reaches 0.7."""
    count = math.floor(value / step)
    return count + (value >= cut_threshold(round((count + 1) * step, 10)))
