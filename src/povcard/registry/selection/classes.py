"""Households with the same results, which a selection counts and ranks as one."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from povcard.io.dictionary import by_hash
from povcard.stats.arrays import distinct_of

_MAX_KINDS = 100_000  # that may index a table


class Classes:
    """Numbers the distinct results as they come. There are few, however many the households."""

    def __init__(self) -> None:
        self.table = pl.DataFrame()
        self._numbers: dict[tuple[object, ...], int] = {}

    def number(self, results: pl.DataFrame) -> NDArray[np.uint32]:
        examples, places = distinct_of(*self._kinds(results))
        found = results[examples]
        distinct = found.rows()
        new = {row: at for at, row in enumerate(distinct) if row not in self._numbers}
        if new:
            self._numbers |= {row: number for number, row in enumerate(new, len(self._numbers))}
            rows = found[list(new.values())]
            self.table = pl.concat([self.table, rows], how="diagonal", rechunk=True)
        return np.array([self._numbers[row] for row in distinct], np.uint32).take(places)

    def _kinds(self, results: pl.DataFrame) -> tuple[NDArray[np.intp], int]:
        """A small number that only rows with the same results share, and how many there are."""
        unfinished = (results["score"].is_null() | results["problem"].is_not_null()).to_numpy()
        scores = results["score"].fill_null(0).to_numpy().astype(np.intp)
        span = int(np.ptp(scores)) + 1
        # A finished interview's sheet and score fix its other results. The rest are hashed.
        kinds = scores - scores.min() + results["sheet"].fill_null(0).to_numpy() * np.intp(span)
        count, others = int(kinds.max()) + 1, np.flatnonzero(unfinished)
        if count > _MAX_KINDS:
            count, others = 0, np.arange(len(kinds))
        if len(others):
            dictionary = by_hash(results[others].hash_rows())
            kinds[others], count = dictionary.positions + count, count + len(dictionary.values)
        return kinds, count
