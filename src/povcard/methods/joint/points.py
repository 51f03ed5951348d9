"""Round effects to whole points, with totals from exactly 0 to 100."""

from collections.abc import Sequence

import numpy as np

from povcard.methods.steps.draft import Candidate, Term
from povcard.stats.arrays import Floats, Ints

TOP_SCORE = 100


def round_to_points(effects: Sequence[Floats], weight: Sequence[Floats]) -> list[Ints]:
    """Give each question a whole share of 100, and return its points by code within that share."""
    exact = np.array([np.ptp(each) for each in effects])
    scale = TOP_SCORE / (exact.sum() or 1.0)
    spans = _apportion(exact * scale)
    return [
        _round_within_span((each - each.min()) * scale, mass, span)
        for each, mass, span in zip(effects, weight, spans.tolist(), strict=True)
    ]


def make_term(candidate: Candidate, points: Ints) -> Term:
    """Make one answer of the levels with equal points, unless the study fixes the answers."""
    levels = points[: candidate.levels]
    if candidate.fixed:
        answer_of = np.arange(candidate.levels)
    elif candidate.ordered:
        answer_of = np.cumsum(np.diff(levels, prepend=levels[0]) != 0)
    else:
        answer_of = np.unique(levels, return_inverse=True)[1]
    answer_of = np.append(answer_of, answer_of.max() + 1)[: candidate.width]
    return Term(candidate, answer_of, points[np.unique(answer_of, return_index=True)[1]])


def _apportion(exact: Floats) -> Ints:
    """Round to whole numbers with the same total, by the method of largest remainders."""
    whole = np.floor(exact).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: round(exact.sum()) - whole.sum()]] += 1
    return whole


def _round_within_span(exact: Floats, mass: Floats, span: int) -> Ints:
    """Round after the shift that gives the least error. A constant shift changes no ranking."""
    shifts = np.linspace(-1, 1, 21)[:, None]
    trials = np.floor(exact + shifts + 0.5).clip(0, span)
    trials[:, exact == exact.max()], trials[:, exact == 0] = span, 0
    errors = trials - exact
    spread = (errors - (errors @ mass / mass.sum())[:, None]) ** 2 @ mass
    best: Ints = trials[spread.round(9).argmin()].astype(int)
    return best
