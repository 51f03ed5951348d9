"""Find answers in a household's own words, which could identify it and so go into no output."""

import re
from collections import Counter
from collections.abc import Collection

import polars as pl

from povcard.io.cells import key
from povcard.scoring.matching import Key, ValueLabels

# The households that must give a text for it to count as a category, by the text's length.
MIN_FOR_PHRASE, MIN_FOR_WORDS, MIN_FOR_WORD = 5, 3, 2
MIN_SURVEY_SIZE = 100  # In a smaller survey, real answers are rare too.
_CHOICE_NAME = re.compile(r"[a-z0-9_.-]+")  # A form stores a listed answer in this way.
_PHRASE = re.compile(r"[:@]|[0-9][0-9 .-]{4}|(\S+\s+){3}\S")


def free_text(column: pl.Series, labels: ValueLabels, named: Collection[Key] = ()) -> set[Key]:
    """Return the texts that only a few households gave, unless the file or the study names them."""
    if column.dtype != pl.String:
        return set()
    rows = column.alias("text").drop_nulls().value_counts().rows()
    counts: Counter[Key] = Counter()
    for text, count in rows:
        counts[key(text)] += count
    known = {"", *named, *map(key, labels)}
    return {
        found
        for text, _ in rows
        if isinstance(found := key(text), str)
        and found not in known
        and counts[found] < _min_households(text.strip(), len(column))
    }


def _min_households(text: str, surveyed: int) -> int:
    if is_phrase(text):
        return MIN_FOR_PHRASE
    if surveyed < MIN_SURVEY_SIZE or _CHOICE_NAME.fullmatch(text):
        return 0
    return MIN_FOR_WORDS if " " in text else MIN_FOR_WORD


def is_phrase(value: object) -> bool:
    """Return whether a cell reads as a description, with many words or a telephone number."""
    return isinstance(value, str) and isinstance(key(value), str) and bool(_PHRASE.search(value))
