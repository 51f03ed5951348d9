"""Results can be stored, and regressions read a design's codes as a study does."""

import pickle

import polars as pl
import pytest
from studies import DESIGN, INDICATORS, random_survey, study_of

import povcard


@pytest.mark.parametrize("model", ["ols", "logit", "probit", "quantile"])
def test_a_regression_can_be_pickled(model):
    fit = povcard.regress(random_survey(0, 120), "tv", ["size"], model=model, cluster="psu")
    assert pickle.loads(pickle.dumps(fit)).to_json() == fit.to_json()


def test_other_results_can_be_pickled(tmp_path):
    random_survey(0).write_csv(file := tmp_path / "survey.csv")
    study = study_of(file, INDICATORS, DESIGN, method="woe")
    card = (built := povcard.build(study)).card
    results = [
        built,
        povcard.roc(file, "size", "tv"),
        povcard.score(card, file),
        povcard.explain(card, file, 1),
        povcard.estimate(card, file),
        povcard.indicators(study),
        povcard.compare(study, methods="woe", draws=20),
        povcard.simulate(card, study, budget=0.1, budget_unit="gap"),
    ]
    for result in results:
        assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_a_cluster_written_as_7_and_as_7_point_0_is_one():
    frame = random_survey(0, 240)
    ending = pl.when(pl.col("id") % 2 == 0).then(pl.lit(".0")).otherwise(pl.lit(""))
    mixed = frame.with_columns(pl.col("psu", "stratum").cast(pl.String) + ending)
    design = {"cluster": "psu", "strata": "stratum"}
    fits = [povcard.regress(each, "bill", ["size"], **design) for each in (frame, mixed)]
    assert "Strata 4   Clusters 20" in fits[1].summary()
    assert fits[1].se == pytest.approx(fits[0].se)
    curves = [povcard.roc(each, "size", "tv", **design) for each in (frame, mixed)]
    assert curves[1].se == pytest.approx(curves[0].se)


def test_an_explanation_says_that_only_the_list_decides():
    card = povcard.build(study_of(frame := random_survey(0), INDICATORS, DESIGN, method="woe")).card
    result = povcard.explain(card, frame, 1)
    assert "not a selection. Only the list" in result.summary()
    assert "not a selection. Only the list" in result.to_dict()["note"]
