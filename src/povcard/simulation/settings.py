"""The budgets, costs and alternative schemes of a simulated programme."""

import math
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from povcard.card.model import Model, NameList
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_BANDS, MAX_BUDGETS

Budgets = float | str | Iterable[float | str]
MAX_MONEY = 1e24


class SimulationSettings(Model):
    """The keywords of `simulate` that describe the programme, with their limits."""

    interview_cost: float = Field(ge=0, le=MAX_MONEY)
    question_cost: float = Field(ge=0, le=MAX_MONEY)
    interview_lasts: float = Field(ge=0.001)
    admin_share: float = Field(ge=0, lt=1)
    targeting_share: float = Field(ge=0, lt=1)
    budget_unit: Literal["total", "per-person", "gap"]
    population: float | None = Field(ge=1, le=1e11)
    unit: Unit
    objective: Literal["gap", "squared_gap"]
    line: str | None
    bands: int = Field(ge=1, le=MAX_BANDS)
    areas: NameList
    categories: NameList
    grants: NameList


def parse_budgets(budget: Budgets) -> list[float]:
    """Return the distinct amounts in rising order, from numbers and ranges typed FROM:TO:STEP."""
    items = budget if isinstance(budget, Iterable) and not isinstance(budget, str) else [budget]
    budgets = sorted({amount for each in items for amount in _parse_amounts(str(each))})
    if not 1 <= len(budgets) <= MAX_BUDGETS:
        raise InputError("simulation.number_of_budgets", limit=MAX_BUDGETS, n=len(budgets))
    return budgets


def _parse_amounts(text: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(":")]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 3) or not all(0 <= each < MAX_MONEY for each in numbers):
        raise InputError("simulation.bad_budget", text=examples([text]))
    if len(numbers) == 1:
        return numbers
    low, high, step = numbers
    if not (step > 0 and 0 <= (high - low) / step < MAX_BUDGETS):
        raise InputError("simulation.bad_range", text=examples([text]), limit=MAX_BUDGETS)
    steps = math.floor((high - low) / step + 1e-9)
    return [float(f"{low + each * step:.12g}") for each in range(steps + 1)]
