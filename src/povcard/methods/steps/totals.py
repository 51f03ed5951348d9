"""Score a survey's households on all of a card's questions, ignoring its stop rules."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.expressions.to_polars import step_column
from povcard.methods.steps.step_scale import StepScale
from povcard.scoring.question_sets import points_columns
from povcard.scoring.rules import group_prefix
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.survey import Survey

UNSCORED = -1


@dataclass(frozen=True, eq=False)
class Totals:
    """Each household's group and full score, with the points that make it up."""

    group_index: Ints  # UNSCORED where the group, or any answer, is not on the card
    score: Ints  # a count of steps, on which lower is poorer; `StepScale` converts it
    answers: pl.DataFrame  # the answers under the card's names, and each step of the scoring

    @property
    def scored(self) -> Bools:
        return self.group_index > UNSCORED

    @property
    def fingerprint(self) -> str:
        """A hash of the count at each score, by which a card recognises its own survey."""
        tally = np.unique(self.score[self.scored], return_counts=True)
        return sha256(str([each.tolist() for each in tally]).encode()).hexdigest()[:16]


def full_totals(card: Card, survey: Survey) -> Totals:
    """Score the survey with the real scorer, as if no interview stopped early."""
    scorer, frame = survey.scorer(card)
    steps = scorer.steps(scorer.binding.answers(frame))
    group = steps[step_column("group")].fill_null(UNSCORED).to_numpy() if card.by else 0
    group_index, score = np.full(len(survey), UNSCORED), np.zeros(len(survey))
    for index, each in enumerate(card.group_cards):
        total = steps[step_column(f"{group_prefix(card, index)}total_{len(each.questions)}")]
        rows = total.is_not_null().to_numpy() & (group == index)
        group_index[rows], score[rows] = index, total.fill_null(0).to_numpy()[rows]
    return Totals(group_index, StepScale.of(card).steps_of(score), steps)


def points_by_question(card: Card, totals: Totals, index: int) -> Floats:
    """Return the points, as households by questions, of those scored in one group."""
    points = totals.answers.select(points_columns(card, index))
    return points.filter(totals.group_index == index).cast(pl.Float64).to_numpy()
