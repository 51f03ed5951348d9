"""Find the topics of a column or an answer, such as "weight", by the lists in keywords.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from povcard.core.words import normalise

Topics = frozenset[str]
LANGUAGES = ("en", "fr", "es", "pt")


@dataclass(frozen=True)
class _TopicPatterns:
    """The lists of one topic, compiled. The head of keywords.toml describes them."""

    first_words: re.Pattern[str]  # The first word of each phrase in `words`.
    words: re.Pattern[str]
    names: re.Pattern[str]
    unless: re.Pattern[str]

    def occurs_in(self, text: str) -> bool:
        return bool(self.words.search(text) and not self.unless.search(text))


def column_topics(name: str, label: str = "") -> Topics:
    """Return the topics that a column's name or label mentions."""
    name = name.rpartition("/")[2]  # Kobo puts a group's name first.
    parts = normalise(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=[0-9])", " ", name))
    whole = "_" * name.startswith("_") + normalise(name).replace(" ", "_")
    return _find_topics(whole, f" {parts} | {normalise(label)} ")


@lru_cache(maxsize=20_000)
def answer_topics(answer: str) -> Topics:
    """Return the topics that the text of an answer mentions."""
    text = normalise(strip_numbering(answer))
    return _find_topics(text, f" {text} ")


def strip_numbering(label: str) -> str:
    """Remove the number that starts a label such as "F08. Roof", "11.04 Toit" or "2. No"."""
    number = r"\(?[A-Za-z]{0,3}[0-9]+[a-z]?(\.[0-9]+[a-z]?\.?|[.:)]|\s+-)\s+(?=[^\W\d]|[¿\[])"
    return " ".join(re.sub(f"^{number}", "", label.strip()).split())


def question_label(name: str, language: str) -> str:
    """Return the question for a derived indicator, in the language of the survey."""
    return str(_word_lists()["questions"][name][language])


def _find_topics(name: str, text: str) -> Topics:
    patterns = _patterns()
    # For speed, a topic is sought only if one of its phrases starts with a word of the text.
    possible = {topic for word in text.split() for topic in _topics_starting_with(word)}
    by_words = (topic for topic in possible if patterns[topic].occurs_in(text))
    by_name = (topic for topic in patterns if patterns[topic].names.fullmatch(name))
    return frozenset((*by_words, *by_name))


@lru_cache(maxsize=50_000)
def _topics_starting_with(word: str) -> tuple[str, ...]:
    return tuple(topic for topic, each in _patterns().items() if each.first_words.fullmatch(word))


@cache
def _word_lists() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("keywords.toml").read_text("utf-8"))


@cache
def _patterns() -> dict[str, _TopicPatterns]:
    patterns = {}
    for topic, lists in _word_lists()["topics"].items():
        words, names, unless = (_phrases(lists.get(k, "")) for k in ("words", "names", "unless"))
        patterns[topic] = _TopicPatterns(
            re.compile(_any_of([phrase.split()[0] for phrase in words])),
            re.compile(f" {_any_of(words)} "),
            re.compile(_any_of(names, wildcard=".*")),
            re.compile(f" {_any_of(unless)} "),
        )
    return patterns


def _phrases(text: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in text.split(",") if phrase.strip()]


def _any_of(phrases: list[str], wildcard: str = r"\w*") -> str:
    """Return a regular expression for any of the phrases. With no phrases it never matches."""
    return "(?:{})".format("|".join(phrases).replace("*", wildcard) or "(?!)")
