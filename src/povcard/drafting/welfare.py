"""Find the columns that could be welfare, and what each must be divided by to be per person."""

from collections.abc import Iterable, Iterator
from enum import Enum

import numpy as np

from povcard.core.messages import Note
from povcard.drafting.amounts import Amount, median, nearly_equal
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.keywords import Topics

_MIN_SCORE = 3  # A column needs this score to be taken as welfare on its name and label alone.
_KIND_SCORES = {"welfare": 8, "spending": 6, "income": 3}
# Real prices earn more than being per person: a total can be divided, but often not deflated.
_BONUSES = {"official": 3, "total": 1.5, "real": 1.4, "per_person": 1, "per_adult": 0.8}
_NOT_WELFARE = {"line", "rank", "weight", "deflator", "not_amount", "household_id", "position"}
_MAX_TRIED = 25
# A household's total rises with its size, by an elasticity of 0.3 or more; a figure per head falls.
_TOTAL_ELASTICITY = 0.2


class WelfareBasis(Enum):
    """Whom an amount of welfare is for. Each value is the code of the message that says so."""

    PERSON = "drafting.per_person"
    ADULT = "drafting.per_adult"
    HOUSEHOLD = "drafting.per_household"

    @property
    def note(self) -> Note:
        return Note(self.value)


def welfare_score(topics: Topics) -> float:
    """Score how strongly a column's topics suggest all of a household's consumption or income."""
    kind = max(score * (topic in topics) for topic, score in _KIND_SCORES.items())
    if not kind or topics & _NOT_WELFARE:
        return 0
    bonus = sum(score for topic, score in _BONUSES.items() if topic in topics)
    if "part" in topics:
        return (kind + bonus) / 6
    return kind + bonus if bonus or "welfare" in topics else _MIN_SCORE + kind / 10


class WelfareCandidates:
    """The columns that could be welfare, with the size, scales and deflators to divide by."""

    def __init__(self, columns: list[ColumnProfile], size: ColumnProfile | None) -> None:
        divisors = [
            c
            for c in columns
            if c.is_about("equivalents", "deflator") and c.is_numeric and c.n_answers > 1
            if c.positive_share > 0.8 and median(c.numbers) < 1000
        ]
        scales = [c for c in divisors if c.is_about("equivalents") and median(c.numbers) < 25]
        self.size, self.equivalents = size, scales[:2]
        self.deflators = [column for column in divisors if column.is_about("deflator")][:3]
        self.columns = _money_columns(column for column in columns if column is not size)

    def best_named(self, line: Amount | None = None) -> Amount | None:
        """Return the column that is most clearly named as welfare, on the basis of the line."""
        per_adult = bool(line and line.is_about("per_adult"))
        # A line that differs between areas holds their prices, so welfare must not be deflated.
        nominal = line and line.column and line.column.n_answers > 2 and not line.is_about("real")

        def score(column: ColumnProfile) -> float:
            wrong_basis = per_adult and column.is_about("per_person")
            wrong_prices = bool(nominal) and column.is_about("real")
            return welfare_score(column.topics) - 3 * wrong_basis - 2 * wrong_prices

        named = [column for column in self.columns if welfare_score(column.topics) >= _MIN_SCORE]
        if not named:
            return None
        best = max(named, key=score)
        divisor = self.equivalents[0] if per_adult and self.equivalents else self.size
        if divisor is None or not self.evidence_of_total(best):
            return Amount(best)
        # Another column may already hold the quotient.
        quotient = Amount(best, (divisor,))
        same = (c for c in self.columns[:_MAX_TRIED] if nearly_equal(c.numbers, quotient.values))
        return next(map(Amount, same), quotient)

    def variants(self) -> Iterator[Amount]:
        """Yield each way to make welfare from the columns, the simplest first."""
        columns = self.columns[:_MAX_TRIED]
        divisors = [self.size, *self.equivalents] if self.size else self.equivalents
        totals = [column for column in columns if self.size and self.evidence_of_total(column)]
        others = [column for column in columns if column not in totals]
        for deflator in (None, *self.deflators):
            yield from (Amount(column).divided_by(deflator) for column in others)
            for divisor in divisors:
                yield from (Amount(column, (divisor,)).divided_by(deflator) for column in totals)
        yield from map(Amount, totals)
        for divisor in divisors:
            yield from (Amount(column, (divisor,)) for column in others)

    def basis(self, welfare: Amount) -> WelfareBasis:
        if welfare.is_about("per_adult") or any(c in self.equivalents for c in welfare.divisors):
            return WelfareBasis.ADULT
        undivided = self.size not in welfare.divisors and welfare.column
        is_total = undivided and self.evidence_of_total(undivided)
        return WelfareBasis.HOUSEHOLD if is_total else WelfareBasis.PERSON

    def evidence_of_total(self, column: ColumnProfile) -> Note | None:
        """Return why an amount seems to be the whole household's, or None if it does not."""
        if column.is_about("per_person", "per_adult"):
            return None
        per_head = (Amount(other).divided_by(self.size) for other in self.columns[:_MAX_TRIED])
        if self.size and any(nearly_equal(each.values, column.numbers) for each in per_head):
            return None
        slope = self._size_elasticity(column)
        if slope is not None and slope > _TOTAL_ELASTICITY:
            return Note("drafting.total_by_elasticity")
        if (slope is None or slope > -0.1) and column.is_about("per_household", "total"):
            return Note("drafting.total_by_name")
        return None

    def _size_elasticity(self, column: ColumnProfile) -> float | None:
        if self.size is None:
            return None
        known = (column.numbers > 0) & (self.size.numbers > 0)
        if known.sum() < 20 or not np.ptp(size := np.log(self.size.numbers[known])):
            return None
        size = size - size.mean()
        return float(size @ np.log(column.numbers[known]) / (size @ size))


def _money_columns(columns: Iterable[ColumnProfile]) -> list[ColumnProfile]:
    """Return the columns that look like money and that most households have, likeliest first."""
    found = [
        c
        for c in columns
        if not c.topics & _NOT_WELFARE and c.is_numeric and not c.is_labelled
        if c.n_answers >= min(len(c.cells) / 5, 12 if welfare_score(c.topics) else 100)
        if c.positive_share > 0.7
        # Money is skewed to the right.
        if welfare_score(c.topics) or np.nanmean(c.numbers) > 1.03 * median(c.numbers)
    ]
    return sorted(found, key=lambda c: (-welfare_score(c.topics), -median(c.numbers)))
