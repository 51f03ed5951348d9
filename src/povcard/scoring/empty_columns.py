"""Tell a column that was emptied, as by a failed merge, from one that does not apply."""

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions.to_polars import cell
from povcard.io.cells import is_blank
from povcard.scoring.question_sets import question_sets

MIN_HOUSEHOLDS = 200
# Pairs of the share that is blank, and the most that may have given that answer in the survey.
SUSPECT_SHARES = ((0.9, 0.2), (1.0, 0.7))
# In standard deviations. Homes without electricity differ from the survey in other answers too.
MAX_ORDINARY_SHIFT = 0.5


def emptied_question(card: Card, steps: pl.DataFrame) -> Question | None:
    """Return a question that is blank for nearly all, though their other answers are ordinary."""
    for asked in (each for each in question_sets(card) if not each.across_groups):
        rows = steps.filter(asked.households(steps)).drop_nulls(asked.steps)
        pairs = list(zip(asked.questions, asked.steps, strict=True))
        for question in asked.questions if rows.height >= MIN_HOUSEHOLDS else ():
            usual = question.blank_answer.share if question.blank_answer else None
            if usual is None:
                continue
            blank = rows.filter(_is_blank(question, rows))
            if any(blank.height >= a * rows.height and usual < b for a, b in SUSPECT_SHARES):
                answered = [
                    e for e in pairs if not blank.select(_is_blank(e[0], rows).all()).item()
                ]
                shifts = [_shift(each, blank[step]) for each, step in answered]
                known = [each for each in shifts if each is not None]
                if known and np.sqrt(np.mean(np.square(known))) < MAX_ORDINARY_SHIFT:
                    return question
    return None


def _is_blank(question: Question, rows: pl.DataFrame) -> pl.Expr:
    return is_blank(cell(question.column), rows.schema[question.column])


def _shift(question: Question, points: pl.Series) -> float | None:
    """Return how far the mean points lie from the survey's, in its standard deviations."""
    if question.per_unit or any(each.share is None for each in question.answers):
        return None
    values, shares = np.array([(each.points, each.share) for each in question.answers], float).T
    mean = values @ shares
    sd = np.sqrt((values - mean) ** 2 @ shares)
    return float((points.to_numpy().mean() - mean) / sd) if sd else None
