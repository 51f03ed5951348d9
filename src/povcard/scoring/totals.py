"""Add up a long table's decimal points, working out each term once for each distinct answer."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions.to_polars import cell, step_column, to_polars
from povcard.expressions.tree import Ref
from povcard.io.cells import is_blank
from povcard.io.dictionary import DictionaryEncoding, dictionary_encode
from povcard.scoring.binding import Binding
from povcard.scoring.rules import group_prefix
from povcard.scoring.score_rules import rounded
from povcard.stats.arrays import Floats

MIN_ROWS = 20_000  # With fewer, the tables cost more than they save.
_MAX_COMBINATIONS = 50_000
_BLOCK = 2**15  # rows whose running total stays in the processor's cache

PointsOf = Callable[[pl.DataFrame], pl.Series]


@dataclass(frozen=True)
class _Addend:
    """A question's points for each distinct answer, and each row's position among those."""

    points: Floats  # NaN where the answer earns none
    positions: np.ndarray | None  # None if the points are already a row's each


class TabulatedTotals:
    """The sums of a card's points, which the card's own rules give for the distinct answers.

    A sum is null if any of its points is. The scorer then takes that row through every rule.
    """

    def __init__(self, card: Card, binding: Binding, rules: Mapping[str, PointsOf]) -> None:
        self._card, self._binding, self._rules = card, binding, rules
        self._rounded = to_polars(rounded(Ref("sum"), card.scale), {})
        self._tables: dict[str, tuple[pl.DataFrame, Floats]] = {}

    def steps(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Return each group's sum, rounded and not, and the step `group` if the card has groups."""
        encodings = {column.name: dictionary_encode(column) for column in cells}
        together: dict[tuple[str, ...], tuple[pl.DataFrame, np.ndarray] | None] = {}

        def addend(step: str, question: Question) -> _Addend:
            names = tuple(self._binding.columns_of(question))
            if names not in together:
                together[names] = _combinations({name: encodings[name] for name in names})
            if distinct := together[names]:
                return _Addend(self._table(step, question, distinct[0]), distinct[1])
            return _Addend(self._points(step, question, cells[list(names) or cells.columns]), None)

        steps = {}
        if groups := self._card.group_question:
            index = _add(0, [addend("group", groups)], cells.height)
            steps[step_column("group")] = index.cast(pl.Int32)
        for at, group_card in enumerate(self._card.group_cards):
            prefix, numbered = group_prefix(self._card, at), enumerate(group_card.questions, 1)
            addends = [addend(f"{prefix}points_{number}", each) for number, each in numbered]
            total = _add(group_card.constant, addends, cells.height).alias(step_column("sum"))
            name = step_column(f"{prefix}total_{len(addends)}")
            steps[step_column(f"{prefix}unrounded")] = total
            steps[name] = total.to_frame().select(self._rounded).to_series()
        return pl.DataFrame(steps)

    def _table(self, step: str, question: Question, distinct: pl.DataFrame) -> Floats:
        """Return the points of the distinct answers, which are mostly the last chunk's again."""
        last = self._tables.get(step)
        if last is None or last[0].schema != distinct.schema or not last[0].equals(distinct):
            last = self._tables[step] = distinct, self._points(step, question, distinct)
        return last[1]

    def _points(self, step: str, question: Question, cells: pl.DataFrame) -> Floats:
        points = self._rules[step](self._binding.answer(question, cells)).cast(pl.Float64)
        if self._binding.needs_whole_rows:
            blanks = (is_blank(cell(name), dtype) for name, dtype in cells.schema.items())
            points = points.set(cells.select(pl.any_horizontal(blanks)).to_series(), None)
        return points.to_numpy()


def _combinations(
    encodings: dict[str, DictionaryEncoding | None],
) -> tuple[pl.DataFrame, np.ndarray] | None:
    """Return every combination of some columns' values, and each row's position among them.

    Return None if there are too many, as with an amount of money.
    """
    known = {name: each for name, each in encodings.items() if each}
    sizes = [len(each.values) for each in known.values()]
    if not known or len(known) < len(encodings) or math.prod(sizes) > _MAX_COMBINATIONS:
        return None
    picks = np.indices(sizes).reshape(len(sizes), -1)
    values = {
        name: known[name].values.gather(pick) for name, pick in zip(known, picks, strict=True)
    }
    first, *others = known.values()
    positions = first.positions
    for each in others:
        positions = np.multiply(positions, len(each.values), dtype=np.int32, casting="unsafe")
        positions += each.positions
    return pl.DataFrame(values), positions


def _add(constant: float, addends: list[_Addend], height: int) -> pl.Series:
    """Add in the rules' own order, so that the sum is the same to its last bit."""
    total = np.full(height, float(constant))
    for start in range(0, height, _BLOCK):
        rows = slice(start, start + _BLOCK)
        for each in addends:
            if each.positions is None:
                total[rows] += each.points[rows]
            else:
                total[rows] += each.points.take(each.positions[rows], mode="clip")
    return pl.Series(total, nan_to_null=True)
