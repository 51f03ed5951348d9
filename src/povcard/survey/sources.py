"""Open a table of households, whatever its format."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias

from povcard.errors import InputError
from povcard.files import existing_file
from povcard.names import Names, listed
from povcard.survey.readers.base import Source
from povcard.survey.readers.delimited import DelimitedSource
from povcard.survey.readers.frames import FrameSource
from povcard.survey.readers.labelled import SpssSource, StataSource
from povcard.survey.readers.parquet import ParquetSource
from povcard.survey.readers.workbook import WorkbookSource

__all__ = ["Data", "Source", "open_source"]

Data: TypeAlias = Any
"""A path, or a Polars or pandas frame; pandas need not be installed, so it cannot be named."""

_TEXT = (".csv", ".tsv", ".tab", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm")


def open_source(
    data: Data,
    expect: Collection[str] = (),
    *,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Source:
    """Read a table's header. The names in `expect` locate it under titles and among sheets."""
    if isinstance(data, Source):
        return data
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if isinstance(data, str | Path):
        source = _open_file(existing_file(data), expect, next(iter(listed(sheet)), None), encoding)
    else:
        source = FrameSource(data)
    source.decimal = decimal
    return source


def _open_file(
    path: Path, expect: Collection[str], sheet: str | None, encoding: str | None
) -> Source:
    suffix = path.suffix.lower()
    if encoding is not None:
        _check_encoding(encoding)
    if suffix in _WORKBOOKS:
        return WorkbookSource(path, expect, sheet)
    if suffix in (".xls", ".ods"):  # Their #N/A would be read as a blank, which may earn points.
        raise InputError(f"{path} is a workbook of a format that is not read. Save it as .xlsx.")
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    if suffix in _TEXT:
        return DelimitedSource(path, expect, encoding)
    if suffix == ".dta":
        return StataSource(path, encoding)
    if suffix in (".sav", ".zsav"):
        return SpssSource(path, encoding)
    if suffix in (".parquet", ".pq"):
        return ParquetSource(path)
    raise InputError(
        f"{path} is not of a known format. Its name must end in .dta, .sav, .csv, .tsv, .txt, "
        ".xlsx or .parquet."
    )


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is not an encoding. Examples are utf-8, cp1252 and cp1256."
        ) from None
