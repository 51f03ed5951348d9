"""Answers in a household's own words, which could identify it and so go into no output."""

import re
from collections import Counter
from collections.abc import Collection

import polars as pl

from povcard.card.cells import key
from povcard.card.matching import Key, ValueLabels

MIN_FOR_PHRASE = 5  # households that must give a long text, for it to count as a category
MIN_FOR_WORD = 3  # the same for any text, in a survey of MIN_SURVEY households or more
MIN_SURVEY = 100
_PHRASE = re.compile(r"[:@]|[0-9][0-9 .-]{4}|(\S+\s+){3}\S")


def free_text(column: pl.Series, labels: ValueLabels, named: Collection[Key] = ()) -> set[Key]:
    """Return the texts that only a few households gave, unless the file or the study names them."""
    if column.dtype != pl.String:
        return set()
    counts: Counter[Key] = Counter()
    for text, count in column.alias("text").drop_nulls().value_counts().rows():
        counts[key(text)] += count
    known = {"", *named, *map(key, labels)}
    least = MIN_FOR_WORD if len(column) >= MIN_SURVEY else 0
    return {
        text
        for text, count in counts.items()
        if isinstance(text, str)
        and text not in known
        and count < (MIN_FOR_PHRASE if is_phrase(text) else least)
    }


def is_phrase(value: object) -> bool:
    """Return whether a cell reads as a description, with many words or a telephone number."""
    return isinstance(value, str) and isinstance(key(value), str) and bool(_PHRASE.search(value))
