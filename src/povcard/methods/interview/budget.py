"""The price on a question at which the interviews keep within their mean length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from povcard.methods.interview.households import Cases
from povcard.methods.interview.thresholds import Problem, Thresholds, exact
from povcard.stats.arrays import Floats, Ints, sums_by

NEAR_ENOUGH = 0.99  # of the budget
MIN_GAIN = 1e-3  # so that a flat look-up still prefers the full interview's decision
FIRST_PRICE = 0.04  # over the budget's square; only a start for the search
MIN_PRICE, GREATEST_PRICE = 1e-7, 2.0  # of the dearest question, and of the cheapest
SAME_PRICE = 1.1
REFILLS = 2


@dataclass(frozen=True, eq=False)
class Plan:
    """Thresholds for each sheet, and what they do in the survey."""

    thresholds: tuple[Thresholds, ...]
    price: float
    ends: tuple[Ints, ...]  # the last question put to each household
    share: float
    poor_reached: float
    length: float  # the mean number of questions, with room to spare
    gain: float


@dataclass(frozen=True, eq=False)
class _Bracket:
    """Plans at nearly one price: one within the budget if any is, and one over it if any is."""

    within: Plan
    over: Plan | None


def plan_for(
    sheets: Sequence[Cases], cutoffs: Sequence[int], budget: float | None, price: float | None
) -> Plan:
    """Exact stops, unless they ask more than the budget. `price` is a guess, if there is one."""
    problems = [
        Problem(each, gain, exact(each.sheet, cutoff, each.first_stop), each.first_stop)
        for each, gain, cutoff in zip(sheets, _gains(sheets, cutoffs), cutoffs, strict=True)
    ]
    plan = _tried(problems, [each.given for each in problems], 0)
    if budget is None or plan.length <= budget:
        return plan
    bracket = _searched(
        problems, budget, price or FIRST_PRICE / budget**2 / _costs(problems).mean()
    )
    return _refilled(problems, bracket, budget, REFILLS)


def _gains(sheets: Sequence[Cases], cutoffs: Sequence[int]) -> list[Floats]:
    """What making each household eligible is worth: its likelihood, less that at the cut-off."""
    inside = [each.running[-1] <= cutoff for each, cutoff in zip(sheets, cutoffs, strict=True)]
    chance, eligible = np.concatenate([each.chance for each in sheets]), np.concatenate(inside)
    margin = (chance[eligible].min(initial=1) + chance[~eligible].max(initial=0)) / 2
    return [
        each.chance - margin + np.where(rows, MIN_GAIN, -MIN_GAIN)
        for each, rows in zip(sheets, inside, strict=True)
    ]


def _costs(problems: Sequence[Problem]) -> Floats:
    return np.concatenate([each.cases.costs[each.cases.costs > 0] for each in problems])


def _searched(problems: Sequence[Problem], budget: float, price: float) -> _Bracket:
    """Take ever longer strides until the budget is crossed, then halve the gap."""
    costs, stride = _costs(problems), 2.0
    within = over = None
    while True:
        plan = _tried(problems, [each.solved(price) for each in problems], price)
        within, over = (plan, over) if plan.length <= budget else (within, plan)
        if within is None:
            if price * costs.min() > GREATEST_PRICE:
                return _Bracket(plan, None)
            price, stride = price * stride, stride * 2
        elif within.length >= NEAR_ENOUGH * budget or price * costs.max() < MIN_PRICE:
            return _Bracket(within, None)
        elif over is None:
            price, stride = price / stride, stride * 2
        elif within.price > SAME_PRICE * over.price:
            price = (within.price * over.price) ** 0.5
        else:
            return _Bracket(within, over)


def _refilled(problems: Sequence[Problem], bracket: _Bracket, budget: float, times: int) -> Plan:
    """An early threshold moves many households at once, and so jumps over the budget.

    Settle it each way in turn, and let the later thresholds take up the difference.
    """
    within, over = bracket.within, bracket.over
    if over is None or not times:
        return within
    counts = [_jump(*each) for each in zip(problems, within.ends, over.ends, strict=True)]
    tries = []
    for side in (within, over):
        each = zip(problems, side.thresholds, counts, strict=True)
        settled = [problem.keeping(kept, count) for problem, kept, count in each]
        found = _searched(settled, budget, side.price * (0.5 if side is within else 2))
        if found.within.length <= budget:
            tries.append((settled, found))
    if not tries:
        return within
    plan = _refilled(*max(tries, key=lambda each: each[1].within.gain), budget, times - 1)
    return plan if plan.gain > within.gain else within


def _jump(problem: Problem, one: Ints, other: Ints) -> int:
    """How many questions there are, up to the one at which two plans differ the most."""
    moved = sums_by(np.minimum(one, other), problem.cases.everyone.weight * np.abs(one - other))
    return int(moved.round(10).argmax()) + 1 if moved.any() else 0


def _tried(problems: Sequence[Problem], thresholds: Sequence[Thresholds], price: float) -> Plan:
    ends, interviews, sums = [], [], np.zeros(3)
    for problem, rules in zip(problems, thresholds, strict=True):
        cases, everyone = problem.cases, problem.cases.everyone
        end, eligible, scored = rules.walk(everyone.running)
        admitted = everyone.weight * eligible
        sums += admitted.sum(), admitted @ everyone.poor, admitted[cases.complete] @ problem.gain
        ends.append(end)
        asked = np.cumsum(cases.costs > 0)[end]
        interviews.append((asked, everyone.weight * scored, everyone.cluster))
    length = _safe_mean(*map(np.concatenate, zip(*interviews, strict=True)))
    # Rounded, so that the scale of the weights cannot tip a comparison.
    share, reached, gain, length = np.append(sums, length).round(11).tolist()
    return Plan(tuple(thresholds), price, tuple(ends), share, reached, length, gain)


def _safe_mean(asked: Ints, weight: Floats, cluster: Ints) -> float:
    """One standard error up, as other households will differ from the survey's."""
    weight = weight / weight.sum()
    mean = weight @ asked
    return float(mean + np.linalg.norm(sums_by(cluster, weight * (asked - mean))))
