"""Messages as data, and their wording in the reader's language.

Computation never builds a sentence. It returns a `Note`, or raises an `InputError`, with a code and
values. The English for the code "core.empty_file" is the entry `empty_file` of core/messages.toml.
Text that only a summary or a page shows is written in place, inside `tr` or `ntr`.
`povcard.core.formatting` describes the placeholders.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any

from povcard.core.formatting import MessageFormatter
from povcard.core.language import translations

_SOURCE = Path(__file__).resolve().parents[1]


class Note:
    """Something that a user should be told: a code, and the values that its sentence needs.

    `str(note)` is the sentence, in the language and for the interface that are then in use.

    Attributes:
        code: Names the message, such as "core.empty_file".
        values: The figures, names and further notes that fill its placeholders.
    """

    def __init__(self, code: str, /, **values: Any) -> None:
        self.code = code
        self.values = values

    def __str__(self) -> str:
        return _sentence(self.code, self.values)

    def __repr__(self) -> str:
        return (
            f"Note({', '.join([repr(self.code), *(f'{k}={v!r}' for k, v in self.values.items())])})"
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Note) and (self.code, self.values) == (other.code, other.values)

    def __hash__(self) -> int:
        return hash(self.code)


def tr(text: str, /, **values: Any) -> str:
    """Translate the text of a summary, a table or a chart, and fill its placeholders."""
    return _FORMATTER.format(translations().gettext(text), **values)


def ntr(one: str, other: str, /, count: int, **values: Any) -> str:
    """Translate a text whose wording depends on `count`, and fill its placeholders."""
    return _FORMATTER.format(translations().ngettext(one, other, count), count=count, **values)


def _sentence(code: str, values: dict[str, Any]) -> str:
    package, _, name = code.partition(".")
    english = english_messages(package)[name]
    if isinstance(english, str):
        text = translations().pgettext(code, english)
    else:
        text = translations().npgettext(code, english["one"], english["other"], values["count"])
    return _FORMATTER.format(text, **values)


@cache
def english_messages(package: str) -> dict[str, str | dict[str, str]]:
    """Return a package's messages by name: a text, or the texts for `one` and for `other`."""
    paths = sorted((_SOURCE / package).rglob("messages.toml"))  # A subpackage may have its own.
    return tomllib.loads("\n".join(path.read_text("utf-8") for path in paths))


def extract_messages(file: IO[bytes], *_: object, **__: object) -> Iterator[tuple[Any, ...]]:
    """Yield the entries of a messages.toml for `pybabel extract`, with their codes as contexts."""
    package = Path(file.name).resolve().relative_to(_SOURCE).parts[0]
    for name, english in tomllib.load(file).items():
        if isinstance(english, str):
            yield 1, "pgettext", (f"{package}.{name}", english), []
        else:
            yield 1, "npgettext", (f"{package}.{name}", english["one"], english["other"]), []


_FORMATTER = MessageFormatter(lambda noun, count: _sentence(f"core.{noun}", {"count": count}))
