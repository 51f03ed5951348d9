"""A regression on coded questions, regrouped until its points are monotone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from povcard.core.messages import Note
from povcard.methods.steps.coding import Coded
from povcard.methods.steps.pooling import Pools
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.fits import fit_binary, fit_ols
from povcard.stats.roc import area

RIDGE = 0.05  # in households: enough to keep a separated answer's points finite


@dataclass(frozen=True, eq=False)
class FittedRegression:
    """Higher predictions are richer."""

    questions: tuple[Coded, ...]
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
        """Of each answer of each question."""
        pairs = zip(self.questions, self.coef_by_question, strict=True)
        return [question.basis @ coef for question, coef in pairs]


Solver = Callable[[Floats, Floats | None], Floats]


@dataclass(frozen=True, eq=False)
class LogitRegression:
    """Of not being poor. Questions are judged by the ROC area: MaxC."""

    poor: Bools
    weight: Floats
    criterion = Note("methods.criterion_auc")

    @property
    def first_pools(self) -> Pools:
        return Pools.one(len(self.poor)).split(self.poor.astype(np.intp), 2)

    def pooled(self, pools: Pools) -> "LogitRegression":
        return LogitRegression(self.poor[pools.examples], pools.sums(self.weight))

    def solve(self, x: Floats, start: Floats | None) -> Floats:
        return fit_binary(x, ~self.poor, self.weight, start=start, ridge=RIDGE).coef

    def working(self, predicted: Floats) -> tuple[Floats, Floats]:
        """Each household's weight and weighted residual in a Newton step."""
        chance = expit(predicted)
        return self.weight * chance * (1 - chance), self.weight * (~self.poor - chance)

    def merit(self, predicted: Floats, slopes: int) -> float:
        # Rounded, so that households with the same answers tie exactly.
        return area(-predicted.round(9), self.poor, self.weight)

    def rough_merit(self, predicted: Floats, slopes: int) -> float:
        """The area on 2,048 bands of the prediction, which needs no sorting."""
        band = (predicted * 64 + 1024).clip(0, 2047).astype(np.intp)
        both = np.bincount(2 * band + self.poor, self.weight, 4096)
        others, poor = both[::2], both[1::2]
        return float(others @ (np.cumsum(poor) - poor / 2) / (poor.sum() * others.sum()))


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """Of ln(welfare / line). Questions are judged by the adjusted R²: MaxR."""

    y: Floats
    weight: Floats
    households: int
    total: float  # the sum of squares about the mean
    within: float = 0.0  # the part of it that lies within pools
    criterion = Note("methods.criterion_r_squared")

    @classmethod
    def of(cls, y: Floats, weight: Floats) -> "LeastSquares":
        return cls(y, weight, len(y), float(weight @ (y - np.average(y, weights=weight)) ** 2))

    @property
    def first_pools(self) -> Pools:
        return Pools.one(self.households)

    def pooled(self, pools: Pools) -> "LeastSquares":
        weight = pools.sums(self.weight)
        means = pools.sums(self.weight * self.y) / weight
        within = float(self.weight @ (self.y - means[pools.of]) ** 2)
        return replace(self, y=means, weight=weight, within=within)

    def solve(self, x: Floats, start: Floats | None) -> Floats:
        return fit_ols(x, self.y, self.weight).coef

    def working(self, predicted: Floats) -> tuple[Floats, Floats]:
        return self.weight, self.weight * (self.y - predicted)

    def merit(self, predicted: Floats, slopes: int) -> float:
        left = self.within + float(self.weight @ (self.y - predicted) ** 2)
        freedom = self.households - 1
        return 1 - left / max(freedom - slopes, 1) / (self.total / freedom)

    rough_merit = merit


Estimator = LogitRegression | LeastSquares


def design_matrix(questions: Sequence[Coded], rows: Ints) -> Floats:
    columns = (each.columns.take(rows, axis=1) for each in questions)
    return np.concatenate([np.ones((1, len(rows))), *columns]).T


def monotone_fit(
    questions: Sequence[Coded], rows: Ints, solve: Solver, start: Floats | None = None
) -> FittedRegression:
    while True:
        x = design_matrix(questions, rows)
        model = FittedRegression(tuple(questions), x, solve(x, start))
        mended = mendings(model)
        if not any(mended):
            return model
        # The newest question gives way first: that may put the older ones right.
        last = max(index for index, each in enumerate(mended) if each)
        questions = [mended[last] or old if at == last else old for at, old in enumerate(questions)]
        coefs = model.coef_by_question
        coefs[last] = np.zeros(questions[last].width)
        start = np.concatenate([model.coef[:1], *coefs])


def mendings(model: FittedRegression) -> list[Coded | None]:
    pairs = zip(model.questions, model.coef_by_question, strict=True)
    return [question.mended(coef) for question, coef in pairs]
