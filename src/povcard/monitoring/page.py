"""The page of a poverty estimate."""

from functools import partial

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from povcard.card.card import Card
from povcard.core.messages import Note, tr
from povcard.evaluation.text import unit_name
from povcard.monitoring import text
from povcard.monitoring.answer_shifts import AnswerShift
from povcard.monitoring.changes import RateChange
from povcard.monitoring.rates import PovertyRate, RateKey, RoundEstimate
from povcard.rendering.charts import COLOURS, GREY, as_percent, chart
from povcard.rendering.pages import render

MAX_CHART_ROWS = 60
MAX_TREND_CHARTS = 6
MAX_LABEL_LENGTH = 40


def monitoring_page(
    card: Card, rounds: list[RoundEstimate], changes: list[RateChange], notes: list[Note]
) -> str:
    """Return report.html, with the rates of every round and the groups of the latest."""
    latest = rounds[-1]
    keys = [RateKey(line, latest.headline_key.unit) for line in card.lines[:MAX_TREND_CHARTS]]
    shifts = text.shifts_by_effect(latest)
    return render(
        __package__,
        text=text,
        card=card,
        latest=latest,
        headline=latest.headline,
        opening=text.opening_paragraphs(rounds, changes),
        notes=notes,
        overall=text.overall_rates(rounds),
        trends=[_trend_chart(rounds, key, len(keys) == 1) for key in keys if latest.sample.year],
        changes=[e for e in changes if not e.key.by or text.has_headline_measure(latest, e)],
        groups=text.group_rates(latest),
        group_chart=_group_chart,
        shifts=shifts,
        effect_chart=_effect_chart([e for e in shifts if e.effects], latest.headline_key.line),
    )


def _trend_chart(rounds: list[RoundEstimate], key: RateKey, wide: bool) -> Markup:
    unit = unit_name(key.unit).capitalize()
    title = tr("{unit} under the line “{line}”", unit=unit, line=key.line)
    size = (7.5, 3.0) if wide else (4.2, 3.3)
    return chart(partial(_trend, rounds=rounds, key=key, title=title), title, size)


def _trend(axes: Axes, rounds: list[RoundEstimate], key: RateKey, title: str) -> None:
    rates, card = [each.rates[key] for each in rounds if key in each.rates], rounds[0].card
    years = [rate.year or 0 for rate in rates]
    axes.vlines(years, [r.low for r in rates], [r.high for r in rates], COLOURS[0], linewidth=1)
    narrow = [r.sampling_low for r in rates], [r.sampling_high for r in rates]
    axes.vlines(years, *narrow, COLOURS[0], linewidth=5, alpha=0.4)
    axes.plot(years, [rate.rate for rate in rates], "o-", color=COLOURS[0], label=tr("Estimate"))
    base = card.monitoring and card.monitoring.errors_for(key.line, key.unit)
    level = rates[0].rate if len(rates) > 1 else None
    if base and card.survey.year and not any(each.local for each in rounds):
        axes.plot(card.survey.year, base.rate, "s", color=COLOURS[1], label=tr("Card's survey"))
        years, level = [*years, card.survey.year], level or base.rate
    if level:
        axes.axhline(level, color=GREY, linestyle="--", linewidth=1, label=tr("No change"))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set(title=title, xlim=(min(years) - 1, max(years) + 1))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=3, columnspacing=1)
    as_percent(axes, x=False)


def _group_chart(rates: list[PovertyRate], whole: PovertyRate) -> Markup | None:
    shown = sorted((rate for rate in rates if rate.rate >= 0), key=lambda rate: -rate.rate)
    unit = unit_name(whole.key.unit)

    def draw(axes: Axes) -> None:
        rows = range(len(shown))
        axes.hlines(rows, [r.low for r in shown], [r.high for r in shown], COLOURS[0], linewidth=1)
        narrow = [r.sampling_low for r in shown], [r.sampling_high for r in shown]
        axes.hlines(rows, *narrow, COLOURS[0], linewidth=5, alpha=0.4)
        axes.plot([rate.rate for rate in shown], rows, "o", color=COLOURS[0], markersize=4)
        axes.axvline(whole.rate, color=GREY, linestyle="--", linewidth=1)
        _name_rows(axes, [str(rate.key.group) for rate in shown])
        axes.set(xlabel=tr("Poor {unit}; the dashed line is everyone's rate", unit=unit))
        as_percent(axes, y=False)

    if not 0 < len(shown) <= MAX_CHART_ROWS:
        return None
    return chart(draw, tr("The poverty rate of each group"), (7.5, 0.9 + 0.19 * len(shown)))


def _effect_chart(shifts: list[AnswerShift], line: str) -> Markup | None:
    shown = shifts[:MAX_CHART_ROWS]

    def draw(axes: Axes) -> None:
        colours = [COLOURS[0] if shift.moved else GREY for shift in shown]
        axes.barh(range(len(shown)), [100 * s.effects[line] for s in shown], color=colours)
        axes.axvline(0, color=GREY, linewidth=0.8)
        _name_rows(axes, [": ".join(filter(None, [s.group, s.question])) for s in shown])
        axes.set(xlabel=tr("Effect on the rate, in points; grey is within chance"))

    size = (7.5, 0.9 + 0.2 * len(shown))
    return chart(draw, tr("Each question's effect on the rate"), size) if shown else None


def _name_rows(axes: Axes, names: list[str]) -> None:
    short = [n if len(n) <= MAX_LABEL_LENGTH else n[: MAX_LABEL_LENGTH - 1] + "…" for n in names]
    axes.set_yticks(range(len(names)), short)
    axes.set(ylim=(len(names) - 0.4, -0.6))
