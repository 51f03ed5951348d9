from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest

from povcard.io.cells import cut_threshold
from povcard.methods.steps.binning import (
    BinLimits,
    ClassWeights,
    cross_tabulate,
    maximise_information,
    weight_of_evidence,
)
from povcard.methods.steps.cuts import round_cuts, roundest_between

# Duong's Table 3: poor and non-poor households of sizes 1 to 7 or more.
TABLE_3 = ClassWeights(
    np.array([28.0, 58, 78, 215, 201, 146, 180]), np.array([145.0, 548, 893, 1298, 810, 524, 381])
)


def limits_for(tally, max_answers=7, share=0.05):
    return BinLimits(max_answers, share * tally.mass.sum(), tally.poor.sum(), tally.others.sum())


def information_value(poor, others):
    total = 0
    for bad, good in zip(poor, others, strict=True):
        half = 0.5 * (bad == 0 or good == 0)
        woe = log((good + half) / sum(others) / ((bad + half) / sum(poor)))
        total += (good / sum(others) - bad / sum(poor)) * woe
    return total


@pytest.mark.parametrize("merge", [cross_tabulate, maximise_information])
def test_duongs_table_3(merge):
    answer_of = merge(TABLE_3, limits_for(TABLE_3))
    assert answer_of.tolist() == [0, 0, 0, 1, 2, 3, 4]
    answers = TABLE_3.merged(answer_of)
    assert (100 * answers.rate).round(1).tolist() == [9.4, 14.2, 19.9, 21.8, 32.1]
    woe = weight_of_evidence(answers.poor, answers.others, answers.poor.sum(), answers.others.sum())
    assert woe.round(4).tolist() == [0.6445, 0.1734, -0.2308, -0.3467, -0.8747]
    assert round(information_value(answers.poor, answers.others), 5) == 0.24164


def brute_force(tally, limits, direction):
    count, best = len(tally.poor), 0
    for cuts in (c for k in range(1, limits.max_answers) for c in combinations(range(1, count), k)):
        spans = list(pairwise((0, *cuts, count)))
        poor, others = ([each[a:b].sum() for a, b in spans] for each in (tally.poor, tally.others))
        mass = np.add(poor, others)
        steps = np.diff(poor / mass)
        monotone = any(
            (-sign * steps > 1e-12).all() for sign in ([direction] if direction else [1, -1])
        )
        if monotone and mass.min() >= limits.min_mass:
            best = max(best, information_value(poor, others))
    return best


@pytest.mark.parametrize("seed", range(150))
def test_greatest_information_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 10)
    tally = ClassWeights(random.integers(0, 30, count) + 0.0, random.integers(1, 60, count) + 0.0)
    tally.poor[0] += 1
    limits = limits_for(tally, random.integers(2, 8), random.choice([0.001, 0.05, 0.15]))
    direction = random.choice([-1, 0, 1])
    answers = tally.merged(maximise_information(tally, limits, direction))
    found = information_value(answers.poor, answers.others)
    assert found == pytest.approx(brute_force(tally, limits, direction), abs=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_cross_tabulation_keeps_duongs_rules(seed):
    random = np.random.default_rng(seed)
    tally = ClassWeights(random.uniform(0, 1, 30) * np.arange(1, 31), random.uniform(1, 30, 30))
    answers = tally.merged(cross_tabulate(tally, limits_for(tally)))
    assert 1 < len(answers.poor) <= 7
    assert answers.mass.min() >= 0.05 * tally.mass.sum()
    assert (np.diff(answers.rate) > 0).all()


def test_an_answer_with_no_poor_has_a_finite_woe():
    woe = weight_of_evidence(np.array([0.0, 10]), np.array([10.0, 10]), 10, 20)
    assert woe == pytest.approx([log((10.5 / 20) / (0.5 / 10)), log((10 / 20) / (10 / 10))])


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (1, 2, 2),
        (38_713, 41_002, 40_000),
        (41_002, 47_000, 45_000),
        (0.6, float(np.float32(0.7)), 0.7),
        (-3.5, 0.2, 0),
        (-12, -7, -10),
        (0.00012, 0.00034, 0.0003),
    ],
)
def test_cuts_are_round(low, high, cut):
    assert roundest_between(low, high) == cut


@pytest.mark.parametrize("seed", range(10))
def test_each_cut_has_values_on_both_sides(seed):
    random = np.random.default_rng(seed)
    values = np.unique(random.normal(size=500) * 10.0 ** random.integers(-6, 12))
    below = np.searchsorted(
        values, [cut_threshold(cut) for cut in round_cuts(values, np.ones(500))]
    )
    assert len(below) >= 31  # a cut in each 32nd
    assert (np.diff([0, *below, 500]) > 0).all()
