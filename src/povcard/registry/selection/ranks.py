"""Rank the classes of households, and find where each quota runs out."""

from dataclasses import dataclass

import polars as pl

from povcard.card.card import Card

_RESULTS = ("group", "score", "likelihood", "eligible")
_STOPPED = pl.col("score").is_null()


def rank_classes(classes: pl.DataFrame, card: Card) -> pl.DataFrame:
    """Add each class's `rank`, from 1 for the poorest. Classes of one rank are tied.

    Likelihood comes first, and then the score. Points compare only within a group, so at one
    likelihood the groups take turns: each class stands at its middle household's percentile in its
    own group. Without likelihoods, groups are compared by their predicted welfare.
    """
    keys = {"richness": -pl.col("likelihood")} if card.lines else {}
    if card.has_stops:
        # A stop rule says on which side of the cut-off a household is, and little more.
        stop = pl.when(~_STOPPED).then(0).when("eligible").then(-1).otherwise(1)
        keys = {"side": ~pl.col("eligible"), **keys, "stop": stop}
    score = -pl.col("score") if card.higher_is_poorer else pl.col("score")
    if not card.by:
        return _with_rank(classes, keys | {"turn": score})
    if card.predicts and not card.lines:
        return _with_rank(classes, {"side": ~pl.col("eligible"), "turn": _relative_welfare(card)})
    count = pl.col("households")
    turn = ((count.cum_sum() - count / 2) / count.sum()).over(*keys.values(), "group")
    totals = classes.group_by(_RESULTS).agg(count.sum()).sort(score)
    ranked = _with_rank(totals, keys | {"turn": turn}).drop("households")
    return classes.join(ranked, _RESULTS, nulls_equal=True)


def _with_rank(classes: pl.DataFrame, keys: dict[str, pl.Expr]) -> pl.DataFrame:
    """Sort by the keys, and number their distinct values."""
    ordered = classes.with_columns(**keys).sort(*keys)
    tied = pl.struct(*keys) if len(keys) > 1 else pl.col(*keys)
    return ordered.with_columns(rank=tied.rle_id() + 1).drop(*keys)


def _relative_welfare(card: Card) -> pl.Expr:
    """Measure predicted welfare against each group's own cut-off, which may allow for prices."""
    score, cutoffs = pl.col("score"), [each.cutoff or 0 for each in card.groups]
    if len(set(cutoffs)) == 1:
        return score
    limits = pl.Series(map(card.scale.score_at, cutoffs), dtype=pl.Float64)
    own = pl.lit(limits).gather(pl.col("group"))
    return score / own if card.predicts == "welfare" and min(cutoffs) > 0 else score - own


@dataclass(frozen=True)
class QuotaBoundary:
    """The end of a quota: ranks under `margin` are in, and that rank draws for `room` places."""

    margin: int
    room: int
    min_places: int  # the fewest that admit all who stopped as eligible
    max_places: int | None  # the most that admit none who stopped as not eligible, if any did


def find_boundaries(ranked: pl.DataFrame, places: dict[int, int]) -> dict[int, QuotaBoundary]:
    """Return where each area's places run out."""
    cost, cumulative = pl.col("cost"), pl.col("cumulative")
    quotas = pl.DataFrame(
        {"area": list(places), "places": [min(each, 2**62) for each in places.values()]},
        schema={"area": pl.UInt32, "places": pl.Int64},
    )
    fits = cumulative <= pl.col("places")
    table = (
        ranked.group_by("area", "rank")
        .agg(
            cost.sum(),
            stopped_in=(_STOPPED & pl.col("eligible")).any(),
            stopped_out=(_STOPPED & ~pl.col("eligible")).any(),
        )
        .sort("rank")
        .with_columns(cumulative=cost.cum_sum().over("area"))
        .join(quotas, "area")
        .group_by("area")
        .agg(
            margin=pl.col("rank").filter(~fits).min().fill_null(pl.col("rank").max() + 1),
            room=pl.col("places").first() - cost.filter(fits).sum(),
            min_places=cumulative.filter("stopped_in").max().fill_null(0),
            max_places=(cumulative - cost).filter("stopped_out").min(),
        )
    )
    return {area: QuotaBoundary(*figures) for area, *figures in table.iter_rows()}
