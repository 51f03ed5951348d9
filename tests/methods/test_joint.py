"""The default card as its user meets it: plain, obedient and repeatable."""

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, card_of, from_counts, question, random_survey, study_of

import povcard
from povcard.methods.build import build_card, prepare_samples
from povcard.stats.roc import coverage_at
from povcard.survey.loading import load_survey

NUMBER, YES_NO, CHOICE = ({"kind": kind} for kind in ("number", "yes_no", "choice"))


def points(card, column):
    return [each.points for each in question(card, column).answers if each.is_range or each.values]


def columns(card):
    return {each.column for each in card.questions}


def additive(seed, rows, effects, noise=0.3, **given):
    """Log welfare is the sum of some given effects, of yes/no answers x0, x1 ..., and of noise."""
    random = np.random.default_rng(seed)
    answers = random.integers(2, size=(len(effects), rows))
    total = np.asarray(effects) @ answers + sum(given.values()) + random.normal(0, noise, rows)
    frame = pl.DataFrame({f"x{at}": each for at, each in enumerate(answers)})
    indicators = dict.fromkeys(frame.columns, YES_NO)
    return frame.with_columns(welfare=100 * np.exp(total - np.quantile(total, 0.35))), indicators


@pytest.mark.parametrize("seed", range(12))
def test_any_card_is_plain(seed):
    random, frame = np.random.default_rng(seed), random_survey(seed, 800)
    line = frame["welfare"].quantile(random.choice([0.02, 0.2, 0.6, 0.97]))
    frame = frame.with_columns(pl.col("welfare") * 100 / line, area=pl.col("psu") % 23)
    length, target = int(random.integers(1, 10)), float(random.choice([0.03, 0.3, 0.9]))
    card = card_of(frame, INDICATORS | {"area": CHOICE}, DESIGN, questions=length, target=target)
    assert len(card.questions) <= length
    assert card.group_cards[0].score_range == (0, 100)
    for each in card.questions:
        steps = np.diff(points(card, each.column))
        assert 2 <= len(each.answers) <= 7
        assert min(answer.points for answer in each.answers) == 0
        assert (steps > 0).all() or (steps < 0).all()


def test_points_are_the_true_effects_as_shares_of_100():
    frame, indicators = additive(0, 20_000, [0.5, 0.3, -0.2, 0.0, 0.0])
    card = card_of(frame, indicators, questions=3)
    found = [points(card, name) for name in ("x0", "x1", "x2")]
    assert np.array(found) == pytest.approx(np.array([[0, 50], [0, 30], [20, 0]]), abs=2)


def test_cuts_are_round_and_where_welfare_jumps():
    bill = np.random.default_rng(1).uniform(0, 1000, 6000)
    frame, _ = additive(2, 6000, [0], 0.1, bill=0.6 * (bill >= 200) + 0.4 * (bill >= 700))
    card = card_of(frame.with_columns(bill=bill), {"bill": NUMBER})
    cuts = np.array([each.below for each in question(card, "bill").answers[:-1]])
    assert (cuts % 10 == 0).all()
    assert set(cuts[np.argsort(np.diff(points(card, "bill")))[-2:]]) == {200, 700}


def test_a_ready_outcome_gives_the_logit_of_the_counts():
    """The odds of not being poor are 1/4, times 4 with a tv, and times 16 with a car."""
    rows = [(0, 0, 1600, 400), (1, 0, 1000, 1000), (0, 1, 400, 1600), (1, 1, 120, 1920)]
    survey = {"file": from_counts(["tv", "car"], rows).drop("welfare"), "poor": "poor"}
    study = povcard.Study(survey=survey, indicators={"tv": YES_NO, "car": YES_NO})
    card = povcard.build(study, validation="none").card
    assert [points(card, "tv"), points(card, "car")] == [[0, 33], [0, 67]]


def test_the_spread_of_welfare_about_the_line_changes_nothing():
    frame = random_survey(3)
    narrow = frame.with_columns(welfare=100 * (pl.col("welfare") / 100) ** 0.25)
    assert card_of(narrow, INDICATORS, DESIGN) == card_of(frame, INDICATORS, DESIGN)


@pytest.mark.parametrize("seed", range(3))
def test_the_same_survey_gives_the_same_card(seed):
    frame = random_survey(seed)
    other = frame.sample(fraction=1, shuffle=True, seed=seed).with_columns(pl.col("weight") / 7e3)
    cards = [
        card_of(each, INDICATORS, DESIGN, questions=5, seed=at)
        for at, each in enumerate([frame, frame, other])
    ]
    assert cards[0].questions == cards[1].questions == cards[2].questions


