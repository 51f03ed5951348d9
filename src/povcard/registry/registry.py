"""A file of households, scored a chunk at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from math import ceil
from operator import or_

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.core.progress import track
from povcard.io.cells import MISSING
from povcard.io.ids import set_null
from povcard.io.readers.base import batch_rows
from povcard.io.sources import Source
from povcard.scoring.binding import Binding, labels_of
from povcard.scoring.code_check import CodeCheck
from povcard.scoring.consent import REFUSAL, refused
from povcard.scoring.headers import require_column
from povcard.scoring.problems import Problem, ProblemReason, problems_by_text
from povcard.scoring.scorer import Scorer, scorer_for
from povcard.survey.free_text import is_phrase
from povcard.survey.review import rejected, review_column

_MAX_WORKERS = 4


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of a registry, with their results."""

    start: int  # the position in the file of its first row
    cells: pl.DataFrame  # what was read, under the file's headers
    scored: pl.DataFrame  # the ids, the results, and the columns to keep
    groups: pl.Series | None  # each household's group index, on a card with groups
    rejected: pl.Series | None  # marks rejected submissions and refusals, if there are any


class Registry:
    """An opened source of households, matched with a card. `kept` lists the columns to copy."""

    def __init__(
        self, card: Card, source: Source, id: Names | None = None, keep: Names = ()
    ) -> None:
        self.card, self.source = card, source
        with self._naming_the_file():
            self.scorer = _scorer(card, source, as_names(id))
        self.binding, self._review = self.scorer.binding, review_column(source.columns)
        kept = map(self.header, as_names(keep))
        self.kept = [each for each in dict.fromkeys(kept) if each not in self.binding.ids.values()]
        self.check_name_clashes([output.name for output in self.scorer.rules.outputs])

    def header(self, name: str) -> str:
        """Return the file's header for a column, which may stand under its label on the card."""
        with self._naming_the_file():
            return require_column(name, self.source.columns, labels_of(self.card, name))

    def check_name_clashes(self, results: Sequence[str]) -> None:
        """Refuse an id or a kept column that has the name of one of these results."""
        if clashes := {*self.kept, *self.binding.ids} & set(results):
            raise InputError("registry.name_of_result", file=self.source.name, column=min(clashes))

    def require_ids(self) -> list[str]:
        """Return the names of the id columns, or raise InputError if there are none."""
        if not self.binding.ids:
            known = f"({', '.join(self.card.survey.id)})" if self.card.survey.id else None
            raise InputError("registry.id_needed", file=self.source.name, known=known)
        return list(self.binding.ids)

    def problems(self, *also: str | None) -> dict[str, Problem]:
        """Return what each text of the `problem` column means, also for these further columns."""
        columns = [*(each.column for each in self.card.inputs), self._review, REFUSAL.column, *also]
        return problems_by_text(each for each in columns if each is not None)

    def batches(
        self, also: Sequence[str] = (), numbers: Sequence[str] = ()
    ) -> Iterator[tuple[int, pl.DataFrame]]:
        """Yield each batch of the columns needed, with the position of its first row."""
        columns, numeric = self._columns_to_read(also, numbers)
        height, start = self.source.height, 0
        total = None if height is None else ceil(height / batch_rows(columns))
        for cells in track(self.source.batches(columns, numeric), Note("registry.scoring"), total):
            yield start, cells
            start += cells.height
        if not start:
            raise InputError("registry.no_households", file=self.source.name)

    def read_whole(self) -> pl.DataFrame:
        """Return all the rows of the columns needed."""
        return pl.concat(self.source.batches(*self._columns_to_read()), how="vertical_relaxed")

    def _columns_to_read(
        self, also: Sequence[str] = (), numbers: Sequence[str] = ()
    ) -> tuple[list[str], set[str]]:
        """Return the columns to read, and those of them that hold numbers."""
        named = [*self.binding.columns, *self.kept, *also, *numbers, self._review]
        numeric = {*self.binding.numbers, *numbers} - set(self.binding.ids.values())
        return list(dict.fromkeys(filter(None, named))), numeric

    def rejected(self, cells: pl.DataFrame) -> pl.Series | None:
        """Return which rows were rejected on the server or refused consent, or None if none."""
        return reduce(or_, marks) if (marks := list(self._set_aside(cells).values())) else None

    def _set_aside(self, cells: pl.DataFrame) -> dict[Problem, pl.Series]:
        """Return the rows that are unscored whatever their answers, under each reason."""
        found = {}
        if self.binding.consent:
            found[REFUSAL] = refused(cells[self.binding.consent])
        if self._review:
            found[Problem(self._review, ProblemReason.REJECTED)] = rejected(cells[self._review])
        return {problem: rows for problem, rows in found.items() if rows.any()}

    def chunks(
        self, also: Sequence[str] = (), numbers: Sequence[str] = (), batches: int = 1
    ) -> Iterator[Chunk]:
        """Yield scored chunks of so many batches, in order, while threads score the next ones."""
        return self.check_codes(self._score_in_threads(also, numbers, batches))

    def check_codes(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """Yield the chunks, and then refuse the file if it looks recoded or emptied."""
        check = CodeCheck(self.card, self.scorer, self.source.value_labels)
        for chunk in chunks:
            if not self.source.reading.accept_codes:
                rejected = chunk.rejected
                check.add(chunk.cells if rejected is None else chunk.cells.filter(~rejected))
            yield chunk
        check.finish(self.source.name)

    def _score_in_threads(
        self, also: Sequence[str], numbers: Sequence[str], batches: int
    ) -> Iterator[Chunk]:
        workers = min(pl.thread_pool_size(), _MAX_WORKERS // batches)
        read = self.batches(also, numbers)
        with ThreadPoolExecutor(workers) as threads:
            pending: deque[Future[Chunk]] = deque()
            while parts := list(islice(read, batches)):
                start, cells = parts[0][0], pl.concat([e for _, e in parts], how="vertical_relaxed")
                pending.append(threads.submit(self.score_chunk, start, cells))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def score_chunk(self, start: int, cells: pl.DataFrame) -> Chunk:
        """Score the rows that begin at `start`. A rejection or a refusal is left unscored."""
        with self._naming_the_file():
            results, groups = self.scorer.results(cells)
        if (is_rejected := self.rejected(cells)) is not None:
            problem = results["problem"]
            for cause, rows in self._set_aside(cells).items():
                problem = problem.set(rows, cause.text)
            results = results.with_columns(pl.when(~pl.lit(is_rejected)).then(pl.all()))
            results = results.with_columns(problem)
        kept = (_without_missing_codes(cells[header]) for header in self.kept)
        scored = pl.DataFrame([*self.ids(cells), *results, *kept])
        return Chunk(start, cells, scored, groups, is_rejected)

    def ids(self, cells: pl.DataFrame) -> list[pl.Series]:
        """Return the id columns, under the card's names."""
        named = self.binding.ids.items()
        return [_without_missing_codes(cells[header]).alias(name) for name, header in named]

    def describe_cell(self, header: str, value: object) -> str | Note:
        """Describe a cell as the file's owner would know it, with its value label."""
        if value is None:
            return Note("registry.blank_cell")
        if value in (MISSING, str(MISSING)):
            return Note("registry.missing_cell")
        text = _number_text(value) if isinstance(value, float) else str(value)
        labels = self.source.value_labels.get(header, {})
        label = labels.get(value) if isinstance(value, int | float | str) else None
        return f"{text} ({label})" if label else text

    def describe_sources(self, question: Question, row: pl.DataFrame) -> str:
        """Describe the cells of one row from which a term is computed, as in "size = 0"."""
        cells = self.binding.cells(row)
        texts = []
        for name in question.source_columns:
            header, value = self.binding.header_of[name], cells[name].item()
            shown = Note("registry.free_text") if is_phrase(value) else None
            texts.append(f"{name} = {shown or self.describe_cell(header, value)}")
        return ", ".join(texts)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise error.within(self.source.name) from None


def _scorer(card: Card, source: Source, ids: tuple[str, ...]) -> Scorer:
    if not source.value_labels:
        return scorer_for(card, tuple(source.columns), ids, source.reading)
    return Scorer(card, Binding(card, source.columns, source.value_labels, ids, source.reading))


def _number_text(number: float) -> str:
    """Write a number in full, never rounded across a cut, but a 32-bit 0.7 as it was typed."""
    is_float32 = number % 1 and abs(number) < 1e5 and float(np.float32(number)) == number
    return str(np.float32(number) if is_float32 else number).removesuffix(".0")


def _without_missing_codes(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return set_null(column, column == MISSING)
    return set_null(column, column == str(MISSING)) if column.dtype == pl.String else column
