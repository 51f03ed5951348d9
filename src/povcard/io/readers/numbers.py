"""Read numbers as each country writes them: 1,234.5, 1.234,5 or 1 234,5."""

from collections.abc import Iterator
from typing import Protocol

import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.options import ReadingOptions

_OTHER_MARK = {".": ",", ",": "."}
_GROUP_SPACES = " '\u2019\u00a0\u202f\u2009"
_AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_NOT_WHOLE = r"[., ']|[^[:ascii:]]"
# The zeros of Arabic, Persian, Devanagari, Bengali, Thai, Burmese, Khmer and full-width digits.
_ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xE50, 0x1040, 0x17E0, 0xFF10)
_TO_ASCII = {chr(zero + digit): str(digit) for zero in _ZEROS for digit in range(10)}
_TO_ASCII |= {"\u2212": "-", "\u066b": ".", "\uff0e": "."}


class RawTable(Protocol):
    """The part of a `Source` from which the style of its numbers is found."""

    name: str
    reading: ReadingOptions
    assumes_decimal_point: bool

    def raw_batches(self, columns: list[str]) -> Iterator[pl.DataFrame]: ...

    def row_name(self, index: int) -> Note: ...


class NumberStyle:
    """A converter of a source's numbers to plain form, such as 1234.5.

    Most values can be read in only one way. For one like 1.234, the column's other values decide,
    and failing them those of the other columns of numbers.
    """

    def __init__(self, source: RawTable, columns: list[str]) -> None:
        self._source = source
        self._columns = columns
        self._found_marks: dict[str, set[str]] = {}

    def rewrite(self, batch: pl.DataFrame, start: int) -> pl.DataFrame:
        """Return a batch, whose first row has the index `start`, with its numbers in plain form."""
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
        mark = self._decimal_mark(text, start)
        if mark == "." and text.cast(pl.Float64, strict=False).null_count() == text.null_count():
            return text
        return _plain(text, mark).fill_null(_plain(text, _OTHER_MARK[mark])).fill_null(column)

    def _decimal_mark(self, text: pl.Series, start: int) -> str:
        """Return the decimal mark for values that could have either, or refuse to guess."""
        ambiguous = text.str.contains(_AMBIGUOUS)
        if not ambiguous.any():
            return "."
        marks = self._marks(text.name)
        commas = ambiguous & text.str.contains(",", literal=True)
        if self._source.assumes_decimal_point and (ambiguous & ~commas).any():
            if not marks and commas.any():
                raise self._ambiguity_error(text, commas, start)
            marks = marks | {"."}
        if len(marks) != 1:
            raise self._ambiguity_error(text, ambiguous, start)
        return min(marks)

    def _marks(self, name: str) -> set[str]:
        if name not in self._found_marks:
            self._found_marks[name] = self._find_marks([name]) or self._find_marks(self._columns)
        return self._found_marks[name]

    def _find_marks(self, columns: list[str]) -> set[str]:
        """Return the decimal marks that are seen in the first batch that settles any."""
        for batch in self._source.raw_batches(columns):
            texts = (_trimmed(column) for column in batch if column.dtype == pl.String)
            if marks := {mark for text in texts for mark in _OTHER_MARK if _needs_mark(text, mark)}:
                return marks
        return set()

    def _ambiguity_error(self, text: pl.Series, ambiguous: pl.Series, start: int) -> InputError:
        index = ambiguous.arg_true()[0]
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


def number_readings(text: str) -> dict[str, float]:
    """Return the number that a text is with each decimal mark. A mark that gives none is absent."""
    trimmed = _trimmed(pl.Series([text]))
    plain = {mark: _plain(trimmed, mark)[0] for mark in _OTHER_MARK}
    return {mark: float(number) for mark, number in plain.items() if number is not None}


def _trimmed(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().str.replace_many(_TO_ASCII)


def _is_number(text: pl.Series, mark: str) -> pl.Series:
    group = f"[{_OTHER_MARK[mark]}{_GROUP_SPACES}]"
    # India groups by twos above the thousands.
    grouped = rf"[1-9][0-9]{{0,2}}(({group}[0-9]{{3}})*|(,[0-9]{{2}})+){group}[0-9]{{3}}"
    number = rf"(({grouped}|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    return text.str.contains(rf"^[+-]?{number}([eE][+-]?[0-9]+)?$")


def _needs_mark(text: pl.Series, mark: str) -> bool:
    """Return whether any value is a number only if this is the decimal mark."""
    return (_is_number(text, mark) & ~_is_number(text, _OTHER_MARK[mark])).any()


def _plain(text: pl.Series, mark: str) -> pl.Series:
    """Rewrite the values that are numbers with this decimal mark. The rest become null."""
    dropped = [_OTHER_MARK[mark], *_GROUP_SPACES]
    plain = text.str.replace_many([mark, *dropped], [".", *[""] * len(dropped)])
    return pl.select(pl.when(_is_number(text, mark)).then(plain)).to_series()
