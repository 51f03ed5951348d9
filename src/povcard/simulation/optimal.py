"""The transfers that leave the least poverty: by group, by household, or flat under a cut-off.

Poverty is the sum of weight x ((need - transfer) / span) ** power over those still in need. At
the optimum one more unit of money lowers it equally wherever money goes. That rate is the `level`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
from scipy.optimize import brentq

from povcard.stats.arrays import Bools, Floats, Ints, sums_by

Plan = Callable[[float], Floats]  # from a budget to the transfer of each group
NOBODY = -1  # the group of a household that can get nothing
HAIR = 1e-12


@dataclass(frozen=True, eq=False)
class Needs:
    """Households, with money measured as the transfer that each would be given."""

    need: Floats  # the transfer that lifts it to the line; zero if it is not poor
    span: Floats  # the transfer that is worth its whole line
    weight: Floats  # in the measure of poverty
    cost: Floats  # to the budget, of a transfer of one
    power: int  # 1 for the poverty gap, 2 for its square

    @property
    def worth(self) -> Floats:
        return self.weight / self.span**self.power

    def take(self, rows: Bools | Ints) -> "Needs":
        arrays = (self.need, self.span, self.weight, self.cost)
        need, span, weight, cost = (each[rows] for each in arrays)
        return Needs(need, span, weight, cost, self.power)


def by_group(needs: Needs, group: Ints, count: int, falling: bool = False) -> Plan:
    """One transfer for each group; if `falling`, none greater than that of an earlier group."""
    known = group > NOBODY
    cost = sums_by(group[known], needs.cost[known], count)
    rows = np.flatnonzero(known & (needs.need > 0))
    rows = rows[np.argsort(-needs.need[rows], kind="stable")]
    poor, their_group = needs.take(rows), group[rows]

    @cache
    def demand(first: int, end: int) -> tuple[Floats, Floats]:
        inside = np.flatnonzero((their_group >= first) & (their_group < end))
        return _demand(poor.take(inside), float(cost[first:end].sum()))

    def at_level(level: float) -> Floats:
        starts: list[int] = []
        transfers: list[float] = []
        for last in range(count):
            first, transfer = last, np.interp(level, *demand(last, last + 1))
            while falling and transfers and transfer > transfers[-1]:  # pool adjacent violators
                first, _ = starts.pop(), transfers.pop()
                transfer = np.interp(level, *demand(first, last + 1))
            starts.append(first)
            transfers.append(float(transfer))
        return np.repeat(transfers, np.diff([*starts, count]))

    top = max(float(demand(each, each + 1)[0][-1]) for each in range(count))
    return lambda budget: _spent_exactly(at_level, top, cost, budget)


def _demand(poor: Needs, cost: float) -> tuple[Floats, Floats]:
    """Rising levels, and the transfer that a group takes at each. The neediest stand first."""
    if not len(poor.need):
        return np.zeros(1), np.zeros(1)
    transfers, worth = np.append(poor.need, 0), np.cumsum(poor.worth) / cost
    if poor.power == 2:
        return np.append(0, np.cumsum(worth * -np.diff(transfers))), transfers
    return np.append(0, worth.repeat(2)), transfers.repeat(2)[:-1]  # a staircase


def by_household(needs: Needs) -> Plan:
    """Perfect targeting: the group is the household, and all of them are poor."""
    rate = needs.worth / needs.cost

    def at_level(level: float) -> Floats:
        if needs.power == 2:
            return np.maximum(needs.need - level / rate, 0)
        return needs.need * (rate > level)

    top = float((rate * needs.need ** (needs.power - 1)).max())
    return lambda budget: _spent_exactly(at_level, top, needs.cost, budget)


def _spent_exactly(at_level: Plan, top: float, cost: Floats, budget: float) -> Floats:
    """Find the level that uses the budget. What is left when nobody is poor is shared equally."""
    if budget <= 0 or not cost.any():
        return np.zeros(len(cost))
    most = at_level(0)
    if cost @ most <= budget * (1 + HAIR):
        equally: Floats = most + max(budget - cost @ most, 0) / cost.sum()
        return equally
    level = brentq(
        lambda level: float(cost @ at_level(level)) - budget, 0, 2 * top, xtol=1e-300, maxiter=5000
    )
    # Spending jumps at the level where many are tied, so take the right mix of its two sides.
    less, more = at_level(level * (1 + HAIR)), at_level(level * (1 - HAIR))
    mixed = less + (more - less) * (budget - cost @ less) / (cost @ (more - less) or np.inf)
    return np.maximum(mixed, 0)


def under_best_cutoff(needs: Needs, rank: Ints, count: int) -> Plan:
    """One transfer for the first ranks, as many of them as leaves the least poverty."""
    known = rank > NOBODY
    cost = np.cumsum(sums_by(rank[known], needs.cost[known], count))
    rows = known & (needs.need > 0)
    poor, their_rank, power = needs.take(rows), rank[rows], needs.power
    moments = [poor.worth * poor.need ** (power - k) for k in range(power + 1)]
    at_stake = np.cumsum(sums_by(their_rank, moments[0], count))

    def plan(budget: float) -> Floats:
        if budget <= 0 or not cost.any():
            return np.zeros(count)
        transfer = budget / np.where(cost > 0, cost, np.inf)
        # A wider cut-off pays less, so from some cut-off on a household is paid, and still poor.
        short = np.maximum(their_rank, np.searchsorted(cost, budget / poor.need, side="right"))
        left = sum(
            comb(power, k) * (-transfer) ** k * np.cumsum(sums_by(short, moment, count + 1))[:-1]
            for k, moment in enumerate(moments)
        )
        gain = np.where(cost > 0, at_stake - left, -np.inf)
        best = int(np.argmax(gain >= gain.max() - HAIR * at_stake[-1]))
        return np.where(np.arange(count) <= best, transfer[best], 0)

    return plan
