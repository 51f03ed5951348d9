"""The questions that every household is asked, whose answer shares can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.labels import answer_label, number_label
from povcard.card.question import Answer, Question
from povcard.scoring.scorer import answers_given
from povcard.stats.arrays import Floats, Ints, sums_by


@dataclass(frozen=True, eq=False)
class CommonQuestion:
    """A question that every household of a group is asked. Each step per unit is an answer."""

    group_index: int | None  # the index of the group's card; None for the question that picks it
    question: Question
    answers: tuple[Answer, ...]

    @property
    def labels(self) -> list[str]:
        return [answer_label(self.question, answer) for answer in self.answers]

    def codes(self, answers: pl.DataFrame) -> Ints:
        """Return the index of each household's answer, or one past the last if it has none."""
        plain = self.question.model_copy(update={"answers": self.answers, "per_unit": None})
        return answers_given(plain, answers)

    def shares(self, codes: Ints, weight: Floats) -> Floats:
        """Return the weighted share of households that gave each answer."""
        count = len(self.answers)
        shares: Floats = sums_by(codes, weight, count + 1)[:count] / weight.sum()
        return shares


def common_questions(card: Card) -> Iterator[CommonQuestion]:
    """Yield the questions up to the first stop rule, after which not everyone is asked.

    A term has a number in place of answers, so it is left out.
    """
    if groups := card.group_question:
        yield CommonQuestion(None, groups, groups.answers)
    for index, group_card in enumerate(card.group_cards):
        for question in group_card.questions:
            if not question.is_term:
                yield CommonQuestion(index, question, (*question.answers, *_step_answers(question)))
            if question.stop:
                break


def _step_answers(question: Question) -> list[Answer]:
    """Return an answer for each step of a question with points per unit."""
    ladder = question.per_unit.ladder() if question.per_unit else []
    starts = [start for start, _ in ladder[1:]]
    return [
        Answer.model_construct(label=number_label(at), start=start, below=below, points=points)
        for (at, points), start, below in zip(
            ladder, [None, *starts], [*starts, None], strict=False
        )
    ]


def round_shares(shares: Floats) -> tuple[float, ...]:
    """Round shares to the digits that a card stores."""
    return tuple(np.round(shares, 4).tolist())
