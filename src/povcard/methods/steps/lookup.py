"""Fit the look-up table, which gives the likelihood of poverty at each score."""

import math
from collections.abc import Sequence
from itertools import combinations, count

import numpy as np
from scipy.special import expit

from povcard.card.groups import GroupCard
from povcard.card.question import Lookup
from povcard.methods.steps.step_scale import StepScale
from povcard.stats.arrays import Bools, Floats, Ints, sums_by
from povcard.stats.fits import fit_binary
from povcard.stats.monotone import isotonic_fit

KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # the quantiles of the score at which the log odds may bend
RIDGE = 1.0  # on each change of slope, in households
SLOPE_SCALE = 10  # the slope's column is this much larger, so the ridge hardly holds it
MIN_LIKELIHOOD = 0.001
MAX_ROWS = 1_000
MAX_ROUND_ROWS = 150  # of a score that has too many values for each to get a row
TAIL = 0.002  # the share of households at either end who fall in the first and last round rows


def fit_lookup(
    line: str, steps: Ints, poor: Bools, weight: Floats, group_card: GroupCard, scale: StepScale
) -> Lookup:
    """Fit likelihoods that are smooth and monotone, avoid 0 and 1, and are right on average."""
    sign = scale.sign
    rising = sign * steps  # A look-up's rows rise with the card's own scores.
    first, last = sorted(sign * end for end in scale.span(group_card))
    grid = _row_starts(rising, first, last, scale)
    row = np.searchsorted(grid[1:], rising, side="right")
    weight = weight * weight.sum() / (weight @ weight)  # to the effective number of households
    mass = sums_by(row, weight, len(grid))
    poor_mass = sums_by(row, weight * poor, len(grid))
    rates = _smooth_rates(sign * grid[::sign], poor_mass[::sign], mass[::sign])[::sign]
    scores = np.array([scale.score_of(sign * each) for each in grid.tolist()])
    if -math.inf < (lowest := group_card.score_range[0]) < scores[0]:
        scores[0] = math.floor(lowest)  # A look-up must cover the lowest possible score.
    return make_lookup(line, scores, rates)


def _row_starts(steps: Ints, lowest: int, highest: int, scale: StepScale) -> Ints:
    """Give each possible score a row or, if they are too many, start the rows at round scores."""
    if scale.is_points or highest - lowest < MAX_ROWS:
        return np.unique(np.linspace(lowest, highest, MAX_ROWS).round().astype(int))
    low, high = np.quantile(steps, [TAIL, 1 - TAIL], method="inverted_cdf").tolist()
    widths = (first * 10**zeros for zeros in count() for first in (1, 2, 5))
    width = next(each for each in widths if high // each - low // each < MAX_ROUND_ROWS)
    return np.arange(low // width * width, high + 1, width)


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


def make_lookup(line: str, scores: Ints | Floats, likelihoods: Floats) -> Lookup:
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


def look_up(lookup: Lookup, scores: Ints | Floats) -> Floats:
    """Return the likelihood at each of the card's own scores. For steps, see `StepScale`."""
    rows = np.searchsorted(lookup.scores[1:], scores, side="right")
    return np.array(lookup.likelihoods).take(rows)
