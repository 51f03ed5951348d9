"""Open the raw files of a survey, and keep their columns in memory once they are read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.keywords import Topics, column_topics
from povcard.drafting.proposals import UserChoices
from povcard.io.cells import key
from povcard.io.ids import id_text
from povcard.io.readers.numbers import NumberStyle
from povcard.io.servers import server_columns
from povcard.io.sources import Data, Source, open_source
from povcard.survey.repeats import parent_ids
from povcard.survey.review import rejected, review_column

_NUMERAL = r"^\s*[+\u2212-]?[0-9.,][0-9., '\u2019\u00a0\u202f\u2009]*([eE][+-]?[0-9]+)?\s*$"
_MAX_CELLS_READ_WHOLE = 500_000


class RawFile(Source):
    """A table of the survey, without rejected submissions, and with the topics of its columns.

    It is a `Source`, so a trial study can name it in place of the file, which is then read once.

    Attributes:
        location: How a study names it: a path, a frame, or a path with a sheet.
        title: Its name without the folder.
        metadata: The columns that a form's server added.
        duplicate_names: The names that several columns share. `columns` leaves these out.
        parents: For a form's repeat, the submission that each row belongs to.
        id_aliases: Its own header for each column of the id that it calls by another name.
    """

    def __init__(self, location: Data, source: Source, dropped: pl.Series | None = None) -> None:
        super().__init__(source.path, source.header)
        self.location, self._data, self._source = location, location, source
        self.name, self.title = source.name, source.short_name
        self.labels, self.value_labels = source.labels, source.value_labels
        self.orders, self.is_hand_entered = source.orders, source.is_hand_entered
        self.sheets, self.siblings = source.sheets, source.siblings
        self.other_sheets, self.unread = source.other_sheets, source.unread

        if dropped is None and (review := review_column(source.columns)):
            dropped = rejected(source.read([review])[review])
        self._dropped = dropped
        self.n_rejected = 0 if dropped is None else int(dropped.sum())
        self._kept = (~dropped).arg_true() if dropped is not None and self.n_rejected else None
        self.height = source.height if self._kept is None else len(self._kept)

        self.metadata = server_columns(self.columns)
        self.duplicate_names = [name for name in self.columns if self._uses[name] > 1]
        self.columns = [name for name in self.columns if self._uses[name] == 1]
        self.topics = {name: self._find_topics(name) for name in self.columns}
        if self.metadata:  # R, and some exports, write assets.tv for assets/tv.
            for name in set(_choice_columns(self.columns, ".").values()):
                self.topics[name] |= {"choices"}
        self._choices = _choice_columns(self.columns, "/")
        self._multiples = set(self._choices.values())
        self._by_lower_name = {name.lower(): name for name in reversed(self.columns)}

        self.parents: pl.Series | None = None
        self.id_aliases: dict[str, str] = {}
        self._cells: dict[str, pl.Series] = {}
        self._ids: dict[tuple[str, ...], pl.Series] = {}

    @property
    def layout_notes(self) -> list[Note]:
        return self._source.layout_notes

    def row_name(self, index: int) -> Note:
        return self._source.row_name(index if self._kept is None else self._kept[index])

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        self.load(columns)
        yield pl.DataFrame([self._cells[name] for name in columns])

    def open_repeats(self) -> Iterator["RawFile"]:
        """Yield the form's repeats that came in this file, without rejected submissions' rows."""
        for repeat in self._source.repeats:
            if (pair := parent_ids(repeat, self._source)) is not None:
                parents, ids = pair
                rejected_ids = ids.clear() if self._dropped is None else ids.filter(self._dropped)
                dropped = parents.is_in(rejected_ids.implode()).fill_null(False)
                file = RawFile({"path": self._data, "sheet": repeat.sheets[0]}, repeat, dropped)
                file.parents = parents.filter(~dropped)
                yield file

    def load(self, names: Iterable[str]) -> None:
        """Read, in one pass, the columns that are not yet in memory. A small file is read whole."""
        if all(name in self._cells for name in names):
            return
        small = self.height is not None and self.height * len(self.columns) <= _MAX_CELLS_READ_WHOLE
        unread = [name for name in (self.columns if small else names) if name not in self._cells]
        frame = self._source.read(unread)
        frame = NumberStyle(self._source, _numeral_columns(frame)).rewrite(frame, 0)
        self._cells |= (frame if self._kept is None else frame[self._kept]).to_dict()

    def find(self, name: str) -> str | None:
        """Return its header for a name, which may differ in case or be an alias of the id."""
        if name in self.topics:
            return name
        return self._by_lower_name.get(name.lower()) or self.id_aliases.get(name)

    def names_about(self, *topics: str) -> list[str]:
        """Return the names of the columns that mention any of these topics."""
        return [name for name, found in self.topics.items() if not found.isdisjoint(topics)]

    def profiles(self, names: list[str]) -> list[ColumnProfile]:
        """Read and profile the columns, except those that hold dates, lists or bytes."""
        self.load(names)
        columns = (self.profile(name, self._cells[name]) for name in names)
        return [column for column in columns if is_plain(column.cells)]

    def profile(self, name: str, cells: pl.Series) -> ColumnProfile:
        """Profile some cells as those of a column, with that column's labels and topics."""
        return ColumnProfile(
            name,
            cells,
            self.topics[name],
            self.title,
            self.labels.get(name, ""),
            {key(code): text for code, text in self.value_labels.get(name, {}).items()},
            order=self.orders.get(name, ()),
            known_multiple=name in self._multiples,
            choice_of=self._choices.get(name, ""),
        )

    def id_columns(self, names: Iterable[str]) -> pl.DataFrame:
        return self.read([self.find(name) or name for name in names])

    def ids(self, names: Iterable[str]) -> pl.Series:
        """Return each row's household as one text, made from the columns of the id."""
        if self.parents is not None:
            return self.parents
        headers = tuple(self.find(name) or name for name in names)
        if headers not in self._ids:
            self._ids[headers] = id_text(self.read(headers))
        return self._ids[headers]

    def _find_topics(self, name: str) -> Topics:
        if name in self.metadata:
            return frozenset({"server"})
        # A server puts a group's name first, which says nothing about the question.
        bare = re.sub(r"^(\w+[.-])+(?=[^\W\d]\w*$)", "", name) if self.metadata else name
        return column_topics(bare, self.labels.get(name, ""))


