"""Polars and pandas frames, and Arrow tables."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from povcard.core.errors import InputError
from povcard.io.frame_columns import column_of, is_arrow, with_index_as_columns
from povcard.io.readers.base import Source, batch_rows


class FrameSource(Source):
    def __init__(self, frame: Any) -> None:
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        if not (isinstance(frame, pl.DataFrame) or is_arrow(frame) or _is_pandas(frame)):
            raise InputError("io.not_a_frame", type=type(frame).__name__)
        frame = with_index_as_columns(frame)
        self._frame = frame
        super().__init__(None, [str(name) for name in frame.columns])
        self.height = len(frame)
        if _is_pandas(frame):
            self.orders = {
                str(name): tuple(dtype.categories.tolist())
                for name, dtype in frame.dtypes.items()
                if getattr(dtype, "ordered", False)
            }

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        table = pl.DataFrame([column_of(self._frame, name) for name in columns])
        size = batch_rows(columns)
        for start in range(0, max(table.height, 1), size):
            yield table.slice(start, size)


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc") and hasattr(frame, "columns")
