"""The printed wording of questions and answers, where the card gives none of its own."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from hashlib import sha256

from povcard.card.card import Card
from povcard.card.form_names import BLANK_LABELS, EARLIER_BLANK_LABELS
from povcard.card.model import Wording, in_language, wordings
from povcard.card.question import Answer, PerUnit, Question
from povcard.card.values import Option, Range
from povcard.io.cells import key

Phraser = Callable[..., str]
"""A function that takes the name of a phrase and the values of its slots, and returns its text."""

BLANK_NAME = "blank"
# The report and the terminal use this English. exports/phrases.toml has the translations.
PHRASES = {
    "just": "{low}",
    "either": "{low} or {high}",
    "between": "{low} to {high}",
    "or_more": "{low} or more",
    "less_than": "Less than {high}",
    "to_less_than": "{low} to less than {high}",
    "unit_more": "For an answer of {low}, the points are {base}. Add {points} for each full {step} "
    "more in the answer. An answer above {high} counts as {high}.",
    "unit_less": "For an answer of {low}, the points are {base}. Take away {points} for each full "
    "{step} more in the answer. An answer above {high} counts as {high}.",
    "unit_top": "For {high}, the points are {points}.",
    "unit_under": "An answer under {low} counts as {low}.",
    "up_to": "{high} or less",
    "allowed": "Allowed: {values}.",
    "whole_only": "Whole numbers only.",
    "blank_rule": "“Does not apply” is an answer, where a question offers it. A question that was "
    "not answered leaves the household unscored. In a data file, an empty cell counts as “Does not "
    "apply” only if the interview took place.",
}


def number_label(number: float) -> str:
    """Write a number with commas between the thousands, and with no needless decimals."""
    return f"{number:,.0f}" if float(number).is_integer() else f"{Decimal(f'{number:.12g}'):,f}"


def score_label(number: float) -> str:
    """Write points or a score in full, with no exponent and no needless decimals."""
    return f"{Decimal(str(number + 0)).normalize():f}"


def question_label(question: Question, language: str | None = None) -> str:
    """Return a question's label in a language, or else its column's name."""
    return in_language(question.label or question.column, language)


def answer_label(question: Question, answer: Answer, language: str | None = None) -> str:
    """Return an answer's own label, or else word its range or list its values."""
    if answer.label:
        return in_language(answer.label, language)
    if answer.is_range:
        label = range_label(*answer.bounds, question.whole)
    elif answer.values:
        labels = option_labels(question, language)
        label = "; ".join(labels[key(option.code)] for option in answer.values)
    else:
        return blank_label(question)
    return f"{label} (or does not apply)" if answer.blank else label


def blank_label(question: Question, language: str = "en") -> str:
    """Word the answer that takes blanks, so that it differs from all of the question's values."""
    language = language if language in BLANK_LABELS else "en"
    options = (*question.options, *question.not_accepted)
    texts = (t for o in options for t in (o.code, *wordings(o.label), *wordings(o.printed)))
    taken = key(BLANK_LABELS[language]) in map(key, texts)
    return (EARLIER_BLANK_LABELS if taken else BLANK_LABELS)[language]


def group_labels(card: Card) -> list[str]:
    """Name each of a card's groups, as in "Urban: Yes". A card without groups has none."""
    groups = card.group_question
    if groups is None:
        return []
    return [f"{question_label(groups)}: {answer_label(groups, each)}" for each in groups.answers]


def option_labels(question: Question, language: str | None = None) -> dict[str | float, str]:
    """Return each value's label by its key. One that could mean another value shows its code."""
    labels = {
        key(option.code): in_language(_option_wording(option, answer), language)
        for answer in question.answers
        for option in answer.values
    }
    uses = Counter(map(key, labels.values()))
    for option in question.options:
        own, label = key(option.code), labels[key(option.code)]
        if key(label) != own and (uses[key(label)] > 1 or key(label) in labels):
            labels[own] = f"{label} ({option.code})"
    return labels


def option_name(option: Option) -> str:
    """Return the name under which a form stores a value, which is the same on every card."""
    text = str(option.code).lower()
    if re.fullmatch(r"[a-z0-9_.-]{1,40}", text):
        return text
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[a-z0-9]+", letters))[:32]
    # "1-2" and "1/2", or two Khmer words, would share a stem.
    plain = re.fullmatch(r"[a-z0-9]+( [a-z0-9]+)*", text) and len(text) <= 32
    return stem if plain else f"{stem or 'value'}_{sha256(text.encode()).hexdigest()[:4]}"


def _option_wording(option: Option, answer: Answer) -> Wording:
    sole = answer.label if len(answer.values) == 1 else None
    return option.printed or sole or option.label or str(option.code)


def _in_english(name: str, **slots: str | float) -> str:
    texts = {k: v if isinstance(v, str) else number_label(v) for k, v in slots.items()}
    return PHRASES[name].format(**texts)


def per_unit_label(rule: PerUnit, phrase: Phraser = _in_english) -> str:
    """Word points per unit, so that no limit on the answer can be read as one on the points."""
    slots = dict(rule) | {"points": abs(rule.points)}
    sentences = [
        phrase("unit_less" if rule.points < 0 else "unit_more", **slots),
        phrase("unit_top", high=rule.high, points=rule.base + rule.units * rule.points),
        *([phrase("unit_under", low=rule.low)] if rule.low else []),
    ]
    return " ".join(sentences)


def limits_label(question: Question, phrase: Phraser = _in_english) -> str:
    """State the limits that a question sets on a number, apart from the ranges of its answers."""
    allowed = question.allowed or Range()
    low = -math.inf if allowed.least is None else allowed.least
    values = span_label(low, math.inf if allowed.most is None else allowed.most, phrase)
    sentences = [phrase("allowed", values=values)] if values else []
    return " ".join(sentences + [phrase("whole_only")] * question.is_count)


def span_label(low: float, high: float, phrase: Phraser = _in_english) -> str:
    """Word the numbers between two ends, both included; nothing if there is neither end."""
    if high == math.inf:
        return "" if low == -math.inf else phrase("or_more", low=low)
    return phrase("up_to", high=high) if low == -math.inf else phrase("between", low=low, high=high)


def range_label(start: float, below: float, whole: bool, phrase: Phraser = _in_english) -> str:
    """Word the numbers from `start` up to `below`, as in "4 to 6" or "4 to less than 7"."""
    counts = whole and start % 1 == 0 and below % 1 == 0 and not (start == 0 and below > 20)
    if counts and below - start == 1:
        return phrase("just", low=start)
    if counts:
        return phrase("either" if below - start == 2 else "between", low=start, high=below - 1)
    if below == math.inf:
        return phrase("or_more", low=start)
    if start in (-math.inf, 0):
        return phrase("less_than", high=below)
    return phrase("to_less_than", low=start, high=below)
