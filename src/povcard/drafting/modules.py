"""One raw file, whose columns are read once and then kept."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from povcard.drafting.columns import Column
from povcard.drafting.keywords import Topics, topics_of
from povcard.io.cells import key
from povcard.io.ids import id_text
from povcard.io.readers.numbers import NumberStyle
from povcard.io.servers import server_columns
from povcard.io.sources import Data, Source
from povcard.survey.repeats import parent_ids
from povcard.survey.review import rejected, review_column

_NUMERAL = r"^\s*[+\u2212-]?[0-9.,][0-9., '\u2019\u00a0\u202f\u2009]*([eE][+-]?[0-9]+)?\s*$"
_CELLS_READ_AT_ONCE = 500_000


class Module(Source):
    """Stands in for its file while a draft is tried out, without the rejected submissions."""

    def __init__(self, given: Data, source: Source, left_out: pl.Series | None = None) -> None:
        super().__init__(source.path, source.header)
        self.given, self._source = given, source
        self.name, self.title = source.name, source.short_name
        self.labels, self.value_labels = source.labels, source.value_labels
        self.orders, self.is_typed = source.orders, source.is_typed
        self.sheets, self.siblings = source.sheets, source.siblings
        self.other_sheets, self.unread, self._file = source.other_sheets, source.unread, given
        if left_out is None and (review := review_column(source.columns)):
            left_out = rejected(source.read([review])[review])
        self._left_out = left_out
        self.rejections = 0 if left_out is None else int(left_out.sum())
        self._kept = (~left_out).arg_true() if left_out is not None and self.rejections else None
        self.height = source.height if self._kept is None else len(self._kept)
        self.metadata = server_columns(self.columns)
        self.parents: pl.Series | None = None
        """For a repeat, the submission that each row belongs to."""
        self.repeated = [name for name in self.columns if self._uses[name] > 1]
        self.columns = [name for name in self.columns if self._uses[name] == 1]
        self.topics = {name: self._topics(name) for name in self.columns}
        if self.metadata:  # R, and some exports, write assets.tv for assets/tv.
            for name in set(_choice_columns(self.columns, ".").values()):
                self.topics[name] |= {"choices"}
        self._choices = _choice_columns(self.columns, "/")
        self._multiples = set(self._choices.values())
        self._spellings = {name.lower(): name for name in reversed(self.columns)}
        self.same_id: dict[str, str] = {}
        """Its own header for each column of the id that it calls by another name."""
        self._cells: dict[str, pl.Series] = {}
        self._ids: dict[tuple[str, ...], pl.Series] = {}

    @property
    def layout_notes(self) -> list[str]:
        return self._source.layout_notes

    def repeat_modules(self) -> list["Module"]:
        """Return the repeats that came in the same file, each under the name that a study gives."""
        modules = []
        for repeat in self._source.repeats:
            if (pair := parent_ids(repeat, self._source)) is not None:
                gone = pair[1].clear() if self._left_out is None else pair[1].filter(self._left_out)
                left_out = pair[0].is_in(gone.implode()).fill_null(False)
                modules.append(
                    Module({"path": self._file, "sheet": repeat.sheets[0]}, repeat, left_out)
                )
                modules[-1].parents = pair[0].filter(~left_out)
        return modules

    def row_name(self, index: int) -> str:
        return self._source.row_name(index if self._kept is None else self._kept[index])

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        self.load(columns)
        yield pl.DataFrame([self._cells[name] for name in columns])

    def load(self, names: Iterable[str]) -> None:
        """Read, in one pass, those of the columns that are new."""
        if all(name in self._cells for name in names):
            return
        small = self.height is not None and self.height * len(self.columns) <= _CELLS_READ_AT_ONCE
        fresh = [name for name in (self.columns if small else names) if name not in self._cells]
        frame = self._source.read(fresh)
        frame = NumberStyle(self._source, _numerals(frame)).rewrite(frame, 0)
        self._cells |= (frame if self._kept is None else frame[self._kept]).to_dict()

    def spelling(self, name: str) -> str | None:
        if name in self.topics:
            return name
        return self._spellings.get(name.lower()) or self.same_id.get(name)

    def about(self, *topics: str) -> list[str]:
        return [name for name, said in self.topics.items() if not said.isdisjoint(topics)]

    def profiles(self, names: list[str]) -> list[Column]:
        self.load(names)
        columns = (self.profile(name, self._cells[name]) for name in names)
        return [each for each in columns if is_plain(each.cells)]

    def profile(self, name: str, cells: pl.Series) -> Column:
        answers = {key(code): text for code, text in self.value_labels.get(name, {}).items()}
        return Column(
            name,
            cells,
            self.topics[name],
            self.title,
            self.labels.get(name, ""),
            answers,
            order=self.orders.get(name, ()),
            known_multiple=name in self._multiples,
            choice_of=self._choices.get(name, ""),
        )

    def parts(self, names: Iterable[str]) -> pl.DataFrame:
        return self.read([self.spelling(name) or name for name in names])

    def ids(self, names: Iterable[str]) -> pl.Series:
        if self.parents is not None:
            return self.parents
        spelled = tuple(self.spelling(name) or name for name in names)
        if spelled not in self._ids:
            self._ids[spelled] = id_text(self.parts(spelled))
        return self._ids[spelled]

    def _topics(self, name: str) -> Topics:
        """A server puts a group's name first, which says nothing about the question."""
        if name in self.metadata:
            return frozenset({"server"})
        own = re.sub(r"^(\w+[.-])+(?=[^\W\d]\w*$)", "", name) if self.metadata else name
        return topics_of(own, self.labels.get(name, ""))


def is_plain(cells: pl.Series) -> bool:
    """Numbers, text or true and false: not dates, lists or bytes."""
    return cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Boolean)


def _choice_columns(names: list[str], mark: str) -> dict[str, str]:
    """Return the select_multiple of each column that is one of its choices, as assets/tv is."""
    known = set(names)
    starts = ((e, e[:at]) for e in names for at, letter in enumerate(e) if letter == mark)
    choices = {name: start for name, start in starts if start in known}
    counts = Counter(choices.values())
    return {name: start for name, start in choices.items() if counts[start] > 1}


def _numerals(frame: pl.DataFrame) -> list[str]:
    """Text columns of numbers, which may have decimal commas."""
    found = []
    for column in frame:
        if column.dtype == pl.String and column.str.contains(r"[0-9][., \u00a0\u202f][0-9]").any():
            numerals = column.unique().str.contains(_NUMERAL)
            found += [column.name] * (numerals.sum() > numerals.count() / 2)
    return found
