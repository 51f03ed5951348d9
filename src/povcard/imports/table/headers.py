"""Recognise the names of a card table's columns and settings, however they are capitalised."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from povcard.card.table_layout import WORDED, Header
from povcard.imports.table.cells import simplified

_SYNONYMS = {
    **dict.fromkeys(("value", "code", "codes"), ("values",)),
    "to": ("up to",),
    "from": ("score",),
    "scores": ("score",),
    "name": ("band",),
    "title": ("name",),
    "likelihoods": ("likelihood",),
}
_TAGGED = re.compile(r"(.+?)\s*(?:\((.*)\)|\[(.*)\]|::?(.+)|[\s_-](en|fr|es|pt))", re.I | re.S)
_TAG = re.compile(r"([A-Za-z]{2,3})((?:[-_]\w{2,8})*)")
_NOTES = re.compile(r"(notes?|comments?|remarks?|sources?|help)\d*")


def read_header(text: str, names: Sequence[str]) -> Header | None:
    """Return which of these names a text is, with what it has in brackets, or else None."""
    if name := _name_of(text, names):
        return name, None
    tagged = _TAGGED.fullmatch(text)
    if tagged and (name := _name_of(tagged[1], names)) in (*WORDED, "likelihood"):
        return str(name), next(each for each in tagged.groups()[1:] if each is not None).strip()
    return None


def _name_of(text: str, names: Sequence[str]) -> str | None:
    if "(" in text:
        return None
    plain = simplified(text)
    own = (name for name in names if simplified(name) == plain)
    return next(own, None) or next((e for e in _SYNONYMS.get(plain, ()) if e in names), None)


def is_for_notes(text: str) -> bool:
    """Return whether a column or a sheet is plainly a person's own notes."""
    return bool(_NOTES.fullmatch(simplified(text)))


def language_tag(text: str, known: Collection[str]) -> str | None:
    """Return the tag of a language that is given as fr, FR, French or Français (fr)."""
    if text in known:
        return text
    if same := [tag for tag in known if tag.casefold() == text.casefold()]:
        return same[0]
    if tag := _TAG.fullmatch(text.rpartition("(")[2].removesuffix(")")):
        return tag[1].lower() + tag[2]
    return _tags_by_name().get(text.casefold())


@cache
def _tags_by_name() -> dict[str, str]:
    from babel import Locale  # Babel is slow to import

    names = (Locale(each).languages for each in ("pt", "es", "fr", "en"))
    return {name.casefold(): tag for each in names for tag, name in each.items()}
