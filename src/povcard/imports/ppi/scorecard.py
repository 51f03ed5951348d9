"""Read the sheet of a PPI workbook that has the questions, and their points for each line."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from povcard.core.errors import InputError
from povcard.imports.ppi.cells import Row, folded, number_of, rows_below, single_spaced, top_rows
from povcard.io.readers.worksheets import Worksheet

_QUESTION_HEADER = re.compile(r"(ppi )?(indica[td]\w*|quest(ion|ao|oe)s?|pregunta|pergunta)s?\W*")
_ANSWER_HEADER = re.compile(
    r"(\w+ (de|of) |possible )?(respons|answer|respuesta|reponse|resposta|option|opcion|value)\w*"
    r"( options?| choices?)?\W*"
)
_NUMBER = re.compile(r"[QP]?\s*(\d{1,3})[.)]?", re.IGNORECASE)
_NUMBERED_WORDING = re.compile(r"(\d{1,3})[.)]\s*(.+)", re.DOTALL)
_TOTAL = re.compile(r"((total|sum|max|maximum|min|minimum|ppi|score|points|puntaje)\b\W*)+")


@dataclass(frozen=True)
class AnswerRow:
    """An answer as the sheet prints it, with its cell in each column of points."""

    row: int
    text: str
    cells: Row


@dataclass(frozen=True)
class QuestionRows:
    """A question's rows. Its first text is the wording, and any others are instructions."""

    row: int
    number: int
    texts: list[str] = field(default_factory=list)
    answers: list[AnswerRow] = field(default_factory=list)


@dataclass(frozen=True)
class Scorecard:
    """A sheet of questions. `lines` has the header of each column of points."""

    sheet: str
    title: str
    lines: Row
    questions: list[QuestionRows]
    footnotes: list[str]


@dataclass(frozen=True)
class Header:
    """The index of the header row, and of the columns of wording and of answers."""

    row: int
    cells: Row
    wording: int
    answer: int


def find_header(sheet: Worksheet) -> Header | None:
    """Find the row that heads a column of questions, one of answers, and more to their right."""
    rows = [row for _, row in top_rows(sheet)]
    for index, (row, below) in enumerate(pairwise(rows)):
        names = [folded(cell) for cell in row]
        wording = next((at for at, e in enumerate(names) if _QUESTION_HEADER.fullmatch(e)), None)
        answer = next((at for at, e in enumerate(names) if _ANSWER_HEADER.fullmatch(e)), None)
        if wording is not None and answer and wording < answer and any(row[answer + 1 :]):
            # A header that is merged down over two rows has the lines' names in the second.
            if any(below) and not any(below[: answer + 1]):
                return Header(
                    index + 1, (*row[: answer + 1], *below[answer + 1 :]), wording, answer
                )
            return Header(index, row, wording, answer)
    return None


def read_scorecard(sheet: Worksheet, header: Header) -> Scorecard:
    """Read a sheet's questions. Points stay as text, so that a fault stops only its own line."""
    rows = dict(rows_below(sheet, header.row))
    columns = _points_columns(rows, header, sheet.name)
    rows = _with_merged_points(rows, sheet, columns)
    end = _last_row(rows, header, columns)
    questions: list[QuestionRows] = []
    for number, row in rows.items():
        points = tuple(row[at] for at in columns)
        if number <= end:
            _add_row(questions, AnswerRow(number, row[header.answer], points), row, header, sheet)
        elif any(points) and not any(_TOTAL.fullmatch(folded(cell)) for cell in row):
            raise InputError("imports.ppi_points_without_answer", sheet=sheet.name, row=number)
        elif _question_number(row, header)[0] is not None:
            raise InputError("imports.ppi_incomplete_question", sheet=sheet.name, row=number)
    _check_questions(questions, sheet.name, has_points=bool(columns))
    below = (single_spaced(cell) for number, row in rows.items() if number > end for cell in row)
    lines = tuple(header.cells[at] for at in columns)
    return Scorecard(sheet.name, _title(sheet, header), lines, questions, list(filter(None, below)))


