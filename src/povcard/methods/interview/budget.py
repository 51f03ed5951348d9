"""Find the penalty on each question at which interviews keep within their mean length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from povcard.methods.interview.households import InterviewSample
from povcard.methods.interview.thresholds import StoppingProblem, Thresholds, exact_thresholds
from povcard.stats.arrays import Floats, Ints, sums_by

MIN_BUDGET_USED = 0.99  # The search ends once this share of the budget is used.
MIN_GAIN = 1e-3  # so that a flat look-up still prefers the full interview's decision
FIRST_PENALTY = 0.04  # divided by the budget squared, it starts the search
MIN_PENALTY, MAX_PENALTY = 1e-7, 2.0  # on the costliest question, and on the cheapest
CLOSE_RATIO = 1.1  # the ratio of penalties at which bisection ends
REFINEMENTS = 2


@dataclass(frozen=True, eq=False)
class StoppingPlan:
    """The thresholds of each group's card, and their results in the survey."""

    thresholds: tuple[Thresholds, ...]
    penalty: float
    ends: tuple[Ints, ...]  # the last question put to each household
    share: float
    poor_reached: float
    length: float  # the mean number of questions, plus one standard error
    gain: float


@dataclass(frozen=True, eq=False)
class _Bracket:
    """Two plans at nearly one penalty: one within the budget and, if any is, one over it."""

    within: StoppingPlan
    over: StoppingPlan | None


def plan_stops(
    samples: Sequence[InterviewSample],
    cutoffs: Sequence[int],
    budget: float | None,
    penalty: float | None,
) -> StoppingPlan:
    """Return exact stops if they meet the budget, or else the best stops that do.

    `penalty` is a starting value for the search, if one is known.
    """
    problems = [
        StoppingProblem(
            each, gain, exact_thresholds(each.group_card, cutoff, each.first_stop), each.first_stop
        )
        for each, gain, cutoff in zip(samples, _gains(samples, cutoffs), cutoffs, strict=True)
    ]
    plan = _evaluate_plan(problems, [each.given for each in problems], 0)
    if budget is None or plan.length <= budget:
        return plan
    penalty = penalty or FIRST_PENALTY / budget**2 / _costs(problems).mean()
    return _refine(problems, _search_penalty(problems, budget, penalty), budget, REFINEMENTS)


def _gains(samples: Sequence[InterviewSample], cutoffs: Sequence[int]) -> list[Floats]:
    """Return the gain from admitting each household: its likelihood less that at the cut-off."""
    inside = [each.running[-1] <= cutoff for each, cutoff in zip(samples, cutoffs, strict=True)]
    chance, eligible = np.concatenate([each.chance for each in samples]), np.concatenate(inside)
    margin = (chance[eligible].min(initial=1) + chance[~eligible].max(initial=0)) / 2
    return [
        each.chance - margin + np.where(rows, MIN_GAIN, -MIN_GAIN)
        for each, rows in zip(samples, inside, strict=True)
    ]


def _costs(problems: Sequence[StoppingProblem]) -> Floats:
    return np.concatenate([each.sample.costs[each.sample.costs > 0] for each in problems])


def _search_penalty(problems: Sequence[StoppingProblem], budget: float, penalty: float) -> _Bracket:
    """Change the penalty by growing factors until the budget is crossed, and then bisect."""
    costs, stride = _costs(problems), 2.0
    within = over = None
    while True:
        plan = _evaluate_plan(problems, [each.solve(penalty) for each in problems], penalty)
        within, over = (plan, over) if plan.length <= budget else (within, plan)
        if within is None:
            if penalty * costs.min() > MAX_PENALTY:
                return _Bracket(plan, None)
            penalty, stride = penalty * stride, stride * 2
        elif within.length >= MIN_BUDGET_USED * budget or penalty * costs.max() < MIN_PENALTY:
            return _Bracket(within, None)
        elif over is None:
            penalty, stride = penalty / stride, stride * 2
        elif within.penalty > CLOSE_RATIO * over.penalty:
            penalty = (within.penalty * over.penalty) ** 0.5
        else:
            return _Bracket(within, over)


def _refine(
    problems: Sequence[StoppingProblem], bracket: _Bracket, budget: float, times: int
) -> StoppingPlan:
    """Use up the budget that is left when one early threshold moves many households at once.

    That threshold is fixed each way in turn, and the later ones take up the difference.
    """
    within, over = bracket.within, bracket.over
    if over is None or not times:
        return within
    counts = list(map(_count_to_largest_change, problems, within.ends, over.ends))
    tries = []
    for side in (within, over):
        each = zip(problems, side.thresholds, counts, strict=True)
        settled = [problem.with_fixed(kept, count) for problem, kept, count in each]
        found = _search_penalty(settled, budget, side.penalty * (0.5 if side is within else 2))
        if found.within.length <= budget:
            tries.append((settled, found))
    if not tries:
        return within
    plan = _refine(*max(tries, key=lambda each: each[1].within.gain), budget, times - 1)
    return plan if plan.gain > within.gain else within


def _count_to_largest_change(problem: StoppingProblem, one: Ints, other: Ints) -> int:
    """Count the questions up to the one at which two plans' interviews differ the most."""
    moved = sums_by(np.minimum(one, other), problem.sample.everyone.weight * np.abs(one - other))
    return int(moved.round(10).argmax()) + 1 if moved.any() else 0


def _evaluate_plan(
    problems: Sequence[StoppingProblem], thresholds: Sequence[Thresholds], penalty: float
) -> StoppingPlan:
    """Run the survey's households through the thresholds, and total the results."""
    ends, interviews, sums = [], [], np.zeros(3)
    for problem, rules in zip(problems, thresholds, strict=True):
        sample, everyone = problem.sample, problem.sample.everyone
        end, eligible, scored = rules.simulate(everyone.running)
        admitted = everyone.weight * eligible
        sums += admitted.sum(), admitted @ everyone.poor, admitted[sample.complete] @ problem.gain
        ends.append(end)
        asked = np.cumsum(sample.costs > 0)[end]
        interviews.append((asked, everyone.weight * scored, everyone.cluster))
    length = _mean_plus_se(*map(np.concatenate, zip(*interviews, strict=True)))
    # Rounded, so that the scale of the weights cannot tip a comparison.
    share, reached, gain, length = np.append(sums, length).round(11).tolist()
    return StoppingPlan(tuple(thresholds), penalty, tuple(ends), share, reached, length, gain)


def _mean_plus_se(asked: Ints, weight: Floats, cluster: Ints) -> float:
    """Return the mean length plus one standard error, since other households will differ."""
    weight = weight / weight.sum()
    mean = weight @ asked
    return float(mean + np.linalg.norm(sums_by(cluster, weight * (asked - mean))))
