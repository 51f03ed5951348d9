"""Bring a card's look-ups up to date from a check sample. Its points and cut-off stay."""

from collections.abc import Mapping
from math import sqrt

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from povcard.card.card import Card, GroupCard
from povcard.card.monitoring import ErrorComponents, Monitoring
from povcard.card.question import Lookup, Question
from povcard.core.errors import InputError, counted, examples
from povcard.evaluation.answer_shares import common_questions, round_shares
from povcard.evaluation.error_components import with_shares
from povcard.methods.steps.lookup import MIN_LIKELIHOOD
from povcard.monitoring.allowance import place_drift, taper
from povcard.monitoring.means import MIN_CHECKED, Means
from povcard.monitoring.rates import Assessed, Key
from povcard.monitoring.rounds import Round
from povcard.stats.arrays import Floats
from povcard.stats.disclosure import is_too_small
from povcard.stats.fits import fit_binary

SLOPES = (0.25, 4.0)  # on the old log odds; a positive slope keeps the households' order
WIDEST_SHIFT = 40.0
Tilt = tuple[float, float]


def refreshed(now: Assessed) -> Card:
    """A card of the round's year, whose mean likelihood there is the corrected rate."""
    card, round = now.card, now.round
    _refuse_thin_checks(card, round)
    unit = now.headline_key.unit
    tilts = {
        line: _tilt(Means(round, line, unit), now.rates[Key(line, unit)].rate)
        for line in card.lines
    }
    shares = _new_shares(card, round, round.design_for(unit).weight)
    sheets = (_sheet(sheet, tilts, shares.get(at, {})) for at, sheet in enumerate(card.sheets))
    errors = (_errors(now, key, tilts[key.line]) for key in now.rates if key.by is None)
    monitoring = Monitoring(
        clusters=round.design.clusters_in(),
        households=len(round),
        where=card.monitoring.where if card.monitoring else None,
        errors=tuple(errors),
    )
    weight = round.design_for(unit).weight
    changes = {
        "unit": unit,
        "survey": card.survey.model_copy(update={"year": round.year}),
        "monitoring": with_shares(monitoring, card, round.answers, round.sheet, weight),
    }
    return card.with_sheets(tuple(sheets)).model_copy(update=changes)


def _refuse_thin_checks(card: Card, round: Round) -> None:
    if lacking := [line for line in card.lines if line not in round.poor]:
        raise InputError(
            f"To refresh a card, {round.name} needs measured poverty by each of its lines, and has "
            f"none for {examples(lacking)}. Give --welfare COLUMN and --line {lacking[0]}=VALUE."
        )
    clusters = min(round.design.clusters_in(np.isfinite(e)) for e in round.poor.values())
    if clusters < MIN_CHECKED:
        raise InputError(
            f"{round.name}: welfare is measured in {counted(clusters, 'cluster')}, and a new "
            f"look-up needs {MIN_CHECKED}. Drop --refresh: the rate is corrected without it."
        )


def _tilt(means: Means, rate: float) -> Tilt:
    """A line in the old log odds: two figures are all that a small sample can bear."""
    round, odds = means.round, _log_odds(means.likelihood)
    rows = means.checked & round.scored
    weight = (round.check_weight * round.counts(means.unit))[rows]
    x = np.column_stack([np.ones(rows.sum()), odds[rows]])
    fit = fit_binary(
        x, round.poor[means.line][rows], weight / weight.mean(), start=np.array([0, 1.0])
    )
    slope = 1.0 if fit.separated else float(np.clip(fit.coef[1], *SLOPES))
    target = min(max(rate, MIN_LIKELIHOOD), 1 - MIN_LIKELIHOOD)

    def gap(shift: float) -> float:
        new = expit(shift + slope * odds[round.scored])
        return float(np.average(new, weights=means.weight[round.scored])) - target

    return float(brentq(gap, -WIDEST_SHIFT, WIDEST_SHIFT)), slope


def _log_odds(likelihoods: Floats) -> Floats:
    odds: Floats = logit(likelihoods.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD))
    return odds


def _tilted(likelihoods: Floats, tilt: Tilt) -> Floats:
    new: Floats = expit(tilt[0] + tilt[1] * _log_odds(likelihoods))
    return new.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)


def _lookups(lookups: tuple[Lookup, ...], tilts: Mapping[str, Tilt]) -> tuple[Lookup, ...]:
    return tuple(
        each.model_copy(
            update={
                "likelihoods": round_shares(_tilted(np.array(each.likelihoods), tilts[each.line]))
            }
        )
        for each in lookups
    )


def _new_shares(card: Card, round: Round, weight: Floats) -> dict[int, dict[str, Floats]]:
    found: dict[int, dict[str, Floats]] = {}
    for asked in common_questions(card):
        if asked.sheet is not None and not is_too_small(rows := round.sheet == asked.sheet):
            shares = asked.shares(asked.codes(round.answers)[rows], weight[rows])
            found.setdefault(asked.sheet, {})[asked.question.column] = shares
    return found


def _sheet(sheet: GroupCard, tilts: Mapping[str, Tilt], shares: Mapping[str, Floats]) -> GroupCard:
    questions = tuple(_question(each, tilts, shares.get(each.column)) for each in sheet.questions)
    return sheet.model_copy(
        update={"questions": questions, "lookup": _lookups(sheet.lookup, tilts)}
    )


def _question(question: Question, tilts: Mapping[str, Tilt], shares: Floats | None) -> Question:
    """One that not everyone was asked loses its shares, which are of another year."""
    answers = tuple(
        answer.model_copy(update={"share": None if shares is None else round_shares(shares)[index]})
        for index, answer in enumerate(question.answers)
    )
    stop = question.stop
    stop = stop and stop.model_copy(update={"lookup": _lookups(stop.lookup, tilts)})
    return question.model_copy(update={"answers": answers, "stop": stop})


def _errors(now: Assessed, key: Key, tilt: Tilt) -> ErrorComponents:
    """The card's error is now the correction's. Places have drifted apart, and stay so."""
    means, rate, old = Means(now.round, key.line, key.unit), now.rates[key], now.errors(key)
    scored = now.round.scored
    mean = np.average(_tilted(means.likelihood[scored], tilt), weights=means.weight[scored])
    scale = taper(rate.rate) / taper(old.rate) if old else 1

    def aged(error: float) -> float:
        return round(min(sqrt((scale * error) ** 2 + place_drift(now.age or 0, rate.rate)), 1), 4)

    return ErrorComponents(
        line=key.line,
        unit=key.unit,
        rate=round(rate.rate, 4),
        rate_se=round(rate.sample_se, 4),
        own=round(float(np.hypot(means.se(means.whole_correction), mean - rate.rate)), 4),
        place=None if old is None or old.place is None else aged(old.place),
        groups={name: aged(error) for name, error in old.groups.items()} if old else {},
        noise=old.noise if old else None,
    )
