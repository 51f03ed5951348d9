"""The account of a scoring run: how many were scored, and why the others were not."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from povcard.core.errors import counted, examples
from povcard.core.json_values import to_jsonable
from povcard.registry.cautions import Cautions
from povcard.registry.registry import Chunk, Registry
from povcard.rendering.results import Result
from povcard.survey.free_text import is_phrase

_EXAMPLES = 3


@dataclass
class Reason:
    problem: str
    households: int = 0
    rows: list[str] = field(default_factory=list)
    """Where the first few are."""
    values: list[str] = field(default_factory=list)
    """The first few distinct values at fault."""


class Tally:
    def __init__(self, registry: Registry, headers: dict[str, str] | None = None) -> None:
        self._registry = registry
        self._header_of = registry.binding.header_of | (headers or {})
        self._reasons: dict[str, Reason] = {}
        self.cautions = Cautions(registry)
        self.households = self.eligible = self.unscored = 0

    @property
    def reasons(self) -> list[Reason]:
        return sorted(self._reasons.values(), key=lambda each: (-each.households, each.problem))

    def add(self, chunk: Chunk) -> None:
        self.cautions.add(chunk.cells)
        problems = chunk.scored["problem"]
        self.households += len(problems)
        self.eligible += int(chunk.scored["eligible"].sum())
        self.unscored += problems.count()
        if problems.count():
            rows = problems.is_not_null().arg_true()
            found = pl.DataFrame({"problem": problems[rows], "row": rows})
            for (problem,), group in found.group_by("problem"):
                self._add_reason(str(problem), group["row"], chunk)

    def _add_reason(self, problem: str, rows: pl.Series, chunk: Chunk) -> None:
        reason = self._reasons.setdefault(problem, Reason(problem))
        reason.households += len(rows)
        places = rows.head(_EXAMPLES - len(reason.rows))
        reason.rows += [self._registry.source.row_name(chunk.start + row) for row in places]
        column, _, cause = problem.rpartition(": ")
        header = self._header_of.get(column)
        if header and cause != "blank" and len(reason.values) < _EXAMPLES:
            values = chunk.cells[header][rows].unique(maintain_order=True).head(_EXAMPLES)
            shown = [
                "(free text)" if is_phrase(value) else self._registry.shown(header, value)
                for value in values
            ]
            reason.values = list(dict.fromkeys(reason.values + shown))[:_EXAMPLES]


@dataclass(frozen=True, repr=False)
class Scores(Result):
    card: str
    households: int
    scored: int
    eligible: int | None
    """None where the card has no cut-off."""
    unscored: int
    reasons: list[Reason]
    notes: list[str]
    output: Path | None
    frame: pl.DataFrame | None
    """A row for each household, unless they were written to `output`."""

    def summary(self) -> str:
        lines = [f"Scored {self.scored:,} of {counted(self.households, 'household')}."]
        if self.eligible is None:
            lines.append("The card has no cut-off, so it says of no one that they are eligible.")
        elif self.scored:
            lines.append(
                f"Eligible: {self.eligible:,} ({self.eligible / self.scored:.1%} of them)."
            )
        lines += [*reason_lines(self.reasons), *self.notes]
        written = f" Wrote {self.output}." if self.output else ""
        return "\n".join([*lines, f"Card {self.card}.{written}"])

    def to_dict(self) -> dict[str, Any]:
        return {name: to_jsonable(value) for name, value in vars(self).items() if name != "frame"}


def reason_lines(reasons: list[Reason]) -> list[str]:
    total = f"{sum(reason.households for reason in reasons):,}"
    lines = [f"Unscored: {total}."]
    for reason in reasons:
        values = f", such as {examples(reason.values)}" if reason.values else ""
        more = ", ..." if reason.households > len(reason.rows) else ""
        count = f"{reason.households:,}".rjust(len(total))
        lines.append(f"  {count}  {reason.problem}{values} ({', '.join(reason.rows)}{more})")
    return lines
