"""Numbers that surveys use for "don't know" and its like, and that are not amounts."""

import math
import re
from collections.abc import Mapping, Sequence

from povcard.io.cells import Scalar, key

# What Survey Solutions writes for a question that was left unanswered.
UNANSWERED_TEXT, UNANSWERED_NUMBER = "##N/A##", -999_999_999
UNANSWERED: tuple[Scalar, ...] = (UNANSWERED_TEXT, UNANSWERED_NUMBER)
# These are codes even on a card that does not say what its numbers may be.
NEGATIVE_CODES = (-9, -77, -88, -96, -97, -98, -99, -777, -888, -997, -998, -999, -9998, -9999)

CONVENTIONAL = re.compile(r"9+[6-9]|8{2,}|7{2,}|-([6-9]+|1)")
OPEN_ENDED = re.compile(r"[+<>]|\b(more|over|above|plus|m[aá]s|mais|less|under|moins|menos)\b")
NO_ANSWER = re.compile(r"know|sait pas|sabe|refus|recus|missing|stated|\b(dk|nsp|ns|nr|n/a)\b")
_NUMBERED = re.compile(r"(-?[0-9]+)\s*(?:[.):=]|-\s)\s*([^\W\d].*)", re.DOTALL)
_SHORT_CODES = (7, 8, 9)
_MIN_ORDINARY = 5  # With fewer other values, there is no telling what lies far from them.
_GAP = 3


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
    odd = [code for code, text in texts.items() if code and not _names_its_number(text, code)]
    short = () if 1 in odd else _SHORT_CODES
    return [c for c in odd if c in short or is_conventional(c) or NO_ANSWER.search(texts[c])]


def isolated_codes(numbers: Sequence[float]) -> list[float]:
    """Return the distinct values of a column that look like codes and lie far from the rest."""
    rest = [number for number in numbers if not is_conventional(number)]
    if not rest:
        return []
    low, high = (0.0, _GAP * max(rest)) if len(rest) >= _MIN_ORDINARY else (-1.0, math.inf)
    low = -math.inf if min(rest) < 0 else low
    return [number for number in numbers if number < low or number > max(high, max(rest))]


def _names_its_number(text: str, code: float) -> bool:
    """Return whether a label says its own number, other than as in "98. Don't know"."""
    return f"{code:g}" in split_numbering(text)[1] or bool(OPEN_ENDED.search(text))


def split_numbering(text: str) -> tuple[float | None, str]:
    """Split a label such as "1. Thatch" into its number and its words."""
    found = _NUMBERED.fullmatch(text.strip())
    return (float(found[1]), found[2]) if found else (None, text)
