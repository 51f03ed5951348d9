"""Refuse a registry in which a column has been emptied, as by a failed merge."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from povcard.card.card import Card
from povcard.card.cells import is_blank
from povcard.errors import InputError

MIN_HOUSEHOLDS = 200  # So few may all live in one village that lacks the thing asked about.
MAX_USUAL_SHARE = 0.2  # An answer that is commoner in the survey may be everyone's in a registry.


class EmptyColumns:
    """Counts the blanks that earned points, for each question where the survey had few."""

    def __init__(self, card: Card, header_of: Mapping[str, str]) -> None:
        self._watched = {
            (index, header_of[question.column]): (place, answer.share)
            for index, sheet in enumerate(card.sheets)
            for place, question in enumerate((e for e in sheet.questions if e.cost > 0), 1)
            if (answer := question.blank_answer) and question.column in header_of
            if answer.share is not None and answer.share < MAX_USUAL_SHARE
        }
        self._blanks: Counter[tuple[int, str]] = Counter()

    def add(self, cells: pl.DataFrame, asked: pl.Series, sheets: pl.Series | None) -> None:
        for (index, header), (place, _) in list(self._watched.items()):
            reached = asked >= place if sheets is None else (asked >= place) & (sheets == index)
            column = cells[header].filter(reached)
            if pl.select(is_blank(pl.lit(column), column.dtype).all()).item():
                self._blanks[index, header] += len(column)
            else:
                del self._watched[index, header]

    def finish(self, file: str) -> None:
        for (index, header), (_, share) in self._watched.items():
            if (count := self._blanks[index, header]) >= MIN_HOUSEHOLDS:
                raise InputError(
                    f"{file}: {header!r} is empty for all {count:,} households that were asked it, "
                    f"so each would get an answer that {share:.0%} gave in the card's survey. Fill "
                    "in the column, which a merge may have emptied. If the blanks are right, pass "
                    "--accept-codes (accept_codes=True)."
                )
