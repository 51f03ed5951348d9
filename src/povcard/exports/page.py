"""The card as a web page: a sheet of paper when printed, and a calculator on a screen."""

import math
from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement, groupby, pairwise
from typing import Any

import numpy as np

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.labels import limits_label
from povcard.card.question import PerUnit, Question, Stop
from povcard.exports.calculator import AnswerRow, answer_rows, script_data
from povcard.exports.options import ExportOptions
from povcard.exports.phrases import Phrases
from povcard.rendering.pages import render

# Within the margins of both A4 and US Letter, in points.
_WIDTH, _HEIGHT = 535, 725
# Font sizes and columns of questions, from the easiest to read.
_LAYOUTS = ((10, 2), (9.5, 2), (9, 2), (8.5, 2), (8, 2), (7.5, 2), (7.5, 3), (7, 3), (6.5, 3))
_MAX_PRINTED_UNITS = 30


@dataclass(frozen=True)
class PrintedQuestion:
    """A question with the text of its answers, its limits and its stop rules."""

    question: Question
    label: str
    rows: list[AnswerRow]
    rule: str
    units: list[tuple[str, int]]
    limits: str
    stop: list[str]


@dataclass(frozen=True)
class PrintedCard:
    """The printed page of one group, laid out at one font size."""

    group_card: GroupCard
    group: str
    items: list[PrintedQuestion]
    instructions: list[str]
    blocks: list[list[tuple[str, tuple[int, ...]]]]
    """The look-up table, in columns that stand side by side."""
    font_size: float
    columns: int


def write(card: Card, options: ExportOptions) -> str:
    """Return the page's HTML."""
    say, groups = options.phrases, card.group_question
    # A question on the group's own column may give its values different points.
    scored = any(each.column == card.inputs[0].column for each in card.questions)
    return render(
        __package__,
        card=card,
        say=say,
        groups=groups and _item(groups, say, each_value=scored),
        papers=[_paper(card, index, say) for index in range(len(card.group_cards))],
        program=script_data(card, say),
    )


def _paper(card: Card, index: int, say: Phrases) -> PrintedCard:
    group_card, groups = card.group_cards[index], card.group_question
    group = f"{say.question(groups)}: {say.answer(groups, groups.answers[index])}" if groups else ""
    phrases = ["how_ask", *["how_stop"] * group_card.has_stops, "how_add"]
    phrases += [*["how_lookup"] * bool(group_card.lookup), "blank_rule", "how_gap"]
    instructions = [say(each) for each in phrases]
    items = [_item(question, say) for question in group_card.questions]
    rows = _lookup_rows(group_card, say)
    papers = [
        PrintedCard(
            group_card, group, items, instructions, _blocks(rows, group_card, size), size, columns
        )
        for size, columns in _LAYOUTS
    ]
    # A card too long for one page at any size takes more pages, at a size that reads well.
    return next((each for each in papers if _height(each, say.title(card)) <= _HEIGHT), papers[3])


def _item(question: Question, say: Phrases, each_value: bool = False) -> PrintedQuestion:
    rule = question.per_unit
    rule_text, units = (say.per_unit(rule), _units(rule, question.whole, say)) if rule else ("", [])
    rows, limits = answer_rows(question, say, each_value), limits_label(question, say)
    stop = _stop(question.stop, say)
    return PrintedQuestion(question, say.question(question), rows, rule_text, units, limits, stop)


def _units(rule: PerUnit, whole: bool, say: Phrases) -> list[tuple[str, int]]:
    """List points per unit as a table, if it is short, so that enumerators need not multiply."""
    if rule.units > _MAX_PRINTED_UNITS:
        return []
    starts, points = zip(*rule.ladder(), strict=True)
    labels = [f"\u2265{say.number(start)}" for start in starts]
    labels[0] = f"<{say.number(starts[1])}"
    if whole and rule.step % 1 == 0 and rule.low % 1 == 0:
        labels[:-1] = (_span(int(a), int(b) - 1, say) for a, b in pairwise(starts))
        labels[0] = f"\u2264{say.number(starts[1] - 1)}" if rule.low else labels[0]
    return list(zip(labels, points, strict=True))


