"""The error that users see, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the remedy."""


def examples(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values, shortened, for a message."""
    first = list(islice(values, most + 1))
    shown = [repr(value[:60]) if isinstance(value, str) else str(value) for value in first[:most]]
    return ", ".join(shown) + (", ..." if len(first) > most else "")


def suggestion(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence, with a leading space, that offers the nearest known name; else nothing."""
    by_lower = {each.lower(): each for each in known}
    nearest = get_close_matches(name.lower()[:200], by_lower, n=1, cutoff=cutoff)
    return f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""


def counted(count: int, noun: str) -> str:
    """'1 row', '2,500 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
