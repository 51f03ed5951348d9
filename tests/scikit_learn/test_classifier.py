"""The scikit-learn classifier follows that library's rules, and is the card that build makes."""

import doctest

import numpy as np
import polars as pl
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import povcard
from povcard.sklearn import ScorecardClassifier

ROOFS = np.array(["thatch", "tin", "tile"])


def survey(seed=0, rows=900):
    random = np.random.default_rng(seed)
    roof, rooms, tv = (random.integers(0, top, rows) for top in (3, 6, 2))
    wealth = roof + 0.5 * rooms + tv + random.normal(size=rows)
    X = pl.DataFrame({"roof": ROOFS[roof], "rooms": rooms, "tv": tv})
    return X, wealth < 2, random.uniform(50, 200, rows), np.arange(rows) // 10


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([ScorecardClassifier()])
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("method", ["joint", "woe", "probit"])
def test_it_fits_the_card_that_build_does(method):
    X, poor, weight, psu = survey()
    fitted = ScorecardClassifier(method, target="poverty_rate").fit(X, poor, weight, psu)
    study = povcard.Study(
        survey={
            "file": X.with_columns(poor=poor.astype(int), weight=weight, psu=psu),
            **{"poor": "poor", "weight": "weight", "cluster": "psu"},
        },
        indicators={
            "roof": {"kind": "choice"},
            "rooms": {"kind": "number"},
            "tv": {"kind": "number"},
        },
    )
    card = povcard.build(study, method=method, questions=10, validation="none").card
    assert (fitted.card_.questions, fitted.card_.cutoff) == (card.questions, card.cutoff)
    assert fitted.predict(X).tolist() == card.score(X)["eligible"].to_list()
    assert fitted.predict_proba(X)[:, 1].tolist() == card.score(X)["likelihood"].to_list()


def test_its_card_saves_and_decides_as_it_predicts(tmp_path):
    X, poor, weight, _ = survey()
    fitted = ScorecardClassifier().fit(X.to_pandas(), poor, weight)
    fitted.card_.save(tmp_path / "card.json")
    eligible = povcard.Card.load(tmp_path / "card.json").score(X)["eligible"].to_numpy()
    assert 0 < eligible.sum() < len(X)
    assert (eligible == (fitted.predict_proba(X)[:, 1] > 0.5)).all()
    assert (eligible == fitted.predict(X)).all()
    assert "povcard:" not in (tmp_path / "card.json").read_text()


def test_the_scale_of_survey_weights_changes_nothing():
    X, poor, weight, _ = survey()
    whole = weight.round()
    first, second = (ScorecardClassifier().fit(X, poor, each) for each in (whole, whole / 1e4))
    assert first.card_.questions == second.card_.questions
    assert (first.predict_proba(X) == second.predict_proba(X)).all()


def test_cross_validation_with_weights_and_groups():
    X, poor, weight, psu = survey()
    folds, model = GroupKFold(3), ScorecardClassifier()
    by_hand = [
        ScorecardClassifier()
        .fit(X[train], poor[train], weight[train], psu[train])
        .score(X[test], poor[test], weight[test])
        for train, test in folds.split(X, poor, psu)
    ]
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True, groups=True).set_score_request(sample_weight=True)
        routed = {"sample_weight": weight, "groups": psu}
        assert cross_val_score(model, X, poor, cv=folds, params=routed).tolist() == by_hand
    search = GridSearchCV(ScorecardClassifier(), {"questions": [1, 3]}, cv=folds, scoring="roc_auc")
    assert search.fit(X, poor, groups=psu, sample_weight=weight).best_params_ == {"questions": 3}


def test_an_unscored_household_is_not_reached_and_is_counted():
    X, poor, *_ = survey()
    with pytest.warns(UserWarning, match="'poor' is taken to be the poor"):
        fitted = ScorecardClassifier().fit(X, np.where(poor, "poor", "not poor"))
    new = pl.DataFrame({"roof": ["thatch", "plastic"], "rooms": [0, 0], "tv": [0, 0]})
    with pytest.warns(UserWarning, match="cannot score 1 household .roof"):
        assert fitted.predict(new).tolist() == ["poor", "not poor"]


def test_without_a_useful_feature_everyone_gets_the_poverty_rate():
    with pytest.warns(UserWarning, match="No card could be built"):
        fitted = ScorecardClassifier().fit(np.ones((40, 2)), np.arange(40) < 10)
    assert fitted.card_ is None
    assert fitted.predict_proba(np.ones((1, 2))).tolist() == [[0.75, 0.25]]


def test_settings_of_an_indicator_reach_the_card_and_a_missing_code_is_refused():
    X, poor, *_ = survey()
    X = X.with_columns(rooms=pl.when(pl.int_range(pl.len()) < 9).then(-99).otherwise("rooms"))
    with pytest.raises(povcard.InputError, match="looks like a code"):
        ScorecardClassifier().fit(X, poor)
    fitted = ScorecardClassifier(indicators={"rooms": {"missing_codes": [-99]}}).fit(X, poor)
    assert {each.column: each.missing_codes for each in fitted.card_.questions}["rooms"] == (-99,)


def test_the_example_runs():
    (example, *_), runner = (
        doctest.DocTestFinder().find(ScorecardClassifier),
        doctest.DocTestRunner(),
    )
    assert runner.run(example) == (0, len(example.examples)) != (0, 0)
