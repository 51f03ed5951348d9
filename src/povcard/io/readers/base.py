"""The base class of the readers, and the checks that they share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import polars as pl

from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.limits import MAX_COLUMNS
from povcard.core.messages import Note
from povcard.io.cells import Scalar
from povcard.io.missing_codes import mark_unanswered
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.io.readers.numbers import NumberStyle
from povcard.io.servers import with_numbered_copies

BATCH_CELLS = 3_000_000


class Source(ABC):
    """A table whose header has been read. Rows are read on request, in the file's order.

    Attributes:
        name: What messages call the table.
        header: The header's cells, empty and repeated ones included.
        columns: The distinct names in the header.
        is_hand_entered: Whether the format is one that people fill in by hand.
        assumes_decimal_point: Whether 1.234 is a little over one, if no other number tells.
        orders: The answers from lowest to highest, for each column that states their order.
        height: The number of rows, if the file states it.
        sheets: The sheets of a workbook, or the files of a zip, that make up the table.
        repeats: The tables of a form's repeats that came in the same workbook or zip.
        siblings: For a Kobo repeat, all of the workbook's repeats, since it may be inside one.
        other_sheets: The header of each sheet of the workbook that was not read.
        unread: Each sheet or file that was not read, and how a note describes it.
    """

    reading = DEFAULT_READING
    is_hand_entered = False
    assumes_decimal_point = True

    def __init__(self, path: Path | None, header: Sequence[str], name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path or Note("io.data_frame"))
        if len(header) > MAX_COLUMNS:
            raise InputError(
                "io.too_many_columns", name=self.name, count=len(header), limit=MAX_COLUMNS
            )
        self.header = with_numbered_copies(header)
        self._uses = Counter(name for name in self.header if name)
        self.columns: list[str] = list(self._uses)
        self.labels: dict[str, str] = {}
        self.value_labels: dict[str, dict[int | float | str, str]] = {}
        self.orders: dict[str, tuple[Scalar, ...]] = {}
        self.height: int | None = None
        self.sheets: tuple[str, ...] = ()
        self.repeats: list[Source] = []
        self.siblings: list[Source] = []
        self.other_sheets: dict[str, list[str]] = {}
        self.unread: dict[str, str | Note] = {}

    @property
    def short_name(self) -> str:
        """Return the table's name without its folder."""
        return self.name.replace(str(self.path), self.path.name) if self.path else self.name

    @property
    def notes(self) -> list[Note]:
        """Return notes on what was joined or left out in reading the table."""
        return reading_notes([self])

    @property
    def layout_notes(self) -> list[Note]:
        """Return notes on the rows that were passed over because they are not data."""
        return []

    def with_reading(self, reading: ReadingOptions) -> Self:
        """Set the reading options of the table and of its repeats, and return the table."""
        self.reading = reading
        for repeat in self.repeats:
            repeat.reading = reading
        return self

    def size_column(self) -> str | None:
        """Return the column of household sizes, if the source itself names one."""
        return None

    @abstractmethod
    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        """Yield the columns as they are stored, in at least one batch, which may be empty."""

    def row_name(self, index: int) -> Note:
        """Tell where a user will find the row that was read at this position, counted from 0."""
        return Note("io.row", number=index + 1)

    def batches(
        self, columns: Iterable[str], numbers: Collection[str] = ()
    ) -> Iterator[pl.DataFrame]:
        """Yield the columns in batches, with the text of those in `numbers` as plain numbers."""
        wanted = list(dict.fromkeys(columns))
        self._check_columns(wanted)
        style = NumberStyle(self, [name for name in wanted if name in numbers])
        start = 0
        for batch in self.raw_batches(wanted):
            yield style.rewrite(mark_unanswered(_normalise_types(batch)), start)
            start += batch.height

    def read(self, columns: Iterable[str], numbers: Collection[str] = ()) -> pl.DataFrame:
        """Return all the batches of `batches` as one frame."""
        return pl.concat(self.batches(columns, numbers), how="vertical_relaxed", rechunk=True)

    def _check_columns(self, columns: list[str]) -> None:
        for name in columns:
            if name not in self._uses:
                known = Note("io.known_columns", columns=examples(self.columns))
                hint = did_you_mean(name, self.columns) or known
                raise InputError("io.no_column", name=self.name, column=name, hint=hint)
            if (uses := self._uses[name]) > 1:
                raise InputError("io.repeated_column", name=self.name, count=uses, column=name)


def reading_notes(sources: Sequence[Source]) -> list[Note]:
    """Return notes on the rows that these tables passed over, and on sheets that none read."""
    notes = []
    for source in sources:
        tables = [e for each in sources if each.path == source.path for e in (each, *each.repeats)]
        read = list(dict.fromkeys(sheet for each in tables for sheet in each.sheets))
        if unread := [title for name, title in source.unread.items() if name not in read]:
            path, read_names = source.path, examples(read, 20)
            notes.append(Note("io.unread_tables", path=path, read=read_names, unread=unread))
        notes += [Note("core.within", place=source.name, cause=e) for e in source.layout_notes]
    return list(dict.fromkeys(notes))


def batch_rows(columns: Collection[str]) -> int:
    """Return how many rows of these columns make one batch."""
    return max(1, BATCH_CELLS // max(len(columns), 8))


def damaged_file_error(path: Path, format: Note, error: BaseException) -> InputError:
    """Return the error for a file that its format's library could not read."""
    cause = str(error).strip().partition("\n")[0][:200]
    return InputError("io.damaged_file", path=path, format=format, cause=cause)


def _normalise_types(batch: pl.DataFrame) -> pl.DataFrame:
    """Replace NaN with null, and categories with text."""
    changed = []
    for name, dtype in batch.schema.items():
        if dtype.is_float() and batch[name].is_nan().any():
            changed.append(batch[name].fill_nan(None))
        elif dtype in (pl.Categorical, pl.Enum, pl.Null):
            changed.append(batch[name].cast(pl.String))
    return batch.with_columns(changed) if changed else batch
