"""What the page's script needs to know of a card: its rules and its answers, as data."""

import math
from dataclasses import dataclass, fields
from typing import Any

from povcard.card.card import Card
from povcard.card.labels import BLANK_NAME, option_labels
from povcard.card.question import Answer, Question
from povcard.exports.interview import FormField, InterviewStep, interview_steps, offered_answers
from povcard.exports.phrases import Phrases
from povcard.expressions import tree
from povcard.io.cells import key
from povcard.scoring.question_rules import answer_rule
from povcard.scoring.rules import build_rules


@dataclass(frozen=True)
class AnswerRow:
    """An answer that can be marked on paper, or tapped."""

    label: str
    points: int
    cell: str
    """A value that the rules read as this answer."""
    covers: dict[str, Any]
    """Its values or its range, by which it is found among another group's answers."""


def answer_rows(question: Question, say: Phrases, each_value: bool = False) -> list[AnswerRow]:
    """Return a row for each answer or, with `each_value`, for each value of each answer."""
    offered = offered_answers(question, say)
    if each_value:
        labels = option_labels(question, say.tag)
        offered = [
            (say.yes_or_no(labels[key(each.code)]), Answer(values=(each,), points=answer.points))
            for _, answer in offered
            for each in answer.values
        ]
    return [AnswerRow(label, e.points, _cell(question, e), _covers(e)) for label, e in offered]


def script_data(card: Card, say: Phrases) -> dict[str, Any]:
    """Return the card's rules, questions and phrases as JSON values, for the page's script."""
    rules = build_rules(card, empty_cells=False)
    return {
        "steps": [(each.name, _data(each.node)) for each in rules.steps],
        "outputs": [(each.name, _data(each.node)) for each in rules.outputs],
        "sheets": [
            [_step_data(step, say) for step in interview_steps(card, at)]
            for at in range(len(card.group_cards))
        ],
        "columns": [question.column for question in card.inputs],
        "by": card.by and card.by.column,
        "fingerprint": card.fingerprint,
        "phrases": dict(say.texts),
    }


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


def _step_data(step: InterviewStep, say: Phrases) -> dict[str, Any]:
    question, field = step.question, FormField((step.question,))
    # The rows are in the order of the answers, but for "Does not apply", which is the last.
    listed = [at for at, each in enumerate(question.answers) if each.is_range or each.values]
    least, below, most = (at if math.isfinite(at) else None for at in field.limits)
    return {
        "column": question.column,
        "whole": question.whole,
        "count": question.is_count,
        "limits": {"least": least, "below": below, "most": most},
        "codes": field.number_codes,
        "help": field.number_help(say),
        "points": step.points.name,
        "total": step.total.name,
        "answer": _data(answer_rule(question)),
        "rows": listed,
        "stopped": _data(step.stopped or tree.Const(False)),
    }


def _data(part: Any) -> Any:
    if isinstance(part, tree.Node):
        return {"is": type(part).__name__} | {
            f.name: _data(getattr(part, f.name)) for f in fields(part)
        }
    return list(map(_data, part)) if isinstance(part, tuple) else part
