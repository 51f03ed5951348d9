"""Translate a term from the notation of Stata, R, SPSS, statsmodels or print into povcard's SQL.

Quoted text and brackets are masked from the inside out, so that each rule sees a flat expression.
"""

import math
import re
from functools import lru_cache

from sqlglot import Tokenizer, exp

from povcard.card import formula as sql
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_FORMULA_CHARACTERS
from povcard.io.cells import key

_MASK = "\ue000[0-9]+\ue001"
_NAME = r"[^\W\d][\w.]*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_ATOM = rf"(?:{_MASK}|(?<![\w.]){_NUMBER}|{_NAME})"
_KEYWORDS = re.compile("(?i)and|or|not|in|between|is|null|case|when|then|else|end|as|true|false")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_SIGNS = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u00d7": "#", "\u00b7": "*", "÷": "/", "²": "^2", "³": "^3"}
    | {"≥": ">=", "≤": "<=", "≠": "<>"}
)
_OPERATORS = {
    r"\*\*": "^",
    "&&?": " AND ",
    r"\|\|?": " OR ",
    "==": "=",
    "~=": "<>",
    r"%in%\s*c(?=\()": " IN ",
    r"\b(?:np|numpy|math)\.(?=\w+\()": "",
}
_QUOTED = re.compile(r"'(?:[^']|'')*'|\"[^\"]*\"|`[^`]*`")
# These name a category and then its value, which may hold any sign.
_FACTOR = rf"(?:C|factor|as\.factor)\((?P<name>{_NAME}|`[^`]+`)(?:,(?:[^()]|\([^()]*\))*)?\)"
_LEVELS = [
    re.compile(rf"{_FACTOR}\[(?:T\.)?(?P<value>[^\]]+)\]"),
    re.compile(rf"{_FACTOR}(?P<value>[^:\[*]+)"),
    re.compile(rf"(?P<name>{_NAME})\[(?:T\.)?(?P<value>[^\]]+)\]"),
    re.compile(rf"\[(?P<name>{_NAME})\s*=\s*(?P<value>[^\]]+)\]"),
    re.compile(rf"^(?P<name>{_NAME}): (?!.* or )(?P<value>[\w /'-]+)$"),
    re.compile(rf"^(?P<name>{_NAME})::(?!(?i:int|float|double|numeric|real))(?P<value>[^:*]+)$"),
]
_STATA_LEVEL = re.compile(rf"(?<![\w.])([0-9]+)(?:bn|b|o|bo)?\.(?![eE][+-]?[0-9]+\b)({_NAME})")
STATA_BASE = re.compile(rf"[0-9]+b\.{_NAME}")
_RAW_POLYNOMIAL = re.compile(rf"poly\(({_NAME}),[^()]*raw = T(?:RUE)?\)([0-9])")
_FUNCTIONS = {
    **dict.fromkeys([("i", 1), ("as.numeric", 1)], "({0})"),
    **dict.fromkeys([("log10", 1), ("lg10", 1)], "(LN({0}) / LN(10))"),
    **dict.fromkeys([("ifelse", 3), ("cond", 3)], "(CASE WHEN {0} THEN {1} ELSE {2} END)"),
    **dict.fromkeys([("pmin", 2), ("min", 2), ("minimum", 2)], "LEAST({0}, {1})"),
    **dict.fromkeys([("pmax", 2), ("max", 2), ("maximum", 2)], "GREATEST({0}, {1})"),
    **dict.fromkeys([("is.na", 1), ("missing", 1)], "({0} IS NULL)"),
    ("log", 1): "LN({0})",
    ("log2", 1): "(LN({0}) / LN(2))",
    ("log1p", 1): "LN(1 + ({0}))",
    ("exp", 1): f"POWER({math.e}, {{0}})",
    ("asinh", 1): "LN(({0}) + SQRT(POWER({0}, 2) + 1))",
    ("inrange", 3): "({0} BETWEEN {1} AND {2})",
}
NATURAL_LOG = re.compile(r"(?i)(?<![\w.])log\s*\([^,]*\)")


