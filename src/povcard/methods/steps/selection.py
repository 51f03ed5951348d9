"""Forward selection of questions: MaxC with a logit, MaxR with least squares."""

from dataclasses import dataclass, replace

import numpy as np

from povcard.core.messages import Note
from povcard.methods.steps.binning import MIN_SHARE
from povcard.methods.steps.coding import CodedCandidate
from povcard.methods.steps.draft import SelectionStep
from povcard.methods.steps.pooling import AnswerPatterns
from povcard.methods.steps.regressions import (
    RIDGE,
    CodedFit,
    Estimator,
    design_matrix,
    fit_monotone,
)
from povcard.stats.arrays import Floats
from povcard.stats.linear import solve_symmetric, weighted_gram

FINALISTS = 4  # refitted in full at each step; the best is added, the others are its runners-up
REDUNDANT = 1e-4  # the share of a column that the chosen ones must leave unexplained


@dataclass(frozen=True, eq=False)
class ForwardSelection:
    """The model that forward selection ends with, and the steps that led to it."""

    model: CodedFit
    steps: tuple[SelectionStep, ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class _Trial:
    """The current model, refitted with one more question."""

    question: CodedCandidate
    patterns: AnswerPatterns
    model: CodedFit  # fitted to one row for each pattern
    merit: float


def select_forward(
    pool: list[CodedCandidate], estimator: Estimator, limit: int
) -> ForwardSelection:
    """Add the required questions, then the free ones, then the best others up to the limit."""
    search = _ForwardSearch(estimator)
    for question in pool:
        if question.candidate.always:
            search.add(search.trial(question, None), [])
    optional = [each for each in pool if each.width and not each.candidate.always]
    optional = [binning for each in optional for binning in each.binnings()]
    free = [each for each in optional if each.candidate.cost == 0]
    while search.add_best(free):
        pass
    asked = [each for each in optional if each.candidate.cost > 0]
    while search.asked < limit and search.add_best(asked):
        pass
    kept = {each.candidate.column for each in search.model.questions}
    left_out = [name for name in search.reversals if name not in kept]
    notes = [Note("methods.reversal_left_out", column=name) for name in left_out]
    if unsplit := [e.candidate.column for e in pool if not e.width and not e.candidate.always]:
        notes.append(Note("methods.not_tried", share=MIN_SHARE, columns=unsplit))
    return ForwardSelection(search.model, tuple(search.steps), tuple(notes))


class _ForwardSearch:
    """The state of a forward selection."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.rows = estimator, np.arange(len(estimator.weight))
        self.patterns = estimator.first_patterns
        self.model = fit_monotone([], self.rows, estimator.solve)
        self.merit = estimator.merit(self.model.predicted, 0)
        self.steps: list[SelectionStep] = []
        self.reversals: dict[str, None] = {}

    @property
    def asked(self) -> int:
        return sum(each.candidate.cost > 0 for each in self.model.questions)

    def trial(self, question: CodedCandidate, start: Floats | None) -> _Trial:
        answers = question.answer_of.take(question.candidate.codes)
        patterns = self.patterns.split(answers, len(question.basis))
        pooled, questions = self.estimator.pooled(patterns), [*self.model.questions, question]
        model = fit_monotone(questions, patterns.examples, pooled.solve, start)
        return _Trial(question, patterns, model, pooled.merit(model.predicted, len(model.coef) - 1))

    def add(self, best: _Trial, others: list[_Trial]) -> None:
        runners_up = tuple((each.question.candidate.column, each.merit) for each in others)
        column = best.question.candidate.column
        self.steps.append(SelectionStep("add", column, best.merit, runners_up))
        for old, new in zip(
            (*self.model.questions, best.question), best.model.questions, strict=True
        ):
            if new is not old:
                self.steps.append(SelectionStep("regroup", new.candidate.column, best.merit))
        self.model = replace(best.model, x=design_matrix(best.model.questions, self.rows))
        self.patterns, self.merit = best.patterns, best.merit

    def add_best(self, pool: list[CodedCandidate]) -> bool:
        """Move the best question from the pool to the model, if any can join."""
        trials: list[_Trial] = []
        for question, start in self._shortlist(pool):
            trial = self.trial(question, start)
            if self._keeps_all(trial.model):
                trials.append(trial)
            elif not trials:
                self.reversals[question.candidate.column] = None
            if len(trials) == FINALISTS:
                break
        if not trials:
            return False
        best, *others = sorted(trials, key=lambda each: -self._net_gain(each.question, each.merit))
        chosen = best.question.candidate
        pool[:] = [each for each in pool if each.candidate is not chosen]
        self.add(best, [each for each in others if each.question.candidate is not chosen])
        return True

    def _keeps_all(self, model: CodedFit) -> bool:
        """Tell whether the new question has an effect, and no earlier one has lost its own."""
        before = [*(each.width for each in self.model.questions), 1]
        return all(new.width or not old for old, new in zip(before, model.questions, strict=True))

    def _net_gain(self, question: CodedCandidate, merit: float) -> float:
        """Return the gain in the criterion, adjusted for the question's cost."""
        gain, cost = round(merit - self.merit, 10), question.candidate.cost or 1
        return gain / cost if gain > 0 else gain * cost

    def _shortlist(self, pool: list[CodedCandidate]) -> list[tuple[CodedCandidate, Floats]]:
        """Rank the questions by one Newton step, and return each with that step's coefficients."""
        model = self.model
        weight, residual = self.estimator.newton_weights(model.predicted)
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
            merit = self.estimator.approximate_merit(moved, len(model.coef) + len(new) - 1)
            start = np.append(model.coef + shift, new)
            ranked.append((self._net_gain(question, merit), question, start))
        ranked.sort(key=lambda entry: -entry[0])
        return [(question, start) for _, question, start in ranked]
