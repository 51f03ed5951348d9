"""`joint`: fit a teacher on every indicator, then search for the card that imitates it best."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from povcard.core.messages import Note
from povcard.methods.joint.columns import Block, Columns, Moments, blocks_of, whitener
from povcard.methods.joint.cutting import Choice, OrderedBlocks, signed_solution
from povcard.methods.joint.newton import Logit
from povcard.methods.joint.points import term_of, whole_points
from povcard.methods.joint.screening import screened, screening_notes
from povcard.methods.joint.search import Search, without
from povcard.methods.joint.teacher import Teacher, fit_teacher, tempered
from povcard.methods.steps.draft import Draft, Sample, SelectionStep, Term
from povcard.methods.table import DEFAULT_QUESTIONS
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.survey.card_settings import CardSettings

SHARPNESS = 1.5  # of the teacher's log odds about the cut-off
CUT_PENALTY = 0.1  # in dispersions, for each cut after a question's first
REVISIONS = 2  # passes of swaps, each linearised about the card so far
MAX_NEWTON_STEPS = 25
SETTLED = 1e-4  # the change in cross-entropy, as a share of it, at which they end
RUNNERS_UP = 3
CRITERION = Note("methods.criterion_share_of_fit")


@dataclass(frozen=True, eq=False)
class _Lesson:
    """What the card is fitted to."""

    label: Floats
    weight: Floats
    start: Floats  # the log odds from which Newton's method sets out


@dataclass(frozen=True, eq=False)
class _Student:
    effects: dict[int, Floats]  # by block, then by code
    index: Floats


def fit(sample: Sample, settings: CardSettings) -> Draft:
    limit = settings.questions or DEFAULT_QUESTIONS
    usable = blocks_of(sample.candidates, sample.weight)
    usable = [block for block in usable if block.width or block.candidate.always]
    if not any(block.width for block in usable):
        return Draft((), CRITERION)
    blocks = screened(sample, usable, limit)
    columns = Columns.of(blocks)
    teacher = fit_teacher(sample, blocks, columns)
    lesson, penalty = _lesson(sample, teacher), CUT_PENALTY * teacher.dispersion

    search = Search(OrderedBlocks(blocks, _imitating(teacher), teacher.coef, penalty), limit)
    card = first = search.swapped(search.forward())
    student = _student(search.steps, card, lesson, lesson.start)
    for _ in range(REVISIONS):
        moments = columns.linearised(lesson.label, lesson.weight, student.index)
        effects = _effects_given(student, blocks, columns.spans, moments)
        search = Search(OrderedBlocks(blocks, moments, effects, penalty), limit)
        card = search.swapped(card)
        student = _student(search.steps, card, lesson, student.index)

    terms = _terms(student, blocks, sample.weight)
    steps = tuple(_step(search, card, at, at in first) for at in terms)
    notes = screening_notes(len(usable), len(blocks))
    return Draft(tuple(terms.values()), CRITERION, steps, notes, student.index)


def _lesson(sample: Sample, teacher: Teacher) -> _Lesson:
    """Sharper odds spend the card's few questions on the households near the cut-off."""
    rate = np.average(sample.poor, weights=sample.weight)
    shares = np.array([sample.target, rate]).round(9).clip(0, 1)
    cutoff, at_line = np.quantile(
        teacher.index, shares, weights=sample.weight, method="inverted_cdf"
    )
    index = SHARPNESS * (teacher.index - cutoff) + at_line
    return _Lesson(expit(index), tempered(sample.weight), 0.75 * (index - at_line) + at_line)


def _imitating(teacher: Teacher) -> Moments:
    moments = teacher.moments
    return Moments(moments.gram, moments.gram @ teacher.coef, moments.means, moments.level)


def _student(steps: OrderedBlocks, card: Choice, lesson: _Lesson, index: Floats) -> _Student:
    """The logit of the label on a card's steps, each held to its sign."""
    if not card:
        return _Student({}, index)
    tables = {at: steps.tables(at, cuts) for at, cuts in card.items()}
    columns = Columns(list(tables.values()), [steps.blocks[at].candidate.codes for at in card])
    signs = np.concatenate([cuts.signs for cuts in card.values()])
    model = _signed_logit(columns, signs, lesson, index)
    # Rounded, so that levels with the same steps have the very same effect.
    effects = {
        at: (model.coef[span] @ tables[at]).round(12)
        for at, span in zip(card, columns.spans, strict=True)
    }
    return _Student(effects, model.index)


def _signed_logit(columns: Columns, signs: Ints, lesson: _Lesson, index: Floats) -> Logit:
    """The first step sets out from `index`, and must beat a card without points."""
    label, weight = lesson.label, lesson.weight
    level = logit(np.clip(np.average(label, weights=weight), 1e-9, 1 - 1e-9))
    model = Logit(label, weight, np.zeros(len(signs)), np.full(len(label), level))
    for step in range(MAX_NEWTON_STEPS):
        moments = columns.linearised(label, weight, model.index if step else index)
        coef = signed_solution(moments.gram, moments.cross, signs)
        before, model = model, model.toward(coef, columns, moments)
        if step and abs(before.loss - model.loss) <= SETTLED * model.loss:
            break
    return model


def _effects_given(
    student: _Student, blocks: list[Block], spans: list[slice], moments: Moments
) -> Floats:
    """The effect of each unordered answer, given the card's other questions."""
    effects = np.zeros(len(moments.cross))
    every = np.arange(len(effects))
    for at, block in enumerate(blocks):
        if block.unordered:
            others = [every[spans[other]] for other in student.effects if other != at]
            used = np.concatenate([every[spans[at]], *others])
            root = whitener(moments.gram[used][:, used] + np.eye(len(used)))
            effects[spans[at]] = ((root @ moments.cross[used]) @ root)[: block.width]
    return effects


def _terms(student: _Student, blocks: list[Block], weight: Floats) -> dict[int, Term]:
    """Free questions first, then those whose points vary most. One with no points is left out."""
    candidates = {at: blocks[at].candidate for at in student.effects}
    masses = [sums_by(each.codes, weight, each.width) for each in candidates.values()]
    rounded = whole_points(list(student.effects.values()), masses)
    ranked = sorted(
        (candidate.cost > 0, -round(float(np.cov(points, aweights=mass, ddof=0)), 6), at, points)
        for (at, candidate), points, mass in zip(candidates.items(), rounded, masses, strict=True)
        if points.any() or candidate.always
    )
    return {at: term_of(candidates[at], points) for _, _, at, points in ranked}


def _step(search: Search, card: Choice, at: int, from_the_start: bool) -> SelectionStep:
    """A question's gain, and that of the best ones to put in its place."""
    offers = search.steps.offers(without(card, at))
    shares = (100 * offers.gains / max(search.steps.value(card), 1e-9)).round(3).tolist()
    names = [block.candidate.column for block in search.steps.blocks]
    worth = search.worth(offers)
    rivals = [each for each in np.argsort(-worth, kind="stable") if each != at and worth[each] > 0]
    runners_up = tuple((names[each], shares[each]) for each in rivals[:RUNNERS_UP])
    return SelectionStep("add" if from_the_start else "swap", names[at], shares[at], runners_up)
