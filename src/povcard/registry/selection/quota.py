"""How many places a list has: a share, a number or a budget, in all or for each area."""

import math
from dataclasses import dataclass
from fractions import Fraction

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.cells import numbers_of
from povcard.io.ids import code_text
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, open_source
from povcard.scoring.headers import find_column

# Each kind of quota, with the message that names its option.
_KINDS = {
    "share": "registry.share_option",
    "households": "registry.households_option",
    "people": "registry.people_option",
    "budget": "registry.budget_option",
}


@dataclass(frozen=True)
class QuotaOptions:
    """The keywords of `select` that set the number of places, before they are checked."""

    share: float | None
    households: int | None
    people: int | None
    budget: float | None
    quotas: Data | None
    transfer: float | None
    unit: str | None
    by: str | None


@dataclass(frozen=True)
class QuotaRule:
    """A checked rule for the number of places."""

    kind: str
    amount: float | dict[str, float]  # one for all areas, or one for each
    unit: str  # what takes up a place: "people" or "households"
    transfer: float | None
    by: str | None

    def places(self, amount: float, present: int) -> int:
        """Return the places, rounded down in exact arithmetic so that 0.29 of 100 is 29."""
        exact = Fraction(str(amount))
        if self.kind == "share":
            return math.floor(exact * present + Fraction(1, 10**6))
        return math.floor(exact / Fraction(str(self.transfer or 1)))

    def in_units(self, count: int) -> Note:
        """Return a number of places as so many people or households."""
        return Note("registry.people" if self.unit == "people" else "core.households", count=count)


def parse_rule(options: QuotaOptions, card_unit: str, reading: ReadingOptions) -> QuotaRule:
    """Check that the options give exactly one rule, and read any table of quotas."""
    given = {kind: value for kind in _KINDS if (value := getattr(options, kind)) is not None}
    if len(given) + (options.quotas is not None) != 1:
        raise InputError("registry.one_rule_needed")
    amount: float | dict[str, float]
    if options.quotas is not None:
        kind, amount = _read_quotas(options.quotas, options.by, reading)
    else:
        [(kind, amount)] = given.items()
        _check_amount(kind, amount, name := Note(_KINDS[kind]))
        if options.by is not None and kind != "share":
            raise InputError("registry.total_with_areas", name=name, by=options.by)
    _check_transfer(kind, options.transfer)
    unit = _resolve_unit(kind, options.unit, card_unit)
    return QuotaRule(kind, amount, unit, options.transfer, options.by)


def _resolve_unit(kind: str, unit: str | None, card_unit: str) -> str:
    if unit not in (None, "people", "households"):
        raise InputError("registry.unknown_unit", unit=unit)
    if kind in ("people", "households"):
        if unit not in (None, kind):
            raise InputError("registry.unit_conflict", name=Note(_KINDS[kind]), unit=unit)
        return kind
    return unit or (card_unit if kind == "share" else "households")


def _check_transfer(kind: str, transfer: float | None) -> None:
    if kind == "budget" and transfer is None:
        raise InputError("registry.transfer_needed")
    if kind != "budget" and transfer is not None:
        raise InputError("registry.transfer_without_budget")
    if transfer is not None and not 0 < transfer < math.inf:
        raise InputError("registry.invalid_transfer", transfer=transfer)


def _check_amount(kind: str, amount: float, name: str | Note) -> None:
    if kind == "share" and not 0 <= amount <= 1:
        raise InputError("registry.invalid_share", name=name, amount=amount)
    if not 0 <= amount < 1e18 or (kind in ("households", "people") and amount % 1):
        code = "registry.invalid_budget" if kind == "budget" else "registry.invalid_count"
        raise InputError(code, name=name, amount=amount)


def _read_quotas(
    data: Data, by: str | None, reading: ReadingOptions
) -> tuple[str, dict[str, float]]:
    """Return the kind of quota that a table holds, and each area's amount."""
    if by is None:
        raise InputError("registry.quotas_without_areas")
    text_options = ReadingOptions(encoding=reading.encoding, decimal=reading.decimal)
    source = open_source(data, [by, *_KINDS], text_options)
    area = find_column(by, source.columns)
    headers = {kind: header for kind in _KINDS if (header := find_column(kind, source.columns))}
    if area is None or len(headers) != 1:
        columns = {"kinds": examples(_KINDS), "found": examples(source.columns)}
        raise InputError("registry.quota_columns", file=source.name, by=by, **columns)
    [(kind, header)] = headers.items()
    table = source.read([area, header], [header])
    quotas: dict[str, float] = {}
    rows = zip(code_text(table[area]), numbers_of(table[header]), strict=True)
    for row, (name, amount) in enumerate(rows):
        try:
            if name is None or amount is None:
                raise InputError("registry.incomplete_quota", cells=examples(table.row(row)))
            if name in quotas:
                raise InputError("registry.repeated_quota", area=name)
            _check_amount(kind, amount, repr(header))
        except InputError as error:
            place = Note("registry.row_of_file", file=source.name, row=source.row_name(row))
            raise error.within(place) from None
        quotas[name] = amount
    return kind, quotas
