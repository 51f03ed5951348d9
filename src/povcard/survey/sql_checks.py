"""Checks of a study's SQL against the values that its columns hold."""

from collections.abc import Iterator, Mapping

import polars as pl

from povcard.card.formula import Formula, is_word
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.messages import Note
from povcard.io.cells import key
from povcard.scoring.matching import ValueLabels


def check_tested_texts(
    formula: Formula, frame: pl.DataFrame, labels: Mapping[str, ValueLabels]
) -> Iterator[Note]:
    """Yield a note for each text that is tested for, and that its column neither holds nor labels.

    The text is refused if the column holds only codes, or holds a text that it seems to misspell.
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
            hint = None
            if held and not any(isinstance(key(each), str) for each in held):
                hint = Note("survey.test_for_codes", codes=examples(held, 8))
            elif len(absent) == len(words) and not any(map(str.isdigit, word)):
                hint = did_you_mean(word, texts, cutoff=0.85)
            sql = examples([formula.text])
            note = Note(
                "survey.text_never_occurs", expression=sql, text=word, column=name, hint=hint
            )
            if hint:
                raise InputError(note)
            yield note
