"""The page that compares methods."""

from functools import partial

from markupsafe import Markup
from matplotlib.axes import Axes

from povcard.comparison.tables import ComparisonTable, LineComparison, ScoreSpread
from povcard.core.messages import tr
from povcard.rendering.charts import COLOURS, GREY, chart
from povcard.rendering.pages import render
from povcard.stats.design import Estimate


def comparison_page(lines: list[LineComparison], basis: str, draws: int) -> str:
    """Render the report. `basis` says on which households the models were tested."""
    return render(
        __package__,
        lines=lines,
        basis=basis,
        draws=draws,
        gaps_to_leader=gaps_to_leader,
        gap_chart=_gap_chart,
        spread_chart=_spread_chart,
    )


def gaps_to_leader(table: ComparisonTable) -> dict[str, Estimate]:
    """Return each other model's coverage less the leader's."""
    gaps = {}
    for each in table.differences:
        gap = each.difference
        if each.first == table.leader:
            gaps[each.second] = Estimate(-gap.value, gap.se, -gap.high, -gap.low)
        elif each.second == table.leader:
            gaps[each.first] = gap
    return gaps


def _gap_chart(table: ComparisonTable) -> Markup:
    size = (7.5, 0.9 + 0.26 * len(table.standings))
    description = tr("Coverage against that of {leader}", leader=table.leader)
    return chart(partial(_draw_gaps, table=table), description, size)


def _draw_gaps(axes: Axes, table: ComparisonTable) -> None:
    gaps = gaps_to_leader(table)
    for row, model in enumerate(table.standings):
        gap = gaps.get(model.name, Estimate(0, 0, 0, 0))
        colour = COLOURS[0] if model.role == "method" else COLOURS[1]
        axes.plot([100 * gap.low, 100 * gap.high], [row, row], color=colour)
        axes.plot(100 * gap.value, row, "o", color=colour)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(table.standings)), [each.name for each in table.standings])
    axes.set(
        xlabel=tr("Points of coverage, against {leader}", leader=table.leader),
        ylim=(len(table.standings) - 0.5, -0.5),
    )


def _spread_chart(spread: ScoreSpread) -> Markup:
    def draw(axes: Axes) -> None:
        axes.fill_between(spread.scores, spread.low, spread.high, alpha=0.35, linewidth=0)
        axes.plot(spread.scores, spread.middle, linewidth=0.8)
        axes.set(title=spread.name, xlabel=tr("Score"), ylabel=tr("Unrounded model"))

    description = tr("{name}: score against the unrounded model", name=spread.name)
    return chart(draw, description, (2.7, 2.2))
