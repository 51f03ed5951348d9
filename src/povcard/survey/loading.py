"""Load the survey that a study describes, and check it."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.cells import numbers_of
from povcard.scoring.consent import consent_column, refused
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.answers import read_indicator
from povcard.survey.design import DesignColumns, GivenAs, StrictReader, load_design
from povcard.survey.indicator import Derivation, Indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.multiple import expand_choices
from povcard.survey.review import rejected, review_column
from povcard.survey.study import Line, Study
from povcard.survey.survey import Outcome, Survey
from povcard.survey.table import HouseholdTable

if TYPE_CHECKING:
    from povcard.survey.derived import Deriver


def load_survey(
    study: Study,
    expect: Collection[str] = (),
    given_as: GivenAs = "study",
    max_size: int | None = None,
) -> Survey:
    """Read a study's files, and return its checked survey.

    `expect` names further columns that the caller will read, such as a card's. `max_size` is the
    greatest credible household size: a 99 for "don't know" would otherwise count as 99 people.
    """
    return _Loader(study, expect, given_as).load(max_size)


class _Loader:
    """The state of one load: the table, the rows in use, and the notes so far."""

    def __init__(self, study: Study, expect: Collection[str], given_as: GivenAs) -> None:
        self.study, self.settings = study, study.survey
        self.table = HouseholdTable(study, [*study.indicators, *self._amount_names(), *expect])
        self.notes: list[Note] = []
        self.derivations = self._expand_multiples()
        self.height = self._read_ahead()
        self.rejected = self._find_rejected() | self._find_refused()
        # These are derived before `where`, which may test them.
        self.derivations |= {
            name: self.deriver.add_indicator(name, spec)
            for name, spec in self.study.indicators.items()
            if spec.is_derived
        }
        self.in_use = ~self.rejected
        if self.settings.where is not None:
            self.in_use &= self.deriver.rows_meeting(self.settings.where)
        self.reader = StrictReader(self.table, self._column, self.in_use, given_as)

    def load(self, max_size: int | None) -> Survey:
        settings = self.settings
        size: Floats = np.ones(self.height)
        if settings.size is not None:
            size = self.reader.amounts(settings.size, Note("survey.role_size"), max_size)
        lines = {name: self._outcome(name, line) for name, line in self.study.all_lines.items()}
        order = self._row_order()
        columns = DesignColumns(settings.weight, settings.strata, settings.cluster, settings.fpc)
        rows, design = load_design(columns, self.reader, order[~self.rejected[order]])
        rows, design = rows[self.in_use[rows]], design.take(self.in_use[rows])
        scale = float(design.weight.mean())
        indicators = {name: self._indicator(name, rows) for name in self.study.indicators}
        if withheld := [name for name, each in indicators.items() if each.has_free_text]:
            self.notes.append(Note("survey.free_text_withheld", columns=examples(withheld)))
        return Survey(
            self.study,
            self.table,
            rows,
            # Rounding keeps the last bits of the division from depending on the weights' scale.
            design.with_weight(_round_to_float32(design.weight / scale)),
            scale,
            size[rows],
            {name: line.take(rows) for name, line in lines.items()},
            indicators,
            (*dict.fromkeys([*self.table.notes, *self.notes]), *self.table.differing.values()),
        )

    @cached_property
    def deriver(self) -> "Deriver":
        from povcard.survey.derived import Deriver  # SQLGlot is slow to import

        return Deriver(self.table, self.notes, rejected=self.rejected)

    def _expand_multiples(self) -> dict[str, Derivation]:
        """Replace each select_multiple among the study's indicators with its choices."""
        indicators: dict[str, IndicatorSpec] = {}
        derivations: dict[str, Derivation] = {}
        for name, spec in self.study.indicators.items():
            choices = expand_choices(self.table, name, spec) if spec.multiple else {}
            indicators |= {k: each for k, (each, _) in choices.items()} or {name: spec}
            derivations |= {k: derivation for k, (_, derivation) in choices.items()}
        if derivations:
            self.study = self.table.study = self.study.model_copy(update={"indicators": indicators})
        return derivations

    def _find_rejected(self) -> Bools:
        """Return which rows are submissions that were rejected on the server, and note them."""
        header = review_column(self.table.columns)
        if header is None:
            return np.zeros(self.height, bool)
        found: Bools = rejected(self.table.column(header)).to_numpy()
        if found.all():
            raise InputError("survey.all_rejected", column=header).within(self.table.name)
        if count := int(found.sum()):
            rows = self.table.row_names(found)
            self.notes.append(Note("survey.rejected", count=count, column=header, rows=rows))
        return found

    def _find_refused(self) -> Bools:
        """Return which households refused a form's interview, and note them."""
        header = consent_column(self.table.columns)
        if header is None:
            return np.zeros(self.height, bool)
        found: Bools = refused(self.table.column(header)).to_numpy()
        if found.all():
            raise InputError("survey.all_refused").within(self.table.name)
        if count := int(found.sum()):
            self.notes.append(Note("survey.refused", count=count, rows=self.table.row_names(found)))
        return found

    def _amount_names(self) -> list[str]:
        """Return the columns or SQL that give welfare, sizes, weights and poverty lines."""
        settings, lines = self.settings, self.study.all_lines.values()
        of_lines = [each for line in lines for each in (line.value, line.welfare, line.poor)]
        names = (settings.welfare, settings.size, settings.weight, settings.fpc, *of_lines)
        return [each for each in names if isinstance(each, str)]

    def _read_ahead(self) -> int:
        """Read all plain columns in one pass over each file, and return the number of rows."""
        study, settings = self.study, self.settings
        plain = {name: each for name, each in study.indicators.items() if not each.is_derived}
        derived = study.indicators.keys() - plain.keys()  # The size may be a count of members.
        amounts = [e for e in self._amount_names() if e not in derived and self.table.is_name(e)]
        labels = [*settings.id, *settings.strata, settings.cluster, study.card.by]
        labels += [*study.report.groups, *study.report.outcomes]
        wanted = [*plain, *amounts, *(e for e in labels if e and e not in study.indicators)]
        numbers = [*amounts, *(name for name, each in plain.items() if each.kind == "number")]
        height = self.table.read(wanted or self.table.columns[:1], numbers).height
        if not height:
            raise InputError("survey.no_households", file=self.table.name)
        return height

    def _column(self, text: str) -> pl.Series:
        """Read a column, or compute SQL such as "spending / hhsize"."""
        return self.table.column(text) if self.table.is_name(text) else self.deriver.amount(text)

    def _outcome(self, name: str, line: Line) -> Outcome:
        if line.poor:
            outcome = Outcome(self._poverty_flags(line.poor))
        else:
            text = line.welfare or self.settings.welfare or ""
            welfare = self.reader.numbers(text, Note("survey.role_welfare"))
            if isinstance(line.value, str):
                level = self.reader.amounts(line.value, Note("survey.role_line"))
            else:
                level = np.full(self.height, line.value)
            at_line = welfare == _round_to_float32(level)  # Stata's float holds 2.3 as 2.29999995.
            outcome = Outcome((welfare < level) & ~at_line, welfare, level)
        self._require_poor_and_non_poor(name, outcome.take(self.in_use))
        return outcome

    def _poverty_flags(self, text: str) -> Bools:
        if not self.table.find(text):
            self.table.add(self._column(text).alias(text))
        rows, codes = np.flatnonzero(self.in_use), np.zeros(self.height, int)
        spec = self.study.indicators.get(text, IndicatorSpec(kind="yes_no"))
        remedy = Note("survey.say_who_is_poor", column=text)
        codes[rows] = read_indicator(self.table, rows, text, spec, remedy).codes
        problem = Note("survey.is_blank", column=text, role=Note("survey.role_poor"))
        self.reader.require(self._column(text), codes >= 0, problem, f"{text} IS NOT NULL")
        return codes > 0

    def _require_poor_and_non_poor(self, name: str, outcome: Outcome) -> None:
        if outcome.poor.any() and not outcome.poor.all():
            return
        hint = Note("survey.check_poor_column")
        if outcome.welfare is not None and outcome.line is not None:
            welfare, line = float(np.median(outcome.welfare)), float(np.median(outcome.line))
            hint = Note("survey.check_units", welfare=welfare, line=line)
        code = "survey.all_poor" if outcome.poor.all() else "survey.none_poor"
        error = InputError(code, count=len(outcome.poor), line=name, hint=hint)
        raise error.within(self.table.name)

    def _row_order(self) -> Ints:
        """Sort the rows by id, or else by content, so that the file's order has no effect."""
        if not self.settings.id:
            names = [*self._amount_names(), *self.study.indicators]
            return _order_by_content([self._column(name) for name in names], self.height)
        ids = self.reader.labels(self.settings.id, Note("survey.role_id"))
        ignored = self.rejected if len(self.table.sources) > 1 else ~self.in_use
        checked = ids.set(pl.Series(ignored), None)
        repeated = (checked.is_duplicated() & checked.is_not_null()).to_numpy()
        if repeated.any():
            problem = Note("survey.id_repeated", column=ids.name)
            raise self.table.cell_error(ids, repeated, problem, Note("survey.one_row_each"))
        return ids.arg_sort().to_numpy().astype(np.intp)

    def _indicator(self, name: str, rows: Ints) -> Indicator:
        self._refuse_leak(name)
        indicator = read_indicator(self.table, rows, name, self.study.indicators[name])
        self.notes += indicator.notes
        return replace(indicator, derivation=self.derivations.get(name, Derivation()))

    def _refuse_leak(self, name: str) -> None:
        """Refuse an indicator that is welfare under another spelling, or is computed from it."""
        used = [name]
        if expression := self.study.indicators[name].expression:
            from povcard.card.formula import parse  # SQLGlot is slow to import

            used += parse(expression).columns
        outcomes = {self.table.find(each) for each in self.study.outcomes}
        if leaks := [each for each in used if self.table.find(each) in outcomes]:
            error = InputError("survey.indicator_uses_outcome", name=name, column=leaks[0])
            raise error.within(self.study.name)


def _order_by_content(columns: list[pl.Series], height: int) -> Ints:
    """Return the order that sorts the rows. Numbers sort as numbers even when stored as text."""
    keys = []
    for column in columns:
        keys.append(numbers_of(column))
        if not column.dtype.is_numeric():
            keys.append(column.cast(pl.String).set(keys[-1].is_not_null(), None))
    table = pl.DataFrame({str(at): each for at, each in enumerate([*keys, np.arange(height)])})
    return table.sort(table.columns).to_series(-1).to_numpy()


def _round_to_float32(values: Floats) -> Floats:
    return values.astype(np.float32).astype(float)
