"""Make a card from a PPI workbook, for one of its poverty lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from povcard.card.card import Card
from povcard.card.model import validate_model
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.imports.options import ImportOptions
from povcard.imports.ppi.cells import single_spaced
from povcard.imports.ppi.lines import Line, choose_line, pair_lines
from povcard.imports.ppi.lookup import read_lookup
from povcard.imports.ppi.points import read_points
from povcard.imports.ppi.questions import (
    column_names,
    find_language,
    question_keys,
    repeated_letter_notes,
)
from povcard.imports.ppi.scorecard import Scorecard, read_scorecard
from povcard.imports.ppi.sheets import (
    choose_scorecard,
    find_tables,
    lookup_for,
    names_the_product,
    roster_sheet,
    stated_length,
)
from povcard.io.readers.worksheets import Worksheet


def recognises(sheets: list[Worksheet]) -> bool:
    """Return whether a sheet has a scorecard, with a look-up on another or PPI in its title."""
    book = find_tables(sheets)
    return any(book.lookups or names_the_product(each) for each, _ in book.scorecards.values())


def read(path: Path, sheets: list[Worksheet], options: ImportOptions) -> tuple[Card, list[Note]]:
    """Return the card of the line that the options name, and what its user should know."""
    try:
        keys, notes = _card_keys(sheets, options)
    except InputError as error:
        raise error.within(path) from None
    card = validate_model(Card, keys, path)
    low, high = card.group_cards[0].score_range
    # A fraction under 1 is surely meant as a likelihood.
    if card.cutoff is not None and (not low <= card.cutoff <= high or 0 < card.cutoff < 1):
        raise InputError("imports.ppi_bad_cutoff", cutoff=card.cutoff, low=low, high=high)
    if roster := roster_sheet(sheets):
        notes.append(Note("imports.ppi_roster", sheet=roster))
    return card, notes


def _card_keys(
    sheets: list[Worksheet], options: ImportOptions
) -> tuple[dict[str, Any], list[Note]]:
    book = find_tables(sheets)
    sheet = choose_scorecard(book, options.sheet)
    scorecards = {name: read_scorecard(*table) for name, table in book.scorecards.items()}
    scorecard, lookups = scorecards[sheet], lookup_for(book, sheet)
    line = choose_line(pair_lines(scorecard.lines, lookups.lines), options.line)
    if line.likelihoods is None:
        raise InputError("imports.ppi_line_lacks_lookup", line=line.name, sheet=lookups.sheet.name)
    table = read_lookup(lookups, line.likelihoods, line.name)
    points = read_points(scorecard, line.points, table)
    conflicts = [*_conflicts(scorecard, line), *points.conflicts, *table.conflicts]
    if conflicts and not options.accept_conflicts:
        raise InputError("imports.ppi_conflicts", line=line.name, conflicts=conflicts)
    columns = column_names(scorecard, list(scorecards.values()))
    language = find_language(scorecard)
    parts = zip(columns, scorecard.questions, points.points, strict=True)
    keys = {
        "name": ", ".join([scorecard.title, *([sheet] if len(scorecards) > 1 else []), line.name]),
        "questions": [{"column": c} | question_keys(q, p, language, sheet) for c, q, p in parts],
        "lookup": [table.lookup],
        "higher_is_poorer": table.rises,
        "cutoff": options.cutoff,
    }
    return keys, [*_notes(scorecard, line, columns), *conflicts, *points.notes]


def _conflicts(scorecard: Scorecard, line: Line) -> Iterator[Note]:
    """Yield the signs that the look-up is of another line, or that a question is missing."""
    if line.other_name:
        name = single_spaced(line.header)
        yield Note("imports.ppi_names_differ", name=name, other=line.other_name)
    numbers = {each.number for each in scorecard.questions}
    last = max(*numbers, stated_length(scorecard.sheet) or 0)
    if missing := [each for each in range(1, last + 1) if each not in numbers]:
        yield Note(
            "imports.ppi_missing_questions", sheet=scorecard.sheet, numbers=examples(missing)
        )


def _notes(scorecard: Scorecard, line: Line, columns: list[str]) -> Iterator[Note]:
    yield Note("imports.ppi_read", line=line.name, sheet=scorecard.sheet, columns=columns)
    if columns != [f"q{each.number}" for each in scorecard.questions]:
        yield Note("imports.ppi_shared_columns")
    for question, column in zip(scorecard.questions, columns, strict=True):
        yield from repeated_letter_notes(question, column)
    for text in scorecard.footnotes:
        if "*" in line.header and text.startswith("*"):
            yield Note("imports.ppi_footnote", text=text.lstrip("* "))
