"""A grid of designs and models against R's survey, pROC and quantreg: see reference/grid.R."""

from pathlib import Path

import polars as pl
import pytest

import povcard
from povcard.stats.design import Design, mean, proportion

pytestmark = pytest.mark.filterwarnings("ignore:Strata with one cluster")

FOLDER = Path(__file__).parent / "reference"
DATA = pl.read_csv(FOLDER / "data.csv")
VALUES = pl.read_csv(FOLDER / "values.csv")
DESIGNS = {
    "none": {},
    "weights": {"weight": "w"},
    "strata": {"weight": "w", "strata": "pooled"},
    "clusters": {"weight": "w", "cluster": "village"},
    "lone": {"weight": "w", "strata": "stratum", "cluster": "psu"},
    "fpc": {"weight": "w", "strata": "pooled", "cluster": "village", "fpc": "population"},
}
WHERE = {"all": None, "inside": "inside = 1"}


def cases(*models):
    rows = VALUES.filter(pl.col("model").is_in(models)).select("design", "rows", "model", "what")
    assert rows.height  # An empty grid would be skipped in silence.
    return pytest.mark.parametrize(rows.columns, rows.unique(maintain_order=True).rows())


def expected(design, rows, model, what):
    found = VALUES.filter(design=design, rows=rows, model=model, what=what)
    return pytest.approx(dict(found.select("term", "value").rows()), rel=1e-7, abs=1e-8)


def design_of(name):
    return Design.of(**{key: DATA[column].to_numpy() for key, column in DESIGNS[name].items()})


@cases("ols", "logit", "probit")
def test_regression(design, rows, model, what):
    outcome, options = "y" if model == "ols" else "poor", DESIGNS[design]
    fit = povcard.regress(
        DATA, outcome, ["x", "size", "floor"], model, where=WHERE[rows], **options
    )
    assert getattr(fit, what) == expected(design, rows, model, what)


@cases("quantile")
def test_quantile(design, rows, model, what):
    options = {"tau": float(what), "where": WHERE[rows], **DESIGNS[design]}
    fit = povcard.regress(DATA, "y", ["x", "size", "floor"], model, **options)
    assert fit.coef == expected(design, rows, model, what)


@cases("roc")
def test_roc(design, rows, model, what):
    found = povcard.roc(DATA, what, "poor", compare="x", where=WHERE[rows], **DESIGNS[design])
    figures = {"auc": found.auc, "se": found.se, "paired": found.rivals[0].test.statistic}
    assert figures == expected(design, rows, model, what)


@cases("mean")
def test_mean(design, rows, model, what):
    used = (DATA["inside"] >= (rows == "inside") * 1).to_numpy()
    found = mean(DATA[what].to_numpy()[used], design_of(design).take(used))
    assert {"value": found.value, "se": found.se} == expected(design, rows, model, what)


@cases("proportion")
def test_korn_graubard_interval(design, rows, model, what):
    found = proportion(DATA[what].to_numpy(), design_of(design))
    assert {"low": found.low, "high": found.high} == expected(design, rows, model, what)
