"""Fit a teacher model on every indicator, then search for the card that imitates it best."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from povcard.core.messages import Note
from povcard.methods.joint.columns import (
    BinaryMatrix,
    ColumnBlock,
    Moments,
    inv_cholesky,
    make_blocks,
)
from povcard.methods.joint.cutting import CardCuts, StepRegression, solve_with_signs
from povcard.methods.joint.newton import SoftLogit
from povcard.methods.joint.points import make_term, round_to_points
from povcard.methods.joint.screening import screen_blocks, screening_notes
from povcard.methods.joint.search import QuestionSearch, without
from povcard.methods.joint.teacher import Teacher, fit_teacher, temper_weights
from povcard.methods.steps.draft import Draft, Sample, SelectionStep, Term
from povcard.methods.table import DEFAULT_QUESTIONS
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.survey.card_settings import CardSettings

SHARPNESS = 1.5  # of the teacher's log odds about the cut-off
CUT_PENALTY = 0.1  # in dispersions, for each cut after a question's first
SWAP_PASSES = 2  # after the first, each linearised about the card so far
MAX_NEWTON_STEPS = 25
TOLERANCE = 1e-4  # the change in cross-entropy, as a share of it, at which Newton steps end
RUNNERS_UP = 3
CRITERION = Note("methods.criterion_share_of_fit")


@dataclass(frozen=True, eq=False)
class _SoftTarget:
    """The soft labels and the weights that the card is fitted to."""

    label: Floats
    weight: Floats
    start: Floats  # the log odds from which Newton's method sets out


@dataclass(frozen=True, eq=False)
class _Student:
    """The card's logit, before its effects are rounded to points."""

    effects: dict[int, Floats]  # by block, then by code
    index: Floats


def fit(sample: Sample, settings: CardSettings) -> Draft:
    """Choose the questions and their cuts, and give their answers points from 0 to 100."""
    limit = settings.questions or DEFAULT_QUESTIONS
    usable = make_blocks(sample.candidates, sample.weight)
    usable = [block for block in usable if block.width or block.candidate.always]
    if not any(block.width for block in usable):
        return Draft((), CRITERION)
    blocks = screen_blocks(sample, usable, limit)
    columns = BinaryMatrix.of(blocks)
    key = ("teacher", *(block.candidate.column for block in blocks))
    target, first_regression = sample.cached(key, lambda: _teach(sample, blocks, columns))
    penalty = first_regression.penalty

    search = QuestionSearch(first_regression, limit)
    card = first = search.swap_pass(search.forward())
    student = _fit_student(search.regression, card, target, target.start)
    for _ in range(SWAP_PASSES):
        moments = columns.newton_moments(target.label, target.weight, student.index)
        effects = _conditional_effects(student, blocks, columns.spans, moments)
        search = QuestionSearch(StepRegression(blocks, moments, effects, penalty), limit)
        card = search.swap_pass(card)
        student = _fit_student(search.regression, card, target, student.index)

    terms = _make_terms(student, blocks, sample.weight)
    steps = tuple(_describe_step(search, card, at, at in first) for at in terms)
    notes = screening_notes(len(usable), len(blocks))
    return Draft(tuple(terms.values()), CRITERION, steps, notes, student.index)


def soft_labels(sample: Sample, questions: int) -> tuple[Floats, Floats]:
    """Return the labels and the weights to which a card of this length has its points fitted."""
    usable = [block for block in make_blocks(sample.candidates, sample.weight) if block.width]
    blocks = screen_blocks(sample, usable, questions)
    target = _soft_target(sample, fit_teacher(sample, blocks, BinaryMatrix.of(blocks)))
    return target.label, target.weight


def _teach(
    sample: Sample, blocks: list[ColumnBlock], columns: BinaryMatrix
) -> tuple[_SoftTarget, StepRegression]:
    """Fit the teacher. Return its labels, and the regression of its log odds on the columns."""
    teacher = fit_teacher(sample, blocks, columns)
    moments = replace(teacher.moments, cross=teacher.moments.gram @ teacher.coef)
    regression = StepRegression(blocks, moments, teacher.coef, CUT_PENALTY * teacher.dispersion)
    return _soft_target(sample, teacher), regression


