"""The answers that can be marked on paper, or tapped on a screen."""

import math
from dataclasses import dataclass
from typing import Any

from povcard.card.labels import BLANK_NAME, option_labels
from povcard.card.question import Answer, Question
from povcard.card.values import Option
from povcard.exports.interview import FormField, offered_answers
from povcard.exports.paper.items import PageItem
from povcard.exports.paper.numbers import PrintedScale
from povcard.exports.paper.points import points_for
from povcard.exports.phrases import Phrases
from povcard.io.cells import key
from povcard.scoring.facts import NO_CHOICE, OTHER


@dataclass(frozen=True)
class AnswerRow:
    """An answer that can be marked on paper, or tapped."""

    label: str
    points: str
    cell: str
    """A value that the rules read as this answer."""
    covers: dict[str, Any]
    """Its values or its range, by which it is found among another group's answers."""
    is_enough: bool = True
    """False for a range of a number that a term needs exactly, so that it must be typed."""

    @property
    def stands_alone(self) -> bool:
        """Whether it rules out every other answer, where several may be marked."""
        return self.cell in (NO_CHOICE, BLANK_NAME)


def group_rows(groups: Question, say: Phrases, each_value: bool) -> list[AnswerRow]:
    """Return a row for each group or, with `each_value`, for each value of each group."""
    offered = _each_value(groups, say) if each_value else offered_answers(groups, say)
    return [AnswerRow(label, "", _cell(groups, e), _covers(e)) for label, e in offered]


def answer_rows(item: PageItem, printed: PrintedScale) -> list[AnswerRow]:
    """Return an item's rows. Those of a fact have the points of all the terms in its box."""
    question, offered = item.question, _offered(item, printed.say)
    if item.is_computed:
        return []
    points: list[float | None] = [each.points for _, each in offered]
    if item.terms and offered:
        cells = [None if each.blank else _cell(question, each) for _, each in offered]
        points = points_for(item, question.column, cells)
    texts = [printed.say("unscored") if each is None else printed.points(each) for each in points]
    return [
        AnswerRow(
            label + _code_for_formulas(item, label, answer),
            text if item.steps else "",
            _cell(question, answer),
            _covers(answer),
            not (item.readers and answer.is_range),
        )
        for (label, answer), text in zip(offered, texts, strict=True)
    ]


def _offered(item: PageItem, say: Phrases) -> list[tuple[str, Answer]]:
    question = item.question
    offered = offered_answers(question, say)
    listed, blank = ([e for e in offered if e[1].blank == wanted] for wanted in (False, True))
    if item.is_yes_no:
        listed = [(say(name), _answer(Option(code=e))) for name, e in (("yes", 1), ("no", 0))]
    elif item.readers and question.options:
        listed = _each_value(question, say)
    if item.is_multiple:
        listed.append((say("none_of_these"), _answer(Option(code=NO_CHOICE))))
    blank = blank or [(say.blank(question), Answer(blank=True, points=0))]
    return listed + blank * item.takes_blank


def _each_value(question: Question, say: Phrases) -> list[tuple[str, Answer]]:
    labels = option_labels(question, say.tag)
    return [
        (say.yes_or_no(labels[key(each.code)]), _answer(each, answer.points))
        for answer in question.answers
        for each in answer.values
    ]


def _answer(option: Option, points: float = 0) -> Answer:
    return Answer(values=(option,), points=points)


def _code_for_formulas(item: PageItem, label: str, answer: Answer) -> str:
    """Give an answer's code, if a formula further down the page refers to it."""
    if all(each in item.steps for each in item.readers) or not answer.values:
        return ""
    code = answer.values[0].code
    return "" if key(code) == key(label) or code in (OTHER, NO_CHOICE) else f" ({code})"


def _cell(question: Question, answer: Answer) -> str:
    if not answer.is_range:
        return str(answer.values[0].code) if answer.values else BLANK_NAME
    # A number in the range that is also within the question's limits, and is no missing code.
    field = FormField((question,))
    least, _, most = field.limits
    low, below = max(answer.bounds[0], least), answer.bounds[1]
    first = low if low > -math.inf else min(below - 1, most)
    near = (math.ceil(first), math.ceil(first) + 1, first, math.floor(first) - 1)
    good = (e for e in near if low <= e < below and e <= most and e not in field.number_codes)
    return str(next(good, first))


def _covers(answer: Answer) -> dict[str, Any]:
    if answer.is_range:
        return {"from": answer.start, "below": answer.below}
    return {"values": [key(each.code) for each in answer.values] or [None]}
