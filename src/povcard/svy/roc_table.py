"""The ROC curve of a named variable, with its trade-off table and paired tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.io.cells import Scalar
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table
from povcard.stats import roc
from povcard.stats.arrays import Bools, Floats
from povcard.stats.design import Estimate
from povcard.svy.observations import Observations

MAX_PRINTED_CUTS = 25


@dataclass(frozen=True)
class Rival:
    """Another variable's area on the same rows, and the test of the first one's less this."""

    variable: str
    auc: Estimate
    test: roc.PairedTest


@dataclass(frozen=True, repr=False, eq=False)
class Roc(Result):
    """`table` has a row for each cut-off, which targets its value and all those above it there."""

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
    notes: tuple[str, ...]

    def summary(self) -> str:
        own = Estimate(self.auc, self.se, self.low, self.high)
        areas = [(self.variable, own), *((rival.variable, rival.auc) for rival in self.rivals)]
        parts = [
            f"ROC for {self.outcome} on {self.rows:,} rows, with {self.errors} standard errors",
            text_table(
                ["", "Area", "Std. err.", "95% low", "95% high"],
                [[name, *(f"{x:.4f}" for x in vars(area).values())] for name, area in areas],
            ),
            "\n".join(map(self._verdict, self.rivals)),
            self._trade_off(),
            "\n".join(self.notes),
        ]
        return "\n\n".join(part for part in parts if part)

    def _verdict(self, rival: Rival) -> str:
        gap, test = rival.test.difference, rival.test
        return (
            f"{self.variable} less {rival.variable}: {gap.value:.4f} ({gap.low:.4f} to "
            f"{gap.high:.4f}), statistic {test.statistic:.2f}, p = {test.p_value:.4f}"
        )

    def _trade_off(self) -> str:
        shown = self.table.gather_every(-(-self.table.height // MAX_PRINTED_CUTS))
        cells = [
            [cut if isinstance(cut, str) else f"{cut:.7g}", *(f"{x:.2%}" for x in shares)]
            for cut, *shares in shown.iter_rows()
        ]
        text = text_table(["Cut-off", "Sensitivity", "Specificity", "Correct", "Targeted"], cells)
        if shown.height < self.table.height:
            text += f"\n({shown.height} of {self.table.height:,} cut-offs; `.table` has them all)"
        return text


@dataclass(frozen=True, eq=False)
class Ranking:
    """A variable as risk. Categories have a label for each risk, from 0 up."""

    risk: Floats
    sign: int = 1
    labels: tuple[str, ...] = ()
    note: str = ""

    def trade_off(self, outcome: Bools, weight: Floats) -> pl.DataFrame:
        curve = roc.curve(self.risk, outcome, weight)
        cuts = curve.thresholds[1:]
        return pl.DataFrame(
            {
                "cutoff": [self.labels[int(c)] for c in cuts] if self.labels else self.sign * cuts,
                "sensitivity": curve.sensitivity[1:],
                "specificity": 1 - curve.false_positive_rate[1:],
                "correct": curve.share_correct[1:],
                "targeted": curve.share_targeted[1:],
            }
        )


def ranking(
    rows: Observations, name: str, outcome: Bools, sign: int, order: Sequence[Scalar] = ()
) -> Ranking:
    """Numbers as they are, categories in the given order, and other text by its outcome rate."""
    if not order and not rows.is_text(name):
        return Ranking(sign * rows.numbers(name), sign)
    codes, values = rows.levels(name)
    if order:
        rising, note = [rows.position(name, values, value) for value in order][::sign], ""
        if sorted(rising) != list(range(len(values))):
            raise InputError(f"`order` must list once each of {examples(values, 20)}.")
    else:
        weight = rows.design.weight
        rates = np.bincount(codes, weight * outcome) / np.bincount(codes, weight)
        rising = np.argsort(rates.round(12), kind="stable").tolist()
        note = f"{name!r} is text, so its values are ranked by their outcome rate."
    labels = tuple(rows.label(name, values[level]) for level in rising)
    return Ranking(np.argsort(rising)[codes].astype(float), 1, labels, note)
