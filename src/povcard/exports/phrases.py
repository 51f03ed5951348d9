"""A card's wording in one language, with the fixed phrases of the form, page and workbook."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from povcard.card.card import Card
from povcard.card.labels import (
    answer_label,
    blank_label,
    number_label,
    per_unit_label,
    question_label,
    range_label,
)
from povcard.card.model import in_language
from povcard.card.question import Answer, PerUnit, Question
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.files import read_text
from povcard.core.limits import MAX_STUDY_BYTES
from povcard.core.messages import Note

_SHARED, _OF_FORMS = (
    tomllib.loads((Path(__file__).parent / name).read_text(encoding="utf-8"))
    for name in ("phrases.toml", "form/phrases.toml")
)
BUILT_IN: dict[str, dict[str, str]] = {tag: _SHARED[tag] | _OF_FORMS[tag] for tag in _SHARED}
_OPPOSITES = (("decimal_mark", "thousands_mark"), ("yes", "no"), ("eligible", "not_eligible"))
_RETIRED = ("or_blank", "leave_empty")  # A file of phrases may still have these.
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Phrases:
    """Words a card in one language. Calling it, as in `say("score")`, gives a fixed phrase."""

    tag: str
    texts: Mapping[str, str]
    translated: bool
    """False if the language has no fixed phrases, so that the English ones are used."""

    def __call__(self, phrase: str, /, **slots: str | float) -> str:
        filled = {k: v if isinstance(v, str) else self.number(v) for k, v in slots.items()}
        return _SLOT.sub(lambda slot: filled[slot[1]], self.texts[phrase])

    def number(self, number: float) -> str:
        marks = {ord(","): self.texts["thousands_mark"], ord("."): self.texts["decimal_mark"]}
        return number_label(number).translate(marks)

    def title(self, card: Card) -> str:
        return in_language(card.name, self.tag) if card.name else self("title")

    def question(self, question: Question) -> str:
        return question_label(question, self.tag)

    def answer(self, question: Question, answer: Answer) -> str:
        """Word an answer. One that also takes blanks is offered apart, in the words of `blank`."""
        if answer.label:
            return self.yes_or_no(in_language(answer.label, self.tag))
        if answer.is_range:
            return range_label(*answer.bounds, question.whole, self)
        if answer.values:
            plain = answer.model_copy(update={"blank": False})
            return self.yes_or_no(answer_label(question, plain, self.tag))
        return self.blank(question)

    def blank(self, question: Question) -> str:
        """Return "Does not apply", in words that the scorer reads back."""
        return blank_label(question, _base(self.tag))

    def yes_or_no(self, label: str) -> str:
        return self(label.lower()) if label in ("Yes", "No") else label

    def per_unit(self, rule: PerUnit) -> str:
        return per_unit_label(rule, self)

    def is_right_to_left(self, card: Card) -> bool:
        text = "".join(map(self.question, card.inputs))
        directions = [unicodedata.bidirectional(letter) for letter in text]
        return directions.count("R") + directions.count("AL") > directions.count("L")


def languages_for(
    card: Card, language: str | None, own: Path | None, any_language: bool = False
) -> tuple[Phrases, ...]:
    """Return the chosen language, then the card's others. `own` is a user's file of phrases.

    With `any_language`, the chosen one may be a language that the card has yet to be worded in.
    """
    offered = card.languages or (() if own else tuple(BUILT_IN))
    if language is not None and offered and language not in offered and not any_language:
        raise InputError(
            "exports.language_not_on_card"
            if card.languages
            else "exports.language_without_phrases",
            language=language,
            offered=examples(offered, 12),
        )
    first, *others = dict.fromkeys([language or next(iter(offered), "en"), *card.languages])
    return _phrases(first, _read(own) if own else {}), *(_phrases(tag, {}) for tag in others)


def _phrases(tag: str, own: dict[str, str]) -> Phrases:
    texts = BUILT_IN.get(_base(tag), BUILT_IN["en"] | {"language": tag})
    name = texts["language"] if tag in BUILT_IN else tag
    texts = texts | {"language": name} | own
    for one, other in _OPPOSITES:
        if texts[one] == texts[other]:
            raise InputError("exports.same_phrases", one=one, other=other, text=texts[one])
    return Phrases(tag, texts, _base(tag) in BUILT_IN or bool(own))


def _base(tag: str) -> str:
    """Return a language tag without its region: "pt" for "pt-BR"."""
    return re.split("[-_]", tag.lower())[0]


def _read(path: Path) -> dict[str, str]:
    try:
        own = tomllib.loads(read_text(path, MAX_STUDY_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise InputError("exports.bad_phrases_file", path=path, reason=str(error)) from None
    english = BUILT_IN["en"]
    own = {name: text for name, text in own.items() if name not in _RETIRED}
    for name, text in own.items():
        if name not in english:
            hint = did_you_mean(name, english) or Note("exports.known_phrases", names=list(english))
            raise InputError("exports.unknown_phrase", path=path, name=name, hint=hint)
        if not isinstance(text, str) or {*_SLOT.findall(text)} != {*_SLOT.findall(english[name])}:
            raise InputError(
                "exports.wrong_placeholders", path=path, name=name, english=english[name]
            )
        if not text.strip() and name != "thousands_mark":
            raise InputError("exports.empty_phrase", path=path, name=name)
    return own