def open_raw_files(data: Data, choices: UserChoices) -> list[RawFile]:
    """Open a file's table, and any other sheets that have the households' id, such as a roster."""
    expected = [*choices.id, choices.welfare, choices.poor, choices.size, choices.weight]

    def open_table(sheet: str | None = None) -> RawFile:
        reading = replace(choices.reading, sheet=sheet) if sheet else choices.reading
        file = RawFile(data, open_source(data, list(filter(None, expected)), reading))
        if not file.columns:
            raise InputError("drafting.no_columns", file=file.name)
        if not (file.height or len(file.read(file.columns[:1]))):
            raise InputError("drafting.no_rows", file=file.name)
        return file

    files = [first := open_table()]
    ids = {name.lower() for name in (*choices.id, *first.names_about("household_id"))}
    for sheet, header in first.other_sheets.items():
        if not choices.reading.sheet and ids.intersection(map(str.lower, header)):
            files.append(open_table(sheet))
    if len(files) > 1:
        for file in files:
            file.location = {"path": data, "sheet": file.sheets[0]}
    return files


def is_plain(cells: pl.Series) -> bool:
    """Return whether cells are numbers, text or booleans, and not dates, lists or bytes."""
    return cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Boolean)


def _choice_columns(names: list[str], separator: str) -> dict[str, str]:
    """Return the select_multiple of each column that is one of its choices, as assets/tv is."""
    known = set(names)
    prefixes = ((n, n[:at]) for n in names for at, letter in enumerate(n) if letter == separator)
    choices = {name: prefix for name, prefix in prefixes if prefix in known}
    counts = Counter(choices.values())
    return {name: prefix for name, prefix in choices.items() if counts[prefix] > 1}


def _numeral_columns(frame: pl.DataFrame) -> list[str]:
    """Return the text columns that mostly hold numbers with a decimal mark or a separator."""
    return [
        column.name
        for column in frame
        if column.dtype == pl.String and column.str.contains(r"[0-9][., \u00a0\u202f][0-9]").any()
        if (numerals := column.unique().str.contains(_NUMERAL)).sum() > numerals.count() / 2
    ]
