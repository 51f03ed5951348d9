"""What the form, the page and the workbook ask: one field for each of the card's columns."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from povcard.card.card import Card
from povcard.card.labels import BLANK_NAME, option_labels, option_name, range_label, span_label
from povcard.card.model import in_language
from povcard.card.question import Answer, Question
from povcard.card.values import Option, Range
from povcard.core.errors import InputError
from povcard.exports.phrases import Phrases
from povcard.expressions.tree import AnyOf, Compare, Const, Node, Ref
from povcard.io.cells import Scalar, cut_threshold, key
from povcard.scoring.facts import source_question
from povcard.scoring.matching import Key, spellings
from povcard.scoring.rules import group_prefix


@dataclass(frozen=True)
class FormChoice:
    """One choice of a list: its name in a form, its wording, and its code on the card."""

    name: str
    label: str
    code: Scalar


@dataclass(frozen=True)
class FormField:
    """A field to fill in: one column, with its question in each group that asks it."""

    questions: tuple[Question, ...]
    by_code: bool = False
    """Whether choices are sorted, since a built card's order gives away which are poorer."""

    @property
    def column(self) -> str:
        return self.questions[0].column

    @property
    def is_number(self) -> bool:
        return self.questions[0].kind == "number"

    @property
    def whole(self) -> bool:
        """Whether only whole numbers may be entered."""
        return all(each.is_count or (each.whole and not each.allowed) for each in self.questions)

    @property
    def takes_blank(self) -> bool:
        return any(question.blank_answer for question in self.questions)

    @property
    def missing_codes(self) -> list[Scalar]:
        return list(dict.fromkeys(code for each in self.questions for code in each.missing_codes))

    @property
    def number_codes(self) -> list[float]:
        return [code for code in map(key, self.missing_codes) if isinstance(code, float)]

    @property
    def limits(self) -> tuple[float, float, float]:
        """The lowest number allowed, a number that all must be under, and the highest allowed."""
        least, below, most = zip(*map(_limits, self.questions), strict=True)
        return min(least), max(below), max(most)

    @property
    def comparisons(self) -> list[tuple[str, float]]:
        """The limits as signs and numbers, with the same tolerance that the scorer allows."""
        tests = zip((">=", "<", "<="), self.limits, (1, 1, -1), strict=True)
        return [
            (sign, way * cut_threshold(way * at)) for sign, at, way in tests if math.isfinite(at)
        ]

    def number_help(self, say: Phrases) -> str:
        """Say which numbers may be entered."""
        least, below, most = self.limits
        span = range_label(least, below, self.whole, say) if below < math.inf else ""
        span = span if span and below <= most else span_label(least, most, say)
        values = [span, *(say("no_answer", code=code) for code in self.number_codes)]
        limits = f" {say('allowed', values='; '.join(values))}" if span else ""
        return say("whole_number" if self.whole else "number") + limits

    def choices(self, say: Phrases, shown: Callable[[str], str] = str) -> list[FormChoice]:
        """List every value that a household may give, so that none is forced into a wrong answer.

        Each has the first of its labels that, once `shown`, the scorer reads as that value.
        """
        choices: dict[Key, FormChoice] = {}
        taken: set[Key] = set()
        for option, labels in self._offered(say):
            if key(option.code) not in choices:
                good = (
                    label
                    for label in map(shown, labels)
                    if key(label) not in taken and self.reads_as(label, option.code)
                )
                label = next(good, shown(str(option.code)))
                taken.add(key(label))
                choices[key(option.code)] = FormChoice(option_name(option), label, option.code)
        return list(choices.values())

    def reads_as(self, text: str, code: Scalar) -> bool:
        """Return whether the scorer gives a text the same answer as a code, in every group."""
        return all(each.get(key(text)) == each.get(key(code)) for each in self._spellings)

    @cached_property
    def _spellings(self) -> list[dict[Key, int]]:
        return [spellings(question) for question in self.questions]

    def _offered(self, say: Phrases) -> Iterator[tuple[Option, list[str]]]:
        listed = [pair for question in self.questions for pair in _listed(question, say)]
        if self.by_code and self.questions[0].kind == "choice":
            listed.sort(key=lambda pair: (isinstance(key(pair[0].code), str), key(pair[0].code)))
        yield from listed
        for question in self.questions:
            if blank := question.blank_answer:
                own = [say.answer(question, blank)] if question.own_blank else []
                yield Option(code=BLANK_NAME), [*own, say.blank(question)]
        for code in self.missing_codes:
            is_text = isinstance(key(code), str)
            yield (
                Option(code=code),
                [str(code) if is_text else say("no_answer", code=str(code))],
            )


