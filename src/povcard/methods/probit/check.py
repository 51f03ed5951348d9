"""The second stage: merge or drop, one move at a time, what the survey design does not support."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from povcard.core.messages import Note
from povcard.methods.probit.entries import Entry
from povcard.methods.probit.model import Probit
from povcard.methods.steps.draft import Sample
from povcard.methods.steps.notes import trend
from povcard.stats.arrays import Ints

OUT_OF_ORDER = Note("methods.out_of_order")
TOO_MANY_QUESTIONS = Note("methods.too_many_questions")
TOO_MANY_ANSWERS = Note("methods.too_many_answers")
NOT_SIGNIFICANT = Note("methods.not_significant")
DRIFT = 0.01  # the chi-squared, for each household, by which ties may move a model between fits


@dataclass(frozen=True)
class Change:
    """Two blocks of an indicator tied, or all of them."""

    at: int
    pair: tuple[int, int] | None
    p_value: float
    reason: Note


@dataclass(frozen=True)
class Revision:
    column: str
    action: Literal["drop", "merge"]
    term: str | Note
    p_value: float
    reason: Note


def revise(
    model: Probit, sample: Sample, level: float, most: int
) -> tuple[Probit, tuple[Revision, ...]]:
    """Until a full fit is in order, within `most` questions, and significant at `level`."""
    log: list[Revision] = []
    while True:
        change = _out_of_order(model) or _surplus(model, most) or _weakest(model, level)
        if change is None and model.drift is None:
            return model, tuple(log)
        if change is not None:
            log.append(_revision(model.entries[change.at], change))
            model = _applied(model, change)
        if change is None or (model.drift or 0) >= DRIFT * len(sample.poor):
            model = model.refitted(sample)


def _applied(model: Probit, change: Change) -> Probit:
    if change.pair:
        return model.tied(change.at, *change.pair)
    while model.entries[change.at].blocks > 1:
        model = model.tied(change.at, 0, 1)
    return model


def _revision(entry: Entry, change: Change) -> Revision:
    if change.pair is None or entry.blocks == 2 or entry.unit is not None:
        return Revision(entry.name, "drop", entry.name, change.p_value, change.reason)
    first, second = change.pair
    term = Note(
        "methods.merged_answers", first=entry.label(first), second=entry.answers_label(second)
    )
    return Revision(entry.name, "merge", term, change.p_value, change.reason)


def _answers(entry: Entry) -> int:
    """The number of blocks but for a blank, which is never merged and stands outside the order."""
    return max(entry.blocks - entry.candidate.has_blank, 1)


def _out_of_order(model: Probit) -> Change | None:
    """The neighbours that run most against a declared direction, or against their own trend."""
    worst, found = 0.0, None
    for at, entry in enumerate(model.entries):
        candidate, answers = entry.candidate, _answers(entry)
        free = candidate.fixed or answers == 2
        if not candidate.ordered or answers < 2 or (free and not candidate.direction):
            continue
        wealth, mass = -model.effects(at)[:answers], entry.by_slot.merged(entry.block_of).mass
        falls = -np.diff(wealth) * (candidate.direction or trend(wealth, mass[:answers]) or 1)
        if falls.max() > worst:
            worst, block = falls.max(), np.array([falls.argmax()])
            p_value = model.pair_p_values(at, block, block + 1).item()
            found = Change(at, (block.item(), block.item() + 1), p_value, OUT_OF_ORDER)
    return found


def _surplus(model: Probit, most: int) -> Change | None:
    """The question that adds least for its cost, by Akaike's measure, if there are too many."""
    live = [(at, e) for at, e in enumerate(model.entries) if e.blocks > 1 or e.candidate.always]
    asked = [(at, entry.candidate) for at, entry in live if entry.candidate.cost > 0]
    optional = {at: candidate.cost for at, candidate in asked if not candidate.always}
    if len(asked) <= most or not optional:
        return None

    def worth(at: int) -> float:
        return (model.loss_without(at) - 2 * (model.entries[at].blocks - 1)) / optional[at]

    at = min(optional, key=worth)
    return Change(at, None, model.whole_test(at).p_value, TOO_MANY_QUESTIONS)


def _weakest(model: Probit, level: float) -> Change | None:
    scoring = sum(entry.blocks > 1 for entry in model.entries)
    due = [
        change
        for at, entry in enumerate(model.entries)
        for change in _changes(model, at, may_go=scoring > 1 and not entry.candidate.always)
        if change.reason == TOO_MANY_ANSWERS or not change.p_value < level
    ]
    return max(due, key=lambda change: np.nan_to_num(change.p_value, nan=1), default=None)


def _changes(model: Probit, at: int, may_go: bool) -> Iterator[Change]:
    """The indicator's weakest merger; and its removal, where mergers cannot lead to that."""
    entry = model.entries[at]
    candidate = entry.candidate
    if may_go and entry.blocks > 1 and (candidate.fixed or candidate.has_blank):
        yield Change(at, None, model.whole_test(at).p_value, NOT_SIGNIFICANT)
    if _answers(entry) > 1 and not candidate.fixed and (may_go or entry.blocks > 2):
        first, second = _mergeable(_answers(entry), candidate.ordered)
        p_values = model.pair_p_values(at, first, second)
        pair = int(p_values.argmax())
        reason = TOO_MANY_ANSWERS if entry.has_too_many_answers else NOT_SIGNIFICANT
        yield Change(at, (int(first[pair]), int(second[pair])), float(p_values[pair]), reason)


def _mergeable(answers: int, ordered: bool) -> tuple[Ints, Ints]:
    if ordered:
        return np.arange(answers - 1), np.arange(1, answers)
    first, second = np.triu_indices(answers, 1)
    return first, second
