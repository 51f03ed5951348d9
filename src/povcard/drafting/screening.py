"""Why a column should not be an indicator."""

from dataclasses import dataclass, field

import numpy as np

from povcard.core.errors import counted
from povcard.drafting.columns import MAX_ANSWERS, Column, steady_within
from povcard.drafting.figures import median
from povcard.drafting.keywords import reason_against
from povcard.drafting.leaks import Leaks
from povcard.methods.steps.candidates import MAX_BLANK

_DATE = r"^\s*[0-9]{1,4}([-/.][0-9]{1,2}[-/.][0-9]{2,4}|:[0-9]{2})"
_MAX_COUNT = 30  # a whole number up to this is not money


@dataclass
class Screen:
    leaks: Leaks | None
    cluster: Column | None
    _seen: dict[tuple[int, int], Column] = field(default_factory=dict)

    def reason(self, column: Column) -> str | None:
        if column.choice_of:
            return f"one of the choices of {column.choice_of}"
        if column.is_multiple:
            return _by_words(column)
        return (
            _by_words(column)
            or _by_values(column)
            or self._of_the_area(column)
            or (self.leaks and self.leaks.reason(column))
            or _is_money(column)
            or self.repeats(column)
        )

    def repeats(self, column: Column) -> str | None:
        """Two yes/no questions may agree by chance, so only longer lists are compared."""
        if column.width <= 2 and not column.about("place"):
            return None
        first = self._seen.setdefault((column.width, hash(column.codes.tobytes())), column)
        return None if first is column else f"it repeats {first.name}"

    def _of_the_area(self, column: Column) -> str | None:
        if not column.is_numeric or column.is_whole:
            return None
        if self.cluster is None:
            near_one = column.distinct[0] > 0.5 and column.distinct[-1] < 2
            return "it looks like a price deflator: a fraction near one" if near_one else None
        fractional = np.mean(column.numbers % 1 > 0) > 0.5
        if fractional and steady_within(self.cluster.codes, column.numbers) > 0.5:
            return "a deflator, or another figure of the area: a fraction, fixed in most clusters"
        return None


def _by_words(column: Column) -> str | None:
    if len(column.meaning("sensitive_answer")) > 1:
        return reason_against(frozenset({"sensitive"}))
    topics = column.topics
    # "Name of region", in codes, identifies nobody; and a yes or no is no line or weight.
    if column.is_labelled:
        topics -= {"personal", "specify"}
    if column.width == 2 and (column.yes_and_no or column.answers == [1, 2]):
        topics -= {"personal", "specify", "line", "weight", "id"}
    return reason_against(topics)


def _by_values(column: Column) -> str | None:
    rows, answered = len(column.cells), int((column.codes >= 0).sum())
    if not answered:
        return "it is blank for every household"
    if column.width == 1 and not is_tick(column):
        return "every household that answers gives the same answer"
    if column.absent is not None and column.absent.mean() > MAX_BLANK:
        return f"its file lacks {column.absent.mean():.0%} of the households"
    if not column.is_numeric and column.cells.str.contains(_DATE).sum() > answered / 2:
        return "a date or a time"
    if column.width == answered > MAX_ANSWERS and column.is_whole and not _is_amount(column):
        return "an id: it differs for every household"
    if not column.is_numeric and column.width > max(answered / 2, 10):
        return "free text, or an id"
    listed = not column.is_numeric or column.is_labelled or column.about("place")
    if listed and column.width > MAX_ANSWERS and not column.about("measure", "count"):
        return f"it has {column.width:,} answers, too many to print"
    if column.is_numeric and (strays := list(filter(column.is_free_text, column.texts))):
        count = counted(sum(column.texts[text] for text in strays), "cell")
        return f"words stand among its numbers, in {count}: correct them in the file"
    if (coded := (rows - answered - column.blank.sum()) / rows) > MAX_BLANK:
        return f"{coded:.0%} of it is missing codes"
    return None


def is_tick(column: Column) -> bool:
    """One mark, and otherwise blank."""
    if column.width != 1 or not (column.answers == [1] or column.meaning("yes")):
        return False
    blank = column.blank if column.absent is None else column.blank & ~column.absent
    return bool(blank.mean() > 0.02)


def _is_amount(column: Column) -> bool:
    return column.about("spending", "income", "welfare", "money")


def _is_money(column: Column) -> str | None:
    if not column.is_numeric or column.is_labelled or column.width <= 2:
        return None
    if column.is_whole and column.distinct[-1] <= _MAX_COUNT:
        return None
    if column.about("spending", "income", "welfare"):
        return "it leaks welfare: an amount of spending or income"
    if column.about("money"):
        return "an amount of money, which may be part of welfare and is hard to check"
    large = column.width > 20 and median(column.numbers[column.numbers > 0]) >= 150
    if large and not column.about("measure", "count"):
        return "it looks like an amount of money, or a code"
    return None
