"""Batches set aside on disk, so that a registry is read and scored only once."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

_PARTS = 64


class SpilledFrames:
    """Frames in a scratch file, to be read back in order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._spans: list[tuple[int, int, pl.Schema]] = []

    def add(self, frame: pl.DataFrame) -> None:
        narrow = pl.DataFrame([e.shrink_dtype() if e.dtype.is_integer() else e for e in frame])
        data = narrow.write_ipc(None, compression="uncompressed").getbuffer()
        self._spans.append((self._file.seek(0, 2), self._file.write(data), frame.schema))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for start, size, schema in self._spans:
            self._file.seek(start)
            yield pl.read_ipc(self._file.read(size)).cast(schema)


class SpilledHashes:
    """64-bit hashes in a scratch file, which are searched for repeats a part at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._bounds: list[NDArray[np.int64]] = []

    def add(self, hashes: pl.Series) -> None:
        ordered = np.sort(hashes.to_numpy())
        firsts = np.arange(_PARTS, dtype=np.uint64) * np.uint64(2**64 // _PARTS)
        starts = np.append(np.searchsorted(ordered, firsts), len(ordered))
        self._bounds.append(self._file.seek(0, 2) + starts * ordered.itemsize)
        self._file.write(ordered.data)

    def repeated(self) -> Iterator[NDArray[np.uint64]]:
        """Yield the repeated hashes of each part, once for every time that they recur."""
        for part in range(_PARTS):
            runs = [self._read(*bounds[part : part + 2]) for bounds in self._bounds]
            ordered = np.sort(np.concatenate(runs))
            yield ordered[1:][ordered[1:] == ordered[:-1]]

    def _read(self, start: int, end: int) -> NDArray[np.uint64]:
        self._file.seek(start)
        return np.frombuffer(self._file.read(end - start), np.uint64)
