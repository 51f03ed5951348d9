"""How far a card may have drifted. docs/monitoring.md gives the evidence for each constant."""

from math import sqrt

# Standard deviations after one year. Drift is a random walk, so variances grow with the years.
YEARLY = 0.027
YEARLY_BY_PLACE = 0.015
# The share of each question's effect on the rate that may be no change in poverty at all.
DOUBTED = 0.2
# Errors are at their full size for rates from this to one less it.
FULL_FROM = 0.2
MIN_RATE = 0.01


def taper(rate: float) -> float:
    """Errors shrink towards a rate of 0 or 1, as a binomial's does."""
    nearest = min(max(min(rate, 1 - rate), MIN_RATE), FULL_FROM)
    return sqrt(nearest * (1 - nearest) / (FULL_FROM * (1 - FULL_FROM)))


def shared_drift(years: int, rate: float, movement: float) -> float:
    """The variance of the drift that all places share.

    `movement` is the root sum of squares of the questions' effects on the rate.
    """
    if not years:
        return 0.0
    return years * (YEARLY * taper(rate)) ** 2 + (DOUBTED * movement) ** 2


def unscored_variance(share: float) -> float:
    """The variance that this share of unscored adds, if their rate may be anything from 0 to 1."""
    return share**2 / 12


def place_drift(years: int, rate: float) -> float:
    """The variance of one place's drift around that of the whole."""
    return years * (YEARLY_BY_PLACE * taper(rate)) ** 2
