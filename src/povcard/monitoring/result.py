"""The result of estimating poverty."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note
from povcard.monitoring.changes import RateChange
from povcard.monitoring.rates import PovertyRate, RoundEstimate
from povcard.monitoring.refresh import refresh_card
from povcard.monitoring.text import estimate_blocks
from povcard.rendering.results import Result, files_block, note_blocks
from povcard.rendering.terminal import Block

_HEADLINE = ("year", "rate", "low", "high", "sampling_low", "sampling_high", "basis")
_COUNTS = ("households", "checked", "unscored", "if_unscored_not_poor", "if_unscored_poor")


@dataclass(frozen=True, eq=False, repr=False)
class PovertyEstimate(Result):
    """Poverty rates from one or more rounds of a light survey. All rates are fractions.

    Attributes:
        card: The card that scored the households.
        rounds: The estimate of each round, from the earliest to the latest.
        all_changes: The rows of `changes`, as objects.
        messages: What a reader must know about the rates.
        files: The files that were written.
    """

    card: Card
    rounds: list[RoundEstimate]
    all_changes: list[RateChange]
    messages: list[Note]
    files: tuple[Path, ...] = ()

    @property
    def headline(self) -> PovertyRate:
        """The row of `rates` for everyone in the latest round, by the card's line and unit."""
        return self.rounds[-1].headline

    @property
    def rate(self) -> float:
        """The headline poverty rate."""
        return self.headline.rate

    @property
    def low(self) -> float:
        """The lower end of the headline's 95% interval, which allows for drift."""
        return self.headline.low

    @property
    def high(self) -> float:
        """The upper end of the headline's 95% interval."""
        return self.headline.high

    @property
    def rates(self) -> pl.DataFrame:
        """The rates and their errors, with a row for each round, line, unit and group."""
        return _frame([_flatten(rate) for each in self.rounds for rate in each.rates.values()])

    @property
    def changes(self) -> pl.DataFrame:
        """The changes between rounds, or since the card's survey, each with its verdict."""
        return _frame([_flatten(each) | {"verdict": each.verdict} for each in self.all_changes])

    @property
    def answers(self) -> pl.DataFrame:
        """Each answer's share, before and now. `moved` and `effect` describe its question."""
        return _frame(
            [
                {"year": each.sample.year, "group": shift.group, "column": shift.column}
                | {"answer": answer, "before": before, "now": now, "moved": shift.moved}
                | {"effect": shift.effects.get(self.card.lines[0])}
                for each in self.rounds
                for shift in each.shown_shifts
                for answer, before, now in zip(shift.answers, shift.before, shift.now, strict=True)
            ]
        )

    def refreshed_card(self) -> Card:
        """Return the card with its look-ups recalibrated on the latest round's check sample."""
        return refresh_card(self.rounds[-1])

    def report(self) -> str:
        """Return the text of report.html."""
        from povcard.monitoring.page import monitoring_page  # Matplotlib is slow to import

        return monitoring_page(self.card, self.rounds, self.all_changes, self.messages)

    def to_dict(self) -> dict[str, Any]:
        headline = _flatten(self.headline)
        figures = {name: headline[name] for name in ("line", "unit", *_HEADLINE, *_COUNTS)}
        figures |= {"card": self.card.fingerprint, "local": self.rounds[-1].local}
        tables = {"rates": self.rates, "changes": self.changes, "answers": self.answers}
        return dict(to_jsonable(figures | tables | {"notes": self.messages}))

    def blocks(self) -> Iterable[Block]:
        figures = estimate_blocks(self.rounds, self.all_changes)
        return [*figures, *note_blocks(self.messages), files_block(self.files)]


def _flatten(row: PovertyRate | RateChange) -> dict[str, Any]:
    figures = asdict(row)
    return dict(figures.pop("key") | figures)


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    return frame.with_columns(pl.col("^(by|group)$").cast(pl.String))
