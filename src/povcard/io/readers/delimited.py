"""Read CSV and other delimited files as text, so that `007`, `None` and `#2` stay as they are.

Polars parses each block of lines that is seen to be regular. It checks no field count when it
reads only some columns, so any other block goes through `csv`, which can name the line at fault.
"""

import csv
import io
import re
import zipfile
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TextIO

import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.readers.base import Source, damaged_file_error
from povcard.io.readers.dialect import (
    find_separator,
    is_regular,
    parse_head,
    quote_all,
    usual_width,
)
from povcard.io.readers.encoding import decode_checked
from povcard.io.readers.layout import HEAD_ROWS, TOTALS, TableLayout
from povcard.io.readers.table_choice import check_one_table, grid_from_rows
from povcard.io.servers import server_columns

TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt")
BLOCK_CHARACTERS = 4_000_000
START_BYTES = 16_000_000
_MAX_LINE_CHARACTERS = 16_000_000


class _LineIndex:
    """A map from rows to lines of the file, which stores only the rows that follow a gap."""

    def __init__(self) -> None:
        self._rows, self._lines = array("q", [0]), array("q", [0])

    def mark(self, row: int, line: int) -> None:
        if line > self._lines[-1]:  # A file may be read more than once.
            self._rows.append(row)
            self._lines.append(line)

    def line_of(self, row: int) -> int:
        at = bisect_right(self._rows, row) - 1
        return self._lines[at] + row - self._rows[at]


