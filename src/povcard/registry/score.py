"""Score a file of households, and explain one household's score."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from povcard.card.card import Card, as_card
from povcard.core.names import Names
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.io.writers.tables import TableWriter
from povcard.registry.opening import guard_notes, open_registry
from povcard.registry.tally import Scores, Tally
from povcard.survey.study import input_paths


def score(
    card: Card | str | Path,
    data: Data,
    output: str | Path | None = None,
    *,
    id: Names | None = None,
    keep: Names = (),
    accept_labels: bool = False,
    accept_codes: bool = False,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    force: bool = False,
) -> Scores:
    """Score each row of a file, a frame or a study's joined files, in order.

    With `output` (.csv, .parquet or .xlsx) the rows stream to that file, however many they are.
    Without, they are the result's `frame`. `keep` names other columns to carry over.
    """
    writer = None if output is None else TableWriter(Path(output), input_paths(card, data), force)
    registry = open_registry(
        as_card(card),
        data,
        id,
        keep,
        ReadingOptions(sheet, encoding, decimal, accept_labels, accept_codes),
    )
    tally, frame = Tally(registry), None

    def batches() -> Iterator[pl.DataFrame]:
        for chunk in registry.chunks():
            tally.add(chunk)
            yield chunk.scored

    if writer is None:
        frame = pl.concat(batches(), how="vertical_relaxed")
    else:
        writer.check_height(registry.source.height or 0)
        writer.write(batches())
    no_id = "No id column was found, so only their order ties results to rows. Name one with --id."
    notes = [] if registry.binding.ids else [no_id]
    return Scores(
        card=registry.card.fingerprint,
        households=tally.households,
        scored=tally.households - tally.unscored,
        eligible=None if registry.card.sheets[0].cutoff is None else tally.eligible,
        unscored=tally.unscored,
        reasons=tally.reasons,
        notes=notes + tally.cautions.notes() + guard_notes(writer),
        output=writer.path if writer else None,
        frame=frame,
    )
