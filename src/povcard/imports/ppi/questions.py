"""Turn a scorecard's rows into questions, whose columns and codes are the same for every line."""

import re
from collections import Counter
from typing import Any

from povcard.card.model import Wording
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.imports.ppi.cells import single_spaced, words_of
from povcard.imports.ppi.scorecard import QuestionRows, Scorecard
from povcard.io.cells import key

# Workbooks have "A. Yes", "a) Yes", "A.Yes", "A, Yes", "A- Yes" and "A  Yes".
_LETTERED = re.compile(r"(?:\(?([A-Za-z]{1,2})\s*[.),:-]|([A-Z]{1,2})\s)\s*(\S.*)", re.DOTALL)
_COMMON_WORDS = {
    "en": "the household does what how many is any in which did your",
    "es": "el hogar tiene cuantos cuantas cual los las del vivienda usted cuenta",
    "fr": "le menage combien quel quelle est les du votre dans logement",
    "pt": "o agregado domicilio quantos quantas qual tem possui uma na da",
}


def column_names(scorecard: Scorecard, all_cards: list[Scorecard]) -> list[str]:
    """Name the columns q1, q2 and so on, by the numbers on the workbook's longest card.

    A question then has one column on all of the workbook's cards, and no column has two meanings.
    """
    longest, *others = sorted(all_cards, key=lambda each: -len(each.questions))
    if scorecard is longest:
        return [f"q{each.number}" for each in longest.questions]
    numbers = {_identity(each): each.number for each in longest.questions}
    for question in (question for each in others for question in each.questions):
        numbers.setdefault(_identity(question), max(numbers.values()) + 1)
    return [f"q{numbers[_identity(each)]}" for each in scorecard.questions]


def _identity(question: QuestionRows) -> tuple[str, ...]:
    texts = (question.texts[0], *(each.text for each in question.answers))
    return tuple("".join(text.casefold().split()) for text in texts)


def find_language(scorecard: Scorecard) -> str | None:
    """Return the language of the questions, if it is clear. The headers may be in another."""
    words = Counter(word for each in scorecard.questions for word in words_of(each.texts[0]))
    counts = Counter({k: sum(words[e] for e in v.split()) for k, v in _COMMON_WORDS.items()})
    (language, most), (_, second) = counts.most_common(2)
    return language if most > 2 * second + 1 else None


def question_keys(
    question: QuestionRows, points: list[float], language: str | None, sheet: str
) -> dict[str, Any]:
    """Return a question's wording and answers, as a card has them.

    A cell then matches an answer by its letter, by its words, or by both.
    """

    def wording(text: str) -> Wording:
        return {language: text} if language else text

    answers = []
    parts = zip(question.answers, _split(question), _codes(question), points, strict=True)
    for answer, (letter, words), code, earned in parts:
        option = {"code": code, "label": wording(words)}
        tidy = single_spaced(f"{letter}. {words}" if letter else words)
        option |= {"printed": wording(tidy)} if tidy != answer.text else {}
        answers.append({"label": wording(answer.text), "values": [option], "points": earned})
    _refuse_repeated_answers(question, sheet)
    return {"label": wording(_with_instructions(question)), "answers": answers}


def repeated_letter_notes(question: QuestionRows, column: str) -> list[Note]:
    """Say which letters stand for several answers, and so cannot be scored alone."""
    letters = Counter(letter for letter, _ in _split(question) if letter)
    repeated = [letter for letter, count in letters.items() if count > 1]
    if not repeated:
        return []
    return [Note("imports.ppi_repeated_letters", column=column, letters=repeated, one=repeated[0])]


def _with_instructions(question: QuestionRows) -> str:
    wording, *instructions = map(single_spaced, question.texts)
    return " ".join([wording, *(e if e[0] in "([" else f"[{e}]" for e in instructions)])


def _split(question: QuestionRows) -> list[tuple[str | None, str]]:
    """Return each answer's letter and words. "A widow" has a letter only if its fellows do."""
    found = [_LETTERED.fullmatch(each.text) for each in question.answers]
    letters = [each and (each[1] or each[2]).upper() for each in found]
    is_lettered = letters[0] == "A" and ("B" in letters or all(e and e[1] for e in found))
    return [
        (letter, match[3]) if is_lettered and match else (None, answer.text)
        for answer, match, letter in zip(question.answers, found, letters, strict=True)
    ]


def _codes(question: QuestionRows) -> list[str]:
    """Code each answer by its letter, or else its words. A repeated H becomes H1 and H2."""
    parts = _split(question)
    uses, seen = Counter(letter for letter, _ in parts), Counter[str | None]()
    codes = []
    for letter, words in parts:
        seen[letter] += 1
        codes.append(f"{letter}{seen[letter]}" if letter and uses[letter] > 1 else letter or words)
    return codes


def _refuse_repeated_answers(question: QuestionRows, sheet: str) -> None:
    seen = set()
    for answer, (letter, words) in zip(question.answers, _split(question), strict=True):
        if (letter, key(words)) in seen:
            text = examples([answer.text])
            raise InputError("imports.ppi_repeated_answer", sheet=sheet, row=answer.row, text=text)
        seen.add((letter, key(words)))
