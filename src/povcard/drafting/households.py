"""The columns of the joined files, with a row for each household."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from povcard.drafting.columns import ColumnProfile, share_constant_within
from povcard.drafting.joins import JoinPlan
from povcard.drafting.raw_files import RawFile, is_plain
from povcard.drafting.sql import sql_name
from povcard.stats.arrays import Bools
from povcard.survey.derived import Deriver
from povcard.survey.study import Study
from povcard.survey.table import HouseholdTable

_HOUSEHOLD_TOPICS = ("welfare", "spending", "income", "line", "poor", "weight")


class HouseholdColumns:
    """The profiles of all the households' columns, joined by the same code that a build uses.

    Attributes:
        files: The files with one row for a household, the main one first.
        long_files: The files of members or items that the study will name.
        rows: Which rows of `table` stand for households. In a file of people, the heads' do.
        unusable: The columns of dates, lists or bytes, which `columns` leaves out.
    """

    def __init__(self, plan: JoinPlan, long_files: list[RawFile]) -> None:
        self.files = [plan.main, *(join.file for join in plan.household_joins)]
        self.long_files = long_files
        names = Counter(name for file in self.files for name in file.columns)
        shared = [name for name, count in names.items() if count > 1]
        survey: dict[str, object] = {
            "file": self.files,
            "members": long_files,
            "take_first": shared,
        }
        survey |= {"id": plan.key, "same_id": plan.same_id}
        self.table = HouseholdTable(Study(survey=survey))
        self.deriver = Deriver(self.table)
        cells = self.table.read(names).to_dict()
        every_row = np.ones(self.table.height, bool)
        self.rows = self.deriver.rows_meeting(plan.heads_sql) if plan.heads_sql else every_row
        self.columns: dict[str, ColumnProfile] = {}
        self.unusable: list[ColumnProfile] = []
        matches = [None, *(join.matched for join in plan.household_joins)]
        for file, matched in zip(self.files, matches, strict=True):
            for name in filter(cells.__contains__, file.columns):
                self._add(file.profile(name, cells.pop(name)), matched)
        for file in long_files:
            self._add_from_members(file, plan)

    def about(self, *topics: str) -> list[ColumnProfile]:
        """Return the columns that mention any of these topics."""
        return [column for column in self.columns.values() if column.is_about(*topics)]

    def resolve(self, text: str) -> ColumnProfile:
        """Return the column that a user names, or compute SQL such as "spending / hhsize"."""
        if known := self.columns.get(self.table.find(text) or f"MAX({sql_name(text)})"):
            return known
        is_name = text.isidentifier() or self.table.find(text)
        cells = self.table.column(text) if is_name else self.deriver.amount(text)
        return ColumnProfile(text, cells, is_sql=not is_name).filter(self.rows)

    def _add(self, column: ColumnProfile, matched: Bools | None = None) -> None:
        if not is_plain(column.cells):
            self.unusable.append(column)
            return
        absent = None if matched is None or matched.all() else ~matched
        self.columns[column.name] = replace(column, absent=absent).filter(self.rows)

    def _add_from_members(self, file: RawFile, plan: JoinPlan) -> None:
        """Add a household's figures, such as its welfare, that repeat on its members' rows."""
        names = [name for name in file.names_about(*_HOUSEHOLD_TOPICS) if not self.table.find(name)]
        if not names or not file.names_about("age", "relation"):
            return
        household = file.ids(plan.key).rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()
        for column in file.profiles(names):
            is_filled = column.is_numeric and column.answered_share > 0.9
            if is_filled and share_constant_within(household, column.numbers) == 1:
                sql = f"MAX({column.sql})"
                self._add(replace(column, name=sql, cells=self.deriver.amount(sql), is_sql=True))
