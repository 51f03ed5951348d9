"""The result of `povcard.explain`: one household's score, line by line."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from textwrap import shorten
from typing import Any

import polars as pl

from povcard.card.labels import number_label, score_label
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
    points: float | None
    total: float | None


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
        constant: The points that every household starts with, which each `total` includes.
        higher_is_poorer: Whether a higher score means poorer on this card.
        predicted: The household's predicted welfare, if the card predicts it.
        band: The name of the household's band, if the card has bands.
        cutoff: The card's cut-off, if it has one. It is in money if the card predicts welfare.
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
    score: float | None
    constant: float
    higher_is_poorer: bool
    predicted: float | None
    band: str | None
    cutoff: float | None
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
        is_whole = not any(isinstance(line.points, float) for line in self.lines)
        schema = texts | dict.fromkeys(
            ["points", "total"], pl.Int64() if is_whole else pl.Float64()
        )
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
        direction = tr("Higher is poorer.") if self.higher_is_poorer else tr("Lower is poorer.")
        head = [f"{tr('Household {id} ({place}), on card {card}.', **where)} {direction}"]
        if self.group:
            head.append(tr("Group, by {by}: {group}", by=self.grouped_by, group=self.group))
        yield Verbatim("\n".join(head))
        yield Verbatim("\n".join(self._point_lines()) if self.lines else "")
        chances = [
            tr("Chance of being under the line {line!r}: {chance:.1%}.", line=line, chance=chance)
            for line, chance in self.likelihoods.items()
            if chance is not None
        ]
        band = [tr("Band: {band}.", band=self.band)] if self.band else []
        yield "\n".join([self._decision_text(), *band, *chances])
        yield from self.messages

    def _point_lines(self) -> Iterator[str]:
        figures = [(_figure(line.points), _figure(line.total)) for line in self.lines]
        constant = score_label(self.constant)
        left = max(6, len(constant), *(len(points) for points, _ in figures))
        right = max(5, len(constant), *(len(total) for _, total in figures))
        yield f"{tr('Points'):>{left}}  {tr('Total'):>{right}}"
        if self.constant:
            yield f"{constant:>{left}}  {constant:>{right}}  {tr('Constant')}"
        for number, (line, (points, total)) in enumerate(zip(self.lines, figures, strict=True), 1):
            answer = shorten(line.answer or tr("no answer of the card's"), 200, placeholder=" ...")
            yield f"{points:>{left}}  {total:>{right}}  {number}. {line.question}"
            value = line.value + (f" -> {answer}" if answer != line.value else "")
            yield " " * (left + right + 7) + value

    def _decision_text(self) -> str:
        if cause := self.cause:
            if cause.reason in (ProblemReason.REJECTED, ProblemReason.REFUSED):
                return tr("Unscored ({why}).", why=cause.note)
            return tr("Unscored ({why}). Correct that answer and score again.", why=cause.note)
        if self.stop and self.eligible:
            return tr("{rule}\nThe interview stops here: eligible.", rule=self.stop)
        if self.stop:
            return tr("{rule}\nThe interview stops here: not eligible.", rule=self.stop)
        return self._score_text()

    def _score_text(self) -> str:
        result = tr("Score {score}", score=_figure(self.score))
        if self.predicted is not None:
            money = self._money(self.predicted)
            result = tr("{score}, which predicts a welfare of {money}", score=result, money=money)
        if self.cutoff is None:
            return tr("{result}. The card has no cut-off.", result=result)
        cutoff = score_label(self.cutoff) if self.predicted is None else number_label(self.cutoff)
        figures = {"result": result, "cutoff": cutoff}
        if self.higher_is_poorer and self.eligible:
            return tr("{result}, at or over the cut-off of {cutoff}: eligible.", **figures)
        if self.higher_is_poorer:
            return tr("{result}, under the cut-off of {cutoff}: not eligible.", **figures)
        if self.eligible:
            return tr("{result}, at or under the cut-off of {cutoff}: eligible.", **figures)
        return tr("{result}, over the cut-off of {cutoff}: not eligible.", **figures)

    def _money(self, amount: float) -> str:
        """Write an amount to two decimals, or to more if it would seem to be at the cut-off."""
        looks_equal = round(amount, 2) == self.cutoff and not self.eligible
        return number_label(amount) if looks_equal else f"{amount:,.2f}"


def _figure(points: float | None) -> str:
    return "-" if points is None else score_label(points)
