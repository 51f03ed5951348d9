"""Write tables of any length as CSV, Parquet or xlsx. Users' text stays text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from povcard.core.errors import InputError
from povcard.core.files import check_writable, scratch_file, write_files
from povcard.core.staging import locked
from povcard.io.ids import code_text
from povcard.io.writers.overwriting import check_table
from povcard.io.writers.xlsx_rows import write_sheet

EXCEL_ROWS = 1_048_575  # A sheet holds this many rows under its header.
_FORMULA_START = r"^[=+\-@\t\r]"
_NUMBER = r"^[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?$"


def csv_text(table: pl.DataFrame) -> str:
    """Return a small table of results as CSV, with no text that a spreadsheet would run."""
    text = pl.col(pl.String)
    quoted = text.str.replace(_FORMULA_START, "'$0")
    guarded = pl.when(text.str.contains(_NUMBER)).then(text).otherwise(quoted)
    return table.with_columns(guarded).write_csv(float_scientific=False)


class TableWriter:
    """A writer of the format that a file's name ends in. Only `force` replaces other work.

    `guarded` counts the CSV cells that got an apostrophe, so that no spreadsheet runs them.
    """

    def __init__(self, path: Path, inputs: Iterable[str | Path] = (), force: bool = False) -> None:
        self.path, self._inputs, self._force = path, list(inputs), force
        self.guarded = 0
        formats = {
            ".csv": self._write_csv,
            ".parquet": self._write_parquet,
            ".xlsx": self._write_xlsx,
        }
        if path.suffix.lower() not in formats:
            raise InputError("io.unknown_output_format", path=path)
        self._write = formats[path.suffix.lower()]
        check_writable(path, self._inputs)

    def check_height(self, rows: int) -> None:
        """Refuse more rows than the format can hold."""
        if self._write == self._write_xlsx and rows > EXCEL_ROWS:
            raise InputError("io.too_many_rows", path=self.path, limit=EXCEL_ROWS)

    @contextmanager
    def staged(self, batches: Iterable[pl.DataFrame]) -> Iterator[IO[bytes]]:
        """Yield the written table in a nameless file, which even a killed run does not leave."""
        rest = iter(batches)
        first = next(rest)
        schema = first.schema
        checked = self._check_old_file(schema)
        with scratch_file(self.path) as file:
            self._write(file, schema, chain([first], (batch.cast(schema) for batch in rest)))
            self._check_old_file(schema, checked)  # Someone may have saved it in the meantime.
            file.seek(0)
            yield file

    def write(self, batches: Iterable[pl.DataFrame]) -> None:
        """Write the batches, and put the file in place only once it is complete."""
        with self.staged(batches) as file:
            write_files({self.path: file}, self._inputs)

    def _check_old_file(self, schema: pl.Schema, checked: object = None) -> object:
        """Refuse to replace other work, and return the old file's state.

        A file whose state is still `checked` is not read again.
        """
        if self._force or not self.path.exists():
            return None
        with locked([self.path.resolve().parent]):
            status = self.path.stat()
            if (state := (status.st_ino, status.st_size, status.st_mtime_ns)) != checked:
                check_table(self.path, schema.names())
        return state

    def _write_csv(
        self, file: IO[bytes], schema: pl.Schema, batches: Iterator[pl.DataFrame]
    ) -> None:
        self._check_flat(schema)
        names = self._csv_cells(pl.Series(schema.names()))
        pl.DataFrame([names.to_list()], orient="row").write_csv(file, include_header=False)
        for batch in batches:
            cells = pl.DataFrame([self._csv_cells(column) for column in batch])
            cells.write_csv(file, include_header=False)

    def _csv_cells(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_float() and (column == column.floor()).any():
            return code_text(column)  # SPSS holds ids as floats.
        if column.dtype != pl.String or not (risky := column.str.contains(_FORMULA_START)).any():
            return column
        risky = (risky & ~column.str.contains(_NUMBER)).fill_null(False)
        self.guarded += int(risky.sum())
        return ("'" + column).zip_with(risky, column).alias(column.name)

    def _write_parquet(
        self, file: IO[bytes], schema: pl.Schema, batches: Iterator[pl.DataFrame]
    ) -> None:
        failures: list[BaseException] = []

        def source(*_: object) -> Iterator[pl.DataFrame]:
            # Polars would turn the reader's error into one of its own.
            try:
                yield from batches
            except Exception as error:
                failures.append(error)

        try:
            register_io_source(source, schema=schema).sink_parquet(file, compression_level=1)
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from error
        if failures:
            raise failures[0]

    def _write_xlsx(
        self, file: IO[bytes], schema: pl.Schema, batches: Iterator[pl.DataFrame]
    ) -> None:
        def rows() -> Iterator[Iterable[object]]:
            yield schema.names()
            written = 0
            for batch in batches:
                written += batch.height
                self.check_height(written)
                yield from batch.iter_rows()

        self._check_flat(schema)
        write_sheet(file, len(schema), rows(), self.path)

    def _check_flat(self, schema: pl.Schema) -> None:
        for name, dtype in schema.items():
            if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
                raise InputError(
                    "io.column_needs_parquet", path=self.path, column=name, type=str(dtype)
                )
