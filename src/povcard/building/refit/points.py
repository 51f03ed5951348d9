"""Turn a regression's effects into points, on the scale that the card had."""

from collections.abc import Callable

import numpy as np

from povcard.building.refit.edits import matching_group
from povcard.building.refit.regression import GroupFit, method_of
from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.question import Question
from povcard.io.cells import stored_value
from povcard.methods.joint.points import TOP_SCORE, round_to_points
from povcard.methods.steps import scaling
from povcard.methods.table import METHODS
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.survey.card_settings import CardSettings

DIGITS = 8  # significant, in a formula's coefficients
_HUNDREDFOLD = ("pmt", "pat", "probit")


def with_points(
    card: Card, group_card: GroupCard, fit: GroupFit, old: Card, settings: CardSettings
) -> GroupCard:
    """Give a group's questions their new points. `old` is the card before any was dropped."""
    if card.predicts:
        return _as_formula(group_card, fit.effects, fit.intercept)
    sign = -1 if card.higher_is_poorer else 1
    if any(each.is_term for each in card.questions):
        return _matching_moments(group_card, fit, sign)
    has_steps = any(each.per_unit for each in group_card.questions)
    if card.method in METHODS and card.can_stop and (card.method in _HUNDREDFOLD or not has_steps):
        return _on_method_scale(group_card, method_of(card), fit, settings)
    before = matching_group(old, group_card)
    if before is None or old.predicts or any(each.is_term for each in old.questions):
        old, before = card, group_card
    decimals = max(old.scale.decimals, card.scale.decimals)
    return _within_range(group_card, [sign * each for each in fit.effects], before, decimals)


def _on_method_scale(
    group_card: GroupCard, method: str, fit: GroupFit, settings: CardSettings
) -> GroupCard:
    """Scale the effects as the method that built the card does."""
    questions, points = group_card.questions, list[Ints]()
    if method in _HUNDREDFOLD:
        rounded = (_rounded(q, 100 * e, 0, 0) for q, e in zip(questions, fit.effects, strict=True))
        return group_card.model_copy(update={"questions": tuple(rounded)})
    if method == "woe":
        odds = (settings.double_odds_points, settings.even_odds_score)
        points = scaling.doubling_the_odds(fit.effects, fit.intercept, *odds)
    elif method == "joint":
        weight = fit.group.sample.weight
        masses = [
            np.append(sums_by(each.candidate.codes, weight), 0)[each.level_of]
            for each in fit.group.questions
        ]
        points = round_to_points(fit.effects, masses)
    else:
        points = scaling.zero_to_hundred(fit.effects)
    scored = (_with_effects(q, e * 1.0, 0, int) for q, e in zip(questions, points, strict=True))
    return group_card.model_copy(update={"questions": tuple(scored)})


def _as_formula(group_card: GroupCard, effects: list[Floats], intercept: float) -> GroupCard:
    """Use the effects as they are. An answer that had no points stays the base of its question."""
    shifts = list(map(_base_shift, group_card.questions, effects))
    rows = zip(group_card.questions, effects, shifts, strict=True)
    questions = tuple(_with_effects(*row, _significant) for row in rows)
    constant = stored_value(_significant(intercept - sum(shifts)))
    return group_card.model_copy(update={"questions": questions, "constant": constant})


def _base_shift(question: Question, effects: Floats) -> float:
    if question.per_unit or question.is_term:
        return question.per_unit.base if question.per_unit else 0
    bases = [at for at, each in enumerate(question.answers) if each.points == 0]
    return -float(effects[bases or slice(None)].min())


def _matching_moments(group_card: GroupCard, fit: GroupFit, sign: int) -> GroupCard:
    """Keep the mean and the spread of the scores, since terms leave them no fixed range."""
    weight = fit.group.sample.weight
    both = np.array([fit.group.scores, fit.predicted])
    old_mean, new_mean = np.average(both, axis=1, weights=weight)
    old_sd, new_sd = np.sqrt(np.cov(both, aweights=weight, ddof=0).diagonal())
    factor = sign * (old_sd / new_sd if old_sd and new_sd else 1)
    intercept = old_mean + factor * (fit.intercept - new_mean)
    return _as_formula(group_card, [factor * each for each in fit.effects], intercept)


def _within_range(
    group_card: GroupCard, effects: list[Floats], old: GroupCard, decimals: int
) -> GroupCard:
    """Spread the effects over the old card's range of totals, with its decimals."""
    lowest, highest = (end - old.constant for end in old.score_range)
    questions, unit = group_card.questions, 10.0**decimals
    exact = np.array([np.ptp(_extremes(q, e)) for q, e in zip(questions, effects, strict=True)])
    if not exact.sum():
        exact = np.ones(len(exact))
    width = highest - lowest or TOP_SCORE
    spans = _apportion(width * unit, exact) / unit
    # Each question keeps its least points, and all share those of a question that was dropped.
    least = np.array([each.points_range[0] for each in questions], float)
    least += _apportion((lowest - least.sum()) * unit, exact) / unit
    factors = np.divide(spans, exact, out=np.zeros(len(exact)), where=exact > 0)
    rows = zip(questions, effects, factors, least, strict=True)
    rounded = (_rounded(each, own * factor, low, decimals) for each, own, factor, low in rows)
    return group_card.model_copy(update={"questions": tuple(rounded)})


def _apportion(total: float, sizes: Floats) -> Floats:
    """Split a total into whole numbers in proportion to the sizes."""
    parts: Floats = np.diff(np.round(total * np.cumsum(sizes) / sizes.sum()), prepend=0)
    return parts


def _extremes(question: Question, effects: Floats) -> Floats:
    """Return effects that include a question's least and greatest."""
    if question.per_unit is None:
        return effects
    return np.array([0, effects[0] * question.per_unit.units, *effects[1:]])


def _rounded(question: Question, effects: Floats, least: float, decimals: int) -> Question:
    """Round the effects to points, of which the fewest are `least`."""
    if question.per_unit:
        effects = effects.round(decimals)  # The least effect depends on the rounded slope.
    shift = least - float(_extremes(question, effects).min())
    return _with_effects(question, effects, shift, lambda points: round(points, decimals))


def _with_effects(
    question: Question, effects: Floats, shift: float, round_off: Callable[[float], float]
) -> Question:
    """Return the question with points of effect plus shift. A slope is not shifted."""

    def stored(points: float) -> object:
        return stored_value(round_off(float(points)) + 0.0)

    changes: dict[str, object] = {}
    if question.per_unit:
        slope = {"points": stored(effects[0]), "base": stored(shift)}
        changes["per_unit"] = question.per_unit.model_copy(update=slope)
    elif question.is_term:
        changes["coefficient"] = stored(effects[0])
    pairs = zip(question.answers, effects[len(changes) :], strict=True)
    answers = tuple(each.model_copy(update={"points": stored(own + shift)}) for each, own in pairs)
    return question.model_copy(update=changes | {"answers": answers})


def _significant(number: float) -> float:
    return float(f"{number:.{DIGITS}g}")
