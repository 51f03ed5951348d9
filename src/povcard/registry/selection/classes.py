"""Group households with the same results into classes, which are counted and ranked as one."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from povcard.card.card import Card
from povcard.io.dictionary import encode_by_hash
from povcard.scoring.ranking import standing
from povcard.stats.arrays import distinct_of

_BIN_MASK = -(2**42)  # This keeps 10 bits of a float's 52, or about three digits.
_MAX_DIRECT_CODES = 100_000  # With more than this, all the results are hashed.


class ResultClasses:
    """A numbering of distinct results. `table` has a row for each, and stays small.

    A formula gives most households a score of their own. Such scores are first put in narrow bins,
    and only those near the end of a quota are later given classes of their own.

    Attributes:
        table: The results of each class, with its `group` and its `standing`.
        binned: The results that a bin does not hold, and that must be kept for each household.
    """

    def __init__(self, card: Card) -> None:
        self.table = pl.DataFrame()
        self.binned = [] if card.scale.whole else ["score", *["predicted"] * bool(card.predicts)]
        self._standing = standing(card).alias("standing")
        self._numbers: dict[tuple[object, ...], int] = {}

    def encode(self, results: pl.DataFrame, exact: bool = False) -> NDArray[np.uint32]:
        """Return the class of each household, adding any new ones. With `exact`, none is a bin."""
        if self.binned:
            results = results.with_columns(self._standing)
            results = results if exact else self._in_bins(results)
            dictionary = encode_by_hash(results.hash_rows())
            examples, places = distinct_of(dictionary.positions, len(dictionary.values))
            found = results[examples]
        else:
            examples, places = distinct_of(*self._dense_codes(results))
            found = results[examples].with_columns(self._standing)
        distinct = found.rows()
        new = {row: at for at, row in enumerate(distinct) if row not in self._numbers}
        if new:
            self._numbers |= {row: number for number, row in enumerate(new, len(self._numbers))}
            rows = found[list(new.values())]
            self.table = pl.concat([self.table, rows], how="diagonal", rechunk=True)
        return np.array([self._numbers[row] for row in distinct], np.uint32).take(places)

    def _in_bins(self, results: pl.DataFrame) -> pl.DataFrame:
        """Cut off the last bits of each standing, which reverses the order of no two."""
        bits = results["standing"].to_numpy().view(np.int64) & _BIN_MASK
        bins = pl.Series(bits.view(np.float64), nan_to_null=True)
        return results.with_columns(**dict.fromkeys(self.binned, pl.lit(0.0)), standing=bins)

    def _dense_codes(self, results: pl.DataFrame) -> tuple[NDArray[np.intp], int]:
        """Return a small code that only rows with the same results share, and the codes' limit."""
        unfinished = (results["score"].is_null() | results["problem"].is_not_null()).to_numpy()
        scores = results["score"].fill_null(0).to_numpy().astype(np.intp)
        span = int(np.ptp(scores)) + 1
        # A finished interview's group and score fix its other results. The rest are hashed.
        codes = scores - scores.min() + results["group"].fill_null(0).to_numpy() * np.intp(span)
        count, others = int(codes.max()) + 1, np.flatnonzero(unfinished)
        if count > _MAX_DIRECT_CODES:
            count, others = 0, np.arange(len(codes))
        if len(others):
            dictionary = encode_by_hash(results[others].hash_rows())
            codes[others], count = dictionary.positions + count, count + len(dictionary.values)
        return codes, count
