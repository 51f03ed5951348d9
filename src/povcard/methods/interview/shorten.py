"""From a card that asks everything to one with stop rules, for the same rule of eligibility."""

from dataclasses import replace

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.limits import MAX_QUESTIONS
from povcard.methods.interview.budget import Plan, plan_for
from povcard.methods.interview.households import Cases, cases_of
from povcard.methods.interview.order import asking_order
from povcard.methods.interview.stops import sheet_with_stops
from povcard.methods.steps.cutoffs import CutoffChoice, Cutoffs, all_cutoffs, choose_cutoff
from povcard.methods.steps.totals import Totals
from povcard.survey.card_settings import CutoffRule
from povcard.survey.survey import Survey


def length_for(budget: float) -> int:
    """The most questions worth printing, for a mean number asked."""
    return round(min(3 * budget - 2, budget + 20, MAX_QUESTIONS))


def with_likely_stops(
    card: Card, survey: Survey, totals: Totals, rule: CutoffRule, budget: float
) -> tuple[Card, CutoffChoice]:
    """For a card with look-ups and no stops. Its points stay; its questions may change places."""
    options = all_cutoffs(card, totals, survey.poor, survey.design_for().weight)
    sheets = _ordered(cases_of(card, survey, totals), choose_cutoff(options, rule).cutoffs, budget)
    _refuse_too_few(sheets, budget)
    # Stops change who is eligible, so choose again until the choice is one that has been tried.
    plans: dict[int, Plan] = {}
    while True:
        choice = choose_cutoff(_corrected(options, plans), rule)
        row = int((options.scores == choice.cutoffs).all(axis=1).argmax())
        if row in plans:
            break
        known = next((plan.price for plan in plans.values() if plan.price), None)
        plans[row] = plan_for(sheets, choice.cutoffs, budget, known)
    card, choice = _delivered(card, choice, sheets, plans[row])
    return card.model_copy(update={"average_questions": budget}), choice


def with_exact_stops(
    card: Card, survey: Survey, totals: Totals, choice: CutoffChoice
) -> tuple[Card, CutoffChoice]:
    """At the chosen cut-offs, so that no decision changes."""
    sheets = _ordered(cases_of(card, survey, totals), choice.cutoffs, None)
    return _delivered(card, choice, sheets, plan_for(sheets, choice.cutoffs, None, None))


def _refuse_too_few(sheets: list[Cases], budget: float) -> None:
    musts = max(np.count_nonzero(each.costs[each.required]) for each in sheets)
    if musts > budget:
        raise InputError("methods.budget_too_small", budget=budget, count=int(musts))


def _ordered(sheets: list[Cases], cutoffs: tuple[int, ...], budget: float | None) -> list[Cases]:
    pairs = zip(sheets, cutoffs, strict=True)
    return [
        each.in_order(_opened(each, asking_order(each, cutoff, budget))) for each, cutoff in pairs
    ]


def _opened(cases: Cases, order: list[int]) -> list[int]:
    """Open with a question that applies to everyone, so that no interview ends on a blank."""
    questions = cases.sheet.questions
    asked = [at for at in order if questions[at].cost > 0]
    first = next((at for at in asked if not questions[at].own_blank), None)
    if first is None or first == asked[0] or asked[0] in cases.required:
        return order
    return [*cases.required, first, *(at for at in order[len(cases.required) :] if at != first)]


def _delivered(
    card: Card, choice: CutoffChoice, sheets: list[Cases], plan: Plan
) -> tuple[Card, CutoffChoice]:
    card = card.with_sheets(tuple(map(sheet_with_stops, sheets, plan.thresholds)))
    return card, replace(choice, share=plan.share, neighbours=())


def _corrected(options: Cutoffs, plans: dict[int, Plan]) -> Cutoffs:
    """The figures with stops where they are known, and between those, a like shift."""
    ends = {0: np.zeros(2), len(options.share) - 1: np.zeros(2)}
    full = np.column_stack([options.share, options.poor_reached])
    shifts = ends | {
        row: (plan.share, plan.poor_reached) - full[row] for row, plan in plans.items()
    }
    rows = sorted(shifts)
    share, reached = (
        full[:, at] + np.interp(range(len(full)), rows, [shifts[row][at] for row in rows])
        for at in range(2)
    )
    return replace(options, share=share, poor_reached=reached)
