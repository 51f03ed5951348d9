"""The joined files as one list of columns, a household a row."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from povcard.drafting.columns import Column, sql_name, steady_within
from povcard.drafting.keys import Joined
from povcard.drafting.keywords import topics_of
from povcard.drafting.modules import Module, is_plain
from povcard.stats.arrays import Bools
from povcard.survey.derived import Deriver
from povcard.survey.study import Study
from povcard.survey.table import HouseholdTable

_OF_HOUSEHOLDS = ("welfare", "spending", "income", "line", "poor", "weight")


class Households:
    """Joined as a build will join them, by the same code."""

    def __init__(self, joined: Joined, members: list[Module]) -> None:
        links = [each for each in joined.links if each.kind == "households"]
        self.modules, self.members = [joined.first, *(each.module for each in links)], members
        uses = Counter(name for each in self.modules for name in each.columns)
        shared = [name for name, count in uses.items() if count > 1]
        settings = {"file": self.modules, "members": members, "take_first": shared}
        self.table = HouseholdTable(
            Study(survey=settings | {"id": joined.key, "same_id": joined.same_id})
        )
        self.deriver = Deriver(self.table)
        cells = self.table.read(uses).to_dict()
        everyone = np.ones(self.table.height, bool)
        self.rows = self.deriver.meeting(joined.heads) if joined.heads else everyone
        self.columns: dict[str, Column] = {}
        self.unusable: list[Column] = []  # dates and the like
        for module, found in zip(self.modules, [everyone, *(e.found for e in links)], strict=True):
            for name in filter(cells.__contains__, module.columns):
                self._add(module.profile(name, cells.pop(name)), found)
        for module in members:
            self._lift(module, joined)

    def about(self, *topics: str) -> list[Column]:
        return [each for each in self.columns.values() if each.about(*topics)]

    def named(self, text: str) -> Column:
        """A column that the user names, or SQL such as "spending / hhsize"."""
        if known := self.columns.get(self.table.find(text) or f"MAX({sql_name(text)})"):
            return known
        plain = text.isidentifier() or self.table.find(text)
        cells = self.table.column(text) if plain else self.deriver.amount(text)
        return Column(text, cells, frozenset(), is_sql=not plain).take(self.rows)

    def sum_up(self, name: str, text: str, label: str) -> Column:
        """A figure from the members, which other choices can then use."""
        self.deriver.add_members(name, text, ())
        return Column(name, self.table.column(name), topics_of(name), label=label).take(self.rows)

    def _add(self, column: Column, found: Bools | None) -> None:
        if not is_plain(column.cells):
            self.unusable.append(column)
            return
        absent = None if found is None or found.all() else ~found
        self.columns[column.name] = replace(column, absent=absent).take(self.rows)

    def _lift(self, module: Module, joined: Joined) -> None:
        """Some surveys keep a household's welfare or weight on each of its members' rows."""
        names = [name for name in module.about(*_OF_HOUSEHOLDS) if not self.table.find(name)]
        if not names or not module.about("age", "relation"):
            return
        household = module.ids(joined.key).rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()
        for column in module.profiles(names):
            filled = column.is_numeric and np.isfinite(column.numbers).mean() > 0.9
            if filled and steady_within(household, column.numbers) == 1:
                text = f"MAX({column.sql})"
                cells = self.deriver.amount(text)
                self._add(replace(column, name=text, cells=cells, is_sql=True), None)
