"""Merge answers of a card's question, as asked by a text such as "floor=Earth+Wood"."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from povcard.building.refit.edits import MAX_NAMES_SHOWN, is_named, unknown_question
from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.card.labels import answer_label, group_labels
from povcard.card.model import Wording
from povcard.card.question import Answer, Question, languages_of
from povcard.card.values import Option
from povcard.core.errors import InputError, examples
from povcard.io.cells import key, stored_value
from povcard.scoring.matching import Key, spellings

MAX_CHARACTERS = 2_000
MAX_MARKS_IN_ANSWER = 60  # An answer's own wording may hold the marks that separate answers.
_SEPARATOR = re.compile("[+,;]")
_NUMBER = r"(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)"
_SPAN = re.compile(rf"{_NUMBER} ?(?:to|-|\N{{EN DASH}}|\.\.) ?{_NUMBER}")
_OR_MORE = re.compile(rf"{_NUMBER} ?(?:or more|\+|\.\.)")
_OR_LESS = re.compile(rf"{_NUMBER} or (?:less|fewer)")


def merge_answers(card: Card, text: str) -> Card:
    """Merge the answers that a text names, in every group of an unfitted card that asks them."""
    column, listed = _split_column(card, text)
    by_group = []
    for index, group in enumerate(card.group_cards):
        try:
            merged = [_merge(q, listed) if q.column == column else q for q in group.questions]
        except InputError as error:
            raise error.within(group_labels(card)[index]) if card.by else error from None
        by_group.append(tuple(merged))
    if by_group == [group.questions for group in card.group_cards]:
        asked = next(each for each in card.questions if each.column == column)
        raise InputError(
            "building.refit_one_answer", text=examples([text]), answers=_answer_list(asked)
        )
    return with_group_keys(card, questions=by_group)


def _split_column(card: Card, text: str) -> tuple[str, str]:
    """Split a text into a question's column and its answers. Either may hold = or : itself."""
    marks = list(re.finditer("[=:]", text))
    if not marks or len(text) > MAX_CHARACTERS:
        raise InputError("building.refit_merge_syntax", text=examples([text]))
    for mark in marks:
        for question in card.questions:
            if is_named(question, text[: mark.start()]):
                return question.column, text[mark.end() :]
    raise unknown_question(card, text[: marks[0].start()].strip())


def _merge(question: Question, listed: str) -> Question:
    """Put one answer in the place of the first of those listed, and remove the others."""
    if question.per_unit or question.is_term:
        raise InputError("building.refit_merge_slope", column=question.column)
    chosen = sorted(_find_answers(question, listed))
    if len(chosen) < 2:
        return question
    if len(chosen) == len(question.answers):
        raise InputError("building.refit_merge_all", column=question.column)
    merged = _merged_answer(question, [question.answers[at] for at in chosen])
    others = enumerate(question.answers)
    answers = (merged if at == chosen[0] else each for at, each in others if at not in chosen[1:])
    return question.model_copy(update={"answers": tuple(answers)})


def _find_answers(question: Question, listed: str) -> set[int]:
    """Return the indices of the answers listed, always reading the longest name that fits."""
    known, found = spellings(question), set[int]()
    ends = [*(mark.start() for mark in _SEPARATOR.finditer(listed)), len(listed)]
    start = 0
    while listed[start:].strip():
        later = [end for end in ends if end >= start][:MAX_MARKS_IN_ANSWER]
        for end in reversed(later):
            if named := _answers_named(question, known, listed[start:end].strip()):
                break
        if not named and (name := listed[start:end].strip()):
            raise InputError(
                "building.refit_unknown_answer",
                column=question.column,
                name=examples([name]),
                answers=_answer_list(question),
            )
        found, start = found | named, end + 1
    return found


def _answers_named(question: Question, known: dict[Key, int], name: str) -> set[int]:
    """Return the answer with this wording or value, or the answers that make up this range."""
    if key(name) in known:
        return {known[key(name)]}
    if question.kind != "number":
        return set()
    ranges = {at: each.bounds for at, each in enumerate(question.answers) if each.is_range}
    if re.fullmatch(_NUMBER, name):
        return {at for at, (start, below) in ranges.items() if start <= _number(name) < below}
    span = _span(name.lower())
    if span is None:
        return set()
    # On a count, "4 to 6" includes 6. On an amount, the answer that starts at 6 is left out.
    low, high = span[0], span[1] + (question.is_count or _is_count_end(question, span[1]))
    least, most = question.allowed.bounds if question.allowed else (-math.inf, math.inf)
    touched = {at: ends for at, ends in ranges.items() if ends[0] < high and ends[1] > low}
    if any(max(a, least) < low or (b > high and most >= high) for a, b in touched.values()):
        raise InputError(
            "building.refit_range_cuts",
            column=question.column,
            name=examples([name]),
            answers=_answer_list(question),
        )
    return set(touched)


def _is_count_end(question: Question, number: float) -> bool:
    """Tell whether a whole number is the last of an answer, as 499 is of "200 to 499"."""
    return question.whole and any(each.below == number + 1 for each in question.answers)


def _span(text: str) -> tuple[float, float] | None:
    """Return the ends of "4 to 6", "4-6", "4..6", "4 or more" or "4 or less"."""
    if found := _SPAN.fullmatch(text):
        return _number(found[1]), _number(found[2])
    if found := _OR_MORE.fullmatch(text):
        return _number(found[1]), math.inf
    found = _OR_LESS.fullmatch(text)
    return (-math.inf, _number(found[1])) if found else None


def _number(text: str) -> float:
    return float(text.replace(",", ""))


def _merged_answer(question: Question, answers: Sequence[Answer]) -> Answer:
    """Join answers. Until the refit, it has the points of the commonest of them."""
    start, below = _joined_range(question, [each.bounds for each in answers if each.is_range])
    values = tuple(_with_wording(option, each) for each in answers for option in each.values)
    # The label of a single value has moved to that value, from which a label is made anyway.
    is_worded = any(each.label and len(each.values) != 1 for each in answers)
    return Answer.model_validate(
        {
            "label": _joined_label(question, answers) if is_worded else None,
            "from": start,
            "below": below,
            "values": values,
            "blank": any(each.blank for each in answers),
            "points": max(answers, key=lambda each: each.share or 0).points,
        }
    )


def _joined_range(question: Question, ranges: list[tuple[float, float]]) -> list[object]:
    """Return the ends of neighbouring ranges, with None for an open end or for no range."""
    if not ranges:
        return [None, None]
    ranges = sorted(ranges)
    if any(lower[1] != upper[0] for lower, upper in pairwise(ranges)):
        answers = _answer_list(question)
        raise InputError("building.refit_not_neighbours", column=question.column, answers=answers)
    ends = (ranges[0][0], ranges[-1][1])
    if not any(map(math.isfinite, ends)):
        raise InputError("building.refit_merge_all", column=question.column)
    return [stored_value(end) if math.isfinite(end) else None for end in ends]


def _with_wording(option: Option, answer: Answer) -> Option:
    """Keep the label of an answer of one value, which a form shows and a file may hold."""
    if len(answer.values) > 1 or option.printed or not answer.label:
        return option
    return option.model_copy(update={"printed": answer.label})


def _joined_label(question: Question, answers: Sequence[Answer]) -> Wording:
    def joined(language: str | None) -> str:
        return "; ".join(answer_label(question, each, language) for each in answers)

    return {tag: joined(tag) for tag in languages_of(question)} or joined(None)


def _answer_list(question: Question) -> str:
    return examples((answer_label(question, each) for each in question.answers), MAX_NAMES_SHOWN)
