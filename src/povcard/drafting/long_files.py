"""What the files of members and of items give, checked by computing it."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sqlglot import exp

from povcard.card.formula import read_sql
from povcard.drafting.columns import Column
from povcard.drafting.households import Households
from povcard.drafting.items import item_entries
from povcard.drafting.keys import Joined
from povcard.drafting.keywords import LANGUAGES
from povcard.drafting.modules import Module
from povcard.drafting.proposals import Entry
from povcard.drafting.rosters import SIZE, Roster, is_roster
from povcard.methods.steps.candidates import MAX_BLANK
from povcard.stats.arrays import Bools
from povcard.survey.indicator_spec import OWN


class LongFiles:
    def __init__(self, joined: Joined) -> None:
        long = [each.module for each in joined.links if each.kind == "long"]
        long = [joined.first] * bool(joined.heads) + long
        language = _language([joined.first, *(each.module for each in joined.links)])
        people = [each for each in long if each.about("relation") and each.about("sex")]
        items = {e: list(item_entries(e, joined.key, language)) for e in long if e not in people}
        rosters = [
            Roster(e, joined.key, language) for e in long if is_roster(e) and not items.get(e)
        ]
        # COUNT(*) names no column, so it counts the rows of the first file.
        rosters.sort(key=lambda each: (not each.lists_everyone, not each.age, not each.head))
        for each in rosters[1:]:
            each.find_head_by(rosters[0])
        self.rosters = {each.module: each for each in rosters}
        self.modules: list[Module] = []
        self.entries: dict[str, Entry] = {}
        self.unused: dict[Module, str] = {}
        self.size: Entry | None = None
        wide = [joined.first, *(each.module for each in joined.links if each.kind == "households")]
        self._taken = {name.lower() for each in wide for name in each.columns}
        self._asked: set[str] = set()
        for module in [*self.rosters, *(each for each in long if each not in self.rosters)]:
            roster = self.rosters.get(module)
            found = roster.entries() if roster else items.get(module, [])
            self._add(module, [e for e in found if not roster or e.name not in self._asked])

    def counted_members(self, households: Households) -> Column | None:
        if self.size is None:
            return None
        keys = self.size.keys
        return households.sum_up(self.size.name, keys["members"], keys["label"])

    def tried(self, entry: Entry, households: Households, inside: Bools) -> Entry:
        """With what its blanks mean, and the wording of its answers."""
        keys, reason = dict(entry.keys), entry.reason
        if entry is not self.size:
            codes = tuple(keys.get("missing_codes", ()))
            households.deriver.add_members(entry.name, keys["members"], codes)
        cells = households.table.column(entry.name)
        column = Column(entry.name, cells, frozenset()).take(households.rows).take(inside)
        roster = next((e for e in self.rosters.values() if e.module.title == entry.file), None)
        if (blanks := int(column.blank.sum())) and roster is None:
            keys["blank"], reason = "no", f"{reason}; {blanks:,} households with no row own none"
        elif column.blank.mean() > MAX_BLANK:
            keys["blank"], reason = OWN, f"{reason}; {blanks:,} blanks are an answer of their own"
        if roster and (wordings := roster.wordings(entry)) and keys["kind"] != "number":
            keys["labels"] = {
                str(code): wordings[code] for code in column.answers if code in wordings
            }
        if len(np.unique(np.nan_to_num(column.numbers))) < 2:
            return replace(entry, reason="every household gives the same answer", used=False)
        return replace(entry, keys=keys, reason=reason)

    def _add(self, module: Module, entries: list[Entry]) -> None:
        usable = [each for each in entries if not self._shadowed(each)]
        if not usable:
            self.unused[module] = (
                "an earlier file of members has columns of the same names. Rename them"
                if entries
                else "it has several rows a household, and no members' ages or owned items"
            )
            return
        self.modules.append(module)
        for entry in usable:
            self._asked.add(entry.name)
            named = replace(entry, name=self._free(entry.name))
            self.entries[named.name] = named
            self.size = named if entry.name == SIZE else self.size

    def _shadowed(self, entry: Entry) -> bool:
        """A build reads the first file that has all of an indicator's columns."""
        names = [each.name for each in read_sql(entry.keys["members"]).find_all(exp.Column)]
        return any(all(map(module.spelling, names)) for module in self.modules)

    def _free(self, name: str) -> str:
        names = (name + (f"_{number}" if number > 1 else "") for number in range(1, 10_000))
        free = next(each for each in names if each not in self._taken)
        self._taken.add(free)
        return free


def _language(modules: list[Module]) -> str:
    """Of most labels."""
    votes = Counter(
        language
        for module in modules
        for name in module.labels
        for language in module.topics.get(name, frozenset()).intersection(LANGUAGES)
    )
    return max(LANGUAGES, key=votes.__getitem__)
