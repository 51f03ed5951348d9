"""Fit the models of a comparison: methods, variants of woe, saved cards and the ceiling."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from povcard.card.card import Card
from povcard.comparison.ceiling import predict_ceiling
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.evaluation.validated_card import build_and_validate
from povcard.evaluation.validation import (
    Predictions,
    Validation,
    make_folds,
    split_folds,
    validate,
    was_built_on,
)
from povcard.methods import woe
from povcard.methods.build import BuiltCard, prepare_samples
from povcard.methods.steps.calibration import ensure_cutoff
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import Survey

Role = Literal["method", "variant", "saved card", "own survey's card", "ceiling"]
IN_SAMPLE: Role = "own survey's card"
CEILING = "all indicators"

# Each variant replaces one of the four choices of `woe`, to show what that choice contributes.
VARIANTS: tuple[tuple[str, Any], ...] = (
    ("binning", "crosstab"),
    ("coding", "dummies"),
    ("estimator", "ols"),
    ("estimator", "quantile"),
    ("scaling", "0-100"),
    ("scaling", "100 x coefficient"),
)


@dataclass(frozen=True)
class ComparisonSpec:
    """What the user asked to compare."""

    methods: Sequence[str]
    cards: Mapping[str, Card]
    ceiling: bool = False
    variants: bool = False


@dataclass(frozen=True, eq=False)
class ComparedModel:
    """A method, variant, saved card or ceiling, with its predictions for the test households."""

    name: str
    role: Role
    predictions: Predictions
    card: Card | None = None  # built on all households, or as it was saved
    built: BuiltCard | None = None


def fit_models(
    survey: Survey, settings: CardSettings, spec: ComparisonSpec
) -> tuple[list[ComparedModel], Survey, list[Note]]:
    """Fit every model on the same folds, and return them with the test households and notes."""
    # Saved cards alone need no indicators, which a study for a published card may not list.
    folds = (make_folds if spec.methods or spec.ceiling else split_folds)(survey, settings)
    models, notes = _fit_methods(survey, settings, spec.methods) if spec.methods else ([], [])
    if spec.variants:
        built = next((each.built for each in models if each.name == "woe"), None)
        models += _fit_variants(survey, settings, built)
    for name, saved in spec.cards.items():
        role: Role = IN_SAMPLE if was_built_on(saved, survey) else "saved card"
        card, _ = ensure_cutoff(saved, survey, settings)
        validation = Validation("given survey", survey, folds, (card,) * len(folds))
        models.append(ComparedModel(name, role, validation.predictions, card))
    if spec.ceiling:
        predictions = predict_ceiling(survey, folds, settings.target or survey.poverty_rate())
        models.append(ComparedModel(CEILING, "ceiling", predictions))
    if notes and not models:
        raise InputError("comparison.every_method_failed", notes=notes)
    if not models:
        raise InputError("comparison.nothing_to_compare")
    return models, survey.take(np.concatenate([fold.rows for fold in folds])), notes


def _fit_methods(
    survey: Survey, settings: CardSettings, methods: Sequence[str]
) -> tuple[list[ComparedModel], list[Note]]:
    """Fit each method. One that cannot work on this survey gets a note, and the others go on."""
    samples, models, notes = prepare_samples(survey, settings), [], []
    for method in methods:
        own = settings.model_copy(update={"method": method})
        try:
            built, tested, _ = build_and_validate(survey, own, samples)
        except InputError as error:
            notes.append(Note("comparison.method_left_out", method=method, cause=error.message))
        else:
            models.append(ComparedModel(method, "method", tested.predictions, built.card, built))
    return models, notes


def _fit_variants(
    survey: Survey, settings: CardSettings, original: BuiltCard | None
) -> Iterator[ComparedModel]:
    """Validate the variants of woe. Their folds aim at the same share as those of `original`."""
    if original and 0 < original.choice.share < 1:
        settings = settings.with_rule(CutoffRule(target=original.choice.share))
    settings = settings.model_copy(update={"method": "woe"})
    folds = make_folds(survey, settings)
    for choice, value in track(VARIANTS, Note("comparison.varying_woe")):
        if choice != "estimator" or survey.outcome.ratio is not None:  # Those need welfare.
            fit = replace(woe.RECIPE, **{choice: value}).fit
            predictions = validate(survey, settings, folds, fit).predictions
            yield ComparedModel(f"{choice}: {value}", "variant", predictions)
