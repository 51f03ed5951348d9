"""Each column as an indicator, or with the reason why it is none."""

from dataclasses import dataclass, field, replace

import numpy as np

from povcard.card.model import validate_model
from povcard.core.errors import InputError
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_INDICATORS
from povcard.core.progress import track
from povcard.drafting.columns import Column
from povcard.drafting.households import Households
from povcard.drafting.leaks import Leaks
from povcard.drafting.poverty import Poverty
from povcard.drafting.proposals import Entry
from povcard.drafting.screening import Screen
from povcard.drafting.type_inference import judge, kind_of
from povcard.stats.arrays import Bools
from povcard.survey.answers import read_indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.multiple import expand, refuse_combinations

_BEFORE, _AFTER = 12, 3  # questions among which the one that skips a question is sought


@dataclass
class Lister:
    households: Households
    inside: Bools
    roles: dict[str, str]  # why each column that the study already uses is no indicator
    guesses: list[str] = field(default_factory=list)

    def entries(self, poverty: Poverty, size: Column | None, cluster: Column | None) -> list[Entry]:
        size, cluster = (each and each.take(self.inside) for each in (size, cluster))
        screen = Screen(_leaks(poverty, size, self.inside), cluster)
        columns = [e.take(self.inside) for e in self.households.columns.values() if not e.is_sql]
        columns = list(map(self._with_combinations_known, columns))
        if size:
            screen.repeats(size)
        # A skipped question has as many blanks as an earlier one has noes, however far back.
        by_noes = {e.counts[e.answers.index(e.yes_and_no[1])]: e for e in columns if e.yes_and_no}
        entries = []
        for at, column in enumerate(track(columns, "Judging columns")):
            is_size = size is not None and column.name == size.name
            reason = None if is_size else self.roles.get(column.name) or screen.reason(column)
            if reason:
                entries.append(Entry(column.name, column.file, kind_of(column), reason, False))
            else:
                near = [*columns[max(at - _BEFORE, 0) : at][::-1], *columns[at + 1 :][:_AFTER]]
                near += filter(None, [by_noes.get(column.blank.sum())])
                entries.append(self._judged(column, near, screen.leaks, is_size))
        return entries + self._unusable()

    def tried(self, entries: list[Entry]) -> list[Entry]:
        """Each is read as a build will read it; one that would stop the build is left out."""
        rows, room = np.flatnonzero(self.households.rows)[self.inside], MAX_INDICATORS
        tried = []
        for entry in entries:
            fault = entry.used and (self._fault(entry, rows) if room else "over the limit")
            tried.append(replace(entry, reason=fault, used=False) if fault else entry)
            room -= tried[-1].used
        return tried

    def _fault(self, entry: Entry, rows: np.ndarray) -> str | None:
        table, column = self.households.table, self.households.columns.get(entry.name)
        if entry.keys["kind"] == "number" and column and not (column.texts or column.value_labels):
            return None  # plain numbers cannot fail
        try:
            judgement = validate_model(IndicatorSpec, entry.keys, entry.name)
            if judgement.multiple:
                expand(table, entry.name, judgement)
            else:
                read_indicator(table, rows, entry.name, judgement)
        except InputError as error:
            fault = str(error).removeprefix(f"{table.name}: ")
            private = filter(column.is_free_text, column.texts) if column else ()
            quotes = any(text.lower()[:20] in fault.lower() for text in private)
            return "it holds free text that a build cannot use" if quotes else fault
        return None

    def _with_combinations_known(self, column: Column) -> Column:
        """A column that a build would refuse as one choice is a select_multiple."""
        if column.is_numeric or column.width > MAX_DISTINCT_ANSWERS:
            return column
        answers = list(map(str, column.public_answers))
        try:
            refuse_combinations(self.households.table, column.name, answers)
        except InputError:
            return replace(column, known_multiple=True)
        return column

    def _judged(
        self, column: Column, near: list[Column], leaks: Leaks | None, is_size: bool
    ) -> Entry:
        verdict = judge(
            replace(column, topics=frozenset({"count"})) if is_size else column, near, leaks
        )
        self.guesses += [column.name] * verdict.is_guess
        reason = "the household's size" if is_size else "; ".join(verdict.reasons)
        return Entry(column.name, column.file, verdict.keys, reason)

    def _unusable(self) -> list[Entry]:
        households, entries = self.households, []
        for column in households.unusable:
            reason = "a date or a time" if column.cells.dtype.is_temporal() else "not a plain value"
            entries.append(Entry(column.name, column.file, {}, reason, False))
        for module in households.modules:
            reason = "two columns have this name: rename one"
            entries += [Entry(name, module.title, {}, reason, False) for name in module.repeated]
            for name in households.table.differing.keys() & module.columns:
                if (first := households.table.holder(name)) is not module:
                    reason = f"{first.name} has another column of this name: rename this one"
                    entries.append(Entry(name, module.title, {}, reason, False))
        return sorted(entries, key=lambda each: each.name)


def _leaks(poverty: Poverty, size: Column | None, inside: Bools) -> Leaks | None:
    if poverty.welfare:
        welfare = poverty.welfare.values[inside]
        return Leaks(np.log(np.where(welfare > 0, welfare, np.nan)), size, "welfare")
    if poverty.flag:
        return Leaks(1.0 - poverty.flag.poor[inside], size, "poverty")
    return None