def _points_columns(rows: dict[int, Row], header: Header, sheet: str) -> list[int]:
    """Return the columns that have a header and any number."""
    right = range(header.answer + 1, len(header.cells))
    filled = [at for at in right if any(number_of(row[at]) is not None for row in rows.values())]
    columns = [at for at in filled if header.cells[at]]
    # A lone column may serve every line, which it must not if the others have lost their names.
    if len(columns) < min(len(filled), 2):
        raise InputError("imports.ppi_unnamed_points", sheet=sheet, row=header.row + 1)
    return columns


def _with_merged_points(
    rows: dict[int, Row], sheet: Worksheet, columns: list[int]
) -> dict[int, Row]:
    """Give points that are merged across several answers to each of them."""
    filled = {number: list(row) for number, row in rows.items()}
    for column, first, end in sheet.merges:
        if column in columns and first + 1 in rows:
            for number in range(first + 2, min(end, sheet.cells.height) + 1):
                filled[number][column] = rows[first + 1][column]
    return {number: tuple(row) for number, row in filled.items()}


def _last_row(rows: dict[int, Row], header: Header, columns: list[int]) -> int:
    """Return the row of the last answer, or of an instruction that runs on under it."""

    def has_answer(row: Row) -> bool:
        return bool(row[header.answer]) and not _TOTAL.fullmatch(folded(row[header.answer]))

    def is_instruction(row: Row) -> bool:
        # In the first column it would be a footnote.
        return bool(header.wording and row[header.wording]) and sum(map(bool, row)) == 1

    scored = (n for n, row in rows.items() if has_answer(row) and any(row[at] for at in columns))
    end = max(scored, default=0)
    while (row := rows.get(end + 1)) and (has_answer(row) or is_instruction(row)):
        end += 1
    return end


def _question_number(row: Row, header: Header) -> tuple[int | None, str]:
    """Return the number of the question that starts on a row, if any, and the row's wording."""
    wording = row[header.wording]
    if header.wording and (found := _NUMBER.fullmatch(row[header.wording - 1])):
        return int(found[1]), wording
    has_numbers = header.wording and header.cells[header.wording - 1]
    if not has_numbers and row[header.answer] and (found := _NUMBERED_WORDING.fullmatch(wording)):
        return int(found[1]), found[2]
    return None, wording


def _add_row(
    questions: list[QuestionRows], answer: AnswerRow, row: Row, header: Header, sheet: Worksheet
) -> None:
    number, wording = _question_number(row, header)
    place = {"sheet": sheet.name, "row": answer.row}
    # A sheet may repeat a question's number and wording beside each of its answers.
    if number is not None and not _continues(questions, number, wording):
        questions.append(QuestionRows(answer.row, number))
    if any(answer.cells) and not answer.text:
        raise InputError("imports.ppi_points_without_answer", **place)
    starts_again = re.match(r"a\s*[.)]", answer.text, re.IGNORECASE)
    if answer.text and (not questions or (starts_again and questions[-1].answers)):
        raise InputError("imports.ppi_unnumbered_question", **place)
    if questions and wording and wording not in questions[-1].texts:
        questions[-1].texts.append(wording)
    if answer.text:
        questions[-1].answers.append(answer)


def _continues(questions: list[QuestionRows], number: int, wording: str) -> bool:
    last = questions[-1] if questions else None
    return bool(last and last.number == number and wording in ("", *last.texts))


def _check_questions(questions: list[QuestionRows], sheet: str, has_points: bool) -> None:
    if not questions or not has_points:
        raise InputError("imports.ppi_no_points", sheet=sheet)
    numbers: set[int] = set()
    for each in questions:
        if not each.texts or len(each.answers) < 2:
            raise InputError("imports.ppi_incomplete_question", sheet=sheet, row=each.row)
        if each.number in numbers:
            raise InputError(
                "imports.ppi_repeated_number", sheet=sheet, row=each.row, number=each.number
            )
        numbers.add(each.number)


def _title(sheet: Worksheet, header: Header) -> str:
    """Return the title up to the product's name, as in "Atlantis 2020 PPI®"."""
    cells = (cell for index, row in top_rows(sheet) if index < header.row for cell in row)
    titles = (re.match(r".{0,80}?\bPPI\b®?", single_spaced(cell)) for cell in cells)
    return next((title[0] for title in titles if title), "PPI")
