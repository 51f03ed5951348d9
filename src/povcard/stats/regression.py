"""Fit a regression as Stata does: omit redundant terms and perfect predictions, and infer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import nan
from typing import Literal

import numpy as np

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.stats.fits import BinaryFit, Link, OlsFit, fit_binary, fit_ols
from povcard.stats.inference import Inference, sandwich
from povcard.stats.linear import independent_columns, invert_symmetric, weighted_gram
from povcard.stats.quantile import fit_quantile
from povcard.stats.resampling import bootstrap_blocks

ModelName = Literal["ols", "logit", "probit", "quantile"]
VarianceKind = Literal["classical", "robust", "survey"]


@dataclass(frozen=True, eq=False)
class RegressionProblem:
    """A regression to fit. Column 0 of `x` is the intercept. Weights are positive with mean one."""

    x: Floats
    y: Floats
    names: tuple[str, ...]
    design: Design
    model: ModelName
    errors: VarianceKind
    tau: float = 0.5
    draws: int = 200
    seed: int = 0

    def with_columns(self, columns: Ints) -> "RegressionProblem":
        return replace(self, x=self.x[:, columns], names=tuple(self.names[j] for j in columns))

    def with_rows(self, rows: Bools) -> "RegressionProblem":
        weight = self.design.weight[rows] / self.design.weight[rows].mean()
        design = self.design.take(rows) if self.errors == "survey" else Design.of(weight)
        return replace(self, x=self.x[rows], y=self.y[rows], design=design.with_weight(weight))


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted regression, whose standard errors are computed on demand."""

    coef: Floats
    infer: Callable[[], Inference]  # deferred, because a bootstrap costs hundreds of fits
    r_squared: float  # McFadden's for logit and probit; Koenker and Machado's for a quantile
    log_likelihood: float = nan
    converged: bool = True
    perfect: Bools | None = None


def solve_identified(problem: RegressionProblem) -> tuple[RegressionProblem, Solution, list[Note]]:
    """Fit the part of the problem that has a finite, unique solution, and note what was omitted."""
    problem, collinear = _without_redundant(problem)
    notes = [
        Note("stats.collinear", term=name, others=examples(others))
        if others
        else Note("stats.constant", term=name)
        for name, others in collinear
    ]
    solution = solve(problem)
    while solution.perfect is not None:
        if solution.perfect.all():
            raise _complete_separation(problem)
        problem, collinear = _without_redundant(problem.with_rows(~solution.perfect))
        predictors = dict.fromkeys(each for name, others in collinear for each in (*others, name))
        terms, omitted = examples(predictors, 12), examples((name for name, _ in collinear), 12)
        count = int(solution.perfect.sum())
        notes.append(Note("stats.separation", terms=terms, count=count, omitted=omitted))
        solution = solve(problem)
    if not solution.converged:
        notes.append(Note("stats.not_converged"))
    return problem, solution, notes


def _without_redundant(
    problem: RegressionProblem,
) -> tuple[RegressionProblem, list[tuple[str, list[str]]]]:
    """Drop collinear columns, and list each one with the columns that explain it."""
    x = problem.x - problem.x[0]  # a constant column becomes exactly zero
    gram = weighted_gram(x - x.mean(axis=0), problem.design.weight)
    kept = np.flatnonzero(independent_columns(gram))
    collinear = []
    for column in np.setdiff1d(np.arange(1, len(gram)), kept):
        loadings = invert_symmetric(gram[np.ix_(kept, kept)]) @ gram[kept, column]
        used = loadings**2 * gram.diagonal()[kept] > 1e-10 * gram[column, column]
        collinear.append((problem.names[column], [problem.names[j] for j in kept[used]]))
    return (problem.with_columns(np.concatenate([[0], kept])) if collinear else problem), collinear


def _complete_separation(problem: RegressionProblem) -> InputError:
    ones, zeros = problem.x[problem.y == 1], problem.x[problem.y == 0]
    alone = (ones.min(axis=0) > zeros.max(axis=0)) | (ones.max(axis=0) < zeros.min(axis=0))
    names = examples(problem.names[j] for j in np.flatnonzero(alone))
    code = "stats.complete_separation" if names else "stats.complete_joint_separation"
    return InputError(code, count=len(problem.y), terms=names or examples(problem.names[1:], 12))


def solve(problem: RegressionProblem) -> Solution:
    """Fit independent columns, in an orthonormal basis so that their units cannot cost digits."""
    if problem.model == "quantile":
        return _quantile(problem)
    centre = np.concatenate([[0], problem.x[:, 1:].mean(axis=0)])
    centred = problem.x - centre
    back = np.linalg.inv(np.linalg.cholesky(weighted_gram(centred, problem.design.weight))).T
    basis = replace(problem, x=centred @ back)
    back[0] -= centre @ back
    found = _ols(basis) if problem.model == "ols" else _binary(basis, problem.model)
    return replace(found, coef=back @ found.coef, infer=partial(_transformed, found, back))


