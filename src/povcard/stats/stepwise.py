"""Stepwise selection by Wald tests, for any model, with the rules of Stata's `stepwise`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from povcard.stats.arrays import Ints
from povcard.stats.inference import Inference, WaldTest

Direction = Literal["backward", "forward", "both"]
Fit = Callable[[Ints], Inference]  # the model on these columns, with coefficients in their order
Shortlist = Callable[[Ints, Mapping[str, Ints]], list[str]]  # the terms worth trying to add


@dataclass(frozen=True)
class Move:
    """A term added or dropped, with the three that came closest to moving instead."""

    action: Literal["add", "drop"]
    term: str
    p_value: float
    runners_up: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class StepwiseSelection:
    """The terms that a stepwise selection keeps, and the moves that it made."""

    kept: tuple[str, ...]
    moves: tuple[Move, ...]


def select_stepwise(
    fit: Fit,
    terms: Mapping[str, Ints],
    direction: Direction,
    pr: float,
    pe: float,
    locked: Collection[str] = (),
    shortlist: Shortlist | None = None,
) -> StepwiseSelection:
    """Drop the weakest term while its p >= `pr`; add the strongest while its p < `pe`.

    A term is a group of columns, tested jointly. Column 0, the intercept, always stays, and so do
    `locked` terms. "both" starts from the full model, and tries to add after each drop.
    """
    inside = {name for name in terms if direction != "forward" or name in locked}
    search = _StepwiseSearch(fit, terms, locked, shortlist, inside)
    seen: set[frozenset[str]] = set()
    while frozenset(inside) not in seen:  # ends when nothing moves, and also in a cycle
        seen.add(frozenset(inside))
        if direction != "forward":
            search.try_drop(pr)
        if direction != "backward":
            search.try_add(pe)
    return StepwiseSelection(tuple(name for name in terms if name in inside), tuple(search.moves))


@dataclass
class _StepwiseSearch:
    """The state of a stepwise selection."""

    fit: Fit
    terms: Mapping[str, Ints]
    locked: Collection[str]
    shortlist: Shortlist | None
    inside: set[str]
    moves: list[Move] = field(default_factory=list)

    def try_drop(self, pr: float) -> None:
        free = [name for name in self.terms if name in self.inside and name not in self.locked]
        tests = self._tests(self.inside, free)
        ranked = sorted(free, key=lambda name: tests[name].weakness, reverse=True)
        if ranked and not tests[ranked[0]].p_value < pr:
            self.inside.remove(ranked[0])
            self._log("drop", ranked, tests)

    def try_add(self, pe: float) -> None:
        outside = {name: columns for name, columns in self.terms.items() if name not in self.inside}
        tried = self.shortlist(self._columns(self.inside), outside) if self.shortlist else outside
        tests = {name: self._tests(self.inside | {name}, [name])[name] for name in tried}
        ranked = sorted(tests, key=lambda name: tests[name].weakness)
        if ranked and tests[ranked[0]].p_value < pe:
            self.inside.add(ranked[0])
            self._log("add", ranked, tests)

    def _columns(self, names: set[str]) -> Ints:
        return np.sort(np.concatenate([[0], *(self.terms[name] for name in names)]))

    def _tests(self, model: set[str], names: list[str]) -> dict[str, WaldTest]:
        columns = self._columns(model)
        fitted = self.fit(columns)
        return {name: fitted.wald(columns.searchsorted(self.terms[name])) for name in names}

    def _log(
        self, action: Literal["add", "drop"], ranked: list[str], tests: dict[str, WaldTest]
    ) -> None:
        runners_up = tuple((name, tests[name].p_value) for name in ranked[1:4])
        self.moves.append(Move(action, ranked[0], tests[ranked[0]].p_value, runners_up))
