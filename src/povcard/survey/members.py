"""Compute household figures from files that have a row for each member, or each item owned."""

from collections.abc import Callable

import polars as pl
from sqlglot import exp

from povcard.card.card import Card
from povcard.card.formula import Formula, check_formula, formula_error, natural_kind, read_sql
from povcard.card.question import MemberAggregate, MemberColumns, Sources
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import Scalar
from povcard.io.options import ReadingOptions
from povcard.io.sources import Source
from povcard.scoring.binding import check_labels
from povcard.scoring.deriving import derive
from povcard.scoring.headers import find_column, missing_column_error
from povcard.survey.known_values import SourceColumn, infer_sources
from povcard.survey.long_file import Aggregate, LongFile
from povcard.survey.repeats import lists_people
from povcard.survey.sql_checks import check_tested_texts
from povcard.survey.table import HouseholdTable

# Blanks in this share of the rows mean "does not apply". Fewer are answers that were not given.
MIN_SKIPPED_SHARE = 0.01

_AGGREGATES: dict[type, Callable[[pl.Expr], pl.Expr]] = {
    exp.Count: pl.Expr.count,
    exp.CountIf: pl.Expr.sum,
    exp.Sum: pl.Expr.sum,
    exp.Avg: pl.Expr.mean,
    exp.Min: pl.Expr.min,
    exp.Max: pl.Expr.max,
}


def first_aggregate(tree: exp.Expr) -> exp.Expr | None:
    """Return the first COUNT, SUM, AVG, MIN or MAX in an expression, with its FILTER if any."""
    return tree.find(exp.Filter, *_AGGREGATES)


class Members:
    """A table's files of members. With a `card`, they belong to a registry that it will score."""

    def __init__(
        self, table: HouseholdTable, notes: list[Note], card: Card | None, reading: ReadingOptions
    ) -> None:
        self.table, self.notes, self._reading = table, notes, reading
        self._known = None if card is None else card.member_columns or MemberColumns()
        self._joined: dict[Source, LongFile] = {}

    def summarise(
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
        outer, aggregates = _parse_summary(text)
        formulas = [formula for each in aggregates for formula in (each.condition, each.value)]
        file = self._file_with([name for formula in formulas for name in formula.columns])
        sources = self._sources(file, formulas, missing_codes, real_values)
        tables = [file.contributions(each, sources, missing_codes) for each in aggregates]
        gaps = pl.select(pl.any_horizontal(each["gap"] for each in tables)).to_series()
        skips = self._skips_blanks(text, gaps)
        if skips and gaps.any():
            self.notes.append(Note("survey.members_skipped", name=name, count=int(gaps.sum())))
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
        """Return whether blanks mean "does not apply": as the card says, or else if many are."""
        for summary in self._known.summaries.values() if self._known else ():
            if summary.members == text:
                return summary.skip_blanks
        return int(gaps.sum()) >= max(MIN_SKIPPED_SHARE * len(gaps), 1)

    def _sources(
        self,
        file: LongFile,
        formulas: list[Formula],
        missing_codes: tuple[Scalar, ...],
        real_values: tuple[float, ...] | None,
    ) -> Sources:
        names = dict.fromkeys(name for formula in formulas for name in formula.columns)
        frame, labels = file.read(list(names))
        if self._known is not None:
            try:
                for name in names:
                    check_labels(name, self._known, labels[name], self._reading)
            except InputError as error:
                raise error.within(file.source.name) from None
            return self._known
        for formula in formulas:
            self.notes.extend(check_tested_texts(formula, frame, labels))
        if real_values is None:
            return Sources()
        columns = {
            name: SourceColumn(frame[name], labels[name], missing_codes, None, real_values)
            for name in names
        }
        return infer_sources(formulas, columns, file.source.name)

    def _file_with(self, names: list[str]) -> LongFile:
        """Return the first file that has all the columns, joined to its households."""
        lacking = {
            source: [name for name in names if not find_column(name, source.columns)]
            for source in self.table.member_sources
        }
        source = min(lacking, key=lambda each: len(lacking[each]))
        if lacking[source]:
            raise missing_column_error(lacking[source], source.columns).within(source.name)
        fitting = [each for each in lacking if not lacking[each]]
        is_clear = len(fitting) == 1 or sum(map(lists_people, fitting)) == 1
        if not (is_clear or self.table.study.survey.members):
            raise InputError("survey.ambiguous_members", files=[each.name for each in fitting])
        if source not in self._joined:
            ids, households = self.table.ids_of(source)
            self.table.count_join(source, ids, households)
            file = self._joined[source] = LongFile(source, ids, households)
            self.notes.extend(file.leave_out_empty_rows(self.table.study.survey.id))
        return self._joined[source]


def _parse_summary(text: str) -> tuple[Formula, list[Aggregate]]:
    """Return the aggregates of a summary, and the formula that combines them."""
    tree = read_sql(text)
    if not tree.find(*_AGGREGATES):
        if natural_kind(tree.unnest()) != "truth":
            raise formula_error(text, Note("survey.needs_aggregate"))
        tree = exp.Sum(this=tree)
    tree, aggregates = exp.Paren(this=tree), list[Aggregate]()
    while (node := first_aggregate(tree)) is not None:
        aggregates.append(_parse_aggregate(text, node))
        node.replace(exp.column(f"aggregate {len(aggregates) - 1}"))
    formula = check_formula(text, tree)
    if loose := set(formula.columns) - {f"aggregate {at}" for at in range(len(aggregates))}:
        raise formula_error(text, Note("survey.outside_aggregate", column=min(loose)))
    return formula, aggregates


def _parse_aggregate(text: str, node: exp.Expr) -> Aggregate:
    condition = node.expression.this if isinstance(node, exp.Filter) else exp.true()
    call = node.this if isinstance(node, exp.Filter) else node
    if type(call) not in _AGGREGATES or call.this is None or call.expressions:
        raise formula_error(text, Note("survey.aggregate_arguments"))
    argument = exp.Literal.number(1) if isinstance(call.this, exp.Star) else call.this
    value, test = (
        check_formula(text, exp.Mul(this=each.copy(), expression=exp.Literal.number(1)))
        for each in (argument, condition)
    )
    return Aggregate(_AGGREGATES[type(call)], value, test, isinstance(call, exp.Count))
