"""Forward selection of questions: MaxC with a logit, MaxR with least squares."""

from dataclasses import dataclass, replace

import numpy as np

from povcard.core.messages import Note
from povcard.methods.steps.binning import MIN_SHARE
from povcard.methods.steps.coding import Coded
from povcard.methods.steps.draft import SelectionStep
from povcard.methods.steps.pooling import Pools
from povcard.methods.steps.regressions import (
    RIDGE,
    Estimator,
    FittedRegression,
    design_matrix,
    monotone_fit,
)
from povcard.stats.arrays import Floats
from povcard.stats.linear import solve_symmetric, weighted_gram

FINALISTS = 4  # refitted in full at each step; the best is added, the others are its runners-up
REDUNDANT = 1e-4  # the share of a column that the chosen ones must leave unexplained


@dataclass(frozen=True, eq=False)
class ForwardSelection:
    model: FittedRegression
    steps: tuple[SelectionStep, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class _Trial:
    question: Coded
    pools: Pools
    model: FittedRegression  # of the pools
    merit: float


def select(pool: list[Coded], estimator: Estimator, limit: int) -> ForwardSelection:
    """Those always asked and those that are free come first; then the best, up to the limit."""
    search = _Search(estimator)
    for question in pool:
        if question.candidate.always:
            search.add(search.trial(question, None), [])
    optional = [each for each in pool if each.width and not each.candidate.always]
    optional = [grouping for each in optional for grouping in each.groupings()]
    free = [each for each in optional if each.candidate.cost == 0]
    while search.add_best(free):
        pass
    asked = [each for each in optional if each.candidate.cost > 0]
    while search.asked < limit and search.add_best(asked):
        pass
    kept = {each.candidate.column for each in search.model.questions}
    notes = [
        Note("methods.reversal_left_out", column=name) for name in search.turned if name not in kept
    ]
    if unsplit := [e.candidate.column for e in pool if not e.width and not e.candidate.always]:
        notes.append(Note("methods.not_tried", share=MIN_SHARE, columns=unsplit))
    return ForwardSelection(search.model, tuple(search.steps), tuple(notes))


class _Search:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.rows = estimator, np.arange(len(estimator.weight))
        self.pools = estimator.first_pools
        self.model = monotone_fit([], self.rows, estimator.solve)
        self.merit = estimator.merit(self.model.predicted, 0)
        self.steps: list[SelectionStep] = []
        self.turned: dict[str, None] = {}

    @property
    def asked(self) -> int:
        return sum(each.candidate.cost > 0 for each in self.model.questions)

    def trial(self, question: Coded, start: Floats | None) -> _Trial:
        answers = question.answer_of.take(question.candidate.codes)
        pools = self.pools.split(answers, len(question.basis))
        pooled, questions = self.estimator.pooled(pools), [*self.model.questions, question]
        model = monotone_fit(questions, pools.examples, pooled.solve, start)
        return _Trial(question, pools, model, pooled.merit(model.predicted, len(model.coef) - 1))

    def add(self, best: _Trial, others: list[_Trial]) -> None:
        runners_up = tuple((each.question.candidate.column, each.merit) for each in others)
        self.steps.append(
            SelectionStep("add", best.question.candidate.column, best.merit, runners_up)
        )
        for old, new in zip(
            (*self.model.questions, best.question), best.model.questions, strict=True
        ):
            if new is not old:
                self.steps.append(SelectionStep("regroup", new.candidate.column, best.merit))
        self.model = replace(best.model, x=design_matrix(best.model.questions, self.rows))
        self.pools, self.merit = best.pools, best.merit

    def add_best(self, pool: list[Coded]) -> bool:
        """Move the best question from the pool to the model, if any can join."""
        trials: list[_Trial] = []
        for question, start in self._by_promise(pool):
            trial = self.trial(question, start)
            if self._keeps_all(trial.model):
                trials.append(trial)
            elif not trials:
                self.turned[question.candidate.column] = None
            if len(trials) == FINALISTS:
                break
        if not trials:
            return False
        best, *others = sorted(trials, key=lambda each: -self._worth(each.question, each.merit))
        chosen = best.question.candidate
        pool[:] = [each for each in pool if each.candidate is not chosen]
        self.add(best, [each for each in others if each.question.candidate is not chosen])
        return True

    def _keeps_all(self, model: FittedRegression) -> bool:
        """Whether the new question scores, and every old one that did still does."""
        before = [*(each.width for each in self.model.questions), 1]
        return all(new.width or not old for old, new in zip(before, model.questions, strict=True))

    def _worth(self, question: Coded, merit: float) -> float:
        gain, cost = round(merit - self.merit, 10), question.candidate.cost or 1
        return gain / cost if gain > 0 else gain * cost

    def _by_promise(self, pool: list[Coded]) -> list[tuple[Coded, Floats]]:
        """Each question with the coefficients after one Newton step, the most promising first."""
        model = self.model
        weight, residual = self.estimator.working(model.predicted)
        information = weighted_gram(model.x, weight) + RIDGE * np.eye(len(model.coef))
        inverse = np.linalg.inv(information)
        x = model.x.T.astype(np.float32)
        against = np.vstack([x * weight, residual], dtype=np.float32).T
        narrow_weight, predicted = weight.astype(np.float32), model.predicted.astype(np.float32)
        ranked = []
        for question in pool:
            columns = question.columns
            products = (columns @ against).astype(float)
            cross, own = products[:, :-1], ((columns * narrow_weight) @ columns.T).astype(float)
            explained = cross @ inverse
            left = own - explained @ cross.T
            if (left.diagonal() <= REDUNDANT * own.diagonal() + 2 * RIDGE).all():
                continue
            new = solve_symmetric(left + RIDGE * np.eye(len(own)), products[:, -1])
            shift = -new @ explained
            moved = predicted + shift.astype(np.float32) @ x + new.astype(np.float32) @ columns
            merit = self.estimator.rough_merit(moved, len(model.coef) + len(new) - 1)
            ranked.append(
                (self._worth(question, merit), question, np.append(model.coef + shift, new))
            )
        ranked.sort(key=lambda entry: -entry[0])
        return [(question, start) for _, question, start in ranked]
