"""The short interview: its rules, through the real scorer."""

import json
from itertools import product

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, METHODS, card_of, from_counts, random_survey, study_of

import povcard
from povcard.card.card import Card
from povcard.core.errors import InputError

FRAME = random_survey(0, 2400)
COMPLETE = FRAME.with_columns(pl.col("land").replace(-99, 0))


def built(frame=FRAME, indicators=INDICATORS, **keys):
    return povcard.build(study_of(frame, indicators, DESIGN, **keys))


def people(frame):
    return (frame["weight"] * frame["size"]).to_numpy()


def mean_asked(card, frame):
    asked = card.score(frame)["asked"]
    return np.average(asked.drop_nulls(), weights=people(frame)[asked.is_not_null().to_numpy()])


def share_of(flags, frame):
    return np.average(flags.fill_null(False), weights=people(frame))


def indicators_with(**changes):
    return {name: each | changes.get(name, {}) for name, each in INDICATORS.items()}


def yes_no_card(points, **keys):
    questions = [
        {"column": name, "answers": [{"values": [0], "points": 0}, {"values": [1], "points": yes}]}
        for name, yes in points.items()
    ]
    return Card.model_validate({"questions": questions, **keys})


def thresholds(card):
    return [q.stop and (q.stop.eligible_up_to, q.stop.not_eligible_from) for q in card.questions]


@pytest.mark.parametrize("by", [None, "urban"])
@pytest.mark.parametrize("method", METHODS)
def test_any_method_keeps_its_budget_and_reports_the_share_with_stops(method, by):
    result = built(method=method, by=by, average_questions=2.5)
    card = result.card
    assert card.has_stops
    assert 2.2 < mean_asked(card, FRAME) <= 2.5
    assert result.choice.share == pytest.approx(share_of(card.score(FRAME)["eligible"], FRAME))
    assert result.choice.share == pytest.approx(result.choice.target, abs=0.04)
    assert Card.model_validate(json.loads(card.model_dump_json())).fingerprint == card.fingerprint


def test_the_budget_holds_and_pays_on_new_households():
    new = random_survey(1, 12_000)
    poor = new.filter(pl.col("welfare") < 100)
    short, fixed = built(average_questions=3).card, built(questions=3).card
    assert mean_asked(short, new) <= 3.1  # The budget is met exactly on its own 1,200 households.
    wrong = [
        share_of(card.score(new)["eligible"] != (new["welfare"] < 100), new)
        for card in (short, fixed)
    ]
    assert wrong[0] < wrong[1]
    assert share_of(short.score(poor)["eligible"], poor) > 0.7


def test_exact_stops_by_hand_keep_the_cut_off():
    # With 10, 4 and 1 points to give and a cut-off of 13: a no to a leaves at most 5, and a yes
    # leaves 10, which b takes to 14, or else c to at most 11.
    frame = from_counts("abc", [(*each, 5, 5) for each in product([0, 1], repeat=3)])
    card = yes_no_card({"c": 1, "a": 10, "b": 4}, cutoff=13)
    result = povcard.cutoff(card, study_of(frame, {}), stops="exact")
    assert [each.column for each in result.card.questions] == ["a", "b", "c"]
    assert thresholds(result.card) == [(8, None), (12, 14), None]
    assert (result.card.cutoff, result.choice.share) == (13, pytest.approx(0.75))
    assert "1.5 questions" in result.notes[1]


def test_questions_that_no_interview_reaches_are_named():
    result = built(questions=3, average_questions=1)
    assert mean_asked(result.card, FRAME) == 1
    assert f"reaches {result.card.questions[1].column!r}" in result.notes[-1]


@pytest.mark.parametrize("seed", range(6))
def test_exact_stops_change_no_decision_for_any_answers(seed):
    random = np.random.default_rng(seed)
    points = dict(zip("abcdefg", random.integers(-9, 20, 7).tolist(), strict=True))
    every = pl.DataFrame(list(product([0, 1], repeat=7)), list(points), orient="row")
    survey = every.sample(40, seed=seed).with_columns(welfare=random.uniform(0, 200, 40))
    card = yes_no_card(points, cutoff=int(random.integers(-5, 40)))
    exact = povcard.cutoff(card, study_of(survey, {}), stops="exact").card
    assert exact.score(every)["eligible"].equals(card.score(every)["eligible"])
    assert exact.score(every)["asked"].mean() < 7


