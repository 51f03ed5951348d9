"""Compute a study's derived columns: from SQL, from a file of members, or as a ladder."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl
from sqlglot import exp

from povcard.card.card import Card
from povcard.card.formula import Formula, parse, read_sql
from povcard.card.values import MemberColumns, MissingCodes, Sources
from povcard.core.errors import InputError
from povcard.core.limits import MAX_DISTINCT_ANSWERS
from povcard.core.messages import Note
from povcard.io.cells import MISSING, Scalar, key
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.scoring.deriving import derive
from povcard.stats.arrays import Bools
from povcard.survey.indicator import NO_RUNG, Derivation, observed_options
from povcard.survey.indicator_spec import OWN, IndicatorSpec
from povcard.survey.known_values import SourceColumn, infer_sources, merge_sources
from povcard.survey.long_file import member_column
from povcard.survey.members import Members
from povcard.survey.sql_checks import check_tested_texts
from povcard.survey.summaries import first_aggregate
from povcard.survey.table import HouseholdTable


@dataclass
class Deriver:
    """A table to which derived columns are added. With a `card`, it is a registry to score."""

    table: HouseholdTable
    notes: list[Note] = field(default_factory=list)
    card: Card | None = None
    reading: ReadingOptions = DEFAULT_READING
    rejected: Bools | None = None  # These rows are ignored in learning what a column may hold.
    _derivations: dict[str, Derivation] = field(default_factory=dict)

    def compute(
        self, text: str, missing_codes: tuple[Scalar, ...] = (), sources: Sources | None = None
    ) -> pl.Series:
        """Return an expression's values. Without `sources`, only missing codes are looked for."""
        formula = parse(text)
        if not formula.columns:
            raise InputError("survey.expression_without_column", text=text)
        columns = self._columns(formula)
        frame = pl.DataFrame({name: each.values for name, each in columns.items()})
        labels = {name: each.labels for name, each in columns.items()}
        if self.card is None or sources is None:
            notes = check_tested_texts(formula, frame, labels)
            self.notes += [note for note in notes if note not in self.notes]
        codes = _untested_codes(formula, columns)
        return derive(formula, frame, labels, sources, missing_codes, codes).alias(text)

    def _columns(self, formula: Formula) -> dict[str, SourceColumn]:
        table = self.table
        return {
            name: SourceColumn(
                values, table.value_labels_of(name), table.missing_codes(name), table.spec_of(name)
            )
            for name, values in table.read(formula.columns, formula.columns).to_dict().items()
        }

    def amount(self, text: str) -> pl.Series:
        """Compute SQL that may sum up the members, such as "SUM(income) / hhsize" for welfare."""
        tree = exp.Paren(this=read_sql(text))
        if not (first_aggregate(tree) and self.table.member_sources):
            return self.compute(text)
        while (node := first_aggregate(tree)) is not None:
            if (name := node.sql()) not in self.table.columns:
                self.add_members(name, name)
            node.replace(exp.column(name, quoted=True))
        return self.compute(tree.sql()).alias(text)

    def add_indicator(self, name: str, spec: IndicatorSpec) -> Derivation:
        """Add a derived indicator to the table, and return how a card can derive it again."""
        if self.table.find(name):
            raise InputError("survey.derived_name_taken", file=self.table.name, name=name)
        if spec.members:
            known = self.add_members(name, spec.members, spec.missing_codes, spec.real_values)
            self._derivations[name] = Derivation(members=spec.members, member_columns=(known,))
            return self._derivations[name]
        formula = parse(spec.expression or self._ladder_sql(spec.ladder))
        sources = self._sources(formula, spec)
        self.table.add(self.compute(formula.text, spec.missing_codes, sources).alias(name))
        self._derivations[name] = self._inline_derived(formula, sources)
        return self._derivations[name]

    def _sources(self, formula: Formula, spec: IndicatorSpec) -> Sources:
        """Return what the columns may hold, as a survey shows or as a registry's card says."""
        columns = {
            name: replace(
                each,
                values=each.values if self.rejected is None else each.values.filter(~self.rejected),
                missing_codes=(*each.missing_codes, *spec.missing_codes),
                real_values=(*(each.spec or spec).real_values, *spec.real_values),
            )
            for name, each in self._columns(formula).items()
        }
        if self.card is None:
            return infer_sources([formula], columns, self.table.name)
        return merge_sources(
            [*self.card.inputs, Sources(source_missing_codes=_untested_codes(formula, columns))]
        )

    def _inline_derived(self, formula: Formula, sources: Sources) -> Derivation:
        """Write out the derived indicators that a formula reads, as a registry will lack them."""
        tree, parts = formula.tree.copy(), list[Derivation]()
        for column in list(tree.find_all(exp.Column)):
            if derived := self._derivations.get(self.table.find(column.name) or ""):
                parts.append(derived)
                if derived.expression:
                    written = column.replace(exp.paren(parse(derived.expression).tree))
                    tree = written if column is tree else tree
        whole = formula if tree == formula.tree else parse(tree.sql())
        known = merge_sources([sources, *(each.sources for each in parts)]).source_keys
        kept = {k: {c: v for c, v in e.items() if c in whole.columns} for k, e in known.items()}
        members = tuple(each for part in parts for each in part.member_columns)
        return Derivation(whole.text, sources=Sources(**kept), member_columns=members)

    @cached_property
    def _members(self) -> Members:
        return Members(self.table, self.notes, self.card, self.reading)

    def can_summarise(self, text: str) -> bool:
        """Return whether one of the members' files has all the columns of a summary."""
        names = [each.name for each in read_sql(text).find_all(exp.Column)]
        files = (source.columns for source in self.table.member_sources)
        return any(all(member_column(each, headers) for each in names) for headers in files)

    def add_members(
        self,
        name: str,
        text: str,
        missing_codes: tuple[Scalar, ...] = (),
        real_values: tuple[float, ...] | None = None,
    ) -> MemberColumns:
        """Add a summary of members to the table, and return what its columns may hold."""
        column, known = self._members.summarise(name, text, missing_codes, real_values)
        self.table.add(column.alias(name))
        return known

    def rows_meeting(self, where: str) -> Bools:
        """Return which rows meet a condition, and note those for which it is unknown."""
        met = self.compute(where).cast(pl.Float64, strict=False).replace(MISSING, None)
        inside: Bools = (met != 0).fill_null(False).to_numpy()
        if not inside.any():
            raise InputError("survey.none_meets_where", condition=where).within(self.table.name)
        if count := met.null_count():
            rows = self.table.row_names(met.is_null().to_numpy())
            self.notes.append(Note("survey.where_unknown", count=count, rows=rows))
        return inside

    def _ladder_sql(self, rungs: tuple[str, ...]) -> str:
        """Return SQL for the highest rung that a household has."""
        self.table.read(rungs)
        whens = [f"WHEN {self._rung_sql(e)} THEN {exp.convert(e).sql()}" for e in rungs[::-1]]
        return f"CASE {' '.join(whens)} ELSE '{NO_RUNG}' END"

    def _rung_sql(self, rung: str) -> str:
        """Return SQL for having one rung, following the rung's own entry in the study, if any."""
        spec = self.table.study.indicators.get(rung, IndicatorSpec(kind="number"))
        value = exp.column(rung, quoted=not rung.isidentifier() or None).sql()
        if spec.blank not in (None, OWN):
            value = f"COALESCE({value}, {exp.convert(spec.blank).sql()})"
        if spec.yes is not None:
            return f"{value} = {exp.convert(spec.yes).sql()}"
        column = self.table.column(rung)
        if column.n_unique() <= MAX_DISTINCT_ANSWERS:
            options = observed_options(column, self.table.value_labels_of(rung), {key(MISSING)})
            if {key(each.code) for each in options if not each.label} == {1, 2}:
                raise InputError("survey.ambiguous_rung", column=rung).within(self.table.name)
        return value


def _untested_codes(formula: Formula, columns: dict[str, SourceColumn]) -> MissingCodes:
    return {name: each.untested_codes(formula.tested(name)) for name, each in columns.items()}
