"""Find the header of a table of coefficients, and what each of its columns holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from povcard.core.errors import InputError, examples
from povcard.core.words import normalise
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.keywords import is_constant, says
from povcard.imports.coefficients.numbers import readings
from povcard.io.readers.layout import HEAD_ROWS

_CONDITION = re.compile(r"(?i)[^\W\d]\w*\s*(==?|in\s*\()\s*\S.*")


@dataclass(frozen=True)
class Layout:
    """The places of a table's parts.

    Attributes:
        header: The row of the header, or -1 if there is none.
        term: The column of terms.
        coefficients: Each column of coefficients, with its group if it has one of its own.
        optional: The column for each key of `OPTIONAL_HEADERS` that the table has.
        labels: The column of wording for each language, or for "" if it names none.
        is_guessed: Whether the coefficients are known only as the one column of numbers.
    """

    header: int
    term: int
    coefficients: dict[int, str]
    optional: dict[str, int]
    labels: dict[str, int]
    is_guessed: bool = False


def find_layout(grid: Grid) -> Layout | None:
    """Return the layout of a table, or None if the cells are not a table of coefficients."""
    head = range(min(len(grid.rows), HEAD_ROWS))
    for at in head:
        row = grid.rows[at]
        terms = _best(row, keywords.TERM_HEADERS)
        groups = {column: cell for column, cell in enumerate(row) if _CONDITION.fullmatch(cell)}
        if terms and (found := _best(row, keywords.COEFFICIENT_HEADERS[:-1])):
            return _layout(grid, at, terms[0], _only_one(grid, at, found))
        if terms and groups:
            return _layout(grid, at, terms[0], groups)
    return _by_constant(grid) or _without_constant(grid, head)


def _best(row: Sequence[str], patterns: Iterable[re.Pattern[str]]) -> list[int]:
    """Return the columns whose headers match the first pattern that any of them does."""
    matches = ([at for at, cell in enumerate(row) if says(each, cell)] for each in patterns)
    return next(filter(None, matches), [])


def _by_constant(grid: Grid) -> Layout | None:
    """Find the terms by their constant, since most programs give that column no header."""
    cells = ((at, each) for at, row in enumerate(grid.rows) for each in enumerate(row[:3]))
    constant, term = next(((at, col) for at, (col, cell) in cells if is_constant(cell)), (0, None))
    if term is None:
        return None
    for at in reversed(range(min(constant, HEAD_ROWS))):
        found = _best(grid.rows[at], keywords.COEFFICIENT_HEADERS[:-1])
        if found and found[0] > term:
            first = grid.rows.index(grid.rows[at])  # A long table repeats its header on each page.
            return _layout(grid, first, term, _only_one(grid, at, found))
    figures = [at for at, cell in enumerate(grid.rows[constant]) if at > term and readings(cell)]
    if not figures:
        return None
    header = _header_above(grid, term, figures[0], constant)
    found = [at for at in figures if not says(keywords.OTHER_FIGURE_HEADER, grid.cell(header, at))]
    return _layout(grid, header, term, _only_one(grid, header, found), True) if found else None


def _header_above(grid: Grid, term: int, figures: int, constant: int) -> int:
    """Return the last row above the terms that could head their column, or -1."""
    header = -1
    for at in range(constant):
        name, cell = grid.cell(at, term), grid.cell(at, figures)
        if _best([name], keywords.TERM_HEADERS) or (cell and not name):
            header = at
        elif name and readings(cell):
            break
    return header


def _without_constant(grid: Grid, head: range) -> Layout | None:
    """Find a table by a header such as "Weight", or by "Estimate" beside an empty cell."""
    for at in head:
        row = grid.rows[at]
        terms, found = _best(row, keywords.TERM_HEADERS), _best(row, keywords.COEFFICIENT_HEADERS)
        if terms and found and terms[0] < found[0] and len(list(filter(None, row))) == 2:
            return _layout(grid, at, terms[0], _only_one(grid, at, found))
        found = _best(row, keywords.COEFFICIENT_HEADERS[:1])
        if found and found[0] and not row[found[0] - 1]:
            return _layout(grid, at, found[0] - 1, _only_one(grid, at, found))
    return None


def _only_one(grid: Grid, header: int, columns: list[int]) -> dict[int, str]:
    if len(columns) > 1:
        names = examples(grid.cell(header, at) or at + 1 for at in columns)
        raise InputError("imports.formula_several_columns", name=grid.name, headers=names)
    return {columns[0]: ""}


def _layout(
    grid: Grid, header: int, term: int, coefficients: dict[int, str], is_guessed: bool = False
) -> Layout:
    cells = enumerate(grid.rows[header] if header >= 0 else [])
    others = {at: normalise(cell) for at, cell in cells if at != term and at not in coefficients}
    optional = {
        name: at
        for name, pattern in keywords.OPTIONAL_HEADERS.items()
        for at, text in reversed(others.items())
        if pattern.fullmatch(text)
    }
    # A category that stands before the term is the heading of a section, such as "Housing".
    if optional.get("level", term) < term:
        del optional["level"]
    if others.get(term + 1) == "" and term + 1 < min(coefficients):
        optional.setdefault("level", term + 1)
    labels = {
        found["language"] or "": at
        for at, text in reversed(others.items())
        if (found := keywords.LABEL_HEADER.fullmatch(text))
    }
    labels = dict(sorted(labels.items(), key=lambda each: each[1]))
    return Layout(header, term, coefficients, optional, labels, is_guessed)
