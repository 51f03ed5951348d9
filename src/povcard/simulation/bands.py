"""A card's scores as ranks and bands, poorest first, across all of its groups."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.methods.steps.cutoffs import all_cutoffs
from povcard.methods.steps.totals import Totals, full_totals
from povcard.simulation.optimal import NOBODY
from povcard.stats.arrays import Ints
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class Ranking:
    """By the full interview. Ranks and bands use no welfare, but for that in a card's look-up."""

    totals: Totals
    rank: Ints  # by household; NOBODY if unscored
    band_of: Ints  # by rank
    highest: Ints  # ranks by sheets: the highest score of that rank or an earlier one

    @property
    def ranks(self) -> int:
        return len(self.band_of)

    @property
    def bands(self) -> int:
        return int(self.band_of[-1]) + 1

    @property
    def band(self) -> Ints:
        return np.where(self.rank > NOBODY, self.band_of[self.rank], NOBODY)


def ranking_of(card: Card, survey: Survey, bands: int) -> Ranking:
    """Bands hold about equal shares of the scored. A score is never split, so they may be fewer."""
    totals = full_totals(card, survey)
    if not totals.scored.any():
        raise InputError(
            f"{survey.table.name}: none of its {len(survey):,} households has an accepted answer "
            "to every question of the card. Run povcard score to see the reasons."
        )
    options = all_cutoffs(card, totals, survey.poor, survey.design_for().weight)
    rank = np.where(totals.scored, options.first_admitting(totals) - 1, NOBODY)
    middles = (options.share[:-1] + options.share[1:]) / (2 * options.share[-1])
    band_of = np.unique(np.floor((middles * bands).round(9)), return_inverse=True)[1]
    return Ranking(totals, rank, band_of, options.scores[1:])
