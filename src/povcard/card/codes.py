"""Numbers that surveys use for "don't know" and its like, and that are not amounts."""

import math
import re
from collections.abc import Mapping, Sequence

from povcard.card.cells import Scalar, key

# What Survey Solutions writes for a question that was left unanswered.
UNANSWERED_TEXT, UNANSWERED_NUMBER = "##N/A##", -999_999_999
UNANSWERED: tuple[Scalar, ...] = (UNANSWERED_TEXT, UNANSWERED_NUMBER)

_CONVENTIONAL = re.compile(r"9+[6-9]|8{2,}|7{2,}|-([6-9]+|1)")
_OPEN_ENDED = re.compile(r"[+<>]|\b(more|over|above|plus|m[aá]s|mais|less|under|moins|menos)\b")
_NO_ANSWER = re.compile(r"know|sait pas|sabe|refus|recus|missing|stated|\b(dk|nsp|ns|nr|n/a)\b")
_NUMBERED = re.compile(r"(-?[0-9]+)\s*(?:[.):=]|-\s)\s*([^\W\d].*)", re.DOTALL)
_MIN_SCALE = 3  # So many labelled numbers make a scale.
_MIN_ORDINARY = 5  # With fewer other values, there is no telling what lies far from them.
_GAP = 3


def is_conventional(number: float) -> bool:
    """Return whether a number looks like a missing code, such as 98, 999, 88 or -99."""
    return number % 1 == 0 and bool(_CONVENTIONAL.fullmatch(str(int(number))))


def labelled_codes(labels: Mapping[int | float | str, str]) -> list[float]:
    """Return the labelled values of a column of numbers that do not stand for their number.

    A label on 0, or one such as "95 or more", still means the number. So do the labels of a scale,
    such as grades of schooling, but for those that look like missing codes or say that they are.
    """
    texts = {
        number: str(key(text))
        for code, text in labels.items()
        if isinstance(number := key(code), float)
    }
    odd = [code for code, text in texts.items() if code and not _names_its_number(text, code)]
    ordinary = [code for code in odd if not is_conventional(code)]
    is_scale = 1 in ordinary or len(ordinary) >= _MIN_SCALE
    return [
        code
        for code in odd
        if not is_scale or is_conventional(code) or _NO_ANSWER.search(texts[code])
    ]


def isolated_codes(numbers: Sequence[float]) -> list[float]:
    """Return the distinct values of a column that look like codes and lie far from the rest."""
    rest = [number for number in numbers if not is_conventional(number)]
    if not rest:
        return []
    low = -math.inf if min(rest) < 0 else -1
    high = _GAP * max(rest) if len(rest) >= _MIN_ORDINARY else math.inf
    return [number for number in numbers if number < low or number > max(high, max(rest))]


def _names_its_number(text: str, code: float) -> bool:
    """Return whether a label says its own number, other than as in "98. Don't know"."""
    return f"{code:g}" in unnumbered(text)[1] or bool(_OPEN_ENDED.search(text))


def unnumbered(text: str) -> tuple[float | None, str]:
    """Split a label such as "1. Thatch" into its number and its words."""
    found = _NUMBERED.fullmatch(text.strip())
    return (float(found[1]), found[2]) if found else (None, text)
