"""`povcard.roc` and `povcard.regress` as users meet them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import povcard
from povcard import InputError
from povcard.stats import fits

DATA = pl.read_csv(Path(__file__).parents[1] / "stats" / "reference" / "data.csv")
DESIGN = {"weight": "w", "strata": "pooled", "cluster": "village"}


@pytest.mark.parametrize("design", [DESIGN, {"weight": "w"}])
@pytest.mark.parametrize("model", ["ols", "logit", "probit", "quantile"])
def test_scaling_weights_and_shuffling_rows_change_nothing(model, design):
    outcome = "y" if model in ("ols", "quantile") else "poor"
    fits = [
        povcard.regress(frame, outcome, ["x", "floor"], model, draws=10, **design)
        for frame in (
            DATA,
            DATA.with_columns(pl.col("w") * 1000).sample(fraction=1, shuffle=True, seed=1),
            DATA.with_columns(pl.col("w") / pl.col("w").sum()),
        )
    ]
    for fit in fits[1:]:
        assert fit.coef == pytest.approx(fits[0].coef, rel=1e-9)
        assert fit.se == pytest.approx(fits[0].se, rel=1e-9)


def test_separation_is_named():
    frame = pl.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 0]})
    with pytest.warns(UserWarning, match="Separation.*'x' in 2 rows"):
        fit = povcard.regress(frame, "y", "x", "logit")
    assert fit.omitted == ("x",)
    assert fit.coef["intercept"] == pytest.approx(0)
    assert "(omitted)" in fit.summary()
    with pytest.raises(InputError, match=r"Complete separation.*'y'"):
        povcard.regress(DATA, "poor", ["x", "y"], "probit")


def test_lone_stratum_is_named():
    frame = pl.DataFrame({"s": ["A", "A", "B"], "c": [1, 2, 3], "y": [0, 1, 1]})
    with pytest.warns(UserWarning, match="one cluster.*'B'"):
        fit = povcard.regress(frame, "y", strata="s", cluster="c")
    assert fit.se["intercept"] == pytest.approx(0.3514, abs=5e-5)


def test_collinear_and_constant_terms_are_named():
    with pytest.warns(UserWarning, match="omitted"):
        fit = povcard.regress(DATA, "y", ["x", "size", "x + 2 * size", "0 * x + 0.1"])
    assert "collinear with 'x', 'size'" in fit.notes[0]
    assert "constant" in fit.notes[1]
    assert fit.coef["x"] == pytest.approx(povcard.regress(DATA, "y", ["x", "size"]).coef["x"])
    assert json.loads(fit.to_json())["coef"]["x + 2 * size"] is None


def test_failure_to_converge_is_named(monkeypatch):
    monkeypatch.setattr(fits, "MAX_ITERATIONS", 1)
    with pytest.warns(UserWarning, match="did not converge"):
        assert not povcard.regress(DATA, "poor", "x", "logit").converged


def test_missing_values_and_zero_weights_are_counted():
    frame = pd.DataFrame(DATA.to_dict(as_series=False))
    frame.loc[:2, "x"], frame.loc[2:3, "floor"], frame.loc[10, "w"] = np.nan, " ", 0
    with pytest.warns(UserWarning, match="Left out"):
        fit = povcard.regress(frame, "y", ["x", "floor"], **DESIGN)
    assert fit.rows == 395
    assert list(fit.notes) == [
        "Left out: 4 rows with missing values ('x' 3, 'floor' 2).",
        "Left out: 1 row with a weight of zero.",
    ]


def test_a_labelled_stata_file(tmp_path):
    frame = pd.DataFrame(DATA.to_dict(as_series=False)).astype({"floor": "category"})
    frame.to_stata(tmp_path / "survey.dta")
    fit = povcard.regress(tmp_path / "survey.dta", "y", "ib(tile).floor")
    means = dict(DATA.group_by("floor").agg(pl.mean("y")).rows())
    assert fit.coef["floor=1 (earth)"] == pytest.approx(means["earth"] - means["tile"])
    assert fit.test("floor").name == "F(2, 397)"


def test_a_regressor_far_from_zero_loses_no_digits():
    near, far = (povcard.regress(DATA, "poor", x, "logit") for x in ("size", "size + 1e9"))
    assert far.coef["size + 1e9"] == pytest.approx(near.coef["size"], rel=1e-7)
    assert far.se["size + 1e9"] == pytest.approx(near.se["size"], rel=1e-7)


def test_robust_least_squares_is_hc1():
    fit = povcard.regress(DATA, "y", "x", robust=True)
    x, y = (DATA[name].to_numpy() - DATA[name].mean() for name in "xy")
    residuals = y - x * (x @ y) / (x @ x)
    assert fit.se["x"] == pytest.approx(np.sqrt(400 / 398 * x**2 @ residuals**2) / (x @ x))


def test_bootstrap_error_of_a_median_is_near_its_theory():
    frame = pl.DataFrame({"y": np.random.default_rng(0).normal(size=2000)})
    error = povcard.regress(frame, "y", model="quantile").se["intercept"]
    assert error == pytest.approx(np.sqrt(np.pi / 2 / 2000), rel=0.25)


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
def test_stepwise_with_grouped_and_locked_terms(direction):
    noise = np.random.default_rng(0).normal(size=(2, 400))
    frame = DATA.with_columns(a=noise[0], b=noise[1])
    options = {"stepwise": direction, "pr": 0.01, "pe": 0.005, "locked": "b"}
    fit = povcard.regress(frame, "poor", ["x", "a", "b", ["floor"]], "probit", **options)
    assert fit.terms == ("x", "b", "floor=earth", "floor=tile", "intercept")


def test_both_ways_brings_back_a_term_that_backward_loses():
    for seed in range(300):
        random = np.random.default_rng(seed)
        x = random.normal(size=(40, 6)) @ random.normal(size=(6, 6))
        frame = pl.DataFrame(x).with_columns(y=x.mean(axis=1) + 1.5 * random.normal(size=40))
        terms = frame.columns[:6]
        fit = povcard.regress(frame, "y", terms, stepwise="both", pr=0.1, pe=0.09)
        if any(step.action == "add" for step in fit.steps):
            break
    else:
        pytest.fail("no term ever came back")
    kept = fit.terms[:-1]
    assert 0 < len(kept) < len(terms)
    assert all(fit.test(term).p_value < 0.1 for term in kept)
    for term in set(terms) - set(kept):
        assert povcard.regress(frame, "y", [*kept, term]).test(term).p_value >= 0.09


def test_roc_of_categories_and_of_a_score():
    by_rate = povcard.roc(DATA, "floor", "poor")
    ordered = povcard.roc(DATA, "floor", "poor", order=list(by_rate.table["cutoff"]), risky="lower")
    assert by_rate.table["cutoff"][0] == "earth"
    assert ordered.auc == by_rate.auc > 0.5
    perfect = povcard.roc(DATA, "y", "poor", risky="lower")
    assert perfect.auc == 1
    best = perfect.table.filter(pl.col("correct") > 1 - 1e-12)["cutoff"].item()
    assert best == DATA.filter(poor=1)["y"].max()
    assert "under 0.5" in povcard.roc(DATA, "y", "poor").summary()


def test_areas_are_a_table_and_notes_are_text():
    frame = pl.DataFrame({"a": [1, 2, 3, 4, None], "b": [1, 3, 2, 4, 5], "y": [0, 1, 0, 1, 1]})
    with pytest.warns(UserWarning, match="Left out: 1 row") as caught:
        curve = povcard.roc(frame, "a", "y", compare="b")
    assert curve.areas.select("variable", "auc").rows() == [("a", 0.75), ("b", 1)]
    assert list(curve.notes) == curve.to_dict()["notes"] == [str(caught[0].message)]
    assert caught[0].filename == __file__
    assert "<table" in curve._repr_html_()


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(UserWarning, match="constant") as caught:
        povcard.regress(DATA, "y", "0 * x")
    assert caught[0].filename == __file__


def test_a_bootstrap_reports_its_progress_and_can_be_cancelled():
    reports = []
    povcard.regress(DATA, "y", "x", "quantile", draws=3, progress=reports.append)
    assert (reports[-1].done, reports[-1].total) == (3, 3)
    with pytest.raises(povcard.Cancelled):
        povcard.regress(DATA, "y", "x", "quantile", progress=lambda _: False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"regressors": ["sise"]}, "Did you mean 'size'"),
        ({"outcome": "size", "model": "logit"}, "neither 0 nor 1"),
        ({"outcome": "poor", "model": "logit", "where": "poor = 1"}, "Both outcomes"),
        ({"regressors": ["typo"]}, "1 row.*not numbers: 'n/k'"),
        ({"regressors": ["ib9.floor"]}, "no single value '9'"),
        ({"weight": "x"}, "negative"),
        ({"frequency": "w"}, "not whole"),
        ({"where": "size > 99"}, "no rows"),
        ({"where": "size"}, "neither true nor false"),
        ({"where": "size = 1 a"}, "refused"),
        ({"model": "tobit"}, "must be one of"),
        ({"tau": 0.3}, "goes with"),
        ({"stepwise": "both", "pe": 0.2}, "under `pr`"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    frame = DATA.with_columns(typo=pl.Series(["n/k", *"1" * 399]))
    with pytest.raises(InputError, match=message):
        povcard.regress(frame, **{"outcome": "y", "regressors": ["x"], **arguments})
