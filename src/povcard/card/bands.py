"""Named bands of scores, such as wealth quintiles or the tiers of a programme."""

import math
from collections.abc import Sequence
from itertools import pairwise

from pydantic import Field

from povcard.card.model import Model, Wording, in_language
from povcard.card.scale import Scale
from povcard.card.values import Number
from povcard.core.errors import InputError


class Band(Model):
    """A named range of scores or, on a card that predicts welfare, of money."""

    name: Wording = Field(min_length=1)
    start: Number | None = Field(None, alias="from", description="The least value, included.")
    up_to: Number | None = Field(None, description="The greatest value, included.")

    @property
    def text(self) -> str:
        """Return the value of the `band` column, which is the name in its first language."""
        return in_language(self.name)


def band_starts(bands: Sequence[Band], scale: Scale) -> list[int]:
    """Return the lowest score of each band after the first, as a count of the scale's steps."""
    starts = [_start_between(lower, upper, scale) for lower, upper in pairwise(bands)]
    for band, (start, end) in zip(bands[1:], pairwise(starts), strict=False):
        if start >= end:
            raise InputError("card.band_out_of_order", name=band.text)
    return starts


def check_bands(bands: Sequence[Band], scale: Scale, score_range: tuple[float, float]) -> None:
    """Refuse bands that leave a possible score in none of them, or in two."""
    band_starts(bands, scale)
    if not bands:
        return
    first, last = bands[0], bands[-1]
    if first.start is not None and scale.score_at(first.start) > score_range[0]:
        raise InputError("card.bands_start_late", name=first.text, start=first.start)
    if last.up_to is not None and scale.score_at(last.up_to) < score_range[1]:
        raise InputError("card.bands_end_early", name=last.text, end=last.up_to)


def _start_between(lower: Band, upper: Band, scale: Scale) -> int:
    """Return where one band gives way to the next. Either band may say so, or both."""
    starts = set()
    for limit, is_end in ((lower.up_to, True), (upper.start, False)):
        if limit is not None:
            score = scale.score_at(limit)
            if not math.isfinite(score):
                raise InputError("card.money_not_positive", amount=limit)
            starts.add(scale.steps_up_to(score) + 1 if is_end else scale.steps_from(score))
    names = {"lower": lower.text, "upper": upper.text}
    if not starts:
        raise InputError("card.bands_without_limit", **names)
    if len(starts) > 1:
        raise InputError("card.bands_do_not_meet", end=lower.up_to, start=upper.start, **names)
    return starts.pop()
