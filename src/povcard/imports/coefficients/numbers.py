"""Read a coefficient as a table prints it, with its stars, its standard error and its mark."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_POINTS
from povcard.imports.coefficients.grid import Grid
from povcard.io.readers.numbers import number_readings
from povcard.io.readers.worksheets import UNCALCULATED

_STARS = r"(?:[*\u2217\u204e†‡+]| \.| ?n\.?s\.?)"
_BRACKETED = r"[(\[][^A-DF-Za-df-z]*[0-9][^A-DF-Za-df-z]*[)\]]"
_AFTER_NUMBER = re.compile(rf"(?<=[0-9])(?:\s*{_STARS})*(?:\s*{_BRACKETED})?(?:\s*{_STARS})*$")
_MAX_CHARACTERS = 100


@lru_cache(maxsize=4096)
def readings(cell: str) -> dict[str, float]:
    """Return the number in a cell by each decimal mark that gives one."""
    if len(cell) > _MAX_CHARACTERS or not re.search(r"\d", cell):
        return {}
    text = re.sub(r"[\u2010-\u2014\u2212]", "-", _AFTER_NUMBER.sub("", cell))
    found = number_readings(re.sub(r"^([+-])\s+", r"\1", text))
    return {mark: number for mark, number in found.items() if math.isfinite(number)}


def is_bracketed(cell: str) -> bool:
    """Return whether a cell is a figure in brackets, as a standard error is printed."""
    return bool(re.fullmatch(rf"(?:{_BRACKETED}|\(\.\)){_STARS}*", cell[:_MAX_CHARACTERS]))


class CoefficientStyle:
    """A reader of a table's coefficients. For one such as 1.234, the others show the mark."""

    def __init__(self, grid: Grid, cells: Iterable[str], decimal: str | None) -> None:
        if decimal not in (None, ".", ","):
            raise InputError("imports.formula_unknown_mark", mark=decimal)
        self._grid, self._decimal = grid, decimal
        self._marks = {min(found) for found in map(readings, cells) if len(found) == 1}

    def read(self, cell: str) -> float:
        """Return a cell's number, or refuse to guess it."""
        found, shown = readings(cell), examples([cell])
        if cell == UNCALCULATED:
            raise InputError("imports.formula_uncalculated")
        if not found and is_bracketed(cell):
            raise InputError("imports.formula_in_brackets", cell=shown)
        if self._decimal and not self._grid.sheet and self._decimal not in found:
            found = {}
        if not found:
            raise InputError("imports.formula_not_a_number", cell=shown)
        number = found[self._mark(cell)] if len({*found.values()}) > 1 else min(found.values())
        if abs(number) > MAX_POINTS:
            raise InputError("imports.formula_too_large", cell=shown, limit=MAX_POINTS)
        if number == 0 and re.match(r"[-\u2212]0?[.,]0|.*\*", cell):
            raise InputError("imports.formula_rounded_to_zero", cell=shown)
        return number

    def _mark(self, cell: str) -> str:
        """Return the decimal mark of a cell that may be read with either."""
        marks = {self._decimal} if self._decimal else self._marks
        found = readings(cell)
        values = {"cell": examples([cell]), "fraction": min(found.values(), key=abs)}
        values["whole"] = max(found.values(), key=abs)
        # A number that a workbook stores has a point here, whatever its author's language.
        if self._grid.sheet and re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", cell):
            if "." not in marks | self._marks and marks:
                raise InputError("imports.formula_ambiguous_in_sheet", **values)
            return "."
        if not marks and self._grid.separator == "," and "," not in cell:
            return "."
        if len(marks) != 1:
            raise InputError("imports.formula_ambiguous_number", **values)
        return min(marks)
