"""What takes part in a comparison: methods, their variants, saved cards and the ceiling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from povcard.card.card import Card
from povcard.comparison.ceiling import ceiling_verdicts
from povcard.core.errors import InputError
from povcard.core.progress import track
from povcard.evaluation.validated_card import build_and_validate
from povcard.evaluation.validation import (
    Predictions,
    Validation,
    make_folds,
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

# Duong's open question: his `woe`, with one of its four choices replaced.
VARIANTS: tuple[tuple[str, Any], ...] = (
    ("binning", "crosstab"),
    ("coding", "dummies"),
    ("estimator", "ols"),
    ("estimator", "quantile"),
    ("scaling", "0-100"),
    ("scaling", "100 x coefficient"),
)


@dataclass(frozen=True)
class Lineup:
    methods: Sequence[str]
    cards: Mapping[str, Card]
    ceiling: bool = False
    variants: bool = False


@dataclass(frozen=True, eq=False)
class ComparedModel:
    name: str
    role: Role
    predictions: Predictions
    card: Card | None = None  # built on all households, or as it was saved
    built: BuiltCard | None = None


@dataclass(frozen=True, eq=False)
class Field:
    judged: Survey
    entrants: list[ComparedModel]
    notes: list[str]


def fit_models(survey: Survey, settings: CardSettings, lineup: Lineup) -> Field:
    """Everyone on the same folds, for the survey's first line."""
    folds = make_folds(survey, settings)
    entrants, notes = _methods(survey, settings, lineup.methods)
    # Variants are held against woe, so their folds aim at the share that its folds do.
    aims = [e.built.choice.share for e in entrants if e.name == "woe" and e.built]
    as_woe = (
        settings.with_rule(CutoffRule(target=aims[0])) if aims and 0 < aims[0] < 1 else settings
    )
    as_woe = as_woe.model_copy(update={"method": "woe"})
    woe_folds = make_folds(survey, as_woe) if lineup.variants else ()
    for choice, value in track(VARIANTS if lineup.variants else (), "Varying woe"):
        if choice != "estimator" or survey.outcome.ratio is not None:
            fit = replace(woe.RECIPE, **{choice: value}).fit
            predictions = validate(survey, as_woe, woe_folds, fit).predictions
            entrants.append(ComparedModel(f"{choice}: {value}", "variant", predictions))
    for name, card in lineup.cards.items():
        role: Role = IN_SAMPLE if was_built_on(card, survey) else "saved card"
        ready, _ = ensure_cutoff(card, survey, settings)
        cards = (ready,) * len(folds)
        judged = Validation("given survey", survey, folds, cards, ())
        entrants.append(ComparedModel(name, role, judged.predictions, ready))
    if lineup.ceiling:
        predictions = ceiling_verdicts(survey, folds, settings.target or survey.poverty_rate())
        entrants.append(ComparedModel(CEILING, "ceiling", predictions))
    if not entrants:
        raise InputError(" ".join(notes) or "name a method or a card to compare.")
    return Field(survey.take(np.concatenate([fold.rows for fold in folds])), entrants, notes)


def _methods(
    survey: Survey, settings: CardSettings, methods: Sequence[str]
) -> tuple[list[ComparedModel], list[str]]:
    """A method that cannot work on this survey is named, and the others go on."""
    parts, entrants, notes = prepare_samples(survey, settings), [], []
    for method in methods:
        own = settings.model_copy(update={"method": method})
        try:
            built, validation, _ = build_and_validate(survey, own, parts)
        except InputError as error:
            notes.append(f"{method} is left out: {error}")
        else:
            entrants.append(
                ComparedModel(method, "method", validation.predictions, built.card, built)
            )
    return entrants, notes
