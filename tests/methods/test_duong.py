"""Selection, fit and scaling, against sums done another way."""

from itertools import takewhile
from math import log

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from studies import DESIGN, INDICATORS, card_of, from_counts, question, random_survey, study_of

import povcard
from povcard.methods.build import prepare_samples
from povcard.methods.steps import scaling
from povcard.methods.steps.coding import code_candidates
from povcard.methods.steps.quantiles import bpac
from povcard.survey.loading import load_survey

SIZES = [
    (1, 28, 145),
    (2, 58, 548),
    (3, 78, 893),
    (4, 215, 1298),
    (5, 201, 810),
    (6, 146, 524),
    (7, 180, 381),
]


def points(card, column):
    return [answer.points for answer in question(card, column).answers]


def test_one_question_doubles_the_odds_every_20_points():
    card = card_of(from_counts(["size"], SIZES), {"size": {"kind": "number"}}, method="woe")
    odds = [1586 / 164, 1298 / 215, 810 / 201, 524 / 146, 381 / 180]
    assert points(card, "size") == [round(300 + 20 * log(each, 2)) for each in odds]


def test_doubling_the_odds_gives_the_size_points_of_table_9():
    woe, factor = np.array([0.6445, 0.1734, -0.2308, -0.3467, -0.8747]), 20 / log(2)
    effects = [woe * 14.4 / factor] * 10
    assert scaling.doubling_the_odds(effects, 46 / factor, 20, 300)[0].tolist() == [
        44,
        37,
        31,
        30,
        22,
    ]


def test_the_other_scales_by_hand():
    effects = [np.array([0.0, -0.304]), np.array([0.0, 0.2, 0.696])]
    assert [each.tolist() for each in scaling.hundredfold(effects)] == [[30, 0], [0, 20, 70]]
    doubled = [2 * each for each in effects]
    assert [each.tolist() for each in scaling.zero_to_hundred(doubled)] == [[30, 0], [0, 20, 70]]


def test_pmt_points_are_weighted_differences_of_log_welfare():
    welfare, weight = [50, 80, 120, 200] * 10, [1, 3, 1, 1] * 10
    frame = pl.DataFrame({"tv": [0, 0, 1, 1] * 10, "welfare": welfare, "w": weight})
    card = card_of(frame, {"tv": {"kind": "yes_no"}}, {"weight": "w"}, method="pmt")
    gap = (log(120) + log(200)) / 2 - (log(50) + 3 * log(80)) / 4
    assert points(card, "tv") == [0, round(100 * gap)]


def test_bpac_by_hand():
    poor, targeted = np.array([1, 1, 1, 0, 0], bool), np.array([1, 0, 0, 1, 0], bool)
    assert bpac(targeted, poor, np.array([4.0, 1, 3, 2, 9])) == 100 * (4 - abs(4 - 2)) / 8


def merit(columns, sample, method):
    x, weight = np.column_stack([np.ones(len(sample.poor)), *columns]), sample.weight
    if method == "pmt":
        root, y = np.sqrt(weight), sample.log_ratio
        left = np.linalg.lstsq(x * root[:, None], y * root)[1][0] / (len(y) - x.shape[1])
        return 1 - left / np.cov(y, aweights=weight, ddof=0) * (len(y) - 1) / len(y)
    sign = np.where(sample.poor, 1, -1)
    fitted = minimize(lambda b: weight @ np.logaddexp(0, sign * (x @ b)), np.zeros(x.shape[1]))
    richer = np.subtract.outer(
        *((x @ fitted.x).round(9)[rows] for rows in (~sample.poor, sample.poor))
    )
    pairs = np.outer(weight[~sample.poor], weight[sample.poor])
    return np.average((richer > 0) + (richer == 0) / 2, weights=pairs)


@pytest.mark.parametrize(
    ("method", "binning", "coding"), [("woe", "iv", "woe"), ("pmt", "crosstab", "dummies")]
)
@pytest.mark.parametrize("seed", range(3))
def test_each_step_adds_what_refitting_every_candidate_would(seed, method, binning, coding):
    study = study_of(random_survey(seed), INDICATORS, DESIGN, method=method, questions=3)
    sample = prepare_samples(load_survey(study), study.card)[0].prepared.sample
    pool = {each.candidate.column: each for each in code_candidates(sample, binning, coding)}
    chosen = []
    steps = povcard.build(study).evidence.selection[0].steps
    added = list(takewhile(lambda step: step.action == "add", steps))
    assert len(added) >= 2
    for step in added:
        merits = {
            name: merit([*chosen, *each.columns], sample, method) for name, each in pool.items()
        }
        assert merits[step.column] == pytest.approx(max(merits.values()), abs=2e-3)
        assert step.value == pytest.approx(merits[step.column], abs=2e-3)
        assert max(value for _, value in step.runners_up) <= step.value
        chosen += list(pool.pop(step.column).columns)


def test_pat_asks_the_questions_of_pmt():
    pmt, pat = (
        card_of(random_survey(1), INDICATORS, DESIGN, method=m, questions=4) for m in ("pmt", "pat")
    )
    assert [each.column for each in pat.questions] == [each.column for each in pmt.questions]


def test_woe_regroups_an_indicator_whose_first_grouping_turns_its_sign():
    """At each size, more earners are less poor. Alone, 0, 1 and 2 are 25%, 53% and 42% poor."""
    small = [(0, 0, 75, 225), (0, 1, 60, 240), (0, 2, 5, 195)]
    frame = from_counts(["large", "earners"], [*small, (1, 1, 470, 230), (1, 2, 415, 385)])
    indicators = {"large": {"kind": "yes_no"}, "earners": {"kind": "number"}}
    few, two = question(card_of(frame, indicators, method="woe"), "earners").answers
    assert few.below == 2 and few.points < two.points
