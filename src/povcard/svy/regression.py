"""From named variables to a fitted regression, and its table as Stata users know it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isnan, nan
from typing import Any

import numpy as np
import polars as pl

from povcard.core.errors import InputError
from povcard.core.json_values import to_jsonable
from povcard.core.limits import MAX_REGRESSION_CELLS, MAX_REGRESSORS
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table
from povcard.stats.arrays import Floats
from povcard.stats.inference import Coefficient, Inference, WaldTest
from povcard.stats.regression import RegressionProblem, Solution, null_log_likelihood
from povcard.stats.stepwise import Move
from povcard.svy.observations import Observations

INTERCEPT = "intercept"
_FACTOR = re.compile(r"i(?:b(\d+)|b\((.+)\))?\.(.+)")
_FIT = {"ols": "R-squared", "logit": "Pseudo R-squared", "probit": "Pseudo R-squared"}


@dataclass(frozen=True)
class Regressor:
    """`x` is a number, or categories if it is text; `i.x` and `ib3.x` are categories."""

    name: str
    categorical: bool = False
    base: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Regressor":
        factor = _FACTOR.fullmatch(text)
        return cls(factor[3], True, factor[1] or factor[2]) if factor else cls(text)

    def columns(self, rows: Observations) -> dict[str, Floats]:
        if not (self.categorical or rows.is_text(self.name)):
            return {self.name: rows.numbers(self.name)}
        codes, values = rows.levels(self.name)
        _check_size(len(codes), len(values))
        base = 0 if self.base is None else rows.position(self.name, values, self.base)
        return {
            f"{self.name}={rows.label(self.name, value)}": (codes == code).astype(float)
            for code, value in enumerate(values)
            if code != base or len(values) == 1
        }


def stacked(columns: Sequence[Floats], rows: int) -> Floats:
    """The intercept's ones, then the columns."""
    _check_size(rows, len(columns))
    return np.vstack([np.ones(rows), *columns]).T


def _check_size(rows: int, columns: int) -> None:
    if columns > MAX_REGRESSORS or rows * columns > MAX_REGRESSION_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} regressors is past the limit of {MAX_REGRESSORS:,} "
            f"regressors or {MAX_REGRESSION_CELLS:,} cells. Use fewer, or group the categories."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Regression(Result):
    """A fitted model. `coef` and `se` map each term to a number, which is NaN if it was omitted."""

    outcome: str
    terms: tuple[str, ...]
    notes: tuple[str, ...]
    steps: tuple[Move, ...]
    _problem: RegressionProblem = field(compare=False)
    _solution: Solution = field(compare=False)

    @property
    def coef(self) -> dict[str, float]:
        found = dict(zip(self._problem.names, self._solution.coef.tolist(), strict=True))
        return {term: found.get(term, nan) for term in self.terms}

    @property
    def se(self) -> dict[str, float]:
        return {row.term: row.se for row in self._coefficients}

    @property
    def table(self) -> pl.DataFrame:
        return pl.DataFrame(self._coefficients)

    @property
    def omitted(self) -> tuple[str, ...]:
        return tuple(term for term in self.terms if term not in self._problem.names)

    @property
    def rows(self) -> int:
        return len(self._problem.y)

    @property
    def converged(self) -> bool:
        return self._solution.converged

    @property
    def log_likelihood(self) -> float:
        """Of a logit or probit, with the weights scaled to add to the number of rows."""
        return self._solution.log_likelihood

    @property
    def r_squared(self) -> float:
        return self._solution.r_squared

    def test(self, *terms: str) -> WaldTest:
        """Wald's test that these terms or variables, by default all the slopes, are zero."""
        names, columns = self._problem.names, set[int]()
        for term in terms:
            found = [j for j, name in enumerate(names) if term in (name, name.partition("=")[0])]
            if not found:
                raise InputError(f"The model has no term {term!r}. It has {', '.join(names)}.")
            columns.update(found)
        return self._inference.wald(np.array(sorted(columns) or range(1, len(names)), dtype=int))

    @cached_property
    def _inference(self) -> Inference:
        return self._solution.infer()

    @cached_property
    def _coefficients(self) -> list[Coefficient]:
        names = self._problem.names
        return [
            self._inference.row(term, names.index(term))
            if term in names
            else Coefficient(term, *[nan] * 6)
            for term in self.terms
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("outcome", "rows", "coef", "se", "table", "r_squared", "log_likelihood")
        figures = {name: getattr(self, name) for name in (*names, "converged", "steps", "notes")}
        kind = {"model": self._problem.model, "errors": self._problem.errors}
        found: dict[str, Any] = to_jsonable(kind | figures | {"test": self.test()})
        return found

    def summary(self) -> str:
        log = [f"p = {move.p_value:.4f}  {move.action} {move.term}" for move in self.steps]
        ratio = "z" if self._inference.degrees_of_freedom == inf else "t"
        header = [self.outcome, "Coef.", "Std. err.", ratio, f"P>|{ratio}|", "95% low", "95% high"]
        table = text_table(header, [_cells(row) for row in self._coefficients])
        parts = ["\n".join(log), "\n".join(self._heading()), table, "\n".join(self._remarks())]
        return "\n\n".join(part for part in parts if part)

    def _heading(self) -> list[str]:
        problem = self._problem
        model = {"ols": "Linear", "quantile": f"Quantile {problem.tau:g}"}.get(problem.model)
        errors = f"{problem.draws:,}-draw bootstrap" if problem.model == "quantile" else None
        lines = [
            f"{model or problem.model.title()} regression on {self.rows:,} rows, "
            f"with {errors or problem.errors} standard errors"
        ]
        if problem.errors == "survey":
            strata, freedom = len(problem.design.occupied_strata), problem.design.degrees_of_freedom
            lines.append(
                f"Strata {strata:,}   Clusters {strata + freedom:,}   Design df {freedom:,}"
            )
        fit = [f"{_FIT.get(problem.model, 'Pseudo R1')} = {self.r_squared:.4f}"]
        if not isnan(self.log_likelihood):
            fit.append(f"Log likelihood = {self.log_likelihood:.6f}")
        return [*lines, "   ".join([*self._model_test(), *fit])]

    def _model_test(self) -> list[str]:
        """As in Stata: the likelihood ratio where errors are classical, and else Wald's test."""
        problem, test, prefix = self._problem, self.test(), ""
        if problem.errors == "classical" and not isnan(self.log_likelihood):
            gain = self.log_likelihood - null_log_likelihood(problem.y, problem.design.weight)
            test, prefix = self._inference.test(2 * gain, test.restrictions), "LR "
        if test.restrictions == 0 or isnan(test.statistic):
            return []
        return [f"{prefix}{test.name} = {test.statistic:.2f}", f"p = {test.p_value:.4f}"]

    def _remarks(self) -> list[str]:
        if len(self._problem.names) == 1 or not isnan(self.test().statistic):
            return list(self.notes)
        cause = "the clusters are too few, or a category lies in too few of them"
        return [*self.notes, f"The slopes cannot be tested jointly: {cause}."]


def _cells(row: Coefficient) -> list[str]:
    if isnan(row.coef):
        return [row.term, "(omitted)", *[""] * 5]
    shapes = (".7g", ".7g", ".2f", ".3f", ".7g", ".7g")
    figures = (row.coef, row.se, row.statistic, row.p_value, row.low, row.high)
    cells = ["." if isnan(x) else format(x, spec) for x, spec in zip(figures, shapes, strict=True)]
    return [row.term, *cells]
