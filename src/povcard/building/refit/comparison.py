"""Compare the new card with the old at an equal share targeted, on equal terms."""

from dataclasses import dataclass, replace
from typing import Literal

from povcard.building.refit.edits import unfitted
from povcard.building.refit.fitting import Plan, validate_plan
from povcard.building.refit.old_card import OldCard, Source
from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.evaluation.paired_coverage import bootstrap_coverage
from povcard.evaluation.tradeoff import fold_entry_shares
from povcard.evaluation.validation import (
    Predictions,
    Validation,
    evaluate_card,
    predict,
    ranks_by_score,
)
from povcard.methods.steps.calibration import calibrate
from povcard.methods.steps.totals import full_totals
from povcard.scoring.ranking import has_one_ranking
from povcard.stats.design import Estimate
from povcard.survey.survey import Survey

Design = Literal["both held out", "old as it is", "both in sample", "new in sample"]


@dataclass(frozen=True)
class CoverageChange:
    """The share of the poor that each card reaches when both target the same share."""

    share: float
    old: Estimate
    new: Estimate
    difference: Estimate  # new less old, from the same bootstrap draws
    compared_with: Source
    design: Design


def compare_coverage(
    card: Card, plan: Plan, validation: Validation, old: OldCard, share: float
) -> CoverageChange:
    """Compare the new card, which `plan` gave and `validation` tested, with the old one."""
    design = _fair_design(old, validation)
    if design == "both in sample":
        validation = evaluate_card(card, validation.survey, "same survey")
    after = ranked_across_folds(validation)
    if design != "both held out":
        before = _as_it_stands(old.standing, validation.survey, validation.test)
    elif unfitted(old.standing) == plan.card:
        before = after
    else:
        again = Plan(unfitted(old.standing), old.standing, old.standing, plan.settings)
        before = ranked_across_folds(validate_plan(again, validation.survey, validation.folds))
    both, poor = [before, after], validation.test.poor
    drawn = bootstrap_coverage(both, poor, validation.design, share, plan.settings.seed)
    first, second = (each.equal_share for each in drawn)
    freedom = validation.design.degrees_of_freedom
    estimates = [each.estimate(freedom) for each in (first, second, second - first)]
    return CoverageChange(share, estimates[0], estimates[1], estimates[2], old.source, design)


def _fair_design(old: OldCard, validation: Validation) -> Design:
    """Choose the comparison, which never sets held-out figures against ones that are not.

    An edited card's points cannot be fitted again in the folds, since its earlier questions are
    gone. If this survey made them, the new card is therefore judged in sample too.
    """
    if not old.made_here:
        return "old as it is" if validation.held_out else "new in sample"
    return "both held out" if validation.held_out and old.is_whole else "both in sample"


def ranked_across_folds(validation: Validation) -> Predictions:
    """Rank each household by the least share at which its own fold's card would select it.

    Pooled likelihoods would add the noise of each fold's look-up, which a card used as it is does
    not bear. Only stop rules, which leave no score, need them.
    """
    predictions = validation.predictions
    if any(each.has_stops for each in validation.cards):
        return predictions
    cards = tuple(map(_as_it_ranks, validation.cards))
    if len(cards) == 1:
        return predict(cards[0], validation.test, ranks_by_score(cards[0], is_only_card=True))
    return replace(predictions, risk=-fold_entry_shares(replace(validation, cards=cards)))


def _as_it_ranks(card: Card) -> Card:
    """Remove a formula's look-ups, since it selects by money even across its groups."""
    return with_group_keys(card, lookup=[() for _ in card.group_cards]) if card.predicts else card


def _as_it_stands(card: Card, survey: Survey, test: Survey) -> Predictions:
    """Score the test households. Groups need look-ups, by which they are ranked together."""
    card = _as_it_ranks(card)
    if not (card.lines or has_one_ranking(card)):
        card = calibrate(card, survey, full_totals(card, survey))
    return predict(card, test, ranks_by_score(card, is_only_card=True))
