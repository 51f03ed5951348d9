"""Read one line's points from a scorecard, and check their totals against its look-up."""

from dataclasses import dataclass
from statistics import median

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.imports.ppi.cells import number_of
from povcard.imports.ppi.lookup import LookupColumn
from povcard.imports.ppi.scorecard import AnswerRow, QuestionRows, Scorecard

_TOP_SCORE = 100


@dataclass(frozen=True)
class LinePoints:
    """The points of each question's answers, with what is in doubt and what is worth a note."""

    points: list[list[float]]
    conflicts: list[Note]
    notes: list[Note]


def read_points(scorecard: Scorecard, column: int, table: LookupColumn) -> LinePoints:
    """Read the column of points that has this index among the scorecard's lines."""
    sheet, questions = scorecard.sheet, scorecard.questions
    points = [[_points_of(each, column, sheet) for each in q.answers] for q in questions]
    line = LinePoints(points, [], [])
    empty = [(q, each) for q in questions for each in q.answers if not each.cells[column]]
    if rows := [each.row for q, each in empty if not _means_zero(q, each, column)]:
        line.conflicts.append(Note("imports.ppi_doubtful_blanks", sheet=sheet, rows=examples(rows)))
    if rows := [each.row for _, each in empty if each.row not in rows]:
        line.notes.append(Note("imports.ppi_blanks_are_zero", sheet=sheet, rows=examples(rows)))
    _check_totals(line, scorecard, table)
    return line


def _points_of(answer: AnswerRow, column: int, sheet: str) -> float:
    points = number_of(answer.cells[column] or "0")
    if points is None:
        value = examples([answer.cells[column]])
        raise InputError("imports.ppi_bad_points", sheet=sheet, row=answer.row, value=value)
    return points


def _means_zero(question: QuestionRows, answer: AnswerRow, column: int) -> bool:
    """Return whether an empty cell must be 0, since on a PPI each question's poorest answer is."""
    others = [number_of(each.cells[column]) for each in question.answers if each.cells[column]]
    return any(others) and (all(others) or not any(map(number_of, answer.cells)))


def _check_totals(line: LinePoints, scorecard: Scorecard, table: LookupColumn) -> None:
    """Add a conflict or a note if the totals do not span the look-up's scores."""
    low, high = sum(map(min, line.points)), sum(map(max, line.points))
    first, last = table.lookup.scores[0], table.last_score
    slack = len(line.points) / 2  # Each question's points were rounded, by up to a half.
    if low < first:
        raise InputError("imports.ppi_lookup_starts_late", low=low, first=first)
    if high > last + (slack if last >= _TOP_SCORE else 0):
        line.conflicts.append(Note("imports.ppi_totals_past_lookup", high=high, last=last))
    if high > last:
        line.notes.append(Note("imports.ppi_totals_over", high=high, last=last))
    least = min(last, _TOP_SCORE) - slack
    # Published workbooks have the odd line that falls short. A lost row shortens most of them.
    if high < least and median(_highest_totals(scorecard)) < least:
        line.conflicts.append(Note("imports.ppi_rows_lost", high=high, last=last))
    elif high < least or low > first:
        span = {"low": low, "high": high, "first": first, "last": last}
        line.notes.append(Note("imports.ppi_totals_short", **span))


def _highest_totals(scorecard: Scorecard) -> list[float]:
    return [
        sum(max(number_of(each.cells[at]) or 0 for each in q.answers) for q in scorecard.questions)
        for at in range(len(scorecard.lines))
    ]
