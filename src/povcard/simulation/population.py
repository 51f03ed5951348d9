"""The people whom a survey stands for, and how poor a set of transfers leaves them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from povcard.core.errors import InputError, counted, examples, suggestion
from povcard.simulation.optimal import Needs
from povcard.simulation.terms import Terms
from povcard.stats.arrays import Floats
from povcard.survey.survey import MIN_EXPANDING_WEIGHT, Survey

LIFTED = 1e-9  # a transfer this near to the need, as a share of it, meets it


@dataclass(frozen=True)
class Poverty:
    """Foster, Greer and Thorbecke's three measures, as fractions."""

    headcount: float
    gap: float
    squared_gap: float


@dataclass(frozen=True, eq=False)
class Population:
    """By household of the survey."""

    survey: Survey
    line: str
    households: Floats  # that each stands for
    needs: Needs
    notes: tuple[str, ...]

    @cached_property
    def people(self) -> Floats:
        return self.households * self.survey.size

    @cached_property
    def total_gap(self) -> float:
        """The money that would lift everyone to the line."""
        return float(self.needs.cost @ self.needs.need)

    def shortfall(self, transfers: Floats | float) -> Floats:
        """As a share of the line."""
        left = self.needs.need - transfers
        return left * (left > LIFTED * self.needs.need) / self.needs.span

    def poverty(self, transfers: Floats | float = 0) -> Poverty:
        left, weight = self.shortfall(transfers), self.needs.weight
        return Poverty(*(float(weight @ each) for each in (left > 0, left, left**2)))

    def loss(self, transfers: Floats | float) -> Floats:
        """Each household's value of the measure that is minimised."""
        return self.shortfall(transfers) ** self.needs.power


def population_of(survey: Survey, terms: Terms) -> Population:
    name = _line_with_welfare(survey, terms.line)
    welfare, line = survey.lines[name].welfare, survey.lines[name].line
    assert welfare is not None and line is not None
    scale = survey.weight_scale
    if terms.population:
        scale = terms.population / float(survey.design.weight @ survey.size)
    households, weight = survey.design.weight * scale, survey.design_for().weight
    sharing = survey.size if terms.unit == "households" else 1  # the people to one transfer
    needs = Needs(
        np.maximum(line - np.maximum(welfare, 0), 0) * sharing,
        line * sharing,
        weight / weight.sum(),
        households * survey.size / sharing,
        terms.power,
    )
    return Population(survey, name, households, needs, tuple(_notes(survey, welfare, terms)))


def _line_with_welfare(survey: Survey, wanted: str | None) -> str:
    usable = [name for name, each in survey.lines.items() if each.welfare is not None]
    if not usable:
        raise InputError(
            f"{survey.study.name}: a 0/1 outcome does not say how much the poor lack. Give "
            "`welfare` in [survey] and a line in [lines]."
        )
    if wanted is not None and wanted not in usable:
        raise InputError(
            f"{survey.study.name}: no line {wanted!r} has welfare.{suggestion(wanted, usable)} "
            f"Those that have: {examples(usable, 10)}."
        )
    return wanted or usable[0]


def _notes(survey: Survey, welfare: Floats, terms: Terms) -> list[str]:
    notes = []
    if survey.weight_scale < MIN_EXPANDING_WEIGHT and not terms.population:
        notes.append(
            "The survey's weights do not expand it to a population, so totals are for its own "
            "households alone. For a country's budget, give --population."
        )
    if not survey.study.survey.size:
        notes.append("The study names no `size`, so each household counts as one person.")
    if negative := int((welfare < 0).sum()):
        notes.append(f"Welfare under zero is taken as zero, in {counted(negative, 'household')}.")
    return notes
