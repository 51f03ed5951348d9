"""The transfer for each range of scores, fitted on the whole survey for a ministry to publish."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from povcard.card.labels import answer_label
from povcard.methods.steps.step_scale import OPEN_END
from povcard.simulation.optimal import allocate_under_cutoff
from povcard.simulation.population import Population
from povcard.simulation.ranking import ScoreRanking
from povcard.simulation.schemes import allocate_by_band, fit_allocator
from povcard.simulation.splits import TrainTestSplit
from povcard.stats.arrays import Floats, Ints
from povcard.stats.disclosure import MIN_HOUSEHOLDS


@dataclass(frozen=True)
class ScheduleRow:
    """The transfer for a range of one group's scores, with both ends included.

    The ends are in money if the card predicts welfare. Unless the card has whole points, the first
    and the last range have an open end, which is None.
    """

    group: str | None
    score_from: float | None
    score_to: float | None
    transfer: float
    households: float
    people: float
    cost: float
    poverty_rate: float | None  # It is withheld where the survey has too few such households.


class TransferScheduler:
    """The maker of a card's schedules of transfers, for any amount of money."""

    def __init__(
        self, population: Population, whole: TrainTestSplit, ranking: ScoreRanking
    ) -> None:
        self.population, self.card, self.ranking = population, whole.card, ranking
        self._by_band = fit_allocator(allocate_by_band, population, whole, ranking.bands)
        self._by_rank = fit_allocator(allocate_under_cutoff, population, whole, ranking.ranks)

    def optimal(self, money: float) -> tuple[ScheduleRow, ...]:
        """Return the schedule that pays each band of scores its optimal transfer."""
        return tuple(self._rows(self._by_band(money)[self.ranking.band_of_rank]))

    def flat(self, money: float) -> tuple[ScheduleRow, ...]:
        """Return the schedule that pays one transfer under the best cut-off."""
        return tuple(self._rows(self._by_rank(money)))

    def _rows(self, by_rank: Floats) -> Iterator[ScheduleRow]:
        """Cover every possible score once. Neighbouring scores with one transfer share a row."""
        ends: Ints = np.append(np.flatnonzero(np.diff(by_rank)), len(by_rank) - 1)
        options, scale = self.ranking.cutoffs, self.ranking.cutoffs.scale
        cutoffs = [options.cutoffs_at(rank + 1) for rank in ends[:-1].tolist()]
        for index, group in enumerate(self.card.group_cards):
            low, richest = scale.span(group) if scale.is_points else (-OPEN_END, OPEN_END)
            limits = [*(each[index] for each in cutoffs), None]
            for limit, transfer in zip(limits, by_rank[ends].tolist(), strict=True):
                high = richest if limit is None else scale.last_eligible(limit)
                if high >= low:
                    yield self._row(index, low, high, limit, transfer)
                    low = high + 1

    def _row(
        self, group: int, low: int, high: int, cutoff: float | None, transfer: float
    ) -> ScheduleRow:
        """Describe the counts of steps from `low` to `high`, which `cutoff` is the end of."""
        totals, population, gaps = self.ranking.totals, self.population, self.population.gaps
        rows = (totals.group_index == group) & (totals.score >= low) & (totals.score <= high)
        scale = self.ranking.cutoffs.scale
        poorest, richest = (None if abs(e) == OPEN_END else scale.limit_of(e) for e in (low, high))
        start, end = (poorest, richest if cutoff is None else cutoff)[:: scale.sign]
        rate = None
        if rows.sum() >= MIN_HOUSEHOLDS:
            rate = float(np.average(gaps.gap[rows] > 0, weights=gaps.weight[rows]))
        name = answer_label(by, by.answers[group]) if (by := self.card.group_question) else None
        counts = (population.households, population.people, gaps.cost * transfer)
        households, people, cost = (float(each[rows].sum()) for each in counts)
        return ScheduleRow(name, start, end, transfer, households, people, cost, rate)
