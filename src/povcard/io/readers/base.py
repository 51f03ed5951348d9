"""What every reader offers, and the checks that they share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import polars as pl

from povcard.core.errors import InputError, examples, suggestion
from povcard.core.limits import MAX_COLUMNS
from povcard.io.cells import Scalar
from povcard.io.frame_columns import with_missing_codes
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.io.readers.numbers import NumberStyle
from povcard.io.servers import with_numbered_copies

BATCH_CELLS = 3_000_000


class Source(ABC):
    """A table whose header has been read. Rows are read on request, in the file's order."""

    reading = DEFAULT_READING
    is_typed = False
    """Whether the format is one that people fill in by hand."""
    point_is_usual = True
    """Whether 1.234 is a little over one, where nothing in the table says otherwise."""

    def __init__(self, path: Path | None, header: Sequence[str]) -> None:
        self.path = path
        self.name = "the data frame" if path is None else str(path)
        if len(header) > MAX_COLUMNS:
            raise InputError(
                f"{self.name} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Save a copy with only the columns needed."
            )
        self.header = with_numbered_copies(header)
        self._uses = Counter(name for name in self.header if name)
        self.columns: list[str] = list(self._uses)
        self.labels: dict[str, str] = {}
        self.value_labels: dict[str, dict[int | float | str, str]] = {}
        self.orders: dict[str, tuple[Scalar, ...]] = {}
        """The answers from lowest to highest, for each column that states their order."""
        self.height: int | None = None
        """The number of rows, where the file states it."""
        self.sheets: tuple[str, ...] = ()
        """The sheets of a workbook, or the files of a zip, that make up the table."""
        self.repeats: list[Source] = []
        """The tables of a form's repeats that came in the same Kobo workbook or Central zip."""
        self.siblings: list[Source] = []
        """For a Kobo repeat, the workbook's repeats, since it may be inside one of them."""
        self.other_sheets: dict[str, list[str]] = {}
        """The header of each sheet of the workbook that was not read."""
        self.unread: dict[str, str] = {}
        """Each other sheet or file that was not read, and how a note describes it."""

    @property
    def short_name(self) -> str:
        """Its name without the folder."""
        return self.name.replace(str(self.path), self.path.name) if self.path else self.name

    @property
    def notes(self) -> list[str]:
        """What reading it has joined or left out."""
        return notes_of([self])

    @property
    def layout_notes(self) -> list[str]:
        """The rows that were passed over because they are not data."""
        return []

    def with_reading(self, reading: ReadingOptions) -> Self:
        """Set the reading options of the table and of its repeats, and return the table."""
        self.reading = reading
        for repeat in self.repeats:
            repeat.reading = reading
        return self

    def size_column(self) -> str | None:
        """The column of household sizes, where the source itself names one."""
        return None

    @abstractmethod
    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        """The columns as stored: at least one batch, which may be empty."""

    def row_name(self, index: int) -> str:
        """Where a user will find the row that was read at this position, counted from 0."""
        return f"row {index + 1}"

    def batches(
        self, columns: Iterable[str], numbers: Collection[str] = ()
    ) -> Iterator[pl.DataFrame]:
        """The columns, in bounded memory. Text in `numbers` is rewritten as plain numbers."""
        wanted = list(dict.fromkeys(columns))
        self._check(wanted)
        style = NumberStyle(self, [name for name in wanted if name in numbers])
        start = 0
        for batch in self.raw_batches(wanted):
            yield style.rewrite(with_missing_codes(_tidy(batch)), start)
            start += batch.height

    def read(self, columns: Iterable[str], numbers: Collection[str] = ()) -> pl.DataFrame:
        return pl.concat(self.batches(columns, numbers), how="vertical_relaxed", rechunk=True)

    def _check(self, columns: list[str]) -> None:
        for name in columns:
            if name not in self._uses:
                hint = suggestion(name, self.columns) or f" It has {examples(self.columns)}."
                raise InputError(f"{self.name} has no column {name!r}.{hint}")
            if self._uses[name] > 1:
                raise InputError(
                    f"{self.name} has {self._uses[name]} columns named {name!r}. "
                    "Rename or remove all but one."
                )


def notes_of(sources: Sequence[Source]) -> list[str]:
    """Return the rows that some tables passed over, and the sheets that none of them read."""
    notes = []
    for source in sources:
        tables = [e for each in sources if each.path == source.path for e in (each, *each.repeats)]
        read = list(dict.fromkeys(sheet for each in tables for sheet in each.sheets))
        if unread := [text for name, text in source.unread.items() if name not in read]:
            notes.append(f"{source.path}: read {examples(read, 20)}, and not {', '.join(unread)}.")
        notes += [f"{source.name}: {note}" for note in source.layout_notes]
    return list(dict.fromkeys(notes))


def batch_rows(columns: Collection[str]) -> int:
    return max(1, BATCH_CELLS // max(len(columns), 8))


def damaged(path: Path, kind: str, error: BaseException) -> InputError:
    cause = str(error).strip().partition("\n")[0][:200]
    return InputError(
        f"{path} cannot be read as {kind} ({cause}). It may be cut short, damaged or of another "
        "format. Save or copy it again."
    )


def _tidy(batch: pl.DataFrame) -> pl.DataFrame:
    """NaN as null, and categories as text."""
    changed = []
    for name, dtype in batch.schema.items():
        if dtype.is_float() and batch[name].is_nan().any():
            changed.append(batch[name].fill_nan(None))
        elif dtype in (pl.Categorical, pl.Enum, pl.Null):
            changed.append(batch[name].cast(pl.String))
    return batch.with_columns(changed) if changed else batch
