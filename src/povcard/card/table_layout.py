"""The sheets and columns of the card table, and the ways in which its cells are spelled."""

import base64
import re
import zlib
from collections.abc import Iterable

from povcard.card.card import Card
from povcard.card.labels import range_label, score_label
from povcard.core.limits import MAX_CARD_BYTES
from povcard.io.cells import Scalar

Header = tuple[str, str | None]
"""A column's name, and its language or poverty line if it has one."""

_LIMITS = ("least", "most", "whole", "also", "missing codes")
QUESTION_COLUMNS = (
    *("kind", *_LIMITS, "fractions"),
    *("expression", "members", "cost", "concealable"),
)
_FACT_COLUMNS = ("column", "question", "answer", "values", "label", *_LIMITS)
SHEETS = {
    "card": (
        *("group", "column", "question", "answer", "points", "values", "from", "below", "blank"),
        *("type", "up to", "step", "base", *QUESTION_COLUMNS, "order"),
    ),
    "settings": ("setting", "value", "help"),
    "look-up": ("group", "score", "up to", "likelihood"),
    "bands": ("group", "band", "from", "up to", "order"),
    "groups": ("group", "answer", "values", "cut-off", "constant", "order"),
    "questions": ("group", "column", *QUESTION_COLUMNS),
    "values": ("group", "column", "values", "label", "answer", "accepted"),
    "facts": ("group", "used by", *_FACT_COLUMNS),
    "member facts": (*_FACT_COLUMNS, "members", "skip blanks"),
    "stops": ("group", "column", "eligible up to", "not eligible from", "cut-off"),
    "stop look-up": ("group", "column", "score", "up to", "likelihood"),
}
SETTINGS = (
    *("name", "direction", "cut-off", "constant", "predicts", "unit", "id column", "size column"),
    *("group column", "group question", "group expression", "language", "checksum"),
)
WORDED = ("question", "answer", "label", "band", "name", "group question")
RECORD_SHEET, HELP_SHEET, EXAMPLE_SHEET = "povcard", "help", "example"
EXAMPLE_PREFIX = "example_"

# Each of these gives what a choice in a cell means on the card.
DIRECTIONS = {"lower is poorer": False, "higher is poorer": True}
PREDICTIONS = {"nothing": None, "welfare": "welfare", "log welfare": "log_welfare"}
KINDS = {"number": "number", "ordered": "ordered", "choice": "choice", "yes/no": "yes_no"}
UNITS = {"households": "households", "people": "people"}
FRACTIONS = {"allowed": False, "refused": True}
TYPES = {"answer": "answer", "coefficient": "coefficient", "per step": "per step"}

BLANK_ANSWER = "(blank)"
UNFITTED = "unfitted"
"""The checksum of a card on which some questions have no points yet, so that all theirs are 0."""

COMMA_LIST = re.compile(r"-?[0-9.]+(\s*,\s*-?[0-9.]+)+")
DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d)?")
FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])|Err:\d+")
_ITEM = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*|([^;]*))(?:;|\Z)')
_NOTATION = {
    "just": "{low}",
    "either": "{low}\u2013{high}",
    "between": "{low}\u2013{high}",
    "or_more": "{low}+",
    "less_than": "< {high}",
    "to_less_than": "{low} \u2013 < {high}",
}
_RECORD_PART = re.compile(r"([0-9]+):([A-Za-z0-9+/=]*)")
_PART_LENGTH = 8_000


def header_text(header: Header) -> str:
    """Return a header as it is written, such as "question (fr)"."""
    name, tag = header
    return name if tag is None else f"{name} ({tag})"


def range_notation(start: float, below: float, whole: bool) -> str:
    """Show a range in signs that belong to no language, such as "4+"."""

    def phrase(name: str, **slots: float) -> str:
        return _NOTATION[name].format(**{k: score_label(float(v)) for k, v in slots.items()})

    return range_label(start, below, whole, phrase)


def code_text(code: Scalar) -> str:
    """Return one value as a cell shows it."""
    return str(code).upper() if isinstance(code, bool) else str(code).strip()


def read_code(text: str) -> Scalar:
    """Return the value that a text stands for. Only a plainly written number is a number."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    is_fraction = re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", text) and str(float(text)) == text
    return float(text) if is_fraction else text


def join_codes(codes: Iterable[Scalar]) -> str:
    """Write values with semicolons between them, and with quotes where one could be misread."""

    def item(code: Scalar) -> str:
        text = code_text(code)
        is_doubtful = text.lower() in ("", "true", "false")
        is_doubtful |= any(each.fullmatch(text) for each in (COMMA_LIST, DATE, FORMULA_ERROR))
        return _quoted(text) if isinstance(code, str) and is_doubtful else join_texts([text])

    return "; ".join(map(item, codes))


def join_texts(texts: Iterable[str]) -> str:
    """Write texts with semicolons between them."""
    return "; ".join(_quoted(e) if ";" in e or e.startswith('"') else e for e in texts)


def split_list(text: str) -> list[tuple[str, bool]]:
    """Return the items between a cell's semicolons, each with whether it was in quotes."""
    items, position = [], 0
    while item := _ITEM.match(text, position):
        is_quoted = item[1] is not None
        items.append((item[1].replace('""', '"') if is_quoted else item[2].strip(), is_quoted))
        if not item[0].endswith(";"):
            break
        position = item.end()
    return items


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def record_cells(card: Card) -> list[str]:
    """Return the whole card as numbered texts, which no spreadsheet will round or reformat."""
    text = base64.b64encode(zlib.compress(card.model_dump_json(exclude_defaults=True).encode()))
    starts = range(0, len(text), _PART_LENGTH)
    return [f"{n}:{text[at : at + _PART_LENGTH].decode()}" for n, at in enumerate(starts, 1)]


def recorded_card(cells: Iterable[str]) -> Card | None:
    """Return the card that `record_cells` wrote, or None if the cells have been damaged."""
    parts = {int(part[1]): part[2] for e in cells if (part := _RECORD_PART.fullmatch(e.strip()))}
    try:
        packed = base64.b64decode("".join(parts[number] for number in sorted(parts)))
        text = (unpacker := zlib.decompressobj()).decompress(packed, MAX_CARD_BYTES)
        return Card.model_validate_json(text) if unpacker.eof else None
    except (ValueError, zlib.error):
        return None
