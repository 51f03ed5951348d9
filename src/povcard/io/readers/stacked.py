"""Several sheets, one under the other, as one table."""

from collections.abc import Iterator, Sequence

import polars as pl

from povcard.core.errors import InputError, did_you_mean
from povcard.core.messages import Note
from povcard.io.cells import key
from povcard.io.readers.base import Source


def stacked(parts: Sequence[Source]) -> Source:
    return parts[0] if len(parts) == 1 else StackedSource(parts)


class StackedSource(Source):
    """Columns are matched by name, in any order. One that is read must be in every part."""

    is_typed = True

    def __init__(self, parts: Sequence[Source]) -> None:
        self._parts = parts
        header = list(parts[0].columns)
        for part in parts[1:]:
            known = set(map(key, header))
            header += [name for name in part.columns if key(name) not in known]
        super().__init__(parts[0].path, header)
        self.point_is_usual = all(part.point_is_usual for part in parts)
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
        frames = [part.read([self._header(part, e) for e in columns]) for part in self._parts]
        joined = (_one_column([frame[:, at] for frame in frames]) for at in range(len(columns)))
        yield pl.DataFrame(dict(zip(columns, joined, strict=True)))

    def _header(self, part: Source, name: str) -> str:
        matches = [header for header in part.columns if key(header) == key(name)]
        if not matches:
            hint = did_you_mean(name, part.columns)
            raise InputError("io.column_not_on_every_sheet", name=part.name, column=name, hint=hint)
        return name if name in matches else matches[0]


def _one_column(parts: list[pl.Series]) -> pl.Series:
    """Numbers stay numbers, unless some sheet has text in the column."""
    if any(part.dtype == pl.String and part.count() for part in parts):
        return pl.concat([part.cast(pl.String) for part in parts])
    kind = pl.Float64 if any(part.dtype.is_float() for part in parts) else pl.Int64
    return pl.concat([part.cast(kind) for part in parts])
