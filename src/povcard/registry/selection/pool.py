"""Score a registry in one pass, keeping counts in memory and the rows on disk."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256
from typing import IO

import numpy as np
import polars as pl

from povcard.card.values import Range
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.expressions.tree import NamedNode, NumberOf
from povcard.io.ids import check_digits, code_text, fold_ids
from povcard.registry.registry import Chunk, Registry
from povcard.registry.selection.areas import AreaIndex
from povcard.registry.selection.classes import ResultClasses
from povcard.registry.selection.spill import SpilledFrames, SpilledHashes
from povcard.registry.tally import Tally
from povcard.scoring.problems import Problem, ProblemReason
from povcard.scoring.question_rules import within
from povcard.scoring.scorer import Matcher

_SIZE = NumberOf("size")
_MAX_SUSPECTS = 100  # repeated hashes of each part whose ids are compared
_CHUNK_BATCHES = 2  # Counting a chunk has a large fixed cost, so each holds two batches.


class Pool:
    """The households from which a list is drawn, each with its class, its area and its cost.

    A household's cost is the places that it takes: its size, or else 1. `size` and `by` are the
    headers of sizes and areas, and `scratch` is two files: for the rows, and for hashes of ids.
    """

    def __init__(
        self, registry: Registry, size: str | None, by: str | None, *scratch: IO[bytes]
    ) -> None:
        self.registry, self._size, self._by = registry, size, by
        self.ids = registry.require_ids()
        self.areas = AreaIndex(registry.source.value_labels.get(by or "", {}))
        self.classes = ResultClasses(registry.card)
        self.tally = Tally(registry, size, by)
        self.counts = pl.DataFrame()  # the households and the cost of each area and class
        self.digest = sha256()  # a hash of the cells read, if they come from no file
        self._max_size = min(registry.card.survey.size_limit, 2**16 - 1)
        sizes = Range(least=1, most=self._max_size, whole=True)
        self._costs = Matcher(NamedNode("cost", "whole", within(_SIZE, sizes, _SIZE)))
        self._spill, self._hashes = SpilledFrames(scratch[0]), SpilledHashes(scratch[1])
        self._moved: dict[int, tuple[pl.Series, pl.Series]] = {}  # by batch: rows, and new classes
        self._last_id: pl.DataFrame | None = pl.DataFrame()  # None once the ids are out of order
        with ThreadPoolExecutor(1) as disk:  # It writes one batch while the next is counted.
            stored = disk.submit(lambda: None)
            for chunk in registry.chunks(
                [by] if by else [], [size] if size else [], _CHUNK_BATCHES
            ):
                if chunk.cells.height:
                    ids, rows = self._add_chunk(chunk)
                    stored.result()
                    stored = disk.submit(self._store, ids, rows)
            stored.result()
        if self._last_id is None:
            self._check_repeats()

    def rows(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """Yield the batches, with `class`, `area` and `cost`, and the position of each."""
        start = 0
        for rows in self._spill:
            if moved := self._moved.get(start):
                rows = rows.with_columns(rows["class"].scatter(*moved))
            yield start, _with_defaults(rows)
            start += rows.height

    def split_bins(self, bins: pl.DataFrame) -> None:
        """Move the households of these bins, given by `area` and `class`, to their own scores."""
        pair = pl.col("area").cast(pl.UInt64) * 2**32 + pl.col("class")
        in_bins = pair.is_in(bins.select(pair).to_series().implode())
        self.counts = self.counts.filter(~in_bins)
        for start, rows in self.rows():
            if len(places := rows.select(in_bins).to_series().arg_true()):
                found = self._results(rows[places], self.classes.table.columns)
                classes = pl.Series("class", self.classes.encode(found, exact=True))
                self._moved[start] = places, classes
                self._count(rows[places].with_columns(classes))

    def _results(self, rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
        own = [rows[name] for name in self.classes.binned if name in names]
        return self.classes.table[names][rows["class"]].with_columns(own)

    def output_rows(self, rows: pl.DataFrame, results: list[str]) -> pl.DataFrame:
        """Return the ids, the named results and the kept columns of these rows."""
        ids, kept = (
            [rows[_user_column(name)].alias(name) for name in names]
            for names in (self.ids, self.registry.kept)
        )
        return pl.DataFrame([*ids, *self._results(rows, results), *kept])

    def id_text(self, rows: pl.DataFrame) -> pl.Series:
        """Return the ids as the lottery hashes them, with tabs between their parts."""
        parts = [code_text(rows[_user_column(name)]) for name in self.ids]
        return pl.select(pl.concat_str(parts, separator="\t")).to_series()

    def _add_chunk(self, chunk: Chunk) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Check and count a chunk. Return its comparable ids, and the rows to store."""
        if self.registry.source.path is None:
            self.digest.update(chunk.cells.write_ndjson().encode())
        own = [*self.ids, *self.registry.kept]
        rows = pl.DataFrame([chunk.scored[name].alias(_user_column(name)) for name in own])
        source = self.registry.source
        for name in self.ids:
            check_digits(
                chunk.scored[name], source.name, lambda at: source.row_name(chunk.start + at)
            )
        if chunk.rejected is not None:
            rows = rows.with_columns(rejected=chunk.rejected)
        ids = self._comparable_ids(rows)
        self._check_blanks(ids, chunk.start, rows)
        rows = rows.hstack(list(self._areas_and_costs(chunk)))
        chunk = self._mark_unplaceable(chunk, rows)
        results = [chunk.scored[output.name] for output in self.registry.scorer.rules.outputs]
        group = pl.lit(0 if chunk.groups is None else chunk.groups).cast(pl.UInt8)
        classes = self.classes.encode(pl.DataFrame(results).with_columns(group=group))
        rows = rows.hstack([pl.Series("class", classes), *chunk.scored.select(self.classes.binned)])
        self.tally.add(chunk)
        self._count(rows)
        return ids, rows

    def _store(self, ids: pl.DataFrame, rows: pl.DataFrame) -> None:
        if not self._ids_still_sorted(ids):
            self._hashes.add(_hash(ids))
        self._spill.add(rows)

    def _ids_still_sorted(self, ids: pl.DataFrame) -> bool:
        """Return whether ids have only risen, and so cannot repeat. If not, hash earlier ones."""
        if self._last_id is None:
            return False
        run = pl.concat([self._last_id, ids], how="diagonal_relaxed").to_series()
        if ids.width == 1 and (run[1:] > run[:-1]).all():
            self._last_id = ids.tail(1)
            return True
        self._last_id = None
        for rows in self._spill:
            self._hashes.add(_hash(self._comparable_ids(rows)))
        return False

    def _areas_and_costs(self, chunk: Chunk) -> Iterator[pl.Series]:
        if self._by:
            yield self.areas.encode(chunk.cells[self._by]).alias("area")
        if self._size:
            sizes = chunk.cells[self._size].alias("size")
            if not (sizes.dtype.is_integer() and _are_sizes(sizes, self._max_size)):
                sizes = self._costs.match(sizes.to_frame())
            yield sizes.alias("cost").cast(pl.UInt16)

    def _mark_unplaceable(self, chunk: Chunk, rows: pl.DataFrame) -> Chunk:
        """Give a problem to each household that lacks the area or the size that the rule needs."""
        needed = {
            "area": Problem(self._by or "", ProblemReason.BLANK),
            "cost": Problem(self._size or "", ProblemReason.INVALID_SIZE),
        }
        problems = chunk.scored["problem"]
        for name, problem in needed.items():
            if name in rows and rows[name].has_nulls():
                problems = problems.set(rows[name].is_null() & problems.is_null(), problem.text)
        return replace(chunk, scored=chunk.scored.with_columns(problems))

    def _count(self, rows: pl.DataFrame) -> None:
        if self._by:
            sums = {"households": pl.len(), "cost": pl.col("cost").sum()}
            counts = _with_defaults(rows).group_by("area", "class").agg(**sums)
        else:
            classes = rows["class"].to_numpy().astype(np.intp)
            costs = rows["cost"].fill_null(0).to_numpy() if self._size else None
            tallies = {"households": np.bincount(classes), "cost": np.bincount(classes, costs)}
            counts = pl.DataFrame(tallies).with_row_index("class").filter(pl.col("households") > 0)
        counts = counts.cast({"households": pl.Int64, "cost": pl.Int64})
        both = pl.concat([self.counts, _with_defaults(counts)], how="diagonal")
        self.counts = both.group_by("area", "class").sum()

    def _comparable_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return normalised ids, except of rejected submissions, whose ids may come again."""
        rows = rows.filter(~pl.col("rejected")) if "rejected" in rows else rows
        ids = (rows[_user_column(name)].alias(name) for name in self.ids)
        return pl.DataFrame(
            [each if each.dtype.is_numeric() else fold_ids(code_text(each)) for each in ids]
        )

    def _check_blanks(self, ids: pl.DataFrame, start: int, batch: pl.DataFrame) -> None:
        for part in ids:
            if part.has_nulls():
                source, rows = self.registry.source, _positions(batch, part.is_null())
                first = [source.row_name(start + row) for row in rows.head(3)]
                where = {"file": source.name, "column": part.name, "rows": first}
                raise InputError("registry.blank_ids", count=len(rows), **where)

    def _check_repeats(self) -> None:
        count, suspects = 0, []
        for repeated in self._hashes.repeated():
            count += len(repeated)
            suspects += np.unique(repeated)[:_MAX_SUSPECTS].tolist()
        if not count:
            return
        # Two ids may share a hash, so the ids themselves are compared.
        rows = pl.concat(self._rows_hashed_to(pl.Series(suspects, dtype=pl.UInt64))).sort("row")
        groups = rows.group_by(alike=fold_ids(rows["id"]), maintain_order=True).agg(
            pl.col("id").first(), pl.col("row").head(3)
        )
        repeats = groups.filter(pl.col("row").list.len() > 1).drop("alike").head(3).rows()
        if repeats:
            source, shown = self.registry.source, []
            for id, places in repeats:
                text, names = id[:60].replace("\t", ", "), list(map(source.row_name, places))
                shown.append(Note("registry.id_in_rows", id=text, rows=names))
            where = {"file": source.name, "columns": self.ids, "repeats": shown}
            raise InputError("registry.repeated_ids", count=count, **where)

    def _rows_hashed_to(self, hashes: pl.Series) -> Iterator[pl.DataFrame]:
        for start, rows in self.rows():
            places = _positions(rows, _hash(self._comparable_ids(rows)).is_in(hashes.implode()))
            yield pl.DataFrame({"row": places + start, "id": self.id_text(rows[places])})


def _positions(rows: pl.DataFrame, marked: pl.Series) -> pl.Series:
    """Return where in a batch the marked ones of its comparable ids stand."""
    found = marked.arg_true()
    return (~rows["rejected"]).arg_true()[found] if "rejected" in rows else found


def _are_sizes(numbers: pl.Series, max_size: int) -> bool:
    known = numbers.drop_nulls().to_numpy()
    return bool(known.min(initial=1) >= 1 and known.max(initial=1) <= max_size)


def _hash(ids: pl.DataFrame) -> pl.Series:
    """Hash ids to find repeats. Unlike a lottery ticket, the hash may differ between runs."""
    return ids.to_series().hash() if ids.width == 1 else ids.hash_rows()


def _user_column(name: str) -> str:
    """Name a user's column in the stored rows, so that it cannot clash with `area` or `class`."""
    return f"own {name}"


def _with_defaults(rows: pl.DataFrame) -> pl.DataFrame:
    """Add area 0 if there are no areas, and a cost of 1 if there are no sizes."""
    defaults = {"area": pl.lit(0, pl.UInt32), "cost": pl.lit(1, pl.UInt16)}
    return rows.with_columns(**{name: each for name, each in defaults.items() if name not in rows})
