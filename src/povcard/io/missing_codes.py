"""Recognise the numbers that surveys use for "don't know" and the like, which are not amounts."""

import math
import re
from collections.abc import Mapping, Sequence

import polars as pl

from povcard.io.cells import MISSING, Scalar, key

# Survey Solutions writes these for a question that was left unanswered.
UNANSWERED_TEXT, UNANSWERED_NUMBER = "##N/A##", -999_999_999
UNANSWERED: tuple[Scalar, ...] = (UNANSWERED_TEXT, UNANSWERED_NUMBER)
_UNANSWERED_TEXTS = (UNANSWERED_TEXT, str(UNANSWERED_NUMBER), f"{UNANSWERED_NUMBER}.0")
_WIDE_NUMBERS = (pl.Int32, pl.Int64, pl.Float32, pl.Float64)
# These are codes even on a card that does not say what its numbers may be.
NEGATIVE_CODES = (-9, -77, -88, -96, -97, -98, -99, -777, -888, -997, -998, -999, -9998, -9999)

CONVENTIONAL = re.compile(r"9+[6-9]|8{2,}|7{2,}|-([6-9]+|1)")
OPEN_ENDED = re.compile(r"[+<>]|\b(more|over|above|plus|m[aá]s|mais|less|under|moins|menos)\b")
NO_ANSWER = re.compile(r"know|sait pas|sabe|refus|recus|missing|stated|\b(dk|nsp|ns|nr|n/a)\b")
_NUMBERED = re.compile(r"(-?[0-9]+)\s*(?:[.):=]|-\s)\s*([^\W\d].*)", re.DOTALL)
_SHORT_CODES = (7, 8, 9)
_MIN_ORDINARY = 5  # With fewer other values, there is no telling what lies far from them.
_OUTLIER_RATIO = 3  # A code lies above this many times the largest ordinary value.


def is_conventional(number: float) -> bool:
    """Return whether a number looks like a missing code, such as 98, 999, 88 or -99."""
    return number % 1 == 0 and bool(CONVENTIONAL.fullmatch(str(int(number))))


def labelled_codes(labels: Mapping[int | float | str, str]) -> list[float]:
    """Return the labelled values of a column of numbers that do not stand for their number.

    These look like missing codes, or their labels say that they are. A label such as "99 or more"
    still means the number, and so does one on 7, 8 or 9 in a scale that is labelled from 1.
    """
    texts = {
        number: str(key(text))
        for code, text in labels.items()
        if isinstance(number := key(code), float)
    }
    suspects = [code for code, text in texts.items() if code and not _names_its_number(text, code)]
    short = () if 1 in suspects else _SHORT_CODES
    return [c for c in suspects if c in short or is_conventional(c) or NO_ANSWER.search(texts[c])]


def isolated_codes(numbers: Sequence[float]) -> list[float]:
    """Return the distinct values of a column that look like codes and lie far from the rest."""
    ordinary = [number for number in numbers if not is_conventional(number)]
    if not ordinary:
        return []
    are_many = len(ordinary) >= _MIN_ORDINARY
    low, high = (0.0, _OUTLIER_RATIO * max(ordinary)) if are_many else (-1.0, math.inf)
    low = -math.inf if min(ordinary) < 0 else low
    return [number for number in numbers if number < low or number > max(high, max(ordinary))]


def _names_its_number(text: str, code: float) -> bool:
    """Return whether a label says its own number, other than as in "98. Don't know"."""
    return f"{code:g}" in split_numbering(text)[1] or bool(OPEN_ENDED.search(text))


def split_numbering(text: str) -> tuple[float | None, str]:
    """Split a label such as "1. Thatch" into its number and its words."""
    found = _NUMBERED.fullmatch(text.strip())
    return (float(found[1]), found[2]) if found else (None, text)


def mark_unanswered(frame: pl.DataFrame) -> pl.DataFrame:
    """Return the frame with Survey Solutions' codes for no answer replaced by MISSING."""
    changed = []
    for column in frame:
        if column.dtype == pl.String:
            if (marked := _unanswered_texts(column)) is not None:
                changed.append(column.set(marked, str(MISSING)))
        elif column.dtype in _WIDE_NUMBERS:
            marked = column == pl.Series([UNANSWERED_NUMBER]).cast(column.dtype)
            if marked.any():
                numbers = column if column.dtype.is_float() else column.cast(pl.Float64)
                changed.append(numbers.set(marked.fill_null(False), MISSING))
    return frame.with_columns(changed) if changed else frame


def _unanswered_texts(column: pl.Series) -> pl.Series | None:
    """Return which rows of a text column are unanswered, or None if none is."""
    first, *others = _UNANSWERED_TEXTS
    if not (column.str.len_bytes() >= len(first)).any():  # Most columns hold short codes.
        return None
    marked = column == first
    for text in others:
        marked |= column == text
    return marked.fill_null(False) if marked.any() else None
