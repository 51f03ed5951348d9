"""Read the sheet of a PPI workbook that turns a score into a likelihood for each line."""

import re
from dataclasses import dataclass
from itertools import pairwise

from povcard.card.question import Lookup
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.imports.ppi.cells import Row, folded, number_of, rows_below, top_rows
from povcard.io.readers.worksheets import Worksheet

_SCORE_HEADER = re.compile(
    r"(ppi\W* |total )?(scores?|points|puntos|puntaje|puntuacion|pontos|pontuacao)"
    r"( (de |del |do |du )?ppi)?\W*"
)
_SCORES = re.compile(r"(\d{1,3})(?: ?(?:[-\u2013]|to|a) ?(\d{1,3})|\+| or more)?")
_MAX_RISE = 0.0015  # Rounding to a tenth of a percent explains no more.


@dataclass(frozen=True)
class LookupSheet:
    """A sheet of likelihoods, with the index of its header row and of its columns."""

    sheet: Worksheet
    header: int
    score_column: int
    columns: tuple[int, ...]
    lines: Row


@dataclass(frozen=True)
class LookupColumn:
    """One line's look-up, the last score that it lists, and how it contradicts itself."""

    lookup: Lookup
    last_score: int
    conflicts: list[Note]

    @property
    def rises(self) -> bool:
        """Return whether a higher score is more likely to be poor, unlike on any PPI."""
        return self.lookup.likelihoods[-1] > self.lookup.likelihoods[0]


@dataclass(frozen=True, order=True)
class _Entry:
    first: int
    last: int
    row: int
    likelihood: float


def find_lookup(sheet: Worksheet) -> LookupSheet | None:
    """Find a column of scores under its header, with a column for each line to its right."""
    rows = [row for _, row in top_rows(sheet)]
    for index, row in enumerate(rows):
        for at in (at for at, cell in enumerate(row) if _SCORE_HEADER.fullmatch(folded(cell))):
            filled = (below for below in rows[index + 1 : index + 4] if any(below))
            first = next((below for below in filled if below[at]), None)
            if first and _SCORES.fullmatch(folded(first[at])):
                # A header that is merged down over two rows has the lines' names in the second.
                header = max(i for i in range(index, rows.index(first, index)) if any(rows[i]))
                columns = tuple(e for e in range(at + 1, len(row)) if rows[header][e])
                if columns:
                    lines = tuple(rows[header][each] for each in columns)
                    return LookupSheet(sheet, header, at, columns, lines)
    return None


def read_lookup(table: LookupSheet, index: int, line: str) -> LookupColumn:
    """Read the column at an index of `table.lines`, as the look-up of the line so named."""
    entries, sheet = _entries(table, table.columns[index]), table.sheet.name
    conflicts, divisor = [], 100 if _has_percentages(table) else 1
    if divisor == 100 and all(each.likelihood <= 1 for each in entries):
        conflicts.append(Note("imports.ppi_unclear_unit", sheet=sheet))
    for each in entries:
        if not 0 <= each.likelihood <= divisor:
            value = f"{each.likelihood:g}"
            raise InputError("imports.ppi_bad_likelihood", sheet=sheet, row=each.row, value=value)
    for lower, upper in pairwise(entries):
        if upper.first <= lower.last:
            raise InputError("imports.ppi_repeated_score", sheet=sheet, score=upper.first)
    likelihoods = [float(f"{each.likelihood / divisor:.15g}") for each in entries]
    lookup = Lookup(line=line, scores=[each.first for each in entries], likelihoods=likelihoods)
    if gaps := [a.last + 1 for a, b in pairwise(entries) if b.first > a.last + 1]:
        conflicts.append(Note("imports.ppi_missing_scores", sheet=sheet, scores=examples(gaps)))
    return LookupColumn(lookup, entries[-1].last, [*conflicts, *_order_conflicts(lookup, sheet)])


def _entries(table: LookupSheet, column: int) -> list[_Entry]:
    """Return a column's rows in the order of their scores, with likelihoods as they are typed."""
    entries, sheet = [], table.sheet.name
    for number, row in rows_below(table.sheet, table.header):
        score, value = row[table.score_column], _likelihood_of(row[column])
        scores = _SCORES.fullmatch(folded(score))
        if scores and value is not None:
            first, last = int(scores[1]), int(scores[2] or scores[1])
            entries.append(_Entry(first, max(first, last), number, value))
        elif scores:
            shown = examples([row[column]])
            raise InputError("imports.ppi_bad_likelihood", sheet=sheet, row=number, value=shown)
        elif value is not None:
            shown = examples([score])
            raise InputError("imports.ppi_bad_score", sheet=sheet, row=number, value=shown)
    return sorted(entries)


def _likelihood_of(text: str) -> float | None:
    """Return a cell's number. Text such as "45%" is the fraction that a spreadsheet would store."""
    number = number_of(text.removesuffix("%").strip())
    return number / 100 if number is not None and text.endswith("%") else number


def _has_percentages(table: LookupSheet) -> bool:
    """Return whether half of the lines or more have a likelihood over 1."""
    rows = [row for _, row in rows_below(table.sheet, table.header)]
    over = [any((_likelihood_of(row[at]) or 0) > 1 for row in rows) for at in table.columns]
    return 2 * sum(over) >= len(over)


def _order_conflicts(lookup: Lookup, sheet: str) -> list[Note]:
    first, last = lookup.likelihoods[0], lookup.likelihoods[-1]
    if last > first:
        return [Note("imports.ppi_lookup_reversed", sheet=sheet, first=first, last=last)]
    steps = zip(lookup.scores[1:], pairwise(lookup.likelihoods), strict=True)
    rises = [score for score, (before, after) in steps if after - before > _MAX_RISE]
    return [Note("imports.ppi_lookup_rises", sheet=sheet, scores=examples(rises))] if rises else []
