"""Build a card and validate it, in the one way that `build` and `compare` share."""

from dataclasses import replace

from povcard.evaluation.error_components import with_errors
from povcard.evaluation.validation import Validation, evaluate_on_all, validate
from povcard.methods.build import BuiltCard, GroupSample, build_card
from povcard.methods.steps.correlations import fit_correlations
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import Survey


def build_and_validate(
    survey: Survey, settings: CardSettings, parts: tuple[GroupSample, ...] | None = None
) -> tuple[BuiltCard, Validation, CardSettings]:
    """Return the card with its stored errors, its validation, and the settings of its folds."""
    built = build_card(survey, settings, parts=parts)
    # Folds' points have other scales, so each fold aims at the share that this card targets.
    share = min(max(built.choice.share, 1e-9), 1 - 1e-9)
    in_folds = settings.with_rule(CutoffRule(target=share))
    held_out = None if settings.validation == "none" else validate(survey, in_folds)
    finished = with_errors(built.card, survey, built.totals, held_out).with_checksum()
    correlations = fit_correlations(built.full, built.totals, survey.design.weight)
    built = replace(built, card=finished.model_copy(update={"correlations": correlations}))
    validation = held_out or evaluate_on_all(built.card, survey, "same survey")
    return built, validation, in_folds
