"""The input and the output of a method. Methods see arrays, never files or wording."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from povcard.core.messages import Note
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design

MAX_ANSWERS = 7
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Candidate:
    """An indicator coded as levels, which are the finest answers that a card may print for it.

    A number's levels lie between round cuts, so any merger of neighbours prints well. Gaps are
    already filled. A blank that is a printed answer has the extra code `levels`: it is never
    merged, stands outside the order, and counts toward the limit on answers.
    """

    column: str
    kind: Literal["number", "ordered", "choice", "yes_no"]
    codes: Ints
    levels: int
    has_blank: bool = False
    fixed: bool = False  # The study gives `cuts` or `groups`, so each level is one answer.
    direction: int = 0  # +1: points never fall as the level rises; -1: never rise; 0: free
    always: bool = False
    cost: float = 1.0  # 0: known without asking, so no limit on questions or answers applies
    values: tuple[Floats, Ints] | None = None  # a number's distinct values, and each household's
    labels: tuple[str, ...] = ()  # by level, for a method's own tables

    @property
    def numbers(self) -> Floats | None:
        """Each household's own number, or None if the indicator is not a number."""
        return None if self.values is None else self.values[0].take(self.values[1])

    @property
    def ordered(self) -> bool:
        return self.kind != "choice"

    @property
    def width(self) -> int:
        """The number of codes."""
        return self.levels + self.has_blank


@dataclass(frozen=True, eq=False)
class Sample:
    """The households that one card, or one group's card, is fitted to."""

    candidates: tuple[Candidate, ...]
    poor: Bools
    log_ratio: Floats | None  # ln(welfare / line), floored; None with a ready 0/1 outcome
    design: Design  # its weights are in the card's unit, with a mean of one
    target: float  # the share to be eligible
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def weight(self) -> Floats:
        return self.design.weight

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute a stage of a method once, since a report fits several lengths to each sample."""
        if key not in self._cache:
            self._cache[key] = compute()
        result: Result = self._cache[key]
        return result


@dataclass(frozen=True, eq=False)
class Term:
    """A fitted question: the answer that each code falls in, and each answer's whole points."""

    candidate: Candidate
    answer_of: Ints  # by code; an ordered candidate's answers are runs of levels, numbered upward
    points: Ints  # by answer; lower is poorer


@dataclass(frozen=True, eq=False)
class UnitTerm:
    """A number that earns whole points for each `step` above `low`, held within its range."""

    candidate: Candidate
    low: float
    high: float
    step: float
    points: int  # for each step; negative where more is poorer
    base: int  # at `low`
    blank_points: int | None = None


@dataclass(frozen=True)
class SelectionStep:
    """One step in the selection of questions, as the report shows it."""

    action: Literal["add", "drop", "swap", "regroup", "keep"]
    column: str
    value: float  # of the draft's criterion
    runners_up: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, eq=False)
class Draft:
    """A method's questions and points, before they have wording, look-ups and a cut-off."""

    terms: tuple[Term | UnitTerm, ...]
    criterion: Note  # what `SelectionStep.value` measures
    steps: tuple[SelectionStep, ...] = ()
    notes: tuple[Note, ...] = ()
    predicted: Floats | None = None  # the unrounded model by household; higher is richer
    details: dict[str, Any] = field(default_factory=dict)  # plain figures for the report
