"""`card.score`: a frame, read and scored as a registry's file is."""

from typing import Any

import polars as pl

from povcard.analysis.registry import Registry
from povcard.card.card import Card
from povcard.card.polars_tree import cell
from povcard.card.recoding_evidence import MIN_ROWS
from povcard.card.scorer import scorer_for
from povcard.errors import InputError
from povcard.names import Names, listed
from povcard.survey.review import REJECTIONS, review_column
from povcard.survey.sources import open_source


def score_frame(
    card: Card,
    frame: Any,
    id: Names | None,
    accept_labels: bool,
    accept_codes: bool,
    decimal: str | None,
) -> Any:
    """Return the id and the results of each row, as a Polars frame or, for Spark, a Spark one."""
    if type(frame).__module__.startswith("pyspark.sql"):
        from povcard.card.spark import score_spark

        card.require_fit()
        review = review_column(frame.columns)
        return score_spark(card, frame, id, review, REJECTIONS.get((review or "").lower(), ()))
    if isinstance(frame, pl.LazyFrame):
        headers = tuple(frame.collect_schema())
        needed = scorer_for(card, headers, listed(id), accept_labels).binding.columns
        frame = frame.select(map(cell, filter(None, {*needed, review_column(headers)}))).collect()
    if not hasattr(frame, "columns"):
        raise InputError("card.score takes a frame. For a file, use povcard.score(card, path).")
    registry = Registry(
        card, open_source(frame, decimal=decimal), id, (), accept_labels, accept_codes
    )
    chunk = registry.scored(0, registry.read_whole())
    if chunk.cells.height >= MIN_ROWS:  # A service that scores one household has nothing to check.
        (chunk,) = registry.with_codes_checked([chunk])
    return chunk.scored
