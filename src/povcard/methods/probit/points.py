"""The probit's index as whole points: 100 for each unit, with higher richer."""

import math
from dataclasses import replace

import numpy as np

from povcard.core.limits import MAX_UNITS
from povcard.io.cells import edge
from povcard.methods.probit.entries import SLOPE, Entry
from povcard.methods.steps.binning import ClassWeights
from povcard.methods.steps.coding import Coded
from povcard.methods.steps.draft import Sample, Term, UnitTerm
from povcard.methods.steps.scaling import hundredfold
from povcard.stats.arrays import Floats

MIN_STEP_POINTS = 4  # so that rounding bends a slope by at most an eighth
REACH = 500  # points either side of the median; past them the chance is as good as 0 or 1


def term_of(entry: Entry, effects: Floats, sample: Sample) -> Term | UnitTerm:
    """`effects` are on poverty, by block."""
    candidate, block_of = entry.candidate, entry.block_of
    if entry.unit is not None and entry.has_slope:
        blank = -100 * float(effects[-1]) if candidate.has_blank else None
        return _per_unit(entry, -100 * float(effects[SLOPE]) / entry.unit, blank)
    if entry.unit is not None:
        block_of = np.where(np.arange(candidate.width) < candidate.levels, 0, block_of[-1])
    coded = Coded(candidate, ClassWeights.of(candidate, sample), block_of, "dummies")
    return coded.term(hundredfold([-effects])[0])


def _per_unit(entry: Entry, slope: float, blank: float | None) -> UnitTerm:
    candidate = entry.candidate
    assert candidate.numbers is not None
    numbers = candidate.numbers[candidate.codes < candidate.levels]
    middle, reach = float(np.median(numbers)), REACH / max(abs(slope), 1e-300)
    least, most = max(numbers.min(), middle - reach), min(numbers.max(), middle + reach)
    whole = bool((numbers % 1 == 0).all())
    step = _step(abs(slope), float(most - least), whole)
    first, last = (_steps_reached(float(end), step) for end in (least, most))
    low, units, points = round(first * step, 10), max(last - first, 1), round(slope * step)
    term = UnitTerm(candidate, low, round(low + units * step, 10), step, points, 0)
    # The points at `low` stand for the middle of the first step.
    on_blank = None if blank is None else round(blank - slope * (low + (step - whole) / 2))
    base = -min(0, points * units, on_blank or 0)
    return replace(term, base=base, blank_points=None if on_blank is None else on_blank + base)


def _step(slope: float, span: float, whole: bool) -> float:
    """The least of 1, 2, 5, 10, 20... that earns enough points; at most the whole span."""
    finest = max(span / (MAX_UNITS - 2), 1 if whole else 1e-9)
    power = math.floor(math.log10(finest))
    rounds = [float(f"{digit}e{power + up}") for up in range(5) for digit in (1, 2, 5)]
    steps = [step for step in rounds if finest <= step <= span] or [rounds[3]]
    return next((step for step in steps if slope * step >= MIN_STEP_POINTS), steps[-1])


def _steps_reached(value: float, step: float) -> int:
    """As the scorer counts them: a 32-bit 0.7 reaches 0.7."""
    count = math.floor(value / step)
    return count + (value >= edge(round((count + 1) * step, 10)))
