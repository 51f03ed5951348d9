"""A question, its answers and their points."""

import math
from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from povcard.card.model import Model, Sql, Wording, languages_in
from povcard.card.values import Number, Option, Options, Range, Sources
from povcard.core.errors import InputError
from povcard.core.limits import MAX_POINTS, MAX_UNITS
from povcard.io.cells import Scalar, key, stored_value

if TYPE_CHECKING:
    from povcard.card.formula import Formula

Kind = Literal["number", "ordered", "choice", "yes_no"]
Share = Annotated[float, Field(ge=0, le=1)]
Score = Annotated[Number, AfterValidator(stored_value)]  # 2.0 is stored as 2.
Points = Annotated[Score, Field(ge=-MAX_POINTS, le=MAX_POINTS)]
MAX_COUNT = 130  # Whole numbers that run higher are amounts, which others may give with cents.


class Answer(Model):
    """A range of numbers, a set of values or a blank, with its points."""

    label: Wording | None = None
    start: Number | None = Field(None, alias="from", description="The least number, included.")
    below: Number | None = Field(None, description="Where the range ends, not included.")
    values: Options = ()
    blank: bool = Field(False, description="Whether a blank counts as this answer.")
    points: Points
    share: Share | None = Field(None, description="Of the survey's population, for drift checks.")

    @property
    def is_range(self) -> bool:
        """Return whether the answer is a range of numbers."""
        return self.start is not None or self.below is not None

    @property
    def bounds(self) -> tuple[float, float]:
        """Return where the range starts and ends. An open end is infinite."""
        return (
            -math.inf if self.start is None else self.start,
            math.inf if self.below is None else self.below,
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.is_range or self.values or self.blank):
            raise InputError("card.empty_answer")
        if self.bounds[0] >= self.bounds[1]:
            raise InputError("card.empty_range")
        return self


class PerUnit(Model):
    """Points for a number: `base` at `low`, plus `points` for each whole `step` up to `high`."""

    points: Points
    low: Number = 0
    high: Number
    step: Annotated[Number, Field(gt=0)] = 1
    base: Points = 0

    @property
    def units(self) -> int:
        """Return the number of steps from `low` to `high`."""
        return round((self.high - self.low) / self.step)

    def ladder(self) -> list[tuple[float, float]]:
        """Return the number at which each step starts, with its points."""
        return [
            (round(self.low + unit * self.step, 10), round(self.base + unit * self.points, 12))
            for unit in range(self.units + 1)
        ]

    @model_validator(mode="after")
    def _check(self) -> Self:
        steps = (self.high - self.low) / self.step
        if not 0.5 < steps <= MAX_UNITS or abs(steps - self.units) > 1e-6:
            raise InputError("card.uneven_steps", limit=MAX_UNITS)
        if abs(self.points * self.units) > MAX_POINTS:
            raise InputError("card.too_many_points", limit=MAX_POINTS)
        return self


class Lookup(Model):
    """A line's likelihoods of poverty. A total from scores[i] up to the next has likelihoods[i]."""

    line: str = Field("national", min_length=1)
    scores: tuple[Score, ...] = Field(min_length=1)
    likelihoods: tuple[Share, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.scores) != len(self.likelihoods):
            raise InputError("card.lookup_lengths_differ")
        if any(lower >= upper for lower, upper in pairwise(self.scores)):
            raise InputError("card.lookup_unsorted")
        return self


