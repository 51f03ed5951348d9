"""The ways to share out a budget. Each learns its rule on some households, and pays others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from povcard.evaluation.validation import predict
from povcard.simulation import optimal
from povcard.simulation.bands import Ranking
from povcard.simulation.optimal import NOBODY, Needs, Plan
from povcard.simulation.population import Population
from povcard.simulation.trials import Trial, Trials
from povcard.stats.arrays import Floats, Ints

Kind = Literal[
    "card", "best cut-off", "optimal", "geographic", "categorical", "universal", "perfect"
]
Learner = Callable[[Needs, Ints, int], Plan]


@dataclass(frozen=True, eq=False)
class Scheme:
    kind: Kind
    name: str
    shares: Callable[[float], Floats]  # from the money for transfers to each household's part
    questions: Floats | None = None  # asked of each household, if there are interviews
    rule: Callable[[float], dict[str, float]] = field(default=lambda _: {})  # as delivered

    @property
    def targets(self) -> bool:
        """Whether it has the costs of targeting. The perfect scheme is a bound, and has none."""
        return self.kind not in ("universal", "perfect")

    def transfers(self, money: float, population: Population) -> Floats:
        """Scaled by one factor, so that all schemes are compared at exactly the same cost.

        A plan spends the budget on those whom it was learnt on, and only about that on others.
        """
        shares = self.shares(money)
        return shares * (money / (population.needs.cost @ shares or np.inf))


def learnt(learner: Learner, population: Population, trial: Trial, group: Ints, count: int) -> Plan:
    """On the households of `train`, with their part of the budget."""
    plan = learner(population.needs.take(trial.train), group[trial.train], count)
    part = float(population.people[trial.train].sum() / population.people.sum())
    return lambda money: plan(money * part)


def held_out(
    learner: Learner, population: Population, trials: Trials, groups: Sequence[tuple[Ints, int]]
) -> Callable[[float], Floats]:
    """`groups` has, for each fold, every household's group and the number of groups."""
    folds = [
        (trial.test, group[trial.test], learnt(learner, population, trial, group, count))
        for trial, (group, count) in zip(trials.folds, groups, strict=True)
    ]

    def shares(money: float) -> Floats:
        paid = np.zeros(len(population.survey))
        for test, group, plan in folds:
            paid[test] = np.where(group > NOBODY, plan(money)[group], 0)
        return paid

    return shares


falling: Learner = partial(optimal.by_group, falling=True)


def card_schemes(
    population: Population, trials: Trials, rankings: Sequence[Ranking]
) -> list[Scheme]:
    """Stop rules belong to one cut-off, so only the scheme with that cut-off can use them."""
    questions = np.zeros(len(population.survey))
    for trial, ranking in zip(trials.folds, rankings, strict=True):
        lengths = [sheet.length for sheet in trial.card.sheets]
        questions[trial.test] = np.array([*lengths, max(lengths)])[ranking.totals.sheet[trial.test]]
    ranks, bands = [(r.rank, r.ranks) for r in rankings], [(r.band, r.bands) for r in rankings]
    flat = held_out(optimal.under_best_cutoff, population, trials, ranks)
    graded = held_out(falling, population, trials, bands)
    schemes = [
        Scheme("optimal", "Card: optimal by score band", graded, questions),
        Scheme("best cut-off", "Card: flat, at the best cut-off", flat, questions),
    ]
    if trials.whole.card.sheets[0].cutoff is None:
        return schemes
    eligible, asked = np.zeros(len(questions)), questions.copy()
    for trial in trials.folds:
        predictions = predict(trial.card, population.survey.take(trial.test))
        eligible[trial.test] = predictions.eligible
        asked[trial.test] = np.fmin(questions[trial.test], predictions.asked)
    return [*schemes, Scheme("card", "Card: flat, at its own cut-off", lambda _: eligible, asked)]


def universal(population: Population) -> Scheme:
    return Scheme("universal", "Universal", lambda _: np.ones(len(population.survey)))


def perfect(population: Population) -> Scheme:
    poor = population.needs.need > 0
    plan = optimal.by_household(population.needs.take(poor))

    def shares(money: float) -> Floats:
        paid = np.zeros(len(poor))
        paid[poor] = plan(money)
        return paid

    return Scheme("perfect", "Perfect targeting", shares)
