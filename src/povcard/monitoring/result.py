"""The result of estimating poverty."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card
from povcard.core.json_values import to_jsonable
from povcard.io.writers.folders import REPORT, RESULTS
from povcard.io.writers.tables import csv_text
from povcard.monitoring.change import Change
from povcard.monitoring.rates import Assessed, Rate
from povcard.monitoring.refresh import refreshed
from povcard.monitoring.text import estimate_text
from povcard.rendering.results import Result

RATES = "rates.csv"
_HEADLINE = ("year", "rate", "low", "high", "sampling_low", "sampling_high", "basis")
_COUNTS = ("households", "checked", "unscored", "if_unscored_not_poor", "if_unscored_poor")


@dataclass(frozen=True, eq=False, repr=False)
class PovertyEstimate(Result):
    """`rate`, `low` and `high` are of the latest round, for the card's first line and its unit."""

    card: Card
    rounds: list[Assessed]
    all_changes: list[Change]
    notes: list[str]
    files: tuple[Path, ...] = ()

    @property
    def headline(self) -> Rate:
        return self.rounds[-1].rates[self.rounds[-1].headline_key]

    @property
    def rate(self) -> float:
        return self.headline.rate

    @property
    def low(self) -> float:
        return self.headline.low

    @property
    def high(self) -> float:
        return self.headline.high

    @property
    def rates(self) -> pl.DataFrame:
        """A row for each round, line, unit and group."""
        return _frame([_flat(rate) for each in self.rounds for rate in each.rates.values()])

    @property
    def changes(self) -> pl.DataFrame:
        return _frame([_flat(each) | {"verdict": each.verdict} for each in self.all_changes])

    @property
    def answers(self) -> pl.DataFrame:
        """Each answer's share, then and now. `moved` and `effect` are its question's."""
        return _frame(
            [
                {"year": each.round.year, "group": shift.group, "column": shift.column}
                | {"answer": answer, "before": before, "now": now, "moved": shift.moved}
                | {"effect": shift.effects.get(self.card.lines[0])}
                for each in self.rounds
                for shift in each.shown_shifts
                for answer, before, now in zip(shift.answers, shift.before, shift.now, strict=True)
            ]
        )

    def refreshed_card(self) -> Card:
        """The card with look-ups of the latest round's year, from its check sample."""
        return refreshed(self.rounds[-1])

    def report(self) -> str:
        """The text of report.html."""
        from povcard.monitoring.page import monitoring_page

        return monitoring_page(self.card, self.rounds, self.all_changes, self.notes)

    def texts(self) -> dict[str, str]:
        """The files of the output folder."""
        return {REPORT: self.report(), RESULTS: self.to_json(), RATES: csv_text(self.rates)}

    def to_dict(self) -> dict[str, Any]:
        head = _flat(self.headline)
        figures = {name: head[name] for name in ("line", "unit", *_HEADLINE, *_COUNTS)}
        figures |= {"card": self.card.fingerprint, "local": self.rounds[-1].local}
        tables = {"rates": self.rates, "changes": self.changes, "answers": self.answers}
        return dict(to_jsonable(figures | tables | {"notes": self.notes}))

    def summary(self) -> str:
        written = f"\n\nWrote {', '.join(map(str, self.files))}." if self.files else ""
        return estimate_text(self.rounds, self.all_changes, self.notes) + written


def _flat(row: Rate | Change) -> dict[str, Any]:
    figures = asdict(row)
    return dict(figures.pop("key") | figures)


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    return frame.with_columns(pl.col("^(by|group)$").cast(pl.String))