@dataclass(frozen=True)
class InterviewStep:
    """A question in its place in a group's interview."""

    question: Question
    points: Ref
    total: Ref
    """The total so far, which the rules compute only after a question that has a stop rule."""
    stopped: Node | None
    """Whether the interview has ended before it; None if it cannot have."""


def form_fields(card: Card) -> dict[str, FormField]:
    """Return the field for each column that is asked, in the order of first use.

    A derived term is not asked: its sources are.
    """
    by_column: dict[str, list[Question]] = {}
    for question in card.inputs:
        if question.is_derived_term:
            by_column |= {name: by_column.get(name, []) for name in question.source_columns}
        else:
            by_column.setdefault(question.column, []).append(question)
    return {n: as_field(card, each or [source_question(card, n)]) for n, each in by_column.items()}


def as_field(card: Card, questions: Sequence[Question]) -> FormField:
    """Return the field of one column, given its question in each group that asks it."""
    if len({question.kind == "number" for question in questions}) > 1:
        raise InputError("exports.mixed_kinds", column=questions[0].column)
    return FormField(tuple(questions), card.is_built and bool(card.survey.fingerprint))


def interview_steps(card: Card, index: int) -> list[InterviewStep]:
    """Return the questions of the group at `index`, in the order in which they are asked."""
    prefix, steps = group_prefix(card, index), []
    stops: tuple[Node, ...] = ()
    for number, question in enumerate(card.group_cards[index].questions, 1):
        points, total = Ref(f"{prefix}points_{number}"), Ref(f"{prefix}total_{number}")
        steps.append(InterviewStep(question, points, total, AnyOf(stops) if stops else None))
        stops += (Ref(f"{prefix}stop_{number}"),) if question.stop else ()
    return steps


def offered_answers(question: Question, say: Phrases) -> list[tuple[str, Answer]]:
    """Return each printed answer and its label, with "Does not apply" in a line of its own."""
    blank = question.blank_answer
    listed = [each for each in question.answers if each.is_range or each.values]
    rows = [
        (say.answer(question, each), each.model_copy(update={"blank": False})) for each in listed
    ]
    if blank is None:
        return rows
    own = [say.answer(question, blank)] if question.own_blank else []
    label = ": ".join(dict.fromkeys([say.blank(question), *own]))
    return [*rows, (label, Answer(blank=True, points=blank.points))]


def in_group(index: int) -> Node:
    """Return the test of whether a household is in the group at `index`."""
    return Compare(Ref("group"), "=", Const(index))


def _listed(question: Question, say: Phrases) -> Iterator[tuple[Option, list[str]]]:
    labels = option_labels(question, say.tag)
    for option in (*question.options, *question.not_accepted):
        own = in_language(option.printed or option.label or str(option.code), say.tag)
        label = labels.get(key(option.code), own)
        yield option, [say.yes_or_no(label), label, own, f"{own} ({option.code})"]


def _limits(question: Question) -> tuple[float, float, float]:
    spans, allowed = _spans(question), question.allowed or Range()
    least = max(min(low for low, _ in spans), -math.inf if allowed.least is None else allowed.least)
    return least, max(high for _, high in spans), math.inf if allowed.most is None else allowed.most


def _spans(question: Question) -> list[tuple[float, float]]:
    if question.per_unit:
        return [(0 if question.per_unit.low >= 0 else -math.inf, math.inf)]
    ranges = [answer.bounds for answer in question.answers if answer.is_range]
    return ranges or [(-math.inf, math.inf)]
