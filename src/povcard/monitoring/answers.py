"""A round's answers against those of the card's survey."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import logit, ndtri

from povcard.card.card import Card
from povcard.card.labels import answer_label, question_label
from povcard.card.question import Lookup
from povcard.evaluation.answer_shares import CommonQuestion, common_questions
from povcard.monitoring.rounds import Round
from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Design, critical_value
from povcard.stats.disclosure import MIN_HOUSEHOLDS

FALSE_ALARMS = 0.001  # the chance that any answer of an unchanged population is called moved
MIN_MOVE = 0.05  # of an answer's share, to call the population another
MIN_ABSENT = 0.2  # of the card's population, whose answers nobody gives, to call it a part


@dataclass(frozen=True, eq=False)
class Shift:
    """One question, then and now."""

    group: str | None
    column: str
    question: str
    answers: list[str]
    before: Floats
    now: Floats
    moved: bool  # by more than chance explains
    absent: bool  # common answers that nobody gives, as when a file covers one region
    effects: dict[str, float]  # on the rate, by line; a first-order figure
    handful: bool  # whether too few households were asked for their shares to be shown

    @property
    def most_moved(self) -> int:
        """Of two answers that moved alike, the one that grew."""
        change = self.now - self.before
        return int(np.argmax(np.abs(change) + 1e-3 * (change > 0)))


def shifts_of(card: Card, round: Round) -> list[Shift]:
    """Nothing for a question without stored shares, or for a card of people without sizes."""
    if card.unit not in round.units:
        return []
    known = [
        (a, before) for a in common_questions(card) if (before := _stored(card, a)) is not None
    ]
    tests = sum(len(before) for _, before in known)
    design, found = round.design_for(card.unit), []
    for asked, before in known:
        rows = round.scored if asked.sheet is None else round.sheet == asked.sheet
        if rows.any():
            codes = asked.codes(round.answers)[rows]
            found.append(_shift(card, round, asked, before, codes, design.take(rows), tests))
    return found


def is_another_population(shifts: list[Shift], age: int | None) -> bool:
    """Time moves answers too, so in a later year only absent answers tell."""
    return any(
        each.absent or (not age and each.moved and np.abs(each.now - each.before).max() > MIN_MOVE)
        for each in shifts
    )


def movement(later: list[Shift], line: str, earlier: list[Shift] | None = None) -> float:
    """The root sum of squares of the questions' effects, since `earlier` or the card's survey."""
    effects: dict[str, float] = {}
    for sign, shifts in ((1, later), (-1, earlier or [])):
        for each in shifts:
            effects[each.column] = effects.get(each.column, 0) + sign * each.effects.get(line, 0)
    return sqrt(sum(effect**2 for effect in effects.values()))


def _stored(card: Card, asked: CommonQuestion) -> Floats | None:
    kept, question = card.monitoring, asked.question
    shares: list[float | None] = [answer.share for answer in asked.answers]
    if kept and asked.sheet is None:
        shares = list(kept.group_shares)
    for steps in kept.steps if kept else ():
        if (steps.group, steps.column) == (asked.sheet, question.column):
            shares = list(steps.shares)
    return None if None in shares or len(shares) != len(asked.answers) else np.array(shares)


def _shift(
    card: Card,
    round: Round,
    asked: CommonQuestion,
    before: Floats,
    codes: Ints,
    design: Design,
    tests: int,
) -> Shift:
    now, clusters = asked.shares(codes, design.weight), design.clusters_in()
    # The card's survey is taken to be as precise, cluster for cluster, as this one.
    ratio = clusters / (card.monitoring.clusters if card.monitoring else clusters)
    spread = now * (1 - now) + ratio * before * (1 - before)
    se = np.sqrt(spread.clip(0) / _effective_size(codes, now, design))
    limit = -ndtri(FALSE_ALARMS / 2 / tests) * critical_value(clusters - 1) / critical_value(np.inf)
    lacking = float(before[now == 0].sum())
    group = card.group_question
    return Shift(
        answer_label(group, group.answers[asked.sheet])
        if group and asked.sheet is not None
        else None,
        asked.question.column,
        question_label(asked.question),
        asked.labels,
        before,
        now,
        moved=bool(clusters > 1 and (np.abs(now - before) > limit * se + 1e-4).any()),
        absent=lacking >= MIN_ABSENT and max(1 - lacking, 0) ** clusters < FALSE_ALARMS / tests,
        effects=_effects(card, round, asked, now - before),
        handful=len(codes) < MIN_HOUSEHOLDS,
    )


def _effective_size(codes: Ints, shares: Floats, design: Design) -> float:
    """By the least precise answer: one that missed its few heavy clusters looks falsely precise."""
    weight = design.weight / design.weight.sum()
    relative = [
        float(design.covariance(weight * ((codes == index) - share))) / (share * (1 - share))
        for index, share in enumerate(shares)
        if 1e-9 < share < 1 - 1e-9
    ]
    return 1 / max(*relative, float(weight @ weight), 1 / len(codes))


def _effects(card: Card, round: Round, asked: CommonQuestion, change: Floats) -> dict[str, float]:
    """The change in mean points, times the mean slope of the look-up."""
    if asked.sheet is None:
        return {}
    points = np.array([answer.points for answer in asked.answers])
    gained = float(change @ (points - points.mean()))
    weight, rows = round.design_for(card.unit).weight, round.sheet == asked.sheet
    effects = {}
    for lookup in card.sheets[asked.sheet].lookup:
        likelihood = round.likelihoods[lookup.line][rows]
        reach = weight[rows] @ (likelihood * (1 - likelihood)) / weight[round.scored].sum()
        effects[lookup.line] = float(gained * _log_odds_slope(lookup) * reach)
    return effects


def _log_odds_slope(lookup: Lookup) -> float:
    if len(lookup.scores) < 2:
        return 0.0
    likelihoods = np.clip(lookup.likelihoods, 0.001, 0.999)
    spread = np.sqrt(likelihoods * (1 - likelihoods))
    return float(np.polyfit(lookup.scores, logit(likelihoods), 1, w=spread)[0])