@pytest.mark.parametrize("keys", [{}, {"by": "urban"}, {"method": "probit"}, {"method": "woe"}])
def test_a_card_built_with_exact_stops_decides_as_the_full_one(keys):
    new = random_survey(2, 4000)
    exact, full = (built(**keys, **more).card.score(new) for more in ({"stops": "exact"}, {}))
    scored = full["problem"].is_null()
    assert exact["eligible"].filter(scored).equals(full["eligible"].filter(scored))
    assert exact["asked"].mean() < full["asked"].mean()


def test_the_thresholds_are_the_best_of_all_for_their_length():
    """Against every pair of thresholds after the first of two questions."""
    random = np.random.default_rng(3)
    frame = pl.DataFrame({name: random.integers(0, 10, 6000) for name in "ab"})
    frame = frame.with_columns(
        welfare=7 * (2 * pl.col("a") + pl.col("b")) + random.normal(0, 20, 6000)
    )
    questions = [
        {"column": name, "per_unit": {"points": points, "high": 9}}
        for name, points in (("a", 2), ("b", 1))
    ]
    typed, study = Card.model_validate({"questions": questions}), study_of(frame, {})
    card = povcard.cutoff(typed, study, average_questions=1.25).card
    full, scored = card.without_stops().score(frame), card.score(frame)
    chance, admitted = full["likelihood"], full["eligible"]
    gain = chance - (chance.filter(admitted).min() + chance.filter(~admitted).max()) / 2
    first = 2 * frame["a"]
    rivals = [
        gain.filter((first <= low) | (first < high) & admitted).sum()
        for low, high in product(range(-1, 20), repeat=2)
        if low < high and ((first > low) & (first < high)).mean() <= 0.25
    ]
    assert gain.filter(scored["eligible"]).sum() == pytest.approx(max(rivals))


@pytest.mark.parametrize("keys", [{}, {"by": "urban"}, {"target": 0.08}, {"method": "pca"}])
def test_likelihoods_are_calibrated_and_agree_with_each_other_and_the_decision(keys):
    frame = random_survey(5, 12_000).filter(pl.col("land").ne_missing(-99))
    study = study_of(frame, INDICATORS, DESIGN, average_questions=2.5, **keys)
    card = povcard.build(study.changed(lines={"food": 60, "upper": 160})).card
    scored = card.score(frame)
    first, eligible = scored["likelihood"], scored["eligible"]
    assert first.filter(eligible).min() >= first.filter(~eligible).max()
    assert (scored["likelihood_food"] <= first).all()
    assert (first <= scored["likelihood_upper"]).all()
    lookups = [each for q in card.questions if q.stop for each in q.stop.lookup]
    assert lookups
    for lookup in lookups:
        assert list(lookup.likelihoods) == sorted(lookup.likelihoods, reverse=True)
        assert lookup.likelihoods[-1] > 0
        assert lookup.likelihoods[0] < 1
    new = random_survey(4, 24_000)
    stopped = card.score(new).filter(pl.col("score").is_null(), pl.col("problem").is_null())
    stopped = stopped.join(new, on="id")
    assert stopped["eligible"].n_unique() == 2
    for side in stopped.partition_by("eligible"):
        for column, line in (("likelihood", 100), ("likelihood_food", 60)):
            found = share_of(side["welfare"] < line, side)
            assert np.average(side[column], weights=people(side)) == pytest.approx(found, abs=0.04)


def test_answers_past_the_stop_may_be_blank():
    card = built(COMPLETE, average_questions=3).card
    scored = card.score(COMPLETE)
    blanked = COMPLETE.with_columns(
        pl.when(scored["asked"] > at).then(pl.col(question.column))
        for at, question in enumerate(card.questions)
    )
    assert blanked.null_count().sum_horizontal()[0] > 2 * COMPLETE.height
    assert card.score(blanked).equals(scored)


def test_free_questions_lead_and_those_always_asked_follow_before_any_stop():
    indicators = indicators_with(urban={"cost": 0}, tv={"always": True}, job={"always": True})
    card = built(COMPLETE, indicators, average_questions=3).card
    columns, scored = [each.column for each in card.questions], card.score(COMPLETE)
    assert (columns[0], set(columns[1:3])) == ("urban", {"tv", "job"})
    assert scored["asked"].min() == 2
    assert 2.8 < mean_asked(card, COMPLETE) <= 3
    with pytest.raises(InputError, match="2 questions are marked `always`"):
        built(COMPLETE, indicators, average_questions=1.5)


def test_a_dear_question_is_asked_later():
    first = built(average_questions=3).card.questions[0].column
    card = built(
        FRAME, indicators_with(**{first: {"cost": 20}}), average_questions=3, questions=8
    ).card
    assert [each.column for each in card.questions].index(first) > 3
    assert mean_asked(card, FRAME) <= 3


