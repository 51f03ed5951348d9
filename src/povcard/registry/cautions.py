"""What scoring takes on trust, counted: other headers, blanks and odd ids."""

from collections import Counter

import polars as pl

from povcard.core.errors import counted, examples
from povcard.expressions.to_polars import cell
from povcard.io.cells import is_blank, key
from povcard.registry.registry import Registry

_EXACT_UP_TO: dict[pl.DataType, int] = {pl.Float32(): 2**24, pl.Float64(): 2**53}


class Cautions:
    def __init__(self, registry: Registry) -> None:
        self._registry, binding = registry, registry.binding
        self._blanks: Counter[str] = Counter()
        self._rounded = Counter(dict.fromkeys(binding.ids.values(), 0))
        for question in registry.card.inputs:
            if question.blank_answer and (header := binding.header_of.get(question.column)):
                self._blanks[header] = 0

    def add(self, cells: pl.DataFrame) -> None:
        for header in self._blanks:
            self._blanks[header] += cells.select(
                is_blank(cell(header), cells.schema[header]).sum()
            ).item()
        for header in self._rounded:
            self._rounded[header] += _rounded_ids(cells[header])

    def notes(self) -> list[str]:
        registry, binding = self._registry, self._registry.binding
        read = (binding.ids | binding.header_of).items()
        renamed = [f"{name!r} from {examples([at])}" for name, at in read if key(name) != key(at)]
        notes = registry.source.notes + ([f"Read {', '.join(renamed)}."] if renamed else [])
        notes += [
            f"{header!r} is blank in {counted(count, 'row')}, and the card takes that as an answer."
            for header, count in (+self._blanks).items()
        ]
        return notes + [
            f"The id {header!r} may have lost digits in {counted(count, 'row')}: it was stored as "
            "a number too long for its type. Export it from its source again, as text."
            for header, count in (+self._rounded).items()
        ]


def _rounded_ids(ids: pl.Series) -> int:
    """Such as a Stata float of nine digits, or Excel's 3.20123E+15."""
    if ids.dtype == pl.String:
        return int(ids.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$").sum())
    return int((ids > _EXACT_UP_TO[ids.dtype]).sum()) if ids.dtype in _EXACT_UP_TO else 0
