"""Charts in one style, as SVG to put inside a page."""

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay apart for the colour-blind, after the pages' own blue.
COLOURS = ("#17557f", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#8c6d31")
GREY = "#8a939b"
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 10.5,
    "grid.color": "#e6e9ec",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.parse_math": False,  # a label with $ in it is text
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
PHONE_WIDTH = 4.2  # inches: text keeps its size when a chart this wide fills a phone's screen
_LINE_HEIGHT = 0.18  # inches


def chart(
    draw: Callable[[Axes], object], description: str, size: tuple[float, float] = (4.2, 3.5)
) -> Markup:
    """Draw a chart of `size` inches. `description` is for readers who cannot see it.

    A wide chart is drawn again for phones, on which its text would shrink until it is unreadable.
    """
    if size[0] <= PHONE_WIDTH:
        return _svg(draw, description, size, "any")
    narrow = _svg(draw, description, (PHONE_WIDTH, size[1]), "narrow")
    return _svg(draw, description, size, "wide") + narrow


def _svg(
    draw: Callable[[Axes], object], description: str, size: tuple[float, float], screen: str
) -> Markup:
    # A fixed salt gives the same page each time, and a hidden drawing shares no id with another.
    with (
        mpl.rc_context(_STYLE),
        mpl.rc_context({"svg.hashsalt": screen}),
        warnings.catch_warnings(),
    ):
        # The browser draws the text, so a script that Matplotlib's font lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        draw(axes := figure.add_subplot())
        _wrap_text(figure, axes)
        if screen == "narrow":
            axes.locator_params("x", nbins=3)
            _move_legend_below(figure, axes)
        figure.savefig(text := io.StringIO(), format="svg", metadata=_NO_METADATA)
    opening = Markup('<svg role="img" aria-label="{}" class="{}" style="max-width: {}in"')
    svg = text.getvalue().partition("<svg")[2]
    return opening.format(description, screen, size[0]) + Markup(svg)


def _wrap_text(figure: Figure, axes: Axes) -> None:
    """Break long titles and names of rows into lines, and make the figure tall enough for them."""
    width, letters = figure.get_figwidth(), 11  # to an inch
    names = [label.get_text() for label in axes.get_yticklabels()]
    wrapped = [textwrap.fill(name, int(0.42 * width * letters)) for name in names]
    if wrapped != names:
        axes.set_yticks(axes.get_yticks(), wrapped)
        lines = max(name.count("\n") + 1 for name in wrapped)
        needed = 1 + len(names) * (lines + 0.3) * _LINE_HEIGHT
        figure.set_figheight(max(figure.get_figheight(), needed))
    beside = max((len(line) for name in wrapped for line in name.splitlines()), default=0)
    for title in (axes.title, axes.xaxis.label):
        title.set_text(textwrap.fill(title.get_text(), int(width * letters) - beside))
        figure.set_figheight(figure.get_figheight() + title.get_text().count("\n") * _LINE_HEIGHT)


def _move_legend_below(figure: Figure, axes: Axes) -> None:
    if legend := axes.get_legend():
        legend.remove()
        handles, names = axes.get_legend_handles_labels()
        figure.legend(handles, names, loc="outside lower left")
        figure.set_figheight(0.75 * figure.get_figheight() + 1.3 * _LINE_HEIGHT * len(names))


def as_percent(axes: Axes, x: bool = True, y: bool = True) -> None:
    for axis, wanted in ((axes.xaxis, x), (axes.yaxis, y)):
        if wanted:
            axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")


def unit_square(axes: Axes, x_label: str, y_label: str) -> None:
    """Two shares, with the diagonal."""
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel=x_label, ylabel=y_label)
    as_percent(axes)
