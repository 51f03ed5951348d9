"""Why a household is unscored, as the `problem` column and a summary say it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from povcard.core.messages import Note


class ProblemReason(Enum):
    """What is wrong with a cell: its fixed words in data outputs, and its message's code."""

    BLANK = "blank", "scoring.problem_blank"
    MISSING_CODE = "missing code", "scoring.problem_missing_code"
    UNKNOWN_ANSWER = "answer not on the card", "scoring.problem_unknown_answer"
    REJECTED = "rejected", "scoring.problem_rejected"
    REFUSED = "refused", "scoring.problem_refused"
    INVALID_SIZE = "not a household size", "scoring.problem_invalid_size"

    def __init__(self, words: str, code: str) -> None:
        self.words, self.code = words, code


@dataclass(frozen=True)
class Problem:
    """The column that leaves a household unscored, and the reason."""

    column: str
    reason: ProblemReason

    @property
    def text(self) -> str:
        """Return the value of the `problem` column, which exports share and is never translated."""
        return f"{self.column}: {self.reason.words}"

    @property
    def note(self) -> Note:
        """Return the problem as a message for a reader."""
        return Note(self.reason.code, column=self.column)


def problems_by_text(columns: Iterable[str]) -> dict[str, Problem]:
    """Return every problem that these columns can have, under its text."""
    problems = (Problem(column, reason) for column in columns for reason in ProblemReason)
    return {problem.text: problem for problem in problems}
