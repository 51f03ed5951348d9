"""One pass over a registry, which leaves what a selection needs: counts, and rows on disk."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256
from typing import IO

import numpy as np
import polars as pl

from povcard.card.question import Range
from povcard.core.errors import InputError, counted
from povcard.expressions.tree import NamedNode, NumberOf
from povcard.io.ids import check_digits, code_text, fold_ids
from povcard.registry.registry import Chunk, Registry
from povcard.registry.selection.areas import Areas
from povcard.registry.selection.classes import Classes
from povcard.registry.selection.spill import Hashes, Spill
from povcard.registry.tally import Tally
from povcard.scoring.rules import within
from povcard.scoring.scorer import Matcher

_SIZE = NumberOf("size")
_SUSPECTS = 100
_BATCHES = 2  # in a chunk, since counting one has a large fixed cost


class Pool:
    def __init__(
        self, registry: Registry, size: str | None, by: str | None, *scratch: IO[bytes]
    ) -> None:
        self.registry, self._size, self._by = registry, size, by
        self.ids = registry.require_ids("a selection")
        self.areas = Areas(registry.source.value_labels.get(by or "", {}))
        self.classes = Classes()
        self.tally = Tally(registry, {size: size} if size else None)
        self.counts = pl.DataFrame()
        """The households of each area and class, and the places that they would take."""
        self.digest = sha256()
        """Of the cells read, where they come from no file."""
        self._most_size = min(registry.card.survey.size_limit, 2**16 - 1)
        sizes = Range(least=1, most=self._most_size, whole=True)
        self._costs = Matcher(NamedNode("cost", "whole", within(_SIZE, sizes, _SIZE)))
        self._spill, self._hashes = Spill(scratch[0]), Hashes(scratch[1])
        self._last_id: pl.DataFrame | None = pl.DataFrame()
        with ThreadPoolExecutor(1) as disk:  # Writes one batch while the next is counted.
            stored = disk.submit(lambda: None)
            for chunk in registry.chunks([by] if by else [], [size] if size else [], _BATCHES):
                if chunk.cells.height:
                    ids, rows = self._counted(chunk)
                    stored.result()
                    stored = disk.submit(self._store, ids, rows)
            stored.result()
        if self._last_id is None:
            self._check_repeats()

    def rows(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """Batches with `class`, `area` and `cost`, each after the position of its first row."""
        start = 0
        for rows in self._spill:
            yield start, _completed(rows)
            start += rows.height

    def shown(self, rows: pl.DataFrame, results: list[str]) -> pl.DataFrame:
        """The ids, these results and the kept columns."""
        ids, kept = (
            [rows[_own(name)].alias(name) for name in names]
            for names in (self.ids, self.registry.kept)
        )
        return pl.DataFrame([*ids, *self.classes.table[results][rows["class"]], *kept])

    def id_text(self, rows: pl.DataFrame) -> pl.Series:
        parts = [code_text(rows[_own(name)]) for name in self.ids]
        return pl.select(pl.concat_str(parts, separator="\t")).to_series()

    def _counted(self, chunk: Chunk) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Gives the ids as they compare, and the rows to keep."""
        if self.registry.source.path is None:
            self.digest.update(chunk.cells.write_ndjson().encode())
        own = [*self.ids, *self.registry.kept]
        rows = pl.DataFrame([chunk.scored[name].alias(_own(name)) for name in own])
        source = self.registry.source
        for name in self.ids:
            check_digits(
                chunk.scored[name], source.name, lambda at: source.row_name(chunk.start + at)
            )
        if chunk.rejected is not None:
            rows = rows.with_columns(rejected=chunk.rejected)
        ids = self._comparable_ids(rows)
        self._check_blanks(ids, chunk.start, rows)
        rows = rows.hstack(list(self._standing(chunk)))
        chunk = self._with_faults(chunk, rows)
        results = [chunk.scored[output.name] for output in self.registry.scorer.rules.outputs]
        sheet = pl.lit(0 if chunk.sheets is None else chunk.sheets).cast(pl.UInt8)
        classes = self.classes.number(pl.DataFrame(results).with_columns(sheet=sheet))
        rows = rows.hstack([pl.Series("class", classes)])
        self.tally.add(chunk)
        self._count(rows)
        return ids, rows

    def _store(self, ids: pl.DataFrame, rows: pl.DataFrame) -> None:
        if not self._still_rising(ids):
            self._hashes.add(_hash(ids))
        self._spill.add(rows)

    def _still_rising(self, ids: pl.DataFrame) -> bool:
        """Ids in order cannot repeat, so they are hashed only once that order breaks."""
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

    def _standing(self, chunk: Chunk) -> Iterator[pl.Series]:
        if self._by:
            yield self.areas.number(chunk.cells[self._by]).alias("area")
        if self._size:
            sizes = chunk.cells[self._size].alias("size")
            if not (sizes.dtype.is_integer() and _are_sizes(sizes, self._most_size)):
                sizes = self._costs.match(sizes.to_frame())
            yield sizes.alias("cost").cast(pl.UInt16)

    def _with_faults(self, chunk: Chunk, rows: pl.DataFrame) -> Chunk:
        """A household with no area or no size has no place in a quota."""
        faults = {"area": f"{self._by}: blank", "cost": f"{self._size}: not a household size"}
        problems = chunk.scored["problem"]
        for name, fault in faults.items():
            if name in rows and rows[name].has_nulls():
                problems = problems.set(rows[name].is_null() & problems.is_null(), fault)
        return replace(chunk, scored=chunk.scored.with_columns(problems))

    def _count(self, rows: pl.DataFrame) -> None:
        if self._by:
            sums = {"households": pl.len(), "cost": pl.col("cost").sum()}
            counts = _completed(rows).group_by("area", "class").agg(**sums)
        else:
            classes = rows["class"].to_numpy().astype(np.intp)
            costs = rows["cost"].fill_null(0).to_numpy() if self._size else None
            tallies = {"households": np.bincount(classes), "cost": np.bincount(classes, costs)}
            counts = pl.DataFrame(tallies).with_row_index("class").filter(pl.col("households") > 0)
        counts = counts.cast({"households": pl.Int64, "cost": pl.Int64})
        both = pl.concat([self.counts, _completed(counts)], how="diagonal")
        self.counts = both.group_by("area", "class").sum()

    def _comparable_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Leave out rejected submissions, since the interview that replaces one has its id."""
        rows = rows.filter(~pl.col("rejected")) if "rejected" in rows else rows
        ids = (rows[_own(name)].alias(name) for name in self.ids)
        return pl.DataFrame(
            [each if each.dtype.is_numeric() else fold_ids(code_text(each)) for each in ids]
        )

    def _check_blanks(self, ids: pl.DataFrame, start: int, batch: pl.DataFrame) -> None:
        for part in ids:
            if part.has_nulls():
                source, rows = self.registry.source, _positions(batch, part.is_null())
                places = ", ".join(source.row_name(start + row) for row in rows.head(3))
                raise InputError(
                    f"{source.name}: the id {part.name!r} is blank in at least "
                    f"{counted(len(rows), 'row')} ({places}). Give each household an id."
                )

    def _check_repeats(self) -> None:
        count, suspects = 0, []
        for repeated in self._hashes.repeated():
            count += len(repeated)
            suspects += np.unique(repeated)[:_SUSPECTS].tolist()
        if not count:
            return
        # Two ids may share a hash, so the ids themselves have the last word.
        rows = pl.concat(self._rows_hashed_to(pl.Series(suspects, dtype=pl.UInt64))).sort("row")
        groups = rows.group_by(alike=fold_ids(rows["id"]), maintain_order=True).agg(
            pl.col("id").first(), pl.col("row").head(3)
        )
        repeats = groups.filter(pl.col("row").list.len() > 1).drop("alike").head(3).rows()
        if repeats:
            source = self.registry.source
            shown = "; ".join(
                f"{id[:60].replace(chr(9), ', ')!r} ({', '.join(map(source.row_name, places))})"
                for id, places in repeats
            )
            raise InputError(
                f"{source.name}: an earlier {' and '.join(map(repr, self.ids))} comes again in "
                f"{counted(count, 'row')}, such as {shown}. Capitals and invisible characters do "
                "not tell ids apart. A household could be paid twice: keep "
                "one row for each, or name all the id's columns with --id."
            )

    def _rows_hashed_to(self, hashes: pl.Series) -> Iterator[pl.DataFrame]:
        for start, rows in self.rows():
            places = _positions(rows, _hash(self._comparable_ids(rows)).is_in(hashes.implode()))
            yield pl.DataFrame({"row": places + start, "id": self.id_text(rows[places])})


def _positions(rows: pl.DataFrame, marked: pl.Series) -> pl.Series:
    """Return where in a batch the marked ones of its comparable ids stand."""
    found = marked.arg_true()
    return (~rows["rejected"]).arg_true()[found] if "rejected" in rows else found


def _are_sizes(numbers: pl.Series, most: int) -> bool:
    known = numbers.drop_nulls().to_numpy()
    return bool(known.min(initial=1) >= 1 and known.max(initial=1) <= most)


def _hash(ids: pl.DataFrame) -> pl.Series:
    """Good only within one run: the lottery needs a hash that never changes."""
    return ids.to_series().hash() if ids.width == 1 else ids.hash_rows()


def _own(name: str) -> str:
    """Where the user's column is kept, so that their `area` or `class` is not ours."""
    return f"own {name}"


def _completed(rows: pl.DataFrame) -> pl.DataFrame:
    """Without areas there is one, and without sizes a household takes one place."""
    usual = {"area": pl.lit(0, pl.UInt32), "cost": pl.lit(1, pl.UInt16)}
    return rows.with_columns(**{name: each for name, each in usual.items() if name not in rows})
