"""The page of a simulation, with its charts of poverty against the budget."""

from collections import Counter
from textwrap import fill

from markupsafe import Markup
from matplotlib.axes import Axes

from povcard.rendering.charts import COLOURS, GREY, as_percent, chart
from povcard.rendering.pages import render
from povcard.simulation import text as words
from povcard.simulation.findings import Findings

# By kind of scheme: the colour, and the first of the dashes.
_LINES = {
    "optimal": (COLOURS[0], 0),
    "best cut-off": (COLOURS[5], 0),
    "card": (COLOURS[5], 1),
    "geographic": (COLOURS[2], 0),
    "categorical": (COLOURS[4], 0),
    "universal": (COLOURS[1], 0),
    "perfect": (COLOURS[6], 2),
}
_DASHES = ("-", "--", ":", "-.")


def simulation_page(found: Findings) -> str:
    main = found.terms.objective
    return render(
        __package__,
        found=found,
        words=words,
        main_chart=_chart(found, main, (8.6, 4.2), legend=True),
        other_charts=[_chart(found, each, (4.2, 3.0)) for each in words.MEASURES if each != main],
    )


def _chart(
    found: Findings, measure: str, size: tuple[float, float], legend: bool = False
) -> Markup:
    title = words.MEASURES[measure].capitalize()

    def draw(axes: Axes) -> None:
        seen = Counter[str]()
        for each in found.budgets[0].schemes:
            colour, dash = _LINES[each.kind]
            axes.plot(
                found.curves.budgets,
                [getattr(point, measure) for point in found.curves.schemes[each.scheme]],
                color=colour,
                linestyle=_DASHES[(dash + seen[each.kind]) % len(_DASHES)],
                linewidth=2.2 if each.kind == "optimal" else 1.3,
                label=fill(each.scheme, 38),
            )
            seen[each.kind] += 1
        for at in found.budgets:
            axes.axvline(at.budget, color=GREY, linewidth=0.7, zorder=1)
        axes.set(xlabel="Budget", ylabel=title, xlim=(0, None))
        axes.locator_params(axis="x", nbins=3)
        axes.xaxis.set_major_formatter(lambda value, _: words.amount(value))
        as_percent(axes, x=False)
        if legend:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    return chart(draw, f"{title} against the budget, for each scheme", size)
