"""A summary of the data: what was read, and all that was left out, filled or set aside."""

from dataclasses import dataclass
from pathlib import Path

from povcard.core.messages import Note
from povcard.methods.build import BuiltCard
from povcard.methods.steps.candidates import MissingSummary
from povcard.stats.design import Estimate, proportion
from povcard.survey.survey import WELFARE_FLOOR, Outcome, Survey
from povcard.survey.table import Join


@dataclass(frozen=True)
class LineSummary:
    """The poverty rates by one line."""

    line: str
    people: Estimate | None
    households: Estimate
    poor_in_sample: int
    welfare_floored: int  # households whose welfare is raised before its logarithm is taken


@dataclass(frozen=True)
class IndicatorSummary:
    """What became of the indicators offered for one group's card, or for the only card."""

    group: str | None
    offered: int
    set_aside: dict[str, Note]
    gaps: tuple[MissingSummary, ...]


@dataclass(frozen=True)
class DataSummary:
    """A survey's size and design, and the population that its weights stand for."""

    files: tuple[str, ...]
    year: int | None
    rows: int
    outside_where: int
    weighted: bool
    households: float
    people: float | None
    strata: int
    clusters: int
    lone_strata: tuple[str, ...]
    lines: tuple[LineSummary, ...]
    joins: tuple[Join, ...]
    indicators: tuple[IndicatorSummary, ...] = ()


def summarise_data(survey: Survey) -> DataSummary:
    """Describe a survey, apart from its indicators."""
    settings, design = survey.study.survey, survey.design
    people = survey.design_for("people").weight.sum() * survey.weight_scale
    return DataSummary(
        tuple(Path(source.name).name for source in survey.table.sources),
        settings.year,
        len(survey),
        survey.table.height - len(survey),
        settings.weight is not None,
        round(design.weight.sum() * survey.weight_scale, 1),
        round(people, 1) if settings.size else None,
        len(design.occupied_strata),
        len(set(design.cluster.tolist())),
        design.lone_strata,
        tuple(_summarise_line(survey, name, line) for name, line in survey.lines.items()),
        tuple(survey.table.joins),
    )


def summarise_indicators(built: BuiltCard) -> tuple[IndicatorSummary, ...]:
    """Describe the indicators that were offered for each group's card."""
    return tuple(
        IndicatorSummary(
            part.group.name if part.group else None,
            len(part.prepared.layouts) + len(part.prepared.set_aside),
            part.prepared.set_aside,
            part.prepared.gaps,
        )
        for part in built.parts
    )


def _summarise_line(survey: Survey, name: str, line: Outcome) -> LineSummary:
    people = (
        proportion(line.poor, survey.design_for("people")) if survey.study.survey.size else None
    )
    floored = 0 if line.ratio is None else int((line.ratio < WELFARE_FLOOR).sum())
    households = proportion(line.poor, survey.design)
    return LineSummary(name, people, households, int(line.poor.sum()), floored)
