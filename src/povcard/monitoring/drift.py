"""The variance that is added to a rate because the link between answers and poverty drifts.

The documentation on monitoring gives the evidence for each constant.
"""

from math import sqrt

# Standard deviations after one year. Drift is a random walk, so variances grow with the years.
YEARLY_SD = 0.027
YEARLY_SD_BY_PLACE = 0.015
SPURIOUS_SHARE = 0.2  # This much of a question's effect on the rate may be no change in poverty.
TAPER_START = 0.2  # Errors have their full size for rates that are this far from both 0 and 1.
MIN_RATE = 0.01


def taper(rate: float) -> float:
    """Return the factor by which errors shrink near a rate of 0 or 1, as a binomial's do."""
    nearest = min(max(min(rate, 1 - rate), MIN_RATE), TAPER_START)
    return sqrt(nearest * (1 - nearest) / (TAPER_START * (1 - TAPER_START)))


def shared_drift_variance(years: int, rate: float, movement: float) -> float:
    """Return the variance of the drift that all places share.

    `movement` is the root sum of squares of the questions' effects on the rate.
    """
    if not years:
        return 0.0
    return years * (YEARLY_SD * taper(rate)) ** 2 + (SPURIOUS_SHARE * movement) ** 2


def place_drift_variance(years: int, rate: float) -> float:
    """Return the variance of one place's drift around that of the whole population."""
    return years * (YEARLY_SD_BY_PLACE * taper(rate)) ** 2
