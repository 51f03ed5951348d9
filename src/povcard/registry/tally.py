"""Count what a scoring run did: who is unscored and why, and what was taken on trust."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import polars as pl

from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.expressions.to_polars import cell
from povcard.io.cells import is_blank, key
from povcard.registry.registry import Chunk, Registry
from povcard.registry.unnamed_values import UnnamedValues
from povcard.scoring.problems import Problem, ProblemReason
from povcard.survey.free_text import is_phrase

_MAX_EXAMPLES = 3
_MAX_EXACT_INTEGER: dict[pl.DataType, int] = {pl.Float32(): 2**24, pl.Float64(): 2**53}


@dataclass(frozen=True)
class ProblemCount:
    """The households that one problem leaves unscored."""

    cause: Problem
    households: int
    rows: list[str]  # where the first few are in the file
    values: list[str]  # the first few distinct values at fault

    @property
    def problem(self) -> str:
        """Return the text that these households have in the `problem` column."""
        return self.cause.text

    @property
    def note(self) -> Note:
        """Return the problem with its examples, as a message for a reader."""
        rows = self.rows + ["..."] * (self.households > len(self.rows))
        if not self.values:
            return Note("registry.problem_in_rows", problem=self.cause.note, rows=rows)
        values = examples(self.values)
        return Note("registry.problem_values", problem=self.cause.note, values=values, rows=rows)


class Tally:
    """Running counts over the chunks of a registry. `size` and `by` are a selection's headers."""

    def __init__(self, registry: Registry, size: str | None = None, by: str | None = None) -> None:
        self._registry, binding = registry, registry.binding
        self._problem_of = registry.problems(size, by)
        self._header_of = binding.header_of | ({size: size} if size else {})
        self.households = self.eligible = self.unscored = 0
        bands = (band.text for each in registry.card.group_cards for band in each.bands)
        self.bands = dict.fromkeys(bands, 0)
        self._counts: Counter[Problem] = Counter()
        self._rows: dict[Problem, list[Note]] = defaultdict(list)
        self._values: dict[Problem, list[str | Note]] = defaultdict(list)
        self._rounded_ids = dict.fromkeys(binding.ids.values(), 0)
        self._unnamed = UnnamedValues(registry)
        self._blanks = {
            header: 0
            for question in registry.card.inputs
            if question.blank_answer and (header := binding.header_of.get(question.column))
        }

    def add(self, chunk: Chunk) -> None:
        """Count the registry's next rows."""
        cells, problems = chunk.cells, chunk.scored["problem"]
        for header in self._blanks:
            blank = is_blank(cell(header), cells.schema[header])
            self._blanks[header] += cells.select(blank.sum()).item()
        for header in self._rounded_ids:
            self._rounded_ids[header] += _count_rounded(cells[header])
        self._unnamed.add(cells, problems)
        self.households += len(problems)
        self.eligible += int(chunk.scored["eligible"].sum())
        for band in self.bands:
            self.bands[band] += int((chunk.scored["band"] == band).sum())
        self.unscored += problems.count()
        if problems.count():
            rows = problems.is_not_null().arg_true()
            found = pl.DataFrame({"problem": problems[rows], "row": rows})
            for (text,), group in found.group_by("problem"):
                self._add_problem(self._problem_of[str(text)], group["row"], chunk)

    def reasons(self) -> list[ProblemCount]:
        """Return the count of each problem, the commonest first."""
        counts = [
            ProblemCount(each, n, [*map(str, self._rows[each])], [*map(str, self._values[each])])
            for each, n in self._counts.items()
        ]
        return sorted(counts, key=lambda each: (-each.households, each.problem))

    def notes(self) -> list[Note]:
        """Return what was taken on trust: other headers, blanks as answers and doubtful ids."""
        binding, notes = self._registry.binding, list(self._registry.source.notes)
        if renamed := [
            Note("registry.name_from_header", name=name, header=examples([header]))
            for name, header in (binding.ids | binding.header_of).items()
            if key(name) != key(header)
        ]:
            notes.append(Note("registry.read_under_other_headers", columns=renamed))
        for header, rows in self._blanks.items():
            notes += [Note("registry.blank_is_answer", header=header, rows=rows)] if rows else []
        for header, rows in self._rounded_ids.items():
            notes += [Note("registry.rounded_ids", header=header, rows=rows)] if rows else []
        return notes + self._unnamed.notes()

    def _add_problem(self, problem: Problem, rows: pl.Series, chunk: Chunk) -> None:
        self._counts[problem] += len(rows)
        first = rows.head(_MAX_EXAMPLES - len(self._rows[problem]))
        self._rows[problem] += [self._registry.source.row_name(chunk.start + row) for row in first]
        header, values = self._header_of.get(problem.column), self._values[problem]
        derived = self._registry.binding.derived.get(problem.column)
        if derived and derived.is_term:
            found = (self._registry.describe_sources(derived, chunk.cells[[row]]) for row in first)
            self._values[problem] = list(dict.fromkeys([*values, *found]))
        if header and problem.reason is not ProblemReason.BLANK and len(values) < _MAX_EXAMPLES:
            describe = self._registry.describe_cell
            values += [
                Note("registry.free_text") if is_phrase(each) else describe(header, each)
                for each in chunk.cells[header][rows].unique(maintain_order=True)[:_MAX_EXAMPLES]
            ]
            self._values[problem] = list(dict.fromkeys(values))[:_MAX_EXAMPLES]


def _count_rounded(ids: pl.Series) -> int:
    """Count the ids that may have lost digits, as in a Stata float or Excel's 3.20123E+15."""
    if ids.dtype == pl.String:
        return int(ids.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$").sum())
    limit = _MAX_EXACT_INTEGER.get(ids.dtype)
    return int((ids > limit).sum()) if limit else 0
