"""The result of `povcard.explain`: one household's score, line by line."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from textwrap import shorten
from typing import Any

import polars as pl

from povcard.core.messages import Note, tr
from povcard.rendering.results import Result
from povcard.rendering.terminal import Block, Verbatim
from povcard.scoring.problems import Problem, ProblemReason


@dataclass(frozen=True)
class ExplanationLine:
    """One question, with the household's answer and points."""

    question: str
    column: str
    value: str  # what the file holds
    answer: str | None  # the card's answer for that value, if it has one
    points: int | None
    total: int | None


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """How one household got its score, for an appeal.

    Attributes:
        id: The household's id.
        place: The file and the row in which it was found.
        card: The card's fingerprint.
        group: The household's group, on a card with groups.
        grouped_by: The question that decides the group.
        lines: Each question's `value` in the file, `answer` on the card, `points` and running
            `total`. `frame` has the same as a table.
        stop: The stop rule that ended the interview early, if one did.
        score: The total, or None if the household is unscored or its interview stopped early.
        cutoff: The highest eligible score, if the card has one.
        eligible: Whether the card finds the household eligible, or None if it does not decide.
        likelihoods: The chance of being under each poverty line.
        cause: The `column` and `reason` that leave the household unscored, if it is.
    """

    id: str
    place: str
    card: str
    group: str | None
    grouped_by: str | None
    lines: list[ExplanationLine]
    stop: str | None
    score: int | None
    cutoff: int | None
    eligible: bool | None
    likelihoods: dict[str, float | None]
    cause: Problem | None

    @property
    def likelihood(self) -> float | None:
        """Return the chance of being under the card's first poverty line."""
        return next(iter(self.likelihoods.values()), None)

    @property
    def problem(self) -> str | None:
        """Return why the household is unscored, as the `problem` column has it."""
        return self.cause.text if self.cause else None

    @property
    def frame(self) -> pl.DataFrame:
        """Return a row for each of the `lines`."""
        texts = dict.fromkeys(["question", "column", "value", "answer"], pl.String())
        schema = texts | {"points": pl.Int64(), "total": pl.Int64()}
        return pl.DataFrame(list(map(astuple, self.lines)), schema, orient="row")

    @property
    def messages(self) -> list[Note]:
        """Return the reminder that being eligible is not being selected."""
        return [Note("registry.not_a_selection")]

    @property
    def note(self) -> str:
        """Return that reminder as text."""
        return str(self.messages[0])

    def to_dict(self) -> dict[str, Any]:
        """Return the figures that the command prints under `--json`."""
        figures = {name: value for name, value in super().to_dict().items() if name != "cause"}
        return figures | {"problem": self.problem, "note": self.note}

    def blocks(self) -> Iterator[Block]:
        """Yield the household, its points question by question, and the decision."""
        where = {"id": self.id, "place": self.place, "card": self.card}
        head = [tr("Household {id} ({place}), on card {card}. Lower is poorer.", **where)]
        if self.group:
            head.append(tr("Group, by {by}: {group}", by=self.grouped_by, group=self.group))
        yield Verbatim("\n".join(head))
        yield Verbatim("\n".join(self._point_lines()) if self.lines else "")
        chances = [
            tr("Chance of being under the line {line!r}: {chance:.1%}.", line=line, chance=chance)
            for line, chance in self.likelihoods.items()
            if chance is not None
        ]
        yield "\n".join([self._decision_text(), *chances])
        yield from self.messages

    def _point_lines(self) -> Iterator[str]:
        yield f"{tr('Points'):>6}  {tr('Total'):>5}"
        for number, line in enumerate(self.lines, 1):
            points, total = ("-" if each is None else each for each in (line.points, line.total))
            answer = shorten(line.answer or tr("no answer of the card's"), 200, placeholder=" ...")
            yield f"{points:>6}  {total:>5}  {number}. {line.question}"
            yield f"{'':18}{line.value}" + (f" -> {answer}" if answer != line.value else "")

    def _decision_text(self) -> str:
        if cause := self.cause:
            if cause.reason is ProblemReason.REJECTED:
                return tr("Unscored ({why}).", why=cause.note)
            return tr("Unscored ({why}). Correct that answer and score again.", why=cause.note)
        if self.stop and self.eligible:
            return tr("{rule}\nThe interview stops here: eligible.", rule=self.stop)
        if self.stop:
            return tr("{rule}\nThe interview stops here: not eligible.", rule=self.stop)
        if self.cutoff is None:
            return tr("Score {score}. The card has no cut-off.", score=self.score)
        figures = {"score": self.score, "cutoff": self.cutoff}
        if self.eligible:
            return tr("Score {score}, at or under the cut-off of {cutoff}: eligible.", **figures)
        return tr("Score {score}, over the cut-off of {cutoff}: not eligible.", **figures)
