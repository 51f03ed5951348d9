"""Find the scorecards of a PPI workbook, and the look-up sheet that belongs to each."""

import re
from dataclasses import dataclass

from povcard.core.errors import InputError
from povcard.imports.ppi.cells import folded, top_rows
from povcard.imports.ppi.lookup import LookupSheet, find_lookup
from povcard.imports.ppi.scorecard import Header, find_header
from povcard.io.readers.worksheets import Worksheet

# The instructions have a worked example, with a scorecard and a look-up of its own.
_INSTRUCTIONS = re.compile(r"how to|instruc|como us|mode d.emploi")
_FIRST_STEP = re.compile(r"(step|paso|passo|etape) 1\b")
_ROSTER = re.compile(r"roster|(list[ae]|registro) d")
_KIND_OF_SHEET = re.compile(
    r"\b(ppi|score ?cards?|look\W?ups?|tab(le|la|ela|leau)[sx]?|tarjeta|fiche|cartao|de|of"
    r"|puntuacion|pontuacao|score|probabili\w+|busqueda|consulta|correspondance)\b"
)
_LENGTH = re.compile(r"\b(\d{1,2}) ?q\b")


@dataclass(frozen=True)
class Workbook:
    """The sheets of a workbook that have a scorecard or a look-up, by name."""

    scorecards: dict[str, tuple[Worksheet, Header]]
    lookups: dict[str, LookupSheet]


def find_tables(sheets: list[Worksheet]) -> Workbook:
    """Find the scorecards and the look-ups, whatever their sheets are called."""
    tables = [each for each in sheets if not _is_instructions(each)]
    scorecards = {each.name: (each, header) for each in tables if (header := find_header(each))}
    others = (each for each in tables if each.name not in scorecards)
    return Workbook(scorecards, {e.name: found for e in others if (found := find_lookup(e))})


def names_the_product(sheet: Worksheet) -> bool:
    """Return whether a sheet's title, or any cell near it, says PPI."""
    return any(re.search(r"\bPPI\b", cell) for _, row in top_rows(sheet) for cell in row)


def roster_sheet(sheets: list[Worksheet]) -> str | None:
    """Return the name of the sheet on which enumerators are to list the members, if any."""
    return next((e.name for e in sheets if _ROSTER.search(folded(e.name)) and not e.hidden), None)


def choose_scorecard(book: Workbook, wanted: str | None) -> str:
    """Return the scorecard's sheet that is named in whole or in part, or else the only one."""
    names, asked = list(book.scorecards), folded(wanted or "")
    found = [each for each in names if folded(each) == asked]
    found = found or [e for e in names if re.search(rf"(?<!\d){re.escape(asked)}", folded(e))]
    if len(found) == 1:
        return found[0]
    if wanted is None or found:
        raise InputError("imports.ppi_several_cards", sheets=names)
    raise InputError("imports.ppi_unknown_sheet", sheet=wanted, sheets=names)


def lookup_for(book: Workbook, scorecard: str) -> LookupSheet:
    """Return a scorecard's look-up. Among several, their names must end alike, as in "6Q"."""
    if not book.lookups:
        raise InputError("imports.ppi_no_lookup", sheet=scorecard)
    names, tag = list(book.lookups), _tag(scorecard)
    lengths = {stated_length(each) for each in (scorecard, *names)} - {None}
    if len(names) == len(book.scorecards) == 1 and len(lengths) < 2:
        return book.lookups[names[0]]
    found = [each for each in names if _tag(each) == tag]
    if len(found) != 1 or sum(_tag(each) == tag for each in book.scorecards) > 1:
        raise InputError("imports.ppi_unpaired_sheet", sheet=scorecard, lookups=names)
    return book.lookups[found[0]]


def stated_length(sheet: str) -> int | None:
    """Return the number of questions that a name such as "Scorecard 10Q" states."""
    found = _LENGTH.search(folded(sheet))
    return int(found[1]) if found else None


def _tag(sheet: str) -> str:
    return re.sub(r"[\W_]", "", _KIND_OF_SHEET.sub("", folded(sheet)))


def _is_instructions(sheet: Worksheet) -> bool:
    cells = (folded(cell) for _, row in top_rows(sheet) for cell in row if cell)
    return bool(_INSTRUCTIONS.search(folded(sheet.name))) or any(map(_FIRST_STEP.match, cells))
