"""The result of a refit."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from povcard.building.refit import text
from povcard.building.refit.changes import Changes
from povcard.building.refit.comparison import CoverageChange
from povcard.core.json_values import to_jsonable
from povcard.core.messages import tr
from povcard.evaluation.result import Evaluation
from povcard.evaluation.text import unit_name
from povcard.rendering.terminal import Section


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Refit(Evaluation):
    """A card with new points, and how it differs from the old. It has all that an `Evaluation` has.

    Attributes:
        card: The new card.
        comparison: The coverage of the `old` and the `new` card at an equal `share` targeted, and
            their `difference`. Each has a `value`, and an interval from `low` to `high`.
        changes: The `questions` that were dropped, added or merged, the `points` and the cut-offs
            before and after, and the households that change `sides`.
        held_out: What was fitted inside each fold, and whether this survey chose the questions.
        notes: Points that are out of order or rest on few households, and notes on the survey.
    """

    comparison: CoverageChange
    changes: Changes
    held_out: text.HeldOut

    @property
    def points(self) -> pl.DataFrame:
        """A row for each `answer`, with its points `before` and `after`, and its `households`."""
        names = dict.fromkeys(("group", "column", "question", "answer"), pl.String())
        figures = {"before": pl.List(pl.Float64), "after": pl.Float64(), "households": pl.Int64()}
        return pl.DataFrame(to_jsonable(self.changes.points), schema={**names, **figures})

    def _basis(self) -> str:
        return text.held_out_paragraph(self.held_out, self.headline)

    def _sections(self) -> list[Section]:
        unit = unit_name(self.headline.unit)
        compared = text.comparison_blocks(self.comparison, self.held_out, unit)
        if self.messages:
            compared.append(tr("Read the notes below before you adopt the new card."))
        is_edited = self.comparison.compared_with == "edited card"
        changed = text.change_blocks(self.changes, self.card, unit, is_edited)
        return [Section(tr("Against the old card"), compared), Section(tr("What changed"), changed)]

    def to_dict(self) -> dict[str, Any]:
        terms = text.comparison_terms(self.comparison, self.held_out)
        return {
            "comparison": to_jsonable(self.comparison) | {"statement": terms},
            "held_out": to_jsonable(self.held_out) | {"statement": self._basis()},
            "changes": to_jsonable(self.changes),
            **super().to_dict(),
        }
