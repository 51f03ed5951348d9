"""The range of numbers that is credible for a column, given the values that a survey holds."""

import math
from collections.abc import Collection, Iterable, Sequence

from povcard.card.question import MAX_COUNT
from povcard.card.values import Range
from povcard.core.errors import InputError, examples
from povcard.io.cells import stored_forms, stored_value
from povcard.io.missing_codes import isolated_codes, labelled_codes
from povcard.scoring.matching import Key, ValueLabels
from povcard.stats.arrays import Floats

MIN_HEADROOM = 4  # A range reaches at least this far above the greatest count.
_CODE_MARGIN = 1.2  # A code is ruled out only if the survey's values stop this far short of it.
_MAX_NEAR_CODE = 0.002  # A code is unlikely if a smaller share of the rows comes near it.


def credible_range(numbers: Sequence[float], declared: tuple[float, float] | None = None) -> Range:
    """Return the range for a column with these distinct values, in rising order.

    It runs to twice the greatest value, so that honest households a little past the survey's are
    scored. It stops short of the next usual codes for "don't know", such as 96 to 99.
    """
    low, high = float(numbers[0]), float(numbers[-1])
    whole = high <= MAX_COUNT and all(number % 1 == 0 for number in numbers)
    if declared:
        return Range(least=declared[0], most=declared[1], whole=whole)
    most = _round_up(max(2 * high, high + MIN_HEADROOM * whole, 0))
    for digits in range(2, 7):
        if _CODE_MARGIN * high < (first_code := 10**digits - 4) <= most:
            most = first_code - 1
    least = -_round_up(-2 * low) if low < 0 else 0
    return Range.model_validate(
        {"least": stored_value(least), "most": stored_value(most), "whole": whole}
    )


def codes_in_range(values: Floats, allowed: Range) -> tuple[int, ...]:
    """Return the 98s and 99s that a range takes in, though hardly any household comes near them.

    One household with 190 light bulbs does not make 99 a likely answer.
    """
    codes = [10**digits - short for digits in range(2, 7) for short in (2, 1)]
    return tuple(
        code
        for code in codes
        if code <= (allowed.most or 0)
        and code not in values
        and (values >= code / _CODE_MARGIN).mean() < _MAX_NEAR_CODE
    )


def refuse_codes(
    numbers: Sequence[float],
    labels: ValueLabels,
    real_values: Collection[float],
    declared: tuple[float, float] | None,
    file: str,
    column: str,
) -> None:
    """Refuse values that seem to be codes for "don't know", or that the study's range rules out."""
    low, high = declared or (-math.inf, math.inf)
    if outside := [each for each in numbers if not low <= each <= high]:
        shown = examples(map(stored_value, outside))
        raise InputError("survey.outside_range", column=column, numbers=shown).within(file)
    suspects = {*isolated_codes(numbers), *labelled_codes(labels)} - set(real_values)
    if codes := sorted(suspects.intersection(numbers)):
        listed = [stored_value(each) for each in codes]
        named = [
            f"{stored_value(c)} ({labels[c]})" if c in labels else str(stored_value(c))
            for c in codes
        ]
        error = InputError("survey.looks_like_code", column=column, shown=named[:5], codes=listed)
        raise error.within(file)


def stored_numbers(keys: Iterable[Key]) -> list[float]:
    """Return the numbers among some keys, in each form in which a file may store them."""
    return [form for each in keys if isinstance(each, float) for form in stored_forms(each)]


def _round_up(number: float) -> float:
    """Return the number, raised to two significant digits."""
    if number <= 0:
        return 0.0
    places = 1 - math.floor(math.log10(number))
    return float(round(math.ceil(round(number * 10**places, 9)) / 10**places, max(places, 0)))
