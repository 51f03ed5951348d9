"""The options that make a form ready for the field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from povcard.card.form_names import plain_text
from povcard.core.errors import InputError, examples
from povcard.core.files import read_text
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_STUDY_BYTES
from povcard.core.names import Names, as_names
from povcard.io.cells import key

Fields = Names | Mapping[str, Names | None]


@dataclass(frozen=True)
class TeamField:
    """A field that is not on the card, such as a branch. Without choices, it takes any text."""

    name: str
    choices: tuple[str, ...] = ()

    @property
    def choice_names(self) -> list[str]:
        """Return what the form stores for each choice. Central exports these, not the labels."""
        return [re.sub(r"""^[=@+]|[\s'"<>&${}]+""", "_", each) for each in self.choices]


@dataclass(frozen=True)
class FormOptions:
    """What a form has besides the card's questions."""

    consent: bool = False
    consent_texts: Mapping[str, str] = field(default_factory=dict)
    """The team's own request for consent, by language. The one under "" serves for any other."""
    enumerator: TeamField | None = None
    date: bool = False
    gps: bool = False
    times: bool = False
    roster: bool = False
    fields: tuple[TeamField, ...] = ()

    @property
    def own_names(self) -> list[str]:
        """Return the names of the fields that the options add, if the card has not taken them."""
        chosen = {"start": self.times, "end": self.times, "enumerator": self.enumerator}
        return [name for name, on in (chosen | {"date": self.date, "gps": self.gps}).items() if on]


def consent_texts(given: Names | None, languages: Sequence[str]) -> dict[str, str]:
    """Read requests for consent, each given as "TEXT" or "fr=TEXT". TEXT may name a .txt file."""
    texts: dict[str, str] = {}
    for each in as_names(given):
        found = re.match(r"([a-z]{2,3}(?:[-_]\w+)?)=", each)
        tag, text = (found[1], each[found.end() :]) if found else ("", each)
        if tag and tag not in languages:
            raise InputError(
                "exports.form_consent_language", language=tag, offered=examples(languages)
            )
        if tag in texts:
            raise InputError("exports.form_consent_twice")
        texts[tag] = (
            read_text(Path(text), MAX_STUDY_BYTES) if text.lower().endswith(".txt") else text
        )
        if not texts[tag].strip():
            raise InputError("exports.form_consent_empty")
    return texts


def team_fields(fields: Fields) -> tuple[TeamField, ...]:
    """Read fields that are given as "NAME", as "NAME=A,B", or as a mapping of names to choices."""
    if isinstance(fields, Mapping):
        return tuple(team_field(name, choices or None) for name, choices in fields.items())
    parts = (each.partition("=") for each in as_names(fields))
    return tuple(team_field(name, choices if sign else None) for name, sign, choices in parts)


def team_field(name: str, choices: Names | None) -> TeamField:
    """Return a checked field. Choices that come as one text have commas or semicolons between."""
    if not plain_text(name):
        raise InputError("exports.form_field_without_name")
    if choices is None:
        return TeamField(plain_text(name))
    own = TeamField(plain_text(name), _split(choices))
    if not 0 < len(own.choices) <= MAX_DISTINCT_ANSWERS:
        count, limit = len(own.choices), MAX_DISTINCT_ANSWERS
        raise InputError("exports.form_choice_count", name=own.name, count=count, limit=limit)
    keys = list(map(key, own.choice_names))
    if same := [each for each, k in zip(own.choices, keys, strict=True) if keys.count(k) > 1]:
        raise InputError("exports.form_same_choices", name=own.name, choices=examples(same))
    return own


def _split(choices: str | Sequence[str]) -> tuple[str, ...]:
    if isinstance(choices, str):
        choices = choices.split(";" if ";" in choices else ",")
    return tuple(filter(None, (plain_text(str(each)) for each in choices)))
