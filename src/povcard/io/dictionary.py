"""Dictionary-encode a long column, so that each distinct value is worked on only once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

_SAMPLE_SIZE = 4096
_NULL = -(2**31)  # This stands for null in a NumPy array of 32-bit integers.


@dataclass(frozen=True)
class DictionaryEncoding:
    """A list of values, some perhaps unused, and each row's position in that list."""

    values: pl.Series
    positions: NDArray[Any]

    def spread(self, results: pl.Series) -> pl.Series:
        """Expand a result for each value into a result for each row."""
        if results.dtype != pl.Int32:
            return results.gather(self.positions)
        # NumPy takes half the time of Polars, which tracks nulls row by row.
        spread = results.fill_null(_NULL).to_numpy().take(self.positions, mode="clip")
        column = pl.Series(results.name, spread)
        if spread.min() > _NULL:
            return column
        return column.scatter(np.flatnonzero(spread == _NULL), None)


def dictionary_encode(column: pl.Series) -> DictionaryEncoding | None:
    """Encode a column, or return None if that would save no time."""
    if len(column) <= _SAMPLE_SIZE or not column.count():
        return None
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return _encode_small_integers(column)
    return encode_by_hash(column) if column.dtype in (pl.Categorical, pl.Enum, pl.String) else None


def encode_by_hash(column: pl.Series) -> DictionaryEncoding:
    """Encode any column through its values' hashes, three times as fast as with a join.

    A sample shows nearly all the values, and a small table of their hashes then finds each row's.
    Two values share a hash with a chance of 1 in 10**19.
    """
    values = column.gather_every(len(column) // _SAMPLE_SIZE + 1).unique().sort()
    hashes, known = column.hash().to_numpy(), values.hash().to_numpy()
    table = np.zeros(2**16, np.intp)
    table[known >> 48] = np.arange(len(known))
    positions = table.take((hashes >> 48).view(np.int64))
    missed = np.flatnonzero(known.take(positions) != hashes)
    if len(missed):
        _, firsts, inverse = np.unique(hashes[missed], return_index=True, return_inverse=True)
        positions[missed] = inverse + len(values)
        values = pl.concat([values, column.gather(missed[firsts])])
    return DictionaryEncoding(values, positions)


def _encode_small_integers(column: pl.Series) -> DictionaryEncoding | None:
    """Encode small whole numbers of any type as their own positions, or else return None."""
    whole = column.cast(pl.Int16, strict=False)
    if whole.null_count() > column.null_count():
        return None
    if not column.dtype.is_integer() and (whole.cast(column.dtype) != column).any():
        return None
    numbers = whole.fill_null(0).to_numpy()
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > _SAMPLE_SIZE:
        return None
    positions = numbers - low if low else numbers
    if whole.has_nulls():
        positions = positions + whole.is_null().to_numpy() * np.int16(high + 1)
    return DictionaryEncoding(
        pl.Series([*range(low, high + 1), None]).cast(column.dtype), positions
    )
