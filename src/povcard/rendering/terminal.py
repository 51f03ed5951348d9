"""The blocks that a result is made of, and their text for a terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from textwrap import fill

from povcard.card.card import Card
from povcard.core.messages import Note
from povcard.rendering.card_text import card_text

WIDTH = 96
# Rich describes a table's frame line by line. This one has only a rule under the header.
_FRAME = "    \n    \n -- \n" + "    \n" * 5


@dataclass(frozen=True)
class TextTable:
    """A table of formatted cells. The first column is aligned left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""


@dataclass(frozen=True)
class Verbatim:
    """Text whose lines must not be wrapped, such as paths or a command to copy."""

    text: str


Block = str | Note | TextTable | Verbatim | Card
"""A text or a note is a paragraph, in which each line is wrapped on its own."""


@dataclass(frozen=True)
class Section:
    """Blocks under a title, which a report shows as a heading."""

    title: str
    blocks: Sequence[Block]


def terminal_text(blocks: Iterable[Block]) -> str:
    """Join blocks with an empty line between them. Empty blocks are left out."""
    return "\n\n".join(filter(None, map(_block_text, blocks)))


def _block_text(block: Block) -> str:
    match block:
        case TextTable(header, rows, title):
            return f"{_block_text(title)}\n{_table_text(header, rows)}".lstrip("\n")
        case Verbatim(text):
            return text
        case Card():
            return card_text(block)
    return "\n".join(map(_wrapped, str(block).splitlines()))


def _wrapped(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    # An option or a file's name stays whole, so that it can be copied.
    return fill(
        line, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _table_text(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    from rich import box, console, table, text  # Rich is slow to import

    grid = table.Table(
        box=box.Box(_FRAME, ascii=True), show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for at, heading in enumerate(header):
        grid.add_column(text.Text(heading), justify="right" if at else "left")
    for row in rows:
        grid.add_row(*map(text.Text, row))  # As Text, a user's [brackets] are not markup.
    output = StringIO()
    plain = console.Console(
        file=output, width=10_000, color_system=None, force_terminal=False, force_jupyter=False
    )
    plain.print(grid)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())
