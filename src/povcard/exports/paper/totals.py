"""What the printed card says of a score: its meaning, the cut-off, the bands and the look-up."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby

from povcard.card.bands import Band, band_starts
from povcard.card.groups import GroupCard
from povcard.card.model import in_language
from povcard.exports.paper.numbers import PrintedScale

LookupRow = tuple[str, tuple[int, ...]]  # a range of scores, and its percentage for each line


@dataclass(frozen=True)
class PrintedBand:
    """A band with its range of scores and, for a formula in logs, its range in money."""

    name: str
    scores: str
    money: str


def cutoff_text(group_card: GroupCard, printed: PrintedScale) -> str:
    """Say which scores are eligible. For a formula in logs, say it in money too."""
    cutoff, scale, say = group_card.cutoff, printed.scale, printed.say
    if cutoff is None:
        return ""
    above = printed.first_from(scale.first_steps_above(cutoff))
    if scale.higher_is_poorer:
        return say("cutoff_higher", low=printed.score(above))
    text = say("cutoff", high=printed.score(above - 1))
    if scale.predicts == "log_welfare":
        return f"{text} ({say('cutoff_money', high=printed.number(cutoff))})"
    return text


def meaning_text(group_card: GroupCard, printed: PrintedScale) -> str:
    """Say what the score predicts, or else which way it runs and, if it has ends, how far."""
    scale, say = printed.scale, printed.say
    if scale.predicts:
        return say(f"is_{scale.predicts}")
    low, high = _score_range(group_card, printed)
    if low is None or high is None:
        return say("higher_is_poorer" if scale.higher_is_poorer else "lower_is_poorer")
    phrase = "score_range_higher" if scale.higher_is_poorer else "score_range"
    return say(phrase, low=printed.score(low), high=printed.score(high))


def printed_bands(group_card: GroupCard, printed: PrintedScale) -> list[PrintedBand]:
    """Return the bands, with ranges of scores that neither overlap nor leave a gap."""
    bands, scale = group_card.bands, printed.scale
    if len(bands) < 2:
        return [PrintedBand(in_language(each.name, printed.say.tag), "", "") for each in bands]
    starts = [printed.first_from(each) for each in band_starts(bands, scale)]
    ranges = zip(bands, [None, *starts], [*(each - 1 for each in starts), None], strict=True)
    return [
        PrintedBand(
            in_language(band.name, printed.say.tag),
            _span_text(start, end, printed),
            _money_range(bands, at, printed) if scale.predicts == "log_welfare" else "",
        )
        for at, (band, start, end) in enumerate(ranges)
    ]


def lookup_rows(group_card: GroupCard, printed: PrintedScale) -> list[LookupRow]:
    """Return the ranges of scores whose likelihoods print alike. None crosses the cut-off."""
    if not group_card.lookup:
        return []
    scale, cutoff = printed.scale, group_card.cutoff
    low, high = _score_range(group_card, printed)
    edges = [
        [printed.first_from(scale.steps_from(score)) for score in lookup.scores[1:]]
        for lookup in group_card.lookup
    ]
    above = [] if cutoff is None else [printed.first_from(scale.first_steps_above(cutoff))]
    changes = {score for each in (*edges, above) for score in each}
    inside = (e for e in changes if (low is None or low < e) and (high is None or e <= high))

    def row_at(start: int | None) -> tuple[int, tuple[int, ...]]:
        score = -math.inf if start is None else start
        pairs = zip(group_card.lookup, edges, strict=True)
        shares = (lookup.likelihoods[bisect_right(each, score)] for lookup, each in pairs)
        return bisect_right(above, score), tuple(math.floor(100 * e + 0.5) for e in shares)

    runs = [(next(at), percents) for (_, percents), at in groupby([low, *sorted(inside)], row_at)]
    ends = [*(start - 1 for start, _ in runs[1:] if start is not None), high]
    return [
        (_span_text(start, end, printed), percents)
        for (start, percents), end in zip(runs, ends, strict=True)
    ]


def _span_text(start: int | None, end: int | None, printed: PrintedScale) -> str:
    """Word the scores between two counts of the paper's steps. None is an open end."""
    if start is None:
        return "\u2013" if end is None else printed.say("up_to", high=printed.score(end))
    if end is None:
        return printed.say("or_more", low=printed.score(start))
    return printed.span(printed.score_of(start), printed.score_of(end))


def _score_range(group_card: GroupCard, printed: PrintedScale) -> tuple[int | None, int | None]:
    """Return the lowest and the highest score. A sum of rounded points has no sure ends."""
    low, high = (
        round(each * 10**printed.decimals) if math.isfinite(each) else None
        for each in group_card.score_range
    )
    return (None, None) if printed.is_rounded else (low, high)


def _money_range(bands: tuple[Band, ...], at: int, printed: PrintedScale) -> str:
    """Give a band's limits as the publisher does, whether the band or its neighbour states them."""
    band, limits = bands[at], []
    if at > 0:
        limits.append((">", bands[at - 1].up_to) if band.start is None else ("\u2265", band.start))
    if at + 1 < len(bands):
        limits.append(("<", bands[at + 1].start) if band.up_to is None else ("\u2264", band.up_to))
    return "; ".join(f"{sign}\u00a0{printed.number(amount or 0)}" for sign, amount in limits)
