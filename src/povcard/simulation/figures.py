"""Compute the figures of every scheme at every budget."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.card.monitoring import Unit
from povcard.card.scale import Scale
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.simulation.alternatives import alternative_schemes
from povcard.simulation.effects import SchemeEffect, Spending
from povcard.simulation.population import Population, PovertyMeasures, build_population
from povcard.simulation.ranking import ScoreRanking, rank_households
from povcard.simulation.schedule import ScheduleRow, TransferScheduler
from povcard.simulation.schemes import Scheme, card_schemes, perfect_scheme, universal_scheme
from povcard.simulation.settings import SimulationSettings
from povcard.simulation.splits import ValidationBasis, split_survey
from povcard.survey.survey import MIN_EXPANDING_WEIGHT, Survey

CURVE_STEPS = 12
# Outside these multiples of the total poverty gap, a budget's unit is likely to be mistaken.
TINY_BUDGET, HUGE_BUDGET = 1e-4, 5


@dataclass(frozen=True)
class BudgetOutcome:
    """What each scheme does with one budget, and the card's schedules of transfers for it."""

    budget: float
    per_person: float
    share_of_gap: float
    schemes: tuple[SchemeEffect, ...]  # The card's optimal transfers come first.
    optimal_schedule: tuple[ScheduleRow, ...]
    flat_schedule: tuple[ScheduleRow, ...]


@dataclass(frozen=True)
class BudgetCurves:
    """The poverty that each scheme leaves on a grid of budgets, for the charts."""

    budgets: tuple[float, ...]
    schemes: dict[Note, tuple[PovertyMeasures, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class SimulationFigures:
    """The figures of results.json. The subclass `Simulation` documents and presents them."""

    fingerprint: str
    by: str | None
    scale: Scale
    line: str
    poverty_unit: Unit
    basis: ValidationBasis
    folds: int
    terms: SimulationSettings
    people: float
    households: float
    total_gap: float
    before: PovertyMeasures
    budgets: tuple[BudgetOutcome, ...]
    curves: BudgetCurves
    messages: tuple[Note, ...]


def compute_figures(
    card: Card, survey: Survey, amounts: list[float], settings: SimulationSettings
) -> SimulationFigures:
    """Spend each amount, which is in the settings' unit of budget, by every scheme."""
    notes = list(survey.notes)
    population = build_population(survey, settings, notes)
    people = float(population.people.sum())
    scale = {"total": 1, "per-person": people, "gap": population.total_gap}[settings.budget_unit]
    budgets = [amount * scale for amount in amounts]
    _refuse_mismatched_budget(max(budgets), population)
    splits, bands = split_survey(card, survey), settings.bands
    ranking = rank_households(splits.whole.card, survey, bands)
    fold_rankings = [
        ranking if each.card is splits.whole.card else rank_households(each.card, survey, bands)
        for each in splits.folds
    ]
    notes += _card_notes(card, population, ranking)
    schemes = card_schemes(population, splits, fold_rankings)
    schemes += alternative_schemes(population, splits, notes)
    schemes += [universal_scheme(population), perfect_scheme(population)]
    scheduler = TransferScheduler(population, splits.whole, ranking)
    outcomes = tuple(
        _spend_budget(budget, schemes, scheduler)
        for budget in track(budgets, Note("simulation.spending_budgets"))
    )
    return SimulationFigures(
        card.fingerprint,
        card.by.column if card.by else None,
        card.scale,
        population.line,
        survey.study.unit,
        splits.basis,
        len(splits.folds),
        settings,
        people,
        float(population.households.sum()),
        population.total_gap,
        population.poverty(),
        outcomes,
        _trace_curves(budgets, schemes, population),
        (*notes, *_budget_notes(outcomes[-1], settings)),
    )


def _refuse_mismatched_budget(budget: float, population: Population) -> None:
    """Refuse a country's budget for a survey's own households, whose poverty it would end."""
    survey, settings, gap = population.survey, population.settings, population.total_gap
    expands = settings.population or survey.weight_scale >= MIN_EXPANDING_WEIGHT
    if settings.budget_unit == "total" and not expands and budget > HUGE_BUDGET * gap:
        error = InputError("simulation.budget_needs_population", times=budget / gap, n=len(survey))
        raise error.within(survey.study.name)


def _spend_budget(
    budget: float, schemes: list[Scheme], scheduler: TransferScheduler
) -> BudgetOutcome:
    population = scheduler.population
    spent = [Spending(scheme, budget, population) for scheme in schemes]
    return BudgetOutcome(
        budget,
        budget / float(population.people.sum()),
        budget / population.total_gap,
        tuple(each.effect(optimal=spent[0]) for each in spent),
        scheduler.optimal(spent[0].money),
        scheduler.flat(spent[0].money),
    )


def _trace_curves(
    budgets: list[float], schemes: list[Scheme], population: Population
) -> BudgetCurves:
    """Measure poverty from no budget up to the greatest, or up to twice a single one."""
    end = budgets[-1] * (2 if len(budgets) == 1 else 1) or population.total_gap
    grid = tuple(np.linspace(0, end, CURVE_STEPS + 1).tolist())
    curves = {}
    for scheme in track(schemes, Note("simulation.tracing_curves")):
        payments = (Spending(scheme, budget, population).paid for budget in grid)
        curves[scheme.name] = tuple(map(population.poverty, payments))
    return BudgetCurves(grid, curves)


def _card_notes(card: Card, population: Population, ranking: ScoreRanking) -> Iterator[Note]:
    if (unscored := ~ranking.totals.scored).any():
        poor = population.gaps.weight * (population.gaps.gap > 0)
        percent = float(100 * poor[unscored].sum() / poor.sum())
        yield Note("simulation.unscored", n=int(unscored.sum()), percent=percent)
    if card.has_stops:
        yield Note("simulation.stop_rules")
    if card.lines and card.lines[0] != population.line:
        yield Note("simulation.other_line", card_line=card.lines[0], line=population.line)


def _budget_notes(greatest: BudgetOutcome, settings: SimulationSettings) -> Iterator[Note]:
    if 0 < greatest.share_of_gap < TINY_BUDGET and settings.budget_unit == "total":
        yield Note("simulation.tiny_budget")
    if greatest.share_of_gap > 1:
        yield Note("simulation.budget_over_gap", times=greatest.share_of_gap)
    if greatest.schemes[0].interviews > 0 and not greatest.schemes[0].transfers:
        yield Note("simulation.interviews_over_budget")
