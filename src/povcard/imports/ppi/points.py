"""Read one line's points from a scorecard, and check their totals against its look-up."""

from collections.abc import Iterator
from dataclasses import dataclass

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
    empty = [(q, each) for q in questions for each in q.answers if not each.cells[column]]
    doubtful = [each.row for question, each in empty if not _means_zero(question, each, column)]
    zeros = [each.row for _, each in empty if each.row not in doubtful]
    conflicts = [Note("imports.ppi_doubtful_blanks", sheet=sheet, rows=examples(doubtful))]
    notes = [Note("imports.ppi_blanks_are_zero", sheet=sheet, rows=examples(zeros))]
    low, high = sum(map(min, points)), sum(map(max, points))
    # Each question's points were rounded, by up to a half.
    slack = len(questions) / 2
    return LinePoints(
        points,
        [*(conflicts if doubtful else []), *_total_conflicts(low, high, slack, table)],
        [*(notes if zeros else []), *_total_notes(low, high, slack, table)],
    )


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


def _total_conflicts(low: float, high: float, slack: float, table: LookupColumn) -> Iterator[Note]:
    first, last = table.lookup.scores[0], table.last_score
    if low < first:
        raise InputError("imports.ppi_lookup_starts_late", low=low, first=first)
    if high > last + (slack if last >= _TOP_SCORE else 0):
        yield Note("imports.ppi_totals_past_lookup", high=high, last=last)


def _total_notes(low: float, high: float, slack: float, table: LookupColumn) -> Iterator[Note]:
    first, last = table.lookup.scores[0], table.last_score
    if high > last:
        yield Note("imports.ppi_totals_over", high=high, last=last)
    if low > first or high < min(last, _TOP_SCORE) - slack:
        yield Note("imports.ppi_totals_short", low=low, high=high, first=first, last=last)
