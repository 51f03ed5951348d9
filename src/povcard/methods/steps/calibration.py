"""Calibrate a card's points on a survey: look-ups, the shares of answers and a cut-off."""

import numpy as np

from povcard.card.card import Card, GroupCard
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.methods.steps.cutoffs import CutoffChoice, all_cutoffs, choose_cutoff
from povcard.methods.steps.lookup import fit_lookup, order_by_line
from povcard.methods.steps.totals import Totals, full_totals
from povcard.scoring.scorer import answers_given
from povcard.stats.arrays import Bools, Floats
from povcard.survey.card_settings import CutoffRule
from povcard.survey.survey import Survey


def calibrate(card: Card, survey: Survey, totals: Totals) -> Card:
    """Give the card a look-up for each of the survey's lines, and the share of each answer."""
    sheets = [
        _calibrate_group(sheet, survey, totals, totals.sheet == index)
        for index, sheet in enumerate(card.sheets)
    ]
    origin = survey.origin.model_copy(update={"fingerprint": totals.fingerprint})
    return card.with_sheets(tuple(sheets)).model_copy(update={"survey": origin})


def with_cutoff(
    card: Card, survey: Survey, totals: Totals, rule: CutoffRule
) -> tuple[Card, CutoffChoice]:
    """Give a card without stop rules the cut-off that the rule chooses."""
    choice = choose_cutoff(all_cutoffs(card, totals, survey.poor, survey.design_for().weight), rule)
    sheets = zip(card.sheets, choice.cutoffs, strict=True)
    cut = tuple(sheet.model_copy(update={"cutoff": cutoff}) for sheet, cutoff in sheets)
    return card.with_sheets(cut), choice


def ensure_cutoff(card: Card, survey: Survey, rule: CutoffRule) -> tuple[Card, CutoffChoice | None]:
    """Return the card unchanged if it has a cut-off, or else with one chosen on this survey."""
    if card.sheets[0].cutoff is not None:
        return card, None
    totals = full_totals(card, survey)
    if card.by and not card.lines:
        card = calibrate(card, survey, totals)
    return with_cutoff(card, survey, totals, rule)


def _calibrate_group(sheet: GroupCard, survey: Survey, totals: Totals, rows: Bools) -> GroupCard:
    if not rows.any():
        raise InputError("methods.nobody_scored", file=survey.table.name)
    weight = survey.design_for().weight[rows]
    fitted = [
        fit_lookup(name, totals.score[rows], line.poor[rows], weight, sheet.score_range)
        for name, line in survey.lines.items()
    ]
    lookup = order_by_line(fitted, [line.poor for line in survey.lines.values()])
    questions = tuple(_with_shares(each, totals, rows, weight) for each in sheet.questions)
    return sheet.model_copy(update={"lookup": lookup, "questions": questions})


def _with_shares(question: Question, totals: Totals, rows: Bools, weight: Floats) -> Question:
    if not question.answers:
        return question
    given = answers_given(question, totals.answers)[rows]
    shares = np.bincount(given, weight, len(question.answers)) / weight.sum()
    answers = tuple(
        answer.model_copy(update={"share": round(share, 4)})
        for answer, share in zip(question.answers, shares.tolist(), strict=False)
    )
    return question.model_copy(update={"answers": answers})
