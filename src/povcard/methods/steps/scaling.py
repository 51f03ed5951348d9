"""Three ways to turn each answer's effect into whole points. Higher effects are richer."""

import math

import numpy as np

from povcard.stats.arrays import Floats, Ints


def zero_to_hundred(effects: list[Floats]) -> list[Ints]:
    """The greatest total is 100 before rounding, so it may be a point or two off after."""
    span = sum(float(np.ptp(each)) for each in effects) or 1.0
    return [_rounded(100 * (each - each.min()) / span) for each in effects]


def hundredfold(effects: list[Floats]) -> list[Ints]:
    return [_rounded(100 * (each - each.min())) for each in effects]


def doubling_the_odds(
    effects: list[Floats], intercept: float, double_odds_points: float, even_odds_score: float
) -> list[Ints]:
    """The intercept and the score at even odds are spread evenly over the questions."""
    factor = double_odds_points / math.log(2)
    base = (factor * intercept + even_odds_score) / max(len(effects), 1)
    return [_rounded(factor * each + base) for each in effects]


def _rounded(points: Floats) -> Ints:
    return np.asarray(np.floor(points + 0.5), dtype=int)
