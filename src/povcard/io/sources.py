"""Open a table of households, whatever its format."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias

from povcard.core.errors import InputError
from povcard.core.files import existing_file
from povcard.core.names import as_names
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.io.readers.archive import open_archive
from povcard.io.readers.base import Source, reading_notes
from povcard.io.readers.delimited import TEXT_ENDINGS, DelimitedSource
from povcard.io.readers.frames import FrameSource
from povcard.io.readers.labelled import LABELLED_SOURCES
from povcard.io.readers.parquet import ParquetSource
from povcard.io.readers.workbook import Workbook

__all__ = ["Data", "Source", "has_sheets", "is_workbook", "open_source", "reading_notes"]

Data: TypeAlias = Any
"""A path, or a Polars or pandas frame. It is `Any` because pandas need not be installed."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def is_workbook(data: Data) -> bool:
    """Return whether the data is the path of an Excel or OpenDocument workbook."""
    return isinstance(data, str | Path) and Path(data).suffix.lower() in _WORKBOOKS


def has_sheets(data: Data) -> bool:
    """Return whether a file can hold several tables, as a workbook or a zip can."""
    return is_workbook(data) or (isinstance(data, str | Path) and str(data)[-4:].lower() == ".zip")


def open_source(
    data: Data, expect: Collection[str] = (), reading: ReadingOptions = DEFAULT_READING
) -> Source:
    """Open a table and read its header.

    The column names in `expect` help to find the header under titles, and the right sheet.
    """
    if isinstance(data, Source):
        return data
    if reading.decimal not in (None, ".", ","):
        raise InputError("io.unknown_decimal_mark", mark=reading.decimal)
    if isinstance(data, str | Path):
        source = _open_file(existing_file(data), expect, as_names(reading.sheet), reading.encoding)
    else:
        source = FrameSource(data)
    return source.with_reading(reading)


def _open_file(
    path: Path, expect: Collection[str], sheets: tuple[str, ...], encoding: str | None
) -> Source:
    suffix = path.suffix.lower()
    if encoding is not None:
        _check_encoding(encoding)
    if is_workbook(path):
        return Workbook(path).open(expect, sheets)
    if suffix == ".zip":
        return open_archive(path, expect, sheets, encoding)
    if sheets:
        raise InputError("io.not_a_workbook", path=path, sheet=sheets[0])
    if suffix in TEXT_ENDINGS:
        return DelimitedSource(path, expect, encoding)
    if suffix in LABELLED_SOURCES:
        return LABELLED_SOURCES[suffix](path, encoding)
    if suffix in (".parquet", ".pq"):
        return ParquetSource(path)
    endings = [*LABELLED_SOURCES, *TEXT_ENDINGS, *_WORKBOOKS, ".zip", ".parquet"]
    raise InputError("io.unknown_format", path=path, endings=endings)


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError("io.unknown_encoding", encoding=encoding) from None
