"""Measure what one scheme does to poverty with one budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from povcard.core.messages import Note
from povcard.simulation.population import Population
from povcard.simulation.schemes import PaymentRule, Scheme, SchemeKind
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate

STEP = 1e-6  # The relative step of a numerical derivative.


@dataclass(frozen=True)
class SchemeEffect:
    """The poverty that a scheme leaves, and where its money goes. The fields are released keys."""

    scheme: Note
    kind: SchemeKind
    headcount: float
    gap: float
    squared_gap: float
    share_to_poor: float | None  # The share of the money paid that goes to those who were poor.
    poor_reached: float
    share_paid: float  # The share of everyone who gets something.
    transfers: float  # This and the next two add up to the budget, unless nothing is paid.
    interviews: float
    administration: float
    universal_budget: float  # What a universal transfer needs to lower the objective as far.
    behind_optimal: Estimate  # The objective, less that under the card's optimal transfers.
    rule: PaymentRule


class Spending:
    """One budget, divided between a scheme's costs and its transfers to each household."""

    def __init__(self, scheme: Scheme, budget: float, population: Population) -> None:
        self.scheme, self.population, settings = scheme, population, population.settings
        self.interviews = 0.0
        if scheme.questions is not None:
            visits = settings.interview_cost * float(population.households.sum())
            questions = settings.question_cost * float(population.households @ scheme.questions)
            self.interviews = (visits + questions) / settings.interview_lasts
        overhead = settings.admin_share + settings.targeting_share * scheme.is_targeted
        self.administration = budget * overhead
        self.money = max(budget - self.administration - self.interviews, 0)
        self.paid = scheme.transfers(self.money, population)

    def effect(self, optimal: "Spending") -> SchemeEffect:
        """Measure the effect, and compare it with that of the card's optimal transfers."""
        gaps, design = self.population.gaps, self.population.survey.design
        poor, total = gaps.gap > 0, float(gaps.cost @ self.paid)
        reached = gaps.weight * (self.paid > 0)
        se = design.standard_error(self._influence - optimal._influence)
        difference = self._objective(self.paid) - self._objective(optimal.paid)
        return SchemeEffect(
            self.scheme.name,
            self.scheme.kind,
            **vars(self.population.poverty(self.paid)),
            share_to_poor=float(gaps.cost[poor] @ self.paid[poor]) / total if total else None,
            poor_reached=float(reached[poor].sum() / gaps.weight[poor].sum()),
            share_paid=float(reached.sum()),
            transfers=total,
            interviews=self.interviews,
            administration=self.administration,
            universal_budget=self._universal_equivalent(),
            behind_optimal=Estimate.around(difference, se, design.degrees_of_freedom),
            rule=self.scheme.rule(self.money),
        )

    def _objective(self, paid: Floats | float) -> float:
        return float(self.population.gaps.weight @ self.population.loss(paid))

    def _universal_equivalent(self) -> float:
        """Return the budget of an equally effective universal transfer (Ravallion and Chao)."""
        gaps, target = self.population.gaps, self._objective(self.paid)
        transfer = top = float(gaps.gap.max())
        if target > 0:
            transfer = brentq(lambda each: self._objective(each) - target, 0, top, xtol=1e-12 * top)
        return transfer * float(gaps.cost.sum()) / (1 - self.population.settings.admin_share)

    @cached_property
    def _influence(self) -> Floats:
        """Return each household's influence on the objective, at a fixed rule and budget a head.

        A sample with more of those who are paid has less for each, which the second term counts.
        """
        population, value = self.population, self._objective(self.paid)
        spent = population.gaps.cost * self.paid
        excess = spent / (spent.sum() or np.inf) - population.people / population.people.sum()
        slope = (value - self._objective(self.paid * (1 - STEP))) / STEP
        direct = population.gaps.weight * (population.loss(self.paid) - value)
        return np.asarray(direct - slope * excess)
