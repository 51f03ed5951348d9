"""Read Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from povcard.core.messages import Note
from povcard.io.readers.base import Source, batch_rows, damaged_file_error


class ParquetSource(Source):
    """A Parquet file, of which only the columns that are needed are read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # Polars cannot open a file whose name is not UTF-8, so it is given the bytes of one.
        file = path.absolute() if str(path.absolute()).isprintable() else path.read_bytes()
        self._table = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        with self._reporting_damage():
            super().__init__(path, self._table.collect_schema().names())
            self.height = self._table.select(pl.len()).collect().item()

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        table = self._table.select(pl.nth([self.header.index(name) for name in columns]))
        size = batch_rows(columns)
        with self._reporting_damage():
            if (self.height or 0) <= size:
                yield table.collect()
            else:
                yield from table.collect_batches(chunk_size=size)

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise damaged_file_error(self._path, Note("io.format_parquet"), error) from None
