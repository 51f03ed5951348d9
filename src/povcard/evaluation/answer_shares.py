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
    """A question that a whole sheet's households answer, with each step per unit as an answer."""

    sheet: int | None  # None for the column that picks the sheet
    question: Question
    answers: tuple[Answer, ...]

    @property
    def labels(self) -> list[str]:
        return [answer_label(self.question, answer) for answer in self.answers]

    def codes(self, answers: pl.DataFrame) -> Ints:
        """Each household's answer, by index; one past the last where it has none."""
        plain = self.question.model_copy(update={"answers": self.answers, "per_unit": None})
        return answers_given(plain, answers)

    def shares(self, codes: Ints, weight: Floats) -> Floats:
        count = len(self.answers)
        shares: Floats = sums_by(codes, weight, count + 1)[:count] / weight.sum()
        return shares


def common_questions(card: Card) -> Iterator[CommonQuestion]:
    """After a stop rule, who is asked depends on the earlier answers, so shares do not compare."""
    if groups := card.group_question:
        yield CommonQuestion(None, groups, groups.answers)
    for index, sheet in enumerate(card.sheets):
        for question in sheet.questions:
            yield CommonQuestion(index, question, (*question.answers, *_steps(question)))
            if question.stop:
                break


def _steps(question: Question) -> list[Answer]:
    ladder = question.per_unit.ladder() if question.per_unit else []
    starts = [start for start, _ in ladder[1:]]
    return [
        Answer.model_construct(label=number_label(at), start=start, below=below, points=points)
        for (at, points), start, below in zip(
            ladder, [None, *starts], [*starts, None], strict=False
        )
    ]


def round_shares(shares: Floats) -> tuple[float, ...]:
    """As a card stores them."""
    return tuple(np.round(shares, 4).tolist())
