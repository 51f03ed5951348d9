"""The scale of a card's scores: their decimals, their direction and what they predict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from povcard.card.question import Question
from povcard.core.limits import MAX_WHOLE_POINTS

Predicts = Literal["welfare", "log_welfare"]

# Engines differ in the last digits of a sum, so a score keeps only digits that they all share.
_MAX_DIGITS, _MIN_DECIMALS, _MAX_DECIMALS = 12, 6, 9
_TYPICAL_NUMBER = 100  # stands for a term's unknown size


@dataclass(frozen=True)
class Scale:
    """The scores that a card can give, which are all whole multiples of one step.

    Attributes:
        decimals: The decimals of a score. A step is 1 in the last of them.
        max_decimals: The most decimals that scores of this size keep.
        whole: Whether scores are integers, which need no rounding.
        higher_is_poorer: Whether a higher score means a poorer household.
        predicts: What a score predicts, if the cut-off and the bands are in money.
    """

    decimals: int = 0
    max_decimals: int = _MAX_DECIMALS
    whole: bool = True
    higher_is_poorer: bool = False
    predicts: Predicts | None = None

    def score_at(self, limit: float) -> float:
        """Return the score at a cut-off or at a band's end, either of which may be in money."""
        if self.predicts != "log_welfare":
            return limit
        return math.log(limit) if limit > 0 else -math.inf

    def limit_at(self, score: float) -> float:
        """Return a score in the units of the cut-off and the bands."""
        return math.exp(score) if self.predicts == "log_welfare" else score

    def steps_up_to(self, score: float) -> int:
        """Return the highest possible score at or under this one, as a count of steps."""
        tolerance = Decimal("0.5").scaleb(-self.max_decimals)
        return math.floor((Decimal(str(score)) + tolerance).scaleb(self.decimals))

    def steps_from(self, score: float) -> int:
        """Return the lowest possible score at or over this one, as a count of steps."""
        return -self.steps_up_to(-score)

    def score_of(self, steps: int) -> float:
        """Return the score that a count of steps stands for."""
        return steps if self.whole else steps / 10.0**self.decimals

    def lower_edge(self, steps: int) -> float:
        """Return a number that this score reaches, and no lower score does, in any engine."""
        return steps if self.whole else (steps - 0.5) / 10.0**self.decimals

    def upper_edge(self, steps: int) -> float:
        """Return a number that this score does not pass, and every higher score does."""
        return steps if self.whole else self.lower_edge(steps + 1)

    def first_steps_above(self, cutoff: float) -> int:
        """Return the lowest score on the upper side of a cut-off, as a count of steps.

        That side is eligible only if higher is poorer. A score at the cut-off is always eligible.
        """
        score = self.score_at(cutoff)
        return self.steps_from(score) if self.higher_is_poorer else self.steps_up_to(score) + 1


def scale_of(
    questions: Sequence[Question],
    constants: Sequence[float],
    higher_is_poorer: bool,
    predicts: Predicts | None,
) -> Scale:
    """Return the scale of a card that has these questions and constants."""
    points = [*constants, *(each for question in questions for each in question.possible_points)]
    slopes = [each.coefficient for each in questions if each.coefficient is not None]
    if not slopes and all(isinstance(e, int) and abs(e) <= MAX_WHOLE_POINTS for e in points):
        return Scale(higher_is_poorer=higher_is_poorer, predicts=predicts)
    size = max(map(abs, [1, *points, *(each * _TYPICAL_NUMBER for each in slopes)]))
    most = min(max(_MAX_DIGITS - len(str(int(size))), _MIN_DECIMALS), _MAX_DECIMALS)
    needed = most if slopes else max(map(_count_decimals, points))
    return Scale(min(needed, most), most, False, higher_is_poorer, predicts)


def _count_decimals(number: float) -> int:
    return max(0, -int(Decimal(str(number)).as_tuple().exponent))
