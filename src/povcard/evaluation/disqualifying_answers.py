"""Answers that rule a household out, whatever else it says."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card, GroupCard
from povcard.card.labels import answer_label, number_label, question_label
from povcard.card.question import Question
from povcard.methods.steps.totals import full_totals, points_by_question
from povcard.survey.survey import Survey


@dataclass(frozen=True)
class DisqualifyingAnswer:
    group: str | None
    column: str
    question: str
    answers: tuple[str, ...]
    share_of_everyone: float
    share_of_poor: float


def never_eligible(card: Card, survey: Survey) -> list[DisqualifyingAnswer]:
    totals, weight = full_totals(card, survey), survey.design_for().weight
    groups, found = card.group_question, []
    for index, sheet in enumerate(card.sheets):
        group = answer_label(groups, groups.answers[index]) if groups else None
        points, rows = points_by_question(card, totals, index), totals.sheet == index
        for position, question in enumerate(sheet.questions):
            choices = _choices(question)
            barring = {each for _, each in choices if not _can_qualify(sheet, position, each)}
            if barring:
                theirs = weight[rows] * np.isin(points[:, position], list(barring))
                shares = (
                    theirs.sum() / weight.sum(),
                    theirs @ survey.poor[rows] / (weight @ survey.poor),
                )
                labels = _joined(question, [label for label, each in choices if each in barring])
                label = question_label(question)
                found.append(
                    DisqualifyingAnswer(group, question.column, label, labels, *map(float, shares))
                )
    return found


def _choices(question: Question) -> list[tuple[str, int]]:
    steps = question.per_unit.ladder() if question.per_unit else []
    listed = [(answer_label(question, answer), answer.points) for answer in question.answers]
    return [(number_label(start), points) for start, points in steps] + listed


def _joined(question: Question, labels: list[str]) -> tuple[str, ...]:
    """Many steps of a number as one range."""
    blank = {answer_label(question, answer) for answer in question.answers}
    steps = [label for label in labels if label not in blank]
    if len(steps) < 3:
        return tuple(labels)
    return (f"{steps[0]} to {steps[-1]}", *labels[len(steps) :])


def _can_qualify(sheet: GroupCard, position: int, points: int) -> bool:
    """Whether a household with the fewest points on every other question ends as eligible."""
    total = 0
    for at, question in enumerate(sheet.questions):
        total += points if at == position else question.points_range[0]
        stop = question.stop
        if stop and stop.eligible_up_to is not None and total <= stop.eligible_up_to:
            return True
        if stop and stop.not_eligible_from is not None and total >= stop.not_eligible_from:
            return False
    return sheet.cutoff is None or total <= sheet.cutoff
