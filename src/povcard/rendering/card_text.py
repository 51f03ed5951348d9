"""A card as plain text."""

from textwrap import shorten, wrap

from povcard.card.card import Card
from povcard.card.labels import (
    answer_label,
    group_labels,
    limits_label,
    per_unit_label,
    question_label,
)
from povcard.card.question import Question, Stop


def card_text(card: Card) -> str:
    lines = [f"Card {card.fingerprint}. Lower scores are poorer."]
    groups = group_labels(card)
    for index, sheet in enumerate(card.sheets):
        lines += ["", groups[index]] if groups else []
        for number, question in enumerate(sheet.questions, 1):
            lines += [f"{number:>2}. {question_label(question)}", *_answer_lines(question)]
        low, high = sheet.score_range
        decision = "No cut-off." if sheet.cutoff is None else f"Eligible at {sheet.cutoff} or less."
        lines.append(f"Totals run from {low} to {high}. {decision}")
    return "\n".join(lines)


def stop_text(stop: Stop) -> str:
    rules = [
        f"{stop.eligible_up_to} or less: stop, eligible" * (stop.eligible_up_to is not None),
        f"{stop.not_eligible_from} or more: stop, not eligible"
        * (stop.not_eligible_from is not None),
    ]
    return "Total so far " + "; ".join(filter(None, rules)) + "."


def _answer_lines(question: Question) -> list[str]:
    rule = per_unit_label(question.per_unit) if question.per_unit else ""
    lines = [f"{'':>6}{line}" for line in wrap(rule, 90)]
    lines += [
        f"{answer.points:>8}  {shorten(answer_label(question, answer), 88, placeholder=' ...')}"
        for answer in question.answers
    ]
    lines += [f"{'':>6}{limits_label(question)}"] if question.allowed else []
    return lines + ([f"{'':>6}{stop_text(question.stop)}"] if question.stop else [])
