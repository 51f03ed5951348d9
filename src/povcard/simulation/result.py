"""The result of a simulation."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from povcard.core.json_values import to_jsonable
from povcard.core.language import use_language
from povcard.methods.steps.step_scale import StepScale
from povcard.rendering.results import Result, files_block, note_blocks
from povcard.rendering.terminal import Block
from povcard.simulation.effects import SchemeEffect
from povcard.simulation.figures import SimulationFigures
from povcard.simulation.text import simulation_blocks

# The names of schemes are data in JSON and in frames, so there they are always in English.
_in_english = use_language("en")


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(SimulationFigures, Result):
    """What each budget does to poverty, under each way of sharing it out.

    Attributes:
        fingerprint: The card's fingerprint.
        by: The column of the card's groups, if it has any.
        scale: The direction of the card's scores, and what they predict.
        line: The name of the poverty line.
        poverty_unit: Whether poverty is that of people or of households.
        basis: How the transfers were kept from seeing the households that they pay.
        folds: The number of folds.
        terms: The settings of the programme, such as its costs.
        people: The number of people whom the survey stands for.
        households: The number of their households.
        total_gap: The money that would lift everyone to the line.
        before: The `headcount`, `gap` and `squared_gap` before any transfer.
        budgets: The outcome of each budget, from the smallest to the greatest.
        curves: The poverty that each scheme leaves on a grid of budgets.
        messages: What a reader must know about the figures.
        files: The files that were written.
    """

    files: tuple[Path, ...] = ()

    @property
    def headline(self) -> SchemeEffect:
        """The row of `table` for the card's optimal transfers with the greatest budget."""
        return self.budgets[-1].schemes[0]

    @property
    @_in_english
    def table(self) -> pl.DataFrame:
        """The effects on poverty and the costs, with a row for each budget and scheme."""
        rows = [
            {"budget": outcome.budget, **{k: v for k, v in vars(each).items() if k != "rule"}}
            | {"scheme": str(each.scheme), "behind_optimal": each.behind_optimal.value}
            | {"behind_low": each.behind_optimal.low, "behind_high": each.behind_optimal.high}
            for outcome in self.budgets
            for each in outcome.schemes
        ]
        return pl.DataFrame(rows, schema_overrides={"share_to_poor": pl.Float64})

    @property
    def schedule(self) -> pl.DataFrame:
        """The card's transfers by range of scores or predicted welfare, optimal and flat."""
        rows = [
            {"budget": each.budget, "plan": plan, "unit": self.terms.unit, **vars(row)}
            for each in self.budgets
            for plan, schedule in (("optimal", each.optimal_schedule), ("flat", each.flat_schedule))
            for row in schedule
        ]
        ends = pl.Int64 if StepScale(self.scale).is_points else pl.Float64
        types = {
            "group": pl.String,
            "poverty_rate": pl.Float64,
            "score_from": ends,
            "score_to": ends,
        }
        return pl.DataFrame(rows, schema_overrides=types)

    @property
    @_in_english
    def transfers(self) -> pl.DataFrame:
        """The transfers by area, by size of household and by grant, for each budget."""
        rows = [
            (outcome.budget, str(each.scheme), str(recipients), transfer)
            for outcome in self.budgets
            for each in outcome.schemes
            for recipients, transfer in each.rule.items()
        ]
        schema = {"budget": float, "scheme": str, "recipients": str, "transfer": float}
        return pl.DataFrame(rows, schema, orient="row")

    def report(self) -> str:
        """Return the text of report.html."""
        from povcard.simulation.page import simulation_page  # Matplotlib is slow to import

        return simulation_page(self)

    def to_dict(self) -> dict[str, Any]:
        figures = _in_english(super().to_dict)()
        del figures["files"], figures["scale"]
        return figures | {"notes": to_jsonable(self.messages)}

    def blocks(self) -> Iterable[Block]:
        return [*simulation_blocks(self), *note_blocks(self.messages), files_block(self.files)]
