"""Read a card's JSON, and lay it out for people to read."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, Final

from povcard.core.errors import InputError
from povcard.core.files import read_text
from povcard.core.limits import MAX_CARD_BYTES

FORMAT: Final = 2
# The fingerprint is always worked out anew, so that an edited card cannot keep the old one.
IGNORED_KEYS = ("fingerprint", "$schema")
_TABLES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv")
_WIDTH = 100


def read_keys(path: Path) -> tuple[dict[str, Any], object]:
    """Return a card's keys, and the fingerprint that it had when it was saved."""
    if path.suffix.lower() in _TABLES:
        raise InputError("card.not_imported").within(path)
    text = read_text(path, MAX_CARD_BYTES)
    try:
        data = _parse(text)
    except InputError as error:
        raise error.within(path) from None
    keys = {name: value for name, value in data.items() if name not in IGNORED_KEYS}
    return keys, data.get("fingerprint")


def _parse(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text, object_pairs_hook=_refuse_repeated_keys)
        json.dumps(data, ensure_ascii=False).encode()  # JSON can spell half of a character.
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise InputError("card.json_syntax", cause=str(error), near=near) from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError("card.unreadable_json", cause=str(error)) from None
    if not isinstance(data, dict):
        raise InputError("card.not_an_object")
    if isinstance(version := data.get("format"), int) and version > FORMAT:
        raise InputError("card.newer_format", format=version, supported=FORMAT)
    return data


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise InputError("card.repeated_key", key=name)
    return dict(pairs)


def format_json(data: Any, indent: str = "") -> str:
    """Return indented JSON in which an answer, or a list of numbers, stays on one line."""
    flat = json.dumps(data, ensure_ascii=False)
    if not isinstance(data, dict | list) or len(indent + flat) <= _WIDTH:
        return flat
    inner = indent + "  "
    if isinstance(data, dict):
        lines = (f"{inner}{format_json(k)}: {format_json(item, inner)}" for k, item in data.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if not any(isinstance(item, dict | list) for item in data):
        return flat
    return "[\n" + ",\n".join(inner + format_json(item, inner) for item in data) + f"\n{indent}]"
