"""Propose the `where` that leaves out, with a count, the households that a build cannot use."""

from collections.abc import Iterator

import numpy as np

from povcard.card.formula import read_sql
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.design import ColumnProposal
from povcard.drafting.households import HouseholdColumns
from povcard.drafting.joins import JoinPlan
from povcard.drafting.poverty import PovertyDefinition
from povcard.drafting.proposals import Proposal, join_sentences
from povcard.drafting.sql import sql_value
from povcard.io.ids import code_text
from povcard.stats.arrays import Bools
from povcard.survey.summaries import first_aggregate


def propose_where(
    households: HouseholdColumns,
    plan: JoinPlan,
    design: dict[str, ColumnProposal],
    poverty: PovertyDefinition,
) -> tuple[Proposal | None, Bools]:
    """Return the proposal, or None if none is needed, and which households it keeps."""
    kept = np.ones(int(households.rows.sum()), bool)
    conditions, counts, reasons, check = [], [], [], None
    if plan.heads_sql:
        conditions, check = [plan.heads_sql], Note("drafting.check_heads", sql=plan.heads_sql)
        reasons.append(Note("drafting.where_heads"))
    ids = [households.resolve(name) for name in plan.key]
    for column, lacking, required in _requirements(ids, design, poverty):
        if n := int((lacking & kept).sum()):
            # A `where` cannot test a figure that is computed from the members.
            if column.is_sql and first_aggregate(read_sql(column.name)):
                file = plan.main.name
                raise InputError("drafting.blank_for_members", column=column.name, n=n, file=file)
            kept &= ~lacking
            conditions += required
            counts.append(Note("drafting.count_unusable", n=n, column=column.name))
    if not kept.any():
        raise InputError("drafting.no_household_left", counts=counts).within(households.table.name)
    if counts:
        reasons.append(Note("drafting.where_needed"))
        check = Note("drafting.check_where", n=len(kept), counts=counts)
    if not conditions:
        return None, kept
    return Proposal(" AND ".join(conditions), join_sentences(*reasons), check=check), kept


def _requirements(
    ids: list[ColumnProfile], design: dict[str, ColumnProposal], poverty: PovertyDefinition
) -> Iterator[tuple[ColumnProfile, Bools, list[str]]]:
    """Yield each needed column, the households that lack it, and the SQL that the others meet."""
    for column in (*design["size"].columns, *design["weight"].columns, *poverty.positive):
        yield column, ~(column.numbers > 0), [f"{column.sql} > 0", *_not_missing_codes(column)]
    for column in poverty.required:
        # Text such as NA is not null, but it fails any test of a number.
        has_text = column.text_counts and column.is_numeric
        known = f"ABS({column.sql}) >= 0" if has_text else f"{column.sql} IS NOT NULL"
        yield column, column.codes < 0, [known, *_not_missing_codes(column)]
    for column in (*ids, *design["strata"].columns, *design["cluster"].columns):
        yield column, code_text(column.cells).is_null().to_numpy(), [f"{column.sql} IS NOT NULL"]


def _not_missing_codes(column: ColumnProfile) -> Iterator[str]:
    for code in column.quotable(column.missing_codes):
        if not (isinstance(code, str) and column.is_numeric):
            yield f"{column.sql} <> {sql_value(code)}"
