"""One household's score, line by line, for an appeal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill, shorten
from typing import Any

import polars as pl

from povcard.card.card import GroupCard
from povcard.card.labels import answer_label, per_unit_label, question_label
from povcard.card.question import Question
from povcard.core.errors import InputError, examples
from povcard.expressions.to_polars import step_column
from povcard.expressions.tree import NamedNode
from povcard.io.ids import code_text
from povcard.registry.registry import Registry
from povcard.rendering.card_text import stop_text
from povcard.rendering.results import Result
from povcard.scoring.rules import answer_rule, likelihood_columns, sheet_prefix
from povcard.scoring.scorer import evaluate

_MAX_MATCHES = 50
NOT_A_SELECTION = (
    "This is the card's result, not a selection. Only the list from povcard select decides who is "
    "selected: a quota or a budget can leave out a household that is eligible here, or take in one "
    "that is not."
)


@dataclass(frozen=True)
class Line:
    question: str
    column: str
    value: str
    """What the file holds."""
    answer: str | None
    """The card's answer for that value; None where it has none."""
    points: int | None
    total: int | None


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    id: str
    place: str
    card: str
    group: str | None
    grouped_by: str | None
    lines: list[Line]
    stop: str | None
    """The rule that ended the interview early."""
    score: int | None
    cutoff: int | None
    eligible: bool | None
    likelihoods: dict[str, float | None]
    problem: str | None
    note: str = NOT_A_SELECTION

    def summary(self) -> str:
        text = [f"Household {self.id} ({self.place}), on card {self.card}. Lower is poorer."]
        text += [f"Group, by {self.grouped_by}: {self.group}"] if self.group else []
        text += ["", "Points  Total"] if self.lines else []
        for number, line in enumerate(self.lines, 1):
            points, total = ("-" if each is None else each for each in (line.points, line.total))
            answer = shorten(line.answer or "no answer of the card's", 200, placeholder=" ...")
            text += [
                f"{points:>6}  {total:>5}  {number}. {line.question}",
                f"{'':18}{line.value}" + (f" -> {answer}" if answer != line.value else ""),
            ]
        chances = [
            f"Chance of being under the line {line!r}: {chance:.1%}."
            for line, chance in self.likelihoods.items()
            if chance is not None
        ]
        return "\n".join([*text, "", self._verdict(), *chances, "", fill(self.note, 96)])

    def _verdict(self) -> str:
        if self.problem:
            remedy = (
                ""
                if self.problem.endswith(": rejected")
                else " Correct that answer and score again."
            )
            return f"Unscored ({self.problem}).{remedy}"
        decision = "eligible" if self.eligible else "not eligible"
        if self.stop:
            return f"{self.stop}\nThe interview stops here: {decision}."
        if self.cutoff is None:
            return f"Score {self.score}. The card has no cut-off."
        side = "at or under" if self.eligible else "over"
        return f"Score {self.score}, {side} the cut-off of {self.cutoff}: {decision}."


def explanation(
    registry: Registry, household: Sequence[object], language: str | None
) -> Explanation:
    card = registry.card
    if language is not None and language not in card.languages:
        offered = examples(card.languages) or "one wording only"
        raise InputError(f"The card has no language {language!r}. It has {offered}.")
    row, cells = _find(registry, household)
    result = registry.scored(row, cells).scored.row(0, named=True)
    reading = _Reading(registry, cells, language)
    groups = card.group_question
    index = reading.step("group") if groups else 0
    sheet = None if index is None else card.sheets[index]
    lines = list(reading.lines(sheet, sheet_prefix(card, index))) if sheet else []
    stopped = sheet and result["score"] is None and not result["problem"]
    stop = sheet.questions[len(lines) - 1].stop if sheet and stopped else None
    chances = zip(card.lines, likelihood_columns(card.lines), strict=False)
    return Explanation(
        id=", ".join(map(str, household)),
        place=f"{registry.source.name}, {registry.source.row_name(row)}",
        card=card.fingerprint,
        group=reading.answer(groups) or reading.value(groups) if groups else None,
        grouped_by=question_label(groups, language) if groups else None,
        lines=lines,
        stop=stop_text(stop) if stop else None,
        score=result["score"],
        cutoff=sheet.cutoff if sheet else None,
        eligible=result["eligible"],
        likelihoods={line: result[column] for line, column in chances},
        problem=result["problem"],
    )


def _find(registry: Registry, household: Sequence[object]) -> tuple[int, pl.DataFrame]:
    """The household's position in the file, and its cells."""
    names, source = registry.require_ids("an explanation"), registry.source
    if len(household) != len(names):
        raise InputError(f"The id has the columns {examples(names)}. Give a value for each.")
    wanted = code_text(pl.Series([str(part) for part in household]))
    found: list[tuple[int, pl.DataFrame]] = []
    for start, cells in registry.read():
        same = [
            code_text(ids) == part for ids, part in zip(registry.ids(cells), wanted, strict=True)
        ]
        rows = pl.select(pl.all_horizontal(same)).to_series().arg_true()
        found += [(start + row, cells[[row]]) for row in rows.head(_MAX_MATCHES)]
    # A rejected submission counts only if no other has taken its place.
    found = [each for each in found if registry.rejected(each[1]) is None] or found[-1:]
    sought = f"{', '.join(names)} = {examples(wanted)}"
    if not found:
        raise InputError(f"{source.name} has no household with {sought}.")
    if len(found) > 1:
        places = ", ".join(source.row_name(row) for row, _ in found[:5])
        raise InputError(f"{source.name} has {sought} more than once ({places}). Keep one.")
    return found[0]


class _Reading:
    """What the scorer made of one household's cells."""

    def __init__(self, registry: Registry, cells: pl.DataFrame, language: str | None) -> None:
        self._registry, self._cells, self._language = registry, cells, language
        self._steps = registry.scorer.steps(registry.binding.answers(cells))

    def step(self, name: str) -> Any:
        return self._steps[step_column(name)].item()

    def lines(self, sheet: GroupCard, prefix: str) -> Iterator[Line]:
        """All the questions, so that every fault shows at once; or those up to a stop."""
        total: int | None = 0
        for number, question in enumerate(sheet.questions, 1):
            points = self.step(f"{prefix}points_{number}")
            total = None if total is None or points is None else total + points
            label = question_label(question, self._language)
            answer = None if points is None else self.answer(question)
            yield Line(label, question.column, self.value(question), answer, points, total)
            if question.stop and self.step(f"{prefix}stop_{number}"):
                return

    def value(self, question: Question) -> str:
        header = self._registry.binding.header_of.get(question.column)
        if header is None or question.column in self._registry.binding.derived:
            derived = self._registry.shown("", self._steps[question.column].item())
            return f"{derived}, from {question.expression}"
        if self._registry.binding.is_from_form(question.column):
            return self._registry.shown(header, self._steps[question.column].item())
        return self._registry.shown(header, self._cells[header].item())

    def answer(self, question: Question) -> str | None:
        if question.answers:
            index = evaluate(
                NamedNode("answer", "whole", answer_rule(question)), self._steps
            ).item()
            if index is not None:
                return answer_label(question, question.answers[index], self._language)
        return per_unit_label(question.per_unit) if question.per_unit else None
