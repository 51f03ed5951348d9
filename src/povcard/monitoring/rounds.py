"""One round of a light survey: its households as the card scores them."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import polars as pl

from povcard.card.monitoring import Unit
from povcard.core.errors import InputError, examples
from povcard.core.limits import YEARS
from povcard.core.messages import Note
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.stats.disclosure import (
    MIN_HOUSEHOLDS,
    is_self_weighting,
    is_too_small,
    pool_small_groups,
)

SMALL_GROUPS = "Smaller groups"


@dataclass(frozen=True, eq=False)
class Partition:
    """The groups into which one column divides a round's households."""

    names: tuple[str, ...]
    codes: Ints  # The index of each household's group, or -1 if it is in none that is shown.
    pool: str | None = None  # The name of the group that holds the small ones.
    hidden: int = 0  # The number of households whose own group is not shown.
    min_households: int = 0  # The scored households that a group needs to have a rate.

    def pool_small(self, known: Bools, subtractable: bool) -> "Partition":
        """Merge the groups that are too small to show, and hide them if even their pool is."""
        groups = [(name, self.codes == index) for index, name in enumerate(self.names)]
        hidden = sum(int(rows.sum()) for _, rows in groups if is_too_small(rows & known))
        if not hidden:
            return replace(self, min_households=MIN_HOUSEHOLDS)
        shown = pool_small_groups(groups, known, SMALL_GROUPS, subtractable)
        pool: str | None = shown[-1][0]
        if is_too_small(shown[-1][1] & known):
            shown, pool = shown[:-1], None
        codes = np.full(len(known), -1)
        for index, (_, rows) in enumerate(shown):
            codes[rows] = index
        return Partition(tuple(name for name, _ in shown), codes, pool, hidden, MIN_HOUSEHOLDS)


@dataclass(frozen=True, eq=False)
class SurveyRound:
    """One round of a light survey, with an entry in each array for each household."""

    name: str
    year: int | None
    design: Design  # Its weights are those of households.
    size: Floats | None
    likelihoods: dict[str, Floats]  # By line, with NaN for the unscored.
    poor: dict[str, Floats]  # By line that was checked, with NaN outside the check sample.
    check_weight: Floats
    even_weights: bool  # A correction may even out the survey weights.
    group_index: Ints  # The index of the card's group, or -1 for the unscored.
    answers: pl.DataFrame  # Its columns have the card's names.
    partitions: dict[str, Partition]
    ids: pl.Series | None
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.group_index)

    @property
    def scored(self) -> Bools:
        return self.group_index >= 0

    @property
    def measured(self) -> list[Bools]:
        """Return the check sample of each line that has one."""
        return [np.isfinite(each) for each in self.poor.values()]

    @property
    def known(self) -> Bools:
        """Mark the households on which every rate rests: those scored, or checked by all lines."""
        lines = self.measured if len(self.poor) == len(self.likelihoods) else []
        return self.scored | np.all(lines, axis=0) if lines else self.scored

    def with_small_groups_pooled(self) -> "SurveyRound":
        """Return the round with its small groups pooled, so that no rate exposes a household.

        A tiny file with no measured poverty is a worked example, and keeps its groups.
        """
        if len(self) < MIN_HOUSEHOLDS and not self.poor:
            return self
        subtractable = bool(self.poor) and is_self_weighting(self.design.weight)
        partitions = {
            column: each.pool_small(self.known, subtractable)
            for column, each in self.partitions.items()
        }
        return replace(self, partitions=partitions)

    @property
    def units(self) -> tuple[Unit, ...]:
        return ("households",) if self.size is None else ("people", "households")

    def counts(self, unit: Unit) -> Floats | float:
        """Return what each household counts for: its size for a rate of people, or else one."""
        return self.size if unit == "people" and self.size is not None else 1.0

    def design_for(self, unit: Unit) -> Design:
        return self.design.with_weight(self.design.weight * self.counts(unit))

    def take(self, rows: Bools | Ints) -> "SurveyRound":
        """Return a subpopulation, which keeps the whole design for its variances."""
        at = np.arange(len(self))[rows]
        return replace(
            self,
            design=self.design.take(at),
            size=None if self.size is None else self.size[at],
            likelihoods={line: each[at] for line, each in self.likelihoods.items()},
            poor={line: each[at] for line, each in self.poor.items()},
            check_weight=self.check_weight[at],
            group_index=self.group_index[at],
            answers=self.answers[at],
            partitions={k: replace(v, codes=v.codes[at]) for k, v in self.partitions.items()},
            ids=None if self.ids is None else self.ids[at],
        )


def validate_year(year: object, option: Note | None = None) -> int:
    """Return a year as an integer, or raise an error that names its option, by default `year`."""
    if not isinstance(year, Real) or year not in YEARS:
        name = option or Note("monitoring.year_option")
        raise InputError("monitoring.bad_year", name=name, year=examples([year]))
    return round(float(year))
