"""The areas of a registry, and the quota of each."""

from collections.abc import Mapping

import polars as pl

from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.limits import MAX_AREAS
from povcard.io.cells import Scalar, key
from povcard.io.ids import code_text
from povcard.registry.selection.quota import QuotaRule
from povcard.scoring.matching import ValueLabels


class AreaIndex:
    """A numbering of areas, as they are found. Case and padding do not tell two apart."""

    def __init__(self, value_labels: ValueLabels) -> None:
        self._labels = {key(code): label for code, label in value_labels.items()}
        self._numbers: dict[str, int] = {}
        self._codes: dict[int, str] = {}

    def encode(self, column: pl.Series) -> pl.Series:
        """Return the number of each household's area, or null for a blank."""
        distinct = column.drop_nulls().unique()
        numbers = [None if code is None else self._number(code) for code in code_text(distinct)]
        if len(self._numbers) > MAX_AREAS:
            raise InputError("registry.too_many_areas", column=column.name, limit=MAX_AREAS)
        new = pl.Series(numbers, dtype=pl.UInt32)
        return column.replace_strict(distinct, new, default=None, return_dtype=pl.UInt32)

    def name(self, number: int) -> str:
        """Return an area's code, with its label if it has one."""
        code = self._codes[number]
        return f"{code} ({self._labels[key(code)]})" if key(code) in self._labels else code

    def amounts(self, rule: QuotaRule) -> tuple[dict[int, float], list[str]]:
        """Return each area's quota, found by code or else by label, and the unused quotas."""
        if not isinstance(rule.amount, dict):
            return dict.fromkeys(self._codes or [0], rule.amount), []
        listed = {_normalise(name): name for name in rule.amount}
        if len(listed) < len(rule.amount):
            twice = [name for name in rule.amount if listed[_normalise(name)] != name]
            raise InputError("registry.areas_listed_twice", areas=examples(twice))
        names = {number: self._listed_as(code, listed) for number, code in self._codes.items()}
        if lacking := sorted(self.name(number) for number, name in names.items() if not name):
            raise InputError(
                "registry.areas_without_quota",
                count=len(lacking),
                by=rule.by,
                areas=examples(lacking),
                hint=did_you_mean(lacking[0], rule.amount),
            )
        used = set(names.values())
        if len(used) < len(names):
            raise InputError("registry.shared_area_label", by=rule.by)
        amounts = {number: rule.amount[name] for number, name in names.items()}
        return amounts, [name for name in rule.amount if name not in used]

    def _number(self, code: str) -> int:
        number = self._numbers.setdefault(_normalise(code), len(self._numbers))
        self._codes[number] = min(code, self._codes.get(number, code))
        return number

    def _listed_as(self, code: str, listed: Mapping[str, str]) -> str:
        label = self._labels.get(key(code), code)
        return listed.get(_normalise(code)) or listed.get(_normalise(label), "")


def _normalise(name: Scalar) -> str:
    """Fold a name's case and padding. A numeral stays text, as districts 1.1 and 1.10 differ."""
    return folded if isinstance(folded := key(name), str) else str(name).strip()
