"""Checks of the arguments that `roc` and `regress` share."""

import warnings
from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np

from povcard.core.errors import InputError, examples
from povcard.core.names import Names, as_names
from povcard.stats.regression import RegressionProblem, solve
from povcard.stats.stepwise import Direction, Move, select_stepwise


def select(
    problem: RegressionProblem,
    groups: Sequence[Names],
    columns_of: dict[str, list[str]],
    locked: tuple[str, ...],
    direction: Direction,
    pr: float,
    pe: float,
) -> tuple[RegressionProblem, tuple[Move, ...]]:
    check_choice("stepwise", direction, get_args(Direction))
    if not (0 < pr < 1 and 0 < pe < 1) or (direction == "both" and pe >= pr):
        raise InputError('`pr` and `pe` lie between 0 and 1, and "both" needs `pe` under `pr`.')
    for text in locked:
        check_choice("locked", text, list(columns_of))
    terms = {}
    for group in groups:
        members = [name for text in as_names(group) for name in columns_of[text]]
        for together in [[name] for name in members] if isinstance(group, str) else [members]:
            if found := np.flatnonzero(np.isin(problem.names, together)).tolist():
                terms[" ".join(problem.names[j] for j in found)] = np.array(found)
    held = np.isin(problem.names, [name for text in locked for name in columns_of[text]])
    chosen = select_stepwise(
        lambda columns: solve(problem.with_columns(columns)).infer(),
        terms,
        direction,
        pr,
        pe,
        locked=[name for name, columns in terms.items() if held[columns].any()],
    )
    kept = np.unique(np.concatenate([[0], *(terms[name] for name in chosen.kept)]))
    return problem.with_columns(kept), chosen.moves


def check_names(**given: object) -> None:
    for option, value in given.items():
        if not isinstance(value, str | None):
            raise InputError(
                f"`{option}` is one column's name, or SQL, in quotes: not a {type(value).__name__}."
            )


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"`{name}` must be one of {examples(choices, 20)}, not {value!r}.")


def warn(notes: Iterable[str]) -> None:
    """A script that reads only the figures must still hear what was left out."""
    for note in notes:
        warnings.warn(note, stacklevel=3)
