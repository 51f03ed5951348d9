"""The `where` that leaves out, with a count, the households that lack what a build needs."""

from collections.abc import Iterator

import numpy as np

from povcard.card.formula import read_sql
from povcard.core.errors import InputError, counted
from povcard.drafting.columns import Column, sql_value
from povcard.drafting.design import Pick
from povcard.drafting.households import Households
from povcard.drafting.keys import Joined
from povcard.drafting.poverty import Poverty
from povcard.drafting.proposals import Proposal
from povcard.io.ids import code_text
from povcard.stats.arrays import Bools
from povcard.survey.members import first_aggregate


def where_usable(
    households: Households, joined: Joined, picks: dict[str, Pick], poverty: Poverty
) -> tuple[Proposal | None, Bools]:
    """The proposal, if one is needed, and the households that it keeps."""
    inside = np.ones(int(households.rows.sum()), bool)
    tests, counts, reasons, check = [], [], [], None
    if joined.heads:
        tests, check = [joined.heads], f"{joined.heads} is taken to mark the head"
        reasons.append("The file has a row for each member: the head's stands for the household.")
    for column, lacking, conditions in _needs(households, joined, picks, poverty):
        if count := int((lacking & inside).sum()):
            if column.is_sql and first_aggregate(read_sql(column.name)):
                raise InputError(
                    f"{column.name} is blank for {counted(count, 'household')}: none of their "
                    f"members has a value. Remove them from {joined.first.name}, or fill it in."
                )
            inside &= ~lacking
            tests += conditions
            counts.append(f"{count:,} with no usable {column.name}")
    if not inside.any():
        raise InputError(f"{households.table.name}: no household is left: {', '.join(counts)}.")
    if counts:
        reasons.append("A build needs these columns for every household.")
        check = f"of {len(inside):,} households, `where` leaves out {', and '.join(counts)}"
    return Proposal(" AND ".join(tests), " ".join(reasons), (), check) if tests else None, inside


def _needs(
    households: Households, joined: Joined, picks: dict[str, Pick], poverty: Poverty
) -> Iterator[tuple[Column, Bools, list[str]]]:
    """Each needed column, the households that lack it, and the SQL that the others meet."""
    for column in (*picks["size"].parts, *picks["weight"].parts, *poverty.positive):
        yield column, ~(column.numbers > 0), [f"{column.sql} > 0", *_not_coded(column)]
    for column in poverty.amounts:
        # Text such as NA is not null, but fails any test of a number.
        has_text = column.texts and column.is_numeric
        known = f"ABS({column.sql}) >= 0" if has_text else f"{column.sql} IS NOT NULL"
        yield column, column.codes < 0, [known, *_not_coded(column)]
    ids = map(households.named, joined.key)
    for column in (*ids, *picks["strata"].parts, *picks["cluster"].parts):
        yield column, code_text(column.cells).is_null().to_numpy(), [f"{column.sql} IS NOT NULL"]


def _not_coded(column: Column) -> list[str]:
    codes = [e for e in column.public_codes if not (isinstance(e, str) and column.is_numeric)]
    return [f"{column.sql} <> {sql_value(code)}" for code in codes]
