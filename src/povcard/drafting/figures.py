"""An amount for each household, with the text by which a study names it."""

from dataclasses import dataclass

import numpy as np

from povcard.drafting.columns import Column
from povcard.io.cells import tidy
from povcard.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Figure:
    """A column or a number, perhaps divided by columns and brought to another period."""

    base: Column | float
    divisors: tuple[Column, ...] = ()
    scale: tuple[float, float] = (1, 1)  # times the first, over the second

    def over(self, column: Column | None) -> "Figure":
        return self if column is None else Figure(self.base, (*self.divisors, column), self.scale)

    def scaled(self, scale: tuple[float, float]) -> "Figure":
        return Figure(self.base, self.divisors, scale)

    @property
    def column(self) -> Column | None:
        return self.base if isinstance(self.base, Column) else None

    @property
    def parts(self) -> tuple[Column, ...]:
        return (self.column, *self.divisors) if self.column else self.divisors

    @property
    def cited(self) -> str:
        return self.column.cited if self.column else str(self.text)

    @property
    def text(self) -> str | float:
        if not isinstance(self.base, Column):
            return tidy(float(self.base))
        times, over = self.scale
        steps = [f" / {each.sql}" for each in self.divisors]
        steps += [f" * {times:g}"] * (times != 1) + [f" / {over:g}"] * (over != 1)
        return self.base.sql + "".join(steps) if steps else self.base.name

    @property
    def values(self) -> Floats:
        """NaN where a part is missing. A number is one value for all."""
        values = self.base.numbers if isinstance(self.base, Column) else np.array([self.base])
        for each in self.divisors:
            values = values / np.where(each.numbers > 0, each.numbers, np.nan)
        return values * self.scale[0] / self.scale[1]

    def about(self, *topics: str) -> bool:
        return self.column is not None and self.column.about(*topics)


def median(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else np.nan


def alike(first: Floats, second: Floats) -> bool:
    """Whether nearly all of the values that both have are equal, but for rounding."""
    known = np.isfinite(first) & np.isfinite(second)
    return bool(known.any() and np.isclose(first[known], second[known], rtol=2e-3).mean() > 0.95)
