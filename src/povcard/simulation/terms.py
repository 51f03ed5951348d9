"""What the user says of a programme: its budgets, its costs and its rivals."""

import math
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from povcard.card.card import Unit
from povcard.card.model import Model, NameList
from povcard.core.errors import InputError
from povcard.core.limits import MAX_BANDS, MAX_BUDGETS

Budgets = float | str | Iterable[float | str]
MAX_MONEY = 1e24


class Costs(Model):
    """All are paid out of the budget."""

    interview_cost: float = Field(0, ge=0, le=MAX_MONEY)  # for each household
    question_cost: float = Field(0, ge=0, le=MAX_MONEY)  # for each question asked of it
    interview_lasts: float = Field(1, ge=0.001)  # periods of welfare
    admin_share: float = Field(0, ge=0, lt=1)  # of the budget, in every scheme
    targeting_share: float = Field(0, ge=0, lt=1)  # besides, where some are left out

    def of_interviews(self, households: float, questions: float) -> float:
        """For one period."""
        once = self.interview_cost * households + self.question_cost * questions
        return once / self.interview_lasts


class Terms(Costs):
    budget_unit: Literal["total", "per-person", "gap"] = "total"
    population: float | None = Field(None, ge=1, le=1e11)
    unit: Unit = "people"  # to which a transfer is paid
    objective: Literal["gap", "squared_gap"] = "squared_gap"
    line: str | None = None
    bands: int = Field(20, ge=1, le=MAX_BANDS)
    areas: NameList = ()
    categories: NameList = ()
    grants: NameList = ()

    @property
    def power(self) -> int:
        return 1 if self.objective == "gap" else 2


def budgets_of(given: Budgets) -> list[float]:
    """Rising, from numbers and from ranges typed as FROM:TO:STEP."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    budgets = sorted({amount for each in several for amount in _amounts(str(each))})
    if not 1 <= len(budgets) <= MAX_BUDGETS:
        raise InputError(f"Give from 1 to {MAX_BUDGETS} budgets, not {len(budgets):,}.")
    return budgets


def _amounts(text: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(":")]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 3) or not all(0 <= each < MAX_MONEY for each in numbers):
        raise InputError(
            f"The budget {text[:60]!r} is no amount of 0 or more. Write 2500000 or 2.5e6, with no "
            "commas or signs; for several, repeat --budget or write FROM:TO:STEP. For a quarter "
            "of the poverty gap, write --budget 0.25 --budget-unit gap."
        )
    if len(numbers) == 1:
        return numbers
    low, high, step = numbers
    if not (step > 0 and 0 <= (high - low) / step < MAX_BUDGETS):
        raise InputError(
            f"The range of budgets {text!r} must rise FROM:TO:STEP, in under {MAX_BUDGETS} steps."
        )
    steps = math.floor((high - low) / step + 1e-9)
    return [float(f"{low + each * step:.12g}") for each in range(steps + 1)]
