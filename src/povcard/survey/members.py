"""Household figures from files that have a row for each member, or for each item owned."""

from collections.abc import Callable

import polars as pl
from sqlglot import exp

from povcard.card.formula import Formula, checked_formula, formula_error, natural_kind, read_sql
from povcard.card.question import MemberAggregate, MemberColumns, Sources
from povcard.core.errors import InputError, counted
from povcard.io.cells import Scalar
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.io.sources import Source
from povcard.scoring.binding import check_labels
from povcard.scoring.deriving import derive
from povcard.scoring.headers import find_column, missing_column_error
from povcard.survey.known_values import SourceColumn, sources_of
from povcard.survey.long_file import Aggregate, LongFile
from povcard.survey.repeats import lists_people
from povcard.survey.sql_checks import absent_words
from povcard.survey.table import HouseholdTable

# Blanks in this share of the rows mean "does not apply". Fewer are answers that were not given.
MIN_SKIPPED = 0.01

_AGGREGATES: dict[type, Callable[[pl.Expr], pl.Expr]] = {
    exp.Count: pl.Expr.count,
    exp.CountIf: pl.Expr.sum,
    exp.Sum: pl.Expr.sum,
    exp.Avg: pl.Expr.mean,
    exp.Min: pl.Expr.min,
    exp.Max: pl.Expr.max,
}


def first_aggregate(tree: exp.Expr) -> exp.Expr | None:
    return tree.find(exp.Filter, *_AGGREGATES)


class Members:
    """Sums up members. In a registry, `known` is what the card's survey held, if it says."""

    def __init__(
        self,
        table: HouseholdTable,
        notes: list[str],
        known: MemberColumns | None = None,
        in_registry: bool = False,
        reading: ReadingOptions = DEFAULT_READING,
    ) -> None:
        self.table, self.notes = table, notes
        self._known, self._in_registry, self._reading = known, in_registry, reading
        self._joined: dict[Source, LongFile] = {}

    def summed_up(
        self,
        name: str,
        text: str,
        missing_codes: tuple[Scalar, ...] = (),
        real_values: tuple[float, ...] | None = None,
    ) -> tuple[pl.Series, MemberColumns]:
        """Return each household's figure, and what the columns that it reads may hold.

        A bare condition counts the members who meet it. A household with no members is blank, and
        one with a member whose value is not known is MISSING. The columns' values are recorded only
        for an indicator, which gives `real_values`.
        """
        outer, aggregates = _parsed(text)
        formulas = [formula for each in aggregates for formula in (each.condition, each.value)]
        file = self._holding([name for formula in formulas for name in formula.columns])
        sources = self._sources(file, formulas, missing_codes, real_values)
        tables = [file.rows(each, sources, missing_codes) for each in aggregates]
        gaps = pl.select(pl.any_horizontal(each["gap"] for each in tables)).to_series()
        skips = self._skips_blanks(text, gaps)
        if skips and gaps.any():
            self.notes.append(
                f"{name} passes over {counted(int(gaps.sum()), 'member')} with blanks."
            )
        totals = {
            f"aggregate {at}": file.totals(each, rows, skips)
            for at, (each, rows) in enumerate(zip(aggregates, tables, strict=True))
        }
        record = MemberColumns(
            **sources.source_keys,
            summaries={name: MemberAggregate(members=text, skip_blanks=skips)},
        )
        return derive(outer, pl.DataFrame(totals)), record

    def _skips_blanks(self, text: str, gaps: pl.Series) -> bool:
        for summary in self._known.summaries.values() if self._known else ():
            if summary.members == text:
                return summary.skip_blanks
        return int(gaps.sum()) >= max(MIN_SKIPPED * len(gaps), 1)

    def _sources(
        self,
        file: LongFile,
        formulas: list[Formula],
        missing_codes: tuple[Scalar, ...],
        real_values: tuple[float, ...] | None,
    ) -> Sources:
        names = dict.fromkeys(name for formula in formulas for name in formula.columns)
        frame, labels = file.read(list(names))
        if self._in_registry:
            known = self._known or Sources()
            try:
                for name in names:
                    check_labels(name, known, labels[name], self._reading)
            except InputError as error:
                raise InputError(f"{file.source.name}: {error}") from None
            return known
        for formula in formulas:
            self.notes.extend(absent_words(formula, frame, labels))
        if real_values is None:
            return Sources()
        columns = {
            name: SourceColumn(frame[name], labels[name], missing_codes, None, real_values)
            for name in names
        }
        return sources_of(formulas, columns, file.source.name)

    def _holding(self, names: list[str]) -> LongFile:
        """The first file that has all the columns."""
        lacking = {
            source: [name for name in names if not find_column(name, source.columns)]
            for source in self.table.member_sources
        }
        source = min(lacking, key=lambda each: len(lacking[each]))
        if lacking[source]:
            raise InputError(
                f"{source.name}: {missing_column_error(lacking[source], source.columns)}"
            )
        fitting = [each for each in lacking if not lacking[each]]
        is_plain = len(fitting) == 1 or sum(map(lists_people, fitting)) == 1
        if not (is_plain or self.table.study.survey.members):
            raise InputError(
                f"The members could be in {' or in '.join(each.name for each in fitting)}. Name "
                'one in a study, as in members = { path = "kobo.xlsx", sheet = "roster" }.'
            )
        if source not in self._joined:
            ids, households = self.table.ids_of(source)
            self.table.count_join(source, ids, households)
            file = self._joined[source] = LongFile(source, ids, households)
            self.notes.extend(file.leave_out_empty_rows(self.table.study.survey.id))
        return self._joined[source]


def _parsed(text: str) -> tuple[Formula, list[Aggregate]]:
    """Return the aggregates of a summary, and the formula that combines them."""
    tree = read_sql(text)
    if not tree.find(*_AGGREGATES):
        if natural_kind(tree.unnest()) != "truth":
            raise formula_error(text, "it needs a condition, or COUNT, SUM, AVG, MIN or MAX")
        tree = exp.Sum(this=tree)
    tree, aggregates = exp.Paren(this=tree), list[Aggregate]()
    while (node := first_aggregate(tree)) is not None:
        aggregates.append(_aggregate(text, node))
        node.replace(exp.column(f"aggregate {len(aggregates) - 1}"))
    formula = checked_formula(text, tree)
    if loose := set(formula.columns) - {f"aggregate {at}" for at in range(len(aggregates))}:
        raise formula_error(text, f"{min(loose)!r} must be inside COUNT, SUM, AVG, MIN or MAX")
    return formula, aggregates


def _aggregate(text: str, node: exp.Expr) -> Aggregate:
    condition = node.expression.this if isinstance(node, exp.Filter) else exp.true()
    call = node.this if isinstance(node, exp.Filter) else node
    if type(call) not in _AGGREGATES or call.this is None or call.expressions:
        raise formula_error(text, "COUNT, SUM, AVG, MIN and MAX each take one argument")
    argument = exp.Literal.number(1) if isinstance(call.this, exp.Star) else call.this
    value, test = (
        checked_formula(text, exp.Mul(this=each.copy(), expression=exp.Literal.number(1)))
        for each in (argument, condition)
    )
    return Aggregate(_AGGREGATES[type(call)], value, test, isinstance(call, exp.Count))
