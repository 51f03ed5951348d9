"""Households that did not consent to the interview, as a form's export records it."""

from collections.abc import Sequence

import polars as pl

from povcard.io.cells import NO_WORDS, as_text
from povcard.io.servers import FINGERPRINT
from povcard.scoring.headers import find_column
from povcard.scoring.problems import Problem, ProblemReason

CONSENT = "consent_given"
REFUSAL = Problem("consent", ProblemReason.REFUSED)
NO_TAG = "[no]"  # It ends the label of a refusal, in a language whose word for no is not known.


def consent_column(headers: Sequence[str]) -> str | None:
    """Return the header under which a form records consent, if the file has one."""
    is_tagged = any(header.endswith(f"[{CONSENT}]") for header in headers)
    return find_column(CONSENT, headers) if is_tagged or FINGERPRINT in headers else None


def refused(consent: pl.Series) -> pl.Series:
    """Return whether each household refused. A blank is from a form that did not ask."""
    text = as_text(pl.lit(consent), consent.dtype)
    is_no = text.is_in([*NO_WORDS, "0", "0.0"]) | text.str.ends_with(NO_TAG)
    return pl.select(is_no.fill_null(False)).to_series()
