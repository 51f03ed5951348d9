"""Plan a light survey."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

from povcard.card.card import Card, as_card
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError, examples
from povcard.monitoring.estimate import checked_year
from povcard.monitoring.planning import Plan, Planner
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table

MIN_MARGIN = 0.0005


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Result):
    line: str
    unit: Unit
    margin: float
    cluster_size: float
    welfare_cost: float
    plans: list[Plan]

    def summary(self) -> str:
        opening = (
            f"To know the share of {self.unit} under the line {self.line!r} to within "
            f"{100 * self.margin:.3g} points (95%), with {self.cluster_size:.3g} households a "
            "cluster, and strata and weights like those of the card's survey:"
        )
        header = ["", "Clusters", "Households", "Clusters with welfare", "Cost", "Margin"]
        closing = [
            f"Cost is in interviews with the card; one that measures welfare counts as "
            f"{self.welfare_cost:g}.",
            *(
                f"By {plan.way}, the margin cannot be under {100 * plan.margin:.1f} points."
                for plan in self.plans
                if plan.clusters is None
            ),
        ]
        table = text_table(header, [_row(plan) for plan in self.plans])
        return "\n\n".join([fill(opening, 96), table, fill(" ".join(closing), 96)])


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
    """The sample for a 95% interval of this half-width, a fraction, in that year.

    With `clusters`, the light survey's size is fixed, and only its check sample is planned.
    """
    given = as_card(card)
    if line is not None and line not in given.lines:
        raise InputError(f"The card has no line {line!r}. Its lines are {examples(given.lines)}.")
    kept, then = given.monitoring, given.survey.year
    errors = kept and kept.errors_for(line or next(iter(given.lines), ""), given.unit)
    if not kept or not errors or not errors.noise:
        raise InputError(
            "This card stores no variances to plan with. To measure them, run povcard cutoff CARD "
            "STUDY -o NEW.json on the card's survey."
        )
    if then is not None and year is None:
        raise InputError(f"In which year is the survey to be? The card is of {then}. Give --year.")
    old_size = kept.households / kept.clusters
    size = old_size if cluster_size is None else cluster_size
    _check(margin, size, old_size, clusters, welfare_cost)
    years = 0 if then is None else abs(checked_year(year) - then)
    planner = Planner(errors.noise, old_size, size, welfare_cost)
    plans = [
        planner.card_alone(margin, errors.own, years, errors.rate),
        planner.with_check(margin, clusters),
        planner.welfare_alone(margin),
    ]
    return SampleSize(errors.line, errors.unit, margin, size, welfare_cost, plans)


def _check(margin: float, size: float, old_size: float, clusters: int | None, cost: float) -> None:
    if not MIN_MARGIN <= margin < 0.5:
        raise InputError(
            f"--margin is a fraction from {MIN_MARGIN} to 0.5, not {margin:g}: for 3 points, "
            "give 0.03."
        )
    for option, value in (("cluster-size", size), ("clusters", clusters), ("welfare-cost", cost)):
        if value is not None and not 1 <= value < 1e9:
            raise InputError(f"--{option} must be a number of 1 or more, not {value:g}.")
    if old_size == 1 and size != 1:
        raise InputError(
            "The card's survey named no clusters, so it cannot tell what clustering costs. Drop "
            "--cluster-size, or build the card with `cluster` in [survey]."
        )


def _row(plan: Plan) -> list[str]:
    counts = (plan.clusters, plan.households, plan.checked_clusters, plan.cost)
    shown = ["-" if count is None else f"{count:,}" for count in counts]
    return [plan.way.capitalize(), *shown, f"{100 * plan.margin:.1f}"]
