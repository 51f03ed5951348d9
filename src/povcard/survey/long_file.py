"""A file with a row for each member or item, joined to its households."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from povcard.card.formula import Formula
from povcard.card.question import Sources
from povcard.core.messages import Note
from povcard.io.cells import MISSING, Scalar, is_blank
from povcard.io.sources import Source
from povcard.scoring.deriving import derive
from povcard.scoring.headers import find_column
from povcard.scoring.matching import ValueLabels

# A server fills these columns even in a row where nothing was entered. The set differs from
# `io.servers.server_columns`: it has the ids of rosters, and lacks `start`, `end` and the like.
_BOOKKEEPING = re.compile(r"_.*|(parent_)?key|set-of-.*|interview__.*|.*__id", re.IGNORECASE)
_COLUMNS_AT_ONCE = 8


@dataclass(frozen=True)
class Aggregate:
    """One COUNT, SUM, AVG, MIN or MAX, with the condition for the rows that it includes."""

    function: Callable[[pl.Expr], pl.Expr]
    value: Formula
    condition: Formula
    is_count: bool  # COUNT(x) asks how many members have an x, so a blank is no gap.


@dataclass(eq=False)
class LongFile:
    """A file of members or items, with the household that each row belongs to."""

    source: Source
    ids: pl.Series  # Each row's household, or null for a row that is left out.
    households: pl.Series  # The ids in the households' own file.
    _read: dict[str, pl.Series] = field(default_factory=dict)

    def read(self, names: Sequence[str]) -> tuple[pl.DataFrame, dict[str, ValueLabels]]:
        """Return the columns under these names, and their value labels."""
        headers = {name: find_column(name, self.source.columns) or "" for name in names}
        if fresh := [each for each in headers.values() if each not in self._read]:
            self._read.update(self.source.read(fresh, fresh).to_dict())
        columns = {name: self._read[each] for name, each in headers.items()}
        labels = self.source.value_labels
        return (
            pl.DataFrame({"": self.ids} | columns),
            {name: labels.get(each, {}) for name, each in headers.items()},
        )

    def leave_out_empty_rows(self, id_names: Sequence[str]) -> Iterator[Note]:
        """Leave out and note the rows that hold only ids, as a repeat opened by mistake does."""
        own = {find_column(name, self.source.columns) for name in id_names}
        data = [e for e in self.source.columns if e not in own and not _BOOKKEEPING.fullmatch(e)]
        empty = pl.repeat(bool(data), len(self.ids), eager=True)
        for start in range(0, len(data), _COLUMNS_AT_ONCE):
            if empty.any():
                part = self.source.read(data[start : start + _COLUMNS_AT_ONCE])
                blank = (is_blank(pl.lit(column), column.dtype) for column in part)
                empty &= pl.select(pl.all_horizontal(blank)).to_series()
        if count := int(empty.sum()):
            self.ids = self.ids.set(empty, None)
            row = self.source.row_name(empty.arg_true()[0])
            yield Note("survey.rows_with_only_ids", file=self.source.name, count=count, row=row)

    def contributions(
        self, aggregate: Aggregate, sources: Sources, missing_codes: tuple[Scalar, ...]
    ) -> pl.DataFrame:
        """Return each member's contribution to an aggregate.

        `unknown` marks a value that the card does not know, and `gap` a blank where one is needed.
        """
        test, value = (
            derive(each, *self.read(each.columns), sources, missing_codes)
            for each in (aggregate.condition, aggregate.value)
        )
        included, is_missing = pl.col("test") != 0, pl.col("value") == MISSING
        rows = pl.DataFrame({"id": self.ids, "test": test, "value": value}).drop_nulls("id")
        no_value = pl.col("value").is_null() & included & (not aggregate.is_count)
        return rows.select(
            "id",
            "value",
            included=included,
            unknown=((pl.col("test") == MISSING) | (is_missing & included)).fill_null(False),
            gap=(pl.col("test").is_null() | no_value).fill_null(False),
        )

    def totals(self, aggregate: Aggregate, rows: pl.DataFrame, skips_blanks: bool) -> pl.Series:
        """Return the aggregate for each household, in the order of the households' file."""
        figure = aggregate.function(pl.col("value").filter("included")).cast(pl.Float64)
        unusable = pl.col("unknown") if skips_blanks else pl.col("unknown") | pl.col("gap")
        totals = rows.group_by("id").agg(
            value=pl.when(unusable.any()).then(MISSING).otherwise(figure)
        )
        return self.households.replace_strict(totals["id"], totals["value"], default=None)
