"""The parts of a card that differ from one group of households to another."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from povcard.card.bands import Band, check_bands
from povcard.card.model import Model, Sql, Wording
from povcard.card.question import LabelledColumn, Lookup, Points, Question, Score
from povcard.card.scale import Scale
from povcard.card.values import Options, Sources
from povcard.core.errors import InputError
from povcard.core.limits import MAX_BANDS, MAX_QUESTIONS


class GroupCard(Model):
    """The questions, look-up and cut-off of one group, or of everyone."""

    label: Wording | None = None
    values: Options = Field((), description="The values of the card's `by` column.")
    questions: tuple[Question, ...] = Field(min_length=1, max_length=MAX_QUESTIONS)
    constant: Points = Field(0, description="Points that every household starts with.")
    cutoff: Score | None = Field(None, description="This and all that is poorer is eligible.")
    stops_made_for: int | None = Field(None, description="The cut-off of the stop rules.")
    lookup: tuple[Lookup, ...] = ()
    bands: tuple[Band, ...] = Field((), max_length=MAX_BANDS)

    @property
    def score_range(self) -> tuple[float, float]:
        """Return the lowest and the highest score of a full interview. Either may be infinite."""
        lows, highs = zip(*(question.points_range for question in self.questions), strict=True)
        return round(sum(lows, self.constant), 9), round(sum(highs, self.constant), 9)

    @property
    def asked_so_far(self) -> list[int]:
        """Return the number of questions asked up to and including each one.

        The terms age and age squared count as one, since only the age is asked.
        """
        asked: set[str] = set()
        counts = []
        for each in self.questions:
            if each.cost > 0:
                asked.update(each.asked_columns)
            counts.append(len(asked))
        return counts

    @property
    def length(self) -> int:
        """Return the number of questions that a full interview has to ask."""
        return self.asked_so_far[-1]

    @property
    def has_stops(self) -> bool:
        return any(question.stop for question in self.questions)

    @property
    def lines(self) -> tuple[str, ...]:
        """Return the names of the poverty lines that have a look-up."""
        return tuple(lookup.line for lookup in self.lookup)

    def without_stops(self) -> Self:
        """Return a copy without stop rules."""
        questions = tuple(each.model_copy(update={"stop": None}) for each in self.questions)
        return self.model_copy(update={"questions": questions, "stops_made_for": None})

    @model_validator(mode="after")
    def _check(self) -> Self:
        for names in ([question.column for question in self.questions], self.lines):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            if repeated:
                raise InputError("card.repeated_name", name=repeated[0])
        if self.has_stops and (self.cutoff is None or self.stops_made_for != self.cutoff):
            raise InputError("card.stops_for_other_cutoff")
        for question in self.questions:
            if question.stop and tuple(each.line for each in question.stop.lookup) != self.lines:
                raise InputError("card.stop_lacks_lookup", column=question.column)
        return self

    def check_fit(self, scale: Scale) -> None:
        """Refuse look-ups, bands and stop rules that cannot belong to these questions."""
        if self.questions[-1].stop:
            raise InputError("card.stop_after_last")
        for lookup in self.lookup:
            line, start, lowest = lookup.line, lookup.scores[0], self.score_range[0]
            rise = lookup.likelihoods[-1] - lookup.likelihoods[0]
            if rise > 0 and not scale.higher_is_poorer:
                raise InputError("card.lookup_reversed", line=line)
            if rise < 0 and scale.higher_is_poorer:
                raise InputError("card.lookup_falls", line=line)
            if start > lowest > -math.inf:
                raise InputError("card.lookup_starts_late", line=line, start=start, lowest=lowest)
        check_bands(self.bands, scale, self.score_range)


class Grouping(Sources, LabelledColumn):
    """The column that says which group's questions a household is asked."""

    expression: Sql | None = None


def check_derivations(questions: Iterable[Question]) -> None:
    """Refuse groups that derive one column in different ways, since it is computed only once."""
    first: dict[str, Question] = {}
    for question in questions:
        other = first.setdefault(question.column, question)
        checks_differ = question.is_term and question.source_keys != other.source_keys
        if question.expression != other.expression or checks_differ:
            raise InputError("card.derived_differently", column=question.column)
