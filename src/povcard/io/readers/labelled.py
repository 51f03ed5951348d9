"""Read Stata, SPSS and SAS files, with their labels and their own missing codes."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import MISSING
from povcard.io.missing_codes import UNANSWERED_NUMBER
from povcard.io.readers.base import Source, batch_rows, damaged_file_error
from povcard.io.readers.encoding import decode_checked

_PORTABLE = ("por", "xport")
_TYPES: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(("int8", "int16", "int32"), pl.Int64),
    "float": pl.Float32,
    "double": pl.Float64,
    "string": pl.String,
}


def _reader(format: str) -> Callable[..., tuple[Any, Any]]:
    import pyreadstat

    if format in _PORTABLE:  # The public readers of these turn missing codes into blanks.
        return partial(pyreadstat._readstat_parser.parser_entry_point, parser_format=format)
    return partial(getattr(pyreadstat, f"read_{format}"))


class _LabelledSource(Source):
    """A file that pyreadstat reads. `stored` is a column's name as pyreadstat gives it."""

    _program: str

    def __init__(self, path: Path, encoding: str | None, format: str) -> None:
        self._path, self._encoding, self._format = path, encoding, format
        _, self._meta = self._read(metadataonly=True, disable_datetime_conversion=True)
        super().__init__(path, [self._decode(name) for name in self._meta.column_names])
        self._stored_names = dict(zip(self.header, self._meta.column_names, strict=True))
        self.height = self._meta.number_rows if self._format not in _PORTABLE else None
        for name, stored in self._stored_names.items():
            if label := self._meta.column_names_to_labels.get(stored):
                self.labels[name] = self._decode(label)
            if labels := self._value_labels(stored):
                self.value_labels[name] = labels

    @abstractmethod
    def _is_missing(self, stored: str, code: Any) -> bool:
        """Return whether the file marks this code of the column as missing."""

    @abstractmethod
    def _column(self, stored: str, values: list[Any]) -> pl.Series:
        """Return the values as a series, with missing codes as MISSING."""

    def _decode(self, text: str) -> str:
        return text

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        stored = [self._stored_names[name] for name in columns]
        size, start = batch_rows(columns), 0
        while True:
            values = self._values(stored, start, size)
            series = [self._series(key, values.pop(key)) for key in stored]
            batch = pl.DataFrame(dict(zip(columns, series, strict=True)))
            yield batch
            start += batch.height
            if batch.height < size or start == self.height:
                return

    def _values(self, stored: list[str], start: int, size: int) -> dict[str, list[Any]]:
        """Read some rows. A column with an impossible date gives the numbers that store it."""
        rows = {"usecols": stored, "row_offset": start, "row_limit": size}
        try:
            return dict(self._read(**rows)[0])
        except InputError:
            numbers = dict(self._read(**rows, disable_datetime_conversion=True)[0])
        if half := len(stored) // 2:
            first, second = stored[:half], stored[half:]
            return self._values(first, start, size) | self._values(second, start, size)
        return numbers

    def _series(self, stored: str, values: list[Any]) -> pl.Series:
        given = (value for value in values if not isinstance(value, str | None))
        if self._type(stored) != pl.String and isinstance(next(given, None), date | time):
            return pl.Series([None if isinstance(value, str) else value for value in values])
        return self._column(stored, values)

    def _read(self, **options: Any) -> tuple[Any, Any]:
        import pyreadstat

        errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError)
        try:
            with self._path.open("rb") as file:
                return _reader(self._format)(
                    self._path if str(self._path).isascii() else file,
                    encoding=self._encoding,
                    user_missing=True,
                    output_format="dict",
                    **options,
                )
        except errors as error:
            format = Note("io.format_statistical", program=self._program)
            raise damaged_file_error(self._path, format, error) from None

    def _type(self, stored: str) -> type[pl.DataType]:
        return _TYPES[self._meta.readstat_variable_types[stored]]

    def _value_labels(self, stored: str) -> dict[int | float | str, str]:
        labels = self._meta.variable_value_labels.get(stored, {})
        return {
            int(code) if isinstance(code, float) and code.is_integer() else code: self._decode(text)
            for code, text in labels.items()
            if code != UNANSWERED_NUMBER and not self._is_missing(stored, code)
        }


class SasSource(_LabelledSource):
    """A SAS data set or transport file, which marks missing codes with letters."""

    _program = "SAS"

    def _is_missing(self, stored: str, code: Any) -> bool:
        return isinstance(code, str)  # The missing codes are .a to .z.

    def _column(self, stored: str, values: list[Any]) -> pl.Series:
        kind = self._type(stored)
        if kind == pl.String:
            return pl.Series(values, dtype=kind).replace("", None)
        try:
            return pl.Series(values, dtype=kind)
        except TypeError:
            coded = [MISSING if isinstance(value, str) else value for value in values]
            return pl.Series(coded, dtype=kind if kind.is_float() else pl.Float64, strict=False)


class StataSource(SasSource):
    """A Stata file, which marks missing codes with letters as SAS does."""

    _program = "Stata"

    def __init__(self, path: Path, encoding: str | None) -> None:
        with path.open("rb") as file:
            start = file.read(31)
        # Before format 118 no encoding is declared. Latin-1 hands over the bytes unchanged.
        self._lacks_encoding = not encoding and not start.endswith((b"118", b"119", b"120", b"121"))
        super().__init__(path, "latin1" if self._lacks_encoding else encoding, "dta")

    def _decode(self, text: str) -> str:
        if text.isascii() or not self._lacks_encoding:
            return text
        return str(decode_checked(text.encode("latin1"), self._path))

    def _column(self, stored: str, values: list[Any]) -> pl.Series:
        column = super()._column(stored, values)
        if column.dtype != pl.String or not self._lacks_encoding:
            return column
        accented = column.filter(column.str.len_bytes() != column.str.len_chars()).unique()
        if accented.is_empty():
            return column
        return column.replace(accented, self._decode("\0".join(accented)).split("\0"))


class SpssSource(_LabelledSource):
    """An SPSS file, which declares each column's ranges of missing codes."""

    _program = "SPSS"

    def _missing_ranges(self, stored: str) -> list[tuple[Any, Any]]:
        return [(each["lo"], each["hi"]) for each in self._meta.missing_ranges.get(stored, [])]

    def _is_missing(self, stored: str, code: Any) -> bool:
        return any(low <= code <= high for low, high in self._missing_ranges(stored))

    def _column(self, stored: str, values: list[Any]) -> pl.Series:
        column = pl.Series(values, dtype=self._type(stored))
        is_text = column.dtype == pl.String
        for low, high in self._missing_ranges(stored):
            marked = column.is_between(pl.lit(low), pl.lit(high)).fill_null(False)
            column = column.set(marked, str(MISSING) if is_text else MISSING)
        return column.replace("", None) if is_text else column


LABELLED_SOURCES: dict[str, Callable[[Path, str | None], Source]] = {
    ".dta": StataSource,
    ".sav": partial(SpssSource, format="sav"),
    ".zsav": partial(SpssSource, format="sav"),
    ".por": partial(SpssSource, format="por"),
    ".sas7bdat": partial(SasSource, format="sas7bdat"),
    ".xpt": partial(SasSource, format="xport"),
}
