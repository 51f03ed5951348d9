"""The result of `povcard.score`, and what it shares with that of `povcard.select`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from povcard.core.formatting import format_number
from povcard.core.json_values import json_key, to_jsonable
from povcard.core.messages import Note, tr
from povcard.registry.tally import ProblemCount
from povcard.rendering.results import Result, files_block, note_blocks
from povcard.rendering.terminal import Block, TextTable, Verbatim

_TEXTS = pl.List(pl.String)
_SCHEMA = {"problem": pl.String(), "households": pl.Int64(), "rows": _TEXTS, "values": _TEXTS}


class RegistryResult(Result):
    """A result that accounts for a registry's unscored households."""

    unscored: int
    reasons: list[ProblemCount]

    @property
    def reasons_frame(self) -> pl.DataFrame:
        """Return a row for each problem, with its count and examples of its rows and values."""
        return pl.DataFrame(self.to_dict()["reasons"], _SCHEMA)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures that the command prints under `--json`, without the households."""
        reasons = [{name: getattr(each, name) for name in _SCHEMA} for each in self.reasons]
        return {
            json_key(name): to_jsonable(value)
            for name, value in (vars(self) | {"reasons": reasons}).items()
            if name not in ("frame", "unscored_frame")
        }

    def _unscored_block(self) -> Block:
        counts = [format_number(each.households) for each in self.reasons]
        width = max(map(len, counts), default=0)
        lines = [f"  {n:>{width}}  {e.note}" for n, e in zip(counts, self.reasons, strict=True)]
        return Verbatim("\n".join([tr("Unscored: {count:,}.", count=self.unscored), *lines]))


@dataclass(frozen=True, repr=False)
class Scores(RegistryResult):
    """The scores of a registry's households, and an account of those that have none.

    Attributes:
        card: The card's fingerprint.
        households: The number of rows read.
        scored: The number of households that have a result.
        eligible: The number that are eligible, or None if the card has no cut-off.
        unscored: The number that have no result.
        reasons: Why they have none: each `problem`, with its number of `households` and examples
            of its `rows` and `values`. `reasons_frame` has the same as a table.
        messages: What was taken on trust. `notes` has the same as text.
        output: The file written, if any.
        frame: A row for each household, or None if the rows were written to `output`.
        bands: The number of households in each of the card's bands, if it has any.
    """

    card: str
    households: int
    scored: int
    eligible: int | None
    unscored: int
    reasons: list[ProblemCount]
    messages: list[Note]
    output: Path | None
    frame: pl.DataFrame | None
    bands: dict[str, int]

    @property
    def eligible_share(self) -> float | None:
        """Return the share of scored households that are eligible, or None if there is none."""
        return self.eligible / self.scored if self.eligible is not None and self.scored else None

    def blocks(self) -> Iterator[Block]:
        """Yield the counts, the reasons for unscored households, and the notes."""
        lines = [tr("Scored {n:,} of {total:households}.", n=self.scored, total=self.households)]
        if self.eligible is None:
            lines.append(tr("The card has no cut-off, so it calls no household eligible."))
        elif (share := self.eligible_share) is not None:
            lines.append(tr("Eligible: {n:,} ({share:.1%} of them).", n=self.eligible, share=share))
        yield "\n".join(lines)
        if self.bands and self.scored:
            rows = [[k, format_number(n), f"{n / self.scored:.1%}"] for k, n in self.bands.items()]
            yield TextTable([tr("Band"), tr("Households"), tr("Share")], rows)
        yield self._unscored_block()
        yield from note_blocks(self.messages)
        yield tr("Card {card}.", card=self.card)
        yield files_block([self.output] if self.output else [])
