"""`card.score`: score a frame in the same way as a registry's file."""

from typing import Any

import polars as pl

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.names import Names, as_names
from povcard.expressions.to_polars import cell
from povcard.io.options import ReadingOptions
from povcard.io.sources import open_source
from povcard.registry.registry import Registry
from povcard.scoring.recoding_evidence import MIN_ROWS
from povcard.scoring.scorer import scorer_for
from povcard.survey.review import REJECTIONS, review_column


def score_frame(card: Card, frame: Any, id: Names | None, reading: ReadingOptions) -> Any:
    """Return the id and the results of each row, as a Polars frame or, for Spark, a Spark one."""
    if type(frame).__module__.startswith("pyspark.sql"):
        from povcard.scoring.spark import score_spark

        card.require_fit()
        review = review_column(frame.columns)
        return score_spark(card, frame, id, review, REJECTIONS.get((review or "").lower(), ()))
    if isinstance(frame, pl.LazyFrame):
        headers = tuple(frame.collect_schema())
        needed = scorer_for(card, headers, as_names(id), reading).binding.columns
        frame = frame.select(map(cell, filter(None, {*needed, review_column(headers)}))).collect()
    if not hasattr(frame, "columns"):
        raise InputError("registry.frame_needed")
    registry = Registry(card, open_source(frame, (), reading), id)
    chunk = registry.score_chunk(0, registry.read_whole())
    if chunk.cells.height >= MIN_ROWS:  # A service that scores one household has nothing to check.
        (chunk,) = registry.check_codes([chunk])
    return chunk.scored
