"""Load a survey's design from its columns of weights, strata and clusters.

Studies, `estimate`, `roc` and `regress` all call `load_design`. They differ only in the reader that
they give it, which decides what becomes of a bad cell. `StrictReader` refuses it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
import polars as pl

from povcard.core.messages import Note
from povcard.io.cells import key, numbers_of, stored_value
from povcard.io.ids import id_text
from povcard.io.missing_codes import labelled_codes
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.survey.table import HouseholdTable

GivenAs = Literal["study", "options"]
"""How the user gave the settings. A remedy names a key of the study, or an option, to match."""


@dataclass(frozen=True)
class DesignColumns:
    """The columns that say how a sample was drawn."""

    weight: str | None = None
    strata: tuple[str, ...] = ()
    cluster: str | None = None
    fpc: str | None = None

    @property
    def names(self) -> list[str]:
        """Return the names of the columns that were given."""
        return [name for name in (self.weight, *self.strata, self.cluster, self.fpc) if name]


class DesignReader(Protocol):
    """A source of checked columns. `role` says what a column is used as, for an error."""

    def amounts(self, text: str, role: Note, /) -> Floats:
        """Return a column of numbers that cannot be negative, such as weights."""

    def labels(self, names: tuple[str, ...], role: Note, /) -> pl.Series:
        """Return the text that these columns give together, or null where one is blank."""


def load_design(columns: DesignColumns, reader: DesignReader, rows: Ints) -> tuple[Ints, Design]:
    """Return those of the rows that have a stratum and a cluster, and their design.

    Pass the rows outside a subpopulation too, since their clusters count towards its variance.
    """
    weight = strata = cluster = fpc = None
    if columns.weight is not None:
        weight = reader.amounts(columns.weight, Note("survey.role_weight"))
    if columns.strata:
        strata = reader.labels(columns.strata, Note("survey.role_strata"))
        rows = rows[strata.is_not_null().to_numpy()[rows]]
    if columns.cluster:
        cluster = reader.labels((columns.cluster,), Note("survey.role_cluster"))
        rows = rows[cluster.is_not_null().to_numpy()[rows]]
    if columns.fpc:
        fpc = reader.amounts(columns.fpc, Note("survey.role_fpc"))[rows]
    # Ranks sort faster than text, but an error about the `fpc` has to name its strata.
    design = Design.of(
        np.ones(len(rows)) if weight is None else weight[rows],
        None if strata is None else strata[rows].rank("dense") if fpc is None else strata[rows],
        None if cluster is None else cluster[rows].rank("dense"),
        fpc,
    )
    names = () if strata is None else tuple(strata[rows].unique().sort())
    return rows, replace(design, stratum_names=names)


@dataclass(frozen=True, eq=False)
class StrictReader:
    """A reader that refuses a bad cell in any row in use, and says how to leave that row out."""

    table: HouseholdTable
    column: Callable[[str], pl.Series]  # Reads a column, or computes an SQL expression.
    in_use: Bools
    given_as: GivenAs

    def numbers(self, text: str, role: Note) -> Floats:
        """Return a column of numbers, none of which is blank or a code for a missing answer."""
        return self._numbers(self.column(text), text, role)

    def amounts(self, text: str, role: Note, limit: int | None = None) -> Floats:
        """Return a column of positive numbers. `limit` is the greatest credible household size."""
        column = self.column(text)
        values = self._numbers(column, text, role)
        problem = Note("survey.is_not_positive", column=column.name, role=role)
        self.require(column, values > 0, problem, f"{text} > 0")
        if limit is not None:
            problem = Note("survey.is_too_large", column=column.name, role=role, limit=limit)
            self.require(column, values <= limit, problem, f"{text} <= {limit}")
        return values

    def labels(self, names: tuple[str, ...], role: Note) -> pl.Series:
        """Return the text that these columns give together, which is null only in unused rows."""
        labels = id_text(self.table.read(names)).alias(", ".join(names))
        problem = Note("survey.is_blank", column=labels.name, role=role)
        self.require(labels, labels.is_not_null().to_numpy(), problem, f"{names[0]} IS NOT NULL")
        return labels

    def require(self, column: pl.Series, good: Bools, problem: Note, condition: str) -> None:
        """Refuse the rows in use that are not `good`. `condition` is SQL that leaves them out."""
        if (bad := self.in_use & ~good).any():
            if self.given_as == "study":
                remedy = Note("survey.correct_or_filter_in_study", condition=condition)
            else:
                remedy = Note("survey.correct_or_filter_by_option", condition=condition)
            raise self.table.cell_error(column, bad, problem, remedy)

    def _numbers(self, column: pl.Series, text: str, role: Note) -> Floats:
        values, name = numbers_of(column).to_numpy(), column.name
        problem = Note("survey.is_blank_or_text", column=name, role=role)
        self.require(column, np.isfinite(values), problem, f"{text} IS NOT NULL")
        for missing in self.table.missing_codes(text):
            problem = Note("survey.is_missing_code", column=name, role=role)
            self.require(column, values != key(missing), problem, f"{text} <> {missing}")
        labels, spec = self.table.value_labels_of(text), self.table.study.indicators.get(text)
        for code in labelled_codes(labels):
            if spec is None or code not in spec.real_values:
                problem = Note(
                    "survey.is_labelled_code", column=name, role=role, label=labels[code]
                )
                self.require(column, values != code, problem, f"{text} <> {stored_value(code)}")
        return values
