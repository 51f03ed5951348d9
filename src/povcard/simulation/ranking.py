"""Turn a card's scores into ranks and bands, poorest first, across all of its groups."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.methods.steps.cutoffs import Cutoffs, all_cutoffs
from povcard.methods.steps.totals import Totals, full_totals
from povcard.simulation.optimal import NO_GROUP, Assignment
from povcard.stats.arrays import Ints
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class ScoreRanking:
    """The households' order by the full interview. It uses no welfare beyond the card's look-up."""

    totals: Totals
    ranks: Assignment
    bands: Assignment
    band_of_rank: Ints
    cutoffs: Cutoffs  # Each rank is admitted by the row after its own.


def rank_households(card: Card, survey: Survey, bands: int) -> ScoreRanking:
    """Rank the households, and cut them into at most `bands` bands that never split a score."""
    totals = full_totals(card, survey)
    if not totals.scored.any():
        raise InputError("simulation.nobody_scored", name=survey.table.name, n=len(survey))
    cutoffs = all_cutoffs(card, totals, survey.poor, survey.design_for().weight)
    rank = np.where(totals.scored, cutoffs.first_admitting(totals) - 1, NO_GROUP)
    midpoints = (cutoffs.share[:-1] + cutoffs.share[1:]) / (2 * cutoffs.share[-1])
    band_of_rank = np.unique(np.floor((midpoints * bands).round(9)), return_inverse=True)[1]
    band = np.where(rank > NO_GROUP, band_of_rank[rank], NO_GROUP)
    assignments = (rank, len(band_of_rank)), (band, int(band_of_rank[-1]) + 1)
    return ScoreRanking(totals, *assignments, band_of_rank, cutoffs)
