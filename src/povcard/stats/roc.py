"""Weighted ROC curves and areas. A higher `risk` means that the outcome is more likely."""

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np
from scipy.special import stdtr

from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import UNKNOWN, Design, Estimate


@dataclass(frozen=True, eq=False)
class Curve:
    """An ROC curve: the results of targeting `risk >= threshold`, from nobody to everybody."""

    thresholds: Floats
    sensitivity: Floats
    false_positive_rate: Floats
    prevalence: float

    @property
    def share_targeted(self) -> Floats:
        return self.prevalence * self.sensitivity + (1 - self.prevalence) * self.false_positive_rate

    @property
    def share_correct(self) -> Floats:
        specificity = 1 - self.false_positive_rate
        return self.prevalence * self.sensitivity + (1 - self.prevalence) * specificity

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.sensitivity, self.false_positive_rate))


@dataclass(frozen=True)
class PairedTest:
    """A test of the first ROC area less the second, on the same rows."""

    difference: Estimate
    statistic: float
    p_value: float


@dataclass(frozen=True, eq=False)
class _Tally:
    """Cumulative weights over the distinct risks, from the highest. Each starts with a zero."""

    order: Ints
    ends: Ints  # the number of rows so far
    events: Floats
    others: Floats


def _tally(risk: Floats | Ints, outcome: Bools, weight: Floats) -> _Tally:
    order = np.argsort(risk)[::-1]
    ranked, weights = risk[order], weight[order]
    is_end = np.ones(len(risk) + 1, dtype=bool)
    np.not_equal(ranked[1:], ranked[:-1], out=is_end[1:-1])
    ends = np.flatnonzero(is_end)
    # One complex running sum does the work of two real ones.
    running = np.zeros(len(risk) + 1, dtype=complex)
    np.multiply(weights, outcome[order], out=running.real[1:])
    np.subtract(weights, running.real[1:], out=running.imag[1:])
    totals = np.cumsum(running, out=running)[ends]
    return _Tally(order, ends, totals.real, totals.imag)


def area(risk: Floats | Ints, outcome: Bools, weight: Floats) -> float:
    """Return the chance that an event outranks a non-event, ties counting half, or NaN if none."""
    tally = _tally(risk, outcome, weight)
    pairs = tally.events[-1] * tally.others[-1]
    if pairs == 0:
        return nan
    return float((tally.events[1:] + tally.events[:-1]) @ np.diff(tally.others) / (2 * pairs))


def curve(risk: Floats | Ints, outcome: Bools, weight: Floats) -> Curve:
    """Compute the ROC curve. Tied risks make one segment."""
    tally = _tally(risk, outcome, weight)
    events, others = float(tally.events[-1]), float(tally.others[-1])
    return Curve(
        thresholds=np.concatenate([[inf], risk[tally.order[tally.ends[:-1]]]]),
        sensitivity=tally.events / (events or nan),
        false_positive_rate=tally.others / (others or nan),
        prevalence=events / (events + others or nan),
    )


def coverage_at(risk: Floats | Ints, outcome: Bools, weight: Floats, share: float) -> float:
    """Return the share of events reached by targeting `share` of the weight.

    Lots are drawn among ties. Rows with a risk of minus infinity are never reached.
    """
    tally = _tally(risk, outcome, weight)
    if tally.events[-1] == 0:
        return nan
    targeted = tally.events + tally.others
    points = len(targeted) - int(risk[tally.order[-1]] == -inf)
    reached = np.interp(share * targeted[-1], targeted[:points], tally.events[:points])
    return float(reached / tally.events[-1])


def area_estimate(
    risk: Floats | Ints, outcome: Bools, design: Design, delong: bool = False
) -> Estimate:
    """Estimate the area, with a design-based error or DeLong's for a simple random sample."""
    value, scores = _area_scores(risk, outcome, design.weight)
    found = _estimate(value, scores, outcome, design, delong)
    low, high = np.clip([found.low, found.high], 0, 1).tolist()
    return Estimate(found.value, found.se, low, high)


def paired_test(
    first: Floats | Ints,
    second: Floats | Ints,
    outcome: Bools,
    design: Design,
    delong: bool = False,
) -> PairedTest:
    """Test whether two risks have the same ROC area."""
    first_area, first_scores = _area_scores(first, outcome, design.weight)
    second_area, second_scores = _area_scores(second, outcome, design.weight)
    gap = _estimate(first_area - second_area, first_scores - second_scores, outcome, design, delong)
    if gap.se < 1e-12:  # the two rank alike, or each ranks perfectly
        return PairedTest(gap, 0.0, 1.0) if abs(gap.value) < 1e-12 else PairedTest(gap, nan, nan)
    statistic = gap.value / gap.se
    freedom = inf if delong else max(design.degrees_of_freedom, 1)
    return PairedTest(gap, statistic, float(2 * stdtr(freedom, -abs(statistic))))


def _area_scores(risk: Floats | Ints, outcome: Bools, weight: Floats) -> tuple[float, Floats]:
    """Return the area, and each row's weighted influence on it."""
    tally = _tally(risk, outcome, weight)
    events, others = tally.events[-1], tally.others[-1]
    if events * others == 0:
        return nan, np.zeros(len(risk))
    others_below = 1 - (tally.others[1:] + tally.others[:-1]) / (2 * others)
    events_above = (tally.events[1:] + tally.events[:-1]) / (2 * events)
    value = float(events_above @ np.diff(tally.others) / others)
    level = np.empty(len(risk), dtype=np.intp)
    level[tally.order] = np.repeat(np.arange(len(others_below)), np.diff(tally.ends))
    of_event, of_other = (others_below - value) / events, (events_above - value) / others
    return value, weight * np.where(outcome, of_event[level], of_other[level])


def _estimate(
    value: float, scores: Floats, outcome: Bools, design: Design, delong: bool
) -> Estimate:
    if np.isnan(value):
        return UNKNOWN
    if not delong:
        return Estimate.around(value, design.standard_error(scores), design.degrees_of_freedom)
    sides = scores[outcome != 0], scores[outcome == 0]
    variance = sum(side @ side * len(side) / (len(side) - 1 or nan) for side in sides)
    return Estimate.around(value, sqrt(variance), inf)
