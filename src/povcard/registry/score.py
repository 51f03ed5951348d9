"""`povcard.score`: score every household of a registry."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from povcard.card.card import Card, as_card
from povcard.core.messages import Note
from povcard.core.names import Names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.io.writers.tables import TableWriter
from povcard.registry.opening import escaped_formula_notes, open_registry
from povcard.registry.scores import Scores
from povcard.registry.tally import Tally
from povcard.survey.study import input_paths


@reports_progress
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
    progress: ProgressCallback | None = None,
) -> Scores:
    """Score each household of a registry, in order.

    A household with an answer that the card does not know keeps its row, unscored, with the reason.

    Args:
        card: A card, or the path of its file.
        data: A data file, a Polars or pandas frame, or a study that joins several files.
        output: A .csv, .parquet or .xlsx file to stream the rows to, in place of `frame`.
        id: The id column or columns, if they are not those that the card remembers.
        keep: Other columns to copy to the output.
        accept_labels: Accept value labels that differ from the card's, as translations do.
        accept_codes: Go on even if codes look reversed, or a column looks emptied.
        sheet: The sheet or sheets of a workbook to read.
        encoding: The encoding of the file's text, if it is not detected.
        decimal: The decimal mark, "." or ",", if it is not detected.
        force: Replace an output file even if povcard did not write it.
        progress: A function that is given each `Progress`, and may return False to cancel.

    Returns:
        The counts, the reasons for unscored households and, without `output`, the rows.

    Raises:
        InputError: If a column is missing or ambiguous, or the file's codes are not the card's.

    Examples:
        >>> result = povcard.score("demo/card.json", "demo/survey.dta", keep="region")
        >>> eligible = result.frame.filter("eligible")
        >>> eligible.height == result.eligible
        True
    """
    writer = None if output is None else TableWriter(Path(output), input_paths(card, data), force)
    reading = ReadingOptions(sheet, encoding, decimal, accept_labels, accept_codes)
    registry = open_registry(as_card(card), data, reading, id, keep)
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
    notes = [] if registry.binding.ids else [Note("registry.no_id_found")]
    return Scores(
        card=registry.card.fingerprint,
        households=tally.households,
        scored=tally.households - tally.unscored,
        eligible=None if registry.card.group_cards[0].cutoff is None else tally.eligible,
        unscored=tally.unscored,
        reasons=tally.reasons(),
        messages=notes + tally.notes() + escaped_formula_notes(writer),
        output=writer.path if writer else None,
        frame=frame,
        bands=tally.bands,
    )
