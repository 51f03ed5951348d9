"""Which columns could be welfare, and what must be done to one to make it per person."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from povcard.drafting.columns import Column
from povcard.drafting.figures import Figure, alike, median
from povcard.drafting.keywords import Topics

MIN_MERIT = 3  # of a column that is taken for welfare on its words alone
_KINDS = {"welfare": 8, "spending": 6, "income": 3}
# A total can be divided by the size, but prices often cannot be undone.
_BONUSES = {"official": 3, "total": 1.5, "real": 1.4, "per_person": 1, "per_adult": 0.8}
_NOT_WELFARE = {"line", "rank", "weight", "deflator", "not_amount", "household_id", "position"}
_MAX_TRIED = 25
# A household's total rises with its size, by an elasticity of 0.3 or more; a figure per head falls.
_TOTAL_ELASTICITY = 0.2


def merit(topics: Topics) -> float:
    """How much a column's words suggest all of a household's consumption or income."""
    kind = max(worth * (each in topics) for each, worth in _KINDS.items())
    if not kind or topics & _NOT_WELFARE:
        return 0
    bonus = sum(worth for each, worth in _BONUSES.items() if each in topics)
    if "part" in topics:
        return (kind + bonus) / 6
    return kind + bonus if bonus or "welfare" in topics else MIN_MERIT + kind / 10


def _amounts(columns: Iterable[Column]) -> list[Column]:
    """Columns that look like money and that nearly all households have, the likeliest first."""
    found = [
        each
        for each in columns
        if not each.topics & _NOT_WELFARE and each.is_numeric and not each.is_labelled
        if each.width >= min(len(each.cells) / 5, 12 if merit(each.topics) else 100)
        if (each.numbers > 0).mean() > 0.7
        if merit(each.topics) or np.nanmean(each.numbers) > 1.03 * median(each.numbers)
    ]
    return sorted(found, key=lambda each: (-merit(each.topics), -median(each.numbers)))


@dataclass(frozen=True)
class Scales:
    """What a household's total can be divided by."""

    size: Column | None
    equivalents: list[Column]
    deflators: list[Column]
    amounts: list[Column]

    def is_total(self, column: Column) -> str | None:
        """The sign that an amount is the whole household's."""
        if column.about("per_person", "per_adult"):
            return None
        for other in self.amounts[:_MAX_TRIED] if self.size else ():
            if alike(Figure(other).over(self.size).values, column.numbers):
                return None
        slope = self._elasticity(column)
        if slope is not None and slope > _TOTAL_ELASTICITY:
            return "it rises with the household's size"
        if (slope is None or slope > -0.1) and column.about("per_household", "total"):
            return "it is named as a total"
        return None

    def per_person(self, column: Column, per_adult: bool) -> Figure:
        divisor = self.equivalents[0] if per_adult and self.equivalents else self.size
        return Figure(column).over(divisor if self.is_total(column) else None)

    def forms(self) -> Iterator[Figure]:
        """Each way to make welfare of the columns, the plainest first."""
        columns = self.amounts[:_MAX_TRIED]
        heads = [self.size, *self.equivalents] if self.size else self.equivalents
        totals = [each for each in columns if self.size and self.is_total(each)]
        for deflator in (None, *self.deflators):
            yield from (Figure(each).over(deflator) for each in columns if each not in totals)
            for head in heads:
                yield from (Figure(each).over(head).over(deflator) for each in totals)
        yield from map(Figure, totals)
        for head in heads:
            yield from (Figure(each).over(head) for each in columns if each not in totals)

    def basis(self, figure: Figure) -> str:
        by_adult = figure.about("per_adult") or any(e in self.equivalents for e in figure.divisors)
        if by_adult:
            return "per adult equivalent"
        undivided = self.size not in figure.divisors and figure.column
        return "per household" if undivided and self.is_total(undivided) else "per person"

    def ready_form(self, figure: Figure) -> Figure:
        """A column that already holds the quotient, if there is one."""
        if not figure.divisors:
            return figure
        same = (each for each in self.amounts[:_MAX_TRIED] if alike(each.numbers, figure.values))
        return next(map(Figure, same), figure)

    def _elasticity(self, column: Column) -> float | None:
        if self.size is None:
            return None
        known = (column.numbers > 0) & (self.size.numbers > 0)
        if known.sum() < 20 or not np.ptp(size := np.log(self.size.numbers[known])):
            return None
        size = size - size.mean()
        return float(size @ np.log(column.numbers[known]) / (size @ size))


def scales_of(columns: list[Column], size: Column | None) -> Scales:
    positive = [
        each
        for each in columns
        if each.about("equivalents", "deflator") and each.is_numeric and each.width > 1
        if (each.numbers > 0).mean() > 0.8 and median(each.numbers) < 1000
    ]
    equivalents = [e for e in positive if e.about("equivalents") and median(e.numbers) < 25]
    deflators = [each for each in positive if each.about("deflator")]
    return Scales(
        size, equivalents[:2], deflators[:3], _amounts(e for e in columns if e is not size)
    )
