"""Plan the size of a light survey."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from povcard.card.card import Card, as_card
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note, tr
from povcard.evaluation.text import unit_name
from povcard.monitoring.drift import shared_drift_variance
from povcard.monitoring.planning import SamplePlan, SamplePlanner
from povcard.monitoring.rounds import validate_year
from povcard.monitoring.text import plan_blocks
from povcard.rendering.results import Result
from povcard.rendering.terminal import Block

MIN_MARGIN = 0.0005


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Result):
    """The samples that give a poverty rate to within a margin of error.

    Attributes:
        line: The poverty line.
        unit: Whether the rate is of people or of households.
        margin: Half of the wanted 95% interval, as a fraction.
        cluster_size: The households in each cluster.
        welfare_cost: The cost of an interview with welfare, in interviews with the card.
        plans: The plans for the card alone, the card with a check sample, and welfare alone.
    """

    line: str
    unit: Unit
    margin: float
    cluster_size: float
    welfare_cost: float
    plans: list[SamplePlan]

    @property
    def table(self) -> pl.DataFrame:
        """The plans, one to a row. The counts are null where no sample reaches the margin."""
        return pl.DataFrame([vars(plan) for plan in self.plans])

    def blocks(self) -> Iterable[Block]:
        opening = tr(
            "To know the share of {unit} under the line {line!r} to within {points:.3g} points "
            "(95%), with {size:.3g} households a cluster, and strata and weights like those of the "
            "card's survey:",
            unit=unit_name(self.unit),
            line=self.line,
            points=100 * self.margin,
            size=self.cluster_size,
        )
        return [opening, *plan_blocks(self.plans, self.welfare_cost)]


def sample_size(
    card: Card | str | Path,
    margin: float,
    *,
    year: int | None = None,
    line: str | None = None,
    cluster_size: float | None = None,
    clusters: int | None = None,
    welfare_cost: float = 5,
) -> SampleSize:
    """Find the clusters and households that a light survey needs for a margin of error.

    Args:
        card: A card that stores the variances of its survey, or its file.
        margin: Half of the wanted 95% interval, as a fraction: 0.03 is 3 points.
        year: The year of the planned survey, which sets the allowance for drift.
        line: The name of one of the card's poverty lines; by default the first.
        cluster_size: The households in each cluster; by default as in the card's survey.
        clusters: The light survey's clusters, if only its check sample is left to plan.
        welfare_cost: The cost of an interview with welfare, in interviews with the card.

    Returns:
        Three plans: the card alone, the card with a check sample, and welfare alone.

    Raises:
        InputError: If the card stores no variances, or an option is out of range.

    Examples:
        >>> povcard.sample_size("demo/card.json", 0.03, year=2028).table["way"].to_list()
        ['card alone', 'card and check', 'welfare alone']
    """
    card = as_card(card)
    if line is not None and line not in card.lines:
        known = examples(card.lines, 12)
        raise InputError("monitoring.unknown_line", line=examples([line]), lines=known)
    stored, card_year = card.monitoring, card.survey.year
    errors = stored and stored.errors_for(line or next(iter(card.lines), ""), card.unit)
    if not stored or not errors or not errors.noise:
        raise InputError("monitoring.no_variances")
    if card_year is not None and year is None:
        raise InputError("monitoring.planned_year_needed", year=card_year)
    card_size = stored.households / stored.clusters
    size = card_size if cluster_size is None else cluster_size
    planner = SamplePlanner(margin, errors.noise, card_size, size, welfare_cost)
    _validate_options(planner, clusters)
    age = 0 if card_year is None else abs(validate_year(year) - card_year)
    plans = [
        planner.card_alone(errors.own**2 + shared_drift_variance(age, errors.rate, 0)),
        planner.card_and_check(clusters),
        planner.welfare_alone(),
    ]
    return SampleSize(errors.line, errors.unit, margin, size, welfare_cost, plans)


def _validate_options(planner: SamplePlanner, clusters: int | None) -> None:
    if not MIN_MARGIN <= planner.margin < 0.5:
        raise InputError("monitoring.bad_margin", least=MIN_MARGIN, margin=planner.margin)
    for name, value in (
        (Note("monitoring.cluster_size_option"), planner.cluster_size),
        (Note("monitoring.clusters_option"), clusters),
        (Note("monitoring.welfare_cost_option"), planner.welfare_cost),
    ):
        if value is not None and not 1 <= value < 1e9:
            raise InputError("monitoring.under_one", name=name, value=value)
    if planner.card_cluster_size == 1 and planner.cluster_size != 1:
        raise InputError("monitoring.clustering_unknown")
