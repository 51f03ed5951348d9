"""Weighted quantile regression: a Frisch-Newton interior point, then a walk to a vertex."""

from dataclasses import dataclass

import numpy as np

from povcard.stats.arrays import Bools, Floats
from povcard.stats.linear import independent_columns, weighted_gram

MAX_ITERATIONS = 200
GAP = 1e-11  # the duality gap at which to stop, as a share of the least-squares fit's loss
TO_BOUNDARY = 0.9995
NEGLIGIBLE = 1e-7


@dataclass(frozen=True, eq=False)
class QuantileFit:
    """A weighted quantile regression fit."""

    coef: Floats
    loss: float  # the weighted sum of tilted absolute residuals
    converged: bool
    identified: Bools  # by column; one that earlier columns explain has a coefficient of zero


def fit_quantile(x: Floats, y: Floats, weight: Floats, tau: float) -> QuantileFit:
    """Fit the quantile `tau` exactly. `x` must include the intercept's column of ones."""
    if not weight.all():
        x, y, weight = x[weight > 0], y[weight > 0], weight[weight > 0]
    share = weight / weight.mean()
    gram = weighted_gram(x, share)
    identified = independent_columns(gram)
    kept = x if identified.all() else x[:, identified]
    # Orthonormal columns and least-squares residuals leave every tolerance free of units.
    whiten = np.linalg.inv(np.linalg.cholesky(gram[np.ix_(identified, identified)])).T
    basis = kept @ whiten
    start = (share * y) @ basis
    residuals = y - basis @ start
    spread = share @ np.abs(residuals) / len(y)
    coef, converged = np.zeros(x.shape[1]), True
    if spread > 1e-14 * np.abs(y).max():
        residuals /= spread
        shift, converged = _interior_point(basis, residuals, share, tau)
        rows = _vertex(basis, residuals - basis @ shift, share, tau)
        coef[identified] = np.linalg.solve(kept[rows], y[rows])
    else:
        coef[identified] = whiten @ start
    return QuantileFit(coef, tilted_loss(y - x @ coef, weight, tau), converged, identified)


def tilted_loss(residuals: Floats, weight: Floats, tau: float) -> float:
    """Return the weighted check loss that a quantile regression minimises."""
    return float(weight @ (residuals * (tau - (residuals < 0))))


def _interior_point(x: Floats, y: Floats, weight: Floats, tau: float) -> tuple[Floats, bool]:
    """Maximise y'a with X'a = (1 - tau) X'w and 0 <= a <= w, by Mehrotra's predictor-corrector.

    `used` is a, and `slack` is w - a. Their multipliers are the residual's two parts.
    """
    used, slack = (1 - tau) * weight, tau * weight
    above, below = np.maximum(y, 0) + 0.3, np.maximum(-y, 0) + 0.3
    coef = np.zeros(x.shape[1])
    for _ in range(MAX_ITERATIONS):
        gap = used @ below + slack @ above
        if gap < GAP * len(y) * min(tau, 1 - tau):
            return coef, True
        per_used, per_slack = 1 / used, 1 / slack
        stiff_below, stiff_above = below * per_used, above * per_slack
        give = 1 / (stiff_below + stiff_above)
        gram = weighted_gram(x, give)
        gram[np.diag_indices_from(gram)] += 1e-14 * gram.diagonal().max()
        aim_below, aim_above = np.zeros(1), np.zeros(1)
        for correcting in (False, True):
            pull = above - below + (aim_below - aim_above)
            step = np.linalg.solve(gram, (give * pull) @ x)
            d_used = give * (pull - x @ step)
            d_below = aim_below - below - stiff_below * d_used
            d_above = aim_above - above + stiff_above * d_used
            primal = _step_length(-(d_used * per_used).min(), (d_used * per_slack).max())
            dual = _step_length(-(d_below / below).min(), -(d_above / above).min())
            next_used, next_slack = used + primal * d_used, slack - primal * d_used
            next_below, next_above = below + dual * d_below, above + dual * d_above
            if not correcting:
                progress = (next_used @ next_below + next_slack @ next_above) / gap
                centre = progress**3 * gap / (2 * len(y)) * weight
                aim_below = (centre - d_used * d_below) * per_used
                aim_above = (centre + d_used * d_above) * per_slack
        used, slack, below, above = next_used, next_slack, next_below, next_above
        coef = coef + dual * step
    return coef, False


def _step_length(*closing_rates: float) -> float:
    """Return the longest step, up to one, that stops short of every boundary."""
    return TO_BOUNDARY / max(TO_BOUNDARY, *closing_rates)


def _vertex(x: Floats, residuals: Floats, weight: Floats, tau: float) -> list[int]:
    """Find independent rows through which an optimal fit passes.

    Rows with no residual come first. If the optimum is not unique they are too few, and the fit
    slides, never uphill, until it meets more.
    """
    free = np.eye(x.shape[1])  # projects on the directions that leave the chosen rows fitted
    near = np.flatnonzero(np.abs(residuals) < NEGLIGIBLE)
    near = near[np.argsort(np.abs(residuals[near]))]
    close, lengths = x[near], np.linalg.norm(x[near], axis=1)
    chosen: list[int] = []
    while len(chosen) < x.shape[1]:
        new = np.linalg.norm(close @ free, axis=1) > NEGLIGIBLE * lengths
        near, close, lengths = near[new], close[new], lengths[new]
        if len(near):
            chosen.append(int(near[0]))
        else:
            direction = free[np.argmax(free.diagonal() > 0.5 / len(free))]
            row, residuals = _slide(x @ direction, residuals, weight, tau)
            chosen.append(row)
        normal = free @ x[chosen[-1]]
        free = free - np.outer(normal, normal) / (normal @ normal)
    return chosen


def _slide(move: Floats, residuals: Floats, weight: Floats, tau: float) -> tuple[int, Floats]:
    """Shift the fit along `move`, or against it, to the first row that it meets."""
    moved = np.flatnonzero(np.abs(move) > NEGLIGIBLE * np.abs(move).max())
    distance = residuals[moved] / move[moved]
    descent = (weight * (tau - (residuals < 0))) @ move
    forward = descent > NEGLIGIBLE * weight @ np.abs(move) or (distance > 0).all()
    ahead = distance >= 0 if forward else distance <= 0
    first = np.argmin(np.where(ahead, np.abs(distance), np.inf))
    return int(moved[first]), residuals - distance[first] * move
