"""A checked survey: households with their design, their poverty and their answers."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.monitoring import Origin, Unit
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import as_missing, key
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.scoring.binding import Binding
from povcard.scoring.scorer import Scorer
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.survey.answers import read_indicator
from povcard.survey.indicator import Indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.ranges import credible_range
from povcard.survey.study import Study
from povcard.survey.table import HouseholdTable

# Welfare under this share of the line is raised to it before its logarithm is taken.
WELFARE_FLOOR = 0.01
# Weights whose mean is under this are relative, so they say nothing of the population's size.
MIN_EXPANDING_WEIGHT = 1.5


@dataclass(frozen=True, eq=False)
class Outcome:
    """Poverty by one line. A ready 0/1 outcome has no welfare and no line."""

    poor: Bools
    welfare: Floats | None = None
    line: Floats | None = None

    @property
    def ratio(self) -> Floats | None:
        """Return welfare as a multiple of the line."""
        return None if self.welfare is None or self.line is None else self.welfare / self.line

    @property
    def log_ratio(self) -> Floats | None:
        ratio = self.ratio
        return None if ratio is None else np.log(np.maximum(ratio, WELFARE_FLOOR))

    def take(self, rows: Bools | Ints) -> "Outcome":
        if self.welfare is None or self.line is None:
            return Outcome(self.poor[rows])
        return Outcome(self.poor[rows], self.welfare[rows], self.line[rows])


@dataclass(frozen=True, eq=False)
class Survey:
    """The households in use, sorted so that their order in the file changes no result."""

    study: Study
    table: HouseholdTable
    rows: Ints  # Each household's row in the table.
    design: Design  # Its household weights have a mean of one over the whole survey.
    weight_scale: float  # The households that a weight of one stands for.
    size: Floats  # All ones if the study names no size.
    lines: dict[str, Outcome]
    indicators: dict[str, Indicator]
    notes: tuple[Note, ...] = ()
    reading: ReadingOptions = DEFAULT_READING

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def outcome(self) -> Outcome:
        """Return poverty by the first line, for which the card is built."""
        return next(iter(self.lines.values()))

    @property
    def poor(self) -> Bools:
        return self.outcome.poor

    @property
    def origin(self) -> Origin:
        """Return what a card remembers of this survey."""
        names = {k: v for k, v in self.study.survey if k in Origin.model_fields}
        if not self.study.survey.size:
            return Origin(**names)
        sizes = np.unique(np.ceil(self.size)).tolist()
        spec = self.study.indicators.get(self.study.survey.size)
        limit = credible_range(sizes, spec.range if spec else None).most
        return Origin(**names, most_size=int(limit or 1))

    def design_for(self, unit: Unit | None = None) -> Design:
        """Return the design, weighted to count people or households (default: the study's)."""
        if (unit or self.study.unit) == "households":
            return self.design
        return self.design.with_weight(self.design.weight * self.size)

    def poverty_rate(self, unit: Unit | None = None) -> float:
        return float(np.average(self.poor, weights=self.design_for(unit).weight))

    def take(self, rows: Bools | Ints) -> "Survey":
        """Return a subpopulation, whose design keeps every cluster."""
        return replace(
            self,
            rows=self.rows[rows],
            design=self.design.take(rows),
            size=self.size[rows],
            lines={name: line.take(rows) for name, line in self.lines.items()},
            indicators={name: each.take(rows) for name, each in self.indicators.items()},
        )

    def accepting_labels(self) -> "Survey":
        """Return the survey with its value labels accepted, whatever a card's are."""
        return replace(self, reading=replace(self.reading, accept_labels=True))

    def grouping(self, name: str) -> Indicator:
        """Read any column as groups of households. The result's codes index its options."""
        known = self.indicators.get(name)
        if known and known.spec.kind != "number":
            return known
        values = set(map(key, self.table.column(name).drop_nulls().unique().head(3)))
        yes_no = values in ({0, 1}, {"true", "false"})
        spec = IndicatorSpec(kind="yes_no" if yes_no else "choice")
        return read_indicator(self.table, self.rows, name, spec, is_question=False)

    def scorer(self, card: Card) -> tuple[Scorer, pl.DataFrame]:
        """Return a card's scorer, and the columns that it reads for these households."""
        table = self.table
        try:
            binding = Binding(card, table.columns, table.value_labels, None, self.reading, False)
        except InputError as error:
            raise error.within(table.name) from None
        frame = table.read(binding.columns, binding.numbers)[self.rows]
        for column, codes in self.undeclared_codes(card).items():
            frame = frame.with_columns(as_missing(frame[binding.header_of[column]], codes))
        return Scorer(card, binding), frame

    def undeclared_codes(self, card: Card) -> dict[str, list[float]]:
        """Return the study's missing codes that a card does not list, for each of its numbers."""
        found: dict[str, set[float]] = {}
        for question in (each for each in card.questions if each.kind == "number"):
            for column in question.asked_columns:
                indicator = self.indicators.get(column)
                if indicator is None or indicator.spec.is_derived:
                    continue
                listed = (*question.missing_codes, *question.source_missing_codes.get(column, ()))
                codes = set(map(key, indicator.missing_codes)) - set(map(key, listed))
                found.setdefault(column, set()).update(e for e in codes if isinstance(e, float))
        return {column: sorted(codes) for column, codes in found.items() if codes}