def _transformed(solution: Solution, matrix: Floats) -> Inference:
    return solution.infer().transformed(matrix)


def _ols(problem: RegressionProblem) -> Solution:
    x, y, design = problem.x, problem.y, problem.design
    fit = fit_ols(x, y, design.weight)
    total = float(design.weight @ (y - np.average(y, weights=design.weight)) ** 2)
    r_squared = 1 - fit.residual_sum_of_squares / (total or nan)
    return Solution(fit.coef, partial(_ols_inference, problem, fit), r_squared)


def _ols_inference(problem: RegressionProblem, fit: OlsFit) -> Inference:
    x, design = problem.x, problem.design
    freedom = len(x) - x.shape[1]
    if problem.errors == "classical":
        variance = fit.residual_sum_of_squares / (freedom or nan)
        return Inference(fit.coef, variance * invert_symmetric(fit.information), freedom)
    covariance = sandwich(fit.information, x, fit.residuals, design)
    if problem.errors == "robust":
        return Inference(fit.coef, covariance * (len(x) - 1) / (freedom or nan), freedom)
    return Inference(fit.coef, covariance, design.degrees_of_freedom, survey=True)


def _binary(problem: RegressionProblem, link: Link) -> Solution:
    x, y, design = problem.x, problem.y, problem.design
    fit = fit_binary(x, y, design.weight, link)
    if fit.converged:  # once more, for the information at the very maximum
        fit = fit_binary(x, y, design.weight, link, start=fit.coef)
    infer = partial(_binary_inference, problem, fit)
    r_squared = 1 - fit.log_likelihood / null_log_likelihood(y, design.weight)
    perfect = fit.perfect if fit.separated else None
    return Solution(fit.coef, infer, r_squared, fit.log_likelihood, fit.converged, perfect)


def _binary_inference(problem: RegressionProblem, fit: BinaryFit) -> Inference:
    if problem.errors == "classical":
        return Inference(fit.coef, invert_symmetric(fit.information))
    covariance = sandwich(fit.information, problem.x, fit.residuals, problem.design)
    if problem.errors == "robust":
        return Inference(fit.coef, covariance)
    return Inference(fit.coef, covariance, problem.design.degrees_of_freedom, survey=True)


def null_log_likelihood(y: Floats | Bools, weight: Floats) -> float:
    """Return the log likelihood of a logit or probit with only an intercept."""
    rate = np.average(y, weights=weight)
    return float(weight.sum() * (rate * np.log(rate) + (1 - rate) * np.log1p(-rate)))


def _quantile(problem: RegressionProblem) -> Solution:
    x, y, design = problem.x, problem.y, problem.design
    fit = fit_quantile(x, y, design.weight, problem.tau)
    null = fit_quantile(x[:, :1], y, design.weight, problem.tau)
    infer = partial(_quantile_inference, problem, fit.coef)
    return Solution(fit.coef, infer, 1 - fit.loss / (null.loss or nan), converged=fit.converged)


def _quantile_inference(problem: RegressionProblem, coef: Floats) -> Inference:
    survey = problem.errors == "survey"
    freedom = problem.design.degrees_of_freedom if survey else len(problem.y) - len(coef)
    return Inference(coef, _bootstrap_covariance(problem), freedom, survey)


def _bootstrap_covariance(problem: RegressionProblem) -> Floats:
    """Bootstrap the covariance, or return NaN if most draws miss a whole category."""
    design, size = _renumber_by_content(problem), problem.x.shape[1]
    draws = (
        draw for block in bootstrap_blocks(design, problem.draws, problem.seed) for draw in block
    )
    weights = (design.weight * draw[design.cluster] for draw in draws)
    fits = (
        fit_quantile(problem.x, problem.y, weight, problem.tau)
        for weight in track(weights, Note("stats.bootstrap"), problem.draws)
        if weight.any()
    )
    coefs = [fit.coef for fit in fits if fit.identified.all()]
    if len(coefs) < max(problem.draws / 4, 2) or not design.has_variance:
        return np.full((size, size), nan)
    return np.cov(coefs, rowvar=False).reshape(size, size)


def _renumber_by_content(problem: RegressionProblem) -> Design:
    """Renumber clusters of one row by their content, so that the order of rows changes no draw."""
    design = problem.design
    if np.bincount(design.cluster).max() > 1:
        return design
    content = np.zeros((3, design.clusters))
    mixed = problem.x @ np.sqrt(np.arange(2.0, problem.x.shape[1] + 2))
    content[:, design.cluster] = design.weight, mixed.astype(np.float32), problem.y
    order = np.lexsort([*content, design.cluster_stratum])
    renumbered = np.argsort(order)[design.cluster]
    return replace(design, cluster=renumbered, cluster_stratum=design.cluster_stratum[order])
