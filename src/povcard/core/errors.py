"""The errors that users see, and the parts that their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any

from povcard.core.messages import Note


class InputError(ValueError):
    """Input that cannot be used. `str(error)` gives the cause and the remedy.

    Attributes:
        message: The `Note` that holds the error's code and values.
        code: Names the error, such as "core.empty_file", in every language.
    """

    def __init__(self, message: str | Note, /, **values: Any) -> None:
        self.message = message if isinstance(message, Note) else Note(message, **values)
        self.code = self.message.code
        super().__init__(self.message)

    def within(self, place: object) -> "InputError":
        """Return the same error, with the file or key in which it was found named first."""
        error = InputError("core.within", place=place, cause=self.message)
        error.code = self.code
        return error


class Cancelled(Exception):
    """The progress callback returned False. No output file was written or changed."""


def examples(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few of a user's values, shortened, for use as a value of a message."""
    first = list(islice(values, most + 1))
    shown = [repr(value[:60]) if isinstance(value, str) else str(value) for value in first[:most]]
    return ", ".join(shown) + (", ..." if len(first) > most else "")


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> Note | None:
    """Return a note that offers the nearest known name, or None if no name is near."""
    by_lower = {each.lower(): each for each in known}
    nearest = get_close_matches(name.lower()[:200], by_lower, n=1, cutoff=cutoff)
    return Note("core.did_you_mean", name=by_lower[nearest[0]]) if nearest else None
