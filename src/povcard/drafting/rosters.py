"""Propose indicators from a roster, which is a file with a row for each member."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from povcard.core.messages import Note
from povcard.drafting.candidate_keys import Key
from povcard.drafting.columns import MAX_ANSWERS, ColumnProfile
from povcard.drafting.keywords import question_label
from povcard.drafting.proposals import IndicatorProposal, join_clauses
from povcard.drafting.raw_files import RawFile
from povcard.drafting.sql import sql_name, sql_value
from povcard.io.cells import Scalar
from povcard.stats.arrays import Bools

MEMBER_COUNT = "n_members"
_TOPICS = ("age", "sex", "relation", "resident", "literate", "education")
_AGE_GROUPS = {"n_children": "< 15", "n_young_children": "< 6", "n_elderly": ">= 65"}


def is_roster(file: RawFile) -> bool:
    """Return whether a long file lists people."""
    # A form's repeat that asks for an age lists people, even if it does not ask their sex.
    about = file.names_about
    is_of_people = about("sex") or (file.parents is not None and not about("item"))
    return bool(about("member_id", "relation") or (about("age") and is_of_people))


@dataclass(frozen=True)
class _MemberFilter:
    """A condition in SQL that selects some members, such as the women, and the reason for it."""

    sql: str
    reason: Note | None = None
    is_guess: bool = False  # If so, the reason asks the user to check it.
    rows: Bools | None = None


class Roster:
    """A file of people, with the columns that tell their age, sex, residence and relationship."""

    def __init__(self, file: RawFile, key: Key, language: str) -> None:
        self.file, self.language, self.ids = file, language, file.ids(key)
        self.columns = file.profiles([n for n in file.names_about(*_TOPICS) if n not in key])
        self.is_resident = np.ones(len(self.ids), bool)
        self.resident = self._find_residents()
        self.age = self._find("age", 0.85, lambda c: c.is_numeric and 50 <= c.distinct[-1] <= 125)
        self.female, self.head = self._find_women(), self._find_head()
        # A file that covers only adults, or only pupils, has no heads or no infants.
        infant = 2 if file.parents is None else 6  # A form's repeat often has few rows.
        self.lists_everyone = bool(self.head or (self.age and self.age.distinct[0] < infant))

    def infer_head_from(self, main: "Roster") -> None:
        """Take member 1 as the head, if this file has no relationships and the main one agrees."""
        if self.head or not main.head or main.head.rows is None:
            return
        for number in main.file.profiles(main.file.names_about("member_id")):
            name = self.file.find(number.name)
            if name and (share := float((number.numbers[main.head.rows] == 1).mean())) >= 0.95:
                reason = Note("drafting.head_is_first", column=name, share=share)
                self.head = _MemberFilter(f"{sql_name(name)} = 1", reason)
                return

    def proposals(self) -> Iterator[IndicatorProposal]:
        """Yield each indicator for which the file has the columns."""
        if self.lists_everyone:
            yield self._propose(MEMBER_COUNT, reason=Note("drafting.member_count"))
            yield from self._age_proposals()
        if self.head and self.female:
            yield self._propose("head_female", [self.head, self.female], kind="yes_no")
        literate = self._find("literate", 0.4, lambda column: column.yes_and_no is not None)
        if literate and literate.yes_and_no:
            reason = Note("drafting.from_column", column=literate.display_name)
            can_read = _MemberFilter(literate.sql_is_in(literate.yes_and_no[0]), reason)
            yield self._propose("n_literate", [can_read])
        yield from self._schooling_proposals()

    def answer_labels(self, proposal: IndicatorProposal) -> dict[Scalar, str]:
        """Return the labels of the codes that an indicator passes on from a member's column."""
        for column in self.columns:
            if proposal.settings["members"].startswith(f"MAX({column.sql})") and column.is_labelled:
                return {answer: column.answer_label(answer) for answer in column.answers}
        return {}

    def _age_proposals(self) -> Iterator[IndicatorProposal]:
        if (age := self.age) is None:
            return
        reason = Note("drafting.age_column", column=age.display_name)
        for name, bound in _AGE_GROUPS.items():
            yield self._propose(name, [_MemberFilter(f"{age.sql} {bound}", reason)], age)
        if self.female:
            yield self._propose("n_women", [self.female, _MemberFilter(f"{age.sql} >= 15")], age)
        if self.head:
            yield self._propose("head_age", [self.head], age, f"MAX({age.sql})")

    def _schooling_proposals(self) -> Iterator[IndicatorProposal]:
        level = self._find(
            "education", 0.3, lambda c: c.is_numeric and 3 <= c.n_answers <= MAX_ANSWERS
        )
        if level is None:
            return
        in_years, highest = level.is_about("measure") and not level.is_labelled, f"MAX({level.sql})"
        reason = Note("drafting.from_column", column=level.display_name)
        if self.head:
            kind = "number" if in_years else "choice"
            yield self._propose("head_education", [self.head], level, highest, kind, reason)
        elif not level.answers_about("other"):
            kind = "number" if in_years else "ordered"
            reason = join_clauses(reason, Note("drafting.higher_is_more_schooling"))
            yield self._propose("best_education", [], level, highest, kind, reason)

    def _propose(
        self,
        name: str,
        filters: Sequence[_MemberFilter] = (),
        column: ColumnProfile | None = None,
        aggregate: str = "COUNT(*)",
        kind: str = "number",
        reason: Note | None = None,
    ) -> IndicatorProposal:
        """Aggregate the residents who pass the filters. `column` gives the missing codes."""
        filters = [*filters, self.resident] if self.resident else filters
        where = " AND ".join(each.sql for each in filters)
        sql = f"{aggregate} FILTER (WHERE {where})" if where else aggregate
        settings: dict[str, Any] = {
            "kind": kind,
            "members": f"{sql} > 0" if kind == "yes_no" else sql,
            "label": question_label(name, self.language),
        }
        if column and (codes := column.quotable(column.missing_codes)):
            settings["missing_codes"] = codes
        reason = join_clauses(reason, *(each.reason for each in filters))
        check = next((each.reason for each in filters if each.is_guess), None)
        return IndicatorProposal(name, self.file.title, settings, reason, check=check)

    def _find(
        self, topic: str, min_answered: float, fits: Callable[[ColumnProfile], bool]
    ) -> ColumnProfile | None:
        """Return the first column on the topic that fits, and that enough residents answer."""
        found = (c for c in self.columns if c.is_about(topic) and c.n_answers > 1)
        answered = (c for c in found if (c.codes >= 0)[self.is_resident].mean() >= min_answered)
        return next(filter(fits, answered), None)

    def _find_residents(self) -> _MemberFilter | None:
        """Find who still lives in the household, since a panel's roster keeps those who left."""
        column = self._find("resident", 0.3, lambda column: column.yes_and_no is not None)
        if column is None or column.yes_and_no is None:
            return None
        yes, no = column.yes_and_no
        left = column.is_in(no)
        if left.mean() > 0.4 or self.ids.filter(~left).n_unique() < 0.97 * self.ids.n_unique():
            return None  # So many noes mean that it asks about something else.
        self.is_resident = ~left
        # New members are often blank.
        value = f"COALESCE({column.sql}, {sql_value(yes)})" if column.blank.any() else column.sql
        reason = Note("drafting.residents_only", column=column.name)
        return _MemberFilter(f"{value} <> {sql_value(no)}", reason)

    def _find_women(self) -> _MemberFilter | None:
        if (sex := self._find("sex", 0.85, lambda column: column.n_answers == 2)) is None:
            return None
        if len(female := sex.answers_about("female")) == 1:
            return _MemberFilter(sex.sql_is_in(*female), Note("drafting.women", column=sex.name))
        if sex.answers == [1, 2] and not sex.is_labelled:
            reason = Note("drafting.check_woman", column=sex.name)
            return _MemberFilter(sex.sql_is_in(2), reason, is_guess=True)
        return None

    def _find_head(self) -> _MemberFilter | None:
        """Find the relationship that nearly every household has exactly once."""
        column = self._find("relation", 0.85, lambda column: column.n_answers <= MAX_ANSWERS)
        if column is None:
            return None
        for answer in dict.fromkeys([*column.answers_about("head"), *column.answers[:3]]):
            rows = column.is_in(answer) & self.is_resident
            if self.ids.filter(pl.Series(rows)).is_unique().sum() > 0.9 * self.ids.n_unique():
                sql = column.sql_is_in(answer)
                return _MemberFilter(sql, Note("drafting.head_condition", sql=sql), rows=rows)
        return None
