"""Read Polars and pandas frames, and Arrow tables."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from povcard.core.errors import InputError
from povcard.io.readers.base import Source, batch_rows


class FrameSource(Source):
    """A table that is already in memory."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame = _as_polars_or_pandas(frame)
        super().__init__(None, [str(name) for name in frame.columns])
        self.height = len(frame)
        if not isinstance(frame, pl.DataFrame):
            self.orders = {
                str(name): tuple(dtype.categories.tolist())
                for name, dtype in frame.dtypes.items()
                if getattr(dtype, "ordered", False)
            }

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        table = pl.DataFrame([self._column(self.header.index(e)).alias(e) for e in columns])
        size = batch_rows(columns)
        for start in range(0, max(table.height, 1), size):
            yield table.slice(start, size)

    def _column(self, position: int) -> pl.Series:
        if not isinstance(self._frame, pl.DataFrame):
            return _from_pandas(self._frame.iloc[:, position])
        column = self._frame.to_series(position)
        return _from_objects(column.to_list()) if column.dtype == pl.Object else column


def _as_polars_or_pandas(frame: Any) -> Any:
    """Return a Polars or pandas frame. A named index, which is often the id, becomes columns."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    # pyarrow and pandas need not be installed, so their frames are known by their attributes.
    if hasattr(frame, "column_names") and hasattr(frame, "__arrow_c_stream__"):
        if len(set(frame.column_names)) < len(frame.column_names):
            raise InputError("io.arrow_repeated_column")
        return pl.DataFrame(frame)
    if not (hasattr(frame, "iloc") and hasattr(frame, "columns")):
        raise InputError("io.not_a_frame", type=type(frame).__name__)
    named = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _from_pandas(column: Any) -> pl.Series:
    """Convert through NumPy, as Polars' own conversion needs pyarrow and refuses mixed columns."""
    if column.dtype.name == "category":
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        return _from_pandas(column.cat.categories.to_series()).gather(codes)
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    stored = getattr(column.dtype, "numpy_dtype", column.dtype)
    if not isinstance(stored, np.dtype) or stored.kind not in "biuf":
        return _from_pandas_objects(column)
    blank = column.isna().to_numpy()
    if not blank.any():
        return pl.Series(column.to_numpy(stored))
    return pl.Series(column.to_numpy(stored, na_value=stored.type(0))).set(pl.Series(blank), None)


def _from_pandas_objects(column: Any) -> pl.Series:
    """Convert a column of objects. Plain text skips the slow look at each value's type."""
    if str in map(type, column.iloc[:100]):
        for blanks in ({}, {"na_value": None}):
            with suppress(TypeError, pl.exceptions.ComputeError):
                return pl.Series(column.to_numpy(object, **blanks), dtype=pl.String)
    return _from_objects(column.to_numpy(object, na_value=None).tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    """Convert Python values. A mix of integers and floats gives floats, and any other mix text."""
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, np.generic) for kind in kinds):
        return _from_objects([v.item() if isinstance(v, np.generic) else v for v in values])
    if kinds == {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if len(kinds) == 1 and (column := pl.Series(values)).dtype != pl.Object:
        return column
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
