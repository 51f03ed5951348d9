"""Optimal transfers against SciPy's general solvers, brute force and hand arithmetic."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from povcard.simulation.optimal import Needs, by_group, by_household, under_best_cutoff

GROUPS = 5
SEEDS = range(12)


def small_case(seed, power):
    """Lines, sizes and weights all differ; needs tie; some households are in no group."""
    random = np.random.default_rng(seed)
    group = random.integers(-1, GROUPS, 30)
    line = random.choice([0.8, 1.0, 1.3], 30) if seed % 3 else np.ones(30)
    need = np.maximum(line - (random.uniform(0, 1.2, 30) + 0.08 * group).round(1).clip(0), 0)
    size, weight = random.integers(1, 6, 30), random.uniform(1, 3, 30)
    sharing = size if seed % 2 else 1
    cost = weight * size / sharing
    needs = Needs(need * sharing, line * sharing, weight * size / 100, cost / 100, power)
    return needs, group, random.uniform(0.05, 0.95) * needs.cost @ needs.need


def loss(needs, paid):
    return needs.weight @ (np.maximum(needs.need - paid, 0) / needs.span) ** needs.power


def solved(needs, member, budget, falling=False):
    """The least poverty and its transfers; `member` is households by groups, 0 or 1."""
    (rows, groups), cost = member.shape, needs.cost @ member
    rises = np.diff(np.eye(groups), axis=0) if falling else np.zeros((1, groups))
    if needs.power == 1:
        found = linprog(
            np.append(np.zeros(groups), needs.weight / needs.span),
            A_ub=np.block([[-member, -np.eye(rows)], [rises, np.zeros((len(rises), rows))]]),
            b_ub=np.append(-needs.need, np.zeros(len(rises))),
            A_eq=[np.append(cost, np.zeros(rows))],
            b_eq=[budget],
        )
    else:
        found = minimize(
            lambda t: loss(needs, member @ t),
            np.full(groups, budget / cost.sum()),
            jac=lambda t: -2 * (needs.worth * np.maximum(needs.need - member @ t, 0)) @ member,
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


@pytest.mark.parametrize("falling", [False, True])
@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_transfers_by_group_equal_a_general_solver_and_spend_the_budget(seed, power, falling):
    needs, group, budget = small_case(seed, power)
    member = (group[:, None] == np.arange(GROUPS)).astype(float)
    transfers = by_group(needs, group, GROUPS, falling)(budget)
    least, theirs = solved(needs, member, budget, falling)
    assert loss(needs, member @ transfers) == pytest.approx(least, rel=1e-9)
    assert needs.cost @ member @ transfers == pytest.approx(budget, rel=1e-13)
    assert (transfers >= 0).all()
    if falling:
        assert (np.diff(transfers) <= 1e-12).all()
    if power == 2:  # the gap has many optima
        assert transfers == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_perfect_targeting_equals_a_general_solver(seed, power):
    needs, _, budget = small_case(seed, power)
    poor = needs.take(needs.need > 0)
    paid = by_household(poor)(budget)
    least, _ = solved(poor, np.eye(len(paid)), budget)
    assert loss(poor, paid) == pytest.approx(least, rel=1e-8)
    assert poor.cost @ paid == pytest.approx(budget, rel=1e-13)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_cutoff_is_the_best_of_all(seed, power):
    needs, rank, budget = small_case(seed, power)
    options = [(rank >= 0) & (rank <= last) for last in range(GROUPS)]
    least = min(loss(needs, inside * budget / (needs.cost @ inside)) for inside in options)
    paid = np.append(under_best_cutoff(needs, rank, GROUPS)(budget), 0)[rank]
    assert loss(needs, paid) == pytest.approx(least, rel=1e-12)
    assert needs.cost @ paid == pytest.approx(budget)


@pytest.mark.parametrize(
    ("budget", "transfers"),
    [(0, [0, 0]), (40, [20, 0]), (100, [45, 5]), (200, [70, 30]), (260, [85, 45])],
)
def test_by_hand(budget, transfers):
    """Mean gaps of 60 and 20 are made equal; past 240, nobody is poor and all share the rest."""
    need, ones = np.array([80.0, 40, 40, 0]), np.ones(4)
    plan = by_group(Needs(need, 100 * ones, ones, ones, 2), np.array([0, 0, 1, 1]), 2)
    assert plan(budget) == pytest.approx(transfers)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("share", [1e-12, 1e-6, 1 - 1e-9, 1, 5])
def test_extreme_budgets_and_empty_groups(power, share):
    needs, group, _ = small_case(1, power)
    group = np.where(group == 2, -1, group)
    cost = np.bincount(group[group >= 0], needs.cost[group >= 0], GROUPS)
    budget = share * sum(c * needs.need[group == g].max(initial=0) for g, c in enumerate(cost))
    assert cost @ by_group(needs, group, GROUPS, True)(budget) == pytest.approx(budget, rel=1e-9)
