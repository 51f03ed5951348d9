"""Answers that rule a household out, whatever else it says."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.labels import answer_label, number_label, question_label
from povcard.card.question import Question
from povcard.core.messages import Note
from povcard.methods.steps.step_scale import StepScale
from povcard.methods.steps.totals import Totals, points_by_question
from povcard.survey.survey import Survey


@dataclass(frozen=True)
class DisqualifyingAnswer:
    """The answers to one question that rule a household out, and the share who give them."""

    group: str | None
    column: str
    question: str
    answers: tuple[str | Note, ...]
    share_of_everyone: float
    share_of_poor: float


def disqualifying_answers(card: Card, totals: Totals, survey: Survey) -> list[DisqualifyingAnswer]:
    """Return a row for each question that has an answer with which nobody can be eligible.

    Terms get no row, and each is taken at the poorest value that the card allows it.
    """
    weight, poor = survey.design_for().weight, survey.poor
    groups, scale, found = card.group_question, StepScale.of(card), []
    for index, group_card in enumerate(card.group_cards):
        group = answer_label(groups, groups.answers[index]) if groups else None
        points, rows = points_by_question(card, totals, index), totals.group_index == index
        for position, question in enumerate(group_card.questions):
            possible = set() if question.is_term else question.possible_points
            if too_rich := [
                e for e in possible if not _can_qualify(group_card, position, e, scale)
            ]:
                ruled_out = weight[rows] * np.isin(points[:, position], too_rich)
                found.append(
                    DisqualifyingAnswer(
                        group,
                        question.column,
                        question_label(question),
                        _labels(question, too_rich),
                        float(ruled_out.sum() / weight.sum()),
                        float(ruled_out @ poor[rows] / (weight @ poor)),
                    )
                )
    return found


def _labels(question: Question, points: list[float]) -> tuple[str | Note, ...]:
    """Name the answers that earn these points. Three or more steps of a number become a range."""
    ladder = question.per_unit.ladder() if question.per_unit else []
    steps = [number_label(start) for start, each in ladder if each in points]
    listed = [answer_label(question, each) for each in question.answers if each.points in points]
    if len(steps) < 3:
        return (*steps, *listed)
    return (Note("evaluation.answer_range", first=steps[0], last=steps[-1]), *listed)


def _can_qualify(group_card: GroupCard, position: int, points: float, scale: StepScale) -> bool:
    """Tell whether these points, with the poorest answer to every other question, are eligible."""
    total = group_card.constant
    for at, question in enumerate(group_card.questions):
        total += points if at == position else scale.poorest(question.points_range)
        stop = question.stop
        if stop and stop.eligible_up_to is not None and total <= stop.eligible_up_to:
            return True
        if stop and stop.not_eligible_from is not None and total >= stop.not_eligible_from:
            return False
    cutoff = group_card.cutoff
    return cutoff is None or bool(scale.steps_of(np.array(total)) <= scale.last_eligible(cutoff))
