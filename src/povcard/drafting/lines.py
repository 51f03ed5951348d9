"""Poverty lines: which columns could be one, and whether one fits the welfare."""

import math
import re
from collections.abc import Collection

import numpy as np

from povcard.drafting.columns import Column
from povcard.drafting.figures import Figure, median
from povcard.drafting.flags import Flag, search
from povcard.drafting.keywords import folded
from povcard.drafting.proposals import Proposal
from povcard.survey.study import UNFILLED

_MONTHS = {"yearly": (12, 1), "quarterly": (3, 1), "monthly": (1, 1), "daily": (12, 365)}


def named_lines(columns: list[Column]) -> list[Figure]:
    """The national line first."""
    found = [
        each
        for each in columns
        if each.about("line") and each.is_numeric and not each.is_labelled
        if (each.numbers > 0).mean() > 0.8 and not each.about("member_id", "not_amount")
        if not (each.is_whole and each.distinct[-1] <= 20 and each.width > 1)
    ]
    found.sort(key=lambda each: (each.about("international"), each.about("extreme")))
    return list(map(Figure, found))


def unnamed_lines(columns: list[Column]) -> list[Figure]:
    """Columns that could be a line whatever their name, for a flag to confirm."""
    few = [
        each
        for each in columns
        if each.is_numeric and 0 < each.width <= 40 and not each.value_labels
        if each.distinct[0] > 20 and not each.about("line", "year", "place", "weight", "strata")
    ]
    return [Figure(each) for each in few if not each.blank.any()][:10]


def rate(welfare: Figure, line: Figure) -> float:
    """The share of the sample under the line."""
    gap = welfare.values - line.values
    return float((gap < 0).sum() / max(np.isfinite(gap).sum(), 1))


def in_period_of(welfare: Figure, line: Figure) -> Figure:
    """Where the labels of both name a period."""
    periods = [[_MONTHS[name] for name in _MONTHS if each.about(name)] for each in (welfare, line)]
    if len(periods[0]) != 1 or len(periods[1]) != 1:
        return line
    (months, parts), (line_months, line_parts) = periods[0][0], periods[1][0]
    times, over = months * line_parts, parts * line_months
    common = math.gcd(times, over)
    return line.scaled((times // common, over // common))


def line_name(line: Figure, taken: Collection[str]) -> str:
    name = folded(str(line.text)).replace(" ", "_")
    return name if re.match("[a-z]", name) and name not in taken else f"line_{name}"


def further_line(welfare: Figure, first: Figure, line: Figure, flags: list[Flag]) -> Proposal:
    """Another line, which gets likelihoods. One that may be in other units is a comment."""
    needed = np.isfinite(welfare.values) & (first.values > 0)
    if not (line.values > 0)[needed].all():
        return Proposal(None, f"{line.cited} is blank or zero for some households.")
    line = line.scaled(first.scale)
    for flag in flags:
        if match := search(flag, [welfare], [line], infer=False):
            return Proposal(line.text, f"{line.cited} gives back {match.evidence}.")
    ratio = median(line.values) / median(first.values)
    # The same line in another year's prices is a little above or below it, and has no flag.
    higher = 1 < ratio < 3 and (line.about("international") or not flags)
    if (0.3 < ratio < 1 if line.about("extreme") else higher) and 0 < rate(welfare, line) < 1:
        return Proposal(
            line.text, f"{line.cited} is {ratio:.0%} of the first; no flag confirms it."
        )
    return Proposal(None, f"{line.cited} may be in other prices, or for another welfare.")


def line_to_fill(welfare: Figure, basis: str, unfit: Figure | None) -> Proposal:
    low, middle = np.nanquantile(welfare.values, [0.2, 0.5])
    digits = 2 if low < 100 else 0
    hint = (
        f"The poverty line, a number without quotes, in the money and period of {welfare.text} "
        f"({basis}): a fifth of households are under {low:.{digits}f} and half under "
        f"{middle:.{digits}f}."
    )
    if unfit:
        hint += f" By {unfit.text}, {'all' if rate(welfare, unfit) else 'none'} would be poor."
    return Proposal(UNFILLED, hint)
