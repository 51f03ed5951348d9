"""Find the columns that could be poverty lines, and check whether a line fits the welfare."""

import math
import re
from collections.abc import Collection

import numpy as np

from povcard.core.messages import Note
from povcard.core.words import normalise
from povcard.drafting.amounts import Amount, median
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.flags import PovertyFlag, reproduce_flag
from povcard.drafting.proposals import Proposal, join_sentences
from povcard.drafting.welfare import WelfareBasis
from povcard.survey.study import UNFILLED

# Each period's length in months, as a numerator and a denominator.
_MONTHS = {"yearly": (12, 1), "quarterly": (3, 1), "monthly": (1, 1), "daily": (12, 365)}


def named_lines(columns: list[ColumnProfile]) -> list[Amount]:
    """Return the columns that are named as poverty lines, the national one first."""
    found = [
        c
        for c in columns
        if c.is_about("line") and c.is_numeric and not c.is_labelled
        if c.positive_share > 0.8 and not c.is_about("member_id", "not_amount")
        if not (c.is_whole and c.distinct[-1] <= 20 and c.n_answers > 1)  # A roster's line number.
    ]
    found.sort(key=lambda column: (column.is_about("international"), column.is_about("extreme")))
    return list(map(Amount, found))


def unnamed_lines(columns: list[ColumnProfile]) -> list[Amount]:
    """Return the other columns whose values could be a line, for a poverty flag to confirm."""
    return [
        Amount(c)
        for c in columns
        if c.is_numeric and 0 < c.n_answers <= 40 and not c.value_labels and not c.blank.any()
        if c.distinct[0] > 20 and not c.is_about("line", "year", "place", "weight", "strata")
    ][:10]


def sample_poverty_rate(welfare: Amount, line: Amount) -> float:
    """Return the unweighted share of households that are under the line."""
    gap = welfare.values - line.values
    return float((gap < 0).sum() / max(np.isfinite(gap).sum(), 1))


def match_period(line: Amount, welfare: Amount) -> Amount:
    """Scale the line to the period of welfare, if the labels of both name one period."""
    ours, theirs = ([_MONTHS[p] for p in _MONTHS if each.is_about(p)] for each in (welfare, line))
    if len(ours) != 1 or len(theirs) != 1:
        return line
    times, over = ours[0][0] * theirs[0][1], ours[0][1] * theirs[0][0]
    common = math.gcd(times, over)
    return line.with_scale((times // common, over // common))


def line_name(line: Amount, taken: Collection[str]) -> str:
    """Return the key under which `[lines]` lists a line other than the first."""
    name = normalise(str(line.expression)).replace(" ", "_")
    return name if re.match("[a-z]", name) and name not in taken else f"line_{name}"


def propose_further_line(
    welfare: Amount, first: Amount, line: Amount, flags: list[PovertyFlag]
) -> Proposal:
    """Propose a line after the first. One that may be in other units is left as a comment."""
    name, needed = line.display_name, np.isfinite(welfare.values) & (first.values > 0)
    if not (line.values > 0)[needed].all():
        return Proposal(None, Note("drafting.line_incomplete", line=name))
    line = line.with_scale(first.scale)
    for flag in flags:
        if agreement := reproduce_flag(flag, [welfare], [line], infer=False):
            reason = Note("drafting.further_line_confirmed", line=name, flag=agreement.evidence)
            return Proposal(line.expression, reason)
    ratio = median(line.values) / median(first.values)
    # The same line in another year's prices is a little above or below it, and has no flag.
    is_higher_line = 1 < ratio < 3 and (line.is_about("international") or not flags)
    is_plausible = 0.3 < ratio < 1 if line.is_about("extreme") else is_higher_line
    if is_plausible and 0 < sample_poverty_rate(welfare, line) < 1:
        return Proposal(line.expression, Note("drafting.line_plausible", line=name, ratio=ratio))
    return Proposal(None, Note("drafting.line_implausible", line=name))


def ask_for_line(welfare: Amount, basis: WelfareBasis, rejected: Amount | None) -> Proposal:
    """Leave the line for the user to fill in, with quantiles of welfare that show its units."""
    quantiles = np.nanquantile(welfare.values, [0.2, 0.5])
    # These are shown as they must be typed in TOML, whatever the reader's language.
    low, middle = (f"{value:.{2 if quantiles[0] < 100 else 0}f}" for value in quantiles)
    hint = Note(
        "drafting.fill_line", welfare=welfare.expression, basis=basis.note, low=low, middle=middle
    )
    if rejected:
        rate = sample_poverty_rate(welfare, rejected)
        why = Note("drafting.all_poor" if rate else "drafting.none_poor", line=rejected.expression)
        hint = join_sentences(hint, why)
    return Proposal(UNFILLED, hint)
