"""Reduce a heading or a label to its plain words, so that it can be looked up in any language."""

import re
import unicodedata


def without_accents(text: str) -> str:
    """Return a text without the accents of its Latin, Greek and Cyrillic letters."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def normalise(text: str) -> str:
    """Return a text in lower case, without accents, and with single spaces for punctuation."""
    return " ".join(re.findall(r"[^\W_]+", without_accents(text).lower().replace("đ", "d")))
