"""A file with a row for each member or item, joined to its households."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from povcard.card.form_names import form_name
from povcard.card.model import Wording
from povcard.card.values import Sources
from povcard.core.messages import Note
from povcard.io.cells import MISSING, Scalar, is_blank
from povcard.io.servers import is_repeat
from povcard.io.sources import Source
from povcard.scoring.deriving import derive
from povcard.scoring.fact_spellings import FactSpellings
from povcard.scoring.headers import find_column
from povcard.scoring.matching import ValueLabels
from povcard.survey.summaries import MEMBER_PREFIX, Aggregate

# A server fills these columns even in a row where nothing was entered. The set differs from
# `io.servers.server_columns`: it has the ids of rosters, and lacks `start`, `end` and the like.
_BOOKKEEPING = re.compile(r"_.*|(parent_)?key|set-of-.*|interview__.*|.*__id", re.IGNORECASE)
_COLUMNS_AT_ONCE = 8


def member_column(name: str, headers: Sequence[str]) -> str | None:
    """Return a column's header in a file of members. A form's roster may have given it a prefix."""
    own = find_column(name, headers)
    return own or (
        find_column(MEMBER_PREFIX + form_name(name), headers) if is_repeat(headers) else None
    )


@dataclass(eq=False)
class LongFile:
    """A file of members or items, with the household that each row belongs to."""

    source: Source
    ids: pl.Series  # Each row's household, or null for a row that is left out.
    households: pl.Series  # The ids in the households' own file.
    spellings: Mapping[str, FactSpellings]
    _read: dict[str, pl.Series] = field(default_factory=dict)

    def read(self, names: Sequence[str]) -> tuple[pl.DataFrame, dict[str, ValueLabels]]:
        """Return the columns under these names, and their value labels."""
        headers = {name: member_column(name, self.source.columns) or "" for name in names}
        if fresh := [each for each in headers.values() if each not in self._read]:
            self._read.update(self.source.read(fresh, fresh).to_dict())
        columns = {name: self._read[each] for name, each in headers.items()}
        columns |= {n: e.codes(columns[n]) for n, e in self.spellings.items() if n in columns}
        labels = self.source.value_labels
        return (
            pl.DataFrame({"": self.ids} | columns),
            {name: labels.get(each, {}) for name, each in headers.items()},
        )

    def labels(self, names: Iterable[str]) -> dict[str, Wording]:
        """Return the wording that the file gives these columns."""
        headers = {name: member_column(name, self.source.columns) or "" for name in names}
        return {
            n: text for n, header in headers.items() if (text := self.source.labels.get(header))
        }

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
        figure = getattr(pl.col("value").filter("included"), aggregate.function)().cast(pl.Float64)
        unusable = pl.col("unknown") if skips_blanks else pl.col("unknown") | pl.col("gap")
        totals = rows.group_by("id").agg(
            value=pl.when(unusable.any()).then(MISSING).otherwise(figure)
        )
        return self.households.replace_strict(totals["id"], totals["value"], default=None)
