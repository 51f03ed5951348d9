"""Households that give the same answers are one row of a regression, so it has far fewer."""

from dataclasses import dataclass

import numpy as np

from povcard.stats.arrays import Floats, Ints, distinct_of, sums_by


@dataclass(frozen=True, eq=False)
class Pools:
    of: Ints  # by household
    examples: Ints  # one household of each pool

    @classmethod
    def one(cls, households: int) -> "Pools":
        return cls(np.zeros(households, np.intp), np.zeros(1, np.intp))

    def split(self, answers: Ints, count: int) -> "Pools":
        examples, of = distinct_of(self.of * count + answers, len(self.examples) * count)
        return Pools(of, examples)

    def sums(self, values: Floats) -> Floats:
        return sums_by(self.of, values)
