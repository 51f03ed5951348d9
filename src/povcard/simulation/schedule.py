"""The delivered card's transfers, learnt on the whole survey: what a ministry would publish."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from povcard.card.labels import answer_label
from povcard.simulation.bands import Ranking
from povcard.simulation.optimal import Plan, under_best_cutoff
from povcard.simulation.population import Population
from povcard.simulation.schemes import falling, learnt
from povcard.simulation.trials import Trial
from povcard.stats.arrays import Floats, Ints
from povcard.stats.disclosure import MIN_HOUSEHOLDS


@dataclass(frozen=True)
class Payment:
    """A range of one group's scores, both ends included."""

    group: str | None
    score_from: int
    score_to: int
    transfer: float
    households: float
    people: float
    cost: float
    poverty_rate: float | None  # hidden where the survey has too few such households


@dataclass(frozen=True, eq=False)
class Scheduler:
    population: Population
    whole: Trial
    ranking: Ranking

    def optimal(self, money: float) -> tuple[Payment, ...]:
        return tuple(self._payments(self._by_band(money)[self.ranking.band_of]))

    def flat(self, money: float) -> tuple[Payment, ...]:
        return tuple(self._payments(self._by_rank(money)))

    @cached_property
    def _by_band(self) -> Plan:
        return learnt(falling, self.population, self.whole, self.ranking.band, self.ranking.bands)

    @cached_property
    def _by_rank(self) -> Plan:
        ranking = self.ranking
        return learnt(under_best_cutoff, self.population, self.whole, ranking.rank, ranking.ranks)

    def _payments(self, by_rank: Floats) -> Iterator[Payment]:
        """Every possible score has one row. Neighbours with one transfer share it."""
        ends: Ints = np.append(np.flatnonzero(np.diff(by_rank)), len(by_rank) - 1)
        for index, sheet in enumerate(self.whole.card.sheets):
            low, most = sheet.score_range
            highs = [*self.ranking.highest[ends[:-1], index].tolist(), most]
            for high, transfer in zip(highs, by_rank[ends].tolist(), strict=True):
                if high >= low:
                    yield self._payment(index, low, high, transfer)
                    low = high + 1

    def _payment(self, sheet: int, low: int, high: int, transfer: float) -> Payment:
        totals, population, needs = self.ranking.totals, self.population, self.population.needs
        rows = (totals.sheet == sheet) & (totals.score >= low) & (totals.score <= high)
        rate = None
        if rows.sum() >= MIN_HOUSEHOLDS:
            rate = float(np.average(needs.need[rows] > 0, weights=needs.weight[rows]))
        by = self.whole.card.group_question
        group = answer_label(by, by.answers[sheet]) if by else None
        counts = (population.households, population.people, needs.cost * transfer)
        households, people, cost = (float(each[rows].sum()) for each in counts)
        return Payment(group, low, high, transfer, households, people, cost, rate)