class Stop(Model):
    """The running totals at which the interview ends after a question."""

    eligible_up_to: int | None = None
    not_eligible_from: int | None = None
    lookup: tuple[Lookup, ...] = Field((), description="By running total, for those who stop.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        low, high = self.eligible_up_to, self.not_eligible_from
        if low is None and high is None:
            raise InputError("card.empty_stop")
        if low is not None and high is not None and low >= high:
            raise InputError("card.stop_limits_overlap")
        return self


class LabelledColumn(Model):
    """A column of a file, and the wording under which it is asked."""

    column: str = Field(min_length=1)
    label: Wording | None = None


class Question(Sources, LabelledColumn):
    """One column of a file, and the points that its answers earn."""

    kind: Kind = Field("choice", description='If absent: "number" where there are ranges.')
    whole: bool = Field(False, description="A number that is a count or a whole amount.")
    answers: tuple[Answer, ...] = ()
    per_unit: PerUnit | None = None
    coefficient: Points | None = Field(None, description="The points are this times the number.")
    allowed: Range | None = Field(None, description="Other numbers leave a household unscored.")
    missing_codes: tuple[Scalar, ...] = Field((), description="These leave a household unscored.")
    not_accepted: Options = Field((), description="Labelled codes that no household gave.")
    expression: Sql | None = Field(None, description="SQL, used where the column is absent.")
    members: str | None = Field(None, description="SQL that sums up a file of members.")
    cost: float = Field(1, ge=0, description="0 for what is known without asking.")
    concealable: bool = False
    stop: Stop | None = None

    @property
    def is_term(self) -> bool:
        """Return whether it is a term of a formula, whose points are a multiple of its number."""
        return self.coefficient is not None

    @property
    def is_derived_term(self) -> bool:
        """Return whether it is a term such as ln(size), which is always computed, never asked."""
        return self.is_term and self.expression is not None

    @property
    def formula(self) -> "Formula | None":
        """Return its parsed expression, if it has one."""
        if self.expression is None:
            return None
        from povcard.card.formula import parse  # SQLGlot is slow to import

        return parse(self.expression)

    @property
    def source_columns(self) -> list[str]:
        """Return the columns that its expression reads. It has none without an expression."""
        return self.formula.columns if self.formula else []

    @property
    def asked_columns(self) -> list[str]:
        """Return the columns that are asked for it: a derived term's sources, or its own."""
        return self.source_columns if self.is_derived_term else [self.column]

    @property
    def possible_points(self) -> set[float]:
        """Return every number of points that an answer can earn, apart from a term's numbers."""
        steps = self.per_unit.ladder() if self.per_unit else []
        return {answer.points for answer in self.answers} | {points for _, points in steps}

    @property
    def points_range(self) -> tuple[float, float]:
        """Return the fewest and the most points that it can earn. A term's may be infinite."""
        points = self.possible_points
        if self.coefficient is not None:
            ends = (self.allowed or Range()).bounds
            points |= {self.coefficient and self.coefficient * end for end in ends}
        return min(points), max(points)

    @property
    def is_count(self) -> bool:
        """Return whether the answer is a count, so that a fraction leaves a household unscored."""
        if self.allowed:
            return self.allowed.whole
        if self.is_term:
            return self.whole
        ends = [end for each in self.answers for end in each.bounds if math.isfinite(end)]
        ends += [self.per_unit.high] if self.per_unit else []
        return self.whole and bool(ends) and max(ends) <= MAX_COUNT

    @property
    def blank_answer(self) -> Answer | None:
        """Return the answer that a blank counts as, if there is one."""
        return next((answer for answer in self.answers if answer.blank), None)

    @property
    def own_blank(self) -> Answer | None:
        """Return the answer that only a blank can give ("Does not apply"), if there is one."""
        blank = self.blank_answer
        return blank if blank and not blank.values and not blank.is_range else None

    @property
    def options(self) -> list[Option]:
        """Return the values of all the answers."""
        return [option for answer in self.answers for option in answer.values]

    @model_validator(mode="before")
    @classmethod
    def _infer_kind(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "kind" in data:
            return data
        answers = data.get("answers")
        ranges = isinstance(answers, list | tuple) and any(map(_is_range, answers))
        is_number = ranges or data.get("per_unit") or data.get("coefficient") is not None
        return {**data, "kind": "number"} if is_number else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.answers or self.per_unit or self.is_term):
            raise InputError("card.no_answers")
        if sum(answer.blank for answer in self.answers) > 1:
            raise InputError("card.several_blank_answers")
        if self.is_term and self.column in self.source_columns:
            raise InputError("card.term_named_like_source", column=self.column)
        ranges = sorted(answer.bounds for answer in self.answers if answer.is_range)
        if self.kind != "number" and (ranges or self.per_unit or self.is_term or self.allowed):
            raise InputError("card.ranges_need_number")
        if self.kind == "number" and self.options:
            raise InputError("card.number_with_values")
        if bool(ranges) + bool(self.per_unit) + self.is_term > 1:
            raise InputError("card.ranges_and_per_unit")
        for (_, end), (start, _) in pairwise(ranges):
            if end > start:
                raise InputError("card.ranges_overlap", start=start)
        codes = [*(option.code for option in self.options), *self.missing_codes]
        repeated = [code for code, count in Counter(map(key, codes)).items() if count > 1]
        if repeated:
            raise InputError("card.repeated_value", value=repeated[0])
        return self


def _is_range(answer: Any) -> bool:
    if isinstance(answer, dict):
        return bool({"from", "start", "below"} & answer.keys())
    return isinstance(answer, Answer) and answer.is_range


def languages_of(question: Question) -> list[str]:
    """Return the languages in which any of a question's wording is given."""
    labels = [question.label, *(answer.label for answer in question.answers)]
    options = [*question.options, *(each for known in question.sources.values() for each in known)]
    labels += [each for option in options for each in (option.label, option.printed)]
    return languages_in(labels)
