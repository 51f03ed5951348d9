"""The chance of being poor at each score."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import expit

from povcard.card.question import Lookup
from povcard.stats.arrays import Bools, Floats, Ints, sums_by
from povcard.stats.fits import fit_binary
from povcard.stats.monotone import isotonic_fit

BENDS = (0.1, 0.3, 0.5, 0.7, 0.9)  # the quantiles of the score at which the log odds may bend
STIFFNESS = 1.0  # the ridge on each bend, in households
SLOPE_FREEDOM = 10  # the slope's column is this much larger, so the ridge hardly holds it
MIN_LIKELIHOOD = 0.001
MAX_ROWS = 1_000


def fit_lookup(
    line: str, scores: Ints, poor: Bools, weight: Floats, score_range: tuple[int, int]
) -> Lookup:
    """Smooth, never rising with the score, never 0 or 1, and right on average."""
    grid = np.unique(np.linspace(*score_range, MAX_ROWS).round().astype(int))
    row = np.searchsorted(grid, scores, side="right") - 1
    weight = weight * weight.sum() / (weight @ weight)  # to the effective number of households
    mass = sums_by(row, weight, len(grid))
    return lookup_of(line, grid, smoothed(grid, sums_by(row, weight * poor, len(grid)), mass))


def in_order(lookups: Sequence[Lookup], poor: Sequence[Bools]) -> tuple[Lookup, ...]:
    """Lines are fitted apart, yet no score may be likelier under a line than under a higher one."""
    scores = np.unique(np.concatenate([each.scores for each in lookups]))
    table = [look_up(each, scores) for each in lookups]
    for earlier, later in combinations(range(len(table)), 2):
        if (poor[later] <= poor[earlier]).all():
            table[later] = np.minimum(table[later], table[earlier])
        if (poor[later] >= poor[earlier]).all():
            table[later] = np.maximum(table[later], table[earlier])
    pairs = zip(lookups, table, strict=True)
    return tuple(lookup_of(each.line, scores, row) for each, row in pairs)


def lookup_of(line: str, scores: Ints, likelihoods: Floats) -> Lookup:
    """Rounded, with a row only where the likelihood changes."""
    likelihoods = likelihoods.round(4)
    changes = np.diff(likelihoods, prepend=-1) != 0
    return Lookup(
        line=line,
        scores=tuple(scores[changes].tolist()),
        likelihoods=tuple(likelihoods[changes].tolist()),
    )


def smoothed(scores: Ints, poor: Floats, mass: Floats) -> Floats:
    """A logit on a broken line through the scores, made monotone."""
    centre = np.average(scores, weights=mass)
    spread = np.sqrt(np.average((scores - centre) ** 2, weights=mass)) or 1.0
    standard = (scores - centre) / spread
    knots = np.unique(standard[np.searchsorted(np.cumsum(mass) / mass.sum(), BENDS)])
    bends = np.maximum(standard[:, None] - knots, 0)
    x = np.column_stack([np.ones(len(scores)), standard * SLOPE_FREEDOM, bends])
    # Half a household, split evenly, keeps the fit finite where all or none are poor.
    prior = 0.25 * mass / mass.sum()
    total = mass + 2 * prior
    rate = np.divide(poor + prior, total, out=np.zeros(len(mass)), where=mass > 0)
    fitted = expit(fit_binary(x, rate, total, ridge=STIFFNESS).index)
    falling: Floats = -isotonic_fit(-fitted, mass + 1e-9)
    return falling.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)


def look_up(lookup: Lookup, scores: Ints) -> Floats:
    """For choosing cut-offs. Households get their likelihoods from the card's rules."""
    likelihoods: Floats = np.array(lookup.likelihoods)[
        np.searchsorted(lookup.scores[1:], scores, side="right")
    ]
    return likelihoods
