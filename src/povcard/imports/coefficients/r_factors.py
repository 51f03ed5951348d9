"""Split the names that R gives to a factor's values, such as `roofMetal`, which mark no join."""

import re
from collections import defaultdict
from dataclasses import replace

from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.layout import Layout
from povcard.imports.coefficients.rows import Row
from povcard.imports.coefficients.values import listed_values

JOINED = re.compile(r"(?P<name>[a-z](?:[a-z0-9_.]*[a-z0-9])?)(?P<value>[A-Z].*)")
# These start the names of columns, such as hasRadio and headAge, far more often than of factors.
_PREFIXES = re.compile("has|is|n|nb|num|no|owns?|hh|head|ln|log|share|pct|prop|total|per|.")


def is_from_r(rows: list[Row]) -> bool:
    """Return whether a table names its constant as R does."""
    return any(row.term == "(Intercept)" for row in rows)


def split_factors(grid: Grid, layout: Layout, rows: list[Row]) -> tuple[list[Row], list[str]]:
    """Return the rows with `roofMetal` as `roof[T.Metal]`, and the factors that were guessed.

    A wrong guess names a column that no data has, so it cannot give a wrong score.
    """
    cells = {row.term: grid.cell(row.index, layout.optional.get("values")) for row in rows}
    lists = {name: {str(e.code) for e in listed_values(cell)} for name, cell in cells.items()}
    listed = {name: values for name, values in lists.items() if len(values) > 1}
    guessed = _guess(rows) if is_from_r(rows) else {}
    known = guessed | {name: values | guessed.get(name, set()) for name, values in listed.items()}
    parts = {name + e: f"{name}[T.{e}]" for name, values in known.items() for e in values}
    split = [
        replace(row, term=":".join(parts.get(each, each) for each in row.term.split(":")))
        for row in rows
    ]
    return split, [name for name in guessed if name not in listed]


def _guess(rows: list[Row]) -> dict[str, set[str]]:
    """Return the values of each name that is joined to several, or to "Yes"."""
    values = defaultdict(set)
    for row in rows:
        for found in filter(None, map(JOINED.fullmatch, row.term.split(":"))):
            if not re.search(r"[=<>^*]|TRUE$", found["value"]):
                values[found["name"]].add(found["value"])
    return {
        name: own
        for name, own in values.items()
        if own == {"Yes"} or (len(own) > 1 and not _PREFIXES.fullmatch(name))
    }
