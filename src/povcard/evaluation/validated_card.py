"""Build a card and validate it, in the one way that `build` and `compare` share."""

from dataclasses import replace

from povcard.evaluation.error_components import with_error_components
from povcard.evaluation.validation import Validation, evaluate_card, validate
from povcard.methods.build import BuiltCard, GroupSample, build_card
from povcard.methods.steps.correlations import fit_correlations
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import Survey


def build_and_validate(
    survey: Survey, settings: CardSettings, samples: tuple[GroupSample, ...] | None = None
) -> tuple[BuiltCard, Validation, CardSettings]:
    """Return the card with its stored errors, its validation, and the settings of its folds."""
    built = build_card(survey, settings, parts=samples)
    # Each fold's points have their own scale, so each aims at the share that this card targets.
    share = min(max(built.choice.share, 1e-9), 1 - 1e-9)
    fold_settings = settings.with_rule(CutoffRule(target=share))
    held_out = None if settings.validation == "none" else validate(survey, fold_settings)
    finished = with_error_components(built.card, survey, built.totals, held_out).with_checksum()
    correlations = fit_correlations(built.full, built.totals, survey.design.weight)
    built = replace(built, card=finished.model_copy(update={"correlations": correlations}))
    validation = held_out or evaluate_card(built.card, survey, "same survey")
    return built, validation, fold_settings
