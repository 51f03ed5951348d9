"""Numbers as each country writes them: 1,234.5, 1.234,5 or 1 234,5."""

from collections.abc import Iterator
from typing import Protocol

import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.options import ReadingOptions

_OTHER = {".": ",", ",": "."}
_GAPS = " '\u2019\u00a0\u202f\u2009"
_EITHER = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_NOT_WHOLE = r"[., ']|[^[:ascii:]]"
# Arabic, Persian, Devanagari, Bengali, Thai, Burmese, Khmer and full-width digits.
_ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xE50, 0x1040, 0x17E0, 0xFF10)
_PLAIN = {chr(zero + digit): str(digit) for zero in _ZEROS for digit in range(10)}
_PLAIN |= {"\u2212": "-", "\u066b": ".", "\uff0e": "."}


class RawTable(Protocol):
    """The part of a `Source` from which the style of its numbers is found."""

    name: str
    reading: ReadingOptions
    point_is_usual: bool

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]: ...

    def row_name(self, index: int) -> Note: ...


class NumberStyle:
    """Rewrites a source's numbers in plain form.

    Most values can be read in only one way. For one like 1.234, the column's other values decide,
    and failing them those of the other columns of numbers.
    """

    def __init__(self, source: RawTable, columns: list[str]) -> None:
        self._source = source
        self._columns = columns
        self._shown: dict[str, set[str]] = {}

    def rewrite(self, batch: pl.DataFrame, start: int) -> pl.DataFrame:
        changed = [
            self._rewrite(column, start)
            for column in map(batch.get_column, self._columns)
            if column.dtype == pl.String and column.str.contains(_NOT_WHOLE).any()
        ]
        return batch.with_columns(changed) if changed else batch

    def _rewrite(self, column: pl.Series, start: int) -> pl.Series:
        text = _trimmed(column)
        if self._source.reading.decimal:
            return _plain(text, self._source.reading.decimal).fill_null(column)
        first = self._settle(text, start)
        if first == "." and text.cast(pl.Float64, strict=False).null_count() == text.null_count():
            return text
        return _plain(text, first).fill_null(_plain(text, _OTHER[first])).fill_null(column)

    def _settle(self, text: pl.Series, start: int) -> str:
        """The decimal mark for those values that could have either."""
        either = text.str.contains(_EITHER)
        if not either.any():
            return "."
        marks = self._marks(text.name)
        commas = either & text.str.contains(",", literal=True)
        if self._source.point_is_usual and (either & ~commas).any():
            if not marks and commas.any():
                raise self._ambiguous(text, commas, start)
            marks = marks | {"."}
        if len(marks) != 1:
            raise self._ambiguous(text, either, start)
        return min(marks)

    def _marks(self, name: str) -> set[str]:
        if name not in self._shown:
            self._shown[name] = self._search([name]) or self._search(self._columns)
        return self._shown[name]

    def _search(self, columns: list[str]) -> set[str]:
        """The decimal marks that the first telling rows show."""
        for batch in self._source.raw_batches(columns):
            texts = (_trimmed(column) for column in batch if column.dtype == pl.String)
            if marks := {mark for text in texts for mark in _OTHER if _shows(text, mark)}:
                return marks
        return set()

    def _ambiguous(self, text: pl.Series, either: pl.Series, start: int) -> InputError:
        index = either.arg_true()[0]
        value = text[index]
        return InputError(
            "io.ambiguous_number",
            name=self._source.name,
            row=self._source.row_name(start + index),
            column=text.name,
            value=value,
            fraction=value.replace(",", "."),
            whole=value.replace(",", "").replace(".", ""),
        )


def _trimmed(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().str.replace_many(_PLAIN)


def _fits(text: pl.Series, mark: str) -> pl.Series:
    group = f"[{_OTHER[mark]}{_GAPS}]"
    # India groups by twos above the thousands.
    grouped = rf"[1-9][0-9]{{0,2}}(({group}[0-9]{{3}})*|(,[0-9]{{2}})+){group}[0-9]{{3}}"
    number = rf"(({grouped}|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    return text.str.contains(rf"^[+-]?{number}([eE][+-]?[0-9]+)?$")


def _shows(text: pl.Series, mark: str) -> bool:
    return (_fits(text, mark) & ~_fits(text, _OTHER[mark])).any()


def _plain(text: pl.Series, mark: str) -> pl.Series:
    """The values that are numbers with this decimal mark, in plain form; null for the rest."""
    dropped = [_OTHER[mark], *_GAPS]
    plain = text.str.replace_many([mark, *dropped], [".", *[""] * len(dropped)])
    return pl.select(pl.when(_fits(text, mark)).then(plain)).to_series()
