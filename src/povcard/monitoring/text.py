"""The sentences and tables that describe a poverty estimate and a plan for a sample."""

from collections.abc import Iterator
from math import isnan, nan

from povcard.core.formatting import format_number
from povcard.core.messages import tr
from povcard.evaluation.text import unit_name
from povcard.monitoring.answer_shifts import AnswerShift
from povcard.monitoring.changes import RateChange, Verdict
from povcard.monitoring.estimator import RateEstimator
from povcard.monitoring.planning import SamplePlan
from povcard.monitoring.rates import PovertyRate, RoundEstimate
from povcard.rendering.terminal import Block, TextTable

MAX_SHIFTS = 5


def estimate_blocks(rounds: list[RoundEstimate], changes: list[RateChange]) -> Iterator[Block]:
    """Yield the opening paragraphs, and the tables of rates, changes and moved answers."""
    latest, overall = rounds[-1], overall_rates(rounds)
    yield from opening_paragraphs(rounds, changes)
    if len(overall) > 1:
        names = [f"{r.year or ''} {r.key.line}, {unit_name(r.key.unit)}".strip() for r in overall]
        yield _rate_table(tr("Everyone"), names, overall)
    for column, rates in group_rates(latest).items():
        yield _rate_table(column, [str(rate.key.group) for rate in rates], rates)
    if len(rounds) > 1:
        yield _change_table([each for each in changes if has_headline_measure(latest, each)])
    if moved := [shift for shift in shifts_by_effect(latest) if shift.moved]:
        yield _shift_table(latest, moved)


def opening_paragraphs(rounds: list[RoundEstimate], changes: list[RateChange]) -> list[str]:
    """Return the headline, what its interval allows for, and the change over the longest span."""
    rate = rounds[-1].headline
    values = {"rate": rate.rate, "unit": unit_name(rate.key.unit), "line": rate.key.line}
    span = _span(rate.low, rate.high)
    values["interval"] = "" if isnan(rate.low) else " " + tr("(95% interval {span}%)", span=span)
    if rate.year:
        values["year"] = rate.year
        headline = tr(
            "{rate:.1%} of {unit} are under the line {line!r} in {year}{interval}.", **values
        )
    else:
        headline = tr("{rate:.1%} of {unit} are under the line {line!r}{interval}.", **values)
    longest = [each for each in changes if each.key == rate.key][-1:]
    return [headline, *_basis_paragraph(rounds[-1]), *map(_change_paragraph, longest)]


def plan_blocks(plans: list[SamplePlan], welfare_cost: float) -> list[Block]:
    """Return the table of planned samples, and the paragraph under it."""
    names = {
        "card alone": tr("Card alone"),
        "card and check": tr("Card and check"),
        "welfare alone": tr("Welfare alone"),
    }
    header = [tr("Clusters"), tr("Households"), tr("Clusters with welfare"), tr("Cost")]
    text = tr(
        "Cost is in interviews with the card; one that measures welfare counts as {cost:g}.",
        cost=welfare_cost,
    )
    rows = []
    for plan in plans:
        counts = (plan.clusters, plan.households, plan.checked_clusters, plan.cost)
        cells = ["-" if count is None else format_number(count) for count in counts]
        rows.append([name := names[plan.way], *cells, least := _points(plan.margin)])
        if plan.clusters is None:
            text += " " + tr("{name}: the margin cannot be under {n} points.", name=name, n=least)
    return [TextTable(["", *header, tr("Margin")], rows), text]


def overall_rates(rounds: list[RoundEstimate]) -> list[PovertyRate]:
    """Return the rates of everyone, for each round, line and unit."""
    return [rate for each in rounds for key, rate in each.rates.items() if key.by is None]


def group_rates(estimate: RoundEstimate) -> dict[str, list[PovertyRate]]:
    """Return the rates of each column's groups, for the headline's line and unit."""
    groups: dict[str, list[PovertyRate]] = {}
    for key, rate in estimate.rates.items():
        if key.by is not None and has_headline_measure(estimate, rate):
            groups.setdefault(key.by, []).append(rate)
    return groups


def has_headline_measure(estimate: RoundEstimate, row: PovertyRate | RateChange) -> bool:
    """Tell whether a rate or a change has the headline's line and unit."""
    return (row.key.line, row.key.unit) == (estimate.headline_key.line, estimate.headline_key.unit)


def shifts_by_effect(estimate: RoundEstimate) -> list[AnswerShift]:
    """Return the shifts in answers, with those that move the headline most first."""
    line = estimate.headline_key.line
    return sorted(estimate.shown_shifts, key=lambda shift: -abs(shift.effects.get(line, 0)))