def _stop(stop: Stop | None, say: Phrases) -> list[str]:
    rules = []
    if stop and stop.eligible_up_to is not None:
        rules.append(say("stop_eligible", high=stop.eligible_up_to))
    if stop and stop.not_eligible_from is not None:
        rules.append(say("stop_not_eligible", low=stop.not_eligible_from))
    return rules


def _lookup_rows(group_card: GroupCard, say: Phrases) -> list[tuple[str, tuple[int, ...]]]:
    """Return the ranges of scores whose likelihoods print alike. None crosses the cut-off."""
    if not group_card.lookup:
        return []
    low, high = group_card.score_range
    changes = {score for lookup in group_card.lookup for score in lookup.scores}
    changes |= set() if group_card.cutoff is None else {group_card.cutoff + 1}
    starts = [low, *sorted(score for score in changes if low < score <= high)]

    def printed(score: int) -> tuple[bool, tuple[int, ...]]:
        shares = (
            each.likelihoods[np.searchsorted(each.scores[1:], score, side="right")]
            for each in group_card.lookup
        )
        over = group_card.cutoff is not None and score > group_card.cutoff
        return over, tuple(math.floor(100 * share + 0.5) for share in shares)

    runs = [(next(scores), percents) for (_, percents), scores in groupby(starts, printed)]
    ends = [start - 1 for start, _ in runs[1:]] + [high]
    return [
        (_span(start, end, say), percents)
        for (start, percents), end in zip(runs, ends, strict=True)
    ]


def _span(start: int, end: int, say: Phrases) -> str:
    if start == end:
        return say.number(start)
    return (
        f"{say.number(start)}\u2013{say.number(end)}"
        if start >= 0
        else say("between", low=start, high=end)
    )


def _blocks(rows: list[Any], group_card: GroupCard, size: float) -> list[list[Any]]:
    if not rows:
        return []
    ems = 0.55 * max(6, *(len(span) for span, _ in rows)) + 1.5 + 2.1 * len(group_card.lookup)
    across = max(1, int(_WIDTH / (size * ems)))
    depth = max(math.ceil(len(rows) / across), min(len(rows), 4))
    return [rows[start : start + depth] for start in range(0, len(rows), depth)]


def _height(paper: PrintedCard, title: str) -> float:
    """Estimate the printed height in points, erring on the tall side."""
    width = _WIDTH / paper.font_size

    def lines(text: str, ems: float) -> int:
        return math.ceil(0.56 * len(text) / ems)

    def item_ems(item: PrintedQuestion) -> float:
        texts = ["" if item.units else item.rule, item.limits, *(row.label for row in item.rows)]
        rows = sum(lines(text, column - 8) for text in texts)
        cells = sum(max(2.7, 0.65 * len(label) + 0.5) for label, _ in item.units)
        cells += 6 if item.units else 0  # for the names of the two rows
        units = 2.6 * math.ceil(cells / (column - 7))
        stop = sum(lines(text, (column - 8.5) / 0.9) for text in item.stop)
        box = 0.7 + max(1.8, 1.13 * stop) if stop else 0
        return 1.1 + 1.25 * (lines(item.label, 0.9 * (column - 5)) + rows) + units + box

    column = (width + 1.6) / paper.columns - 1.6
    items = list(accumulate(map(item_ems, paper.items), initial=0.0))
    breaks = combinations_with_replacement(items, paper.columns - 1)
    questions = min(max(b - a for a, b in pairwise((0, *at, items[-1]))) for at in breaks)
    head = 5.5 + 1.9 * lines(title, (width - 12) / 1.7) + (2.4 if paper.group else 0)
    instructions = 1.13 * sum(lines(text, width / 0.9 - 2) for text in paper.instructions)
    lookup = 3.5 + 1.13 * len(paper.blocks[0]) if paper.blocks else 0
    return paper.font_size * (head + instructions + questions + 5 + lookup)
