"""The result of `povcard.roc`, with its trade-off table and paired tests."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import polars as pl

from povcard.core.formatting import format_number
from povcard.core.messages import Note, tr
from povcard.rendering.results import Result, note_blocks
from povcard.rendering.terminal import Block, TextTable
from povcard.stats.design import Estimate
from povcard.stats.roc import PairedTest

MAX_PRINTED_CUTOFFS = 25


@dataclass(frozen=True)
class Rival:
    """Another variable's area on the same rows, and the test of the first area minus this one."""

    variable: str
    auc: Estimate
    test: PairedTest


@dataclass(frozen=True, repr=False, eq=False)
class Roc(Result):
    """A ROC curve, and the area under it.

    Attributes:
        variable: The variable that ranks the rows.
        outcome: The outcome that it should find.
        auc: The area under the curve.
        se: The area's standard error.
        low: The lower end of its 95% interval.
        high: The upper end of that interval.
        errors: How errors were found: "DeLong" or "survey".
        rows: The number of rows used.
        table: Each `cutoff` with its `sensitivity`, `specificity`, and the shares `correct` and
            `targeted`. A cut-off targets its own value and those in the rows above it.
        rivals: The variables of `compare`, each with its `auc` and its paired `test`.
        messages: What was left out, and other cautions. `notes` has them as text.
    """

    variable: str
    outcome: str
    auc: float
    se: float
    low: float
    high: float
    errors: str
    rows: int
    table: pl.DataFrame
    rivals: tuple[Rival, ...]
    messages: tuple[Note, ...]

    @property
    def areas(self) -> pl.DataFrame:
        """Return each `variable`, rivals included, with its `auc`, `se`, `low` and `high`."""
        rows: list[tuple[object, ...]] = [(self.variable, self.auc, self.se, self.low, self.high)]
        rows += [(rival.variable, *astuple(rival.auc)) for rival in self.rivals]
        return pl.DataFrame(rows, ["variable", "auc", "se", "low", "high"], orient="row")

    def blocks(self) -> Iterator[Block]:
        values = {"outcome": self.outcome, "n": self.rows}
        if self.errors == "survey":
            yield tr("ROC for {outcome} on {n:,} rows, with survey standard errors", **values)
        else:
            yield tr("ROC for {outcome} on {n:,} rows, with DeLong standard errors", **values)
        header = ["", tr("Area"), tr("Std. err."), tr("95% low"), tr("95% high")]
        yield TextTable(header, _cells(self.areas, ".4f"))
        yield "\n".join(map(self._comparison, self.rivals))
        total = self.table.height
        shown = self.table.gather_every(-(-total // MAX_PRINTED_CUTOFFS))
        header = [tr("Cut-off"), tr("Sensitivity"), tr("Specificity"), tr("Correct")]
        yield TextTable([*header, tr("Targeted")], _cells(shown, ".2%"))
        if shown.height < total:
            yield tr(
                "({n} of {total:,} cut-offs; `.table` has them all)", n=len(shown), total=total
            )
        yield from note_blocks(self.messages)

    def _comparison(self, rival: Rival) -> str:
        gap, test = rival.test.difference, rival.test
        return tr(
            "{first} less {second}: {gap:.4f} ({low:.4f} to {high:.4f}), statistic {z:.2f}, "
            "p = {p:.4f}",
            first=self.variable,
            second=rival.variable,
            gap=gap.value,
            low=gap.low,
            high=gap.high,
            z=test.statistic,
            p=test.p_value,
        )


def _cells(table: pl.DataFrame, spec: str) -> list[list[str]]:
    """Format a table whose first column is a name or a cut-off, and whose others are figures."""
    return [
        [first if isinstance(first, str) else format_number(first, ".7g")]
        + [format_number(each, spec) for each in figures]
        for first, *figures in table.iter_rows()
    ]
