"""Recalibrate a card's look-ups on a check sample. Its points and cut-off stay as they are."""

from collections.abc import Mapping
from math import sqrt

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.monitoring import ErrorComponents, Monitoring
from povcard.card.question import Lookup, Question
from povcard.core.errors import InputError, examples
from povcard.evaluation.answer_shares import common_questions, round_shares
from povcard.evaluation.error_components import with_shares
from povcard.methods.steps.lookup import MIN_LIKELIHOOD
from povcard.monitoring.drift import place_drift_variance, taper
from povcard.monitoring.estimator import MIN_CHECKED_CLUSTERS, RateEstimator
from povcard.monitoring.rates import RateKey, RoundEstimate
from povcard.monitoring.rounds import SurveyRound
from povcard.stats.arrays import Floats
from povcard.stats.disclosure import is_too_small
from povcard.stats.fits import fit_binary

SLOPE_RANGE = (0.25, 4.0)  # A positive slope keeps the households' order.
MAX_INTERCEPT = 40.0
Calibration = tuple[float, float]  # The intercept and the slope, on the old log odds.
Calibrations = Mapping[str, Calibration]  # By poverty line.


def refresh_card(estimate: RoundEstimate) -> Card:
    """Return a card of the round's year, whose mean likelihood there is the corrected rate."""
    card, sample, unit = estimate.card, estimate.sample, estimate.headline_key.unit
    _require_check_sample(card, sample)
    fits = {line: _fit_calibration(estimate, RateKey(line, unit)) for line in card.lines}
    weight = sample.design_for(unit).weight
    shares = _answer_shares(card, sample, weight)
    groups = (
        _refresh_group(each, fits, shares.get(at, {})) for at, each in enumerate(card.group_cards)
    )
    keys = [key for key in estimate.rates if key.by is None]
    monitoring = Monitoring(
        clusters=sample.design.clusters_in(),
        households=len(sample),
        where=card.monitoring.where if card.monitoring else None,
        errors=tuple(_refresh_errors(estimate, key, fits[key.line]) for key in keys),
    )
    changes = {
        "unit": unit,
        "survey": card.survey.model_copy(update={"year": sample.year}),
        "monitoring": with_shares(monitoring, card, sample.answers, sample.group_index, weight),
    }
    return card.with_group_cards(tuple(groups)).model_copy(update=changes)


def _require_check_sample(card: Card, sample: SurveyRound) -> None:
    if lines := [line for line in card.lines if line not in sample.poor]:
        raise InputError(
            "monitoring.refresh_needs_lines", name=sample.name, lines=examples(lines), line=lines[0]
        )
    n = min(map(sample.design.clusters_in, sample.measured))
    if n < (least := MIN_CHECKED_CLUSTERS):
        raise InputError("monitoring.refresh_needs_clusters", name=sample.name, n=n, least=least)


def _fit_calibration(estimate: RoundEstimate, key: RateKey) -> Calibration:
    """Fit the slope by logistic regression, and the intercept so as to match the corrected rate.

    Two parameters are all that a small sample can bear.
    """
    sample, estimator = estimate.sample, RateEstimator(estimate.sample, key.line, key.unit)
    log_odds, rows = _log_odds(estimator.likelihood), estimator.checked & sample.scored
    x, y = np.column_stack([np.ones(rows.sum()), log_odds[rows]]), sample.poor[key.line][rows]
    weight = estimator.check_weight[rows]
    fit = fit_binary(x, y, weight / weight.mean(), start=np.array([0, 1.0]))
    slope = 1.0 if fit.separated else float(np.clip(fit.coef[1], *SLOPE_RANGE))
    target = min(max(estimate.rates[key].rate, MIN_LIKELIHOOD), 1 - MIN_LIKELIHOOD)

    def excess(intercept: float) -> float:
        new = expit(intercept + slope * log_odds[sample.scored])
        return float(np.average(new, weights=estimator.weight[sample.scored])) - target

    return float(brentq(excess, -MAX_INTERCEPT, MAX_INTERCEPT)), slope


def _log_odds(likelihoods: Floats) -> Floats:
    return np.asarray(logit(likelihoods.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)))


def _recalibrate(likelihoods: Floats, fit: Calibration) -> Floats:
    new: Floats = expit(fit[0] + fit[1] * _log_odds(likelihoods))
    return new.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)


def _answer_shares(card: Card, sample: SurveyRound, weight: Floats) -> dict[int, dict[str, Floats]]:
    """Return the round's shares of answers, by the index of the card's group and by column."""
    shares: dict[int, dict[str, Floats]] = {}
    for common in common_questions(card):
        if common.group_index is not None and not is_too_small(
            rows := sample.group_index == common.group_index
        ):
            new = common.shares(common.codes(sample.answers)[rows], weight[rows])
            shares.setdefault(common.group_index, {})[common.question.column] = new
    return shares


def _refresh_group(group: GroupCard, fits: Calibrations, shares: Mapping[str, Floats]) -> GroupCard:
    questions = tuple(_refresh_question(q, fits, shares.get(q.column)) for q in group.questions)
    lookup = tuple(_refresh_lookup(each, fits) for each in group.lookup)
    return group.model_copy(update={"questions": questions, "lookup": lookup})


def _refresh_question(question: Question, fits: Calibrations, shares: Floats | None) -> Question:
    """Update the stop's look-ups and the shares. Without new shares, drop those of the old year."""
    answers = tuple(
        answer.model_copy(update={"share": None if shares is None else round_shares(shares)[index]})
        for index, answer in enumerate(question.answers)
    )
    if stop := question.stop:
        lookup = tuple(_refresh_lookup(each, fits) for each in stop.lookup)
        stop = stop.model_copy(update={"lookup": lookup})
    return question.model_copy(update={"answers": answers, "stop": stop})


def _refresh_lookup(lookup: Lookup, fits: Calibrations) -> Lookup:
    likelihoods = _recalibrate(np.array(lookup.likelihoods), fits[lookup.line])
    return lookup.model_copy(update={"likelihoods": round_shares(likelihoods)})


def _refresh_errors(estimate: RoundEstimate, key: RateKey, fit: Calibration) -> ErrorComponents:
    """Make the correction's error the card's own, and add past drift to its errors by place."""
    estimator, scored = RateEstimator(estimate.sample, key.line, key.unit), estimate.sample.scored
    rate, old = estimate.rates[key], estimate.stored_errors(key)
    likelihoods = _recalibrate(estimator.likelihood[scored], fit)
    bias = np.average(likelihoods, weights=estimator.weight[scored]) - rate.rate
    scale = taper(rate.rate) / taper(old.rate) if old else 1
    drift = place_drift_variance(estimate.card_age or 0, rate.rate)

    def add_drift(error: float) -> float:
        return round(min(sqrt((scale * error) ** 2 + drift), 1), 4)

    return ErrorComponents(
        line=key.line,
        unit=key.unit,
        rate=round(rate.rate, 4),
        rate_se=round(rate.sample_se, 4),
        own=round(float(np.hypot(estimator.standard_error(estimator.overall_correction), bias)), 4),
        place=None if old is None or old.place is None else add_drift(old.place),
        groups={name: add_drift(error) for name, error in old.groups.items()} if old else {},
        noise=old.noise if old else None,
    )
