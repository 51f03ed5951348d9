"""Refuse text that is not really Windows-1252, although any bytes can be decoded as that."""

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


def decode_checked(data: bytes, name: object) -> "CharsetMatch":
    """Decode bytes as `decode_text` does, unless their letters would come out garbled."""
    text = decode_text(data, name)
    if text.encoding == "cp1252" and (garbled := _GARBLED.search(str(text))):
        raise InputError("io.garbled_text", name=name, letters=garbled[0][:20])
    return text
