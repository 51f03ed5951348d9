"""Checksums that show whether a card, a page, a query or a do-file has been edited."""

import re
from hashlib import sha256

# Released files hold these names of kinds, so they are neither changed nor translated.
_COMMENTS = {
    "report": "<!-- {} -->",
    "calculator page": "<!-- {} -->",
    "query": "/* {} */",
    "do-file": "* {}",
}
_LINE = re.compile(rf"^\S+ povcard ({'|'.join(_COMMENTS)}), checksum [0-9a-f]{{16}}.*\n?", re.M)


def with_checksum(text: str, kind: str) -> str:
    """Return the text with a last line that gives its kind and checksum, in place of any other."""
    body = _LINE.sub("", text).rstrip("\n") + "\n"
    digest = sha256(body.replace("\r", "").encode(errors="replace")).hexdigest()[:16]
    return body + _COMMENTS[kind].format(f"povcard {kind}, checksum {digest}") + "\n"


def stated_kind(text: str) -> str | None:
    """Return the kind that the text's checksum line gives, if it has such a line."""
    found = _LINE.search(text)
    return found[1] if found else None
