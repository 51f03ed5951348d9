"""The round numbers at which a count or an amount may be cut."""

import math
from itertools import pairwise

import numpy as np

from povcard.io.cells import cut_threshold
from povcard.stats.arrays import Floats, Ints

RANGES = 32
HEAP = 0.05  # a value that this share of households gives, such as 0, can always stand alone


def round_cuts(values: Floats, weight: Floats) -> list[float]:
    """Return round cuts between sorted distinct values.

    There is one in every gap or, if the values are many, one in each 32nd of the weight.
    """
    share = weight / weight.sum()
    gaps = np.arange(len(values) - 1)
    starts = np.ones(len(gaps), bool)
    if len(values) > RANGES:
        block = (np.cumsum(share)[:-1] * RANGES + 1e-9).astype(int)
        beside_heap = (share[:-1] >= HEAP) | (share[1:] >= HEAP)
        starts[1:] = (np.diff(block) > 0) | beside_heap[1:] | beside_heap[:-1]
    bounds = values[np.append(gaps[starts], len(values) - 1)].tolist()
    cuts = [roundest_between(low, high) for low, high in pairwise(bounds)]
    return sorted(set(cuts))


def roundest_between(low: float, high: float) -> float:
    """Return the number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, top - 15, -1):
        for unit in (10.0**exponent, 10.0**exponent / 2):
            # The slack finds 0.7 above a 32-bit 0.7.
            for slack in (abs(high) * 1e-7, 0):
                cut = round(math.floor((high + slack) / unit) * unit, 1 - exponent)
                if low < cut_threshold(cut) <= high:
                    return int(cut) if cut.is_integer() else cut
    return high


def range_of(values: Floats, cuts: list[float] | tuple[float, ...]) -> Ints:
    """Count the cuts that each value reaches, as the scorer does."""
    return np.searchsorted([cut_threshold(cut) for cut in cuts], values, side="right")
