"""Convert between a card's own scores and the integers on which the analysis works.

A score is counted in the steps of the card's scale, and negated if higher is poorer. So on every
card a lower count is poorer, and on a card that povcard builds the count is the score itself.
A step may be a billionth of a point, so nothing may loop over a range of counts.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.question import Lookup
from povcard.card.scale import Scale
from povcard.core.errors import InputError
from povcard.stats.arrays import Floats, Ints

OPEN_END = 2**61  # the count at an end that a term leaves open; any two still add up in 64 bits
_MAX_LOG = 700.0  # A greater log of welfare has no amount of money.
_MAX_DIGITS = 16


@dataclass(frozen=True)
class StepScale:
    """A card's scale, with the conversions to and from counts of steps."""

    scale: Scale

    @classmethod
    def of(cls, card: Card) -> "StepScale":
        return cls(card.scale)

    @property
    def sign(self) -> int:
        """1 if a lower score is poorer, and -1 if a higher one is."""
        return -1 if self.scale.higher_is_poorer else 1

    @property
    def is_points(self) -> bool:
        """Whether scores and cut-offs are whole points, which are all round already."""
        return self.scale.whole and not self.scale.predicts

    def poorest(self, points: Iterable[float]) -> float:
        """Return the fewest of these points, or the most if higher is poorer."""
        return max(points) if self.scale.higher_is_poorer else min(points)

    def steps_of(self, scores: Floats | Ints) -> Ints:
        """Count the steps of scores that the card can give, such as the scorer's."""
        counts = np.rint(self.sign * 10.0**self.scale.decimals * scores)
        steps: Ints = counts.clip(-OPEN_END, OPEN_END).astype(int)
        return steps

    def score_of(self, steps: int) -> float:
        """Return the score that a count stands for."""
        return self.scale.score_of(self.sign * int(steps))

    def limit_of(self, steps: int) -> float:
        """Return a count in the units of the cut-off, which are money on a card that predicts."""
        score = self.score_of(steps)
        if self.scale.predicts == "log_welfare":
            score = min(max(score, -_MAX_LOG), _MAX_LOG)
        return self.scale.limit_at(score)

    def span(self, group_card: GroupCard) -> tuple[int, int]:
        """Return the poorest and the richest possible count. An open end is `OPEN_END` away."""
        poorest, richest = sorted(self.steps_of(np.array(group_card.score_range)).tolist())
        return poorest, richest

    def last_eligible(self, cutoff: float) -> int:
        """Return the highest count that a cut-off admits, as the scorer decides it."""
        if self.scale.predicts == "log_welfare" and cutoff <= 0:
            return -OPEN_END
        above = self.scale.first_steps_above(cutoff)
        return _within_ends(-above if self.scale.higher_is_poorer else above - 1)

    def cutoff_between(self, last: int, following: int) -> float:
        """Return the roundest cut-off that admits the count `last`, but not `following`."""
        if self.is_points:
            return self.score_of(last)
        ends = self.limit_of(last), self.limit_of(following)
        middle, top = sum(ends) / 2, math.floor(math.log10(max(map(abs, ends)) or 1)) + 1
        for exponent in range(top, top - _MAX_DIGITS, -1):
            for unit in (10.0**exponent, 10.0**exponent / 2):
                under = math.floor(middle / unit)
                for count in sorted((under, under + 1), key=lambda n: abs(n * unit - middle)):
                    cutoff = round(count * unit, 1 - exponent)
                    if last <= self.last_eligible(cutoff) < following:
                        return int(cutoff) if cutoff.is_integer() else cutoff
        raise InputError("methods.score_too_extreme", score=self.score_of(last))

    def likelihoods(self, lookup: Lookup, steps: Ints) -> Floats:
        """Return the likelihood at each count, as the scorer looks it up."""
        starts = [_within_ends(self.scale.steps_from(each)) for each in lookup.scores[1:]]
        rows = np.searchsorted(np.array(starts, int), self.sign * steps, side="right")
        return np.array(lookup.likelihoods).take(rows)


def _within_ends(steps: int) -> int:
    return min(max(steps, -OPEN_END), OPEN_END)
