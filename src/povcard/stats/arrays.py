"""Type aliases for arrays, and small operations on arrays of codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


def narrowed(codes: Ints) -> Ints:
    """Store codes in two bytes each if they fit, since every fold holds a copy of them."""
    return codes.astype(np.int16) if codes.max(initial=0) < 2**15 else codes


def distinct_of(values: Ints, bound: int) -> tuple[Ints, Ints]:
    """Return one row for each distinct value, and each row's index among those.

    Unlike `np.unique` it does not sort, but all values must be from 0 to `bound` - 1.
    """
    example = np.full(bound, -1)
    example[values] = np.arange(len(values))
    used = np.flatnonzero(example >= 0)
    place = np.empty_like(example)
    place[used] = np.arange(len(used))
    return example[used], place.take(values)


def sums_by(index: Ints, values: Floats, length: int = 0) -> Floats:
    """Total the values at each index."""
    return np.asarray(np.bincount(index, values, length), dtype=float)
