"""A card's report: one page that an official can read, print and sign."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from povcard.card.card import Card
from povcard.card.labels import group_labels
from povcard.card.model import in_language
from povcard.core.messages import tr
from povcard.evaluation.accuracy import BandPoverty, CalibrationBin, WelfareBand
from povcard.evaluation.cutoff_commands import cutoff_command, saved_study
from povcard.evaluation.evidence import Evidence, Headline
from povcard.evaluation.sensitivity import CoverageAtLength
from povcard.evaluation.text import cutoff_paragraph, cutoffs_label
from povcard.evaluation.tradeoff import TradeoffRow
from povcard.rendering.charts import COLOURS, GREY, as_percent, chart, unit_square
from povcard.rendering.pages import render
from povcard.rendering.terminal import Section
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate
from povcard.stats.disclosure import MIN_HOUSEHOLDS
from povcard.survey.survey import Survey

PRINTED_SHARES = np.arange(1, 20) / 20


@dataclass(frozen=True)
class ReportText:
    """The parts that a report shares with the result's summary."""

    opening: list[str]
    sections: list[Section]  # of the feature that made the card
    bands: list[BandPoverty]


def report_page(
    card: Card,
    headline: Headline,
    evidence: Evidence,
    text: ReportText,
    survey: Survey,
    card_path: Path | None,
) -> str:
    """Render the report. `card_path` is the card's file, for the commands that the page gives."""
    rows, study_path = evidence.tradeoff, saved_study(survey.study)
    chosen = next((at for at, row in enumerate(rows) if row.chosen), 0)
    return render(
        __package__,
        title=in_language(card.name or tr("Poverty scorecard")),
        card=card,
        headline=headline,
        evidence=evidence,
        text=text,
        cutoffs_label=partial(cutoffs_label, card),
        cutoff_paragraph=cutoff_paragraph(headline.cutoff, card, headline.unit),
        chosen_row=chosen,
        groups=group_labels(card),
        commands=[cutoff_command(card, row, card_path, study_path, survey.reading) for row in rows],
        card_known=bool(card_path),
        study_known=bool(study_path),
        printed_rows=_printed_rows(rows, chosen),
        min_households=MIN_HOUSEHOLDS,
        charts=_charts(headline, evidence),
    )


def _printed_rows(rows: list[TradeoffRow], chosen: int) -> set[int]:
    """Choose a row for each twentieth of the population. Only the slider reaches the others."""
    shares = np.array([row.share_in_survey for row in rows] or [0])
    spaced = np.abs(shares - PRINTED_SHARES[:, None]).argmin(axis=1).tolist()
    return {*spaced, chosen - 1, chosen, chosen + 1}


def _charts(headline: Headline, evidence: Evidence) -> dict[str, Markup]:
    bins, bands, lengths = evidence.calibration, evidence.by_depth, evidence.by_length
    charts = dict.fromkeys(("calibration", "depth", "lengths"), Markup())
    charts["roc"] = chart(lambda axes: _draw_roc(axes, headline), tr("ROC curve"))
    if any(bins.values()):
        description = tr("Poverty rate by likelihood")
        charts["calibration"] = chart(lambda axes: _draw_calibration(axes, bins), description)
    if bands:
        description = tr("Share eligible by welfare")
        charts["depth"] = chart(lambda axes: _draw_depth(axes, bands), description, (4.2, 2.6))
    if lengths:
        description = tr("Coverage by length")
        charts["lengths"] = chart(
            lambda axes: _draw_lengths(axes, lengths), description, (4.2, 2.8)
        )
    return charts


def _draw_roc(axes: Axes, headline: Headline) -> None:
    unit_square(axes, tr("Included, of the non-poor"), tr("Reached, of the poor"))
    axes.plot(headline.roc.non_poor_included, headline.roc.coverage)
    point = (1 - headline.accuracy.exclusion.value, headline.accuracy.coverage.value)
    axes.plot(*point, "o", color=COLOURS[1])
    axes.annotate(tr("the cut-off"), point, (8, -10), textcoords="offset points", color=COLOURS[1])


def _draw_calibration(axes: Axes, by_line: dict[str, list[CalibrationBin]]) -> None:
    unit_square(axes, tr("Likelihood on the card"), tr("Found to be poor"))
    drawn = []
    for bins in by_line.values():
        observed = [each.observed for each in bins]
        x, y = [each.predicted for each in bins], [each.value for each in observed]
        drawn.append(axes.errorbar(x, y, _error_bars(observed), fmt="o", markersize=4, linewidth=1))
    if len(by_line) > 1:
        axes.legend(drawn, list(by_line), loc="upper left")


def _draw_depth(axes: Axes, bands: list[WelfareBand]) -> None:
    eligible = [band.eligible for band in bands]
    colours = [COLOURS[0] if band.poor else GREY for band in bands]
    labels = [tr("{band} (poor)", band=b.welfare) if b.poor else str(b.welfare) for b in bands]
    axes.barh(labels, [each.value for each in eligible], xerr=_error_bars(eligible), color=colours)
    axes.set(xlim=(0, 1), xlabel=tr("Eligible"))
    axes.invert_yaxis()
    axes.yaxis.grid(False)
    as_percent(axes, y=False)


def _draw_lengths(axes: Axes, lengths: list[CoverageAtLength]) -> None:
    for short, label in ((False, tr("Full interview")), (True, tr("Short interview"))):
        if rows := [each for each in lengths if each.short == short]:
            x, y = [each.mean_asked for each in rows], [each.coverage for each in rows]
            axes.plot(x, y, "s-" if short else "o-", markersize=4, label=label)
    own = next((each.mean_asked, each.coverage) for each in lengths if each.delivered)
    axes.plot(*own, "ko", markersize=10, fillstyle="none", label=tr("This card"))
    axes.set(xlabel=tr("Questions asked, on average"), ylabel=tr("Reached, of the poor"))
    axes.set_xlim(0, None)
    axes.locator_params("x", integer=True)
    axes.legend(loc="lower right")
    as_percent(axes, x=False)


def _error_bars(estimates: list[Estimate]) -> Floats:
    """Return the intervals' lengths below and above the values, as Matplotlib takes them."""
    spans = [(each.value - each.low, each.high - each.value) for each in estimates]
    return np.asarray(np.nan_to_num(np.reshape(spans, (-1, 2)).T).clip(0))
