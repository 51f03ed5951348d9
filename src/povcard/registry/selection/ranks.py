"""The order of households, and where a quota cuts it.

All but the lottery is decided on the small table of classes.
"""

from dataclasses import dataclass

import polars as pl

RANKED_BY = ("sheet", "score", "likelihood", "eligible")
_STOPPED = pl.col("score").is_null()


def ranks(classes: pl.DataFrame, has_stops: bool) -> pl.DataFrame:
    """Each class's rank, from 1 for the poorest. Classes of one rank are tied.

    Likelihood comes first. Scores compare only within a group, so at one likelihood the groups
    take turns: each class stands at its middle household's percentile in its own group.
    """
    # A stop rule says on which side of the cut-off a household is, and little more.
    side = ~pl.col("eligible") if has_stops else pl.lit(False)
    level = ["side", "likelihood", "stop", "sheet"]
    count = pl.col("households")
    order = ["side", "richness", "stop", "turn"]
    return (
        classes.group_by(RANKED_BY)
        .agg(count.sum())
        .with_columns(
            side=side,
            richness=-pl.col("likelihood").fill_null(0),
            stop=pl.when(~_STOPPED).then(0).when("eligible").then(-1).otherwise(1),
        )
        .sort("score")
        .with_columns(turn=((count.cum_sum() - count / 2) / count.sum()).over(level))
        .sort(order)
        .select(*RANKED_BY, rank=pl.struct(order).rle_id() + 1)
    )


@dataclass(frozen=True)
class Cut:
    """Ranks under `margin` are in. Those at it draw lots for `room` places."""

    margin: int
    room: int
    least: int
    """The fewest places that admit all who stopped as eligible."""
    most: int | None
    """The most places that admit none who stopped as not eligible; None if there are none."""


def cuts(ranked: pl.DataFrame, places: dict[int, int]) -> dict[int, Cut]:
    """Where each area's places run out."""
    cost, through = pl.col("cost"), pl.col("through")
    quotas = pl.DataFrame(
        {"area": list(places), "places": [min(each, 2**62) for each in places.values()]},
        schema={"area": pl.UInt32, "places": pl.Int64},
    )
    fits = through <= pl.col("places")
    table = (
        ranked.group_by("area", "rank")
        .agg(
            cost.sum(),
            stopped_in=(_STOPPED & pl.col("eligible")).any(),
            stopped_out=(_STOPPED & ~pl.col("eligible")).any(),
        )
        .sort("rank")
        .with_columns(through=cost.cum_sum().over("area"))
        .join(quotas, "area")
        .group_by("area")
        .agg(
            margin=pl.col("rank").filter(~fits).min().fill_null(pl.col("rank").max() + 1),
            room=pl.col("places").first() - cost.filter(fits).sum(),
            least=through.filter("stopped_in").max().fill_null(0),
            most=(through - cost).filter("stopped_out").min(),
        )
    )
    return {area: Cut(*figures) for area, *figures in table.iter_rows()}
