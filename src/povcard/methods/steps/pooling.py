"""Collapse households with the same answers into one row, which makes regressions far smaller."""

from dataclasses import dataclass

import numpy as np

from povcard.stats.arrays import Floats, Ints, distinct_of, sums_by


@dataclass(frozen=True, eq=False)
class AnswerPatterns:
    """A partition of the households by their pattern of answers so far."""

    of: Ints  # each household's pattern
    examples: Ints  # one household with each pattern

    @classmethod
    def one(cls, households: int) -> "AnswerPatterns":
        return cls(np.zeros(households, np.intp), np.zeros(1, np.intp))

    def split(self, answers: Ints, count: int) -> "AnswerPatterns":
        """Divide each pattern by the answers to one more question, which has `count` answers."""
        examples, of = distinct_of(self.of * count + answers, len(self.examples) * count)
        return AnswerPatterns(of, examples)

    def sums(self, values: Floats) -> Floats:
        return sums_by(self.of, values)