@pytest.mark.parametrize(("budget", "length"), [(1, 1), (2, 4), (3, 7), (30, 8)])
def test_the_length_follows_the_budget_as_far_as_the_indicators_go(budget, length):
    card = built(average_questions=budget, method="pmt").card
    assert len(card.questions) == length
    assert mean_asked(card, FRAME) <= budget


def test_a_new_cut_off_makes_new_rules_on_the_same_points():
    study = study_of(FRAME, INDICATORS, DESIGN)
    old = built(average_questions=3).card
    result = povcard.cutoff(old, study, share=0.15)
    new = result.card
    assert new.stops_made_for == new.cutoff < old.cutoff
    assert {q.column: q.answers for q in new.questions} == {
        q.column: q.answers for q in old.questions
    }
    assert share_of(new.score(FRAME)["eligible"], FRAME) == pytest.approx(0.15, abs=0.02)
    assert mean_asked(new, FRAME) <= 3
    plain = povcard.cutoff(old, study, stops="none").card
    assert (plain.has_stops, plain.average_questions) == (False, None)


@pytest.mark.parametrize("wanted", [0.5, 0.8, 0.95])
def test_a_least_coverage_or_exclusion_holds_with_the_stops(wanted):
    poor, others = (FRAME.filter((pl.col("welfare") < 100) == side) for side in (True, False))
    card = built(average_questions=2, coverage=wanted).card
    assert wanted <= share_of(card.score(poor)["eligible"], poor) < wanted + 0.1
    card = built(average_questions=2, exclusion=wanted).card
    assert 1 - share_of(card.score(others)["eligible"], others) >= wanted


@pytest.mark.parametrize("share", [0.0001, 0.9999])
def test_a_cut_off_that_admits_nobody_or_everybody(share):
    result = built(COMPLETE, average_questions=2, target=share)
    eligible = result.card.score(COMPLETE)["eligible"]
    assert share_of(eligible, COMPLETE) == pytest.approx(share, abs=0.002)


def test_a_typed_card_with_huge_points_and_a_crude_look_up():
    questions = [
        {"column": "size", "per_unit": {"points": -70_000, "low": 1, "high": 12}},
        {"column": "bill", "per_unit": {"points": 3_001, "high": 150_000, "step": 500}},
        *yes_no_card({"tv": 150_000, "urban": 120_000}).questions,
    ]
    lookup = [{"scores": [-800_000, -100_000, 0, 300_000], "likelihoods": [1, 0.5, 0.6, 0]}]
    typed = Card.model_validate({"questions": questions, "lookup": lookup})
    result = povcard.cutoff(typed, study_of(FRAME, {}, DESIGN), average_questions=2.5)
    scored = result.card.score(FRAME)
    assert result.card.lookup == typed.lookup
    assert 2.2 < mean_asked(result.card, FRAME) <= 2.5
    assert result.choice.share == pytest.approx(share_of(scored["eligible"], FRAME))
    assert scored.filter(pl.col("score").is_null())["likelihood"].is_between(0.001, 0.999).all()


@pytest.mark.parametrize("keys", [{}, {"by": "urban"}, {"method": "pmt"}])
def test_the_scale_of_the_weights_and_the_order_of_rows_change_nothing(keys):
    other = FRAME.sample(fraction=1, shuffle=True, seed=1).with_columns(pl.col("weight") / 7.3)
    one, two = (card_of(f, INDICATORS, DESIGN, average_questions=3, **keys) for f in (FRAME, other))
    assert one.has_stops
    assert one.fingerprint == two.fingerprint


def test_each_price_in_the_report_is_that_of_the_card_that_it_names():
    study = study_of(COMPLETE, indicators_with(), DESIGN, validation="split", questions=5)
    result = povcard.build(study.changed(report={"lengths": True}))
    rows = result.evidence.by_length
    assert [(row.short, row.delivered) for row in rows] == [
        (False, True), (False, False), (True, False), (True, False),
    ]  # fmt: skip
    short = povcard.build(study, average_questions=2.5, target=result.choice.share)
    assert rows[2].mean_asked == pytest.approx(short.headline.mean_asked, abs=0.05)
    assert rows[2].coverage < rows[1].coverage + 0.02


def test_hiding_an_asset_lets_more_in_under_stop_rules():
    evidence = built(average_questions=4, validation="folds").evidence
    honest, hiding = evidence.if_hidden
    assert hiding.hidden == ("tv",)
    assert hiding.share_eligible > honest.share_eligible
    assert hiding.exclusion < honest.exclusion
