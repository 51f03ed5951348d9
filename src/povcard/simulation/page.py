"""The page of a simulation, with its charts of poverty against the budget."""

from collections import Counter
from textwrap import fill

from markupsafe import Markup
from matplotlib.axes import Axes

from povcard.core.messages import tr
from povcard.rendering.charts import COLOURS, GREY, as_percent, chart
from povcard.rendering.pages import render
from povcard.simulation import text
from povcard.simulation.figures import SimulationFigures
from povcard.simulation.schemes import SchemeKind

# The colour of each kind of scheme, and the index of its first style of dash.
_LINES: dict[SchemeKind, tuple[str, int]] = {
    "optimal": (COLOURS[0], 0),
    "best cut-off": (COLOURS[5], 0),
    "card": (COLOURS[5], 1),
    "geographic": (COLOURS[2], 0),
    "categorical": (COLOURS[4], 0),
    "universal": (COLOURS[1], 0),
    "perfect": (COLOURS[6], 2),
}
_DASHES = ("-", "--", ":", "-.")


def simulation_page(figures: SimulationFigures) -> str:
    """Return report.html, with a large chart of the objective and small ones of other measures."""
    objective = figures.terms.objective
    large = _chart(figures, objective, (8.6, 4.2), legend=True)
    small = [_chart(figures, e, (4.2, 3.0)) for e in text.measure_names() if e != objective]
    return render(__package__, figures=figures, text=text, main_chart=large, other_charts=small)


def _chart(
    figures: SimulationFigures, measure: str, size: tuple[float, float], legend: bool = False
) -> Markup:
    title = text.measure_names()[measure].capitalize()

    def draw(axes: Axes) -> None:
        seen = Counter[str]()
        for each in figures.budgets[0].schemes:
            colour, dash = _LINES[each.kind]
            axes.plot(
                figures.curves.budgets,
                [getattr(point, measure) for point in figures.curves.schemes[each.scheme]],
                color=colour,
                linestyle=_DASHES[(dash + seen[each.kind]) % len(_DASHES)],
                linewidth=2.2 if each.kind == "optimal" else 1.3,
                label=fill(str(each.scheme), 38),
            )
            seen[each.kind] += 1
        for at in figures.budgets:
            axes.axvline(at.budget, color=GREY, linewidth=0.7, zorder=1)
        axes.set(xlabel=tr("Budget"), ylabel=title, xlim=(0, None))
        axes.locator_params(axis="x", nbins=3)
        axes.xaxis.set_major_formatter(lambda value, _: text.format_amount(value))
        as_percent(axes, x=False)
        if legend:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    return chart(draw, tr("{title} against the budget, for each scheme", title=title), size)
