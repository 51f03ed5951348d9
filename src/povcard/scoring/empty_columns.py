"""Tell a column that was emptied, as by a failed merge, from one that does not apply."""

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions.to_polars import cell
from povcard.io.cells import is_blank
from povcard.scoring.question_sets import question_sets

_MIN_HOUSEHOLDS = 200
# A column is suspect if the first share of it is blank, and less than the second was in the survey.
_SUSPECT_SHARES = ((0.9, 0.2), (1.0, 0.7))
# True blanks, as of homes without electricity, shift other answers by more standard deviations.
_MAX_ORDINARY_SHIFT = 0.5


def find_emptied_question(card: Card, steps: pl.DataFrame) -> Question | None:
    """Return a question that is blank for nearly all, though their other answers are ordinary."""
    for subset in (each for each in question_sets(card) if not each.across_groups):
        rows = steps.filter(subset.households(steps)).drop_nulls(subset.steps)
        for question in subset.questions if rows.height >= _MIN_HOUSEHOLDS else ():
            survey_share = question.blank_answer.share if question.blank_answer else None
            if survey_share is None:
                continue
            blank = rows.filter(_is_blank(question, rows))
            if not any(
                blank.height >= min_here * rows.height and survey_share < max_in_survey
                for min_here, max_in_survey in _SUSPECT_SHARES
            ):
                continue
            shifts = [
                _standardised_shift(other, blank[step])
                for other, step in zip(subset.questions, subset.steps, strict=True)
                if not blank.select(_is_blank(other, rows).all()).item()
            ]
            known = [each for each in shifts if each is not None]
            if known and np.sqrt(np.mean(np.square(known))) < _MAX_ORDINARY_SHIFT:
                return question
    return None


def _is_blank(question: Question, rows: pl.DataFrame) -> pl.Expr:
    return is_blank(cell(question.column), rows.schema[question.column])


def _standardised_shift(question: Question, points: pl.Series) -> float | None:
    """Return how far the mean points lie from the survey's, in its standard deviations."""
    if (
        question.per_unit
        or question.is_term
        or any(each.share is None for each in question.answers)
    ):
        return None
    values, shares = np.array([(each.points, each.share) for each in question.answers], float).T
    mean = values @ shares
    sd = np.sqrt((values - mean) ** 2 @ shares)
    return float((points.to_numpy().mean() - mean) / sd) if sd else None
