"""Compare the shares of a round's answers with those in the card's survey."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import logit, ndtri

from povcard.card.card import Card
from povcard.card.labels import answer_label, question_label
from povcard.card.question import Lookup
from povcard.evaluation.answer_shares import CommonQuestion, common_questions
from povcard.monitoring.rounds import SurveyRound
from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Design, critical_value
from povcard.stats.disclosure import MIN_HOUSEHOLDS

FALSE_ALARM_RATE = 0.001  # The chance of flagging any answer of an unchanged population.
MIN_SHIFT = 0.05  # In the card's year, a larger shift of a share marks another population.
MIN_ABSENT_SHARE = 0.2  # So does the absence of answers that this share of the card's survey gave.


@dataclass(frozen=True, eq=False)
class AnswerShift:
    """The shares of one question's answers, in the card's survey and in a round."""

    group: str | None
    column: str
    question: str
    answers: list[str]
    before: Floats
    now: Floats
    moved: bool  # A share moved by more than chance explains.
    absent: bool  # Nobody gives some common answers, as when a file covers one region.
    effects: dict[str, float]  # The first-order effect on the poverty rate, by line.
    too_few: bool  # Too few households were asked for their shares to be shown.

    @property
    def most_moved(self) -> int:
        """Return the index of the answer that moved most. Of two alike, prefer one that grew."""
        change = self.now - self.before
        return int(np.argmax(np.abs(change) + 1e-3 * (change > 0)))


def compare_answers(card: Card, sample: SurveyRound) -> list[AnswerShift]:
    """Return a shift for each question that everyone is asked and whose shares the card stores."""
    if card.unit not in sample.units:  # Shares of people cannot be had without household sizes.
        return []
    stored = [
        (common, before)
        for common in common_questions(card)
        if (before := _stored_shares(card, common)) is not None
    ]
    tests = sum(len(before) for _, before in stored)
    shifts = (_compare_question(card, sample, common, before, tests) for common, before in stored)
    return [shift for shift in shifts if shift]


def is_another_population(shifts: list[AnswerShift], card_age: int | None) -> bool:
    """Tell whether the answers are unlike those of the card's population.

    Time moves answers too, so in any other year than the card's only absent answers count.
    """
    has_shifted = any(s.moved and np.abs(s.now - s.before).max() > MIN_SHIFT for s in shifts)
    return any(shift.absent for shift in shifts) or (has_shifted and not card_age)


def total_movement(
    later: list[AnswerShift], line: str, earlier: list[AnswerShift] | None = None
) -> float:
    """Return the root sum of squares of the questions' effects since `earlier`, or the card."""
    effects: dict[str, float] = {}
    for sign, shifts in ((1, later), (-1, earlier or [])):
        for each in shifts:
            effects[each.column] = effects.get(each.column, 0) + sign * each.effects.get(line, 0)
    return sqrt(sum(effect**2 for effect in effects.values()))


def _stored_shares(card: Card, common: CommonQuestion) -> Floats | None:
    shares: list[float | None] = [answer.share for answer in common.answers]
    if card.monitoring and common.group_index is None:
        shares = list(card.monitoring.group_shares)
    for steps in card.monitoring.steps if card.monitoring else ():
        if (steps.group, steps.column) == (common.group_index, common.question.column):
            shares = list(steps.shares)
    return None if None in shares or len(shares) != len(common.answers) else np.array(shares)


def _compare_question(
    card: Card, sample: SurveyRound, common: CommonQuestion, before: Floats, tests: int
) -> AnswerShift | None:
    """Test each answer's share, with Bonferroni's correction for the number of `tests`."""
    rows = sample.scored if common.group_index is None else sample.group_index == common.group_index
    if not rows.any():
        return None
    codes, design = common.codes(sample.answers)[rows], sample.design_for(card.unit).take(rows)
    now, clusters = common.shares(codes, design.weight), design.clusters_in()
    # The card's survey is taken to be as precise, cluster for cluster, as this one.
    ratio = clusters / (card.monitoring.clusters if card.monitoring else clusters)
    variance = now * (1 - now) + ratio * before * (1 - before)
    se = np.sqrt(variance.clip(0) / _effective_size(codes, now, design))
    alpha = FALSE_ALARM_RATE / tests
    limit = -ndtri(alpha / 2) * critical_value(clusters - 1) / critical_value(np.inf)
    absent_share = float(before[now == 0].sum())
    by = card.group_question
    return AnswerShift(
        answer_label(by, by.answers[common.group_index])
        if by and common.group_index is not None
        else None,
        common.question.column,
        question_label(common.question),
        common.labels,
        before,
        now,
        moved=bool(clusters > 1 and (np.abs(now - before) > limit * se + 1e-4).any()),
        absent=absent_share >= MIN_ABSENT_SHARE and max(1 - absent_share, 0) ** clusters < alpha,
        effects=_effects_on_rate(card, sample, common, now - before),
        too_few=len(codes) < MIN_HOUSEHOLDS,
    )


def _effective_size(codes: Ints, shares: Floats, design: Design) -> float:
    """Return the effective sample size of the least precise answer.

    An answer that happened to miss its few heavy clusters would look falsely precise.
    """
    weight = design.weight / design.weight.sum()
    relative_variances = [
        float(design.covariance(weight * ((codes == index) - share))) / (share * (1 - share))
        for index, share in enumerate(shares)
        if 1e-9 < share < 1 - 1e-9
    ]
    return 1 / max(*relative_variances, float(weight @ weight), 1 / len(codes))


def _effects_on_rate(
    card: Card, sample: SurveyRound, common: CommonQuestion, change: Floats
) -> dict[str, float]:
    """Return, for each line, the change in mean points times the mean slope of the look-up."""
    if common.group_index is None:
        return {}
    points = np.array([answer.points for answer in common.answers])
    points_gained = float(change @ (points - points.mean()))
    weight, rows = sample.design_for(card.unit).weight, sample.group_index == common.group_index
    effects = {}
    for lookup in card.group_cards[common.group_index].lookup:
        likelihood = sample.likelihoods[lookup.line][rows]
        density = weight[rows] @ (likelihood * (1 - likelihood)) / weight[sample.scored].sum()
        effects[lookup.line] = float(points_gained * _log_odds_slope(lookup) * density)
    return effects


def _log_odds_slope(lookup: Lookup) -> float:
    if len(lookup.scores) < 2:
        return 0.0
    likelihoods = np.clip(lookup.likelihoods, 0.001, 0.999)
    weight = np.sqrt(likelihoods * (1 - likelihoods))
    return float(np.polyfit(lookup.scores, logit(likelihoods), 1, w=weight)[0])
