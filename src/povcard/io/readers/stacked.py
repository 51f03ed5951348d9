"""Read several sheets, one under the other, as one table."""

from collections.abc import Iterator, Sequence

import polars as pl

from povcard.core.errors import InputError, did_you_mean
from povcard.core.messages import Note
from povcard.io.cells import key
from povcard.io.readers.base import Source


def stack_tables(parts: Sequence[Source]) -> Source:
    """Return the tables as one. A single table is returned as it is."""
    return parts[0] if len(parts) == 1 else StackedSource(parts)


class StackedSource(Source):
    """Tables whose columns are matched by name. A column that is read must be in all of them."""

    is_hand_entered = True

    def __init__(self, parts: Sequence[Source]) -> None:
        self._parts = parts
        header = list(parts[0].columns)
        for part in parts[1:]:
            known = set(map(key, header))
            header += [name for name in part.columns if key(name) not in known]
        super().__init__(parts[0].path, header)
        self.assumes_decimal_point = all(part.assumes_decimal_point for part in parts)
        self._heights = [len(part.read(part.columns[:1])) for part in parts]
        self.height = sum(self._heights)

    @property
    def layout_notes(self) -> list[Note]:
        return [
            Note("io.in_sheet", sheet=part.sheets[0], note=note)
            for part in self._parts
            for note in part.layout_notes
        ]

    def row_name(self, index: int) -> Note:
        for part, height in zip(self._parts, self._heights, strict=True):
            if index < height:
                return Note("io.row_of_sheet", row=part.row_name(index), sheet=part.sheets[0])
            index -= height
        raise IndexError(index)

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        frames = [part.read(_header_in(part, name) for name in columns) for part in self._parts]
        joined = (_concatenate([frame[:, at] for frame in frames]) for at in range(len(columns)))
        yield pl.DataFrame(dict(zip(columns, joined, strict=True)))


def _header_in(part: Source, name: str) -> str:
    matches = [header for header in part.columns if key(header) == key(name)]
    if not matches:
        hint = did_you_mean(name, part.columns)
        raise InputError("io.column_not_on_every_sheet", name=part.name, column=name, hint=hint)
    return name if name in matches else matches[0]


def _concatenate(parts: list[pl.Series]) -> pl.Series:
    """Join the parts of a column. Numbers stay numbers, unless some part has text."""
    if any(part.dtype == pl.String and part.count() for part in parts):
        return pl.concat([part.cast(pl.String) for part in parts])
    kind = pl.Float64 if any(part.dtype.is_float() for part in parts) else pl.Int64
    return pl.concat([part.cast(kind) for part in parts])
