"""The correlations of a card's points in its survey, which reveal a file that was recoded."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from povcard.card.model import Model
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.io.cells import key
from povcard.stats.arrays import Floats
from povcard.stats.precision import RIDGE


class CorrelationRow(Model):
    """The spread of one question's points, and their correlations with earlier questions'."""

    column: str
    digests: tuple[str, str] = Field(description="Of its codes and points, and of its shares.")
    sd: float = Field(gt=0)
    correlations: tuple[Annotated[float, Field(ge=-1, le=1)], ...] = Field(
        (), description="With each row above."
    )


class Correlations(Model):
    """The correlations for one group or for everyone, kept by `build` to catch recoded files."""

    across_groups: bool = Field(False, description="Of `by` and the questions that all groups ask.")
    rows: tuple[CorrelationRow, ...] = Field(min_length=1)

    @property
    def covariance(self) -> Floats:
        """Return the covariance matrix of the points, shrunk a little so that it has an inverse."""
        lower = np.zeros((len(self.rows), len(self.rows)))
        for index, row in enumerate(self.rows):
            lower[index, :index] = row.correlations
        sd = np.array([row.sd for row in self.rows])
        shrunk = (1 - RIDGE) * (lower + lower.T) + np.eye(len(sd))
        covariance: Floats = shrunk * np.outer(sd, sd)
        return covariance

    def rows_of(self, questions: Sequence[Question]) -> dict[int, int]:
        """Map the index of each question to that of its row, in the questions' order.

        A question is known by its digests, or else by its name if its codes and points are
        unchanged. One whose points were edited has no row.
        """
        digests = [digests_of(question) for question in questions]
        on_card, stored = Counter(digests), Counter(row.digests for row in self.rows)
        unique = {
            row.digests: at
            for at, row in enumerate(self.rows)
            if on_card[row.digests] == stored[row.digests] == 1
        }
        named = {
            (row.column, row.digests[0]): at
            for at, row in enumerate(self.rows)
            if row.digests not in unique
        }
        found = (
            unique.get(each, named.get((question.column, each[0])))
            for question, each in zip(questions, digests, strict=True)
        )
        return {index: row for index, row in enumerate(found) if row is not None}

    @model_validator(mode="after")
    def _check(self) -> Self:
        shaped = all(len(row.correlations) == index for index, row in enumerate(self.rows))
        if not shaped or np.linalg.eigvalsh(self.covariance)[0] <= 0:
            raise InputError("card.edited_correlations")
        return self


def digests_of(question: Question) -> tuple[str, str]:
    """Digest a question's codes and points, and its shares. Names and wording play no part."""
    answers = sorted(
        (each.points, each.bounds[0] + 0.0, sorted(str(key(one.code)) for one in each.values))
        for each in question.answers
    )
    shares = sorted(each.share or 0.0 for each in question.answers)
    return _digest([answers, question.points_range]), _digest(shares)


def _digest(value: object) -> str:
    return sha256(str(value).encode()).hexdigest()[:6]
