"""How well one indicator finds the poor: its ROC area, information value and trade-off table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from povcard.card.labels import answer_label
from povcard.methods.steps.binning import ClassWeights, bin_answers, information_value_parts
from povcard.methods.steps.candidates import PreparedSample
from povcard.methods.steps.draft import Candidate, Sample, Term
from povcard.methods.steps.questions import make_question
from povcard.stats import roc
from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Estimate
from povcard.stats.disclosure import MIN_HOUSEHOLDS

Poorer = Literal["higher", "lower", "by rate"]


@dataclass(frozen=True)
class IndicatorAccuracy:
    """One indicator's accuracy for one outcome. The group is None for the whole survey."""

    indicator: str
    outcome: str
    group: str | None
    households: int
    auc: Estimate
    iv: float
    poorer: Poorer  # which answers are targeted first


@dataclass(frozen=True)
class TradeoffStep:
    """The result of targeting an answer and all those before it, as in Baulch's Table 3.1."""

    answer: str
    poverty_rate: float | None  # of this answer alone; None if few households gave it
    targeted: float
    coverage: float  # of the poor
    inclusion: float  # of the non-poor
    correct: float


def measure_indicators(
    sample: Sample, outcome: str, group: str | None
) -> Iterator[IndicatorAccuracy]:
    """Yield each indicator's accuracy. `outcome` and `group` name what the sample holds."""
    for candidate in sample.candidates:
        risk, poorer = rank_households(candidate, sample)
        auc = roc.area_estimate(risk, sample.poor, sample.design)
        iv = information_value(candidate, sample)
        yield IndicatorAccuracy(candidate.column, outcome, group, len(risk), auc, iv, poorer)


def information_value(candidate: Candidate, sample: Sample) -> float:
    """Return the information value of the answers that `woe` would print for this question."""
    by_level = ClassWeights.of(candidate, sample)
    answers = by_level.merged(bin_answers(replace(candidate, always=True), by_level, "iv"))
    poor, others = answers.poor, answers.others
    return float(information_value_parts(poor, others, poor.sum(), others.sum()).sum())


def rank_households(candidate: Candidate, sample: Sample) -> tuple[Floats, Poorer]:
    """Return each household's risk. A number keeps all its values, unless the study cuts it."""
    if candidate.numbers is not None and not candidate.fixed:
        answered = candidate.codes < candidate.levels
        values, codes = np.unique(
            np.where(answered, candidate.numbers, np.inf), return_inverse=True
        )
        candidate = replace(candidate, codes=codes, levels=len(values) - candidate.has_blank)
    order, poorer = _poorest_first(
        candidate, ClassWeights.of(candidate, sample), candidate.direction
    )
    return -np.argsort(order).astype(float)[candidate.codes], poorer


def _poorest_first(
    candidate: Candidate, weights: ClassWeights, direction: int
) -> tuple[Ints, Poorer]:
    """Return the codes in the order of targeting, with a blank where the area is greatest."""
    if not candidate.ordered:
        return np.argsort(-weights.rate.round(12), kind="stable"), "by rate"
    order = np.arange(candidate.levels)
    poor, others = weights.poor[order], weights.others[order]
    low_are_poor = others @ poor.cumsum() >= poor @ others.cumsum()
    rising = direction > 0 if direction else low_are_poor
    order = order if rising else order[::-1]
    if candidate.has_blank:
        gains = weights.poor[order] * weights.others[-1] - weights.others[order] * weights.poor[-1]
        order = np.insert(order, np.append(0, gains.cumsum()).argmax(), candidate.levels)
    return order, "lower" if rising else "higher"


def tradeoff_steps(
    candidate: Candidate, prepared: PreparedSample, poorer: Poorer
) -> tuple[TradeoffStep, ...]:
    """Return an indicator's trade-off table. A number with many values is shown in ranges."""
    sample = prepared.sample
    weights = ClassWeights.of(candidate, sample)
    order, _ = _poorest_first(candidate, weights, 1 if poorer == "lower" else -1)
    curve = roc.curve(-np.argsort(order)[candidate.codes], sample.poor, sample.weight)
    labels = _labels(candidate, prepared)
    shares = (curve.share_targeted, curve.sensitivity, curve.false_positive_rate)
    figures = np.array([*shares, curve.share_correct]).T[1:].tolist()
    counts, steps = np.bincount(candidate.codes)[order], []
    for start, end in _row_spans(counts):
        codes = order[start:end]
        poor, others = weights.poor[codes].sum(), weights.others[codes].sum()
        rate = poor / (poor + others) if counts[start:end].sum() >= MIN_HOUSEHOLDS else None
        label = "; ".join(labels[code] for code in codes)
        steps.append(TradeoffStep(label, None if rate is None else float(rate), *figures[end - 1]))
    return tuple(steps)


def _row_spans(counts: Ints) -> list[tuple[int, int]]:
    """Return the start and end of each row, with rare answers joined to their neighbours.

    Otherwise the step between two rows would give away the poverty of a few households. A table
    of a few weighted rows, such as one typed from a paper, stays as it is.
    """
    if counts.sum() < MIN_HOUSEHOLDS:
        return list(pairwise(range(len(counts) + 1)))
    ends = [0]
    for end in range(1, len(counts)):
        if min(counts[ends[-1] : end].sum(), counts[end:].sum()) >= MIN_HOUSEHOLDS:
            ends.append(end)
    return list(pairwise([*ends, len(counts)]))


def _labels(candidate: Candidate, prepared: PreparedSample) -> list[str]:
    """Return the label of each code, as a card would print it."""
    layout, levels = prepared.layouts[candidate.column], np.arange(candidate.width)
    question = make_question(Term(candidate, levels, levels), layout)
    by_level: list[list[str]] = [[] for _ in levels]
    for answer in question.answers:
        by_level[int(answer.points)].append(answer_label(question, answer))
    return ["; ".join(each) for each in by_level]
