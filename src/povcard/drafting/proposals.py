"""What a draft is made of."""

from dataclasses import dataclass, field
from typing import Any

from povcard.core.names import Names
from povcard.survey.study import UNFILLED

GIVEN = "As you asked."
DOUBT = "check that "  # starts the part of an entry's reason that only the user can confirm


@dataclass(frozen=True)
class Options:
    """What the user has settled."""

    id: tuple[str, ...] = ()
    welfare: str | None = None
    poor: str | None = None
    lines: tuple[str | float, ...] = ()
    size: str | None = None
    weight: str | None = None
    strata: tuple[str, ...] = ()
    cluster: str | None = None
    year: int | None = None
    sheet: Names | None = None
    encoding: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Proposal:
    """The value of one key of the study, or None to leave the key out."""

    value: Any
    reason: str
    runners_up: tuple[str, ...] = ()
    check: str | None = None  # what only the user can confirm

    @property
    def is_unfilled(self) -> bool:
        return bool(self.value == UNFILLED)


@dataclass(frozen=True)
class Entry:
    """A line of `[indicators]`; a comment, if it is left out."""

    name: str
    file: str
    keys: dict[str, Any]
    reason: str
    used: bool = True


@dataclass(frozen=True)
class Implied:
    """What the choices imply, so that a wrong one shows at once."""

    sample: int
    households: float | None  # None without weights that add up to a population
    population: float | None
    mean_size: float | None
    rates: dict[str, float] = field(default_factory=dict)  # by line; of people, if there is a size
    household_rates: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class StudyDraft:
    survey: dict[str, Proposal]
    lines: dict[str, Proposal]
    entries: list[Entry]
    files: dict[str, str]  # what became of each
    warnings: list[str]
    implied: Implied | None = None

    def sections(self) -> dict[str, dict[str, Any]]:
        """As `Study` takes them, without what is still to be filled in."""
        survey, lines = (
            {key: e.value for key, e in part.items() if e.value is not None and not e.is_unfilled}
            for part in (self.survey, self.lines)
        )
        if not lines:
            survey.pop("welfare", None)
        if "welfare" not in survey and "poor" not in survey:
            lines = {}
        indicators = {each.name: each.keys for each in self.entries if each.used}
        return {"survey": survey, "lines": lines, "indicators": indicators}
