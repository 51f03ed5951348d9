"""A poverty estimate in sentences and plain tables, for the terminal and the page."""

from collections.abc import Iterator
from math import isnan
from textwrap import fill

from povcard.core.errors import counted
from povcard.monitoring.answers import Shift
from povcard.monitoring.change import Change
from povcard.monitoring.means import Means
from povcard.monitoring.rates import Assessed, Rate
from povcard.rendering.terminal import text_table

MAX_SHIFTS = 5


def opening(rounds: list[Assessed], changes: list[Change]) -> list[str]:
    """The headline, what its interval holds, and the change over the longest span."""
    now = rounds[-1]
    rate = now.rates[now.headline_key]
    when = f" in {rate.year}" if rate.year else ""
    first = f"{rate.rate:.1%} of {rate.key.unit} are under the line {rate.key.line!r}{when}"
    first += "." if isnan(rate.low) else f" (95% interval {_span(rate.low, rate.high)}%)."
    own = [each for each in changes if each.key == rate.key]
    return [first, *_basis(now, rate), *map(_change_sentence, own[-1:])]


def by_effect(now: Assessed) -> list[Shift]:
    line = now.headline_key.line
    return sorted(now.shown_shifts, key=lambda shift: -abs(shift.effects.get(line, 0)))


def estimate_text(rounds: list[Assessed], changes: list[Change], notes: list[str]) -> str:
    now = rounds[-1]
    parts = [fill(sentence, 96) for sentence in opening(rounds, changes)]
    overall = [rate for each in rounds for key, rate in each.rates.items() if key.by is None]
    if len(overall) > 1:
        names = [f"{rate.year or ''} {rate.key.line}, {rate.key.unit}".strip() for rate in overall]
        parts.append(_rate_table("Everyone", names, overall))
    for column in now.round.partitions:
        if groups := [rate for rate in now.rates.values() if of_headline(now, rate, column)]:
            parts.append(_rate_table(column, [str(rate.key.group) for rate in groups], groups))
    if len(rounds) > 1:
        parts.append(_change_table([e for e in changes if of_headline(now, e, e.key.by)]))
    if moved := [shift for shift in by_effect(now) if shift.moved]:
        parts.append(_shift_table(now, moved))
    return "\n\n".join([*parts, *(fill(f"Note: {note}", 96) for note in notes)])


def of_headline(now: Assessed, row: Rate | Change, by: str | None) -> bool:
    """Whether a row is of that column's groups, for the headline's line and unit."""
    key = now.headline_key
    return (row.key.line, row.key.unit, row.key.by) == (key.line, key.unit, by)


def _basis(now: Assessed, rate: Rate) -> Iterator[str]:
    if rate.basis == "check":
        means = Means(now.round, rate.key.line, rate.key.unit)
        clusters = now.round.design.clusters_in(means.checked)
        yield (
            f"The card alone gives {rate.by_card:.1%}. That is corrected by the welfare of "
            f"{counted(rate.checked, 'household')} in {clusters:,} clusters, which alone give "
            f"{means.direct(means.everyone).value:.1%}. No allowance for drift is needed."
        )
    elif rate.drift_se and not isnan(rate.low):
        yield (
            f"The interval allows for drift over the {counted(now.age or 0, 'year')} between the "
            f"card's survey and this one. Sampling alone would give "
            f"{_span(rate.sampling_low, rate.sampling_high)}%, which is not to be relied on. A "
            "check sample with measured welfare removes the allowance."
        )
    elif now.age == 0:
        yield "This is the card's own year, so the interval allows nothing for drift."


def _change_sentence(change: Change) -> str:
    source = "as the card's survey found" if change.kind == "since the card" else "as"
    verdict = {
        "fell": "Poverty fell.",
        "rose": "Poverty rose.",
        "cannot tell": "That cannot be told from no change.",
    }[change.verdict]
    start = "Among the households in both rounds, no" if change.kind == "panel" else "No"
    return (
        f"{start} change would mean {change.no_change:.1%}, {source} in {change.from_year}. "
        f"The change is {100 * change.change:+.1f} points ({_span(change.low, change.high, '+')}). "
        f"{verdict}"
    )


def _span(low: float, high: float, sign: str = "") -> str:
    return "-" if isnan(low) else f"{100 * low:{sign}.1f} to {100 * high:{sign}.1f}"


def _share(value: float, sign: str = "") -> str:
    return "-" if isnan(value) else f"{100 * value:{sign}.1f}"


def _intervals(row: Rate | Change, sign: str = "") -> list[str]:
    return [_span(row.low, row.high, sign), _span(row.sampling_low, row.sampling_high, sign)]


def _rate_table(title: str, names: list[str], rates: list[Rate]) -> str:
    header = [title, "Poor, %", "95% interval", "Sampling only", "Households", "Unscored"]
    rows = [
        [name, _share(rate.rate), *_intervals(rate), f"{rate.households:,}", f"{rate.unscored:,}"]
        for name, rate in zip(names, rates, strict=True)
    ]
    return text_table(header, rows)


def _change_table(changes: list[Change]) -> str:
    header = ["Change", "From, %", "Points", "95% interval", "Sampling only", "Verdict"]
    rows = [
        [
            f"{each.from_year} to {each.to_year}" + (f", {each.key.group}" if each.key.by else ""),
            _share(each.no_change),
            _share(each.change, "+"),
            *_intervals(each, "+"),
            each.verdict,
        ]
        for each in changes
    ]
    return text_table(header, rows)


def _shift_table(now: Assessed, moved: list[Shift]) -> str:
    title = f"Answers moved for {len(moved)} of {counted(len(now.shown_shifts), 'question')}"
    rows = []
    for shift in moved[:MAX_SHIFTS]:
        at, effect = shift.most_moved, shift.effects.get(now.headline_key.line, float("nan"))
        name = ", ".join(filter(None, [shift.group, f"{shift.column}: {shift.answers[at]}"]))
        rows.append(
            [name[:50], _share(shift.before[at]), _share(shift.now[at]), _share(effect, "+")]
        )
    return text_table([title, "Then, %", "Now, %", "Points of poverty"], rows)
