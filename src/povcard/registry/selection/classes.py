"""Group households with the same results into classes, which are counted and ranked as one."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from povcard.io.dictionary import encode_by_hash
from povcard.stats.arrays import distinct_of

_MAX_DIRECT_CODES = 100_000  # With more than this, all the results are hashed.


class ResultClasses:
    """A numbering of distinct results. `table` has a row for each class.

    With `whole` scores the table stays small. A formula gives most households a score of their
    own, so then each chunk has new classes, and several classes may have the same results.
    """

    def __init__(self, whole: bool) -> None:
        self.table, self.are_shared = pl.DataFrame(), whole
        self._numbers: dict[tuple[object, ...], int] = {}

    def encode(self, results: pl.DataFrame) -> NDArray[np.uint32]:
        """Return the class of each household, adding any new ones to the table."""
        if not self.are_shared:
            return self._add_all(results)
        examples, places = distinct_of(*self._dense_codes(results))
        found = results[examples]
        distinct = found.rows()
        new = {row: at for at, row in enumerate(distinct) if row not in self._numbers}
        if new:
            self._numbers |= {row: number for number, row in enumerate(new, len(self._numbers))}
            rows = found[list(new.values())]
            self.table = pl.concat([self.table, rows], how="diagonal", rechunk=True)
        return np.array([self._numbers[row] for row in distinct], np.uint32).take(places)

    def _add_all(self, results: pl.DataFrame) -> NDArray[np.uint32]:
        # The group and the score fix the other results of a household that has no problem.
        hashes = results["group", "score", "problem"].hash_rows().to_numpy()
        _, places = np.unique(hashes, return_inverse=True)
        examples = np.empty(places.max() + 1, np.intp)
        examples[places] = np.arange(len(places))
        first = self.table.height
        self.table = pl.concat([self.table, results[examples]], how="diagonal")
        return (first + places).astype(np.uint32)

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
