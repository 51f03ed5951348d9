"""Coefficients with their covariance: Wald tests, and the rows of a coefficient table."""

from dataclasses import dataclass
from math import inf, nan

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Design, Estimate
from povcard.stats.linear import independent_columns, invert_symmetric, solve_symmetric


@dataclass(frozen=True)
class WaldTest:
    """A chi-squared test if `denominator` is infinite, and otherwise an F test."""

    statistic: float
    restrictions: int
    denominator: float
    p_value: float

    @property
    def name(self) -> str:
        if self.denominator == inf:
            return f"chi2({self.restrictions})"
        return f"F({self.restrictions}, {self.denominator:.0f})"

    @property
    def weakness(self) -> tuple[float, float]:
        """A sort key: p, then the statistic if p underflows. An untestable one comes last."""
        return (1.0, 0.0) if np.isnan(self.p_value) else (self.p_value, -self.statistic)


@dataclass(frozen=True)
class Coefficient:
    """One row of a table of coefficients, with its 95% interval."""

    term: str
    coef: float
    se: float
    statistic: float
    p_value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Inference:
    """Estimated coefficients with their covariance, from which tests and intervals follow."""

    coef: Floats
    covariance: Floats
    degrees_of_freedom: float = inf  # infinite: normal and chi-squared tests
    survey: bool = False  # whether F is adjusted, as Stata's svy commands do

    def wald(self, columns: Ints) -> WaldTest:
        """Test that these coefficients are all zero. The result is NaN if they are untestable."""
        if len(columns) == 1:
            variance = self.covariance[columns[0], columns[0]]
            return self.test(self.coef[columns[0]] ** 2 / variance if variance > 0 else nan, 1)
        coef, block = self.coef[columns], self.covariance[np.ix_(columns, columns)]
        testable = len(columns) > 0 and independent_columns(block).all()
        size = float(coef @ solve_symmetric(block, coef)) if testable else nan
        return self.test(size, len(columns))

    def test(self, chi_squared: float, restrictions: int) -> WaldTest:
        """Turn a Wald statistic into a chi-squared or an F test, as the freedom requires."""
        freedom, statistic = self.degrees_of_freedom, float(chi_squared)
        if freedom == inf:
            return WaldTest(statistic, restrictions, inf, float(chdtrc(restrictions, statistic)))
        denominator = freedom - restrictions + 1 if self.survey else freedom
        if denominator < 1 or restrictions == 0:
            return WaldTest(nan, restrictions, max(denominator, 0), nan)
        statistic *= denominator / (freedom * restrictions)
        p_value = float(fdtrc(restrictions, denominator, statistic))
        return WaldTest(statistic, restrictions, denominator, p_value)

    def row(self, term: str, column: int) -> Coefficient:
        """Tabulate one coefficient."""
        coef, se = float(self.coef[column]), max(float(self.covariance[column, column]), 0) ** 0.5
        statistic = coef / se if se > 0 else nan
        p_value = float(2 * stdtr(self.degrees_of_freedom, -abs(statistic)))
        interval = Estimate.around(coef, se, self.degrees_of_freedom)
        return Coefficient(term, coef, se, statistic, p_value, interval.low, interval.high)

    def transformed(self, matrix: Floats) -> "Inference":
        """Return the inference on `matrix @ coef`."""
        covariance = matrix @ self.covariance @ matrix.T
        return Inference(matrix @ self.coef, covariance, self.degrees_of_freedom, self.survey)


def sandwich(information: Floats, x: Floats, residuals: Floats, design: Design) -> Floats:
    """Return the linearised covariance of a fit whose row scores are weight * residual * x."""
    if not design.has_variance:
        return np.full(information.shape, nan)
    bread = invert_symmetric(information)
    scores = np.multiply(x, (design.weight * residuals)[:, None], order="F")
    return bread @ design.covariance(scores) @ bread
