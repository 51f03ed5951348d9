"""Turn the rows of a result's tables into Polars frames."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args, get_type_hints

import polars as pl

from povcard.core.json_values import to_jsonable
from povcard.stats.design import Estimate

_SUFFIXES = {"value": "", "se": "_se", "low": "_low", "high": "_high"}


def to_frame(row_class: type, rows: Sequence[Any]) -> pl.DataFrame:
    """Return a column for each field of the rows' dataclass. A figure that is unknown is null.

    An `Estimate` called x gives the columns x, x_se, x_low and x_high.
    """
    columns = []
    for name, hint in get_type_hints(row_class).items():
        values, types = to_jsonable([getattr(row, name) for row in rows]), (hint, *get_args(hint))
        if Estimate in types:
            columns += [
                pl.Series(name + suffix, [each and each[part] for each in values], pl.Float64)
                for part, suffix in _SUFFIXES.items()
            ]
        elif hint == tuple[float, ...]:
            is_whole = all(isinstance(number, int) for each in values for number in each)
            columns.append(pl.Series(name, values, pl.List(pl.Int64 if is_whole else pl.Float64)))
        else:
            columns.append(pl.Series(name, values, pl.Float64 if float in types else None))
    return pl.DataFrame(columns)


def stack_tables(row_class: type, tables: Mapping[Any, Sequence[Any]], *keys: str) -> pl.DataFrame:
    """Stack tables, with their keys in the first columns. A key is a text or a tuple of them."""
    labels = [key if len(keys) > 1 else (key,) for key, rows in tables.items() for _ in rows]
    first = pl.DataFrame(labels, dict.fromkeys(keys, pl.String), orient="row")
    return first.hstack(to_frame(row_class, [row for rows in tables.values() for row in rows]))
