"""A long column as a short list of values, and each row's position in that list."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

_SHORT = 4096
_NULL = -(2**31)


@dataclass(frozen=True)
class Dictionary:
    values: pl.Series
    """Some may be in no row."""
    positions: NDArray[Any]

    def spread(self, results: pl.Series) -> pl.Series:
        """From a result for each value to one for each row."""
        if results.dtype != pl.Int32:
            return results.gather(self.positions)
        # NumPy takes half the time of Polars, which tracks nulls row by row.
        spread = results.fill_null(_NULL).to_numpy().take(self.positions, mode="clip")
        column = pl.Series(results.name, spread)
        if spread.min() > _NULL:
            return column
        return column.scatter(np.flatnonzero(spread == _NULL), None)


def dictionary_of(column: pl.Series) -> Dictionary | None:
    """None where there is nothing to gain."""
    if len(column) <= _SHORT or not column.count():
        return None
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return _of_numbers(column)
    return by_hash(column) if column.dtype in (pl.Categorical, pl.Enum, pl.String) else None


def by_hash(column: pl.Series) -> Dictionary:
    """A sample shows nearly all the values; a small table of their hashes then finds each row's.

    This is thrice as fast as a join. Two values share a hash with a chance of 1 in 10**19.
    """
    values = column.gather_every(len(column) // _SHORT + 1).unique().sort()
    hashes, known = column.hash().to_numpy(), values.hash().to_numpy()
    table = np.zeros(2**16, np.intp)
    table[known >> 48] = np.arange(len(known))
    positions = table.take((hashes >> 48).view(np.int64))
    missed = np.flatnonzero(known.take(positions) != hashes)
    if len(missed):
        _, firsts, places = np.unique(hashes[missed], return_index=True, return_inverse=True)
        positions[missed] = places + len(values)
        values = pl.concat([values, column.gather(missed[firsts])])
    return Dictionary(values, positions)


def _of_numbers(column: pl.Series) -> Dictionary | None:
    """Small whole numbers are their own positions, whatever type holds them."""
    whole = column.cast(pl.Int16, strict=False)
    if whole.null_count() > column.null_count():
        return None
    if not column.dtype.is_integer() and (whole.cast(column.dtype) != column).any():
        return None
    numbers = whole.fill_null(0).to_numpy()
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > _SHORT:
        return None
    positions = numbers - low if low else numbers
    if whole.has_nulls():
        positions = positions + whole.is_null().to_numpy() * np.int16(high + 1)
    return Dictionary(pl.Series([*range(low, high + 1), None]).cast(column.dtype), positions)
