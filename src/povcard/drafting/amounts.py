"""An amount for each household, such as welfare or a line, and how a study writes it."""

from dataclasses import dataclass, replace

import numpy as np

from povcard.drafting.columns import ColumnProfile
from povcard.io.cells import stored_value
from povcard.stats.arrays import Floats

Scale = tuple[float, float]  # A multiplier and a divisor, such as (365, 12) from days to months.


@dataclass(frozen=True, eq=False)
class Amount:
    """A column or a number, perhaps divided by other columns and scaled to another period."""

    base: ColumnProfile | float
    divisors: tuple[ColumnProfile, ...] = ()
    scale: Scale = (1, 1)

    def divided_by(self, column: ColumnProfile | None) -> "Amount":
        return self if column is None else replace(self, divisors=(*self.divisors, column))

    def with_scale(self, scale: Scale) -> "Amount":
        return replace(self, scale=scale)

    def is_about(self, *topics: str) -> bool:
        return self.column is not None and self.column.is_about(*topics)

    @property
    def column(self) -> ColumnProfile | None:
        return self.base if isinstance(self.base, ColumnProfile) else None

    @property
    def columns(self) -> tuple[ColumnProfile, ...]:
        return (self.column, *self.divisors) if self.column else self.divisors

    @property
    def display_name(self) -> str:
        return self.column.display_name if self.column else str(self.expression)

    @property
    def expression(self) -> str | float:
        """Return it as a study writes it: a number, a column's name, or SQL."""
        if not isinstance(self.base, ColumnProfile):
            return stored_value(float(self.base))
        times, over = self.scale
        steps = [f" / {column.sql}" for column in self.divisors]
        steps += [f" * {times:g}"] * (times != 1) + [f" / {over:g}"] * (over != 1)
        return self.base.sql + "".join(steps) if steps else self.base.name

    @property
    def values(self) -> Floats:
        """Return each household's amount, or NaN. A plain number gives an array of one value."""
        values = self.column.numbers if self.column else np.array([self.base])
        for column in self.divisors:
            values = values / positive_or_nan(column.numbers)
        return values * self.scale[0] / self.scale[1]


def positive_or_nan(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)


def median(values: Floats) -> float:
    """Return the median of the finite values, or NaN, without NumPy's warning, if none is."""
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else np.nan


def nearly_equal(first: Floats, second: Floats) -> bool:
    """Return whether nearly all the values that both have are equal, apart from rounding."""
    known = np.isfinite(first) & np.isfinite(second)
    return bool(known.any() and np.isclose(first[known], second[known], rtol=2e-3).mean() > 0.95)
