"""How well each indicator, on its own, tells the poor: Baulch's ROC areas and Duong's IV."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from povcard.card.labels import answer_label
from povcard.methods.steps.binning import ClassWeights, answers_for, information
from povcard.methods.steps.candidates import PreparedSample
from povcard.methods.steps.draft import Candidate, Sample, Term
from povcard.methods.steps.questions import make_question
from povcard.stats import roc
from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Estimate
from povcard.stats.disclosure import MIN_HOUSEHOLDS

Poorer = Literal["higher", "lower", "by rate"]


@dataclass(frozen=True)
class Accuracy:
    """One indicator against one outcome, in one group or (None) in the whole survey."""

    indicator: str
    outcome: str
    group: str | None
    households: int
    auc: Estimate
    iv: float
    poorer: Poorer  # which answers are targeted first


@dataclass(frozen=True)
class Cut:
    """Targeting one more answer, with all those before it: a row of Baulch's Table 3.1."""

    answer: str
    poverty_rate: float | None  # of this row alone; hidden if it has few households
    targeted: float
    coverage: float  # of the poor
    inclusion: float  # of the non-poor
    correct: float


def accuracies(sample: Sample, outcome: str, group: str | None) -> Iterator[Accuracy]:
    for candidate in sample.candidates:
        risk, poorer = risk_of(candidate, sample)
        auc = roc.area_estimate(risk, sample.poor, sample.design)
        iv = information_value(candidate, sample)
        yield Accuracy(candidate.column, outcome, group, len(risk), auc, iv, poorer)


def information_value(candidate: Candidate, sample: Sample) -> float:
    """On the answers that the `woe` method would print if it had to ask the question."""
    by_level = ClassWeights.of(candidate, sample)
    answers = by_level.merged(answers_for(replace(candidate, always=True), by_level, "iv"))
    poor, others = answers.poor, answers.others
    return float(information(poor, others, poor.sum(), others.sum()).sum())


def risk_of(candidate: Candidate, sample: Sample) -> tuple[Floats, Poorer]:
    """By household. A number keeps all its values, unless the study cuts it."""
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
    candidate: Candidate, tally: ClassWeights, direction: int
) -> tuple[Ints, Poorer]:
    """The codes in the order of targeting. A blank goes where it makes the area greatest."""
    if not candidate.ordered:
        return np.argsort(-tally.rate.round(12), kind="stable"), "by rate"
    order = np.arange(candidate.levels)
    poor, others = tally.poor[order], tally.others[order]
    low_are_poor = others @ poor.cumsum() >= poor @ others.cumsum()
    rising = direction > 0 if direction else low_are_poor
    order = order if rising else order[::-1]
    if candidate.has_blank:
        gains = tally.poor[order] * tally.others[-1] - tally.others[order] * tally.poor[-1]
        order = np.insert(order, np.append(0, gains.cumsum()).argmax(), candidate.levels)
    return order, "lower" if rising else "higher"


def trade_off(candidate: Candidate, prepared: PreparedSample, poorer: Poorer) -> tuple[Cut, ...]:
    """A number with many values is shown in some thirty ranges."""
    sample = prepared.sample
    tally = ClassWeights.of(candidate, sample)
    order, _ = _poorest_first(candidate, tally, 1 if poorer == "lower" else -1)
    curve = roc.curve(-np.argsort(order)[candidate.codes], sample.poor, sample.weight)
    labels = _labels(candidate, prepared)
    shares = (curve.share_targeted, curve.sensitivity, curve.false_positive_rate)
    figures = np.array([*shares, curve.share_correct]).T[1:].tolist()
    counts, cuts = np.bincount(candidate.codes)[order], []
    for start, end in _runs(counts):
        codes = order[start:end]
        poor, others = tally.poor[codes].sum(), tally.others[codes].sum()
        rate = poor / (poor + others) if counts[start:end].sum() >= MIN_HOUSEHOLDS else None
        label = "; ".join(labels[code] for code in codes)
        cuts.append(Cut(label, None if rate is None else float(rate), *figures[end - 1]))
    return tuple(cuts)


def _runs(counts: Ints) -> list[tuple[int, int]]:
    """Join rare answers to their neighbours, as the step between two rows gives their poverty.

    A table of a few weighted rows, such as one typed from a paper, stays as it is.
    """
    if counts.sum() < MIN_HOUSEHOLDS:
        return list(pairwise(range(len(counts) + 1)))
    ends = [0]
    for end in range(1, len(counts)):
        if min(counts[ends[-1] : end].sum(), counts[end:].sum()) >= MIN_HOUSEHOLDS:
            ends.append(end)
    return list(pairwise([*ends, len(counts)]))


def _labels(candidate: Candidate, prepared: PreparedSample) -> list[str]:
    """By code, in the card's own words."""
    layout, levels = prepared.layouts[candidate.column], np.arange(candidate.width)
    question = make_question(Term(candidate, levels, levels), layout)
    by_level: list[list[str]] = [[] for _ in levels]
    for answer in question.answers:
        by_level[answer.points].append(answer_label(question, answer))
    return ["; ".join(each) for each in by_level]
