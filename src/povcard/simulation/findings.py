"""Every scheme at every budget."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card, Unit
from povcard.core.errors import InputError, counted
from povcard.core.progress import track
from povcard.simulation.bands import Ranking, ranking_of
from povcard.simulation.effects import Effect, Spending
from povcard.simulation.population import Population, Poverty, population_of
from povcard.simulation.rivals import rivals
from povcard.simulation.schedule import Payment, Scheduler
from povcard.simulation.schemes import Scheme, card_schemes, perfect, universal
from povcard.simulation.terms import Terms
from povcard.simulation.trials import Basis, trials_of
from povcard.survey.survey import MIN_EXPANDING_WEIGHT, Survey

CURVE_STEPS = 12
TINY_BUDGET = 1e-4  # of the total gap; under it, the budget's unit is likely mistaken
HUGE_BUDGET = 5  # times the total gap


@dataclass(frozen=True)
class AtBudget:
    budget: float  # in all
    per_person: float
    share_of_gap: float
    schemes: tuple[Effect, ...]  # the card's optimal transfers come first
    optimal_schedule: tuple[Payment, ...]
    flat_schedule: tuple[Payment, ...]


@dataclass(frozen=True)
class Curves:
    """Poverty against the budget, for the charts."""

    budgets: tuple[float, ...]
    schemes: dict[str, tuple[Poverty, ...]]


@dataclass(frozen=True)
class Findings:
    fingerprint: str
    by: str | None  # the column of the card's groups
    line: str
    poverty_unit: Unit
    basis: Basis
    folds: int
    terms: Terms
    people: float
    households: float
    total_gap: float
    before: Poverty
    budgets: tuple[AtBudget, ...]
    curves: Curves
    notes: tuple[str, ...]


def findings_of(card: Card, survey: Survey, amounts: list[float], terms: Terms) -> Findings:
    population = population_of(survey, terms)
    people = float(population.people.sum())
    scale = {"total": 1, "per-person": people, "gap": population.total_gap}[terms.budget_unit]
    budgets = [amount * scale for amount in amounts]
    _refuse_budget_of_a_country(max(budgets), population, terms)
    trials = trials_of(card, survey)
    whole = ranking_of(trials.whole.card, survey, terms.bands)
    rankings = [
        whole if each.card is trials.whole.card else ranking_of(each.card, survey, terms.bands)
        for each in trials.folds
    ]
    notes = [*survey.notes, *population.notes, *_card_notes(card, population, whole)]
    schemes = card_schemes(population, trials, rankings)
    schemes += [
        *rivals(population, trials, terms, notes),
        universal(population),
        perfect(population),
    ]
    scheduler = Scheduler(population, trials.whole, whole)
    tables = tuple(
        _at_budget(each, schemes, scheduler, terms) for each in track(budgets, "Budgets")
    )
    return Findings(
        card.fingerprint,
        card.by.column if card.by else None,
        population.line,
        survey.study.unit,
        trials.basis,
        len(trials.folds),
        terms,
        people,
        float(population.households.sum()),
        population.total_gap,
        population.poverty(),
        tables,
        _curves(budgets, schemes, population, terms),
        (*notes, *_budget_notes(tables[-1], terms)),
    )


def _refuse_budget_of_a_country(budget: float, population: Population, terms: Terms) -> None:
    """Spread over a survey's own households, a country's budget would seem to end poverty."""
    survey = population.survey
    expands = terms.population or survey.weight_scale >= MIN_EXPANDING_WEIGHT
    if terms.budget_unit == "total" and not expands and budget > HUGE_BUDGET * population.total_gap:
        raise InputError(
            f"{survey.study.name}: its weights do not expand the survey to a population, and the "
            f"budget is {budget / population.total_gap:,.0f} times the poverty gap of its own "
            f"{len(survey):,} households. Give the number of people that the budget is for, as "
            "--population N."
        )


def _at_budget(
    budget: float, schemes: list[Scheme], scheduler: Scheduler, terms: Terms
) -> AtBudget:
    population = scheduler.population
    spent = [Spending.of(scheme, budget, population, terms) for scheme in schemes]
    return AtBudget(
        budget,
        budget / float(population.people.sum()),
        budget / population.total_gap,
        tuple(each.effect(spent[0], terms) for each in spent),
        scheduler.optimal(spent[0].money),
        scheduler.flat(spent[0].money),
    )


def _curves(
    budgets: list[float], schemes: list[Scheme], population: Population, terms: Terms
) -> Curves:
    """From nothing to the greatest budget, or to twice a single one."""
    end = budgets[-1] * (2 if len(budgets) == 1 else 1) or population.total_gap
    grid = tuple(np.linspace(0, end, CURVE_STEPS + 1).tolist())
    poverty = {
        scheme.name: tuple(Spending.of(scheme, each, population, terms).poverty for each in grid)
        for scheme in track(schemes, "Curves")
    }
    return Curves(grid, poverty)


def _card_notes(card: Card, population: Population, ranking: Ranking) -> list[str]:
    notes, unscored = [], ~ranking.totals.scored
    if unscored.any():
        poor = population.needs.weight * (population.needs.need > 0)
        notes.append(
            f"The card cannot score {counted(int(unscored.sum()), 'household')}, with "
            f"{100 * poor[unscored].sum() / poor.sum():.3g}% of the poor. It pays them nothing."
        )
    if card.has_stops:
        notes.append(
            "The card's stop rules serve only its own cut-off. The best cut-off and the score "
            "bands need the full interview, and are costed so."
        )
    if card.lines and card.lines[0] != population.line:
        notes.append(
            f"The card was made for the line {card.lines[0]!r}, and poverty is measured here by "
            f"{population.line!r}."
        )
    return notes


def _budget_notes(greatest: AtBudget, terms: Terms) -> list[str]:
    notes, share = [], greatest.share_of_gap
    if 0 < share < TINY_BUDGET and terms.budget_unit == "total":
        notes.append(
            "The budget is a tiny part of the poverty gap. It is read as a total for everyone; "
            "if it is for each person, add --budget-unit per-person."
        )
    if share > 1:
        notes.append(
            f"The budget is {share:,.1f} times the poverty gap. Check that it is for the same "
            "period as welfare: a year's budget is twelve times too much for monthly welfare."
        )
    if greatest.schemes[0].interviews > 0 and not greatest.schemes[0].transfers:
        notes.append(
            "The interviews cost more than the budget has, so the card pays nothing. If they "
            "serve for several periods, give --interview-lasts."
        )
    return notes
