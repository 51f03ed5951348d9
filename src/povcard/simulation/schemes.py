"""The ways to share out a budget. Each is fitted on some households, and pays others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from povcard.core.messages import Note
from povcard.evaluation.validation import predict
from povcard.simulation import optimal
from povcard.simulation.optimal import NO_GROUP, Allocator, Assignment, PovertyGaps
from povcard.simulation.population import Population
from povcard.simulation.ranking import ScoreRanking
from povcard.simulation.splits import SurveySplits, TrainTestSplit
from povcard.stats.arrays import Floats, Ints

SchemeKind = Literal[
    "card", "best cut-off", "optimal", "geographic", "categorical", "universal", "perfect"
]
PaymentRule = dict[str | Note, float]  # The transfer, by the name of an area or of a category.
Optimizer = Callable[[PovertyGaps, Ints, int], Allocator]

allocate_by_band: Optimizer = partial(optimal.allocate_by_group, monotone=True)


@dataclass(frozen=True, eq=False)
class Scheme:
    """One way to share out a budget. Both of its functions take the money for transfers."""

    kind: SchemeKind
    name: Note
    shares: Callable[[float], Floats]  # Each household's transfer, up to a common factor.
    questions: Floats | None = None  # The number asked of each household, if there are interviews.
    rule: Callable[[float], PaymentRule] = field(default=lambda _: {})  # From the whole survey.

    @property
    def is_targeted(self) -> bool:
        """Tell whether it has the costs of targeting. The perfect scheme, as a bound, has none."""
        return self.kind not in ("universal", "perfect")

    def transfers(self, money: float, population: Population) -> Floats:
        """Return each household's transfer, scaled so that all schemes cost exactly the same.

        A rule spends its budget on those whom it was fitted on, and only about that on others.
        """
        shares = self.shares(money)
        return shares * (money / (population.gaps.cost @ shares or np.inf))


def fit_allocator(
    optimizer: Optimizer, population: Population, split: TrainTestSplit, assignment: Assignment
) -> Allocator:
    """Fit transfers on a split's training households, which get their part of any budget."""
    group, count = assignment
    allocate = optimizer(population.gaps.take(split.train), group[split.train], count)
    part = float(population.people[split.train].sum() / population.people.sum())
    return lambda money: allocate(money * part)


def cross_fit(
    optimizer: Optimizer, population: Population, splits: SurveySplits, groups: Sequence[Assignment]
) -> Callable[[float], Floats]:
    """Pay each fold by transfers fitted on the other folds. `groups` has an entry for each fold."""
    folds = [
        (fold.test, each[0][fold.test], fit_allocator(optimizer, population, fold, each))
        for fold, each in zip(splits.folds, groups, strict=True)
    ]

    def shares(money: float) -> Floats:
        paid = np.zeros(len(population.survey))
        for test, group, allocate in folds:
            paid[test] = np.where(group > NO_GROUP, allocate(money)[group], 0)
        return paid

    return shares


def card_schemes(
    population: Population, splits: SurveySplits, rankings: Sequence[ScoreRanking]
) -> list[Scheme]:
    """Return the schemes that use the card. Only that at its own cut-off can use its stop rules."""
    questions = np.zeros(len(population.survey))
    for fold, ranking in zip(splits.folds, rankings, strict=True):
        lengths = [group.length for group in fold.card.group_cards]
        questions[fold.test] = np.array([*lengths, max(lengths)])[
            ranking.totals.group_index[fold.test]
        ]
    flat = cross_fit(optimal.allocate_under_cutoff, population, splits, [r.ranks for r in rankings])
    graded = cross_fit(allocate_by_band, population, splits, [r.bands for r in rankings])
    schemes = [
        Scheme("optimal", Note("simulation.card_by_band"), graded, questions),
        Scheme("best cut-off", Note("simulation.card_best_cutoff"), flat, questions),
    ]
    if splits.whole.card.group_cards[0].cutoff is None:
        return schemes
    eligible, asked = np.zeros(len(questions)), questions.copy()
    for fold in splits.folds:
        predictions = predict(fold.card, population.survey.take(fold.test))
        eligible[fold.test] = predictions.eligible
        asked[fold.test] = np.fmin(questions[fold.test], predictions.asked)
    return [*schemes, Scheme("card", Note("simulation.card_own_cutoff"), lambda _: eligible, asked)]


def universal_scheme(population: Population) -> Scheme:
    """Pay everyone the same."""
    shares = np.ones(len(population.survey))
    return Scheme("universal", Note("simulation.universal"), lambda _: shares)


def perfect_scheme(population: Population) -> Scheme:
    """Pay each household its optimal transfer, as if its welfare were known at no cost."""
    poor = population.gaps.gap > 0
    allocate = optimal.allocate_by_household(population.gaps.take(poor))

    def shares(money: float) -> Floats:
        paid = np.zeros(len(poor))
        paid[poor] = allocate(money)
        return paid

    return Scheme("perfect", Note("simulation.perfect"), shares)
