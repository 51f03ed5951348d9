"""Regressions on coded questions, whose answers are merged until their points are monotone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from povcard.core.messages import Note
from povcard.methods.steps.coding import CodedCandidate
from povcard.methods.steps.draft import Term
from povcard.methods.steps.pooling import AnswerPatterns
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.fits import fit_binary, fit_ols
from povcard.stats.roc import area

RIDGE = 0.05  # in households: enough to keep a separated answer's points finite


@dataclass(frozen=True, eq=False)
class CodedFit:
    """A regression on coded questions. A higher prediction means richer."""

    questions: tuple[CodedCandidate, ...]
    x: Floats
    coef: Floats

    @cached_property
    def predicted(self) -> Floats:
        return self.x @ self.coef

    @property
    def coef_by_question(self) -> list[Floats]:
        return np.split(self.coef, np.cumsum([1, *(each.width for each in self.questions)]))[1:-1]

    @property
    def effects(self) -> list[Floats]:
        """For each question, what each of its answers adds to the prediction."""
        pairs = zip(self.questions, self.coef_by_question, strict=True)
        return [question.basis @ coef for question, coef in pairs]

    def terms(self, points: list[Ints]) -> tuple[Term, ...]:
        """Attach points to the questions, leaving out any optional one that has no effect."""
        pairs = zip(self.questions, points, strict=True)
        return tuple(each.term(own) for each, own in pairs if each.width or each.candidate.always)


Solver = Callable[[Floats, Floats | None], Floats]


@dataclass(frozen=True, eq=False)
class Logit:
    """A logit of not being poor, which ranks questions by the ROC area (MaxC)."""

    poor: Bools
    weight: Floats
    criterion = Note("methods.criterion_auc")

    @property
    def first_patterns(self) -> AnswerPatterns:
        return AnswerPatterns.one(len(self.poor)).split(self.poor.astype(np.intp), 2)

    def pooled(self, patterns: AnswerPatterns) -> "Logit":
        return Logit(self.poor[patterns.examples], patterns.sums(self.weight))

    def solve(self, x: Floats, start: Floats | None) -> Floats:
        return fit_binary(x, ~self.poor, self.weight, start=start, ridge=RIDGE).coef

    def newton_weights(self, predicted: Floats) -> tuple[Floats, Floats]:
        """Return each household's weight and weighted residual for a Newton step."""
        chance = expit(predicted)
        return self.weight * chance * (1 - chance), self.weight * (~self.poor - chance)

    def merit(self, predicted: Floats, slopes: int) -> float:
        # Rounded, so that households with the same answers tie exactly.
        return area(-predicted.round(9), self.poor, self.weight)

    def approximate_merit(self, predicted: Floats, slopes: int) -> float:
        """Approximate the ROC area on 2,048 bands of the prediction, which avoids a sort."""
        band = (predicted * 64 + 1024).clip(0, 2047).astype(np.intp)
        both = np.bincount(2 * band + self.poor, self.weight, 4096)
        others, poor = both[::2], both[1::2]
        return float(others @ (np.cumsum(poor) - poor / 2) / (poor.sum() * others.sum()))


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """A linear regression on a measure of wealth, which ranks questions by adjusted R² (MaxR)."""

    y: Floats
    weight: Floats
    households: int
    total: float  # the sum of squares about the mean
    within: float = 0.0  # the part of it that lies within patterns of answers
    criterion = Note("methods.criterion_r_squared")

    @classmethod
    def of(cls, y: Floats, weight: Floats) -> "LeastSquares":
        return cls(y, weight, len(y), float(weight @ (y - np.average(y, weights=weight)) ** 2))

    @property
    def first_patterns(self) -> AnswerPatterns:
        return AnswerPatterns.one(self.households)

    def pooled(self, patterns: AnswerPatterns) -> "LeastSquares":
        weight = patterns.sums(self.weight)
        means = patterns.sums(self.weight * self.y) / weight
        within = float(self.weight @ (self.y - means[patterns.of]) ** 2)
        return replace(self, y=means, weight=weight, within=within)

    def solve(self, x: Floats, start: Floats | None) -> Floats:
        return fit_ols(x, self.y, self.weight).coef

    def newton_weights(self, predicted: Floats) -> tuple[Floats, Floats]:
        return self.weight, self.weight * (self.y - predicted)

    def merit(self, predicted: Floats, slopes: int) -> float:
        left = self.within + float(self.weight @ (self.y - predicted) ** 2)
        freedom = self.households - 1
        return 1 - left / max(freedom - slopes, 1) / (self.total / freedom)

    approximate_merit = merit


Estimator = Logit | LeastSquares


def design_matrix(questions: Sequence[CodedCandidate], rows: Ints) -> Floats:
    """Return the intercept and the questions' columns, for these rows."""
    columns = (each.columns.take(rows, axis=1) for each in questions)
    return np.concatenate([np.ones((1, len(rows))), *columns]).T


def fit_monotone(
    questions: Sequence[CodedCandidate], rows: Ints, solve: Solver, start: Floats | None = None
) -> CodedFit:
    """Fit the questions, merging answers and refitting until all points are monotone."""
    while True:
        x = design_matrix(questions, rows)
        model = CodedFit(tuple(questions), x, solve(x, start))
        mergers = find_mergers(model)
        if not mergers:
            return model
        # The newest question is merged first, since that may put the older ones right.
        last, merged = mergers[-1]
        questions = [*questions[:last], merged, *questions[last + 1 :]]
        coefs = model.coef_by_question
        coefs[last] = np.zeros(merged.width)
        start = np.concatenate([model.coef[:1], *coefs])


def find_mergers(model: CodedFit) -> list[tuple[int, CodedCandidate]]:
    """Return the position and the merged form of each question that is not monotone."""
    merged = map(CodedCandidate.merge_violators, model.questions, model.coef_by_question)
    return [(at, question) for at, question in enumerate(merged) if question]
