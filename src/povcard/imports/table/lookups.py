"""Read the look-ups, whose rows give a starting score or a range of scores, and the bands."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from povcard.card.table_layout import Header
from povcard.core.limits import MAX_BANDS, MAX_LINES
from povcard.core.messages import Note
from povcard.imports.table.cells import Keys, Row, in_order
from povcard.imports.table.likelihoods import read_likelihoods
from povcard.imports.table.sheets import Table

UNKNOWN_RANGE = (-math.inf, math.inf)
_NUMBER = "[-\u2212]?[0-9]+(?:[.,][0-9]+)?"
SPANS = [
    re.compile(each.format(low=f"(?P<low>{_NUMBER})", high=f"(?P<high>{_NUMBER})"), re.I)
    for each in (
        "{low}\\s*(?:[-\u2010-\u2015]|to|à|a|\\.\\.)\\s*{high}",
        r"{low}\s*(?:\+|(?:or|and) (?:more|over|above))",
        r"(?:>=|≥)\s*{low}",
        r"(?:<=|≤|up to)\s*{high}",
        r"{high} (?:or|and) (?:less|under|below)",
    )
]


class Span(NamedTuple):
    """The scores of one row of a look-up. It has an end only if it is given as a range."""

    start: float
    end: float | None
    row: Row


def read_lookups(
    table: Table, rows: Sequence[Row], exported: Sequence[Keys], score_range: tuple[float, float]
) -> list[Keys]:
    """Read a look-up for each line. An infinite end of `score_range` is one that is not known."""
    spans = _spans(rows, score_range)
    if not spans:
        return []
    rows, earlier = [each.row for each in spans], {each["line"]: each for each in exported}
    headers = [e for e in rows[0].cells if e[0] == "likelihood" and any(r.text(e) for r in rows)]
    if not headers or len(headers) > MAX_LINES:
        rows[0].fault("likelihood", Note("imports.table_lines", limit=MAX_LINES))
    # The checksum depends on the order of the lines, which moving a column should not change.
    headers.sort(key=lambda e: [*earlier, e[1]].index(e[1]))
    lookups = []
    for header in headers:
        known = set(earlier[header[1]]["likelihoods"] if header[1] in earlier else ())
        in_percent = (rows[0].sheet, header) in table.percent_columns
        likelihoods = read_likelihoods(rows, header, in_percent, known)
        lookups.append(_lookup(header, spans, likelihoods, shares_rows=len(headers) > 1))
    return lookups


def _lookup(
    header: Header, spans: list[Span], likelihoods: dict[Row, float], shares_rows: bool
) -> Keys:
    first = next(at for at, each in enumerate(spans) if each.row.text(header))
    steps: list[tuple[float, float]] = []
    for start, _, row in spans[first:]:
        if not row.text(header):
            row.fault(header, Note("imports.table_no_likelihood"))
        # Where lines share rows, a line repeats its likelihood on the rows that only others need.
        elif row in likelihoods and not (
            shares_rows and steps and steps[-1][1] == likelihoods[row]
        ):
            steps.append((start, likelihoods[row]))
    keys = {"scores": [e[0] for e in steps], "likelihoods": [e[1] for e in steps]}
    return Keys(spans[first].row, {"line": header[1], **keys})


def _spans(rows: Sequence[Row], score_range: tuple[float, float]) -> list[Span]:
    """Return the rows from the lowest score up, and refuse ranges that do not meet."""
    read = [_span(row) for row in rows if not _is_footnote(row)]
    spans = sorted((each for each in read if each), key=lambda each: each.start)
    if not spans or len(spans) < len(read):
        return spans
    for lower, upper in pairwise(spans):
        other = lower.row.place("score")
        if upper.start <= (lower.start if lower.end is None else lower.end):
            upper.row.fault("score", Note("imports.table_scores_overlap", other=other))
        elif lower.end is not None and not _follows(upper.start, lower.end):
            upper.row.fault(
                "score", Note("imports.table_scores_gap", end=lower.end, start=upper.start)
            )
    (lowest, highest), (start, end, row), last = score_range, spans[0], spans[-1]
    if last.end is not None and last.end + 1 <= highest < math.inf:
        last.row.fault(
            "score", Note("imports.table_scores_end_early", end=last.end, highest=highest)
        )
    if start == -math.inf and end is not None:
        spans[0] = Span(min(end, lowest) if lowest > -math.inf else end, end, row)
    return spans


def _is_footnote(row: Row) -> bool:
    """Return whether a row has only one cell, of words, and say that it is left out."""
    texts = [cell.text for cell in row.cells.values() if cell.text]
    if is_note := len(texts) == 1 and bool(re.match(r"\W*[^\W\d]{3}", texts[0])):
        row.context.note(Note("imports.table_row_not_read", sheet=row.sheet, row=row.position))
    return is_note


def _span(row: Row) -> Span | None:
    text = row.text("score")
    found = next(filter(None, (each.fullmatch(text) for each in SPANS)), None)
    parts = found.groupdict() if found else {"low": text}
    start = row.number("score", parts["low"]) if "low" in parts else -math.inf
    end = row.number("score", parts["high"]) if "high" in parts else row.number("up to")
    if not text:
        row.fault("score", Note("imports.table_no_score"))
    if start is not None and end is not None and end < start:
        row.fault("score", Note("imports.table_scores_reversed"))
        return None
    return None if start is None else Span(start, end, row)


def _follows(start: float, end: float) -> bool:
    """Return whether one range starts right after another ends, as 5 does after 4 or 4.9."""
    after, before = Decimal(str(start)), Decimal(str(end))
    exponent = min(0, *(int(each.as_tuple().exponent) for each in (after, before)))
    return after - before <= Decimal(1).scaleb(exponent)


def read_bands(rows: Sequence[Row]) -> list[Keys]:
    """Read the bands, which may be listed from the lowest scores or from the highest."""
    bands = []
    for row in in_order(rows):
        limits = {"from": row.number("from"), "up_to": row.number("up to")}
        bands.append(Keys(row, {"name": row.wording("band"), **limits}))
        if "name" not in bands[-1]:
            row.fault("band", Note("imports.table_no_band_name"))
        if bands[-1].get("from", -math.inf) > bands[-1].get("up_to", math.inf):
            row.fault("up to", Note("imports.table_scores_reversed"))
    if len(bands) > MAX_BANDS:
        bands[-1].row.fault("band", Note("imports.table_too_many", limit=MAX_BANDS))
    return bands[::-1] if _is_falling(bands) else bands


def _is_falling(bands: list[Keys]) -> bool:
    if len(bands) < 2:
        return False
    limits = [each.get("from", each.get("up_to")) for each in bands]
    given = [each for each in limits if each is not None]
    if len(set(given)) > 1:
        return given == sorted(given, reverse=True)
    return "from" in bands[0] and "up_to" not in bands[0] and "from" not in bands[-1]
