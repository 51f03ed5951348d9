"""`povcard.regress`: a regression on any table, with its survey design."""

import warnings
from collections.abc import Sequence
from typing import get_args

from povcard.core.errors import InputError
from povcard.core.limits import MAX_DRAWS
from povcard.core.names import Names, as_names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.io.cells import Scalar
from povcard.io.sources import Data
from povcard.stats.regression import (
    ModelName,
    RegressionProblem,
    VarianceKind,
    solve,
    solve_identified,
)
from povcard.stats.stepwise import Direction, Move
from povcard.survey.design import DesignColumns
from povcard.svy.arguments import check_choice, check_names
from povcard.svy.observations import read_observations
from povcard.svy.regression import Regression
from povcard.svy.regressors import INTERCEPT, Regressor, design_matrix, select_terms


@reports_progress
def regress(
    data: Data,
    outcome: str,
    regressors: str | Sequence[Names] = (),
    model: ModelName = "ols",
    *,
    weight: str | None = None,
    strata: Names | None = None,
    cluster: str | None = None,
    fpc: str | None = None,
    where: str | None = None,
    frequency: str | None = None,
    event: Scalar | None = None,
    robust: bool = False,
    tau: float | None = None,
    draws: int = 200,
    seed: int = 0,
    stepwise: Direction | None = None,
    pr: float = 0.1,
    pe: float = 0.05,
    locked: Names = (),
    progress: ProgressCallback | None = None,
) -> Regression:
    """Fit a linear, logit, probit or quantile regression, with an intercept.

    Each variable is a column or an SQL expression. Rows with a missing value or a weight of zero
    are left out, and terms that are constant or collinear are omitted. Both raise a warning.

    Args:
        data: A file's path, or a Polars or pandas frame.
        outcome: The dependent variable.
        regressors: The explanatory variables. `i.x` makes categories of `x`, and `ib3.x` or
            `ib(Tile).x` sets their base. Text is always categories. In stepwise selection, the
            regressors of an inner list move together.
        model: "ols", "logit", "probit" or "quantile".
        weight: The sampling weight. With any of the four design columns, errors are design-based.
        strata: The column, or columns, that give the stratum.
        cluster: The primary sampling unit. Its codes need be unique only within a stratum.
        fpc: A stratum's number of clusters in the population, or the share of them sampled.
        where: SQL for a subpopulation. The design keeps every cluster.
        frequency: A column of counts, where each row stands for that many.
        event: The value that counts as the outcome, if the outcome is not 0/1 or yes/no.
        robust: Whether errors are sandwich errors, where there is no design.
        tau: The quantile of a quantile regression. The default is the median.
        draws: The bootstrap draws for a quantile's errors, made when an error is first read.
        seed: The seed of that bootstrap.
        stepwise: "backward", "forward", or "both", which starts from the full model.
        pr: A term is dropped if the p-value of its Wald test is at least this.
        pe: A term is added if that p-value is under this.
        locked: The regressors that stepwise selection must keep.
        progress: A function that is told of progress, and cancels by returning False. With one,
            a quantile's bootstrap runs at once.

    Returns:
        The fitted model, with `coef`, `se` and `table`.

    Raises:
        InputError: A column is absent or has a bad value, or no row is left to use.

    Examples:
        >>> fit = povcard.regress(pl.DataFrame({"x": [0, 1, 2], "y": [1, 2, 6]}), "y", "x")
        >>> round(fit.coef["x"], 6)
        2.5
        >>> design = {"weight": "weight", "strata": "stratum", "cluster": "psu"}
        >>> fit = povcard.regress("demo/survey.dta", "spending < 1100", "rooms", "logit", **design)
        >>> fit.terms
        ('rooms', 'intercept')
    """
    _check_model(model, tau, draws, seed)
    check_names(outcome=outcome, weight=weight, cluster=cluster, fpc=fpc, frequency=frequency)
    groups = [regressors] if isinstance(regressors, str) else list(regressors)
    parsed = {text: Regressor.parse(text) for group in groups for text in as_names(group)}
    variables = [outcome, *(each.name for each in parsed.values())]
    if outcome in variables[1:] or INTERCEPT in variables[1:]:
        raise InputError("svy.reserved_regressor", name=INTERCEPT)
    design = DesignColumns(weight or None, as_names(strata), cluster, fpc)
    rows = read_observations(data, variables, variables, design, where, frequency)
    columns_of = {text: each.columns(rows) for text, each in parsed.items()}
    columns = {name: column for each in columns_of.values() for name, column in each.items()}
    binary = model in ("logit", "probit") or event is not None
    y = rows.events(outcome, event).astype(float) if binary else rows.numbers(outcome)
    x, names = design_matrix(list(columns.values()), len(y)), (INTERCEPT, *columns)
    errors: VarianceKind = "survey" if rows.is_survey else "robust" if robust else "classical"
    problem, solution, notes = solve_identified(
        RegressionProblem(x, y, names, rows.design, model, errors, tau or 0.5, draws, seed)
    )
    terms, steps = (*columns, INTERCEPT), tuple[Move, ...]()
    if stepwise:
        names_of = {text: list(each) for text, each in columns_of.items()}
        problem, steps = select_terms(problem, groups, names_of, as_names(locked), stepwise, pr, pe)
        terms, solution = (*problem.names[1:], INTERCEPT), solve(problem)
    result = Regression(outcome, terms, (*rows.notes, *notes), steps, problem, solution)
    if progress:
        result.test()  # This runs any bootstrap while the callback can still hear it.
    for note in result.messages:  # A script that reads only the figures must still hear these.
        warnings.warn(str(note), stacklevel=3)
    return result


def _check_model(model: str, tau: float | None, draws: int, seed: int) -> None:
    check_choice("model", model, get_args(ModelName))
    if tau is not None and (model != "quantile" or not 0 < tau < 1):
        raise InputError("svy.bad_tau")
    if not 2 <= draws <= MAX_DRAWS or seed < 0:
        raise InputError("svy.bad_draws", limit=MAX_DRAWS)
