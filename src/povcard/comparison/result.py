"""The result of `povcard.compare`, and its text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card
from povcard.comparison.models import IN_SAMPLE
from povcard.comparison.tables import ComparisonTable, Difference, LineComparison, ModelScore
from povcard.core.formatting import format_number
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.evaluation.frames import stack_tables
from povcard.evaluation.text import unit_name
from povcard.rendering.pages import percent, points
from povcard.rendering.results import Result, files_block, note_blocks
from povcard.rendering.terminal import Block, TextTable


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Methods and cards compared by their coverage of the poor, at an equal share eligible.

    The plain figures are for the first poverty line, in the study's unit. The tables have every
    `line` and `unit`; x_se, x_low and x_high are the standard error and the 95% interval of x.

    Attributes:
        lines: All the figures, for each poverty line.
        validation: How clusters were held out: "folds", "split" or "none".
        draws: The number of bootstrap draws.
        notes: What a user should know, such as which methods were left out.
        files: The files written.
    """

    lines: list[LineComparison]
    validation: str
    draws: int
    files: tuple[Path, ...] = ()

    @property
    def _main(self) -> ComparisonTable:
        return self.lines[0].tables[0]

    @property
    def messages(self) -> tuple[Note, ...]:
        """The notes of all the lines, with their codes."""
        return tuple(note for line in self.lines for note in line.notes)

    @property
    def verdict(self) -> str:
        """The sentences that say whom the leader beats, and from whom it cannot be told apart."""
        return str(self._main.verdict)

    @property
    def leader(self) -> str:
        """The name of the method or card with the highest coverage. Its lead may be chance."""
        return self._main.leader

    @property
    def coverage(self) -> dict[str, float]:
        """Each model's coverage of the poor at the equal share, by name."""
        return {each.name: each.coverage.value for each in self._main.standings}

    @property
    def auc(self) -> dict[str, float]:
        """Each model's area under the ROC curve, by name."""
        return {each.name: each.roc_area for each in self._main.standings}

    @property
    def cards(self) -> dict[str, Card]:
        """The cards by name. A method's card is built on all the households."""
        return self.lines[0].cards

    @property
    def table(self) -> pl.DataFrame:
        """A row for each model: its `coverage` at the equal share, and at its own cut-off."""
        return self._frame(ModelScore, "standings")

    @property
    def differences(self) -> pl.DataFrame:
        """A row for each pair of models: the `first` one's coverage less the `second` one's."""
        return self._frame(Difference, "differences")

    @property
    def variants(self) -> pl.DataFrame:
        """A row for each variant of woe, if `vary` was set: its coverage less that of woe."""
        return self._frame(Difference, "variants")

    def _frame(self, row_class: type, field: str) -> pl.DataFrame:
        tables = {
            (line.line, t.unit): getattr(t, field) for line in self.lines for t in line.tables
        }
        return stack_tables(row_class, tables, "line", "unit")

    @property
    def basis(self) -> str:
        """The sentences that say on which households the models were tested."""
        roles = {each.role for each in self._main.standings}
        built = {
            "folds": tr(
                "All are judged on the same households, which each method's cards had not seen."
            ),
            "split": tr(
                "Each method's card is built on the same 70% of the survey, and judged on the rest."
            ),
            "none": tr(
                "These figures are not validated: each card is judged on the households that built "
                "it."
            ),
        }[self.validation]
        saved = tr(
            "A saved card is judged as it is: if some of these households built it, they flatter "
            "it."
        )
        in_sample = tr("An in-sample card has seen these households, which flatters it.")
        by_role = {"method": built, "ceiling": built, "saved card": saved, IN_SAMPLE: in_sample}
        return " ".join(dict.fromkeys(text for role, text in by_role.items() if role in roles))

    def report(self) -> str:
        """Return the text of report.html."""
        from povcard.comparison.page import comparison_page  # Matplotlib is slow to import

        return comparison_page(self.lines, self.basis, self.draws)

    def to_dict(self) -> dict[str, Any]:
        lines = [
            to_jsonable(replace(line, cards={}))
            | {"cards": {name: card.fingerprint for name, card in line.cards.items()}}
            for line in self.lines
        ]
        head = {"verdict": self.verdict, "validation": self.validation, "draws": self.draws}
        return {**head, "lines": lines}

    def blocks(self) -> Iterator[Block]:
        for line in self.lines:
            for table in line.tables:
                yield from _table_blocks(line.line, table)
        yield from (*note_blocks(self.messages), self.basis, files_block(self.files))


def _table_blocks(line: str, table: ComparisonTable) -> Iterator[Block]:
    title = tr(
        "Poor {unit} reached, line {line}, with {share:.1%} eligible",
        unit=unit_name(table.unit),
        line=line,
        share=table.share,
    )
    bounds = [tr("Low"), tr("High")]
    header = ["", tr("Asked"), tr("ROC area"), tr("Coverage"), *bounds, tr("At its own cut-off")]
    yield TextTable(header, [_model_cells(each) for each in table.standings], title)
    yield table.verdict
    if gaps := {each.first: each.difference for each in table.variants}:
        rows = [[name, *map(points, (gap.value, gap.low, gap.high))] for name, gap in gaps.items()]
        yield TextTable([tr("woe, but with"), tr("Points"), *bounds], rows)


def _model_cells(model: ModelScore) -> list[str]:
    roles = {"saved card": tr("saved card"), IN_SAMPLE: tr("in-sample"), "ceiling": tr("ceiling")}
    return [
        f"{model.name} ({roles[model.role]})" if model.role in roles else model.name,
        format_number(model.mean_asked, ".1f"),
        format_number(model.roc_area, ".3f"),
        *map(percent, (model.coverage.value, model.coverage.low, model.coverage.high)),
        tr(
            "{coverage:.1%} with {share:.1%} eligible",
            coverage=model.own_coverage.value,
            share=model.own_share.value,
        ),
    ]
