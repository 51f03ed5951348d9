"""Tell whether two names mean one poverty line, through slips of typing and translation."""

import re
from difflib import get_close_matches
from functools import lru_cache

from povcard.imports.ppi.cells import folded, single_spaced

Token = str | float

# The words for each meaning, in English, Spanish, French and Portuguese. "" is for no meaning.
_VOCABULARY = {
    "": "poverty line lines day per a of the usd us ppp pobreza linea lineas dia por al de del la "
    "ppc ppa pauvrete seuil ligne jour par du linha da do",
    "national": "national nacional nationale total npl lnp",
    "percentile": "percentile percentil centile bottom below poorest debajo abaixo inferior",
    "extreme": "extreme extrema",
    "food": "food alimentaria alimentaire alimentar",
    "wealth": "wealth index wi riqueza indice richesse",
    "urban": "urban urbana urbano urbain",
    "rural": "rural rurale",
}
_MEANINGS = {word: meaning for meaning, words in _VOCABULARY.items() for word in words.split()}
_MIN_SIMILARITY = 0.84  # "Povert" is a slip for "Poverty", but "International" is not "National".
_TOKEN = re.compile(r"(\d*[.,]\d+|\d+)(?:(?:st|nd|rd|th|eme|e|o)\b)?|([^\W\d_]+)")
_MARKS = re.compile(r"[*†‡¹²³⁴⁵⁶⁷⁸⁹]+")
# Excel adds a digit to a header that its table once had twice.
_TRAILING_DIGIT = re.compile(r"(?<=[^\W\d_]{3})\d$")


def without_marks(name: str) -> str:
    """Return a name on one line, without the marks of footnotes."""
    return single_spaced(_MARKS.sub("", name))


def without_digit(name: str) -> str:
    """Return a name without its marks, and without a stray digit at its end, as in "Line2"."""
    return _TRAILING_DIGIT.sub("", without_marks(name))


def tokens_of(name: str) -> list[Token]:
    """Return a name's numbers and its folded words."""
    found = _TOKEN.findall(folded(without_marks(name)))
    return [word or float(number.replace(",", ".")) for number, word in found]


def same_line(first: str, second: str) -> bool:
    """Return whether two names agree in every number, and in every word that tells lines apart."""
    pairs = ((first, second), (without_digit(first), second), (first, without_digit(second)))
    return any(_same_meaning(_meaning(a), _meaning(b)) for a, b in pairs)


@lru_cache(maxsize=512)
def _meaning(name: str) -> frozenset[Token]:
    tokens = {e if isinstance(e, float) else _word_meaning(e) for e in tokens_of(name)} - {""}
    if "national" in tokens:
        tokens -= {100.0}
    # "Food" and "150%" are national lines, whether or not their names say so.
    return frozenset(tokens - {"national"} or tokens)


def _word_meaning(word: str) -> str:
    nearest = get_close_matches(word[:50], _MEANINGS, 1, _MIN_SIMILARITY)
    return _MEANINGS[nearest[0]] if nearest else word


def _same_meaning(first: frozenset[Token], second: frozenset[Token]) -> bool:
    def has_twin(token: Token, others: frozenset[Token]) -> bool:
        words = [each for each in others if isinstance(each, str)]
        return isinstance(token, str) and bool(get_close_matches(token, words, 1, _MIN_SIMILARITY))

    only_first, only_second = first - second, second - first
    return all(has_twin(each, only_second) for each in only_first) and all(
        has_twin(each, only_first) for each in only_second
    )
