"""A column of a Polars or pandas frame, as a Polars series."""

from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import MISSING
from povcard.io.missing_codes import UNANSWERED_NUMBER, UNANSWERED_TEXT

_UNANSWERED_TEXTS = (UNANSWERED_TEXT, str(UNANSWERED_NUMBER), f"{UNANSWERED_NUMBER}.0")
_WIDE_NUMBERS = (pl.Int32, pl.Int64, pl.Float32, pl.Float64)


def with_missing_codes(frame: pl.DataFrame) -> pl.DataFrame:
    """Return the frame with Survey Solutions' codes for no answer replaced by MISSING."""
    changed = []
    for column in frame:
        if column.dtype == pl.String:
            if (marked := _unanswered_texts(column)) is not None:
                changed.append(column.set(marked, str(MISSING)))
        elif column.dtype in _WIDE_NUMBERS:
            marked = column == pl.Series([UNANSWERED_NUMBER]).cast(column.dtype)
            if marked.any():
                numbers = column if column.dtype.is_float() else column.cast(pl.Float64)
                changed.append(numbers.set(marked.fill_null(False), MISSING))
    return frame.with_columns(changed) if changed else frame


def _unanswered_texts(column: pl.Series) -> pl.Series | None:
    first, *others = _UNANSWERED_TEXTS
    if not (column.str.len_bytes() >= len(first)).any():  # Most columns hold short codes.
        return None
    marked = column == first
    for text in others:
        marked |= column == text
    return marked.fill_null(False) if marked.any() else None


def is_arrow(frame: Any) -> bool:
    """Return whether it is a pyarrow Table or RecordBatch, without importing pyarrow."""
    return hasattr(frame, "column_names") and hasattr(frame, "__arrow_c_stream__")


def with_index_as_columns(frame: Any) -> Any:
    """A pandas frame's named index, which is often the id, as ordinary columns."""
    if isinstance(frame, pl.DataFrame):
        return frame
    if is_arrow(frame):
        if len(set(frame.column_names)) < len(frame.column_names):
            raise InputError("io.arrow_repeated_column")
        return pl.DataFrame(frame)
    named = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def column_of(frame: Any, name: str) -> pl.Series:
    if not isinstance(frame, pl.DataFrame):
        names = list(map(str, frame.columns))
        if (uses := names.count(name)) > 1:
            raise InputError(
                "io.repeated_column", name=Note("io.data_frame"), count=uses, column=name
            )
        return _from_pandas(frame.iloc[:, names.index(name)]).alias(name)
    column = frame.get_column(name)
    return _from_objects(column.to_list()).alias(name) if column.dtype == pl.Object else column


def _from_pandas(column: Any) -> pl.Series:
    """Through NumPy, as Polars' own conversion needs pyarrow and refuses mixed columns."""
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
    """Plain text needs no look at each value's type, and that takes most of the time."""
    if str in map(type, column.iloc[:100]):
        for blanks in ({}, {"na_value": None}):
            with suppress(TypeError, pl.exceptions.ComputeError):
                return pl.Series(column.to_numpy(object, **blanks), dtype=pl.String)
    return _from_objects(column.to_numpy(object, na_value=None).tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    """Values of one type keep it, whole and other numbers become floats, and a mix is text."""
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, np.generic) for kind in kinds):
        return _from_objects([v.item() if isinstance(v, np.generic) else v for v in values])
    if kinds == {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if len(kinds) == 1 and (column := pl.Series(values)).dtype != pl.Object:
        return column
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
