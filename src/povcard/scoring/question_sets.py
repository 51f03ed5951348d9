"""The sets of a card's questions that the same households answer."""

from dataclasses import dataclass

import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions.to_polars import step_column
from povcard.scoring.rules import group_prefix


@dataclass(frozen=True)
class QuestionSet:
    """One group's questions, or else the grouping question with those that all groups share."""

    questions: tuple[Question, ...]
    steps: tuple[str, ...]  # the scorer's column of each question's points
    group: int | None = None  # None for every household
    across_groups: bool = False

    def households(self, steps: pl.DataFrame) -> pl.Series:
        """Mark the rows of a scorer's steps that these questions are for."""
        if self.group is None:
            return pl.repeat(True, steps.height, eager=True)
        return steps[step_column("group")].eq_missing(self.group)


def question_sets(card: Card) -> list[QuestionSet]:
    """Return a set for each group and, on a card with groups, a last one across them."""
    sets = [
        QuestionSet(group_card.questions, points_columns(card, index), index if card.by else None)
        for index, group_card in enumerate(card.group_cards)
    ]
    groups = card.group_question
    if groups is None:
        return sets
    shared = set.intersection(*({each.column for each in one.questions} for one in sets))
    pairs = zip(sets[0].questions, sets[0].steps, strict=True)
    common = [(groups, step_column("group")), *(p for p in pairs if p[0].column in shared)]
    questions, steps = zip(*common, strict=True)
    return [*sets, QuestionSet(questions, steps, across_groups=True)]


def points_columns(card: Card, index: int) -> tuple[str, ...]:
    """Name the scorer's steps that hold the points of one group's questions."""
    numbers = range(1, len(card.group_cards[index].questions) + 1)
    return tuple(step_column(f"{group_prefix(card, index)}points_{number}") for number in numbers)
