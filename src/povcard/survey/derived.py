"""Columns that a study computes: by SQL on households, from a file of members, or as a ladder."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl
from sqlglot import exp

from povcard.card.card import Card
from povcard.card.formula import Formula, parse, read_sql
from povcard.card.question import MemberColumns, MissingCodes, Option, Sources
from povcard.core.errors import InputError, counted
from povcard.core.limits import MAX_DISTINCT_ANSWERS
from povcard.io.cells import MISSING, Scalar, key
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.scoring.deriving import derive
from povcard.scoring.headers import find_column
from povcard.stats.arrays import Bools
from povcard.survey.indicator import NO_RUNG, Derivation, seen_options
from povcard.survey.indicator_spec import OWN, IndicatorSpec
from povcard.survey.known_values import SourceColumn, merge_sources, sources_of
from povcard.survey.members import Members, first_aggregate
from povcard.survey.sql_checks import absent_words
from povcard.survey.table import HouseholdTable


@dataclass
class Deriver:
    """Adds derived columns to a table. With a `card`, the table is a registry that it scores."""

    table: HouseholdTable
    notes: list[str] = field(default_factory=list)
    card: Card | None = None
    reading: ReadingOptions = DEFAULT_READING
    rejected: Bools | None = None  # rows whose values say nothing of what a column may hold
    _made: dict[str, Derivation] = field(default_factory=dict)

    def compute(
        self, text: str, missing_codes: tuple[Scalar, ...] = (), sources: Sources | None = None
    ) -> pl.Series:
        """Return an expression's values. Without `sources`, only missing codes are looked for."""
        formula = parse(text)
        if not formula.columns:
            raise InputError(
                f"the expression {text!r} uses no column. Write a number without quotes."
            )
        columns = self._columns(formula)
        frame = pl.DataFrame({name: each.values for name, each in columns.items()})
        labels = {name: each.labels for name, each in columns.items()}
        if self.card is None or sources is None:
            self.notes += [e for e in absent_words(formula, frame, labels) if e not in self.notes]
        codes = _untested_codes(formula, columns)
        return derive(formula, frame, labels, sources, missing_codes, codes).alias(text)

    def _columns(self, formula: Formula) -> dict[str, SourceColumn]:
        table, entries = self.table, self.table.study.indicators
        frame = table.read(formula.columns, formula.columns)
        return {
            name: SourceColumn(
                frame[name],
                table.value_labels.get(header, {}),
                table.missing_codes(name),
                entries.get(name) or entries.get(header),
            )
            for name, header in table.headers(formula.columns).items()
        }

    def amount(self, text: str) -> pl.Series:
        """Welfare, a weight or the like, which may sum up the members: "SUM(income) / hhsize"."""
        tree = exp.Paren(this=read_sql(text))
        if not (first_aggregate(tree) and self.table.member_sources):
            return self.compute(text)
        while (node := first_aggregate(tree)) is not None:
            if (name := node.sql()) not in self.table.columns:
                self.add_members(name, name)
            node.replace(exp.column(name, quoted=True))
        return self.compute(tree.sql()).alias(text)

    def add_indicator(self, name: str, judgement: IndicatorSpec) -> Derivation:
        """Put a derived indicator in the table, and say how a card can derive it again."""
        if self.table.find(name):
            raise InputError(
                f"{self.table.name} has a column {name!r} already, which scoring would take for "
                "the derived indicator of that name. Give the indicator another name."
            )
        if judgement.members:
            known = self.add_members(
                name, judgement.members, judgement.missing_codes, judgement.real_values
            )
            self._made[name] = Derivation(members=judgement.members, member_columns=(known,))
            return self._made[name]
        formula = parse(judgement.expression or self._ladder(judgement.ladder))
        sources = self._sources(formula, judgement)
        self.table.add(self.compute(formula.text, judgement.missing_codes, sources).alias(name))
        self._made[name] = self._on_the_files_columns(formula, sources)
        return self._made[name]

    def _sources(self, formula: Formula, entry: IndicatorSpec) -> Sources:
        """Return what the columns may hold: as a survey shows, or as a registry's card says."""
        columns = {
            name: replace(
                each,
                values=each.values if self.rejected is None else each.values.filter(~self.rejected),
                missing_codes=(*each.missing_codes, *entry.missing_codes),
                real_values=(*(each.entry or entry).real_values, *entry.real_values),
            )
            for name, each in self._columns(formula).items()
        }
        if self.card is None:
            return sources_of([formula], columns, self.table.name)
        return merge_sources(
            [*self.card.inputs, Sources(source_missing_codes=_untested_codes(formula, columns))]
        )

    def _on_the_files_columns(self, formula: Formula, sources: Sources) -> Derivation:
        """With each derived indicator that it reads written out, as a registry will lack them."""
        tree, parts = formula.tree.copy(), list[Derivation]()
        for column in list(tree.find_all(exp.Column)):
            if made := self._made.get(self.table.find(column.name) or ""):
                parts.append(made)
                if made.expression:
                    written = column.replace(exp.paren(parse(made.expression).tree))
                    tree = written if column is tree else tree
        whole = formula if tree == formula.tree else parse(tree.sql())
        known = merge_sources([sources, *(each.sources for each in parts)]).source_keys
        kept = {k: {c: v for c, v in e.items() if c in whole.columns} for k, e in known.items()}
        members = tuple(each for part in parts for each in part.member_columns)
        return Derivation(whole.text, sources=Sources(**kept), member_columns=members)

    @cached_property
    def _members(self) -> Members:
        known = self.card.member_columns if self.card else None
        return Members(self.table, self.notes, known, self.card is not None, self.reading)

    def can_sum_up(self, text: str) -> bool:
        """Return whether one of the members' files has all the columns of a summary."""
        names = [each.name for each in read_sql(text).find_all(exp.Column)]
        files = (source.columns for source in self.table.member_sources)
        return any(all(find_column(each, headers) for each in names) for headers in files)

    def add_members(
        self,
        name: str,
        text: str,
        missing_codes: tuple[Scalar, ...] = (),
        real_values: tuple[float, ...] | None = None,
    ) -> MemberColumns:
        """Put a summary of members in the table, and return what its columns may hold."""
        column, known = self._members.summed_up(name, text, missing_codes, real_values)
        self.table.add(column.alias(name))
        return known

    def meeting(self, where: str) -> Bools:
        met = self.compute(where).cast(pl.Float64, strict=False).replace(MISSING, None)
        inside: Bools = (met != 0).fill_null(False).to_numpy()
        if not inside.any():
            raise InputError(f"{self.table.name}: no household meets where = {where!r}.")
        if met.null_count():
            places = self.table.places(met.is_null().to_numpy())
            self.notes.append(
                f"`where` leaves out {counted(met.null_count(), 'household')} for which it is "
                f"unknown, as a column that it tests is blank or unreadable ({places})."
            )
        return inside

    def _ladder(self, rungs: tuple[str, ...]) -> str:
        """The highest rung that a household has."""
        self.table.read(rungs)
        whens = [f"WHEN {self._owns(rung)} THEN {exp.convert(rung).sql()}" for rung in rungs[::-1]]
        return f"CASE {' '.join(whens)} ELSE '{NO_RUNG}' END"

    def _owns(self, rung: str) -> str:
        """The test of one rung, which follows the rung's own entry in the study if it has one."""
        judgement = self.table.study.indicators.get(rung, IndicatorSpec(kind="number"))
        value = exp.column(rung, quoted=not rung.isidentifier() or None).sql()
        if judgement.blank not in (None, OWN):
            value = f"COALESCE({value}, {exp.convert(judgement.blank).sql()})"
        if judgement.yes is not None:
            return f"{value} = {exp.convert(judgement.yes).sql()}"
        options = self._options(rung)
        if {key(each.code) for each in options if not each.label} == {1, 2}:
            raise InputError(
                f"{self.table.name}: column {rung!r} holds 1 and 2, and either could mean yes. "
                f'Add {rung} = {{ kind = "yes_no", yes = 1 }} to [indicators].'
            )
        return value

    def _options(self, name: str) -> tuple[Option, ...]:
        column = self.table.column(name)
        if column.n_unique() > MAX_DISTINCT_ANSWERS:
            return ()
        labels = self.table.value_labels.get(self.table.find(name) or name, {})
        return seen_options(column, labels, {key(MISSING)})


def _untested_codes(formula: Formula, columns: dict[str, SourceColumn]) -> MissingCodes:
    return {name: each.untested_codes(formula.tested(name)) for name, each in columns.items()}
