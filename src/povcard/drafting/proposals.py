"""The parts of a draft: what the user settled, what is proposed, and what that implies."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from povcard.core.messages import Note
from povcard.io.options import ReadingOptions
from povcard.survey.study import UNFILLED

GIVEN = Note("drafting.given")
FILE_KEYS = ("file", "members")  # The keys of [survey] whose values are files.


@dataclass(frozen=True)
class UserChoices:
    """The arguments of `init` that settle what would otherwise be proposed."""

    id: tuple[str, ...]
    welfare: str | None
    poor: str | None
    lines: tuple[str | float, ...]
    size: str | None
    weight: str | None
    strata: tuple[str, ...]
    cluster: str | None
    year: int | None
    reading: ReadingOptions


@dataclass(frozen=True)
class Proposal:
    """The value proposed for a key of `[survey]` or `[lines]`. Its fields are keys of the JSON."""

    value: Any  # None leaves the key out, and UNFILLED leaves it to the user.
    reason: Note | None
    runners_up: tuple[str, ...] = ()
    check: Note | None = None  # What only the user can confirm.

    @property
    def is_unfilled(self) -> bool:
        return bool(self.value == UNFILLED)


@dataclass(frozen=True)
class IndicatorProposal:
    """A line of `[indicators]`, which is written as a comment if it is not included."""

    name: str
    file: str
    settings: dict[str, Any]  # The keys of its table in the study, such as `kind`.
    reason: Note
    included: bool = True
    check: Note | None = None  # What only the user can confirm.
    kind_is_guess: bool = False

    def left_out(self, reason: Note) -> "IndicatorProposal":
        return replace(self, reason=reason, included=False)


@dataclass(frozen=True)
class ImpliedFigures:
    """The totals and poverty rates that a draft implies. Its fields are keys of the JSON."""

    sample: int
    households: float | None  # None if no weights add up to a population.
    population: float | None
    mean_size: float | None
    rates: dict[str, float]  # By line. These are shares of people if the size is known.
    household_rates: dict[str, float]


@dataclass(frozen=True)
class StudyDraft:
    """Everything that is proposed for a study, before it is put into words."""

    survey: dict[str, Proposal]
    lines: dict[str, Proposal]
    indicators: list[IndicatorProposal]
    files: dict[str, Note]  # How each file was used.
    reading_notes: list[Note]  # The rows and sheets that the readers passed over.
    warnings: list[Note]

    @property
    def proposals(self) -> list[Proposal]:
        return [*self.survey.values(), *self.lines.values()]

    @property
    def survey_choices(self) -> dict[str, Proposal]:
        """Return the proposals for `[survey]`, except those that list the files."""
        return {key: each for key, each in self.survey.items() if key not in FILE_KEYS}

    @property
    def checks(self) -> list[Note]:
        """Return the warnings, and then what the user must confirm about each proposal."""
        return [*self.warnings, *(each.check for each in self.proposals if each.check)]

    def sections(self) -> dict[str, dict[str, Any]]:
        """Return the arguments of `Study`, without what is still to be filled in."""
        survey, lines = (
            {key: p.value for key, p in section.items() if p.value not in (None, UNFILLED)}
            for section in (self.survey, self.lines)
        )
        # A study takes welfare and lines only together.
        if not lines:
            survey.pop("welfare", None)
        if "welfare" not in survey and "poor" not in survey:
            lines = {}
        indicators = {each.name: each.settings for each in self.indicators if each.included}
        return {"survey": survey, "lines": lines, "indicators": indicators}


def join_clauses(*clauses: Note | None) -> Note:
    """Make one note of several clauses, with semicolons between them. None is skipped."""
    return reduce(lambda a, b: Note("drafting.clauses", first=a, second=b), filter(None, clauses))


def join_sentences(*sentences: Note | None) -> Note:
    """Make one note of several sentences. None is skipped."""
    return Note("drafting.sentences", sentences=list(filter(None, sentences)))
