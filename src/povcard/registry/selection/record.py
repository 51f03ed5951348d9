"""The record of a selection: enough to audit it, and to repeat it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from povcard.core.errors import counted
from povcard.core.json_values import to_jsonable
from povcard.registry.selection.rule import Rule
from povcard.registry.tally import Reason, reason_lines
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table

_AREAS_SHOWN = 40


@dataclass(frozen=True)
class AreaRecord:
    area: str | None
    places: int
    """In the rule's unit, as is `filled`. The other counts are of households."""
    filled: int = 0
    scored: int = 0
    selected: int = 0
    tied: int = 0
    drawn: int = 0
    last_ticket: str | None = None
    last_likelihood: float | None = None
    last_score: int | None = None


@dataclass(frozen=True, repr=False)
class Selection(Result):
    version: str
    card: str
    input: str
    input_sha256: str
    options: dict[str, Any]
    rule: Rule
    seed: int
    households: int
    selected: int
    people: int | None
    """In the selected households, where the rule counts people."""
    cost: float | None
    unscored: int
    reasons: list[Reason]
    areas: list[AreaRecord]
    notes: list[str]
    outputs: dict[str, Path]
    output_sha256: str | None
    frame: pl.DataFrame | None
    """The selected households, unless they were written to a file; and so for the unscored."""
    unscored_frame: pl.DataFrame | None

    def summary(self) -> str:
        people = "" if self.people is None else f", with {self.people:,} people"
        cost = "" if self.cost is None else f", at a cost of {self.cost:,.15g}"
        scored = counted(self.households - self.unscored, "scored household")
        lines = [
            f"Rule: {self.rule.text()}.",
            f"Selected {self.selected:,} of {scored}{people}{cost}.",
            *self._margin_lines(),
            *reason_lines(self.reasons),
            *self.notes,
            *self._area_lines(),
        ]
        written = f" Wrote {', '.join(map(str, self.outputs.values()))}." if self.outputs else ""
        return "\n".join([*lines, f"Card {self.card}.{written}"])

    def to_dict(self) -> dict[str, Any]:
        return {
            name: to_jsonable(value) for name, value in vars(self).items() if "frame" not in name
        }

    def _margin_lines(self) -> list[str]:
        lines, first = [], self.areas[0]
        last = [] if first.last_score is None else [f"a score of {first.last_score}"]
        if first.last_likelihood is not None:
            last.append(f"a likelihood of {first.last_likelihood:.1%}")
        if last and not self.rule.by:
            lines.append(f"The last selected have {' and '.join(last)}.")
        if tied := sum(area.tied for area in self.areas):
            drawn = sum(area.drawn for area in self.areas)
            lines.append(
                f"A lottery (seed {self.seed}) drew {drawn:,} of {tied:,} tied households."
            )
        if spare := sum(area.places - area.filled for area in self.areas):
            lines.append(
                f"{counted(spare, 'place')} left over: no household remained, or the next in line "
                "was too large."
            )
        return lines

    def _area_lines(self) -> list[str]:
        if not self.rule.by:
            return []
        header = [self.rule.by, "Scored", "Selected", "By lottery", "Places", "Filled"]
        rows = [
            [(each.area or "")[:40]]
            + [f"{n:,}" for n in (each.scored, each.selected, each.drawn, each.places, each.filled)]
            for each in self.areas[:_AREAS_SHOWN]
        ]
        hidden = len(self.areas) - len(rows)
        more = [f"The audit record has {counted(hidden, 'more area')}."] if hidden else []
        return ["", text_table(header, rows), *more, ""]
