"""Fit the effect of each of a card's answers, with the estimator of the card's own method."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from povcard.building.refit.coding import CodedGroup, CodedQuestion
from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.methods.joint.method import soft_labels
from povcard.methods.pca import first_component
from povcard.methods.steps.binning import ClassWeights, bin_answers
from povcard.methods.steps.candidates import prepare_sample
from povcard.methods.steps.coding import CodedCandidate
from povcard.methods.steps.draft import Candidate, Sample
from povcard.methods.steps.quantiles import fit_best_quantile
from povcard.methods.steps.regressions import RIDGE, LeastSquares, Logit, Solver, fit_monotone
from povcard.methods.table import METHODS
from povcard.stats.arrays import Floats
from povcard.stats.fits import fit_binary
from povcard.stats.roc import area


@dataclass(frozen=True, eq=False)
class GroupFit:
    """A regression on one group's questions. A higher effect means richer."""

    group: CodedGroup
    intercept: float
    effects: list[Floats]  # by question: for each answer, or else the slope and then any blank's
    predicted: Floats
    held: tuple[str, ...]  # the questions in which a declared direction made answers tie


class _Slope(CodedCandidate):
    """A number as one regression column, with a second for a blank that has its own points."""

    @cached_property
    def basis(self) -> Floats:
        return np.eye(1 + self.candidate.has_blank)

    @cached_property
    def columns(self) -> Floats:
        candidate = self.candidate
        columns = [candidate.numbers, candidate.codes == candidate.levels]
        return np.array(columns[: self.width], dtype=float)

    def merge_violators(self, coef: Floats) -> None:
        return None


def method_of(card: Card) -> str:
    """Return the method that refits a card. One that povcard did not build gets the default."""
    if card.predicts:
        return "pmt"
    return card.method if card.method and card.method in METHODS else "joint"


def fit_group(card: Card, group: CodedGroup) -> GroupFit:
    """Regress on all of a group's questions. None is left out, and no answer is merged."""
    method, sample = method_of(card), group.sample
    if METHODS[method].needs_welfare and sample.log_ratio is None:
        raise InputError("building.refit_needs_welfare").within(group.survey.study.name)
    coded = [_regressor(each, sample, method, bool(card.predicts)) for each in group.questions]
    if method == "pat":
        model = fit_best_quantile(tuple(coded), sample).model
    else:
        model = fit_monotone(coded, np.arange(len(sample.poor)), _solver(card, method, group))
    effects = list(map(_answer_effects, group.questions, model.questions, model.effects))
    held = tuple(
        each.candidate.column
        for each in model.questions
        if each.candidate.direction and each.answer_of.max() + 1 < each.candidate.width
    )
    return GroupFit(group, float(model.coef[0]), effects, model.predicted, held)


def _regressor(
    question: CodedQuestion, sample: Sample, method: str, is_formula: bool
) -> CodedCandidate:
    """Give each answer its own effect. A formula is plain least squares, free of directions."""
    candidate = replace(question.candidate, direction=0) if is_formula else question.candidate
    tally, each_apart = ClassWeights.of(candidate, sample), np.arange(candidate.width)
    if question.has_slope:
        return _Slope(candidate, tally, each_apart, "dummies")
    if method == "woe":
        return CodedCandidate(candidate, tally, bin_answers(candidate, tally, "iv"), "woe")
    return CodedCandidate(candidate, tally, each_apart, "dummies")


def _answer_effects(question: CodedQuestion, coded: CodedCandidate, effects: Floats) -> Floats:
    count = len(question.question.answers)
    if not question.has_slope:
        levels = question.level_of[[question.stand_in(at) for at in range(count)]]
        return effects[coded.answer_of][levels]
    blank = effects[1] if len(effects) > 1 else effects[0] * (question.blank_number or 0)
    return np.array([effects[0], *[blank] * count])


def _solver(card: Card, method: str, group: CodedGroup) -> Solver:
    """Return the regression that the method runs once it has chosen its questions."""
    sample = group.sample
    if method in ("woe", "scorecard"):
        return Logit(sample.poor, sample.weight).solve
    if method == "probit":
        return lambda x, at: fit_binary(x, ~sample.poor, sample.weight, "probit", at, RIDGE).coef
    if method == "joint":
        label, weight = soft_labels(_with_indicators(group), len(group.questions))
        return lambda x, at: fit_binary(x, label, weight, "logit", at, RIDGE).coef
    return LeastSquares.of(_response(card, method, group), sample.weight).solve


def _response(card: Card, method: str, group: CodedGroup) -> Floats:
    """Return what a method of least squares predicts."""
    outcome, sample = group.survey.outcome, group.sample
    if method == "lda":
        return 1.0 - sample.poor
    if method == "pca":
        component, _ = first_component(_with_indicators(group))
        return component if area(-component, sample.poor, sample.weight) >= 0.5 else -component
    assert sample.log_ratio is not None and outcome.welfare is not None and outcome.line is not None
    if card.predicts == "welfare":
        return outcome.welfare
    return sample.log_ratio + np.log(outcome.line) if card.predicts else sample.log_ratio


def _with_indicators(group: CodedGroup) -> Sample:
    """Return the sample with all the study's indicators, and the card's questions among them."""
    own = {each.column: each for each in group.sample.candidates if each.width > 1}
    candidates: list[Candidate] = []
    for each in prepare_sample(group.survey, group.sample.target).sample.candidates:
        # Answers that the study fixes may hide a distinction that the card makes.
        if each.column in own and not each.fixed:
            each = replace(each, always=own.pop(each.column).always)
        candidates += [] if each.column in own else [each]
    if not candidates and not own:
        raise InputError("building.refit_no_variation").within(group.survey.table.name)
    return replace(group.sample, candidates=(*candidates, *own.values()))