@lru_cache(maxsize=4096)
def to_sql(term: str) -> str:
    """Return a term as povcard's SQL, in one spelling for each expression."""
    try:
        tree = sql.parse(_Translator().translate(term)).tree.copy()
    except InputError:
        if re.fullmatch(r"[^\W\d][\w.']*( +[\w.'()]+)+", term):
            raise InputError("imports.formula_term_in_words", term=examples([term])) from None
        raise
    _check(term, tree)
    for brackets in list(tree.find_all(exp.Paren)):
        if isinstance(brackets.this, exp.Paren | exp.Column | exp.Literal | exp.Pow):
            tree = brackets.this if brackets is tree else tree
            brackets.replace(brackets.this)
    return sql.parse(tree.unnest().sql(comments=False)).text


def level_test(name: str, value: str) -> str:
    """Return the SQL that tests whether a column holds a value, which is given without quotes."""
    value = value.strip()
    if isinstance(number := key(value), float):
        return f"{name} = {number:.15g}"
    if value in ("True", "TRUE", "False", "FALSE"):
        return f"{name} = {value}"
    return f"{name} = {exp.Literal.string(value).sql()}"


def _check(term: str, tree: exp.Expr) -> None:
    """Refuse a term that is valid SQL, but cannot mean what its author meant."""
    shown = examples([term])
    if not tree.find(exp.Column):
        raise InputError("imports.formula_term_without_column", term=shown)
    for node in tree.walk():
        is_calculated = isinstance(node.parent, (*sql.ARITHMETIC, *sql.FUNCTIONS))
        # Stata's !a * b is (NOT a) * b, and R's is NOT (a * b).
        is_negated_sum = isinstance(node, exp.Not) and isinstance(node.this, sql.ARITHMETIC)
        if (node.is_string and is_calculated) or (is_negated_sum and "!" in term):
            raise InputError("imports.formula_term_needs_brackets", term=shown)
        if node.is_string and isinstance(node.parent, sql.ORDERINGS):
            raise InputError("imports.formula_text_ordered", term=shown)
    if sql.natural_kind(tree) == "text":
        raise InputError("imports.formula_term_is_text", term=shown)


