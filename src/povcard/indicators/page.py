"""The page of indicators. The template draws its many curves, far faster than Matplotlib would."""

from collections.abc import Sequence
from dataclasses import dataclass

from povcard.core.messages import tr
from povcard.indicators.accuracy import TradeoffStep
from povcard.indicators.result import LEADERS, Indicators
from povcard.rendering.pages import render

LABEL_HEIGHT = 0.05  # of the chart's side
MAX_COLUMNS = 6  # of one table of areas


@dataclass(frozen=True)
class AreaTable:
    """A table of areas: each column is a group, or None for everyone, and an outcome."""

    title: str
    columns: list[tuple[str | None, str]]


def indicators_page(result: Indicators) -> str:
    """Render the report."""
    return render(
        __package__,
        result=result,
        leaders=list(result.auc)[:LEADERS],
        tests={(pair.first, pair.second): pair.test for pair in result.pairs},
        cells={(each.indicator, each.group, each.outcome): each for each in result.areas},
        grids=_area_tables(result),
        labelled=_labelled_steps,
        label_height=LABEL_HEIGHT,
    )


def _area_tables(result: Indicators) -> list[AreaTable]:
    """Split the areas by group, line and outcome into tables that are narrow enough to print."""
    groups = [None, *(name for names in result.groupings.values() for name in names)]
    grids = []
    for title, outcomes in (
        (tr("By group and line"), result.lines),
        (tr("Other outcomes"), result.outcomes),
    ):
        columns = [(group, outcome) for group in groups for outcome in outcomes]
        if columns != [(None, result.lines[0])]:
            starts = range(0, len(columns), MAX_COLUMNS)
            grids += [
                AreaTable("" if at else title, columns[at : at + MAX_COLUMNS]) for at in starts
            ]
    return grids


def _labelled_steps(steps: Sequence[TradeoffStep]) -> list[TradeoffStep]:
    """Return the points of a curve whose labels do not run into each other."""
    shown, top = list[TradeoffStep](), -1.0
    for step in steps:
        if step.coverage > top:
            shown.append(step)
            # A label near the axis stands above its point, and any other below.
            top = step.coverage + LABEL_HEIGHT * (1 if step.coverage > LABEL_HEIGHT else 2)
    return shown
