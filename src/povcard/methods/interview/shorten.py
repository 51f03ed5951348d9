"""Add stop rules to a card that asks every question, keeping its rule of eligibility."""

import math
from dataclasses import replace

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.limits import MAX_QUESTIONS
from povcard.methods.interview.budget import StoppingPlan, plan_stops
from povcard.methods.interview.households import InterviewSample, interview_samples
from povcard.methods.interview.order import asking_order
from povcard.methods.interview.stops import add_stops
from povcard.methods.steps.cutoffs import CutoffChoice, Cutoffs, all_cutoffs, choose_cutoff
from povcard.methods.steps.totals import Totals
from povcard.survey.card_settings import CutoffRule
from povcard.survey.survey import Survey


def length_for(budget: float) -> int:
    """Return the most questions worth printing, for a given mean number asked."""
    return round(min(3 * budget - 2, budget + 20, MAX_QUESTIONS))


def with_likely_stops(
    card: Card,
    survey: Survey,
    totals: Totals,
    rule: CutoffRule,
    budget: float,
    keep_order: bool = False,
) -> tuple[Card, CutoffChoice]:
    """Choose a cut-off, and stops that keep the mean number of questions within the budget.

    The card must have look-ups and no stops. Its points stay, but its questions may change order
    unless `keep_order` is set.
    """
    options = all_cutoffs(card, totals, survey.poor, survey.design_for().weight)
    cutoffs = _whole_cutoffs(choose_cutoff(options, rule))
    samples = interview_samples(card, survey, totals)
    samples = samples if keep_order else _order_questions(samples, cutoffs, budget)
    _check_budget(samples, budget)
    # Stops change who is eligible, so choose again until the choice is one that has been tried.
    plans: dict[int, StoppingPlan] = {}
    while True:
        choice = choose_cutoff(_correct_for_stops(options, plans), rule)
        row = int((options.scores == choice.cutoffs).all(axis=1).argmax())
        if row in plans:
            break
        known = next((plan.penalty for plan in plans.values() if plan.penalty), None)
        plans[row] = plan_stops(samples, _whole_cutoffs(choice), budget, known)
    card, choice = _apply_plan(card, choice, samples, plans[row])
    return card.model_copy(update={"average_questions": budget}), choice


def with_exact_stops(
    card: Card, survey: Survey, totals: Totals, choice: CutoffChoice, keep_order: bool = False
) -> tuple[Card, CutoffChoice]:
    """Add stops that end an interview only when its decision can no longer change."""
    cutoffs = _whole_cutoffs(choice)
    samples = interview_samples(card, survey, totals)
    samples = samples if keep_order else _order_questions(samples, cutoffs, None)
    return _apply_plan(card, choice, samples, plan_stops(samples, cutoffs, None, None))


def _whole_cutoffs(choice: CutoffChoice) -> tuple[int, ...]:
    """Return the highest eligible scores. On whole points, a cut-off of 24.5 is one of 24."""
    return tuple(map(math.floor, choice.cutoffs))


def _check_budget(samples: list[InterviewSample], budget: float) -> None:
    required = max(np.count_nonzero(each.costs[each.required]) for each in samples)
    if required > budget:
        raise InputError("methods.budget_too_small", budget=budget, count=int(required))


def _order_questions(
    samples: list[InterviewSample], cutoffs: tuple[int, ...], budget: float | None
) -> list[InterviewSample]:
    pairs = zip(samples, cutoffs, strict=True)
    orders = [_open_without_blank(each, asking_order(each, cut, budget)) for each, cut in pairs]
    return list(map(InterviewSample.in_order, samples, orders))


def _open_without_blank(sample: InterviewSample, order: list[int]) -> list[int]:
    """Open with a question that applies to everyone, so that no interview ends on a blank."""
    questions = sample.group_card.questions
    asked = [at for at in order if questions[at].cost > 0]
    first = next((at for at in asked if not questions[at].own_blank), None)
    if first is None or first == asked[0] or asked[0] in sample.required:
        return order
    return [*sample.required, first, *(at for at in order[len(sample.required) :] if at != first)]


def _apply_plan(
    card: Card, choice: CutoffChoice, samples: list[InterviewSample], plan: StoppingPlan
) -> tuple[Card, CutoffChoice]:
    card = card.with_group_cards(tuple(map(add_stops, samples, plan.thresholds)))
    return card, replace(choice, share=plan.share, neighbours=())


def _correct_for_stops(options: Cutoffs, plans: dict[int, StoppingPlan]) -> Cutoffs:
    """Correct each cut-off's shares for the stops, interpolating between the plans tried."""
    shifts = {0: np.zeros(2), len(options.share) - 1: np.zeros(2)}
    full = np.column_stack([options.share, options.poor_reached])
    shifts |= {row: (plan.share, plan.poor_reached) - full[row] for row, plan in plans.items()}
    rows = sorted(shifts)
    share, reached = (
        full[:, at] + np.interp(range(len(full)), rows, [shifts[row][at] for row in rows])
        for at in range(2)
    )
    return replace(options, share=share, poor_reached=reached)
