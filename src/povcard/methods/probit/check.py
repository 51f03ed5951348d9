"""The second stage: merge or drop, one at a time, what the survey design does not support."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from povcard.core.messages import Note
from povcard.methods.probit.model import Probit
from povcard.methods.probit.predictors import Predictor
from povcard.methods.steps.draft import Sample
from povcard.methods.steps.notes import trend
from povcard.stats.arrays import Ints

OUT_OF_ORDER = Note("methods.out_of_order")
TOO_MANY_QUESTIONS = Note("methods.too_many_questions")
TOO_MANY_ANSWERS = Note("methods.too_many_answers")
NOT_SIGNIFICANT = Note("methods.not_significant")
DRIFT = 0.01  # the chi-squared, for each household, by which ties may move a model between fits


@dataclass(frozen=True)
class _Proposal:
    """A proposal to merge two blocks of a predictor or, if `pair` is None, to drop it."""

    at: int
    pair: tuple[int, int] | None
    p_value: float
    reason: Note


@dataclass(frozen=True)
class Revision:
    """A merger or a removal, as the report shows it."""

    column: str
    action: Literal["drop", "merge"]
    term: str | Note
    p_value: float
    reason: Note


def revise(
    model: Probit, sample: Sample, level: float, max_questions: int
) -> tuple[Probit, tuple[Revision, ...]]:
    """Revise until the fit is monotone, within `max_questions`, and significant at `level`."""
    log: list[Revision] = []
    while True:
        proposal = _find_out_of_order(model) or _find_surplus(model, max_questions)
        proposal = proposal or _find_weakest(model, level)
        if proposal is None and model.drift is None:
            return model, tuple(log)
        if proposal is not None:
            log.append(_describe(model.predictors[proposal.at], proposal))
            model = _apply(model, proposal)
        if proposal is None or (model.drift or 0) >= DRIFT * len(sample.poor):
            model = model.refit(sample)


def _apply(model: Probit, proposal: _Proposal) -> Probit:
    if proposal.pair:
        return model.tie(proposal.at, *proposal.pair)
    while model.predictors[proposal.at].blocks > 1:
        model = model.tie(proposal.at, 0, 1)
    return model


def _describe(predictor: Predictor, proposal: _Proposal) -> Revision:
    if proposal.pair is None or predictor.blocks == 2 or predictor.unit is not None:
        return Revision(predictor.name, "drop", predictor.name, proposal.p_value, proposal.reason)
    first, second = predictor.label(proposal.pair[0]), predictor.answers_label(proposal.pair[1])
    term = Note("methods.merged_answers", first=first, second=second)
    return Revision(predictor.name, "merge", term, proposal.p_value, proposal.reason)


def _count_answers(predictor: Predictor) -> int:
    """Count the blocks other than a blank, which is never merged and stands outside the order."""
    return max(predictor.blocks - predictor.candidate.has_blank, 1)


def _find_out_of_order(model: Probit) -> _Proposal | None:
    """Find the neighbours that run most against a declared direction, or their own trend."""
    worst, found = 0.0, None
    for at, predictor in enumerate(model.predictors):
        candidate, answers = predictor.candidate, _count_answers(predictor)
        free = candidate.fixed or answers == 2
        if not candidate.ordered or answers < 2 or (free and not candidate.direction):
            continue
        wealth = -model.effects(at)[:answers]
        mass = predictor.by_slot.merged(predictor.block_of).mass
        falls = -np.diff(wealth) * (candidate.direction or trend(wealth, mass[:answers]) or 1)
        if falls.max() > worst:
            worst, block = falls.max(), np.array([falls.argmax()])
            p_value = model.pair_p_values(at, block, block + 1).item()
            found = _Proposal(at, (block.item(), block.item() + 1), p_value, OUT_OF_ORDER)
    return found


def _find_surplus(model: Probit, max_questions: int) -> _Proposal | None:
    """If there are too many questions, find the one that adds least to the AIC for its cost."""
    live = [(at, e) for at, e in enumerate(model.predictors) if e.blocks > 1 or e.candidate.always]
    asked = [(at, predictor.candidate) for at, predictor in live if predictor.candidate.cost > 0]
    optional = {at: candidate.cost for at, candidate in asked if not candidate.always}
    if len(asked) <= max_questions or not optional:
        return None

    def gain_per_cost(at: int) -> float:
        return (model.loss_without(at) - 2 * (model.predictors[at].blocks - 1)) / optional[at]

    at = min(optional, key=gain_per_cost)
    return _Proposal(at, None, model.joint_test(at).p_value, TOO_MANY_QUESTIONS)


def _find_weakest(model: Probit, level: float) -> _Proposal | None:
    """Find the change with the largest p-value, among those that are due."""
    scoring = sum(predictor.blocks > 1 for predictor in model.predictors)
    due = [
        proposal
        for at, each in enumerate(model.predictors)
        for proposal in _proposals(model, at, may_drop=scoring > 1 and not each.candidate.always)
        if proposal.reason == TOO_MANY_ANSWERS or not proposal.p_value < level
    ]
    return max(due, key=lambda proposal: np.nan_to_num(proposal.p_value, nan=1), default=None)


def _proposals(model: Probit, at: int, may_drop: bool) -> Iterator[_Proposal]:
    """Yield a predictor's weakest merger, and its removal if mergers cannot lead to that."""
    predictor = model.predictors[at]
    candidate = predictor.candidate
    if may_drop and predictor.blocks > 1 and (candidate.fixed or candidate.has_blank):
        yield _Proposal(at, None, model.joint_test(at).p_value, NOT_SIGNIFICANT)
    if _count_answers(predictor) > 1 and not candidate.fixed and (may_drop or predictor.blocks > 2):
        first, second = _mergeable(_count_answers(predictor), candidate.ordered)
        p_values = model.pair_p_values(at, first, second)
        pair = int(p_values.argmax())
        reason = TOO_MANY_ANSWERS if predictor.has_too_many_answers else NOT_SIGNIFICANT
        yield _Proposal(at, (int(first[pair]), int(second[pair])), float(p_values[pair]), reason)


def _mergeable(answers: int, ordered: bool) -> tuple[Ints, Ints]:
    if ordered:
        return np.arange(answers - 1), np.arange(1, answers)
    first, second = np.triu_indices(answers, 1)
    return first, second