def _soft_target(sample: Sample, teacher: Teacher) -> _SoftTarget:
    """Sharpen the teacher's odds, so that the card concentrates on those near the cut-off."""
    rate = np.average(sample.poor, weights=sample.weight)
    shares = np.array([sample.target, rate]).round(9).clip(0, 1)
    cutoff, at_line = np.quantile(
        teacher.index, shares, weights=sample.weight, method="inverted_cdf"
    )
    index = SHARPNESS * (teacher.index - cutoff) + at_line
    start = 0.75 * (index - at_line) + at_line
    return _SoftTarget(expit(index), temper_weights(sample.weight), start)


def _fit_student(
    regression: StepRegression, card: CardCuts, target: _SoftTarget, index: Floats
) -> _Student:
    """Fit a logit of the soft labels on a card's steps, each held to its sign."""
    if not card:
        return _Student({}, index)
    tables = {at: regression.tables(at, cuts) for at, cuts in card.items()}
    codes = [regression.blocks[at].candidate.codes for at in card]
    columns = BinaryMatrix(list(tables.values()), codes)
    signs = np.concatenate([cuts.signs for cuts in card.values()])
    model = _fit_signed_logit(columns, signs, target, index)
    # Rounded, so that levels with the same steps have the very same effect.
    effects = {
        at: (model.coef[span] @ tables[at]).round(12)
        for at, span in zip(card, columns.spans, strict=True)
    }
    return _Student(effects, model.index)


def _fit_signed_logit(
    columns: BinaryMatrix, signs: Ints, target: _SoftTarget, index: Floats
) -> SoftLogit:
    """Run Newton's method from `index`. Its first step must beat a card without points."""
    label, weight = target.label, target.weight
    level = logit(np.clip(np.average(label, weights=weight), 1e-9, 1 - 1e-9))
    model = SoftLogit(label, weight, np.zeros(len(signs)), np.full(len(label), level))
    for step in range(MAX_NEWTON_STEPS):
        moments = columns.newton_moments(label, weight, model.index if step else index)
        coef = solve_with_signs(moments.gram, moments.cross, signs)
        before, model = model, model.step_toward(coef, columns, moments)
        if step and abs(before.loss - model.loss) <= TOLERANCE * model.loss:
            break
    return model


def _conditional_effects(
    student: _Student, blocks: list[ColumnBlock], spans: list[slice], moments: Moments
) -> Floats:
    """Estimate the effect of each unordered answer, given the card's other questions."""
    effects = np.zeros(len(moments.cross))
    every = np.arange(len(effects))
    for at, block in enumerate(blocks):
        if block.unordered:
            others = [every[spans[other]] for other in student.effects if other != at]
            used = np.concatenate([every[spans[at]], *others])
            root = inv_cholesky(moments.gram[used][:, used] + np.eye(len(used)))
            effects[spans[at]] = ((root @ moments.cross[used]) @ root)[: block.width]
    return effects


def _make_terms(student: _Student, blocks: list[ColumnBlock], weight: Floats) -> dict[int, Term]:
    """Round to points, and put free questions first, then those whose points vary most.

    A question left with no points is dropped, unless it is always asked.
    """
    candidates = {at: blocks[at].candidate for at in student.effects}
    masses = [sums_by(each.codes, weight, each.width) for each in candidates.values()]
    rounded = round_to_points(list(student.effects.values()), masses)
    ranked = sorted(
        (candidate.cost > 0, -round(float(np.cov(points, aweights=mass, ddof=0)), 6), at, points)
        for (at, candidate), points, mass in zip(candidates.items(), rounded, masses, strict=True)
        if points.any() or candidate.always
    )
    return {at: make_term(candidates[at], points) for _, _, at, points in ranked}


def _describe_step(
    search: QuestionSearch, card: CardCuts, at: int, from_the_start: bool
) -> SelectionStep:
    """Report a question's share of the fit, and that of the best ones to replace it."""
    regression = search.regression
    additions = regression.additions(without(card, at))
    shares = (100 * additions.gains / max(regression.penalised_fit(card), 1e-9)).round(3).tolist()
    names = [block.candidate.column for block in regression.blocks]
    gains = search.gain_per_cost(additions)
    rivals = [each for each in np.argsort(-gains, kind="stable") if each != at and gains[each] > 0]
    runners_up = tuple((names[each], shares[each]) for each in rivals[:RUNNERS_UP])
    return SelectionStep("add" if from_the_start else "swap", names[at], shares[at], runners_up)
