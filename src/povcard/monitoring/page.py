"""The page of a poverty estimate."""

from functools import partial

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from povcard.card.card import Card
from povcard.monitoring.answers import Shift
from povcard.monitoring.change import Change
from povcard.monitoring.rates import Assessed, Key, Rate
from povcard.monitoring.text import by_effect, of_headline, opening
from povcard.rendering.charts import COLOURS, GREY, as_percent, chart
from povcard.rendering.pages import render

MAX_CHARTED = 60  # rows of one chart
MAX_LINES_CHARTED = 6
LONGEST_LABEL = 40


def monitoring_page(
    card: Card, rounds: list[Assessed], changes: list[Change], notes: list[str]
) -> str:
    now = rounds[-1]
    keys = [Key(line, now.headline_key.unit) for line in card.lines[:MAX_LINES_CHARTED]]
    groups = {
        column: [rate for rate in now.rates.values() if of_headline(now, rate, column)]
        for column in now.round.partitions
    }
    shifts = by_effect(now)
    return render(
        __package__,
        card=card,
        now=now,
        headline=now.rates[now.headline_key],
        opening=opening(rounds, changes),
        notes=notes,
        overall=[rate for each in rounds for key, rate in each.rates.items() if key.by is None],
        trends=[_trend_chart(rounds, key, len(keys) == 1) for key in keys if now.round.year],
        changes=[
            each for each in changes if not each.key.by or of_headline(now, each, each.key.by)
        ],
        groups={column: rates for column, rates in groups.items() if rates},
        group_chart=_group_chart,
        shifts=shifts,
        effect_chart=_effect_chart([e for e in shifts if e.effects], now.headline_key.line),
    )


def _trend_chart(rounds: list[Assessed], key: Key, wide: bool) -> Markup:
    title = f"{key.unit.capitalize()} under the line “{key.line}”"
    size = (7.5, 3.0) if wide else (4.2, 3.3)
    return chart(partial(_trend, rounds=rounds, key=key, title=title), title, size)


def _trend(axes: Axes, rounds: list[Assessed], key: Key, title: str) -> None:
    rates, card = [each.rates[key] for each in rounds if key in each.rates], rounds[0].card
    years = [rate.year or 0 for rate in rates]
    axes.vlines(years, [r.low for r in rates], [r.high for r in rates], COLOURS[0], linewidth=1)
    narrow = [r.sampling_low for r in rates], [r.sampling_high for r in rates]
    axes.vlines(years, *narrow, COLOURS[0], linewidth=5, alpha=0.4)
    axes.plot(years, [rate.rate for rate in rates], "o-", color=COLOURS[0], label="Estimate")
    base = card.monitoring and card.monitoring.errors_for(key.line, key.unit)
    level = rates[0].rate if len(rates) > 1 else None
    if base and card.survey.year and not any(each.local for each in rounds):
        axes.plot(card.survey.year, base.rate, "s", color=COLOURS[1], label="Card's survey")
        years, level = [*years, card.survey.year], level or base.rate
    if level:
        axes.axhline(level, color=GREY, linestyle="--", linewidth=1, label="No change")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set(title=title, xlim=(min(years) - 1, max(years) + 1))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=3, columnspacing=1)
    as_percent(axes, x=False)


def _group_chart(rates: list[Rate], whole: Rate) -> Markup | None:
    shown = sorted((rate for rate in rates if rate.rate >= 0), key=lambda rate: -rate.rate)

    def draw(axes: Axes) -> None:
        rows = range(len(shown))
        axes.hlines(rows, [r.low for r in shown], [r.high for r in shown], COLOURS[0], linewidth=1)
        narrow = [r.sampling_low for r in shown], [r.sampling_high for r in shown]
        axes.hlines(rows, *narrow, COLOURS[0], linewidth=5, alpha=0.4)
        axes.plot([rate.rate for rate in shown], rows, "o", color=COLOURS[0], markersize=4)
        axes.axvline(whole.rate, color=GREY, linestyle="--", linewidth=1)
        _name_rows(axes, [str(rate.key.group) for rate in shown])
        axes.set(xlabel=f"Poor {whole.key.unit}; the dashed line is everyone's rate")
        as_percent(axes, y=False)

    if not 0 < len(shown) <= MAX_CHARTED:
        return None
    return chart(draw, "The poverty rate of each group", (7.5, 0.9 + 0.19 * len(shown)))


def _effect_chart(shifts: list[Shift], line: str) -> Markup | None:
    shown = shifts[:MAX_CHARTED]

    def draw(axes: Axes) -> None:
        colours = [COLOURS[0] if shift.moved else GREY for shift in shown]
        axes.barh(range(len(shown)), [100 * s.effects[line] for s in shown], color=colours)
        axes.axvline(0, color=GREY, linewidth=0.8)
        _name_rows(axes, [": ".join(filter(None, [s.group, s.question])) for s in shown])
        axes.set(xlabel="Effect on the rate, in points; grey is within chance")

    size = (7.5, 0.9 + 0.2 * len(shown))
    return chart(draw, "Each question's effect on the rate", size) if shown else None


def _name_rows(axes: Axes, names: list[str]) -> None:
    short = [n if len(n) <= LONGEST_LABEL else n[: LONGEST_LABEL - 1] + "…" for n in names]
    axes.set_yticks(range(len(names)), short)
    axes.set(ylim=(len(names) - 0.4, -0.6))
