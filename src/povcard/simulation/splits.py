"""Split a survey into the households that fit a card and its transfers, and those paid."""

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
from povcard.scoring.ranking import has_one_ranking
from povcard.stats.arrays import Bools
from povcard.stats.resampling import cluster_folds
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import Survey

ValidationBasis = Literal["rebuilt", "not rebuilt", "given survey", "not validated"]


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """A card, the households on which its transfers are fitted, and those whom they pay."""

    card: Card
    train: Bools
    test: Bools


@dataclass(frozen=True, eq=False)
class SurveySplits:
    """The folds, which test each household once, and the whole, which fits what is published."""

    basis: ValidationBasis
    folds: tuple[TrainTestSplit, ...]
    whole: TrainTestSplit


def split_survey(card: Card, survey: Survey) -> SurveySplits:
    """Split the survey by cluster, and rebuild the card in each fold if this survey built it."""
    settings, everyone = survey.study.card, np.ones(len(survey), bool)

    def with_fixed_card(train: Bools, test: Bools) -> TrainTestSplit:
        if card.lines or has_one_ranking(card):
            return TrainTestSplit(card, train, test)
        # Scores compare across groups only through likelihoods, which this card was typed without.
        full, part = card.without_stops(), survey.take(train)
        return TrainTestSplit(calibrate(full, part, full_totals(full, part)), train, test)

    whole = with_fixed_card(everyone, everyone)
    if settings.validation == "none":
        return SurveySplits("not validated", (whole,), whole)
    # A typed card has no method. It gets this survey's fingerprint with its look-up, all the same.
    is_own_survey = card.method is not None and was_built_on(card, survey)
    if is_own_survey and (rebuilt := _rebuild_in_folds(card, survey)):
        return SurveySplits("rebuilt", rebuilt, whole)
    fold = cluster_folds(survey.design, settings.folds, settings.seed)
    folds = tuple(with_fixed_card(fold != index, fold == index) for index in range(settings.folds))
    return SurveySplits("not rebuilt" if is_own_survey else "given survey", folds, whole)


def _rebuild_in_folds(card: Card, survey: Survey) -> tuple[TrainTestSplit, ...]:
    """Build a card in each fold that targets the same share as this one, and stops as it does."""
    eligible = predict(card, survey.accepting_labels()).eligible
    share = float(np.average(eligible, weights=survey.design_for().weight))
    share = min(share or survey.poverty_rate(), 1 - 1e-9)
    recovered = _recover_settings(card, survey, share)
    if recovered is None:
        return ()
    rule = CutoffRule(target=share)
    settings = recovered.with_rule(rule).model_copy(update={"validation": "folds"})
    validation, stopping, splits = validate(survey, settings), _with_stops_of(card, settings), []
    for fold, built in zip(validation.folds, validation.built, strict=True):
        rebuilt, test = built.card, np.isin(np.arange(len(survey)), fold.rows)
        if stopping != settings:
            rebuilt, _ = apply_cutoff(rebuilt.without_stops(), fold.train, built.totals, stopping)
        splits.append(TrainTestSplit(rebuilt, ~test, test))
    return tuple(splits)


def _recover_settings(card: Card, survey: Survey, share: float) -> CardSettings | None:
    """Return settings that build exactly the card's scores again, or None if none are found."""
    if card.method not in METHODS:
        return None
    for settings in dict.fromkeys(_candidate_settings(card, survey.study.card, share)):
        with suppress(InputError):
            if build_card(survey, settings).totals.fingerprint == card.survey.fingerprint:
                return settings
    return None


def _candidate_settings(card: Card, study: CardSettings, share: float) -> Iterator[CardSettings]:
    """Yield the study's settings, and then with the options of `build` that the card suggests."""
    # The name is dropped, because one in several languages cannot be hashed.
    evident = {"method": card.method, "by": card.by and card.by.column, "name": None}
    base = study.model_copy(update=evident)
    stopping = _with_stops_of(card, base)
    longest = max(group_card.length for group_card in card.group_cards)
    variants = (base, stopping, stopping.model_copy(update={"questions": longest}))
    yield from variants
    for target in (round(20 * share) / 20, round(share, 2)):
        if 0 < target < 1:
            yield from (each.with_rule(CutoffRule(target=target)) for each in variants)


def _with_stops_of(card: Card, settings: CardSettings) -> CardSettings:
    """Return the settings, changed if need be to give stop rules of the kind that the card has."""
    exact = card.has_stops and not card.average_questions
    if (settings.average_questions, settings.stops == "exact") == (card.average_questions, exact):
        return settings
    stops = {"average_questions": card.average_questions, "stops": "exact" if exact else None}
    return settings.model_copy(update=stops)
