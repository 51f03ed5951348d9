"""Submissions that a supervisor rejected on an ODK Central, Kobo or Survey Solutions server."""

from collections.abc import Sequence

import polars as pl

from povcard.io.cells import as_text

# Each server's own column, and what it holds for a rejection, as a code or as a label.
REJECTIONS = {
    "reviewstate": ("rejected",),
    "review_state": ("rejected",),
    "system_review_state": ("rejected",),
    "_validation_status": ("not approved", "validation_status_not_approved", "not_approved"),
    "interview__status": ("65", "125", "rejectedbysupervisor", "rejectedbyheadquarters"),
}


def review_column(headers: Sequence[str]) -> str | None:
    """Return the header under which a server records its review, if the file has one."""
    return next((header for header in headers if header.lower() in REJECTIONS), None)


def rejected(review: pl.Series) -> pl.Series:
    """Return whether each row of a review column was rejected. An unreviewed row was not."""
    text = as_text(pl.lit(review), review.dtype).str.strip_suffix(".0")
    return pl.select(text.is_in(REJECTIONS[review.name.lower()]).fill_null(False)).to_series()
