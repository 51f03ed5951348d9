"""Spell a card's names and wording as an ODK or Kobo form does, so that its data can be read."""

import re
import unicodedata
from hashlib import sha256

# A form uses these names if its card names no id or size.
FORM_ID = "household_id"
FORM_SIZE = "household_size"

BLANK_LABELS = {
    "en": "Does not apply",
    "fr": "Sans objet",
    "es": "No aplica",
    "pt": "Não se aplica",
}
# Earlier forms had this wording, and their data must still be read.
EARLIER_BLANK_LABELS = {
    "en": "Blank or not applicable",
    "fr": "Vide ou sans objet",
    "es": "En blanco o no aplica",
    "pt": "Em branco ou não se aplica",
}
BLANK_SPELLINGS = (*BLANK_LABELS.values(), *EARLIER_BLANK_LABELS.values())

# These name a form's own elements, and the columns that Central and Kobo add to its data.
_RESERVED = re.compile(
    r"(?i:meta)|data|instanceID|instanceName|KEY|Status|Edits|ReviewState|SubmissionDate|DeviceID"
    r"|FormVersion|Submitter(ID|Name)|_(id|uuid|index|status|notes|tags)"
)
# Kobo's workbook, or a spreadsheet that opens a CSV file, takes such text for a formula or a link.
_FORMULA = re.compile(r"[=@]|\{=|[+-](?![0-9]*\.?[0-9]+$)|mailto:|(in|ex)ternal:")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_MARKUP = re.compile(r"(?<=\$)(?=\{)|(?<=<)(?=[\w/!])|(?<=\])(?=\()|(?<=&)(?=#?\w+;)")


def is_reserved(column: str) -> bool:
    """Return whether a form or its server uses this name for something of its own."""
    return bool(_RESERVED.fullmatch(column))


def form_name(column: str) -> str:
    """Return a column's name if a form allows it, or else a plain name that is always the same."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", column) and not is_reserved(column):
        return column
    letters = unicodedata.normalize("NFKD", column).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[A-Za-z0-9]+", letters))[:25]
    return f"{stem if stem[:1].isalpha() else f'q{stem}'}_{sha256(column.encode()).hexdigest()[:4]}"


def form_tag(column: str) -> str:
    """Return the ending that ties a label to its column, since Kobo heads columns by label."""
    return form_text(f"[{form_name(column)}]")


def plain_text(text: str) -> str:
    """Rewrite text as form converters do, with single spaces and straight quotes."""
    return " ".join(text.translate(_STRAIGHT).split())


def form_text(text: str) -> str:
    """Escape wording, so that no form takes it for Markdown, HTML, a formula or a ${name}."""
    text = _MARKUP.sub("\u2060", plain_text(text))
    text = f"\u2060{text}" if _FORMULA.match(text) else text
    marks = [mark for mark in "*_" if text.count(mark) > 1] + ["#"] * text.startswith("#")
    return "".join(f"\\{each}" if each in marks else each for each in text)
