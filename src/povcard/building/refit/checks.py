"""Notes on new points that a committee should look at before it adopts them."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from povcard.building.refit.coding import CodedQuestion
from povcard.building.refit.regression import GroupFit
from povcard.card.card import Card
from povcard.card.labels import answer_label, group_labels, score_label
from povcard.card.question import Question
from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.methods.steps.binning import ClassWeights
from povcard.methods.steps.draft import Sample
from povcard.methods.steps.notes import trend
from povcard.methods.table import METHODS
from povcard.stats.arrays import Floats

FEW_HOUSEHOLDS = 30
MIN_SCORES = 30  # With fewer possible totals, rounding blurs the points.


def points_notes(card: Card, fits: list[GroupFit]) -> list[Note]:
    """Note answers with few households or none, points out of order, and a coarse scale."""
    notes, names = [], group_labels(card)
    sign, scale = -1 if card.higher_is_poorer else 1, card.scale
    for index, (group_card, fit) in enumerate(zip(card.group_cards, fits, strict=True)):
        found = [Note("building.refit_held", column=column) for column in fit.held]
        for question, coded in zip(group_card.questions, fit.group.questions, strict=True):
            if coded.has_slope:
                found += _slope_notes(question, coded)
            else:
                found += _evidence_notes(question, coded)
                found += _order_notes(question, coded, fit.group.sample, sign)
        low, high = group_card.score_range
        keeps_range = card.method not in METHODS and not card.predicts
        if keeps_range and 0 < (high - low) * 10**scale.decimals < MIN_SCORES:
            found.append(Note("building.refit_coarse", low=low, high=high))
        if names:
            found = [Note("building.refit_in_group", group=names[index], note=e) for e in found]
        notes += found
    return notes


def _evidence_notes(question: Question, coded: CodedQuestion) -> Iterator[Note]:
    column, labels = question.column, [answer_label(question, each) for each in question.answers]
    unseen: dict[int, list[str]] = {}
    for at in np.flatnonzero(coded.households == 0).tolist():
        unseen.setdefault(coded.stand_in(at), []).append(labels[at])
    for other, names in unseen.items():
        yield Note(
            "building.refit_unseen", column=column, answers=examples(names), other=labels[other]
        )
    counts = zip(labels, coded.households, strict=True)
    if few := [label for label, count in counts if 0 < count < FEW_HOUSEHOLDS]:
        yield Note("building.refit_few", column=column, answers=examples(few), n=FEW_HOUSEHOLDS)


def _order_notes(
    question: Question, coded: CodedQuestion, sample: Sample, sign: int
) -> Iterator[Note]:
    """Note the pair of answers that is furthest out of the expected order, if any is."""
    points = np.array([each.points for each in question.answers], float)
    if not np.ptp(points):
        yield Note("building.refit_no_points", column=question.column)
    before = np.array([each.points for each in coded.question.answers], float)
    expected = before if np.ptp(before) else sign * _order_of_welfare(coded, sample)
    pairs = [
        (points[low] - points[high], high, low)
        for high, low in permutations(np.flatnonzero(coded.households).tolist(), 2)
        if expected[high] > expected[low] and points[high] < points[low]
    ]
    if pairs:
        _, high, low = max(pairs)
        yield Note(
            "building.refit_reversed" if np.ptp(before) else "building.refit_out_of_order",
            column=question.column,
            first=answer_label(question, question.answers[high]),
            second=answer_label(question, question.answers[low]),
            first_points=score_label(question.answers[high].points),
            second_points=score_label(question.answers[low].points),
        )


def _order_of_welfare(coded: CodedQuestion, sample: Sample) -> Floats:
    """Rank ordered answers from poor to rich, by their trend alone. Other answers get NaN."""
    candidate = coded.candidate
    if not candidate.ordered and candidate.levels > 2:
        return np.full(len(coded.level_of), np.nan)
    tally = ClassWeights.of(candidate, sample)[: candidate.levels]
    direction = candidate.direction or -trend(tally.rate, tally.mass)
    return np.where(coded.level_of < candidate.levels, direction * coded.level_of, np.nan)


def _slope_notes(question: Question, coded: CodedQuestion) -> Iterator[Note]:
    column, values = question.column, coded.candidate.values
    assert values is not None
    before, after = slope_of(coded.question), slope_of(question)
    differing = len(values[1]) - np.bincount(values[1]).max()
    if not differing:
        yield Note("building.refit_constant_term", column=column)
    elif not after:
        yield Note("building.refit_no_slope", column=column)
    elif differing < FEW_HOUSEHOLDS:
        yield Note("building.refit_few_differ", column=column, n=FEW_HOUSEHOLDS)
    if before * after < 0:
        before_text, after_text = score_label(before), score_label(after)
        yield Note("building.refit_sign", column=column, before=before_text, after=after_text)
    for answer, count in zip(question.answers, coded.households, strict=True):
        label = examples([answer_label(question, answer)])
        if not count:
            yield Note("building.refit_unseen_blank", column=column, answer=label)
        elif count < FEW_HOUSEHOLDS and coded.blank_number is None:
            yield Note("building.refit_few", column=column, answers=label, n=FEW_HOUSEHOLDS)


def slope_of(question: Question) -> float:
    """Return a term's coefficient, or the points for each step of a number."""
    return question.per_unit.points if question.per_unit else question.coefficient or 0
