"""What a name, a label or an answer is about, by the word lists in keywords.toml."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

Topics = frozenset[str]
LANGUAGES = ("en", "fr", "es", "pt")


@dataclass(frozen=True)
class _Topic:
    openings: re.Pattern[str]  # the first word of each phrase
    words: re.Pattern[str]
    names: re.Pattern[str]
    unless: re.Pattern[str]


def folded(text: str) -> str:
    """In lower case, without accents, and with single spaces for all punctuation."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(re.findall(r"[^\W_]+", letters.lower().replace("đ", "d")))


def topics_of(name: str, label: str = "") -> Topics:
    name = name.rpartition("/")[2]  # Kobo puts a group's name first
    parts = folded(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=[0-9])", " ", name))
    whole = "_" * name.startswith("_") + folded(name).replace(" ", "_")
    return _topics(whole, f" {parts} | {folded(label)} ")


@lru_cache(maxsize=20_000)
def answer_topics(answer: str) -> Topics:
    text = folded(unnumbered(answer))
    return _topics(text, f" {text} ")


def unnumbered(label: str) -> str:
    """Without the number of the question or answer: 'F08. Roof', '11.04 Toit', '2. No'."""
    number = r"\(?[A-Za-z]{0,3}[0-9]+[a-z]?(\.[0-9]+[a-z]?\.?|[.:)]|\s+-)\s+(?=[^\W\d]|[¿\[])"
    return " ".join(re.sub(f"^{number}", "", label.strip()).split())


def reason_against(topics: Topics) -> str | None:
    return next((reason for topic, reason in _reasons().items() if topic in topics), None)


def question(name: str, language: str) -> str:
    return str(_lists()["questions"][name][language])


def _topics(name: str, text: str) -> Topics:
    """Only the topics that one of the text's words could open are searched, for speed."""
    topics = _compiled()
    opened = {each for word in text.split() for each in _opened_by(word)}
    said = (e for e in opened if topics[e].words.search(text) and not topics[e].unless.search(text))
    return frozenset((*said, *(each for each in topics if topics[each].names.fullmatch(name))))


@lru_cache(maxsize=50_000)
def _opened_by(word: str) -> tuple[str, ...]:
    return tuple(name for name, topic in _compiled().items() if topic.openings.fullmatch(word))


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("keywords.toml").read_text("utf-8"))


@cache
def _reasons() -> dict[str, str]:
    return {name: each["reason"] for name, each in _lists()["topics"].items() if "reason" in each}


@cache
def _compiled() -> dict[str, _Topic]:
    compiled = {}
    for name, lists in _lists()["topics"].items():
        words, names, unless = (_listed(lists.get(key, "")) for key in ("words", "names", "unless"))
        compiled[name] = _Topic(
            re.compile(_any([phrase.split()[0] for phrase in words], r"\w*")),
            re.compile(" " + _any(words, r"\w*") + " "),
            re.compile(_any(names, ".*")),
            re.compile(" " + _any(unless, r"\w*") + " "),
        )
    return compiled


def _listed(text: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in text.split(",") if phrase.strip()]


def _any(phrases: list[str], star: str) -> str:
    return "(?:{})".format("|".join(phrases).replace("*", star) or "(?!)")
