"""The parts of `joint`, against brute force and general solvers."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import minimize, nnls
from scipy.special import expit

from povcard.methods.joint.columns import BinaryMatrix, make_blocks
from povcard.methods.joint.cutting import StepRegression, solve_with_signs
from povcard.methods.joint.method import fit
from povcard.methods.joint.newton import SoftLogit
from povcard.methods.joint.points import round_to_points
from povcard.methods.joint.search import QuestionSearch
from povcard.methods.steps.draft import Candidate, Sample
from povcard.stats.design import Design
from povcard.stats.roc import area
from povcard.survey.card_settings import CardSettings

ROWS = 600


def correlated(random, levels, kind="number", rows=ROWS):
    wealth = random.normal(size=rows)
    ranks = [(wealth + random.normal(size=rows)).argsort().argsort() for _ in levels]
    return [
        Candidate(f"x{at}", kind, rank * count // rows, count)
        for at, (rank, count) in enumerate(zip(ranks, levels, strict=True))
    ]


def steps_of(candidates, weight, y):
    blocks = make_blocks(candidates, weight)
    moments = BinaryMatrix.of(blocks).moments(weight, y)
    return StepRegression(blocks, moments, moments.cross / moments.means, 0.0)


def explained(columns, weight, y):
    """The weighted sum of squares that a regression on these columns explains."""
    root, centred = np.sqrt(weight), y - np.average(y, weights=weight)
    x = np.column_stack([np.ones(len(y)), *columns]) * root[:, None]
    return float(np.sum((x @ np.linalg.lstsq(x, centred * root)[0]) ** 2))


@pytest.mark.parametrize("seed", range(10))
def test_the_questions_are_the_best_of_all_sets(seed):
    random = np.random.default_rng(seed)
    candidates, weight = correlated(random, [2] * 9, "yes_no"), random.uniform(0.5, 2, ROWS)
    codes = [each.codes for each in candidates]
    y = random.normal(size=9) @ codes + random.normal(size=ROWS)
    search = QuestionSearch(steps_of(candidates, weight, y), 4)
    card = search.swap_pass(search.forward())
    best = max(explained(each, weight, y) for each in combinations(codes, 4))
    assert search.regression.penalised_fit(card) == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_the_cuts_are_within_a_hundredth_of_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    (other, number), weight = correlated(random, [2, 11]), random.uniform(0.5, 2, ROWS)
    y = -random.exponential(size=11).cumsum()[number.codes] + 4 * other.codes
    steps = steps_of([other, number], weight, y)
    card = {0: steps.additions({}).cuts(0)}
    additions, before = steps.additions(card), explained([other.codes], weight, y)
    chosen = steps.tables(1, additions.cuts(1))[:, number.codes]
    best = max(
        explained([other.codes, *(number.codes >= cut for cut in cuts)], weight, y)
        for cuts in combinations(range(1, 11), 6)
    )
    gain = explained([other.codes, *chosen], weight, y) - before
    assert (len(chosen), set(additions.cuts(1).signs)) == (6, {-1})
    assert additions.gains[1] == pytest.approx(gain, rel=1e-3)
    assert gain >= 0.99 * (best - before)


def test_unordered_answers_with_one_effect_are_grouped():
    random = np.random.default_rng(0)
    (area,), effects = correlated(random, [12], "choice"), np.tile([2.0, 0.0, 1.0], 4)
    steps = steps_of([area], np.ones(ROWS), effects[area.codes])
    assert steps.additions({}).gains[0] == pytest.approx(ROWS * 2 / 3, rel=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_signs_are_held_as_by_a_general_solver(seed):
    random = np.random.default_rng(seed)
    x, y, signs = random.normal(size=(80, 6)), random.normal(size=80), random.choice([1, -1], 6)
    expected = signs * nnls(x * signs, y)[0]
    assert solve_with_signs(x.T @ x, x.T @ y, signs) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("start", [0.0, 9.0])
def test_newton_reaches_the_logit_even_from_far_away(start):
    random = np.random.default_rng(1)
    candidates, weight = correlated(random, [2, 2, 2], "yes_no"), random.uniform(0.5, 2, ROWS)
    x = np.column_stack([np.ones(ROWS), *(each.codes for each in candidates)])
    label = expit(x @ [-3, 1, 2, -1] + random.normal(size=ROWS))
    best = minimize(lambda b: weight @ (np.logaddexp(0, x @ b) - label * (x @ b)), np.zeros(4))
    columns = BinaryMatrix.of(make_blocks(candidates, weight))
    model = SoftLogit(label, weight, np.zeros(3), np.full(ROWS, start))
    for _ in range(12):
        moments = columns.newton_moments(label, weight, model.index)
        model = model.step_toward(np.linalg.solve(moments.gram, moments.cross), columns, moments)
    assert model.coef == pytest.approx(best.x[1:], abs=1e-3)
    assert model.loss == pytest.approx(best.fun)


@pytest.mark.parametrize(
    ("rate", "target", "welfare"), list(product([0.01, 0.97], [0.03, 0.5], [True, False]))
)
def test_extreme_rates_and_welfare_without_noise_still_rank_the_poor_first(rate, target, welfare):
    random = np.random.default_rng(2)
    candidates = correlated(random, [2, 5, 9, 20, 2, 14], rows=2000)
    total = sum(each.codes / each.levels for each in candidates) + random.normal(0, 1e-3, 2000)
    ratio, weight = total - np.quantile(total, rate), random.lognormal(size=2000)
    design = Design.of(weight / weight.mean())
    sample = Sample(tuple(candidates), ratio < 0, ratio if welfare else None, design, target)
    terms = fit(sample, CardSettings()).terms
    score = sum(each.points[each.answer_of][each.candidate.codes] for each in terms)
    assert area(-score, sample.poor, weight) > 0.97


@pytest.mark.parametrize("seed", range(20))
def test_whole_points_keep_the_order_and_total_100(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(2, 8, random.integers(1, 40))
    effects = [random.normal(size=size) * random.lognormal() for size in sizes]
    rounded = round_to_points(effects, [random.uniform(0.01, 1, size) for size in sizes])
    scale = 100 / sum(map(np.ptp, effects))
    assert sum(each.max() for each in rounded) == 100
    for exact, whole in zip(effects, rounded, strict=True):
        assert whole.min() == 0
        assert (np.diff(whole[np.argsort(exact)]) >= 0).all()
        assert np.abs(whole - scale * (exact - exact.min())).max() <= 1.5
