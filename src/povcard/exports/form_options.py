"""The options that add a team's own fields to a form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from povcard.card.form_names import plain_text
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_DISTINCT_ANSWERS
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
    field = TeamField(plain_text(name), _split(choices))
    if not 0 < len(field.choices) <= MAX_DISTINCT_ANSWERS:
        count, limit = len(field.choices), MAX_DISTINCT_ANSWERS
        raise InputError("exports.form_choice_count", name=field.name, count=count, limit=limit)
    keys = list(map(key, field.choice_names))
    if same := [each for each, k in zip(field.choices, keys, strict=True) if keys.count(k) > 1]:
        raise InputError("exports.form_same_choices", name=field.name, choices=examples(same))
    return field


def _split(choices: str | Sequence[str]) -> tuple[str, ...]:
    if isinstance(choices, str):
        choices = choices.split(";" if ";" in choices else ",")
    return tuple(filter(None, (plain_text(str(each)) for each in choices)))
