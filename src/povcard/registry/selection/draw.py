"""Select the poorest households that a quota admits, with a lottery among ties."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.registry.selection.pool import Pool
from povcard.registry.selection.quota import QuotaRule
from povcard.registry.selection.ranks import (
    RANKED_BY,
    find_boundaries,
    rank_classes,
)
from povcard.registry.selection.record import AreaRecord
from povcard.scoring.ranking import has_one_ranking


def lottery_tickets(ids: pl.Series, seed: int) -> pl.Series:
    """Return the first 16 hex digits of the SHA-256 of "SEED:ID", which anyone can check."""
    texts = (f"{seed}:" + ids).cast(pl.Binary).to_list()
    digests = b"".join([sha256(text).digest() for text in texts])
    return pl.Series("ticket", np.frombuffer(digests, ">u8")[::4].astype(np.uint64))


class Draw:
    """The outcome of applying a rule to a pool: who is selected, and who won the lottery."""

    def __init__(self, pool: Pool, rule: QuotaRule, seed: int) -> None:
        self.pool, self.rule, self.seed = pool, rule, seed
        self._scale = pool.registry.card.scale
        self._classes = self._ranked_classes()
        amounts, self.unused_quotas = pool.areas.amounts(rule)
        self._present = dict(self._classes.group_by("area").agg(pl.col("cost").sum()).rows())
        self._places = {
            area: rule.places(amounts[area], self._present.get(area, 0)) for area in sorted(amounts)
        }
        self._boundaries = find_boundaries(self._classes, self._places)
        if pool.classes.binned:
            pool.split_bins(self._classes_near_margins())
            self._classes = self._ranked_classes()
            self._boundaries = find_boundaries(self._classes, self._places)
        self._check_stops()
        ranks = pl.repeat(None, pool.classes.table.height, dtype=pl.Int32, eager=True)
        ranked = self._classes.unique("class")
        self._rank_of = ranks.scatter(ranked["class"], ranked["rank"].cast(pl.Int32))
        self._margins = self._margin_of_each_area()
        found = [self._boundaries.get(area) for area in self._places]
        self._rooms = pl.Series([edge.room if edge else 0 for edge in found], dtype=pl.Int64)
        self._winners = self._draw_lottery()

    def _ranked_classes(self) -> pl.DataFrame:
        results = self.pool.classes.table.with_row_index("class")
        scored = results.filter(pl.col("problem").is_null()).select("class", *RANKED_BY)
        classes = self.pool.counts.join(scored, "class")
        self._check_rankable(classes)
        return rank_classes(classes, self.pool.registry.card)

    def _margin_of_each_area(self) -> pl.Series:
        found = (self._boundaries.get(area) for area in self._places)
        return pl.Series([edge.margin if edge else 0 for edge in found], dtype=pl.UInt32)

    def _classes_near_margins(self) -> pl.DataFrame:
        """Return each area's bins that could hold its last household in, or its first one out."""
        rank, margin = pl.col("rank"), pl.lit(self._margin_of_each_area()).gather(pl.col("area"))
        classes = self._classes.with_columns(margin=margin)
        last_in = rank.filter(rank < pl.col("margin")).max().over("area")
        near = classes.filter((rank == pl.col("margin")) | (rank == last_in))
        level = "rank" if has_one_ranking(self.pool.registry.card) else "likelihood"
        return classes.join(near, ["area", level], "semi", nulls_equal=True).select("area", "class")

    def selected(self) -> Iterator[pl.DataFrame]:
        """Yield the selected households in batches, in the registry's order."""
        won = np.zeros(self.pool.tally.households, bool)
        won[self._winners["row"].to_numpy()] = True
        # The quota decides who is listed, so the card's own `eligible` is left out.
        results = self.pool.classes.table.drop("group", "standing", "eligible", "problem").columns
        for start, rows in self.pool.rows():
            by_lottery = pl.Series("lottery", won[start : start + rows.height])
            chosen = by_lottery | (self._past_margin(rows) < 0)
            yield self.pool.output_rows(rows.filter(chosen), results).with_columns(
                by_lottery.filter(chosen)
            )

    def unscored(self) -> Iterator[pl.DataFrame]:
        """Yield the unscored households in batches; if there are none, one empty batch."""
        for _, rows in islice(self.pool.rows(), None if self.pool.tally.unscored else 1):
            is_unscored = self._rank_of.gather(rows["class"]).is_null()
            yield self.pool.output_rows(rows.filter(is_unscored), ["problem"])

    def _past_margin(self, rows: pl.DataFrame) -> pl.Series:
        """Return each household's rank less its area's margin, or null if it is unscored."""
        rank = self._rank_of.gather(rows["class"])
        margins = self._margins.cast(pl.Int32)
        return rank - (margins.gather(rows["area"]) if self.rule.by else margins[0])

    def area_records(self) -> list[AreaRecord]:
        """Return what happened in each area, in the order of their names."""
        rank, margin = pl.col("rank"), pl.col("margin")
        households, cost = pl.col("households"), pl.col("cost")
        won = self._winners.group_by("area").agg(
            won=pl.len(), won_cost=cost.sum(), ticket=pl.col("ticket").max()
        )
        classes = self._classes.with_columns(margin=self._margins.gather(self._classes["area"]))
        classes = classes.join(won, "area", how="left")
        taken = (rank < margin) | ((rank == margin) & pl.col("won").is_not_null())
        last = rank == rank.filter(taken).max()
        table = classes.group_by("area").agg(
            scored=households.sum(),
            selected=households.filter(rank < margin).sum() + pl.first("won").fill_null(0),
            filled=cost.filter(rank < margin).sum() + pl.first("won_cost").fill_null(0),
            tied=households.filter(taken & (rank == margin)).sum(),
            drawn=pl.first("won").fill_null(0),
            last_ticket=pl.first("ticket"),
            last_likelihood=pl.col("likelihood").filter(last).min(),
            last_score=pl.when(pl.col("group").n_unique() == 1).then(
                pl.col("score").filter(last).max()
            ),
        )
        figures = table.rows_by_key("area", named=True, unique=True)
        records = [self._record(area, figures.get(area, {})) for area in self._places]
        return sorted(
            records, key=lambda record: (len(name := record.area or "") * name.isdigit(), name)
        )

    def _record(self, area: int, figures: dict[str, Any]) -> AreaRecord:
        if figures.get("last_ticket") is not None:
            figures["last_ticket"] = f"{figures['last_ticket']:016x}"
        scale = self._scale
        if scale.predicts and figures.get("last_score") is not None:
            figures["last_predicted"] = scale.limit_at(figures["last_score"])
        name = self.pool.areas.name(area) if self.rule.by else None
        return AreaRecord(name, self._places[area], **figures)

    def _draw_lottery(self) -> pl.DataFrame:
        """Return the winners: the lowest tickets, until one does not fit in the room left."""
        entries = []
        for start, rows in self.pool.rows():
            places = (self._past_margin(rows) == 0).arg_true()
            tied = rows[places].with_columns(row=places + start)
            drawn = lottery_tickets(self.pool.id_text(tied), self.seed)
            entries.append(tied.select("row", "area", "cost", drawn))
        order = pl.concat(entries).sort("ticket")
        taken = pl.col("cost").cast(pl.Int64).cum_sum().over("area")
        return order.filter(taken <= self._rooms.gather(order["area"]))

    def _check_rankable(self, scored: pl.DataFrame) -> None:
        pool = self.pool
        card, source = pool.registry.card, pool.registry.source
        if scored.is_empty():
            reasons = [
                Note("registry.problem_count", households=each.households, problem=each.note)
                for each in pool.tally.reasons()
            ]
            counts = {"unscored": pool.tally.unscored, "reasons": reasons}
            raise InputError("registry.none_scored", file=source.name, **counts)
        if card.by and not (card.lines or card.predicts):
            groups = scored.group_by("area").agg(pl.col("group").n_unique())["group"]
            if (groups > 1).any():
                raise InputError("registry.groups_not_comparable", column=card.by.column)

    def _check_stops(self) -> None:
        """Refuse to reverse a stop, which tells only a household's side of the cut-off."""
        areas = [
            area
            for area, edge in self._boundaries.items()
            if self._places[area] < edge.min_places
            or (edge.max_places is not None and self._places[area] > edge.max_places)
        ]
        if not areas:
            return
        area = min(areas, key=self.pool.areas.name) if self.rule.by else 0
        is_short = self._places[area] < self._boundaries[area].min_places
        effect = Note(
            "registry.leaves_out_eligible" if is_short else "registry.takes_in_not_eligible",
            places=self.rule.in_units(self._places[area]),
        )
        parts = {"effect": effect, "remedy": self._safe_quotas(area)}
        if not self.rule.by:
            raise InputError("registry.reverses_stops", **parts)
        name = self.pool.areas.name(area)
        raise InputError("registry.reverses_stops_in_areas", count=len(areas), area=name, **parts)

    def _safe_quotas(self, area: int) -> Note:
        """Describe the quotas that reverse no stop. As shares, they are rounded inwards."""
        edge, present = self._boundaries[area], self._present[area]
        low, high = edge.min_places, present if edge.max_places is None else edge.max_places
        start, end = -(-low * 10**4 // present) / 10**4, high * 10**4 // present / 10**4
        shares = Note("registry.share_range", low=start, high=end) if start <= end else None
        limit = self.rule.in_units(high)
        return Note("registry.quotas_that_keep_stops", low=low, high=limit, shares=shares)
