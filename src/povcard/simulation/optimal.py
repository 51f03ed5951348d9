"""Find the transfers that leave the least poverty: by group, by household, or under a cut-off.

Poverty is the sum of weight x ((gap - transfer) / line) ** alpha over those who are still poor. At
the optimum, one more unit of money lowers it equally wherever money goes. That common rate is the
Lagrange `multiplier` of the budget.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
from scipy.optimize import brentq

from povcard.stats.arrays import Bools, Floats, Ints, sums_by

Allocator = Callable[[float], Floats]  # It takes a budget, and gives the transfer of each group.
Assignment = tuple[Ints, int]  # The index of each household's group, and the number of groups.
NO_GROUP = -1  # The index for a household that can get nothing.
TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class PovertyGaps:
    """Each household's poverty gap and line, in units of the transfer that it would be paid."""

    gap: Floats  # The transfer that lifts it to the line, which is zero if it is not poor.
    line: Floats
    weight: Floats  # Its weight in the measure of poverty.
    cost: Floats  # What a transfer of one to it costs the budget.
    alpha: int  # 1 for the poverty gap, and 2 for its square.

    @property
    def gap_weight(self) -> Floats:
        """Return the coefficient of each household's `gap ** alpha` in the measure of poverty."""
        return self.weight / self.line**self.alpha

    def take(self, rows: Bools | Ints) -> "PovertyGaps":
        arrays = self.gap[rows], self.line[rows], self.weight[rows], self.cost[rows]
        return PovertyGaps(*arrays, self.alpha)


def allocate_by_group(
    gaps: PovertyGaps, group: Ints, count: int, monotone: bool = False
) -> Allocator:
    """Pay one transfer in each group. If `monotone`, none exceeds that of an earlier group."""
    known = group > NO_GROUP
    cost = sums_by(group[known], gaps.cost[known], count)
    rows = np.flatnonzero(known & (gaps.gap > 0))
    rows = rows[np.argsort(-gaps.gap[rows], kind="stable")]
    poor, their_group = gaps.take(rows), group[rows]

    @cache
    def demand(first: int, end: int) -> tuple[Floats, Floats]:
        inside = np.flatnonzero((their_group >= first) & (their_group < end))
        return _demand_curve(poor.take(inside), float(cost[first:end].sum()))

    def transfers_at(multiplier: float) -> Floats:
        starts: list[int] = []
        transfers: list[float] = []
        for last in range(count):
            first, transfer = last, np.interp(multiplier, *demand(last, last + 1))
            # Pool adjacent violators. A pool's transfer is no mean, so SciPy's routine won't do.
            while monotone and transfers and transfer > transfers[-1]:
                first, _ = starts.pop(), transfers.pop()
                transfer = np.interp(multiplier, *demand(first, last + 1))
            starts.append(first)
            transfers.append(float(transfer))
        return np.repeat(transfers, np.diff([*starts, count]))

    max_multiplier = max(float(demand(each, each + 1)[0][-1]) for each in range(count))
    return lambda budget: _spend_exactly(transfers_at, max_multiplier, cost, budget)


def _demand_curve(poor: PovertyGaps, cost: float) -> tuple[Floats, Floats]:
    """Return rising multipliers and a group's transfer at each, given its gaps in falling order."""
    if not len(poor.gap):
        return np.zeros(1), np.zeros(1)
    transfers, slope = np.append(poor.gap, 0), np.cumsum(poor.gap_weight) / cost
    if poor.alpha == 2:
        return np.append(0, np.cumsum(slope * -np.diff(transfers))), transfers
    return np.append(0, slope.repeat(2)), transfers.repeat(2)[:-1]  # This curve is a staircase.


def allocate_by_household(poor: PovertyGaps) -> Allocator:
    """Pay each of these poor households its own transfer, which is perfect targeting."""
    slope = poor.gap_weight / poor.cost

    def transfers_at(multiplier: float) -> Floats:
        if poor.alpha == 2:
            return np.maximum(poor.gap - multiplier / slope, 0)
        return poor.gap * (slope > multiplier)

    max_multiplier = float((slope * poor.gap ** (poor.alpha - 1)).max())
    return lambda budget: _spend_exactly(transfers_at, max_multiplier, poor.cost, budget)


def _spend_exactly(
    transfers_at: Callable[[float], Floats], upper: float, cost: Floats, budget: float
) -> Floats:
    """Find the multiplier, up to `upper`, that uses the budget. Any surplus is shared equally."""
    if budget <= 0 or not cost.any():
        return np.zeros(len(cost))
    full = transfers_at(0)
    if cost @ full <= budget * (1 + TOLERANCE):
        return np.asarray(full + max(budget - cost @ full, 0) / cost.sum())
    root = brentq(
        lambda x: float(cost @ transfers_at(x)) - budget, 0, 2 * upper, xtol=1e-300, maxiter=5000
    )
    # Spending jumps at a multiplier where many are tied, so take the right mix of its two sides.
    less, more = transfers_at(root * (1 + TOLERANCE)), transfers_at(root * (1 - TOLERANCE))
    mixed = less + (more - less) * (budget - cost @ less) / (cost @ (more - less) or np.inf)
    return np.maximum(mixed, 0)


def allocate_under_cutoff(gaps: PovertyGaps, rank: Ints, count: int) -> Allocator:
    """Pay one flat transfer to the first ranks, up to the cut-off that leaves the least poverty."""
    known = rank > NO_GROUP
    cost = np.cumsum(sums_by(rank[known], gaps.cost[known], count))
    rows = known & (gaps.gap > 0)
    poor, their_rank, alpha = gaps.take(rows), rank[rows], gaps.alpha
    moments = [poor.gap_weight * poor.gap ** (alpha - k) for k in range(alpha + 1)]
    before = np.cumsum(sums_by(their_rank, moments[0], count))  # The poverty under each cut-off.

    def allocate(budget: float) -> Floats:
        if budget <= 0 or not cost.any():
            return np.zeros(count)
        transfer = budget / np.where(cost > 0, cost, np.inf)
        # A wider cut-off pays less, so from some cut-off on a household is paid, and still poor.
        start = np.maximum(their_rank, np.searchsorted(cost, budget / poor.gap, side="right"))
        after = sum(
            comb(alpha, k) * (-transfer) ** k * np.cumsum(sums_by(start, moment, count + 1))[:-1]
            for k, moment in enumerate(moments)
        )
        gain = np.where(cost > 0, before - after, -np.inf)
        best = int(np.argmax(gain >= gain.max() - TOLERANCE * before[-1]))
        return np.where(np.arange(count) <= best, transfer[best], 0)

    return allocate