def verdict_name(verdict: Verdict) -> str:
    return {"fell": tr("fell"), "rose": tr("rose"), "cannot tell": tr("cannot tell")}[verdict]


def _basis_paragraph(estimate: RoundEstimate) -> Iterator[str]:
    rate = estimate.headline
    if rate.basis == "check":
        estimator = RateEstimator(estimate.sample, rate.key.line, rate.key.unit)
        yield tr(
            "The card alone gives {by_card:.1%}. That is corrected by the welfare of "
            "{n:households} in {clusters:clusters}, which alone give {direct:.1%}. No allowance "
            "for drift is needed.",
            by_card=rate.by_card,
            n=rate.checked,
            clusters=estimate.sample.design.clusters_in(estimator.checked),
            direct=estimator.direct(estimator.everyone).value,
        )
        return
    if rate.drift_se and not isnan(rate.low):
        yield tr(
            "The interval allows for drift over the {age:years} between the card's survey and this "
            "one. Sampling alone would give {span}%, which is not to be relied on. A check sample "
            "with measured welfare removes the allowance.",
            age=estimate.card_age or 0,
            span=_span(rate.sampling_low, rate.sampling_high),
        )
    elif estimate.card_age == 0:
        yield tr("This is the card's own year, so the interval allows nothing for drift.")
    if estimate.lacks_card_error and not isnan(rate.low):
        yield tr(
            "The intervals cover this survey's sampling error. They do not cover the card's own "
            "error, which is not known and is often 5 points for one place."
        )


def _change_paragraph(change: RateChange) -> str:
    then = {"rate": change.no_change, "year": change.from_year}
    baseline = {
        "since the card": tr(
            "No change would mean {rate:.1%}, as the card's survey found in {year}.", **then
        ),
        "independent": tr("No change would mean {rate:.1%}, as in {year}.", **then),
        "panel": tr(
            "Among the households in both rounds, no change would mean {rate:.1%}, as in {year}.",
            **then,
        ),
    }[change.kind]
    span = _span(change.low, change.high, "+")
    size = tr("The change is {n:+.1f} points ({span}).", n=100 * change.change, span=span)
    verdict = {
        "fell": tr("Poverty fell."),
        "rose": tr("Poverty rose."),
        "cannot tell": tr("That cannot be told from no change."),
    }[change.verdict]
    return f"{baseline} {size} {verdict}"


def _points(share: float, sign: str = "") -> str:
    return "-" if isnan(share) else format_number(100 * share, f"{sign}.1f")


def _span(low: float, high: float, sign: str = "") -> str:
    return "-" if isnan(low) else tr("{a} to {b}", a=_points(low, sign), b=_points(high, sign))


def _intervals(row: PovertyRate | RateChange, sign: str = "") -> list[str]:
    return [_span(row.low, row.high, sign), _span(row.sampling_low, row.sampling_high, sign)]


def _rate_table(title: str, names: list[str], rates: list[PovertyRate]) -> TextTable:
    header = [title, tr("Poor, %"), tr("95% interval"), tr("Sampling only")]
    rows = [
        [name, _points(r.rate), *_intervals(r), *map(format_number, (r.households, r.unscored))]
        for name, r in zip(names, rates, strict=True)
    ]
    return TextTable([*header, tr("Households"), tr("Unscored")], rows)


def _change_table(changes: list[RateChange]) -> TextTable:
    header = [tr("Change"), tr("From, %"), tr("Points"), tr("95% interval"), tr("Sampling only")]
    rows = []
    for each in changes:
        years = tr("{a} to {b}", a=each.from_year, b=each.to_year)
        name = f"{years}, {each.key.group}" if each.key.by else years
        figures = _points(each.no_change), _points(each.change, "+"), *_intervals(each, "+")
        rows.append([name, *figures, verdict_name(each.verdict)])
    return TextTable([*header, tr("Verdict")], rows)


def _shift_table(estimate: RoundEstimate, moved: list[AnswerShift]) -> TextTable:
    total = len(estimate.shown_shifts)
    title = tr("Answers moved for {n} of {total:questions}", n=len(moved), total=total)
    rows = []
    for shift in moved[:MAX_SHIFTS]:
        at, effect = shift.most_moved, shift.effects.get(estimate.headline_key.line, nan)
        name = ", ".join(filter(None, [shift.group, f"{shift.column}: {shift.answers[at]}"]))
        shares = _points(shift.before[at]), _points(shift.now[at])
        rows.append([name[:50], *shares, _points(effect, "+")])
    return TextTable([title, tr("Then, %"), tr("Now, %"), tr("Points of poverty")], rows)
