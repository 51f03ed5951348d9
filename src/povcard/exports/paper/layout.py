"""Lay one group's card out, at the largest type that fits it on a sheet of paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, combinations_with_replacement, groupby, pairwise

from povcard.card.groups import GroupCard
from povcard.exports.paper.questions import PrintedQuestion
from povcard.exports.paper.totals import LookupRow, PrintedBand

# Within the margins of both A4 and US Letter, in points.
_WIDTH, _HEIGHT = 535, 725
# Font sizes and columns of questions, from the easiest to read.
_LAYOUTS = ((10, 2), (9.5, 2), (9, 2), (8.5, 2), (8, 2), (7.5, 2), (7.5, 3), (7, 3), (6.5, 3))
_LETTER = 0.56  # the mean width of a character, in ems
_MAX_ROW_EMS = 24  # An answer of a long list wraps past this width.


@dataclass(frozen=True)
class PrintedCard:
    """The printed page of one group. Lengths in ems are multiples of its font size."""

    group_card: GroupCard
    group: str
    instructions: list[str]
    items: list[PrintedQuestion]
    constant: str
    cutoff: str
    meaning: str
    bands: list[PrintedBand]
    lookup: list[LookupRow]
    box_ems: float
    """The width of a box for points."""
    font_size: float = _LAYOUTS[0][0]
    columns: int = _LAYOUTS[0][1]

    @property
    def width(self) -> float:
        """The width of the page in ems."""
        return _WIDTH / self.font_size

    @property
    def blocks(self) -> list[list[LookupRow]]:
        """The look-up table, in columns that stand side by side."""
        rows = self.lookup
        if not rows:
            return []
        longest = max(6, *(len(span) for span, _ in rows))
        across = max(1, int(self.width / (0.55 * longest + 1.5 + 2.1 * len(rows[0][1]))))
        depth = max(math.ceil(len(rows) / across), min(len(rows), 4))
        return [rows[start : start + depth] for start in range(0, len(rows), depth)]

    @property
    def runs(self) -> list[tuple[bool, list[tuple[int, PrintedQuestion]]]]:
        """The numbered items, in runs that are set either in columns or across the page."""
        runs = groupby(enumerate(self.items, 1), lambda pair: pair[1].is_wide)
        return [(is_wide, list(run)) for is_wide, run in runs]

    def answer_columns(self, item: PrintedQuestion) -> int:
        """Return the number of columns in which a long list of answers is set."""
        longest = _LETTER * max(len(row.label) + len(row.points) for row in item.rows)
        return max(2, int((self.width - self.box_ems - 2) / min(longest + 3.5, _MAX_ROW_EMS)))


def fitted(paper: PrintedCard, title: str) -> PrintedCard:
    """Return the page in the first layout that fits one sheet."""
    papers = [replace(paper, font_size=size, columns=columns) for size, columns in _LAYOUTS]
    # A card too long for one page at any size takes more pages, at a size that reads well.
    return next((each for each in papers if _height(each, title) <= _HEIGHT), papers[3])


def _lines(text: str, ems: float) -> int:
    return sum(math.ceil(_LETTER * len(line) / max(ems, 1)) for line in text.splitlines())


def _height(paper: PrintedCard, title: str) -> float:
    """Estimate the printed height in points, erring on the tall side."""
    width = paper.width
    head = 5.5 + 1.9 * _lines(title, (width - 12) / 1.7) + (2.4 if paper.group else 0)
    instructions = 1.13 * sum(_lines(text, width / 0.9 - 2) for text in paper.instructions)
    questions = sum(_run_ems(paper, wide, [each for _, each in run]) for wide, run in paper.runs)
    said = sum(_lines(text, width - paper.box_ems - 29) for text in (paper.cutoff, paper.meaning))
    total = max(5, 1.5 + 1.25 * said) + (2.8 if paper.constant else 0)
    lookup = 3.5 + 1.13 * len(paper.blocks[0]) if paper.lookup else 0
    bands = 3.5 + 1.13 * len(paper.bands) if paper.bands else 0
    return paper.font_size * (head + instructions + questions + total + bands + lookup)


def _run_ems(paper: PrintedCard, is_wide: bool, items: Sequence[PrintedQuestion]) -> float:
    if is_wide:
        return sum(_item_ems(e, paper.width, paper.box_ems, paper.answer_columns(e)) for e in items)
    column = (paper.width + 1.6) / paper.columns - 1.6
    ends = list(accumulate((_item_ems(each, column, paper.box_ems) for each in items), initial=0.0))
    breaks = combinations_with_replacement(ends, paper.columns - 1)
    return min(max(b - a for a, b in pairwise((0, *at, ends[-1]))) for at in breaks)


def _item_ems(item: PrintedQuestion, column: float, box: float, answer_columns: int = 1) -> float:
    inner = column - box - 2.4
    row = (inner + 1.2) / answer_columns - 1.2
    rows = sum(_lines(e.label, row - 1.6 - _LETTER * max(2.5, len(e.points))) for e in item.rows)
    rows = math.ceil(rows / answer_columns) + (answer_columns > 1)
    formula = item.formula and f"Points = {item.formula}"
    texts = ["" if item.units else item.rule, formula, item.limits, item.hint]
    rows += sum(_lines(text, inner - 3) for text in texts)
    cells = sum(max(2.7, 0.65 * max(map(len, cell)) + 0.5) for cell in item.units)
    cells += 6 if item.units else 0  # for the names of the two rows
    units = 2.6 * math.ceil(cells / max(inner - 2, 1))
    if item.table:
        across = max(1, int((inner / 0.9 + 0.8) / (item.pair_ems + 0.8)))
        units += 1.6 + 1.2 * math.ceil(len(item.table) / across)
    stop = sum(_lines(text, (column - 8.5) / 0.9) for text in item.stop)
    boxes = (0.7 + max(1.8, 1.13 * stop) if stop else 0) + (2.2 if item.has_answer_box else 0)
    return 1.1 + 1.25 * (_lines(item.label, 0.9 * inner) + rows) + units + boxes
