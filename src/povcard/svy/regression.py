"""The result of `povcard.regress`, and its table as Stata users know it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf, isnan, nan
from typing import Any

import numpy as np
import polars as pl

from povcard.core.errors import InputError
from povcard.core.formatting import format_number
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.rendering.results import Result, note_blocks
from povcard.rendering.terminal import Block, TextTable
from povcard.stats.inference import Coefficient, Inference, WaldTest
from povcard.stats.regression import RegressionProblem, Solution, null_log_likelihood
from povcard.stats.stepwise import Move


@dataclass(frozen=True, repr=False, eq=False)
class Regression(Result):
    """A fitted regression.

    Attributes:
        outcome: The dependent variable.
        terms: The names of the terms, with "intercept" last. A category is named as in "roof=3".
        messages: What was left out, and other cautions. `notes` has them as text.
        steps: The steps of stepwise selection, each with its `action`, `term` and `p_value`.
    """

    outcome: str
    terms: tuple[str, ...]
    messages: tuple[Note, ...]
    steps: tuple[Move, ...]
    _problem: RegressionProblem
    _solution: Solution

    @property
    def coef(self) -> dict[str, float]:
        """Return each term's coefficient, which is NaN if the term was omitted."""
        found = dict(zip(self._problem.names, self._solution.coef.tolist(), strict=True))
        return {term: found.get(term, nan) for term in self.terms}

    @property
    def se(self) -> dict[str, float]:
        """Return each term's standard error, which is NaN if the term was omitted."""
        return {row.term: row.se for row in self._coefficients}

    @property
    def table(self) -> pl.DataFrame:
        """Return each `term` with its `coef`, `se`, `statistic`, `p_value`, `low` and `high`."""
        return pl.DataFrame(self._coefficients)

    @property
    def omitted(self) -> tuple[str, ...]:
        """Return the terms that were constant or collinear, or predicted some rows perfectly."""
        return tuple(term for term in self.terms if term not in self._problem.names)

    @property
    def rows(self) -> int:
        """Return the number of rows used."""
        return len(self._problem.y)

    @property
    def converged(self) -> bool:
        """Return whether the fit converged."""
        return self._solution.converged

    @property
    def log_likelihood(self) -> float:
        """Return a logit's or probit's log likelihood, with the weights scaled to a mean of one."""
        return self._solution.log_likelihood

    @property
    def r_squared(self) -> float:
        """Return R-squared, or its counterpart for a logit, a probit or a quantile."""
        return self._solution.r_squared

    def test(self, *terms: str) -> WaldTest:
        """Test by Wald's method that some coefficients are all zero.

        Args:
            *terms: Terms, or variables that stand for all their categories. By default, all slopes.

        Returns:
            The test, with its `statistic` and `p_value`.
        """
        names, columns = self._problem.names, set[int]()
        for term in terms:
            found = [j for j, name in enumerate(names) if term in (name, name.partition("=")[0])]
            if not found:
                raise InputError("svy.no_such_term", term=term, terms=names)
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
        figures = {name: getattr(self, name) for name in (*names, "converged", "steps")}
        kind = {"model": self._problem.model, "errors": self._problem.errors}
        found: dict[str, Any] = to_jsonable(
            kind | figures | {"notes": self.messages, "test": self.test()}
        )
        return found

    def blocks(self) -> Iterator[Block]:
        yield "\n".join(map(_step_text, self.steps))
        yield "\n".join(self._heading())
        ratio = "z" if self._inference.degrees_of_freedom == inf else "t"
        header = [self.outcome, tr("Coef."), tr("Std. err."), ratio, f"P>|{ratio}|"]
        header += [tr("95% low"), tr("95% high")]
        yield TextTable(header, [_cells(row) for row in self._coefficients])
        yield from note_blocks(self.messages)
        if len(self._problem.names) > 1 and isnan(self.test().statistic):
            yield from note_blocks([Note("svy.no_joint_test")])

    def _heading(self) -> Iterator[str]:
        problem, r_squared = self._problem, self.r_squared
        pseudo = tr("Pseudo R-squared = {x:.4f}", x=r_squared)
        model, fit = {
            "ols": (tr("Linear regression"), tr("R-squared = {x:.4f}", x=r_squared)),
            "logit": (tr("Logit regression"), pseudo),
            "probit": (tr("Probit regression"), pseudo),
            "quantile": (
                tr("Quantile {tau:g} regression", tau=problem.tau),
                tr("Pseudo R1 = {x:.4f}", x=r_squared),
            ),
        }[problem.model]
        errors = {
            "classical": tr("classical standard errors"),
            "robust": tr("robust standard errors"),
            "survey": tr("survey standard errors"),
        }[problem.errors]
        if problem.model == "quantile":
            errors = tr("{draws:,}-draw bootstrap standard errors", draws=problem.draws)
        yield tr("{model} on {n:,} rows, with {errors}", model=model, n=self.rows, errors=errors)
        if problem.errors == "survey":
            h, df = len(problem.design.occupied_strata), problem.design.degrees_of_freedom
            yield tr("Strata {h:,}   Clusters {n:,}   Design df {df:,}", h=h, n=h + df, df=df)
        figures = [*self._model_test(), fit]
        if not isnan(self.log_likelihood):
            figures.append(tr("Log likelihood = {x:.6f}", x=self.log_likelihood))
        yield "   ".join(figures)

    def _model_test(self) -> list[str]:
        """Describe the test of all slopes, which is by likelihood ratio where Stata's is."""
        problem, test = self._problem, self.test()
        name = test.name
        if problem.errors == "classical" and not isnan(self.log_likelihood):
            gain = self.log_likelihood - null_log_likelihood(problem.y, problem.design.weight)
            test = self._inference.test(2 * gain, test.restrictions)
            name = tr("LR {test}", test=test.name)
        if test.restrictions == 0 or isnan(test.statistic):
            return []
        return [tr("{name} = {x:.2f}   p = {p:.4f}", name=name, x=test.statistic, p=test.p_value)]


def _step_text(move: Move) -> str:
    if move.action == "add":
        return tr("p = {p:.4f}  add {term}", p=move.p_value, term=move.term)
    return tr("p = {p:.4f}  drop {term}", p=move.p_value, term=move.term)


def _cells(row: Coefficient) -> list[str]:
    if isnan(row.coef):
        return [row.term, tr("(omitted)"), *[""] * 5]
    formats = (".7g", ".7g", ".2f", ".3f", ".7g", ".7g")
    figures = (row.coef, row.se, row.statistic, row.p_value, row.low, row.high)
    pairs = zip(figures, formats, strict=True)
    return [row.term, *("." if isnan(x) else format_number(x, spec) for x, spec in pairs)]
