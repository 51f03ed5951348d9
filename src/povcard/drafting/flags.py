"""Read a survey's own poverty flag, and find the welfare and the line that reproduce it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from povcard.core.messages import Note
from povcard.drafting.amounts import Amount, Scale, median, positive_or_nan
from povcard.drafting.columns import ColumnProfile
from povcard.io.cells import Scalar
from povcard.stats.arrays import Bools, Floats

# These convert between days, weeks, months, quarters and years, and between units and thousands.
_FACTORS = (12, 365, 365.25, 3, 4, 30, 30.4, 52, 1000)
_SCALES = [(1.0, 1.0), *((f, 1.0) for f in _FACTORS), *((1.0, f) for f in _FACTORS)]
_SCALES += [(365, 12), (12, 365)]


@dataclass(frozen=True, eq=False)
class PovertyFlag:
    """A column that marks the poor, with the answers that mean poor."""

    column: ColumnProfile
    poor_answers: list[Scalar]
    is_guess: bool = False  # Whether neither labels nor usual codes tell which answers those are.

    @property
    def poor(self) -> Bools:
        return self.column.is_in(*self.poor_answers)

    @property
    def expression(self) -> str:
        """Return it as the value of a study's `poor`: a column of 0 and 1, or a condition."""
        column = self.column
        if self.poor_answers == [1] and column.answers == [0, 1] and not column.missing_codes:
            return column.name
        return column.sql_is_in(*self.poor_answers)

    def follows(self, welfare: Amount) -> bool:
        """Return whether nearly all of its poor have less welfare than the median of the rest."""
        values, poor = _complete_cases(self, welfare.values)
        both = 0 < poor.sum() < len(poor)
        return bool(both and (values[poor] < median(values[~poor])).mean() > 0.85)


@dataclass(frozen=True)
class FlagAgreement:
    """How well a measure of welfare and a line reproduce a poverty flag."""

    flag: PovertyFlag
    welfare: Amount
    line: Amount
    n_wrong: int
    n_compared: int
    line_is_inferred: bool = False

    @property
    def is_close(self) -> bool:
        """Return whether so few households differ that rounding in the file can explain them."""
        rarer = min(self.flag.poor.sum(), self.n_compared - self.flag.poor.sum())
        return bool(self.n_wrong <= min(0.002 * self.n_compared, 0.02 * max(rarer, 0)))

    @property
    def evidence(self) -> Note:
        """Name the flag, and count the households for which it is reproduced."""
        flag, n = self.flag.column.display_name, self.n_compared
        if self.n_wrong:
            return Note("drafting.flag_for_some", flag=flag, agreed=n - self.n_wrong, n=n)
        return Note("drafting.flag_for_all", flag=flag, n=n)


def read_flag(column: ColumnProfile, welfare: ColumnProfile | None) -> PovertyFlag | None:
    """Find the answers that mean poor, by their labels or else by their households' welfare."""
    answers, is_binary = column.answers, column.n_answers == 2
    if not 2 <= column.n_answers <= 3 or column.answered_share < 0.7:
        return None
    if column.is_numeric and not set(answers) <= {0, 1, 2, 3, 100}:
        return None
    if len(not_poor := column.answers_about("not_poor")) == 1:
        return PovertyFlag(column, [answer for answer in answers if answer not in not_poor])
    if column.yes_and_no and not column.is_about("not_poor") and column.answers_about("yes"):
        return PovertyFlag(column, [column.yes_and_no[0]])
    if is_binary and answers[0] == 0 and not column.is_about("not_poor"):
        return PovertyFlag(column, answers[1:])
    if welfare is None:
        return PovertyFlag(column, answers[:1], is_guess=True) if is_binary else None
    richest = answers[np.argmax([median(welfare.numbers[column.is_in(a)]) for a in answers])]
    return PovertyFlag(column, [answer for answer in answers if answer != richest], is_guess=True)


def measure_agreement(flag: PovertyFlag, welfare: Amount, line: Amount) -> FlagAgreement:
    ratio, poor = _complete_cases(flag, welfare.values / positive_or_nan(line.values))
    return FlagAgreement(flag, welfare, line, int(((ratio < 1) != poor).sum()), len(poor))


def reproduce_flag(
    flag: PovertyFlag, variants: Iterable[Amount], lines: list[Amount], infer: bool
) -> FlagAgreement | None:
    """Return the variant of welfare and the line that agree best with the flag, if any is close.

    With `infer`, a line may be scaled to another period, or read from where the flag changes.
    """
    tried = []
    for welfare in filter(flag.follows, variants):
        for line in lines:
            scale = _best_scale(flag, welfare, line) if infer else line.scale
            agreement = measure_agreement(flag, welfare, line.with_scale(scale))
            if not agreement.n_wrong and scale == (1, 1):
                return agreement
            tried.append(agreement)
        if infer and (gap := _threshold_gap(flag, welfare.values))[0] > 0:
            agreement = measure_agreement(flag, welfare, Amount(_roundest(*gap)))
            tried.append(replace(agreement, line_is_inferred=True))
    close = [each for each in tried if each.is_close]
    return min(close, key=lambda each: (each.line_is_inferred, each.n_wrong), default=None)


def _best_scale(flag: PovertyFlag, welfare: Amount, line: Amount) -> Scale:
    """Return the change of period or unit that puts the line nearest to where the flag changes."""
    low, high = _threshold_gap(flag, welfare.values / positive_or_nan(line.values))
    if low <= 1 <= high:
        return (1, 1)
    return min(_SCALES, key=lambda scale: abs(scale[0] / scale[1] * 2 / (low + high) - 1))


def _complete_cases(flag: PovertyFlag, values: Floats) -> tuple[Floats, Bools]:
    """Return the values and the flag of the households that have both."""
    known = np.isfinite(values) & (flag.column.codes >= 0)
    return values[known], flag.poor[known]


def _threshold_gap(flag: PovertyFlag, values: Floats) -> tuple[float, float]:
    """Return the two values between which a line marks as many poor as the flag, or (-1, -1)."""
    values, poor = _complete_cases(flag, values)
    if not 0 < (count := int(poor.sum())) < len(values):
        return -1.0, -1.0
    low, high = np.partition(values, [count - 1, count])[count - 1 : count + 1]
    return (float(low), float(high)) if high > 0 and low >= 0 else (-1.0, -1.0)


def _roundest(low: float, high: float) -> float:
    """Return a number with the fewest digits that is above `low` and at most `high`."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 16))
    return next((number for number in rounded if low < number <= high), high)
