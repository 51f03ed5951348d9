"""Name the text that an export cannot give in a language, or that is only a column's name."""

import re
from collections.abc import Iterator, Sequence

from povcard.card.card import Card
from povcard.card.form_names import BLANK_SPELLINGS
from povcard.card.model import Wording, in_language, wordings
from povcard.card.question import Question
from povcard.card.values import Option
from povcard.core.errors import examples
from povcard.core.messages import Note

_MAX_NAMED = 12
_WORDED_BY_POVCARD = ("Yes", "No", *BLANK_SPELLINGS)


def translation_notes(card: Card, languages: Sequence[str]) -> list[Note]:
    """Say what lacks a translation into each language, and what still reads as a column's name."""
    texts = [each for each in _wordings(card) if each and _needs_translation(each)]
    is_plain = all(isinstance(each, str) for each in texts)
    notes = []
    for tag in languages:
        # Plain wording is taken to be in the card's first language, or else in English.
        is_own = tag == (card.languages or ("en",))[0]
        lacking = [e for e in texts if (not is_own if isinstance(e, str) else not e.get(tag))]
        if named := list(dict.fromkeys(in_language(each) for each in lacking)):
            code = "exports.table_one_wording" if is_plain else "exports.table_untranslated"
            notes.append(Note(code, language=tag, **_named(named)))
    unworded = [column for column, label in _questions(card) if _reads_as_column(column, label)]
    if unworded:
        notes.append(Note("exports.table_column_names", **_named(list(dict.fromkeys(unworded)))))
    return notes


def _named(texts: list[str]) -> dict[str, int | str]:
    return {"count": len(texts), "texts": examples(texts, _MAX_NAMED)}


def _questions(card: Card) -> Iterator[tuple[str, Wording | None]]:
    """Yield the column and the wording of each question and plain fact."""
    labels = {each.column: each.label for each in card.inputs} | card.source_labels
    for question in card.inputs:
        if not question.is_derived_term:
            yield question.column, question.label
        yield from ((name, labels.get(name)) for name in question.source_columns)


def _wordings(card: Card) -> Iterator[Wording | None]:
    yield card.name
    yield from (label for name, label in _questions(card) if not _reads_as_column(name, label))
    yield from (each.label for each in card.questions if each.is_derived_term)
    yield from card.member_columns.source_labels.values() if card.member_columns else ()
    for question in card.inputs:
        yield from _answer_wordings(question)
    yield from (band.name for each in card.group_cards for band in each.bands)


def _answer_wordings(question: Question) -> Iterator[Wording | None]:
    for answer in question.answers:
        yield answer.label
        is_worded = answer.label and len(answer.values) == 1
        yield from (each.printed if is_worded else _option_wording(each) for each in answer.values)
    for options in question.sources.values():
        yield from map(_option_wording, options)


def _option_wording(option: Option) -> Wording | None:
    return option.printed or option.label or (option.code if isinstance(option.code, str) else None)


def _needs_translation(wording: Wording) -> bool:
    text = in_language(wording)
    return text not in _WORDED_BY_POVCARD and any(map(str.isalpha, text))


def _reads_as_column(column: str, label: Wording | None) -> bool:
    """Return whether a question has no wording but a name such as hh_size, which is no sentence."""
    is_name = not re.search(r"\w\s+\w|[?\uff1f\u061f]", column)
    return is_name and all(text == column for text in wordings(label))
