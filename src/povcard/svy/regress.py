"""`povcard.regress`: a regression on any table, with its survey design."""

from collections.abc import Sequence
from typing import get_args

from povcard.core.errors import InputError
from povcard.core.names import Names, as_names
from povcard.io.cells import Scalar
from povcard.io.sources import Data
from povcard.stats.regression import ModelName, RegressionProblem, VarianceKind, identify, solve
from povcard.stats.stepwise import Direction, Move
from povcard.svy.arguments import check_choice, check_names, select, warn
from povcard.svy.observations import Observations, Sampling, observe
from povcard.svy.regression import INTERCEPT, Regression, Regressor, stacked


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
) -> Regression:
    """Fit "ols", "logit", "probit" or "quantile" with an intercept: `.coef`, `.se` and `.table`.

    A variable is a column or an SQL expression; `i.x` makes categories of one, and `ib3.x` sets
    their base. Errors are classical or `robust`, or design-based if there is a weight, stratum
    or cluster; a quantile's come from `draws` bootstrap draws, made when first asked for.
    `stepwise` drops terms while p >= `pr` and adds them while p < `pe`; regressors in an inner
    list move together, and `locked` ones stay.
    """
    _check_model(model, tau, draws, seed)
    check_names(outcome=outcome, weight=weight, cluster=cluster, fpc=fpc, frequency=frequency)
    groups = [regressors] if isinstance(regressors, str) else list(regressors)
    parsed = {text: Regressor.parse(text) for group in groups for text in as_names(group)}
    variables = [outcome, *(each.name for each in parsed.values())]
    if outcome in variables[1:] or INTERCEPT in variables[1:]:
        raise InputError(f"A regressor may be neither the outcome nor named {INTERCEPT!r}.")
    sampling = Sampling(weight, as_names(strata), cluster, fpc, where, frequency)
    rows = observe(data, variables, sampling, numeric=variables)
    made = {text: each.columns(rows) for text, each in parsed.items()}
    columns = {name: column for each in made.values() for name, column in each.items()}
    binary = model in ("logit", "probit") or event is not None
    y = rows.events(outcome, event).astype(float) if binary else rows.numbers(outcome)
    x, names = stacked(list(columns.values()), len(y)), (INTERCEPT, *columns)
    problem = RegressionProblem(
        x, y, names, rows.design, model, _errors(rows, robust), tau or 0.5, draws, seed
    )
    problem, solution, notes = identify(problem)
    terms, steps = (*columns, INTERCEPT), tuple[Move, ...]()
    if stepwise:
        named = {text: list(each) for text, each in made.items()}
        problem, steps = select(problem, groups, named, as_names(locked), stepwise, pr, pe)
        terms, solution = (*problem.names[1:], INTERCEPT), solve(problem)
    warn([*rows.notes, *notes])
    return Regression(outcome, terms, (*rows.notes, *notes), steps, problem, solution)


def _errors(rows: Observations, robust: bool) -> VarianceKind:
    return "survey" if rows.is_survey else "robust" if robust else "classical"


def _check_model(model: str, tau: float | None, draws: int, seed: int) -> None:
    check_choice("model", model, get_args(ModelName))
    if tau is not None and (model != "quantile" or not 0 < tau < 1):
        raise InputError('`tau` lies between 0 and 1, and goes with model="quantile".')
    if not 2 <= draws <= 100_000 or seed < 0:
        raise InputError("`draws` lies between 2 and 100,000, and `seed` is not negative.")
