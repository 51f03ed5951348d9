"""What one scheme does with one budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from povcard.simulation.population import Population, Poverty
from povcard.simulation.schemes import Kind, Scheme
from povcard.simulation.terms import Costs
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate

NUDGE = 1e-6


@dataclass(frozen=True)
class Effect:
    scheme: str
    kind: Kind
    headcount: float  # this and the next two are after the transfers
    gap: float
    squared_gap: float
    share_to_poor: float | None  # of the money paid, to those poor before it
    poor_reached: float
    share_paid: float  # of everyone
    transfers: float  # this and the next two add up to the budget, unless nothing is paid
    interviews: float
    administration: float
    universal_budget: float  # that which a universal transfer needs to lower the objective as far
    behind_optimal: Estimate  # the objective, less that under the card's optimal transfers
    rule: dict[str, float]


@dataclass(frozen=True, eq=False)
class Spending:
    scheme: Scheme
    population: Population
    interviews: float
    administration: float
    money: float  # left for transfers
    paid: Floats

    @classmethod
    def of(cls, scheme: Scheme, budget: float, population: Population, costs: Costs) -> "Spending":
        households, interviews = population.households, 0.0
        if scheme.questions is not None:
            asked = float(households @ scheme.questions)
            interviews = costs.of_interviews(float(households.sum()), asked)
        running = budget * (costs.admin_share + costs.targeting_share * scheme.targets)
        money = max(budget - running - interviews, 0)
        return cls(
            scheme, population, interviews, running, money, scheme.transfers(money, population)
        )

    @property
    def poverty(self) -> Poverty:
        return self.population.poverty(self.paid)

    def effect(self, optimal: "Spending", costs: Costs) -> Effect:
        needs, design = self.population.needs, self.population.survey.design
        poor, total = needs.need > 0, float(needs.cost @ self.paid)
        reached = needs.weight * (self.paid > 0)
        error = design.standard_error(self._influence - optimal._influence)
        behind = self._objective(self.paid) - self._objective(optimal.paid)
        return Effect(
            self.scheme.name,
            self.scheme.kind,
            **vars(self.poverty),
            share_to_poor=float(needs.cost[poor] @ self.paid[poor]) / total if total else None,
            poor_reached=float(reached[poor].sum() / needs.weight[poor].sum()),
            share_paid=float(reached.sum()),
            transfers=total,
            interviews=self.interviews,
            administration=self.administration,
            universal_budget=self._universal_equal() / (1 - costs.admin_share),
            behind_optimal=Estimate.around(behind, error, design.degrees_of_freedom),
            rule=self.scheme.rule(self.money),
        )

    def _objective(self, paid: Floats | float) -> float:
        return float(self.population.needs.weight @ self.population.loss(paid))

    def _universal_equal(self) -> float:
        """Ravallion and Chao's measure of a gain from targeting."""
        needs, reached = self.population.needs, self._objective(self.paid)
        most = float(needs.need.max())
        if reached > 0:
            most = brentq(lambda each: self._objective(each) - reached, 0, most, xtol=1e-12 * most)
        return most * float(needs.cost.sum())

    @cached_property
    def _influence(self) -> Floats:
        """Each household's score for the objective, with the rule and the budget a head fixed.

        A sample with more of those who are paid has less for each, which the second term counts.
        """
        population, value = self.population, self._objective(self.paid)
        spent = population.needs.cost * self.paid
        excess = spent / (spent.sum() or np.inf) - population.people / population.people.sum()
        slope = (value - self._objective(self.paid * (1 - NUDGE))) / NUDGE
        own = population.needs.weight * (population.loss(self.paid) - value)
        scores: Floats = own - slope * excess
        return scores
