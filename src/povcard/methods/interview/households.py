"""The households of one group, as the arrays from which stop rules are made."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.expressions.to_polars import step_column
from povcard.methods.steps.lookup import look_up
from povcard.methods.steps.totals import Totals
from povcard.scoring.question_sets import points_columns
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.survey import Survey

MAX_BANDS = 400  # a running total with a wider range is looked at in bands


@dataclass(frozen=True, eq=False)
class Bands:
    """A running total divided into bands of equal width. Nearly always, a band is one total."""

    index: Ints
    start: int
    width: int
    count: int

    @classmethod
    def of(cls, total: Ints) -> "Bands":
        start, span = int(total.min()), int(np.ptp(total))
        width = span // MAX_BANDS + 1
        return cls((total - start) // width, start, width, span // width + 1)

    def first(self, band: int) -> int:
        """Return the lowest total in a band."""
        return self.start + band * self.width


@dataclass(frozen=True, eq=False)
class InterviewHouseholds:
    """The points of all of a group's households, including those with unscorable answers."""

    points: Floats  # questions by households; NaN where the card does not list the answer
    weight: Floats  # shares of everyone in the survey
    poor: Bools
    cluster: Ints

    @cached_property
    def running(self) -> Floats:
        return self.points.cumsum(axis=0)


@dataclass(frozen=True, eq=False)
class InterviewSample:
    """One group's card and households. Rules are fitted to the complete cases, and tried on all."""

    group_card: GroupCard
    everyone: InterviewHouseholds
    always: frozenset[str]

    @cached_property
    def complete(self) -> Bools:
        complete: Bools = ~np.isnan(self.everyone.points.sum(axis=0))
        return complete

    @cached_property
    def weight(self) -> Floats:
        return self.everyone.weight[self.complete]

    @cached_property
    def points(self) -> Ints:
        return np.ascontiguousarray(self.everyone.points[:, self.complete], dtype=int)

    @cached_property
    def running(self) -> Ints:
        return self.points.cumsum(axis=0)

    @cached_property
    def bands(self) -> list[Bands]:
        return [Bands.of(total) for total in self.running]

    @cached_property
    def chance(self) -> Floats:
        """Each complete case's likelihood of poverty after the full interview."""
        scores, index = np.unique(self.running[-1], return_inverse=True)
        return np.minimum.accumulate(look_up(self.group_card.lookup[0], scores))[index]

    @cached_property
    def costs(self) -> Floats:
        return np.array([question.cost for question in self.group_card.questions])

    @cached_property
    def required(self) -> list[int]:
        """The questions that come before any stop: the free ones, then those always asked."""
        questions = self.group_card.questions
        required = [at for at, q in enumerate(questions) if q.cost == 0 or q.column in self.always]
        return sorted(required, key=lambda at: questions[at].cost > 0)

    @property
    def first_stop(self) -> int:
        """The first question that a stop may follow, when the required questions come first."""
        return max(len(self.required) - 1, 0)

    def in_order(self, order: list[int]) -> "InterviewSample":
        """Return the same sample with its questions in another order."""
        questions = tuple(self.group_card.questions[at] for at in order)
        everyone = replace(self.everyone, points=self.everyone.points[order])
        group_card = self.group_card.model_copy(update={"questions": questions})
        return InterviewSample(group_card, everyone, self.always)


def interview_samples(card: Card, survey: Survey, totals: Totals) -> list[InterviewSample]:
    """Collect the points of each group's households."""
    weight = survey.design_for().weight
    always = frozenset(name for name, each in survey.study.indicators.items() if each.always)
    found = []
    for index, group_card in enumerate(card.group_cards):
        rows = np.ones(len(survey), bool)
        if card.by:
            rows = totals.answers[step_column("group")].eq_missing(index).to_numpy()
        steps = totals.answers.select(points_columns(card, index))
        points = steps.cast(pl.Float64).to_numpy()[rows].T.copy()
        share, cluster = weight[rows] / weight.sum(), survey.design.cluster[rows]
        households = InterviewHouseholds(points, share, survey.poor[rows], cluster)
        found.append(InterviewSample(group_card, households, always))
    return found
