"""Weighted logit, probit and least squares. `x` holds the intercept's column of ones.

Weights are taken as they are, so `ridge`, the information and the likelihood are on their scale.
A column that earlier ones explain keeps its starting coefficient, by default zero.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import log_ndtr

from povcard.stats.arrays import Bools, Floats
from povcard.stats.linear import solve_symmetric, weighted_gram

Link = Literal["logit", "probit"]

MAX_ITERATIONS = 100
MIN_GAIN = 1e-11  # a Newton step's promised gain in log likelihood, for each unit of weight
MAX_LAST_MOVE = 1e-3  # the most that a last step moves any row's index
RUNAWAY_STEPS = 3


@dataclass(frozen=True, eq=False)
class OlsFit:
    """A weighted least-squares fit."""

    coef: Floats
    information: Floats  # X'WX
    residuals: Floats
    residual_sum_of_squares: float  # weighted


@dataclass(frozen=True, eq=False)
class BinaryFit:
    """A weighted logit or probit fit."""

    coef: Floats
    converged: bool
    information: Floats  # observed, with the ridge; from before the last, tiny step
    log_likelihood: float  # without the ridge
    index: Floats  # x @ coef
    residuals: Floats  # a row's score is weight * residual * x
    perfect: Bools  # the rows that are predicted perfectly as some coefficients grow without end

    @property
    def separated(self) -> bool:
        return bool(self.perfect.any())


@dataclass(frozen=True, eq=False)
class _Derivatives:
    """Each row's log likelihood, with its first and negated second derivatives in the index."""

    value: Floats
    slope: Floats
    curvature: Floats


def fit_ols(x: Floats, y: Floats, weight: Floats) -> OlsFit:
    """Fit weighted least squares."""
    gram = weighted_gram(x, weight)
    coef = solve_symmetric(gram, (weight * y) @ x)
    # A second pass on the residuals wins back the digits that the normal equations lose.
    coef += solve_symmetric(gram, (weight * (y - x @ coef)) @ x)
    residuals = y - x @ coef
    return OlsFit(coef, gram, residuals, float(weight @ residuals**2))


def fit_binary(
    x: Floats,
    y: Floats | Bools,
    weight: Floats,
    link: Link = "logit",
    start: Floats | None = None,
    ridge: float = 0.0,
) -> BinaryFit:
    """Maximise the log likelihood less ridge / 2 times the slopes' squares; y lies in 0 to 1.

    Under separation the likelihood goes flat while the steps stay long. The fit then stops,
    unconverged, and the rows that the last step still moved are the perfectly predicted ones.
    """
    share = np.asarray(y, dtype=float)
    at = _logit(share) if link == "logit" else _probit(share)
    penalty = ridge * ~(x == 1).all(axis=0) if ridge else np.zeros(x.shape[1])
    coef = np.zeros(x.shape[1]) if start is None else np.array(start, dtype=float)
    index, flat = x @ coef, MIN_GAIN * weight.sum()
    point, flat_steps, converged = at(index), 0, False
    for _ in range(MAX_ITERATIONS):
        information = weighted_gram(x, weight * point.curvature) + np.diag(penalty)
        gradient = (weight * point.slope) @ x - penalty * coef
        step = solve_symmetric(information, gradient)
        move = x @ step
        floor = weight @ point.value - penalty @ coef**2 / 2 - flat
        for length in 0.5 ** np.arange(40):
            point = at(index + length * move)
            if weight @ point.value - penalty @ (coef + length * step) ** 2 / 2 >= floor:
                break
        coef, index = coef + length * step, index + length * move
        flat_steps = flat_steps + 1 if gradient @ step < flat else 0
        moving = (np.abs(move) > MAX_LAST_MOVE) & (weight > 0)
        converged = flat_steps > 0 and not moving.any()
        if converged or flat_steps == RUNAWAY_STEPS:
            break
    perfect = moving & (flat_steps == RUNAWAY_STEPS) & (move * (share - 0.5) > 0)
    likelihood = float(weight @ point.value)
    return BinaryFit(coef, converged, information, likelihood, index, point.slope, perfect)


def probit_derivatives(y: Floats | Bools, index: Floats) -> tuple[Floats, Floats]:
    """Return each row's first and negated second derivatives of the probit log likelihood."""
    point = _probit(np.asarray(y, dtype=float))(index)
    return point.slope, point.curvature


def _logit(y: Floats) -> Callable[[Floats], _Derivatives]:
    def at(index: Floats) -> _Derivatives:
        odds = np.exp(-np.abs(index))  # of the less likely outcome, so it cannot overflow
        likelier = 1 / (1 + odds)
        rarer = odds * likelier
        missed = y - (index >= 0)
        value = missed * index - np.log1p(odds)
        return _Derivatives(value, missed + np.copysign(rarer, index + 0.0), rarer * likelier)

    return at


def _probit(y: Floats) -> Callable[[Floats], _Derivatives]:
    def side(sign: Floats | float, index: Floats) -> _Derivatives:
        signed = sign * index
        value = log_ndtr(signed)
        mills = np.exp(-(signed**2) / 2 - value) / np.sqrt(2 * np.pi)
        return _Derivatives(value, sign * mills, np.maximum(mills * (mills + signed), 0))

    def blended(index: Floats) -> _Derivatives:
        one, zero = side(1.0, index), side(-1.0, index)
        return _Derivatives(
            y * one.value + (1 - y) * zero.value,
            y * one.slope + (1 - y) * zero.slope,
            y * one.curvature + (1 - y) * zero.curvature,
        )

    signs = 2 * y - 1
    return (lambda index: side(signs, index)) if (np.abs(signs) == 1).all() else blended
