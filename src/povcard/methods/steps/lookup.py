"""Fit the look-up table, which gives the likelihood of poverty at each score."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import expit

from povcard.card.question import Lookup
from povcard.stats.arrays import Bools, Floats, Ints, sums_by
from povcard.stats.fits import fit_binary
from povcard.stats.monotone import isotonic_fit

KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # the quantiles of the score at which the log odds may bend
RIDGE = 1.0  # on each change of slope, in households
SLOPE_SCALE = 10  # the slope's column is this much larger, so the ridge hardly holds it
MIN_LIKELIHOOD = 0.001
MAX_ROWS = 1_000


def fit_lookup(
    line: str, scores: Ints, poor: Bools, weight: Floats, score_range: tuple[int, int]
) -> Lookup:
    """Fit likelihoods that are smooth, never rise, avoid 0 and 1, and are right on average."""
    grid = np.unique(np.linspace(*score_range, MAX_ROWS).round().astype(int))
    row = np.searchsorted(grid, scores, side="right") - 1
    weight = weight * weight.sum() / (weight @ weight)  # to the effective number of households
    mass = sums_by(row, weight, len(grid))
    poor_mass = sums_by(row, weight * poor, len(grid))
    return make_lookup(line, grid, _smooth_rates(grid, poor_mass, mass))


def order_by_line(lookups: Sequence[Lookup], poor: Sequence[Bools]) -> tuple[Lookup, ...]:
    """Adjust look-ups so that no score has a greater likelihood under a lower poverty line."""
    scores = np.unique(np.concatenate([each.scores for each in lookups]))
    table = [look_up(each, scores) for each in lookups]
    for earlier, later in combinations(range(len(table)), 2):
        if (poor[later] <= poor[earlier]).all():
            table[later] = np.minimum(table[later], table[earlier])
        if (poor[later] >= poor[earlier]).all():
            table[later] = np.maximum(table[later], table[earlier])
    pairs = zip(lookups, table, strict=True)
    return tuple(make_lookup(each.line, scores, row) for each, row in pairs)


def make_lookup(line: str, scores: Ints, likelihoods: Floats) -> Lookup:
    """Round the likelihoods, and keep a row only where the likelihood changes."""
    likelihoods = likelihoods.round(4)
    changes = np.diff(likelihoods, prepend=-1) != 0
    scores, likelihoods = scores[changes], likelihoods[changes]
    return Lookup(line=line, scores=tuple(scores.tolist()), likelihoods=tuple(likelihoods.tolist()))


def _smooth_rates(scores: Ints, poor: Floats, mass: Floats) -> Floats:
    """Fit a logit on a linear spline of the score, and make it monotone."""
    centre = np.average(scores, weights=mass)
    spread = np.sqrt(np.average((scores - centre) ** 2, weights=mass)) or 1.0
    standard = (scores - centre) / spread
    knots = np.unique(standard[np.searchsorted(np.cumsum(mass) / mass.sum(), KNOTS)])
    hinges = np.maximum(standard[:, None] - knots, 0)
    x = np.column_stack([np.ones(len(scores)), standard * SLOPE_SCALE, hinges])
    # Half a household, split evenly, keeps the fit finite where all or none are poor.
    prior = 0.25 * mass / mass.sum()
    total = mass + 2 * prior
    rate = np.divide(poor + prior, total, out=np.zeros(len(mass)), where=mass > 0)
    fitted = expit(fit_binary(x, rate, total, ridge=RIDGE).index)
    falling: Floats = -isotonic_fit(-fitted, mass + 1e-9)
    return falling.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)


def look_up(lookup: Lookup, scores: Ints) -> Floats:
    """Return the likelihood at each score. Households get theirs from the scorer, not from here."""
    rows = np.searchsorted(lookup.scores[1:], scores, side="right")
    return np.array(lookup.likelihoods).take(rows)
