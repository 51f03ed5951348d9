"""One round of a light survey: its households as the card scores them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.card.monitoring import Unit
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
    """The groups that a column makes."""

    names: tuple[str, ...]
    codes: Ints  # negative for a household in no group that is shown
    pool: str | None = None  # the group that holds the small ones
    hidden: int = 0  # the households whose own group is not shown
    fewest: int = 0  # the scored households that a group needs to have a rate

    def pooled(self, known: Bools, subtractable: bool) -> "Partition":
        groups = [(name, self.codes == index) for index, name in enumerate(self.names)]
        hidden = sum(int(rows.sum()) for _, rows in groups if is_too_small(rows & known))
        if not hidden:
            return replace(self, fewest=MIN_HOUSEHOLDS)
        shown = pool_small_groups(groups, known, SMALL_GROUPS, subtractable)
        pool: str | None = shown[-1][0]
        if is_too_small(shown[-1][1] & known):
            shown, pool = shown[:-1], None
        codes = np.full(len(known), -1)
        for index, (_, rows) in enumerate(shown):
            codes[rows] = index
        return Partition(tuple(name for name, _ in shown), codes, pool, hidden, MIN_HOUSEHOLDS)


@dataclass(frozen=True, eq=False)
class Round:
    name: str
    year: int | None
    design: Design  # with household weights
    size: Floats | None
    likelihoods: dict[str, Floats]  # by line; NaN if unscored
    poor: dict[str, Floats]  # by line that was checked; NaN outside the check sample
    check_weight: Floats  # per household
    even_weights: bool  # whether a correction may even out the survey weights
    sheet: Ints  # negative if unscored
    answers: pl.DataFrame  # under the card's names
    partitions: dict[str, Partition]
    ids: pl.Series | None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.sheet)

    @property
    def scored(self) -> Bools:
        return self.sheet >= 0

    @property
    def measured(self) -> list[Bools]:
        """The check sample of each line that has one."""
        return [np.isfinite(each) for each in self.poor.values()]

    @property
    def known(self) -> Bools:
        """The households on which every rate rests: those with a score, or measured in full."""
        lines = self.measured if len(self.poor) == len(self.likelihoods) else []
        return self.scored | np.all(lines, axis=0) if lines else self.scored

    def with_small_groups_pooled(self) -> "Round":
        """Return the round with no group of a handful of households.

        A file that is itself a handful, with no measured poverty, is a worked example and stays.
        """
        if len(self) < MIN_HOUSEHOLDS and not self.poor:
            return self
        subtractable = bool(self.poor) and is_self_weighting(self.design.weight)
        partitions = {
            column: each.pooled(self.known, subtractable)
            for column, each in self.partitions.items()
        }
        return replace(self, partitions=partitions)

    @property
    def units(self) -> tuple[Unit, ...]:
        return ("households",) if self.size is None else ("people", "households")

    def counts(self, unit: Unit) -> Floats | float:
        """What each household counts for."""
        return self.size if unit == "people" and self.size is not None else 1.0

    def design_for(self, unit: Unit) -> Design:
        return self.design.with_weight(self.design.weight * self.counts(unit))

    def take(self, rows: Bools | Ints) -> "Round":
        """A subpopulation, which keeps the whole design."""
        at = np.arange(len(self))[rows]
        return replace(
            self,
            design=self.design.take(at),
            size=None if self.size is None else self.size[at],
            likelihoods={line: each[at] for line, each in self.likelihoods.items()},
            poor={line: each[at] for line, each in self.poor.items()},
            check_weight=self.check_weight[at],
            sheet=self.sheet[at],
            answers=self.answers[at],
            partitions={k: replace(v, codes=v.codes[at]) for k, v in self.partitions.items()},
            ids=None if self.ids is None else self.ids[at],
        )


def freedom(design: Design, rows: Bools) -> int:
    """Of a figure from these rows. Strata of one cluster are centred together, so they count."""
    part = design.take(rows)
    lone = int((design.stratum_sizes[part.occupied_strata] == 1).sum())
    return min(part.degrees_of_freedom + max(lone - 1, 0), part.clusters_in() - 1)
