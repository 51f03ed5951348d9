"""Three ways to turn each answer's effect into whole points. Higher effects are richer."""

import math

import numpy as np

from povcard.stats.arrays import Floats, Ints


def zero_to_hundred(effects: list[Floats]) -> list[Ints]:
    """Scale so that the greatest total is 100. Rounding may move it by a point or two."""
    span = sum(float(np.ptp(each)) for each in effects) or 1.0
    return [_round_half_up(100 * (each - each.min()) / span) for each in effects]


def hundredfold(effects: list[Floats]) -> list[Ints]:
    """Give 100 points for each unit of effect above the question's poorest answer."""
    return [_round_half_up(100 * (each - each.min())) for each in effects]


def doubling_the_odds(
    effects: list[Floats], intercept: float, double_odds_points: float, even_odds_score: float
) -> list[Ints]:
    """Scale log odds as credit scoring does, spreading the intercept over the questions."""
    factor = double_odds_points / math.log(2)
    base = (factor * intercept + even_odds_score) / max(len(effects), 1)
    return [_round_half_up(factor * each + base) for each in effects]


def _round_half_up(points: Floats) -> Ints:
    return np.asarray(np.floor(points + 0.5), dtype=int)
