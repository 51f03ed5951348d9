"""The areas of a registry, and the quota of each."""

from collections.abc import Mapping

import polars as pl

from povcard.core.errors import InputError, counted, examples, suggestion
from povcard.core.limits import MAX_AREAS
from povcard.io.cells import Scalar, key
from povcard.io.ids import code_text
from povcard.registry.selection.rule import Rule
from povcard.scoring.matching import ValueLabels


class Areas:
    """Numbers areas as they come. Case and padding do not tell two apart."""

    def __init__(self, value_labels: ValueLabels) -> None:
        self._labels = {key(code): label for code, label in value_labels.items()}
        self._numbers: dict[str, int] = {}
        self._codes: dict[int, str] = {}

    def number(self, column: pl.Series) -> pl.Series:
        """Each household's area; null for a blank."""
        distinct = column.drop_nulls().unique()
        numbers = [None if code is None else self._number(code) for code in code_text(distinct)]
        if len(self._numbers) > MAX_AREAS:
            raise InputError(
                f"The column {column.name!r} has over {MAX_AREAS:,} areas, which is the limit. "
                "Is it the right column?"
            )
        new = pl.Series(numbers, dtype=pl.UInt32)
        return column.replace_strict(distinct, new, default=None, return_dtype=pl.UInt32)

    def name(self, number: int) -> str:
        code = self._codes[number]
        return f"{code} ({self._labels[key(code)]})" if key(code) in self._labels else code

    def amounts(self, rule: Rule) -> tuple[dict[int, float], list[str]]:
        """Each area's quota, found by its code or else its label; and the quotas left over."""
        if not isinstance(rule.amount, dict):
            return dict.fromkeys(self._codes or [0], rule.amount), []
        listed = {_folded(name): name for name in rule.amount}
        if len(listed) < len(rule.amount):
            twice = [name for name in rule.amount if listed[_folded(name)] != name]
            raise InputError(f"The quotas list {examples(twice)} twice. Keep one.")
        names = {number: self._listed_as(code, listed) for number, code in self._codes.items()}
        if lacking := sorted(self.name(number) for number, name in names.items() if not name):
            raise InputError(
                f"There is no quota for {counted(len(lacking), 'area')} of {rule.by!r}: "
                f"{examples(lacking)}.{suggestion(lacking[0], rule.amount)} "
                "List every area, with 0 for one that gets no places."
            )
        used = set(names.values())
        if len(used) < len(names):
            raise InputError(f"Several codes of {rule.by!r} share a label. List quotas by code.")
        amounts = {number: rule.amount[name] for number, name in names.items()}
        return amounts, [name for name in rule.amount if name not in used]

    def _number(self, code: str) -> int:
        number = self._numbers.setdefault(_folded(code), len(self._numbers))
        self._codes[number] = min(code, self._codes.get(number, code))
        return number

    def _listed_as(self, code: str, listed: Mapping[str, str]) -> str:
        label = self._labels.get(key(code), code)
        return listed.get(_folded(code)) or listed.get(_folded(label), "")


def _folded(name: Scalar) -> str:
    """Numerals stay text: the districts 1.1 and 1.10 are two."""
    return folded if isinstance(folded := key(name), str) else str(name).strip()
