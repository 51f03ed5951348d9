"""HTML pages: one offline file each, in which users' text stays text."""

import math
import re
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from povcard.card import labels
from povcard.card.card import Card
from povcard.card.model import in_language
from povcard.core.files import escape_undecodable
from povcard.core.formatting import format_number
from povcard.core.version import __version__
from povcard.io.writers.checksums import with_checksum
from povcard.rendering import card_text
from povcard.rendering.terminal import Block, TextTable, Verbatim
from povcard.stats.design import Estimate

ABSENT = "\N{EN DASH}"


def render(package: str, **context: Any) -> str:
    """Fill a feature's templates/page.html, which may extend base.html and use these filters."""
    page = environment(package).get_template("page.html").render(context)
    return with_checksum(escape_undecodable(page), "report")


def percent(share: float | None, digits: int = 1) -> str:
    """Format a share as a percentage, or as a dash if it is missing."""
    return _number(share, f".{digits}%")


def decimal(value: float | None, digits: int = 3) -> str:
    """Format a number with fixed decimals, or as a dash if it is missing."""
    return _number(value, f",.{digits}f")


def p_value(p: float | None) -> str:
    """Format a p-value to four decimals."""
    return f"<{decimal(0.0001, 4)}" if p is not None and p < 0.0001 else decimal(p, 4)


def points(difference: float | None) -> str:
    """Format a difference of shares in percentage points, with its sign."""
    return _number(None if difference is None else 100 * difference, "+.1f")


def _number(value: float | None, spec: str) -> str:
    return ABSENT if value is None or math.isnan(value) else format_number(value, spec)


def interval(estimate: Estimate | None, style: str = "percent") -> Markup:
    """Format a figure, with its 95% interval in smaller type."""
    if estimate is None:
        return Markup(ABSENT)
    shown = percent if style == "percent" else points if style == "points" else decimal
    value, low, high = (shown(each) for each in (estimate.value, estimate.low, estimate.high))
    if ABSENT in (low, high):
        return Markup.escape(value)
    return Markup("{}&nbsp;<small>({} to {})</small>").format(
        value, low.rstrip("%"), high.rstrip("%")
    )


def stacked(table: Markup) -> Markup:
    """Give each cell of a table its column's heading, so that a phone can show a row as a block.

    The table is a template's own output, in which users' text is escaped already.
    """
    head, _, body = str(table).partition("</thead>")
    cells = re.findall(r"<th\b[^>]*>(.*?)</th>", head, re.DOTALL)
    headings = [escape(Markup(cell.replace("<br>", ", ")).striptags()) for cell in cells]

    def labelled(row: re.Match[str]) -> str:
        labels = iter(headings)
        return re.sub(r"<t[hd]\b", lambda tag: f'{tag[0]} data-label="{next(labels)}"', row[0])

    body = re.sub(r"<tr\b.*?</tr>", labelled, body, flags=re.DOTALL)
    return Markup(f'<div class="scroll stacked">{head}</thead>{body}</div>')


def block_kind(block: Block) -> str:
    """Name the kind of a result's block, since a template cannot test a type."""
    return {Card: "card", TextTable: "table", Verbatim: "verbatim"}.get(type(block), "paragraph")


@cache
def environment(package: str) -> Environment:
    """Return the Jinja environment for a package's templates and the shared ones."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(
        percent=percent,
        decimal=decimal,
        p_value=p_value,
        points=points,
        interval=interval,
        stacked=stacked,
        in_language=in_language,
    )
    jinja.globals.update(
        version=__version__, labels=labels, card_text=card_text, block_kind=block_kind
    )
    return jinja
