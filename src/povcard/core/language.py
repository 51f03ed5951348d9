"""The language in which messages are worded, and its catalogue of translations."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations, translation
from pathlib import Path

CATALOGUES = Path(__file__).with_name("locale")

# British English has no comma before the "and" of a list.
_ENGLISH = ("en_GB", NullTranslations())
_current = ContextVar("language", default=_ENGLISH)


@contextmanager
def use_language(language: str, catalogues: Path = CATALOGUES) -> Iterator[None]:
    """Word messages and numbers in a language, such as "fr", until the block ends.

    A message that LANGUAGE/LC_MESSAGES/povcard.mo does not translate stays in English.
    """
    catalogue = translation("povcard", catalogues, [language], fallback=True)
    token = _current.set(_ENGLISH if language == "en" else (language, catalogue))
    try:
        yield
    finally:
        _current.reset(token)


def locale() -> str:
    """Return Babel's name for the language in use."""
    return _current.get()[0]


def translations() -> NullTranslations:
    """Return the catalogue of the language in use."""
    return _current.get()[1]
