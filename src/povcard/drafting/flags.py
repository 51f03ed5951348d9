"""A survey's own poverty flag, and the welfare and line that give it back."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from povcard.drafting.columns import Column, sql_value
from povcard.drafting.figures import Figure, median
from povcard.io.cells import Scalar
from povcard.stats.arrays import Bools, Floats

# Between days, weeks, months, quarters and years; and between units and thousands.
_FACTORS = (12, 365, 365.25, 3, 4, 30, 30.4, 52, 1000)
_SCALES = [(1.0, 1.0), *((each, 1.0) for each in _FACTORS), *((1.0, each) for each in _FACTORS)]
_SCALES += [(365, 12), (12, 365)]


@dataclass(frozen=True, eq=False)
class Flag:
    column: Column
    answers: list[Scalar]  # that mean poor
    is_sure: bool  # of which they are

    @property
    def poor(self) -> Bools:
        return self.column.holds(self.answers)

    @property
    def text(self) -> str:
        """As the study's `poor` takes it."""
        column = self.column
        if self.answers == [1] and column.answers == [0, 1] and not column.missing_codes:
            return column.name
        if len(self.answers) == 1:
            return f"{column.sql} = {sql_value(self.answers[0])}"
        return f"{column.sql} IN ({', '.join(map(sql_value, self.answers))})"


@dataclass(frozen=True)
class Match:
    flag: Flag
    welfare: Figure
    line: Figure
    wrong: int
    compared: int
    line_is_inferred: bool = False

    @property
    def holds(self) -> bool:
        """A few households may differ, as the file's figures are rounded."""
        rarer = min(self.flag.poor.sum(), self.compared - self.flag.poor.sum())
        return bool(self.wrong <= min(0.002 * self.compared, 0.02 * max(rarer, 0)))

    @property
    def evidence(self) -> str:
        agreed = self.compared - self.wrong
        share = "all" if not self.wrong else f"{agreed:,} of"
        return f"the file's own {self.flag.column.cited} for {share} {self.compared:,} households"


def flag_of(column: Column, welfare: Column | None) -> Flag | None:
    """Which answers mean poor: by their wording, or else by the welfare of those who give them."""
    if not 2 <= column.width <= 3 or (column.codes >= 0).mean() < 0.7:
        return None
    if column.is_numeric and not set(column.answers) <= {0, 1, 2, 3, 100}:
        return None
    if len(others := column.meaning("not_poor")) == 1:
        return Flag(column, [each for each in column.answers if each not in others], True)
    if column.yes_and_no and not column.about("not_poor") and column.meaning("yes"):
        return Flag(column, [column.yes_and_no[0]], True)
    if column.width == 2 and column.answers[0] == 0 and not column.about("not_poor"):
        return Flag(column, column.answers[1:], True)
    if welfare is None:
        return Flag(column, column.answers[:1], False) if column.width == 2 else None
    richest = np.argmax([median(welfare.numbers[column.holds([e])]) for e in column.answers])
    return Flag(column, [e for at, e in enumerate(column.answers) if at != richest], False)


def follows(flag: Flag, welfare: Floats) -> bool:
    """Whether nearly all of the flag's poor are under the median of the rest."""
    values, poor = _known(flag, welfare)
    return bool(0 < poor.sum() < len(poor) and (values[poor] < median(values[~poor])).mean() > 0.85)


def compare(flag: Flag, welfare: Figure, line: Figure) -> Match:
    ratio, poor = _known(flag, welfare.values / np.where(line.values > 0, line.values, np.nan))
    return Match(flag, welfare, line, int(((ratio < 1) != poor).sum()), len(poor))


def search(flag: Flag, forms: Iterable[Figure], lines: list[Figure], infer: bool) -> Match | None:
    """The welfare and line that agree best with the flag, if they agree nearly everywhere.

    With `infer`, a line may be brought to another period, or read from where the flag changes.
    """
    found: list[Match] = []
    for welfare in forms:
        if not follows(flag, values := welfare.values):
            continue
        for line in lines:
            scale = _scale(flag, values, line) if infer else line.scale
            match = compare(flag, welfare, line.scaled(scale))
            if match.holds and not match.wrong and scale == (1, 1):
                return match
            found.append(match)
        if infer and (border := _border(flag, values))[0] > 0:
            plain = compare(flag, welfare, Figure(_roundest(*border)))
            found += [Match(flag, welfare, plain.line, plain.wrong, plain.compared, True)]
    holding = [each for each in found if each.holds]
    return min(holding, key=lambda each: (each.line_is_inferred, each.wrong), default=None)


def _scale(flag: Flag, welfare: Floats, line: Figure) -> tuple[float, float]:
    low, high = _border(flag, welfare / np.where(line.values > 0, line.values, np.nan))
    if low <= 1 <= high:
        return (1, 1)
    return min(_SCALES, key=lambda each: abs(each[0] / each[1] * 2 / (low + high) - 1))


def _known(flag: Flag, values: Floats) -> tuple[Floats, Bools]:
    known = np.isfinite(values) & (flag.column.codes >= 0)
    return values[known], flag.poor[known]


def _border(flag: Flag, values: Floats) -> tuple[float, float]:
    """The two values between which the poor would end, if the flag followed these values."""
    values, poor = _known(flag, values)
    if not 0 < (count := int(poor.sum())) < len(values):
        return -1.0, -1.0
    low, high = np.partition(values, [count - 1, count])[count - 1 : count + 1]
    return (float(low), float(high)) if high > 0 and low >= 0 else (-1.0, -1.0)


def _roundest(low: float, high: float) -> float:
    """Of the numbers above `low` and at most `high`, one with the fewest digits."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 16))
    return next((each for each in rounded if low < each <= high), high)
