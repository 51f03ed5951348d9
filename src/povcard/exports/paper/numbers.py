"""Numbers as the printed card gives them: to the decimals that a pocket calculator can keep."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal

from povcard.card.card import Card
from povcard.card.group_keys import cutoffs_of
from povcard.card.scale import Scale, scale_of
from povcard.exports.phrases import Phrases

_DIGITS = 7  # of a score with terms; a pocket calculator shows 8
_MIN_DECIMALS, _MAX_EXACT_DECIMALS = 2, 7
_COEFFICIENT_DIGITS = 9


@dataclass(frozen=True)
class PrintedScale:
    """A card's scale on paper, where scores may have fewer decimals than `scale` gives them."""

    scale: Scale
    decimals: int
    say: Phrases

    @property
    def is_rounded(self) -> bool:
        """Whether a score on paper may differ from the card's in its last decimals."""
        return self.decimals < self.scale.decimals

    @property
    def is_grouped(self) -> bool:
        """Whether points have a mark between thousands. Plain whole points have none."""
        return not self.scale.whole or bool(self.scale.predicts)

    def number(self, number: float | Decimal, grouped: bool = True) -> str:
        """Write a number in the language's marks, with no exponent and no needless decimals."""
        marks = {",": self.say("thousands_mark"), ".": self.say("decimal_mark")}
        text = format((Decimal(str(number)) + 0).normalize(), ",f" if grouped else "f")
        return text.translate(str.maketrans(marks))

    def points(self, points: float) -> str:
        """Write points, rounded to the decimals of the paper."""
        return self.number(round(points, self.decimals), self.is_grouped)

    def coefficient(self, coefficient: float) -> str:
        """Write a coefficient, without the digits that cannot show in a score on paper."""
        return self.number(Decimal(f"{coefficient:.{_COEFFICIENT_DIGITS}g}"))

    def span(self, start: float | Decimal, end: float | Decimal) -> str:
        """Write a range with both ends included. After a minus sign, a dash would mislead."""
        low, high = self.number(start), self.number(end)
        if start == end:
            return low
        return f"{low}\u2013{high}" if start >= 0 else self.say("between", low=low, high=high)

    def score_of(self, steps: int) -> Decimal:
        """Return the score that a count of the paper's steps stands for."""
        return Decimal(steps).scaleb(-self.decimals)

    def score(self, steps: int) -> str:
        """Write a score that is given as a count of the paper's steps."""
        return self.number(self.score_of(steps))

    def first_from(self, steps: int) -> int:
        """Return the paper's lowest score that reaches one of the card's, each in its own steps."""
        size: int = 10 ** (self.scale.decimals - self.decimals)
        return -(-steps // size)

    def margin(self, boxes: int) -> str:
        """Write the most by which rounding can move the sum of so many boxes past a limit."""
        error = (Decimal(boxes) / 2 + 1).scaleb(-self.decimals)
        return self.number(Context(prec=1, rounding=ROUND_CEILING).create_decimal(error))


def printed_decimals(card: Card) -> int:
    """Return the decimals of a score on paper, which keep the publisher's points if they can."""
    fixed = [each.constant for each in card.group_cards]
    fixed += [points for each in card.questions for points in each.possible_points]
    published = scale_of((), fixed, False, None).decimals
    if not any(each.is_term for each in card.questions) and published <= _MAX_EXACT_DECIMALS:
        return published
    scale = card.scale
    cutoffs = [scale.score_at(each) for each in cutoffs_of(card)]
    digits = len(str(math.floor(max(map(abs, [*fixed, *cutoffs])))))
    exact = published if published <= _MAX_EXACT_DECIMALS else 0
    return min(max(_DIGITS - digits, _MIN_DECIMALS, exact), scale.decimals - 1)
