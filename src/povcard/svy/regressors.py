"""Turn a regression's named variables into columns, and select among them stepwise."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from povcard.core.errors import InputError
from povcard.core.limits import MAX_REGRESSION_CELLS, MAX_REGRESSORS
from povcard.core.names import Names, as_names
from povcard.stats.arrays import Floats
from povcard.stats.regression import RegressionProblem, solve
from povcard.stats.stepwise import Direction, Move, select_stepwise
from povcard.svy.arguments import check_choice
from povcard.svy.observations import Observations

INTERCEPT = "intercept"
_FACTOR = re.compile(r"i(?:b(\d+)|b\((.+)\))?\.(.+)")


@dataclass(frozen=True)
class Regressor:
    """A variable in Stata's notation: `i.x` and `ib3.x` are categories, and so is `x` if text."""

    name: str
    categorical: bool = False
    base: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Regressor":
        factor = _FACTOR.fullmatch(text)
        return cls(factor[3], True, factor[1] or factor[2]) if factor else cls(text)

    def columns(self, rows: Observations) -> dict[str, Floats]:
        """Return the variable's numbers, or a 0/1 column for each category but the base."""
        if not (self.categorical or rows.is_text(self.name)):
            return {self.name: rows.numbers(self.name)}
        codes, values = rows.levels(self.name)
        _check_size(len(codes), len(values))
        base = 0 if self.base is None else rows.level_index(self.name, values, self.base)
        return {
            f"{self.name}={rows.level_name(self.name, value)}": (codes == code).astype(float)
            for code, value in enumerate(values)
            if code != base or len(values) == 1
        }


def design_matrix(columns: Sequence[Floats], rows: int) -> Floats:
    """Return the columns as a matrix, after a column of ones for the intercept."""
    _check_size(rows, len(columns))
    return np.vstack([np.ones(rows), *columns]).T


def select_terms(
    problem: RegressionProblem,
    groups: Sequence[Names],
    columns_of: dict[str, list[str]],
    locked: tuple[str, ...],
    direction: Direction,
    pr: float,
    pe: float,
) -> tuple[RegressionProblem, tuple[Move, ...]]:
    """Return the problem with only the columns that stepwise selection keeps, and its steps.

    The columns of a group that is a list move together, and all others move one by one.
    """
    check_choice("stepwise", direction, get_args(Direction))
    if not (0 < pr < 1 and 0 < pe < 1) or (direction == "both" and pe >= pr):
        raise InputError("svy.bad_stepwise_levels")
    for text in locked:
        check_choice("locked", text, list(columns_of))
    terms = {}
    for group in groups:
        members = [name for text in as_names(group) for name in columns_of[text]]
        for together in [[name] for name in members] if isinstance(group, str) else [members]:
            if found := np.flatnonzero(np.isin(problem.names, together)).tolist():
                terms[" ".join(problem.names[j] for j in found)] = np.array(found)
    is_locked = np.isin(problem.names, [name for text in locked for name in columns_of[text]])
    chosen = select_stepwise(
        lambda columns: solve(problem.with_columns(columns)).infer(),
        terms,
        direction,
        pr,
        pe,
        locked=[name for name, columns in terms.items() if is_locked[columns].any()],
    )
    kept = np.unique(np.concatenate([[0], *(terms[name] for name in chosen.kept)]))
    return problem.with_columns(kept), chosen.moves


def _check_size(rows: int, columns: int) -> None:
    if columns > MAX_REGRESSORS or rows * columns > MAX_REGRESSION_CELLS:
        limits = {"max_columns": MAX_REGRESSORS, "max_cells": MAX_REGRESSION_CELLS}
        raise InputError("svy.too_many_regressors", rows=rows, columns=columns, **limits)
