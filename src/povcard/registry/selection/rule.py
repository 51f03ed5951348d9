"""How many places a list has: a share, a number or a budget, in all or for each area."""

import math
from dataclasses import dataclass
from fractions import Fraction

from povcard.core.errors import InputError, examples
from povcard.io.cells import numbers_of
from povcard.io.ids import code_text
from povcard.io.sources import Source
from povcard.scoring.headers import find_column

KINDS = ("share", "households", "people", "budget")


@dataclass(frozen=True)
class Rule:
    kind: str
    amount: float | dict[str, float]
    """One for all areas, or one for each."""
    unit: str
    """What takes up a place."""
    transfer: float | None
    by: str | None

    def places(self, amount: float, present: int) -> int:
        """Rounded down, so that no quota is overrun; exactly, so that 0.29 of 100 is 29."""
        exact = Fraction(str(amount))
        if self.kind == "share":
            return math.floor(exact * present + Fraction(1, 10**6))
        return math.floor(exact / Fraction(str(self.transfer or 1)))

    def text(self) -> str:
        where = f" in each area of {self.by!r}" if self.by else ""
        each = "person" if self.unit == "people" else "household"
        paying = f", at {self.transfer:,.15g} a {each}" if self.transfer else ""
        if isinstance(self.amount, dict):
            return f"a quota ({self.kind}){where}{paying}"
        if self.kind == "share":
            return f"the poorest {self.amount * 100:.10g}% of the scored {self.unit}{where}"
        if self.kind == "budget":
            return f"a budget of {self.amount:,.15g}{paying}"
        return f"the poorest {self.amount:,.0f} {self.unit}"


def parse_rule(
    amounts: dict[str, float | None],
    quotas: Source | None,
    by: str | None,
    transfer: float | None,
    unit: str | None,
    card_unit: str,
) -> Rule:
    given = {kind: amount for kind, amount in amounts.items() if amount is not None}
    if len(given) + (quotas is not None) != 1:
        raise InputError("Give one of --share, --households, --people, --budget and --quotas.")
    amount: float | dict[str, float]
    if quotas is not None:
        kind, amount = _read_quotas(quotas, by)
    else:
        [(kind, amount)] = given.items()
        _check_amount(kind, amount, f"--{kind}")
        if by is not None and kind != "share":
            raise InputError(
                f"--{kind} does not say how much of it each area of {by!r} gets. List them in a "
                "file and give it as --quotas, or give every area the same --share."
            )
    _check_transfer(kind, transfer)
    return Rule(kind, amount, _unit(kind, unit, card_unit), transfer, by)


def _unit(kind: str, unit: str | None, card_unit: str) -> str:
    if unit not in (None, "people", "households"):
        raise InputError(f"--unit must be people or households, not {unit!r}.")
    if kind in ("people", "households"):
        if unit not in (None, kind):
            raise InputError(f"A number of {kind} cannot go with --unit {unit}. Leave that out.")
        return kind
    return unit or (card_unit if kind == "share" else "households")


def _check_transfer(kind: str, transfer: float | None) -> None:
    if kind == "budget" and transfer is None:
        raise InputError(
            "A budget needs --transfer: what each household gets or, with --unit people, "
            "each person."
        )
    if kind != "budget" and transfer is not None:
        raise InputError("--transfer goes only with a budget.")
    if transfer is not None and not 0 < transfer < math.inf:
        raise InputError(f"--transfer must be over 0, not {transfer:g}.")


def _check_amount(kind: str, amount: float, place: str) -> None:
    if kind == "share" and not 0 <= amount <= 1:
        raise InputError(f"{place} must be from 0 to 1, not {amount:g}. For 15%, write 0.15.")
    if not 0 <= amount < 1e18 or (kind in ("households", "people") and amount % 1):
        number = "an amount" if kind == "budget" else "a whole number"
        raise InputError(f"{place} must be {number}, 0 or more, not {amount:g}.")


def _read_quotas(source: Source, by: str | None) -> tuple[str, dict[str, float]]:
    if by is None:
        raise InputError("--quotas needs --by, the column that gives each household's area.")
    area = find_column(by, source.columns)
    headers = {kind: header for kind in KINDS if (header := find_column(kind, source.columns))}
    if area is None or len(headers) != 1:
        raise InputError(
            f"{source.name} needs the column {by!r} and just one of {examples(KINDS)}. "
            f"It has {examples(source.columns)}."
        )
    [(kind, header)] = headers.items()
    table = source.read([area, header], [header])
    amounts = numbers_of(table[header])
    quotas: dict[str, float] = {}
    for row, (name, amount) in enumerate(zip(code_text(table[area]), amounts, strict=True)):
        place = f"{source.name}, {source.row_name(row)}"
        if name is None or amount is None:
            raise InputError(f"{place} needs an area and a number: {examples(table.row(row))}.")
        if name in quotas:
            raise InputError(f"{place}: the area {name!r} is listed twice. Keep one.")
        _check_amount(kind, amount, f"{place}: {header!r}")
        quotas[name] = amount
    return kind, quotas
