"""A card's report: one page that an official can read, print and sign."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from povcard.card.card import Card
from povcard.card.labels import group_labels
from povcard.card.model import in_language
from povcard.evaluation.accuracy import MIN_HOUSEHOLDS, Band, Depth
from povcard.evaluation.evidence import Evidence, Headline
from povcard.evaluation.sensitivity import Length
from povcard.evaluation.text import cutoff_sentence, opening
from povcard.evaluation.tradeoff import Tradeoff, TradeoffTable
from povcard.rendering.charts import COLOURS, GREY, as_percent, chart, unit_square
from povcard.rendering.pages import render
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate

PRINTED_SHARES = np.arange(1, 20) / 20
MAX_CUTOFFS_IN_NAME = 20


def report_page(
    card: Card, headline: Headline, evidence: Evidence, card_path: str | Path | None = None
) -> str:
    """Render the report. `card_path` is the card's file, for the commands that the page gives."""
    table = evidence.tradeoff if isinstance(evidence.tradeoff, TradeoffTable) else TradeoffTable()
    file = Path(card_path).absolute() if card_path else Path("card.json")
    chosen = next((at for at, row in enumerate(evidence.tradeoff) if row.chosen), 0)
    return render(
        __package__,
        title=in_language(card.name or "Poverty scorecard"),
        card=card,
        headline=headline,
        evidence=evidence,
        sentences=opening(headline, card.has_stops),
        cutoff_sentence=cutoff_sentence(headline.cutoff, headline.unit),
        chosen_row=chosen,
        groups=group_labels(card),
        commands=[_cutoff_command(card, file, table, row) for row in table],
        card_known=bool(card_path),
        study_known=bool(table.study),
        printed_rows=_printed_rows(evidence.tradeoff, chosen),
        fewest_households=MIN_HOUSEHOLDS,
        charts=_charts(headline, evidence),
    )


def _cutoff_command(card: Card, file: Path, table: TradeoffTable, row: Tradeoff) -> str:
    """Return the command that gives a row's cut-offs, quoted for this system's shell."""
    if row.target is None:
        return ""
    words = ["povcard", "cutoff", str(file), str(table.study or "study.toml")]
    words += ["--share", np.format_float_positional(row.target)]
    # Stops for a mean length would change who is eligible, and so move the cut-off.
    words += ["--stops", "exact"] if card.average_questions else []
    words += ["--accept-labels"] if table.reading.accept_labels else []
    scores = "_".join(map(str, row.cutoffs[:MAX_CUTOFFS_IN_NAME]))
    words += ["-o", str(file.with_name(f"{file.stem}_cutoff_{scores}.json"))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _printed_rows(rows: list[Tradeoff], chosen: int) -> set[int]:
    """The slider reaches every row; the table shows each twentieth of the population."""
    shares = np.array([row.share_in_survey for row in rows] or [0])
    spaced = np.abs(shares - PRINTED_SHARES[:, None]).argmin(axis=1).tolist()
    return {*spaced, chosen - 1, chosen, chosen + 1}


def _charts(headline: Headline, evidence: Evidence) -> dict[str, Markup]:
    charts = dict.fromkeys(("calibration", "depth", "lengths"), Markup())
    charts["roc"] = chart(lambda axes: _roc(axes, headline), "ROC curve")
    if any(evidence.calibration.values()):
        charts["calibration"] = chart(
            lambda axes: _calibration(axes, evidence.calibration), "Poverty rate by likelihood"
        )
    if evidence.by_depth:
        charts["depth"] = chart(
            lambda axes: _depth(axes, evidence.by_depth), "Share eligible by welfare", (4.2, 2.6)
        )
    if evidence.by_length:
        charts["lengths"] = chart(
            lambda axes: _lengths(axes, evidence.by_length), "Coverage by length", (4.2, 2.8)
        )
    return charts


def _roc(axes: Axes, headline: Headline) -> None:
    unit_square(axes, "Included, of the non-poor", "Reached, of the poor")
    axes.plot(headline.roc.non_poor_included, headline.roc.coverage)
    point = (1 - headline.accuracy.exclusion.value, headline.accuracy.coverage.value)
    axes.plot(*point, "o", color=COLOURS[1])
    axes.annotate("the cut-off", point, (8, -10), textcoords="offset points", color=COLOURS[1])


def _calibration(axes: Axes, by_line: dict[str, list[Band]]) -> None:
    unit_square(axes, "Likelihood on the card", "Found to be poor")
    drawn = []
    for bands in by_line.values():
        observed = [band.observed for band in bands]
        x, y = [band.predicted for band in bands], [each.value for each in observed]
        drawn.append(axes.errorbar(x, y, _whiskers(observed), fmt="o", markersize=4, linewidth=1))
    if len(by_line) > 1:
        axes.legend(drawn, list(by_line), loc="upper left")


def _depth(axes: Axes, depths: list[Depth]) -> None:
    eligible = [depth.eligible for depth in depths]
    colours = [COLOURS[0] if depth.poor else GREY for depth in depths]
    labels = [f"{depth.welfare}{' (poor)' * depth.poor}" for depth in depths]
    axes.barh(labels, [each.value for each in eligible], xerr=_whiskers(eligible), color=colours)
    axes.set(xlim=(0, 1), xlabel="Eligible")
    axes.invert_yaxis()
    axes.yaxis.grid(False)
    as_percent(axes, y=False)


def _lengths(axes: Axes, lengths: list[Length]) -> None:
    for short, label in ((False, "Full interview"), (True, "Short interview")):
        if rows := [each for each in lengths if each.short == short]:
            x, y = [each.mean_asked for each in rows], [each.coverage for each in rows]
            axes.plot(x, y, "s-" if short else "o-", markersize=4, label=label)
    own = next(each for each in lengths if each.delivered)
    axes.plot(
        own.mean_asked, own.coverage, "ko", markersize=10, fillstyle="none", label="This card"
    )
    axes.set(xlabel="Questions asked, on average", ylabel="Reached, of the poor", xlim=(0, None))
    axes.locator_params("x", integer=True)
    axes.legend(loc="lower right")
    as_percent(axes, x=False)


def _whiskers(estimates: list[Estimate]) -> Floats:
    spans = [(each.value - each.low, each.high - each.value) for each in estimates]
    return np.asarray(np.nan_to_num(np.reshape(spans, (-1, 2)).T).clip(0))
