"""The people whom a survey stands for, and how poor a set of transfers leaves them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.messages import Note
from povcard.simulation.optimal import PovertyGaps
from povcard.simulation.settings import SimulationSettings
from povcard.stats.arrays import Floats
from povcard.survey.survey import MIN_EXPANDING_WEIGHT, Survey

GAP_TOLERANCE = 1e-9  # A transfer that leaves less than this share of a gap closes it.


@dataclass(frozen=True)
class PovertyMeasures:
    """Foster, Greer and Thorbecke's three measures, as fractions."""

    headcount: float
    gap: float
    squared_gap: float


@dataclass(frozen=True, eq=False)
class Population:
    """A survey expanded to its population, with an entry in each array for each household."""

    survey: Survey
    settings: SimulationSettings
    line: str
    households: Floats  # The number of households that each stands for.
    gaps: PovertyGaps

    @cached_property
    def people(self) -> Floats:
        return self.households * self.survey.size

    @cached_property
    def total_gap(self) -> float:
        """Return the money that would lift everyone to the line."""
        return float(self.gaps.cost @ self.gaps.gap)

    def poverty(self, transfers: Floats | float = 0) -> PovertyMeasures:
        """Measure the poverty that is left after the transfers."""
        left, weight = self._relative_gaps(transfers), self.gaps.weight
        return PovertyMeasures(*(float(weight @ each) for each in (left > 0, left, left**2)))

    def loss(self, transfers: Floats | float) -> Floats:
        """Return each household's value of the measure that is minimised."""
        return self._relative_gaps(transfers) ** self.gaps.alpha

    def _relative_gaps(self, transfers: Floats | float) -> Floats:
        left = self.gaps.gap - transfers
        return left * (left > GAP_TOLERANCE * self.gaps.gap) / self.gaps.line


def build_population(survey: Survey, settings: SimulationSettings, notes: list[Note]) -> Population:
    """Expand the survey and find its poverty gaps. Append what was assumed to `notes`."""
    name = _choose_line(survey, settings.line)
    welfare, line = survey.lines[name].welfare, survey.lines[name].line
    assert welfare is not None and line is not None
    scale = survey.weight_scale
    if settings.population:
        scale = settings.population / float(survey.design.weight @ survey.size)
    elif scale < MIN_EXPANDING_WEIGHT:
        notes.append(Note("simulation.weights_do_not_expand"))
    if not survey.study.survey.size:
        notes.append(Note("simulation.no_sizes"))
    if negative := int((welfare < 0).sum()):
        notes.append(Note("simulation.negative_welfare", n=negative))
    households, weight = survey.design.weight * scale, survey.design_for().weight
    people_per_transfer = survey.size if settings.unit == "households" else 1
    gaps = PovertyGaps(
        np.maximum(line - np.maximum(welfare, 0), 0) * people_per_transfer,
        line * people_per_transfer,
        weight / weight.sum(),
        households * survey.size / people_per_transfer,
        alpha=1 if settings.objective == "gap" else 2,
    )
    return Population(survey, settings, name, households, gaps)


def _choose_line(survey: Survey, line: str | None) -> str:
    """Return the line requested, or else the first that is defined by welfare."""
    usable = [name for name, each in survey.lines.items() if each.welfare is not None]
    if not usable:
        raise InputError("simulation.no_welfare", name=survey.study.name)
    if line is not None and line not in usable:
        values = {"line": line, "hint": did_you_mean(line, usable), "lines": examples(usable, 10)}
        raise InputError("simulation.unknown_line", name=survey.study.name, **values)
    return line or usable[0]
