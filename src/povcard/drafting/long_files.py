"""Collect the indicators that files of members and of items give, and try them on the data."""

from collections import Counter
from dataclasses import replace
from itertools import chain, count

import numpy as np

from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.households import HouseholdColumns
from povcard.drafting.items import propose_items
from povcard.drafting.joins import JoinPlan
from povcard.drafting.keywords import LANGUAGES, column_topics
from povcard.drafting.proposals import IndicatorProposal, join_clauses
from povcard.drafting.raw_files import RawFile
from povcard.drafting.rosters import MEMBER_COUNT, Roster, is_roster
from povcard.drafting.sql import columns_in
from povcard.methods.steps.candidates import MAX_BLANK
from povcard.stats.arrays import Bools
from povcard.survey.indicator_spec import OWN


class LongFileIndicators:
    """The indicators from the files that have several rows for a household.

    Attributes:
        rosters: The files that list people.
        files: The files that give an indicator, in the order in which the study names them.
        unused: Why each other long file gives none.
    """

    def __init__(self, plan: JoinPlan) -> None:
        long = [plan.main] if plan.heads_sql else []
        long += [join.file for join in plan.joins if join.kind == "long"]
        language = _commonest_language(plan.files)
        people = [file for file in long if file.names_about("relation") and file.names_about("sex")]
        items = {f: list(propose_items(f, plan.key, language)) for f in long if f not in people}
        rosters = [Roster(f, plan.key, language) for f in long if is_roster(f) and not items.get(f)]
        # COUNT(*) names no column, so it counts the first file, which must list everyone.
        rosters.sort(key=lambda r: (not r.lists_everyone, not r.age, not r.head))
        for roster in rosters[1:]:
            roster.infer_head_from(rosters[0])
        self.rosters = {roster.file: roster for roster in rosters}
        self.files: list[RawFile] = []
        self.unused: dict[RawFile, Note] = {}
        self._proposals: list[IndicatorProposal] = []
        self._member_count: IndicatorProposal | None = None
        household_files = [plan.main, *(join.file for join in plan.household_joins)]
        self._taken_names = {name.lower() for file in household_files for name in file.columns}
        self._proposed_names: set[str] = set()
        for roster in rosters:
            new = [each for each in roster.proposals() if each.name not in self._proposed_names]
            self._add(roster.file, new)
        for file in long:
            if file not in self.rosters:
                self._add(file, items.get(file, []))

    def count_members(self, households: HouseholdColumns) -> ColumnProfile | None:
        """Add the count of members to the households' table and return it, if a roster gives it."""
        if self._member_count is None:
            return None
        name, settings = self._member_count.name, self._member_count.settings
        households.deriver.add_members(name, settings["members"], ())
        column = ColumnProfile(name, households.table.column(name), column_topics(name))
        return replace(column, label=settings["label"]).filter(households.rows)

    def derive(
        self, households: HouseholdColumns, kept: Bools, size: ColumnProfile | None
    ) -> list[IndicatorProposal]:
        """Compute each indicator, and return its proposal completed from the values."""
        derived = []
        for proposal in track(self._proposals, Note("drafting.deriving")):
            name, is_count = proposal.name, proposal is self._member_count
            if not is_count:  # `count_members` has computed that one.
                codes = tuple(proposal.settings.get("missing_codes", ()))
                households.deriver.add_members(name, proposal.settings["members"], codes)
            column = ColumnProfile(name, households.table.column(name))
            proposal = self._complete(proposal, column.filter(households.rows).filter(kept))
            if is_count and size and size.name != name:
                proposal = proposal.left_out(Note("drafting.second_size", size=size.name))
            derived.append(proposal)
        return derived

    def _complete(self, proposal: IndicatorProposal, column: ColumnProfile) -> IndicatorProposal:
        """Add what an indicator's blanks mean and its answers' labels. A constant is left out."""
        if len(np.unique(np.nan_to_num(column.numbers))) < 2:
            return proposal.left_out(Note("drafting.derived_constant"))
        settings, remark = dict(proposal.settings), None
        roster = next((r for file, r in self.rosters.items() if file.title == proposal.file), None)
        if (blanks := int(column.blank.sum())) and roster is None:
            settings["blank"], remark = "no", Note("drafting.no_rows_own_none", count=blanks)
        elif column.blank.mean() > MAX_BLANK:
            settings["blank"], remark = OWN, Note("drafting.blanks_as_answer", count=blanks)
        if roster and (labels := roster.answer_labels(proposal)) and settings["kind"] != "number":
            settings["labels"] = {str(c): labels[c] for c in column.answers if c in labels}
        return replace(proposal, settings=settings, reason=join_clauses(proposal.reason, remark))

    def _add(self, file: RawFile, proposals: list[IndicatorProposal]) -> None:
        usable = [proposal for proposal in proposals if not self._is_shadowed(proposal)]
        if not usable:
            self.unused[file] = Note(
                "drafting.shadowed" if proposals else "drafting.nothing_usable"
            )
            return
        self.files.append(file)
        for proposal in usable:
            self._proposed_names.add(proposal.name)
            self._proposals.append(replace(proposal, name=self._take_free_name(proposal.name)))
            if proposal.name == MEMBER_COUNT:
                self._member_count = self._proposals[-1]

    def _is_shadowed(self, proposal: IndicatorProposal) -> bool:
        """Return whether an earlier file has all its columns, so that a build would read those."""
        names = columns_in(proposal.settings["members"])
        return any(all(map(file.find, names)) for file in self.files)

    def _take_free_name(self, name: str) -> str:
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        free = next(each for each in names if each not in self._taken_names)
        self._taken_names.add(free)
        return free


def _commonest_language(files: list[RawFile]) -> str:
    """Return the language of most of the labels, in which the derived questions are worded."""
    votes = Counter(t for file in files for name in file.labels for t in file.topics.get(name, ()))
    return max(LANGUAGES, key=votes.__getitem__)
