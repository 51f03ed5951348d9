"""Optimal transfers against SciPy's general solvers, brute force and hand arithmetic."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from povcard.simulation.optimal import (
    PovertyGaps,
    allocate_by_group,
    allocate_by_household,
    allocate_under_cutoff,
)

GROUPS = 5
SEEDS = range(12)


def small_case(seed, alpha):
    """Lines, sizes and weights all differ; gaps tie; some households are in no group."""
    random = np.random.default_rng(seed)
    group = random.integers(-1, GROUPS, 30)
    line = random.choice([0.8, 1.0, 1.3], 30) if seed % 3 else np.ones(30)
    gap = np.maximum(line - (random.uniform(0, 1.2, 30) + 0.08 * group).round(1).clip(0), 0)
    size, weight = random.integers(1, 6, 30), random.uniform(1, 3, 30)
    sharing = size if seed % 2 else 1
    cost = weight * size / sharing
    gaps = PovertyGaps(gap * sharing, line * sharing, weight * size / 100, cost / 100, alpha)
    return gaps, group, random.uniform(0.05, 0.95) * gaps.cost @ gaps.gap


def loss(gaps, paid):
    return gaps.weight @ (np.maximum(gaps.gap - paid, 0) / gaps.line) ** gaps.alpha


def solved(gaps, member, budget, monotone=False):
    """The least poverty and its transfers; `member` is households by groups, 0 or 1."""
    (rows, groups), cost = member.shape, gaps.cost @ member
    rises = np.diff(np.eye(groups), axis=0) if monotone else np.zeros((1, groups))
    if gaps.alpha == 1:
        found = linprog(
            np.append(np.zeros(groups), gaps.weight / gaps.line),
            A_ub=np.block([[-member, -np.eye(rows)], [rises, np.zeros((len(rises), rows))]]),
            b_ub=np.append(-gaps.gap, np.zeros(len(rises))),
            A_eq=[np.append(cost, np.zeros(rows))],
            b_eq=[budget],
        )
    else:
        found = minimize(
            lambda t: loss(gaps, member @ t),
            np.full(groups, budget / cost.sum()),
            jac=lambda t: -2 * (gaps.gap_weight * np.maximum(gaps.gap - member @ t, 0)) @ member,
            method="SLSQP",
            bounds=[(0, None)] * groups,
            constraints=[
                {"type": "eq", "fun": lambda t: cost @ t - budget, "jac": lambda t: cost},
                {"type": "ineq", "fun": lambda t: -rises @ t, "jac": lambda t: -rises},
            ],
            options={"ftol": 1e-15, "maxiter": 2000},
        )
    assert found.success
    return found.fun, found.x[:groups]


@pytest.mark.parametrize("monotone", [False, True])
@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_transfers_by_group_equal_a_general_solver_and_spend_the_budget(seed, alpha, monotone):
    gaps, group, budget = small_case(seed, alpha)
    member = (group[:, None] == np.arange(GROUPS)).astype(float)
    transfers = allocate_by_group(gaps, group, GROUPS, monotone)(budget)
    least, theirs = solved(gaps, member, budget, monotone)
    assert loss(gaps, member @ transfers) == pytest.approx(least, rel=1e-9)
    assert gaps.cost @ member @ transfers == pytest.approx(budget, rel=1e-13)
    assert (transfers >= 0).all()
    if monotone:
        assert (np.diff(transfers) <= 1e-12).all()
    if alpha == 2:  # the gap has many optima
        assert transfers == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_perfect_targeting_equals_a_general_solver(seed, alpha):
    gaps, _, budget = small_case(seed, alpha)
    poor = gaps.take(gaps.gap > 0)
    paid = allocate_by_household(poor)(budget)
    least, _ = solved(poor, np.eye(len(paid)), budget)
    assert loss(poor, paid) == pytest.approx(least, rel=1e-8)
    assert poor.cost @ paid == pytest.approx(budget, rel=1e-13)


@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_cutoff_is_the_best_of_all(seed, alpha):
    gaps, rank, budget = small_case(seed, alpha)
    options = [(rank >= 0) & (rank <= last) for last in range(GROUPS)]
    least = min(loss(gaps, inside * budget / (gaps.cost @ inside)) for inside in options)
    paid = np.append(allocate_under_cutoff(gaps, rank, GROUPS)(budget), 0)[rank]
    assert loss(gaps, paid) == pytest.approx(least, rel=1e-12)
    assert gaps.cost @ paid == pytest.approx(budget)


@pytest.mark.parametrize(
    ("budget", "transfers"),
    [(0, [0, 0]), (40, [20, 0]), (100, [45, 5]), (200, [70, 30]), (260, [85, 45])],
)
def test_by_hand(budget, transfers):
    """Mean gaps of 60 and 20 are made equal; past 240, nobody is poor and all share the rest."""
    gap, ones = np.array([80.0, 40, 40, 0]), np.ones(4)
    plan = allocate_by_group(PovertyGaps(gap, 100 * ones, ones, ones, 2), np.array([0, 0, 1, 1]), 2)
    assert plan(budget) == pytest.approx(transfers)


@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize("share", [1e-12, 1e-6, 1 - 1e-9, 1, 5])
def test_extreme_budgets_and_empty_groups(alpha, share):
    gaps, group, _ = small_case(1, alpha)
    group = np.where(group == 2, -1, group)
    cost = np.bincount(group[group >= 0], gaps.cost[group >= 0], GROUPS)
    budget = share * sum(c * gaps.gap[group == g].max(initial=0) for g, c in enumerate(cost))
    assert cost @ allocate_by_group(gaps, group, GROUPS, True)(budget) == pytest.approx(
        budget, rel=1e-9
    )
