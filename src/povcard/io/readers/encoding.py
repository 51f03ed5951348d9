"""Refuse text that only passes for Windows-1252, as any bytes can."""

import re
from typing import TYPE_CHECKING

from povcard.core.errors import InputError
from povcard.core.files import decode_text

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# No Western language has a word of accented letters alone, or a symbol inside a word.
_GARBLED = re.compile(
    r"([¡-ÿ])(?!\1{3})[¡-ÿ]{3,}|(?<![A-Za-zÀ-ÿ])[À-ÿ]{3}(?![A-Za-z])|[a-z][¹³¼¾£¥¯][a-z]+"
)


def checked_text(data: bytes, name: object) -> "CharsetMatch":
    """Return the bytes as `decoded` reads them, unless their letters would come out garbled."""
    text = decode_text(data, name)
    if text.encoding == "cp1252" and (garbled := _GARBLED.search(str(text))):
        raise InputError("io.garbled_text", name=name, letters=garbled[0][:20])
    return text
