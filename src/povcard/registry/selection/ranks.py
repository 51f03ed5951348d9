"""Rank the classes of households, and find where each quota runs out."""

from dataclasses import dataclass

import polars as pl

from povcard.card.card import Card
from povcard.scoring.ranking import has_one_ranking

RANKED_BY = ("group", "score", "standing", "likelihood", "eligible")
_STOPPED = pl.col("score").is_null()


def rank_classes(classes: pl.DataFrame, card: Card) -> pl.DataFrame:
    """Add each class's `rank`, from 1 for the poorest. Classes of one rank are tied.

    Likelihood comes first, and then the standing. If groups take turns at one likelihood, each
    class stands at its middle household's percentile in its own group.
    """
    # A stop rule says on which side of the cut-off a household is, and little more.
    by_side = card.has_stops or (card.predicts and not card.lines)
    keys = {
        "side": ~pl.col("eligible") if by_side else pl.lit(False),
        "richness": -pl.col("likelihood").fill_null(0),
        "stop": pl.when(~_STOPPED).then(0).when("eligible").then(-1).otherwise(1),
    }
    count, order = pl.col("households"), [*keys, "turn"]
    percentile = ((count.cum_sum() - count / 2) / count.sum()).over(*keys, "group")
    ranked = (
        classes.group_by(RANKED_BY)
        .agg(count.sum())
        .with_columns(**keys)
        .sort("standing")
        .with_columns(turn="standing" if has_one_ranking(card) else percentile)
        .sort(order)
        .select(*RANKED_BY, rank=pl.struct(order).rle_id() + 1)
    )
    return classes.join(ranked, RANKED_BY, nulls_equal=True)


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
