"""From a study to a checked survey."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from povcard.core.errors import InputError, counted, examples
from povcard.io.cells import key, numbers_of, tidy
from povcard.io.ids import id_text
from povcard.io.missing_codes import labelled_codes
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.survey.answers import read_indicator
from povcard.survey.indicator import Derivation, Indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.multiple import expand
from povcard.survey.review import rejected, review_column
from povcard.survey.study import Line, Study
from povcard.survey.survey import Outcome, Survey
from povcard.survey.table import HouseholdTable

if TYPE_CHECKING:
    from povcard.survey.derived import Deriver


def load_survey(study: Study, expect: Collection[str] = ()) -> Survey:
    """`expect` names further columns that the caller will ask for, such as a card's."""
    return _Loader(study, expect).survey()


class _Loader:
    def __init__(self, study: Study, expect: Collection[str]) -> None:
        self.study, self.settings = study, study.survey
        self.table = HouseholdTable(study, [*study.indicators, *self._amounts(), *expect])
        self.notes: list[str] = []
        self._deriver: Deriver | None = None
        self.derivations = self._expand_multiples()
        self.height = self._read_ahead()
        self.rejected = self._rejected()
        # Before `where`, which may leave out the households that have no members.
        self.derivations |= {
            name: self.deriver.add_indicator(name, judgement)
            for name, judgement in self.study.indicators.items()
            if judgement.is_derived
        }
        where = self.settings.where
        self.inside = np.ones(self.height, bool) if where is None else self.deriver.meeting(where)
        self.inside = self.inside & ~self.rejected

    def survey(self) -> Survey:
        weight = self._positive(self.settings.weight, "weight")
        size = self._positive(self.settings.size, "size")
        lines = {name: self._outcome(name, line) for name, line in self.study.all_lines.items()}
        rows, design = self._design(weight)
        scale = float(design.weight.mean())
        indicators = {name: self._indicator(name, rows) for name in self.study.indicators}
        if worded := [name for name, each in indicators.items() if each.has_free_text]:
            self.notes.append(
                f"Text that only a few households gave is read as missing in {examples(worded)}, "
                "as it may be their own words. To keep a real answer, name it in `labels`."
            )
        return Survey(
            self.study,
            self.table,
            rows,
            # Rounded, so that the last bits of the division do not show the weights' scale.
            design.with_weight(_rounded(design.weight / scale)),
            scale,
            size[rows],
            {name: line.take(rows) for name, line in lines.items()},
            indicators,
            (*dict.fromkeys([*self.table.notes, *self.notes]), *self.table.differing.values()),
        )

    @property
    def deriver(self) -> "Deriver":
        from povcard.survey.derived import Deriver  # SQLGlot is slow to import

        self._deriver = self._deriver or Deriver(self.table, self.notes, rejected=self.rejected)
        return self._deriver

    def _expand_multiples(self) -> dict[str, Derivation]:
        """Put the choices of each select_multiple in its place among the study's indicators."""
        indicators: dict[str, IndicatorSpec] = {}
        derivations: dict[str, Derivation] = {}
        for name, entry in self.study.indicators.items():
            choices = expand(self.table, name, entry) if entry.multiple else {}
            indicators |= {k: each for k, (each, _) in choices.items()} or {name: entry}
            derivations |= {k: derivation for k, (_, derivation) in choices.items()}
        if derivations:
            self.study = self.table.study = self.study.model_copy(update={"indicators": indicators})
        return derivations

    def _rejected(self) -> Bools:
        """Return which rows are submissions that were rejected on the server, and note them."""
        header = review_column(self.table.columns)
        if header is None:
            return np.zeros(self.height, bool)
        found: Bools = rejected(self.table.column(header)).to_numpy()
        if found.all():
            raise InputError(f"{self.table.name}: {header!r} says that every row was rejected.")
        if found.any():
            self.notes.append(
                f"Left out {counted(int(found.sum()), 'rejected submission')}, by {header!r} "
                f"({self.table.places(found)})."
            )
        return found

    def _amounts(self) -> list[str]:
        settings, lines = self.settings, self.study.all_lines.values()
        named = [settings.welfare, settings.size, settings.weight, settings.fpc]
        named += [each for line in lines for each in (line.value, line.welfare, line.poor)]  # type: ignore[misc]
        return [each for each in named if isinstance(each, str)]

    def _read_ahead(self) -> int:
        """Read all plain columns in one pass over each file, and count the rows."""
        study, settings = self.study, self.settings
        plain = {name: each for name, each in study.indicators.items() if not each.is_derived}
        derived = study.indicators.keys() - plain.keys()  # the size may be a count of members
        amounts = [each for each in self._amounts() if each not in derived]
        amounts = [each for each in amounts if each.isidentifier() or self.table.find(each)]
        labels = [*settings.id, *settings.strata, settings.cluster, study.card.by]
        labels += [*study.report.groups, *study.report.outcomes]
        wanted = [*plain, *amounts, *(e for e in labels if e and e not in study.indicators)]
        numbers = [*amounts, *(name for name, each in plain.items() if each.kind == "number")]
        height = self.table.read(wanted or self.table.columns[:1], numbers).height
        if not height:
            raise InputError(f"{self.table.name} has a header but no households.")
        return height

    def _column(self, text: str) -> pl.Series:
        """A column, or SQL such as "spending / hhsize"."""
        if text.isidentifier() or self.table.find(text):
            return self.table.column(text)
        return self.deriver.amount(text)

    def _require(self, column: pl.Series, good: Bools, problem: str, condition: str) -> None:
        if (bad := self.inside & ~good).any():
            remedy = f'Correct them, or leave them out with where = "{condition}" in [survey].'
            raise self.table.fault(column, bad, problem, remedy)

    def _numbers(self, text: str, what: str) -> Floats:
        column = self._column(text)
        values = numbers_of(column).to_numpy()
        problem = f"({what}) is blank or not a number"
        self._require(column, np.isfinite(values), problem, f"{text} IS NOT NULL")
        for missing in self.table.missing_codes(text):
            problem = f"({what}) is one of its `missing_codes`"
            self._require(column, values != key(missing), problem, f"{text} <> {missing}")
        labels = self.table.value_labels.get(self.table.find(text) or text, {})
        real = self.study.indicators[text].real_values if text in self.study.indicators else ()
        for code in [each for each in labelled_codes(labels) if each not in real]:
            problem = f"({what}) is a code labelled {labels[code]!r}"
            self._require(column, values != code, problem, f"{text} <> {tidy(code)}")
        return values

    def _positive(self, text: str | None, what: str) -> Floats:
        if text is None:
            return np.ones(self.height)
        values = self._numbers(text, what)
        self._require(self._column(text), values > 0, f"({what}) is zero or less", f"{text} > 0")
        return values

    def _outcome(self, name: str, line: Line) -> Outcome:
        if line.poor:
            outcome = Outcome(self._flags(line.poor))
        else:
            welfare = self._numbers(line.welfare or self.settings.welfare or "", "welfare")
            if isinstance(line.value, str):
                level = self._positive(line.value, "poverty line")
            else:
                level = np.full(self.height, line.value)
            at_line = welfare == _rounded(level)  # Stata's float holds 2.3 as 2.29999995
            outcome = Outcome((welfare < level) & ~at_line, welfare, level)
        self._check_both_kinds(name, outcome)
        return outcome

    def _flags(self, text: str) -> Bools:
        if not self.table.find(text):
            self.table.add(self._column(text).alias(text))
        rows = np.flatnonzero(self.inside)
        codes = np.zeros(self.height, int)
        judgement = self.study.indicators.get(text, IndicatorSpec(kind="yes_no"))
        remedy = f'Say which value means poor, as in poor = "{text} = 1".'
        codes[rows] = read_indicator(self.table, rows, text, judgement, remedy).codes
        self._require(self._column(text), codes >= 0, "(poverty) is blank", f"{text} IS NOT NULL")
        return codes > 0

    def _check_both_kinds(self, name: str, outcome: Outcome) -> None:
        inside = outcome.take(self.inside)
        if inside.poor.any() and not inside.poor.all():
            return
        hint = "Check its column, and `where`."
        if inside.welfare is not None and inside.line is not None:
            hint = (
                f"Median welfare is {np.median(inside.welfare):,.6g} and the line is "
                f"{np.median(inside.line):,.6g}: both must be per person, for the same period."
            )
        raise InputError(
            f"{self.table.name}: {'all' if inside.poor.all() else 'none'} of the "
            f"{counted(len(inside.poor), 'household')} are poor by the line {name!r}, so a card "
            f"has no poor and non-poor to tell apart. {hint}"
        )

    def _labels(self, names: tuple[str, ...], what: str) -> pl.Series:
        labels = id_text(self.table.read(names)).alias(", ".join(names))
        known = labels.is_not_null().to_numpy()
        self._require(labels, known, f"({what}) is blank", f"{names[0]} IS NOT NULL")
        return labels

    def _order(self) -> Ints:
        """Rows by their id, or else by their content."""
        if not self.settings.id:
            names = [*self._amounts(), *self.study.indicators]
            return _by_content([self._column(name) for name in names], self.height)
        ids = self._labels(self.settings.id, "the id")
        ignored = self.rejected if len(self.table.sources) > 1 else ~self.inside
        counted_in = ids.set(pl.Series(ignored), None)
        repeated = (counted_in.is_duplicated() & counted_in.is_not_null()).to_numpy()
        if repeated.any():
            remedy = "Each household needs one row. If the id has several columns, list them all."
            raise self.table.fault(ids, repeated, "(the id) is repeated", remedy)
        return ids.arg_sort().to_numpy().astype(np.intp)

    def _design(self, weight: Floats) -> tuple[Ints, Design]:
        """The rows inside `where`, in a design that holds the clusters outside it too."""
        settings, order = self.settings, self._order()
        order = order[~self.rejected[order]]
        strata = self._labels(settings.strata, "strata") if settings.strata else None
        cluster = self._labels((settings.cluster,), "cluster") if settings.cluster else None
        for labels in (strata, cluster):
            order = order if labels is None else order[labels.is_not_null().to_numpy()[order]]
        names = () if strata is None else tuple(strata[order].unique().sort())
        design = Design.of(
            weight[order],
            None if strata is None else strata[order].rank("dense"),
            None if cluster is None else cluster[order].rank("dense"),
            fpc=self._positive(settings.fpc, "fpc")[order] if settings.fpc else None,
        )
        inside = self.inside[order]
        return order[inside], replace(design, stratum_names=names).take(inside)

    def _indicator(self, name: str, rows: Ints) -> Indicator:
        self._refuse_leak(name)
        indicator = read_indicator(self.table, rows, name, self.study.indicators[name])
        self.notes += indicator.notes
        return replace(indicator, derivation=self.derivations.get(name, Derivation()))

    def _refuse_leak(self, name: str) -> None:
        """Welfare under another spelling, or inside an expression."""
        used = [name]
        if expression := self.study.indicators[name].expression:
            from povcard.card.formula import parse

            used += parse(expression).columns
        outcomes = {self.table.find(each) for each in self.study.outcomes}
        if leaks := [each for each in used if self.table.find(each) in outcomes]:
            raise InputError(
                f"{self.study.name}: indicators.{name} uses {leaks[0]!r}, which defines poverty, "
                "so it cannot be an indicator."
            )


def _by_content(columns: list[pl.Series], height: int) -> Ints:
    """Numbers sort as numbers even where a file holds them as text."""
    keys = []
    for column in columns:
        keys.append(numbers_of(column))
        if not column.dtype.is_numeric():
            keys.append(column.cast(pl.String).set(keys[-1].is_not_null(), None))
    table = pl.DataFrame({str(at): each for at, each in enumerate([*keys, np.arange(height)])})
    return table.sort(table.columns).to_series(-1).to_numpy()


def _rounded(values: Floats) -> Floats:
    return values.astype(np.float32).astype(float)