class DelimitedSource(Source):
    """A text file whose separator, encoding and header are found from its start."""

    is_hand_entered = True

    def __init__(
        self,
        path: Path,
        expect: Collection[str],
        encoding: str | None,
        entry: zipfile.Path | None = None,
    ) -> None:
        """Open a text file or, with `entry`, one of the files in the zip at `path`."""
        self._path, self._file = path, entry or path
        self.name = name = str(Note("io.file_in_zip", path=path, file=entry.at) if entry else path)
        self._encoding = encoding or decode_checked(_first_bytes(self._file), name).encoding
        with self._open() as file:
            lines = [self._read_line(file) for _ in range(HEAD_ROWS)]
        lines[0] = lines[0].removeprefix("\ufeff")
        self._separator = find_separator(name, lines, expect)
        rows, ends = parse_head(lines, self._separator)
        self.head = grid_from_rows(entry.at if entry else name, rows, expect)
        self._layout = layout = TableLayout(rows, expect)
        at = layout.header_row
        super().__init__(path, layout.header, name)
        self.sheets = (entry.at,) if entry else ()
        layout.check_first_rows(name, lambda row: Note("io.line", number=ends[row]))
        check_one_table(name, self.head)
        # Kobo puts semicolons between fields, but writes numbers with a point in every country.
        self.assumes_decimal_point = self._separator == "," or bool(server_columns(self.columns))
        self._header_lines = ends[layout.first_row - 1]
        self._quotes_text = lines[ends[at] - 1].strip() == quote_all(rows[at], self._separator)
        self._named_width = max((i + 1 for i, name in enumerate(self.header) if name), default=0)
        self._first_named = self.header.index(self.columns[0]) if self.columns else 0
        self._width = usual_width([rows[at], *rows[layout.first_row :]], self._named_width)
        self._lines = _LineIndex()
        # A later row that has one of these spellings may be a second header.
        cases = (str, str.lower, str.upper, str.capitalize)
        self._spellings = pl.Series([case(e) for e in self.columns for case in cases]).unique()

    @property
    def layout_notes(self) -> list[Note]:
        return self._layout.notes

    def row_name(self, index: int) -> Note:
        return Note("io.line", number=self._lines.line_of(index))

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        positions = {name: self.header.index(name) for name in columns}
        row, line = 0, self._header_lines + 1
        with self._open() as file:
            for _ in range(self._header_lines):
                self._read_line(file)
            while block := file.read(BLOCK_CHARACTERS) + self._read_line(file):
                self._lines.mark(row, line)
                if self._quotes_text and "NA" in block:
                    block = self._blank_bare_na(block, file)
                if (batch := self._parse_regular(block, positions, line)) is not None:
                    line += batch.height
                else:
                    batch, line = self._parse_by_record(block, file, positions, row, line)
                row += batch.height
                yield batch
        if not row:
            yield pl.DataFrame(schema=dict.fromkeys(columns, pl.String))

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with self._file.open("r", encoding=self._encoding) as file:
                yield file
        except (zipfile.BadZipFile, zlib.error) as error:
            raise damaged_file_error(self._path, Note("io.format_zip"), error) from None
        except UnicodeError as error:
            raise InputError(
                "io.wrong_encoding", name=self.name, encoding=self._encoding, cause=str(error)
            ) from None

    def _read_line(self, file: TextIO) -> str:
        line = file.readline(_MAX_LINE_CHARACTERS)
        if len(line) == _MAX_LINE_CHARACTERS:
            raise InputError("io.line_too_long", name=self.name, limit=_MAX_LINE_CHARACTERS)
        return line

    def _blank_bare_na(self, block: str, rest: TextIO) -> str:
        """Remove each unquoted NA. R quotes all text, so only its quoted "NA" is an answer."""
        unclosed = block.count('"') % 2
        while unclosed and len(block) < _MAX_LINE_CHARACTERS and (line := self._read_line(rest)):
            block += line
            unclosed ^= line.count('"') % 2
        inside = f"[^{self._separator}\n]"
        return re.sub(f'("[^"]*")|(?<!{inside})NA(?!{inside})', r"\1", block)

    def _parse_regular(
        self, block: str, positions: dict[str, int], line: int
    ) -> pl.DataFrame | None:
        """Parse a block with Polars, or return None if it must be read record by record."""
        data = block.encode() if block.endswith("\n") else f"{block}\n".encode()
        if not is_regular(data, ord(self._separator), self._width):
            return None
        read = sorted({self._first_named, *positions.values()})
        frame = pl.read_csv(
            data, has_header=False, separator=self._separator, infer_schema=False, columns=read
        )
        frame.columns = [str(position) for position in read]
        if self._has_extra_cells(data):
            return None
        if len(suspects := self._suspect_rows(frame, data)):
            lines = block.split("\n")
            records = csv.reader((lines[at] for at in suspects), delimiter=self._separator)
            for at, cells in zip(suspects, records, strict=True):
                if _is_empty(cells):
                    return None
                self._check_record(cells, line + at)
        return frame.select(
            pl.when(pl.col(str(at)) != "").then(pl.col(str(at))).alias(name)
            for name, at in positions.items()
        )

    def _suspect_rows(self, frame: pl.DataFrame, data: bytes) -> pl.Series:
        """Return the rows that may be empty, totals or a header, for a look at all their cells."""
        first = pl.col(str(self._first_named)).fill_null("").str.strip_chars(' \t"\ufeff')
        unusual = first.is_in(["", self.header[self._first_named]])
        if self._layout.has_numbered_ids:
            unusual |= ~first.str.contains("[0-9]")
        else:
            unusual |= first.str.contains(TOTALS)
        # A header has a word where the other rows have a number.
        start = frame.head(HEAD_ROWS).cast(pl.Float32, strict=False)
        numeric = max(start, key=pl.Series.count).name
        worded = pl.col(numeric).cast(pl.Float32, strict=False).is_null()
        rows = frame.with_row_index().filter(unusual | worded)
        cells = pl.exclude("index")
        empty = pl.all_horizontal(cells.fill_null("").str.strip_chars() == "")
        named = pl.any_horizontal(cells.is_in(self._spellings.implode()))
        blank_first = rows.filter(first == "")
        if not (blank_first.height and (b"otal" in data or b"OTAL" in data)):
            blank_first = blank_first.filter(empty)
        others = rows.filter(named | (unusual & (first != "")))
        return pl.concat([blank_first["index"], others["index"]]).sort()

    def _has_extra_cells(self, data: bytes) -> bool:
        """Return whether any line has something in the fields that follow the header's last."""
        ending = (self._separator * (self._width - len(self.header)) + "\n").encode()
        return len(ending) > 1 and data.count(ending) != data.count(b"\n")

    def _parse_by_record(
        self, block: str, rest: TextIO, positions: dict[str, int], row: int, line: int
    ) -> tuple[pl.DataFrame, int]:
        """Return the block's rows and the next line's number. The last may run on into `rest`."""
        lines = io.StringIO(block).readlines()
        reader = csv.reader(chain(lines, rest), delimiter=self._separator, strict=True)
        rows: list[list[str | None]] = []
        expected = line
        while reader.line_num < len(lines):
            start = line + reader.line_num
            cells = self._next_record(reader, start)
            if _is_empty(cells):
                continue
            self._check_record(cells, start)
            if start != expected:
                self._lines.mark(row + len(rows), start)
            expected = start + 1
            rows.append([cells[position] or None for position in positions.values()])
        frame = pl.DataFrame(rows, schema=dict.fromkeys(positions, pl.String), orient="row")
        return frame, line + reader.line_num

    def _next_record(self, reader: Iterator[list[str]], line: int) -> list[str]:
        try:
            return next(reader)
        except csv.Error as error:
            raise InputError(
                "io.stray_quote", name=self.name, line=line, cause=str(error)
            ) from None

    def _check_record(self, cells: list[str], line: int) -> None:
        fits = len(cells) in (self._width, len(self.header))
        if not fits or "".join(cells[len(self.header) :]).strip():
            raise InputError(
                "io.too_many_fields" if len(cells) > self._named_width else "io.too_few_fields",
                name=self.name,
                line=line,
                count=len(cells),
                expected=len(self.header),
                text=self._separator.join(cells)[:80],
                separator=self._separator,
            )
        if code := self._layout.fault_code(cells):
            raise InputError(code, name=self.name, row=Note("io.line", number=line))


def _is_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip("\x1a \t")


def _first_bytes(path: Path | zipfile.Path) -> bytes:
    """Return enough of a file to tell its encoding, with no character cut in two."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
        return start.rstrip(bytes(range(128, 256))) if file.read(1) else start