@pytest.mark.parametrize("method", ["joint", "probit"])
def test_a_card_does_not_depend_on_those_built_before_it_on_the_same_sample(method):
    study = study_of(random_survey(0), INDICATORS, DESIGN, method=method, questions=5)
    survey = load_survey(study)
    parts = prepare_samples(survey, study.card)
    shorter = build_card(survey, study.with_card(questions=2).card, parts=parts).card
    reused, fresh = (build_card(survey, study.card, parts=each).card for each in (parts, None))
    assert reused == fresh != shorter


def test_a_swap_undoes_a_first_choice_that_two_others_make_needless():
    frame, indicators = additive(4, 4000, [0.5, 0.5], 0.2)
    blur = np.random.default_rng(5).normal(0, 0.4, 4000)
    frame = frame.with_columns(proxy=pl.col("x0") + pl.col("x1") + blur)
    indicators |= {"proxy": NUMBER}
    assert columns(card_of(frame, indicators, questions=1)) == {"proxy"}
    assert columns(card_of(frame, indicators, questions=2)) == {"x0", "x1"}


def test_of_two_indicators_that_say_the_same_the_first_is_asked():
    frame, indicators = additive(5, 2000, [0.5, 0.3])
    card = card_of(frame.with_columns(twin="x0"), {"twin": YES_NO} | indicators, questions=3)
    assert columns(card) == {"twin", "x1"}


def test_a_dear_question_must_earn_its_cost():
    frame, indicators = additive(6, 3000, [0.5, 0.4])
    assert columns(card_of(frame, indicators, questions=1)) == {"x0"}
    assert columns(card_of(frame, indicators | {"x0": YES_NO | {"cost": 4}}, questions=1)) == {"x1"}


@pytest.mark.parametrize("kind", ["choice", "number"])
def test_a_free_indicator_counts_toward_no_limit(kind):
    area = np.arange(6000) % 15
    frame, indicators = additive(7, 6000, [0.5, 0.4, 0.3], area=0.1 * area)
    frame = frame.with_columns(area=area)
    paid, free = (
        card_of(frame, indicators | {"area": {"kind": kind, "cost": cost}}, questions=2)
        for cost in (1, 0)
    )
    assert (columns(paid), len(points(paid, "area"))) == ({"area", "x0"}, 7)
    assert (columns(free), len(points(free, "area"))) == ({"area", "x0", "x1"}, 15)
    assert free.questions[0].column == "area"


@pytest.mark.parametrize("cuts", [{}, {"cuts": [2, 4, 6]}])
@pytest.mark.parametrize(("direction", "sign"), [("richer", 1), ("poorer", -1)])
def test_a_direction_binds_where_welfare_rises_and_falls(cuts, direction, sign):
    age = np.arange(4000) % 8
    frame, indicators = additive(8, 4000, [0.5], age=-0.2 * np.abs(age - 3.5))
    spec = NUMBER | cuts | {"direction": direction}
    card = card_of(frame.with_columns(age=age), indicators | {"age": spec})
    steps = sign * np.diff(points(card, "age"))
    assert steps.min() >= 0 < steps.max()


def test_a_wide_survey_is_screened_and_keeps_what_matters():
    effects = np.zeros(700)
    effects[[13, 350, 699]] = 0.5, -0.4, 0.3
    frame, indicators = additive(9, 1000, effects)
    indicators["x1"] = YES_NO | {"always": True}
    result = povcard.build(study_of(frame, indicators, questions=4))
    assert columns(result.card) == {"x1", "x13", "x350", "x699"}
    assert "Of 700 indicators, a first screening kept" in " ".join(result.notes)


def test_it_reaches_more_of_the_poor_than_pmt_in_a_real_survey(shared):
    path = shared / "benchmark" / "national_2010.toml"
    frame = pl.read_parquet(path.with_suffix(".parquet"))
    study = povcard.Study.load(path).changed(survey={"file": frame.filter(~pl.col("test_0"))})
    test = frame.filter("test_0")
    poor, weight = (test["welfare"] < test["poverty_line"]).to_numpy(), test["weight"].to_numpy()

    def coverage(method):
        score = povcard.build(study, method=method, validation="none").card.score(test)["score"]
        risk = -score.fill_null(1000).to_numpy()
        return coverage_at(risk, poor, weight, np.average(poor, weights=weight))

    assert coverage("joint") > coverage("pmt")
