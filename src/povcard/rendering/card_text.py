"""A card as plain text."""

import math
from textwrap import shorten, wrap

from povcard.card.bands import Band
from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.labels import (
    answer_label,
    group_labels,
    limits_label,
    number_label,
    per_unit_label,
    question_label,
    score_label,
)
from povcard.card.question import Question, Stop
from povcard.core.messages import tr


def card_text(card: Card) -> str:
    """Return a card's questions, points and cut-offs, as a terminal shows them."""
    lines = [f"{tr('Card {card}.', card=card.fingerprint)} {scale_text(card)}"]
    groups = group_labels(card)
    for index, group_card in enumerate(card.group_cards):
        lines += ["", groups[index]] if groups else []
        for number, question in enumerate(group_card.questions, 1):
            lines += [f"{number:>2}. {question_label(question)}", *_answer_lines(question)]
        totals = [constant_text(group_card), range_text(group_card), cutoff_text(card, group_card)]
        lines += [" ".join(filter(None, totals)), *wrap(bands_text(group_card), 100)]
    return "\n".join(lines)


def scale_text(card: Card) -> str:
    """Say what a card's scores mean."""
    if card.predicts == "log_welfare":
        return tr("The score is the natural log of predicted welfare.")
    if card.predicts:
        return tr("The score is predicted welfare.")
    if card.higher_is_poorer:
        return tr("Higher scores are poorer.")
    return tr("Lower scores are poorer.")


def constant_text(group_card: GroupCard) -> str:
    """State the constant, if there is one."""
    constant = group_card.constant
    return tr("Add the constant {points}.", points=score_label(constant)) if constant else ""


def range_text(group_card: GroupCard) -> str:
    """State the lowest and the highest score, unless a term leaves them open."""
    if not all(map(math.isfinite, group_card.score_range)):
        return ""
    low, high = map(score_label, group_card.score_range)
    return tr("Totals run from {low} to {high}.", low=low, high=high)


def cutoff_text(card: Card, group_card: GroupCard) -> str:
    """Say who is eligible."""
    if group_card.cutoff is None:
        return tr("No cut-off.")
    if card.predicts:
        money = number_label(group_card.cutoff)
        return tr("Eligible at a predicted welfare of {cutoff} or less.", cutoff=money)
    if card.higher_is_poorer:
        return tr("Eligible at {cutoff} or more.", cutoff=score_label(group_card.cutoff))
    return tr("Eligible at {cutoff} or less.", cutoff=score_label(group_card.cutoff))


def bands_text(group_card: GroupCard) -> str:
    """List the bands with their limits, if there are any."""
    bands = [_band_text(each) for each in group_card.bands]
    return tr("Bands: {bands}.", bands="; ".join(bands)) if bands else ""


def _band_text(band: Band) -> str:
    low, high = (e if e is None else number_label(e) for e in (band.start, band.up_to))
    if low and high:
        return tr("{name} from {low} to {high}", name=band.text, low=low, high=high)
    if low:
        return tr("{name} from {low}", name=band.text, low=low)
    return tr("{name} up to {high}", name=band.text, high=high) if high else band.text


def term_text(question: Question) -> str:
    """Word a term's points, as in "-0.41 times LN(size)"."""
    coefficient = score_label(question.coefficient or 0)
    if question.expression:
        return tr("{number} times {term}", number=coefficient, term=question.expression)
    return tr("{number} times the answer", number=coefficient)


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
    rule = term_text(question) if question.is_term else rule
    lines = [f"{'':>6}{line}" for line in wrap(rule, 90)]
    lines += [
        f"{score_label(answer.points):>8}  "
        + shorten(answer_label(question, answer), 88, placeholder=" ...")
        for answer in question.answers
    ]
    lines += [f"{'':>6}{limits_label(question)}"] if question.allowed else []
    return lines + ([f"{'':>6}{stop_text(question.stop)}"] if question.stop else [])
