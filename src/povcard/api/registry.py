"""Score a file of households, and explain one household's score."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from povcard.analysis.explain import Explanation, explanation
from povcard.analysis.registry import Registry
from povcard.analysis.tally import Scores, Tally
from povcard.card.binding import expected_headers
from povcard.card.card import Card, as_card
from povcard.errors import counted
from povcard.names import Names
from povcard.outputs.tables import TableWriter
from povcard.survey.sources import Data, open_source
from povcard.survey.study import as_study, input_paths, is_study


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
        as_card(card), data, id, keep, accept_labels, sheet, encoding, decimal, accept_codes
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


def explain(
    card: Card | str | Path,
    data: Data,
    household: object,
    *,
    id: Names | None = None,
    language: str | None = None,
    accept_labels: bool = False,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Explanation:
    """One household's answers, points and decision. An id of several columns is a sequence."""
    registry = open_registry(as_card(card), data, id, (), accept_labels, sheet, encoding, decimal)
    parts = household if isinstance(household, list | tuple) else [household]
    return explanation(registry, parts, language)


def open_registry(
    card: Card,
    data: Data,
    id: Names | None,
    keep: Names,
    accept_labels: bool,
    sheet: Names | None,
    encoding: str | None,
    decimal: str | None,
    accept_codes: bool = False,
) -> Registry:
    if not is_study(data):
        expect = expected_headers(card)
        source = open_source(data, expect, sheet=sheet, encoding=encoding, decimal=decimal)
        if source.repeats:
            from povcard.survey.joined import with_members  # SQLGlot is slow to import

            source = with_members(source, card, accept_labels)
        return Registry(card, source, id, keep, accept_labels, accept_codes)
    from povcard.survey.joined import JoinedSource  # SQLGlot is slow to import

    study = as_study(data).with_survey(sheet=sheet, encoding=encoding, decimal=decimal)
    source = JoinedSource(study, card, accept_labels=accept_labels)
    return Registry(card, source, id or study.survey.id, keep, accept_labels, accept_codes)


def guard_notes(*writers: TableWriter | None) -> list[str]:
    return [
        f"In {writer.path}, {counted(writer.guarded, 'cell')} got a leading apostrophe, as a "
        "spreadsheet would run the text as a formula. Parquet and xlsx keep it unchanged."
        for writer in writers
        if writer and writer.guarded
    ]
