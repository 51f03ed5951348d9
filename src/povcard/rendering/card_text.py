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
from povcard.core.messages import tr


def card_text(card: Card) -> str:
    """Return a card's questions, points and cut-offs, as a terminal shows them."""
    lines = [tr("Card {card}. Lower scores are poorer.", card=card.fingerprint)]
    groups = group_labels(card)
    for index, group_card in enumerate(card.group_cards):
        lines += ["", groups[index]] if groups else []
        for number, question in enumerate(group_card.questions, 1):
            lines += [f"{number:>2}. {question_label(question)}", *_answer_lines(question)]
        low, high = group_card.score_range
        eligible = tr("Eligible at {cutoff} or less.", cutoff=group_card.cutoff)
        decision = tr("No cut-off.") if group_card.cutoff is None else eligible
        lines.append(tr("Totals run from {low} to {high}.", low=low, high=high) + f" {decision}")
    return "\n".join(lines)


def stop_text(stop: Stop) -> str:
    """Word the totals at which the interview ends after a question."""
    rules = []
    if stop.eligible_up_to is not None:
        rules.append(tr("{total} or less: stop, eligible", total=stop.eligible_up_to))
    if stop.not_eligible_from is not None:
        rules.append(tr("{total} or more: stop, not eligible", total=stop.not_eligible_from))
    return tr("Total so far {rules}.", rules="; ".join(rules))


def _answer_lines(question: Question) -> list[str]:
    rule = per_unit_label(question.per_unit) if question.per_unit else ""
    lines = [f"{'':>6}{line}" for line in wrap(rule, 90)]
    lines += [
        f"{answer.points:>8}  {shorten(answer_label(question, answer), 88, placeholder=' ...')}"
        for answer in question.answers
    ]
    lines += [f"{'':>6}{limits_label(question)}"] if question.allowed else []
    return lines + ([f"{'':>6}{stop_text(question.stop)}"] if question.stop else [])
