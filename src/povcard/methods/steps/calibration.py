"""Calibrate a card's points on a survey: look-ups, the shares of answers and a cut-off."""

import numpy as np

from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.card.groups import GroupCard
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.methods.steps.cutoffs import CutoffChoice, all_cutoffs, choose_cutoff
from povcard.methods.steps.lookup import fit_lookup, order_by_line
from povcard.methods.steps.step_scale import StepScale
from povcard.methods.steps.totals import Totals, full_totals
from povcard.scoring.question_sets import points_columns
from povcard.scoring.ranking import has_one_ranking
from povcard.scoring.scorer import answers_given
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.card_settings import CutoffRule
from povcard.survey.survey import Survey


def calibrate(card: Card, survey: Survey, totals: Totals) -> Card:
    """Give the card a look-up for each of the survey's lines, and the share of each answer.

    `totals` must come from this card, with its questions in the same order.
    """
    group_cards = [
        _calibrate_group(card, at, survey, totals) for at in range(len(card.group_cards))
    ]
    origin = survey.origin.model_copy(update={"fingerprint": totals.fingerprint})
    return card.with_group_cards(tuple(group_cards)).model_copy(update={"survey": origin})


def with_cutoff(
    card: Card, survey: Survey, totals: Totals, rule: CutoffRule
) -> tuple[Card, CutoffChoice]:
    """Give a card without stop rules the cut-off that the rule chooses."""
    choice = choose_cutoff(all_cutoffs(card, totals, survey.poor, survey.design_for().weight), rule)
    return set_cutoffs(card, choice), choice


def set_cutoffs(card: Card, choice: CutoffChoice) -> Card:
    """Give each group of a card without stop rules the cut-off that was chosen for it."""
    return with_group_keys(card, cutoff=choice.cutoffs)


def ensure_cutoff(card: Card, survey: Survey, rule: CutoffRule) -> tuple[Card, CutoffChoice | None]:
    """Return the card unchanged if it has a cut-off, or else with one chosen on this survey."""
    if card.group_cards[0].cutoff is not None:
        return card, None
    totals = full_totals(card, survey)
    if not (card.lines or has_one_ranking(card)):
        card = calibrate(card, survey, totals)
    return with_cutoff(card, survey, totals, rule)


def _calibrate_group(card: Card, index: int, survey: Survey, totals: Totals) -> GroupCard:
    group_card, rows = card.group_cards[index], totals.group_index == index
    if not rows.any():
        raise InputError("methods.nobody_scored", file=survey.table.name)
    weight, scale = survey.design_for().weight[rows], StepScale.of(card)
    fitted = [
        fit_lookup(name, totals.score[rows], line.poor[rows], weight, group_card, scale)
        for name, line in survey.lines.items()
    ]
    lookup = order_by_line(fitted, [line.poor for line in survey.lines.values()])
    questions = tuple(
        _with_shares(each, _answer_indices(each, totals, step, rows), weight)
        if each.answers
        else each
        for each, step in zip(group_card.questions, points_columns(card, index), strict=True)
    )
    return group_card.model_copy(update={"lookup": lookup, "questions": questions})


def _answer_indices(question: Question, totals: Totals, step: str, rows: Bools) -> Ints:
    """Find each household's answer from its points if they tell, which saves matching it again."""
    points = [answer.points for answer in question.answers]
    if question.per_unit or question.is_term or len(set(points)) < len(points):
        return answers_given(question, totals.answers)[rows]
    earned = totals.answers[step].fill_null(0).to_numpy()[rows]
    return np.argsort(points)[np.searchsorted(sorted(points), earned)]


def _with_shares(question: Question, given: Ints, weight: Floats) -> Question:
    shares = np.bincount(given, weight, len(question.answers)) / weight.sum()
    answers = tuple(
        answer.model_copy(update={"share": round(share, 4)})
        for answer, share in zip(question.answers, shares.tolist(), strict=False)
    )
    return question.model_copy(update={"answers": answers})
