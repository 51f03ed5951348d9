"""Which households each card and each plan of transfers is learnt on, and which it is tried on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.evaluation.validation import predict, validate, was_built_on
from povcard.methods.build import apply_cutoff, build_card
from povcard.methods.steps.calibration import calibrate
from povcard.methods.steps.totals import full_totals
from povcard.methods.table import METHODS
from povcard.stats.arrays import Bools
from povcard.stats.resampling import cluster_folds
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import Survey

Basis = Literal["rebuilt", "not rebuilt", "given survey", "not validated"]


@dataclass(frozen=True, eq=False)
class Trial:
    card: Card
    train: Bools
    test: Bools


@dataclass(frozen=True, eq=False)
class Trials:
    """`folds` test each household once. `whole` learns the plan that is delivered."""

    basis: Basis
    folds: tuple[Trial, ...]
    whole: Trial


def trials_of(card: Card, survey: Survey) -> Trials:
    settings, everyone = survey.study.card, np.ones(len(survey), bool)

    def as_it_is(train: Bools, test: Bools) -> Trial:
        if card.lines or not card.by:
            return Trial(card, train, test)
        # Scores compare across groups only through likelihoods, which this card was typed without.
        full, part = card.without_stops(), survey.take(train)
        return Trial(calibrate(full, part, full_totals(full, part)), train, test)

    whole = as_it_is(everyone, everyone)
    if settings.validation == "none":
        return Trials("not validated", (whole,), whole)
    # A typed card has no method. It gets this survey's fingerprint with its look-up, all the same.
    own = card.method is not None and was_built_on(card, survey)
    if own and (rebuilt := _rebuilt_in_folds(card, survey)):
        return Trials("rebuilt", rebuilt, whole)
    fold = cluster_folds(survey.design, settings.folds, settings.seed)
    folds = tuple(as_it_is(fold != index, fold == index) for index in range(settings.folds))
    return Trials("not rebuilt" if own else "given survey", folds, whole)


def _rebuilt_in_folds(card: Card, survey: Survey) -> tuple[Trial, ...]:
    """Each fold's card aims at the share that this one targets, and stops as this one does."""
    eligible = predict(card, survey.accepting_labels()).eligible
    share = float(np.average(eligible, weights=survey.design_for().weight))
    share = min(share or survey.poverty_rate(), 1 - 1e-9)
    recipe = _settings_that_built(card, survey, share)
    if recipe is None:
        return ()
    rule = CutoffRule(target=share)
    settings = recipe.with_rule(rule).model_copy(update={"validation": "folds"})
    validation, stopping, trials = validate(survey, settings), _stopping_as(card, settings), []
    for fold, built in zip(validation.folds, validation.built, strict=True):
        own, test = built.card, np.isin(np.arange(len(survey)), fold.rows)
        if stopping != settings:
            own, _ = apply_cutoff(own.without_stops(), fold.train, built.totals, stopping)
        trials.append(Trial(own, ~test, test))
    return tuple(trials)


def _settings_that_built(card: Card, survey: Survey, share: float) -> CardSettings | None:
    """Those that give the card's very scores again, if there are such."""
    if card.method not in METHODS:
        return None
    for settings in dict.fromkeys(_likely_settings(card, survey.study.card, share)):
        with suppress(InputError):
            if build_card(survey, settings).totals.fingerprint == card.survey.fingerprint:
                return settings
    return None


def _likely_settings(card: Card, study: CardSettings, share: float) -> Iterator[CardSettings]:
    """The study's own; then with the options of `build` of which the card shows a trace."""
    # A name in several languages could not be hashed.
    shown = {"method": card.method, "by": card.by and card.by.column, "name": None}
    named = study.model_copy(update=shown)
    stopping = _stopping_as(card, named)
    longest = max(sheet.length for sheet in card.sheets)
    recipes = (named, stopping, stopping.model_copy(update={"questions": longest}))
    yield from recipes
    for target in (round(20 * share) / 20, round(share, 2)):
        if 0 < target < 1:
            yield from (each.with_rule(CutoffRule(target=target)) for each in recipes)


def _stopping_as(card: Card, settings: CardSettings) -> CardSettings:
    exact = card.has_stops and not card.average_questions
    if (settings.average_questions, settings.stops == "exact") == (card.average_questions, exact):
        return settings
    stops = {"average_questions": card.average_questions, "stops": "exact" if exact else None}
    return settings.model_copy(update=stops)
