"""What must change nothing, and what every card must be."""

import numpy as np
import polars as pl
import pyreadstat
import pytest
from studies import DESIGN, INDICATORS, METHODS, card_of, random_survey, study_of

import povcard


@pytest.mark.parametrize("method", METHODS)
def test_the_scale_of_weights_and_the_order_of_rows_change_nothing(method):
    frame, weight = random_survey(METHODS.index(method)), pl.col("weight")
    versions = [frame, frame.with_columns(weight * 1000), frame.with_columns(weight / weight.sum())]
    versions.append(frame.sample(fraction=1, shuffle=True, seed=1))
    first, *others = (
        povcard.build(study_of(each, INDICATORS, DESIGN, method=method, validation="split"))
        for each in versions
    )
    for other in others:
        assert other.card.to_json() == first.card.to_json()
        assert other.headline.people.coverage.se == pytest.approx(first.headline.people.coverage.se)


def test_row_order_changes_nothing_without_an_id_or_clusters():
    frame = random_survey(9)
    first, second = (
        povcard.build(study_of(each, INDICATORS, validation="folds"))
        for each in (frame, frame.reverse())
    )
    assert first.card == second.card
    assert first.headline.households == second.headline.households


def test_a_weight_of_two_is_a_household_twice():
    frame = random_survey(5).with_columns(weight=1 + pl.col("id") % 2)
    twice = pl.concat([frame, frame.filter(weight=2)])
    weighted = card_of(frame, INDICATORS, {"weight": "weight"}, method="pmt", questions=4)
    repeated = card_of(twice, INDICATORS, method="pmt", questions=4)
    assert (weighted.questions, weighted.cutoff) == (repeated.questions, repeated.cutoff)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "dta", "sav"])
def test_the_file_format_changes_nothing(tmp_path, suffix):
    frame, path = random_survey(6), tmp_path / f"survey.{suffix}"
    writers = {
        "csv": frame.write_csv,
        "xlsx": frame.write_excel,
        "parquet": frame.write_parquet,
        "dta": lambda path: pyreadstat.write_dta(frame, str(path)),
        "sav": lambda path: pyreadstat.write_sav(frame, str(path)),
    }
    writers[suffix](path)
    expected, card = (
        card_of(each, INDICATORS, DESIGN, validation="split") for each in (frame, path)
    )
    assert card.to_json() == expected.to_json()
    assert card_of(frame.to_pandas(), INDICATORS, DESIGN, validation="split") == expected


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", [10, 11])
def test_every_card_is_plain_and_calibrated(method, seed):
    frame = random_survey(seed)
    card = card_of(frame, INDICATORS, DESIGN, method=method, questions=6)
    assert 3 <= len(card.questions) <= 6
    for question in card.questions:
        assert len(question.answers) <= 7
        steps = np.diff([each.points for each in question.answers if each.is_range or each.values])
        assert (steps >= 0).all() or (steps <= 0).all()
    assert len(card.lookup[0].likelihoods) > 1
    assert (np.diff(card.lookup[0].likelihoods) < 0).all()
    scored = frame.with_columns(card.score(frame)).drop_nulls("score")
    people = scored["weight"] * scored["size"]
    rate = np.average(scored["welfare"] < 100, weights=people)
    assert np.average(scored["likelihood"], weights=people) == pytest.approx(rate, abs=0.002)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [24, 60])
def test_tiny_surveys_give_a_card_that_ranks_the_poor_lower(method, rows):
    for seed in range(4):
        frame = random_survey(seed, rows)
        result = povcard.build(study_of(frame, INDICATORS, method=method, validation="folds"))
        assert result.to_dict()["households_judged"] == rows
        scores, poor = result.card.score(frame)["score"], frame["welfare"] < 100
        assert scores.filter(poor).mean() < scores.filter(~poor).mean()


@pytest.mark.parametrize("method", METHODS)
def test_a_survey_with_no_usable_indicator_is_refused_with_the_reason(method):
    frame = random_survey(0, 24).with_columns(tv=1)
    with pytest.raises(povcard.InputError, match=r"usable for 24 households\. tv: every household"):
        card_of(frame, {"tv": INDICATORS["tv"]}, method=method)


@pytest.mark.parametrize("seed", range(5))
def test_no_score_is_likelier_under_a_lower_line(seed):
    frame = random_survey(seed, 300)
    study = study_of(frame, INDICATORS, DESIGN).changed(lines={"low": 97, "high": 103, "top": 106})
    scores = povcard.build(study).card.score(frame).drop_nulls("score")
    rising = scores["likelihood_low", "likelihood", "likelihood_high", "likelihood_top"]
    assert scores.height > 250
    assert (rising["likelihood_low"] < rising["likelihood_top"]).any()
    assert (np.diff(rising.to_numpy()) >= 0).all()
