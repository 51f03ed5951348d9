"""Move a card's bands to its new points, so that each keeps its share of the population."""

import math
from dataclasses import dataclass

import numpy as np

from povcard.building.refit.coding import group_scores
from povcard.building.refit.edits import unfitted
from povcard.card.bands import Band, band_starts
from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.card.groups import GroupCard
from povcard.card.scale import Scale
from povcard.io.cells import stored_value
from povcard.methods.steps.totals import Totals, full_totals
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class BandShares:
    """One group's bands, and where each gives way to the next in the population."""

    bands: tuple[Band, ...]
    below: Floats  # the share with a lower score than each band after the first
    at_cutoff: int | None  # which of those limits is also the cut-off, and is to stay so


def band_shares(card: Card, survey: Survey, follow_cutoff: bool) -> list[BandShares]:
    """Measure the bands of each group on the card's points as they stand."""
    plain, scale, found = unfitted(card), card.scale, []
    totals = full_totals(plain, survey)
    for index, each in enumerate(card.group_cards):
        seen, below = _distribution(plain, totals, index, survey)
        starts = band_starts(each.bands, scale)
        edge = scale.first_steps_above(each.cutoff) if each.cutoff is not None else None
        at_cutoff = starts.index(edge) if follow_cutoff and edge in starts else None
        found.append(BandShares(each.bands, below[np.searchsorted(seen, starts)], at_cutoff))
    return found


def with_bands(card: Card, shares: list[BandShares], totals: Totals, survey: Survey) -> Card:
    """Give a card with new points and a cut-off the limits that come nearest to the old shares."""
    scale, by_group = card.scale, []
    for index, (each, old) in enumerate(zip(card.group_cards, shares, strict=True)):
        seen, below = _distribution(card, totals, index, survey)
        nearest = np.abs(below - old.below[:, None]).argmin(axis=1)
        starts = np.append(seen[0], seen + 1)[nearest]
        if old.at_cutoff is not None and each.cutoff is not None:
            starts[old.at_cutoff] = scale.first_steps_above(each.cutoff)
        # Even a band that no household falls in needs a score of its own.
        order = np.arange(len(starts))
        starts = np.maximum.accumulate(starts - order) + order
        by_group.append(_with_limits(old.bands, starts.tolist(), each, scale))
    return with_group_keys(card, bands=by_group)


def _distribution(card: Card, totals: Totals, index: int, survey: Survey) -> tuple[Ints, Floats]:
    """Return a group's distinct scores, in steps, and the share under each and then under none."""
    steps = np.round(group_scores(card, totals, index) * 10**card.scale.decimals).astype(int)
    seen, position = np.unique(steps, return_inverse=True)
    mass = sums_by(position, survey.design_for().weight[totals.group_index == index])
    return seen, np.append(0, np.cumsum(mass)) / (mass.sum() or 1)


def _with_limits(
    bands: tuple[Band, ...], starts: list[int], group_card: GroupCard, scale: Scale
) -> tuple[Band, ...]:
    """Write the new limits in the keys that each band used. The outer ends only ever widen."""
    lowest, highest = group_card.score_range
    firsts = [min(bands[0].start or 0, lowest), *map(scale.score_of, starts)]
    lasts = [*(scale.score_of(each - 1) for each in starts), max(bands[-1].up_to or 0, highest)]

    def limit(old: float | None, new: float) -> object:
        return stored_value(new) if old is not None and math.isfinite(new) else None

    return tuple(
        band.model_copy(update={"start": limit(band.start, low), "up_to": limit(band.up_to, high)})
        for band, low, high in zip(bands, firsts, lasts, strict=True)
    )
