"""A file of households, scored a chunk at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from math import ceil

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.names import Names, as_names
from povcard.core.progress import track
from povcard.io.cells import MISSING
from povcard.io.ids import blanked
from povcard.io.readers.base import batch_rows
from povcard.io.sources import Source
from povcard.scoring.binding import Binding, labels_of
from povcard.scoring.code_check import CodeCheck
from povcard.scoring.headers import require_column
from povcard.scoring.scorer import Scorer, scorer_for
from povcard.survey.review import rejected, review_column

_MAX_WORKERS = 4


@dataclass(frozen=True)
class Chunk:
    start: int
    """The position in the file of its first row."""
    cells: pl.DataFrame
    """What was read, under the file's headers."""
    scored: pl.DataFrame
    """The ids, the results, and the columns to keep."""
    sheets: pl.Series | None
    """The index of each household's group, on a card that has groups."""
    rejected: pl.Series | None = None
    """Which rows are submissions that were rejected on the server, if any is."""


class Registry:
    def __init__(
        self,
        card: Card,
        source: Source,
        id: Names | None = None,
        keep: Names = (),
    ) -> None:
        self.card, self.source = card, source
        with self._naming_the_file():
            self.scorer = _scorer(card, source, as_names(id))
        self.binding, self._review = self.scorer.binding, review_column(source.columns)
        kept = map(self.header, as_names(keep))
        self.kept = [each for each in dict.fromkeys(kept) if each not in self.binding.ids.values()]
        self.check_free([output.name for output in self.scorer.rules.outputs])

    def header(self, name: str) -> str:
        """The file's header for a column, which may be one of the card's, under its label."""
        with self._naming_the_file():
            return require_column(name, self.source.columns, labels_of(self.card, name))

    def check_free(self, results: Sequence[str]) -> None:
        if clashes := {*self.kept, *self.binding.ids} & set(results):
            raise InputError(
                f"{self.source.name}: the column {min(clashes)!r} cannot be written, since a "
                "result has that name. Rename it."
            )

    def require_ids(self, purpose: str) -> list[str]:
        ids = list(self.binding.ids)
        if not ids:
            known = f" ({', '.join(self.card.survey.id)})" if self.card.survey.id else ""
            raise InputError(
                f"{self.source.name} has no id column that the card knows{known}, and {purpose} "
                "needs one. Name it with --id."
            )
        return ids

    def read(
        self, also: Sequence[str] = (), numbers: Sequence[str] = ()
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        """Each batch of the columns needed, after the position of its first row."""
        columns, numeric = self._needed(also, numbers)
        height, start = self.source.height, 0
        total = None if height is None else ceil(height / batch_rows(columns))
        for cells in track(self.source.batches(columns, numeric), "Scoring", total):
            yield start, cells
            start += cells.height
        if not start:
            raise InputError(f"{self.source.name} has a header but no households.")

    def read_whole(self) -> pl.DataFrame:
        """Return all the rows of the columns needed."""
        return pl.concat(self.source.batches(*self._needed()), how="vertical_relaxed")

    def _needed(
        self, also: Sequence[str] = (), numbers: Sequence[str] = ()
    ) -> tuple[list[str], set[str]]:
        """Return the columns to read, and those of them that hold numbers."""
        named = [*self.binding.columns, *self.kept, *also, *numbers, self._review]
        numeric = {*self.binding.numbers, *numbers} - set(self.binding.ids.values())
        return list(dict.fromkeys(filter(None, named))), numeric

    def rejected(self, cells: pl.DataFrame) -> pl.Series | None:
        """Return which rows were rejected on the server, or None if none was."""
        found = rejected(cells[self._review]) if self._review else None
        return found if found is not None and found.any() else None

    def chunks(
        self, also: Sequence[str] = (), numbers: Sequence[str] = (), batches: int = 1
    ) -> Iterator[Chunk]:
        """In order, each of so many batches. The next are scored while the caller has one."""
        return self.with_codes_checked(self._chunks(also, numbers, batches))

    def with_codes_checked(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """Pass on all the chunks, and after the last refuse it if it looks recoded or emptied."""
        check = CodeCheck(self.card, self.scorer, self.source.value_labels)
        for chunk in chunks:
            if not self.source.reading.accept_codes:
                rejected = chunk.rejected
                check.add(chunk.cells if rejected is None else chunk.cells.filter(~rejected))
            yield chunk
        check.finish(self.source.name)

    def _chunks(self, also: Sequence[str], numbers: Sequence[str], batches: int) -> Iterator[Chunk]:
        workers = min(pl.thread_pool_size(), _MAX_WORKERS // batches)
        read = self.read(also, numbers)
        with ThreadPoolExecutor(workers) as threads:
            coming: deque[Future[Chunk]] = deque()
            while parts := list(islice(read, batches)):
                start, cells = parts[0][0], pl.concat([e for _, e in parts], how="vertical_relaxed")
                coming.append(threads.submit(self.scored, start, cells))
                if len(coming) > workers:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()

    def scored(self, start: int, cells: pl.DataFrame) -> Chunk:
        with self._naming_the_file():
            results, sheets = self.scorer.results(cells)
        if (refused := self.rejected(cells)) is not None:
            problem = results["problem"].set(refused, f"{self._review}: rejected")
            results = results.with_columns(pl.when(~pl.lit(refused)).then(pl.all()))
            results = results.with_columns(problem)
        kept = (_without_missing_codes(cells[header]) for header in self.kept)
        scored = pl.DataFrame([*self.ids(cells), *results, *kept])
        return Chunk(start, cells, scored, sheets, refused)

    def ids(self, cells: pl.DataFrame) -> list[pl.Series]:
        named = self.binding.ids.items()
        return [_without_missing_codes(cells[header]).alias(name) for name, header in named]

    def shown(self, header: str, value: object) -> str:
        """A cell as its file's owner would know it."""
        if value is None:
            return "(blank)"
        if value in (MISSING, str(MISSING)):
            return "(marked as missing)"
        text = _number_text(value) if isinstance(value, float) else str(value)
        labels = self.source.value_labels.get(header, {})
        label = labels.get(value) if isinstance(value, int | float | str) else None
        return f"{text} ({label})" if label else text

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.source.name}: {error}") from None


def _scorer(card: Card, source: Source, ids: tuple[str, ...]) -> Scorer:
    if not source.value_labels:
        return scorer_for(card, tuple(source.columns), ids, source.reading)
    return Scorer(card, Binding(card, source.columns, source.value_labels, ids, source.reading))


def _number_text(number: float) -> str:
    """Never rounded across a cut; but Stata's 32-bit 0.7 is shown as it was typed."""
    narrow = number % 1 and abs(number) < 1e5 and float(np.float32(number)) == number
    return str(np.float32(number) if narrow else number).removesuffix(".0")


def _without_missing_codes(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return blanked(column, column == MISSING)
    return blanked(column, column == str(MISSING)) if column.dtype == pl.String else column
