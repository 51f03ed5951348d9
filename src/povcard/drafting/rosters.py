"""Indicators from a file with a row for each member."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from povcard.drafting.columns import MAX_ANSWERS, Column, sql_name, sql_value
from povcard.drafting.keywords import question
from povcard.drafting.modules import Module
from povcard.drafting.proposals import DOUBT, Entry
from povcard.io.cells import Scalar
from povcard.stats.arrays import Bools

SIZE = "n_members"
_TOPICS = ("age", "sex", "relation", "resident", "literate", "education")
_AGES = {"n_children": "< 15", "n_young_children": "< 6", "n_elderly": ">= 65"}


def is_roster(module: Module) -> bool:
    """A form's repeat that asks for an age lists people, even if it does not ask their sex."""
    is_of_people = module.about("sex") or (module.parents is not None and not module.about("item"))
    return bool(module.about("member_id", "relation") or (module.about("age") and is_of_people))


@dataclass(frozen=True)
class _Test:
    sql: str
    reason: str
    rows: Bools | None = None


class Roster:
    def __init__(self, module: Module, key: tuple[str, ...], language: str) -> None:
        self.module, self.language = module, language
        self.ids = module.ids(key)
        self.columns = module.profiles([name for name in module.about(*_TOPICS) if name not in key])
        self.living = np.ones(len(self.ids), bool)
        self.resident = self._resident()
        self.age = self._first("age", 0.85, lambda e: e.is_numeric and 50 <= e.distinct[-1] <= 125)
        self.female, self.head = self._female(), self._head()
        # Unlike a module that is put only to adults, or to those at school.
        youngest = 2 if module.parents is None else 6  # A form's repeat often has few rows.
        self.lists_everyone = bool(self.head or (self.age and self.age.distinct[0] < youngest))

    def find_head_by(self, main: "Roster") -> None:
        """A module on schooling has no relationships, but the head is usually member 1."""
        if self.head or not main.head or main.head.rows is None:
            return
        for number in main.module.profiles(main.module.about("member_id")):
            name = self.module.spelling(number.name)
            if name and (share := (number.numbers[main.head.rows] == 1).mean()) >= 0.95:
                reason = f"{name} = 1 is taken as the head, as it is in {share:.0%} of households"
                self.head = _Test(f"{sql_name(name)} = 1", reason)
                return

    def entries(self) -> Iterator[Entry]:
        if self.lists_everyone:
            yield self._entry(SIZE, "number", self._rows("COUNT(*)"), "the rows of each household")
            yield from self._by_age()
        if self.head and self.female:
            women = self._rows("COUNT(*)", self.head.sql, self.female.sql)
            reason = f"{self.head.reason}; {self.female.reason}"
            yield self._entry("head_female", "yes_no", f"{women} > 0", reason)
        if literate := self._first("literate", 0.4, lambda each: each.yes_and_no is not None):
            test = f"{literate.sql} = {sql_value((literate.yes_and_no or (1, 0))[0])}"
            yield self._entry("n_literate", "number", self._rows("COUNT(*)", test), literate.cited)
        yield from self._by_schooling()

    def _by_age(self) -> Iterator[Entry]:
        if (age := self.age) is None:
            return
        codes: dict[str, Any] = {"missing_codes": age.public_codes} if age.public_codes else {}
        reason = f"{age.cited} is the age"
        for name, bound in _AGES.items():
            count = self._rows("COUNT(*)", f"{age.sql} {bound}")
            yield self._entry(name, "number", count, reason, **codes)
        if self.female:
            count = self._rows("COUNT(*)", self.female.sql, f"{age.sql} >= 15")
            yield self._entry("n_women", "number", count, self.female.reason, **codes)
        if self.head:
            oldest = self._rows(f"MAX({age.sql})", self.head.sql)
            yield self._entry("head_age", "number", oldest, self.head.reason, **codes)

    def _by_schooling(self) -> Iterator[Entry]:
        level = self._first(
            "education", 0.3, lambda e: e.is_numeric and 3 <= e.width <= MAX_ANSWERS
        )
        if level is None:
            return
        keys: dict[str, Any] = {"missing_codes": level.public_codes} if level.public_codes else {}
        in_years = level.about("measure") and not level.is_labelled
        highest = f"MAX({level.sql})"
        if self.head:
            kind, text = "number" if in_years else "choice", self._rows(highest, self.head.sql)
            yield self._entry(
                "head_education", kind, text, f"{level.cited}; {self.head.reason}", **keys
            )
        elif not level.meaning("other"):
            reason = f"{level.cited}; a higher code is taken as more schooling"
            kind = "number" if in_years else "ordered"
            yield self._entry("best_education", kind, self._rows(highest), reason, **keys)

    def wordings(self, entry: Entry) -> dict[Scalar, str]:
        """The labels of the codes that a derived answer passes on."""
        passed = (e for e in self.columns if entry.keys["members"].startswith(f"MAX({e.sql})"))
        column = next(passed, None)
        if column is None or not column.is_labelled:
            return {}
        return {each: column.wording(each) for each in column.answers}

    def _entry(self, name: str, kind: str, text: str, reason: str, **keys: Any) -> Entry:
        if self.resident:
            reason += f"; {self.resident.reason}"
        keys = {"kind": kind, "members": text, "label": question(name, self.language), **keys}
        return Entry(name, self.module.title, keys, reason)

    def _rows(self, aggregate: str, *tests: str) -> str:
        tests += (self.resident.sql,) if self.resident else ()
        return f"{aggregate} FILTER (WHERE {' AND '.join(tests)})" if tests else aggregate

    def _first(self, topic: str, least: float, fits: Callable[[Column], bool]) -> Column | None:
        """The first column on the topic that enough members answer."""
        found = (each for each in self.columns if each.about(topic) and each.width > 1)
        return next(
            (e for e in found if (e.codes >= 0)[self.living].mean() >= least and fits(e)), None
        )

    def _resident(self) -> _Test | None:
        """A panel's roster keeps those who have left; new members are often blank."""
        column = self._first("resident", 0.3, lambda each: each.yes_and_no is not None)
        if column is None or column.yes_and_no is None:
            return None
        yes, no = column.yes_and_no
        left = column.holds([no])
        if left.mean() > 0.4 or self.ids.filter(~left).n_unique() < 0.97 * self.ids.n_unique():
            return None  # it asks about something else
        self.living = ~left
        value = f"COALESCE({column.sql}, {sql_value(yes)})" if column.blank.any() else column.sql
        return _Test(f"{value} <> {sql_value(no)}", f"without those whom {column.name} rules out")

    def _female(self) -> _Test | None:
        if (sex := self._first("sex", 0.85, lambda each: each.width == 2)) is None:
            return None
        if len(named := sex.meaning("female")) == 1:
            return _Test(f"{sex.sql} = {sql_value(named[0])}", f"{sex.name} tells the women")
        if sex.answers == [1, 2] and not sex.is_labelled:
            return _Test(f"{sex.sql} = 2", f"{DOUBT}{sex.name} = 2 is a woman")
        return None

    def _head(self) -> _Test | None:
        """The answer that nearly every household has exactly once."""
        column = self._first("relation", 0.85, lambda each: each.width <= MAX_ANSWERS)
        if column is None:
            return None
        for answer in dict.fromkeys([*column.meaning("head"), *column.answers[:3]]):
            theirs = self.ids.filter(pl.Series(column.holds([answer]) & self.living))
            if theirs.is_unique().sum() > 0.9 * self.ids.n_unique():
                sql = f"{column.sql} = {sql_value(answer)}"
                return _Test(sql, f"{sql} is the head", column.holds([answer]) & self.living)
        return None
