"""The page of indicators. Its many small curves are drawn by the template, which is far quicker."""

from collections.abc import Sequence
from dataclasses import dataclass

from povcard.indicators.accuracy import Cut
from povcard.indicators.tables import LEADERS, Indicators
from povcard.rendering.pages import render

LABEL_HEIGHT = 0.05  # of the chart's side
MAX_COLUMNS = 6  # of one table of areas


@dataclass(frozen=True)
class Grid:
    """A table of areas: each column is a group, or None for everyone, and an outcome."""

    title: str
    columns: list[tuple[str | None, str]]


def indicators_page(result: Indicators) -> str:
    return render(
        __package__,
        result=result,
        leaders=[profile.accuracy.indicator for profile in result.ranking[:LEADERS]],
        tests={(pair.first, pair.second): pair.test for pair in result.pairs},
        cells={(each.indicator, each.group, each.outcome): each for each in result.areas},
        grids=_grids(result),
        labelled=_labelled,
        label_height=LABEL_HEIGHT,
    )


def _grids(result: Indicators) -> list[Grid]:
    groups = [None, *(name for names in result.groupings.values() for name in names)]
    grids = []
    for title, outcomes in (
        ("By group and line", result.lines),
        ("Other outcomes", result.outcomes),
    ):
        columns = [(group, outcome) for group in groups for outcome in outcomes]
        if columns != [(None, result.lines[0])]:
            starts = range(0, len(columns), MAX_COLUMNS)
            grids += [Grid("" if at else title, columns[at : at + MAX_COLUMNS]) for at in starts]
    return grids


def _labelled(cuts: Sequence[Cut]) -> list[Cut]:
    """The points whose labels do not run into each other."""
    shown, taken = list[Cut](), -1.0
    for cut in cuts:
        if cut.coverage > taken:
            shown.append(cut)
            # A label near the axis stands above its point, and any other below.
            taken = cut.coverage + LABEL_HEIGHT * (1 if cut.coverage > LABEL_HEIGHT else 2)
    return shown