class _Translator:
    """The parts of one term that are already SQL, each of which is masked by its number."""

    def __init__(self) -> None:
        self._parts: list[str] = []

    def translate(self, term: str) -> str:
        if len(term) > MAX_FORMULA_CHARACTERS or re.search("[\ue000\ue001]", term):
            return term
        text = " ".join(self._mask_levels_and_quotes(term).translate(_SIGNS).split())
        for pattern, operator in _OPERATORS.items():
            text = re.sub(pattern, operator, text)
        text = _RAW_POLYNOMIAL.sub(r"(\1^\2)", text)
        text = re.sub(r"(?<=\))(TRUE|\[T\.True\]|\[True\])", "", text)
        text = _STATA_LEVEL.sub(r"(\2 = \1)", text)
        text = re.sub(r"(?<![\w.])(c|o|co)\.(?=[^\W\d])", "", text)
        if re.search(r"(?<![\w.])i(b[0-9]+|bn)?\.[^\W\d]", text):
            raise InputError("imports.formula_factor_without_level", term=examples([term]))
        count = 1
        while count:
            text, count = re.subn(rf"(?:(?<![\w.])({_NAME}) ?)?\(([^()]*)\)", self._call, text)
        return self._flat(text)

    def _mask(self, part: str) -> str:
        if len(part) > MAX_FORMULA_CHARACTERS:  # Some functions repeat their argument.
            sql.parse(part)
        self._parts.append(part)
        return f"\ue000{len(self._parts) - 1}\ue001"

    def _unmask(self, text: str) -> str:
        return re.sub(_MASK, lambda mask: self._parts[int(mask[0][1:-1])], text)

    def _mask_levels_and_quotes(self, text: str) -> str:
        def level(found: re.Match[str]) -> str:
            if any(text.count(e, 0, found.start()) % 2 for e in "'\"") and "[T." not in found[0]:
                return found[0]  # It is part of a quoted text.
            return self._mask(f"({level_test(_column(found['name'].strip('`')), found['value'])})")

        for pattern in _LEVELS:
            text = pattern.sub(level, text)
        if "'" not in text:  # Otherwise a curly quote is an apostrophe within a text.
            text = text.translate(_QUOTES)
        return _QUOTED.sub(self._quoted, text.replace("\u00a0", " "))

    def _quoted(self, found: re.Match[str]) -> str:
        """Mask a text or a name. Double quotes hold text only where a value is expected."""
        before, inner = _QUOTED.sub("x", found.string[: found.start()]), found[0][1:-1]
        expects_value = r"(?i)((?<![<>])=|<>|(\bin\s*|%in%\s*c)\([^()]*|(inlist|selected)\([^()]*,"
        is_value = re.search(expects_value + r"|\bcase\s+\w+\s+(when\b.*)?when)\s*$", before)
        if found[0][0] == "'":
            return self._mask(found[0])
        if found[0][0] == '"' and is_value:
            return self._mask(exp.Literal.string(inner).sql())
        return self._mask(_column(inner))

    def _call(self, found: re.Match[str]) -> str:
        name, arguments = found[1] or "", [self._flat(each) for each in found[2].split(",")]
        if _KEYWORDS.fullmatch(name):
            return f"{name} {self._mask('(' + ', '.join(arguments) + ')')}"
        return self._mask(_function(name, arguments))

    def _flat(self, text: str) -> str:
        """Return the SQL of an expression that has no brackets and no quotes left."""
        text = re.sub(rf"(?<![\w.]){_NAME}", self._word, text)
        if not re.search(rf"\^\s*-?{_ATOM}\s*\^", text):  # R and Stata differ on a^b^c.
            power = rf"({_ATOM})\s*\^\s*(-?{_ATOM})"
            text = re.sub(power, lambda e: self._mask(self._unmask(f"POWER({e[1]}, {e[2]})")), text)
        factors = [self._unmask(each).strip() for each in re.split("#|(?<!:):(?!:)", text)]
        return " * ".join(f"({each})" for each in factors) if factors[1:] else factors[0]

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        is_type = re.search(r"(?i)(\bas |::)$", found.string[: found.start()])
        if _KEYWORDS.fullmatch(word) or is_type:
            return word
        if logical := re.fullmatch(r"(.*[a-z0-9])(TRUE|FALSE)", word):
            return self._mask(f"({level_test(_column(logical[1]), logical[2])})")
        if re.search(r"=\s*$", found.string[: found.start()]) and key(word) in ("yes", "no"):
            return self._mask(f"'{word}'")
        return self._mask(_column(word))


def _function(name: str, arguments: list[str]) -> str:
    """Return the SQL for a call of a function, or for plain brackets if there is no name."""
    known, (first, *others) = name.lower(), arguments
    if template := _FUNCTIONS.get((known, len(arguments))):
        return template.format(*arguments)
    if known == "inlist":
        return f"({first} IN ({', '.join(others)}))"
    if known == "log" and len(others) == 1:
        # R and Excel give the base last, and SQL gives it first.
        base, number = (first, *others) if re.fullmatch(_NUMBER, first) else (*others, first)
        return f"(LN({number}) / LN({base.rpartition('=')[2]}))"
    return f"{name}({', '.join(arguments)})"


@lru_cache(maxsize=4096)
def _column(name: str) -> str:
    """Return a column's name, in quotes if SQL would take it for something else."""
    try:
        is_word = name.isidentifier() and name.upper() not in Tokenizer.KEYWORDS
        is_plain = is_word and sql.parse(f"{name} = 1").columns == [name]
    except InputError:
        is_plain = False
    return name if is_plain else exp.to_identifier(name, quoted=True).sql()
