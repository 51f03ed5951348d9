"""Checks of a study's SQL against the values that its columns hold."""

from collections.abc import Iterator, Mapping

import polars as pl

from povcard.card.formula import Formula, is_word
from povcard.core.errors import InputError, examples, suggestion
from povcard.io.cells import key
from povcard.scoring.matching import ValueLabels


def absent_words(
    formula: Formula, frame: pl.DataFrame, labels: Mapping[str, ValueLabels]
) -> Iterator[str]:
    """Yield a note for each text that is tested for, and that its column neither holds nor labels.

    It is refused where the column has only codes, or has a text that it seems to misspell.
    """
    for name in formula.columns:
        words = list(filter(is_word, formula.tested(name)))
        if not words:
            continue
        held = [*labels[name].values(), *frame[name].drop_nulls().unique().sort()]
        absent = [word for word in words if key(word) not in set(map(key, held))]
        untested = {str(each) for each in held if key(each) not in map(key, words)}
        texts = sorted(each for each in untested if isinstance(key(each), str))
        for word in absent:
            fault = f"{examples([formula.text])} tests for {word!r}, which {name!r} never is."
            if held and not any(isinstance(key(each), str) for each in held):
                raise InputError(f"{fault} It has the codes {examples(held, 8)}: test for those.")
            is_name = len(absent) == len(words) and not any(map(str.isdigit, word))
            if is_name and (hint := suggestion(word, texts, cutoff=0.85)):
                raise InputError(f"{fault}{hint}")
            yield fault
