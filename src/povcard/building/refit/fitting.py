"""Fit a whole card to a survey without changing its questions, and do the same in each fold."""

from dataclasses import dataclass, replace
from functools import partial

from povcard.building.refit.bands import BandShares, with_bands
from povcard.building.refit.coding import code_groups
from povcard.building.refit.points import with_points
from povcard.building.refit.regression import GroupFit, fit_group
from povcard.card.card import Card
from povcard.card.group_keys import cutoffs_of, with_group_keys
from povcard.core.messages import Note
from povcard.core.parallel import one_thread, parallel_map
from povcard.evaluation.validation import Fold, Predictions, Validation, predict, ranks_by_score
from povcard.methods.build import BuiltCard, apply_cutoff
from povcard.methods.steps.calibration import calibrate, set_cutoffs, with_cutoff
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.methods.steps.totals import Totals, full_totals
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class Plan:
    """The questions to fit, and what the new card keeps from the old."""

    card: Card  # unfitted, with the agreed questions and answers
    old: Card  # whose range of points is kept
    given: Card  # whose kind of stop rules, and whose limits in money, are kept
    settings: CardSettings  # with the rule for the cut-off
    keeps_cutoff: bool = False  # The cut-off is in money, and stays.
    bands: list[BandShares] | None = None  # None if there are none, or they are in money

    def at_share(self, share: float) -> "Plan":
        """Aim at a share, which suits every fold although each has points of its own."""
        rule = CutoffRule(target=min(max(share, 1e-9), 1 - 1e-9))
        return replace(self, settings=self.settings.with_rule(rule))


@one_thread()
def fit_card(plan: Plan, survey: Survey) -> tuple[BuiltCard, list[GroupFit]]:
    """Fit the points, look-ups, cut-off, stop rules and bands."""
    card, settings = plan.card, plan.settings
    fits = [fit_group(card, group) for group in code_groups(card, survey, settings.target)]
    pairs = zip(card.group_cards, fits, strict=True)
    scored = tuple(with_points(card, each, fit, plan.old, settings) for each, fit in pairs)
    # Validating anew refuses points past the limits, and restores their stored form.
    card = Card(**card.with_group_cards(scored).model_dump(exclude_defaults=True))
    totals = full_totals(card, survey)
    full = calibrate(card, survey, totals)
    cut, choice = _choose_cutoff(plan, card, full, survey, totals)
    if plan.bands:
        cut = with_bands(cut, plan.bands, totals, survey)
    elif card.predicts:
        cut = with_group_keys(cut, bands=[each.bands for each in plan.given.group_cards])
    return BuiltCard(cut, choice, full, totals, (), (), settings), fits


def _choose_cutoff(
    plan: Plan, plain: Card, full: Card, survey: Survey, totals: Totals
) -> tuple[Card, CutoffChoice]:
    """Set the cut-off of `full`, which is `plain` with look-ups."""
    given, cutoffs = plan.given, cutoffs_of(plan.given)
    if plan.keeps_cutoff:
        card, weight = with_group_keys(full, cutoff=cutoffs), survey.design_for().weight
        share = float(weight @ predict(card, survey).eligible / weight.sum())
        return card, CutoffChoice(Note("building.rule_unchanged"), cutoffs, share)
    if full.predicts:  # Without look-ups, the groups' amounts keep their proportions.
        plain = with_group_keys(plain, cutoff=[each.cutoff for each in given.group_cards])
        choice = with_cutoff(plain, survey, totals, plan.settings)[1]
        return set_cutoffs(full, choice), choice
    mean = given.average_questions if given.can_stop else None
    stops = {"average_questions": mean, "stops": "exact" if given.has_stops and not mean else None}
    settings = plan.settings.model_copy(update=stops)
    return apply_cutoff(full, survey, totals, settings, keep_order=True)


def validate_plan(plan: Plan, survey: Survey, folds: tuple[Fold, ...]) -> Validation:
    """Fit the card in each fold, and score the households that the fold holds out."""
    run = partial(_fit_fold, plan, len(folds) == 1)
    built, predictions = zip(*parallel_map(run, folds, Note("building.refit_task")), strict=True)
    cards = tuple(each.card for each in built)
    basis = plan.settings.validation
    assert basis != "none"
    return Validation(basis, survey, folds, cards, built, predictions)


def _fit_fold(plan: Plan, is_only: bool, fold: Fold) -> tuple[BuiltCard, Predictions]:
    built, _ = fit_card(plan, fold.train)
    return built, predict(built.card, fold.test, ranks_by_score(built.card, is_only))
