"""The poorest households that a quota admits, with a lottery among ties."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from povcard.core.errors import InputError, counted
from povcard.registry.selection.pool import Pool
from povcard.registry.selection.ranks import RANKED_BY, cuts, ranks
from povcard.registry.selection.record import AreaRecord
from povcard.registry.selection.rule import Rule
from povcard.registry.tally import reason_lines


def tickets(ids: pl.Series, seed: int) -> pl.Series:
    """The first 16 hex digits of the SHA-256 of "SEED:ID". Anyone can check a draw."""
    texts = (f"{seed}:" + ids).cast(pl.Binary).to_list()
    digests = b"".join([sha256(text).digest() for text in texts])
    return pl.Series("ticket", np.frombuffer(digests, ">u8")[::4].astype(np.uint64))


def _span(least: int, most: int | None, present: int, unit: str) -> str:
    """The quotas that reverse no stop. As shares they are rounded inwards."""
    most = present if most is None else most
    low, high = -(-least * 10**4 // present) / 10**4, most * 10**4 // present / 10**4
    shares = f" (a share of {low:g} to {high:g})" if low <= high else ""
    return f"{least:,} to {most:,} {unit}{shares}"


class Draw:
    """Who is on the list."""

    def __init__(self, pool: Pool, rule: Rule, seed: int) -> None:
        self._pool, self._rule = pool, rule
        results = pool.classes.table.with_row_index("class")
        scored = pool.counts.join(results.filter(pl.col("problem").is_null()), "class")
        self._check_rankable(scored)
        ranked = ranks(scored, pool.registry.card.has_stops)
        self._classes = scored.join(ranked, RANKED_BY, nulls_equal=True)
        self._rank_of = results.select("class").join(
            self._classes.select("class", "rank").unique(), "class", "left", maintain_order="left"
        )["rank"]
        amounts, self.unused_quotas = pool.areas.amounts(rule)
        self._present = dict(self._classes.group_by("area").agg(pl.col("cost").sum()).rows())
        self._places = {
            area: rule.places(amounts[area], self._present.get(area, 0)) for area in sorted(amounts)
        }
        self._cuts = cuts(self._classes, self._places)
        self._check_stops()
        found = [self._cuts.get(area) for area in self._places]
        self._margins = pl.Series([cut.margin if cut else 0 for cut in found], dtype=pl.UInt32)
        self._rooms = pl.Series([cut.room if cut else 0 for cut in found], dtype=pl.Int64)
        self._winners = self._lottery(seed)

    def selected(self) -> Iterator[pl.DataFrame]:
        """In the registry's order."""
        won = np.zeros(self._pool.tally.households, bool)
        won[self._winners["row"].to_numpy()] = True
        # Whether the card's own cut-off admits a household is beside the point on a list.
        results = self._pool.classes.table.drop("sheet", "eligible", "problem").columns
        for start, rows in self._pool.rows():
            lucky = pl.Series("lottery", won[start : start + rows.height])
            chosen = lucky | (self._past_margin(rows) < 0)
            yield self._pool.shown(rows.filter(chosen), results).with_columns(lucky.filter(chosen))

    def unscored(self) -> Iterator[pl.DataFrame]:
        for _, rows in islice(self._pool.rows(), None if self._pool.tally.unscored else 1):
            apart = self._rank_of.gather(rows["class"]).is_null()
            yield self._pool.shown(rows.filter(apart), ["problem"])

    def _past_margin(self, rows: pl.DataFrame) -> pl.Series:
        """Each household's rank less its area's margin; null for the unscored."""
        rank = self._rank_of.cast(pl.Int32).gather(rows["class"])
        margins = self._margins.cast(pl.Int32)
        return rank - (margins.gather(rows["area"]) if self._rule.by else margins[0])

    def records(self) -> list[AreaRecord]:
        """What happened in each area, in the order of their names."""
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
            last_score=pl.when(pl.col("sheet").n_unique() == 1).then(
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
        name = self._pool.areas.name(area) if self._rule.by else None
        return AreaRecord(name, self._places[area], **figures)

    def _lottery(self, seed: int) -> pl.DataFrame:
        """The winners: lowest tickets first, until one does not fit in the room that is left."""
        entries = []
        for start, rows in self._pool.rows():
            places = (self._past_margin(rows) == 0).arg_true()
            tied = rows[places].with_columns(row=places + start)
            drawn = tickets(self._pool.id_text(tied), seed)
            entries.append(tied.select("row", "area", "cost", drawn))
        order = pl.concat(entries).sort("ticket")
        taken = pl.col("cost").cast(pl.Int64).cum_sum().over("area")
        return order.filter(taken <= self._rooms.gather(order["area"]))

    def _check_rankable(self, scored: pl.DataFrame) -> None:
        pool = self._pool
        card, source = pool.registry.card, pool.registry.source
        if scored.is_empty():
            raise InputError(
                f"{source.name}: no household could be scored, so none can be selected.\n"
                + "\n".join(reason_lines(pool.tally.reasons))
            )
        mixed = scored.group_by("area").agg(pl.col("sheet").n_unique())["sheet"] > 1
        if card.by and not card.lines and mixed.any():
            raise InputError(
                "The card has no look-up, and its groups' scores cannot be compared. Give each "
                f"group a quota of its own, with --by {card.by.column}."
            )

    def _check_stops(self) -> None:
        """A household that stopped early is known only to be on one side of the cut-off."""
        reversed_in = [
            area
            for area, cut in self._cuts.items()
            if self._places[area] < cut.least
            or (cut.most is not None and self._places[area] > cut.most)
        ]
        if not reversed_in:
            return
        area = min(reversed_in, key=self._pool.areas.name) if self._rule.by else 0
        cut, places, unit = self._cuts[area], self._places[area], self._rule.unit
        where = ""
        if self._rule.by:
            where = (
                f" in {counted(len(reversed_in), 'area')}, such as {self._pool.areas.name(area)!r}"
            )
        fault = (
            "leave out households whose interviews stopped as eligible"
            if places < cut.least
            else "take in households whose interviews stopped as not eligible"
        )
        span = _span(cut.least, cut.most, self._present[area], unit)
        raise InputError(
            f"This quota would reverse stop decisions{where}: room for {places:,} {unit} would "
            f"{fault}, and their other answers were not used. Choose a quota of {span}; "
            "or, if the file has every answer, add --ignore-stops; or make stop rules for the new "
            "share with povcard cutoff, and finish the interviews that are then unscored."
        )
