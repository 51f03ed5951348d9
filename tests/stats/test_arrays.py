"""Hand arithmetic and seeded properties of the functions on arrays."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit, ndtr

from povcard import InputError
from povcard.stats import roc
from povcard.stats.design import Design, mean, proportion
from povcard.stats.fits import fit_binary, fit_ols
from povcard.stats.monotone import isotonic_fit, pooled_runs
from povcard.stats.quantile import fit_quantile
from povcard.stats.resampling import bootstrap_blocks, cluster_folds, cluster_split

X = np.array([[1.0, 0], [1, 0], [1, 1], [1, 1]])


def survey(seed, rows=3000):
    random = np.random.default_rng(seed)
    cluster = (random.random(rows) ** 2 * 200).astype(int)
    values = random.normal(size=200)[cluster] + random.normal(size=rows)
    return values, Design.of(random.lognormal(size=rows), cluster % 10, cluster)


def test_weighted_logit():
    fit = fit_binary(X, np.array([0, 1, 0, 1]), np.array([3.0, 1, 1, 3]))
    assert fit.converged
    assert fit.coef == pytest.approx([-np.log(3), np.log(9)], abs=1e-12)


def test_weighted_area():
    risk, poor = np.array([0.9, 0.8, 0.3, 0.1]), np.array([True, False, True, False])
    assert roc.area(risk, poor, np.array([1.0, 3, 3, 1])) == 0.4375


def test_isotonic_regression():
    fit = isotonic_fit(np.array([1.0, 4, 2, 5]), np.array([1.0, 1, 3, 1]))
    assert fit.tolist() == [1, 2.5, 2.5, 5]


def test_equal_neighbours_are_not_pooled():
    assert pooled_runs(np.array([1.0, 1, 3, 1, 2]), np.ones(5)).tolist() == [0, 1, 2, 2, 3]


def test_weighted_median():
    fit = fit_quantile(np.ones((3, 1)), np.array([1.0, 2, 10]), np.array([1.0, 1, 5]), 0.5)
    assert fit.coef.tolist() == [10]


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_separation_is_found_and_a_ridge_ends_it(link):
    y = np.array([0, 1, 0, 0])
    fit = fit_binary(X, y, np.ones(4), link)
    assert (fit.converged, fit.perfect.tolist()) == (False, [False, False, True, True])
    penalised = fit_binary(X, y, np.ones(4), link, ridge=0.1)
    assert penalised.converged
    assert -5 < penalised.coef[1] < 0


def test_lone_stratum():
    design = Design.of([1, 1, 1], ["A", "A", "B"], [1, 2, 3])
    found = mean(np.array([0.0, 1, 1]), design)
    assert (found.value, found.se) == pytest.approx((2 / 3, np.sqrt(10) / 9))
    assert design.lone_strata == ("B",)


@pytest.mark.parametrize(("link", "chance"), [("logit", expit), ("probit", ndtr)])
def test_fractional_outcomes_give_back_their_model_from_a_bad_start(link, chance):
    x = np.column_stack([np.ones(50), np.linspace(-2, 2, 50)])
    fit = fit_binary(x, chance(x @ [0.3, -1.2]), np.ones(50), link, start=np.array([5.0, 6]))
    assert fit.coef == pytest.approx([0.3, -1.2])


def test_an_outlier_is_not_separation():
    x = np.column_stack([np.ones(7), [0, 0, 1, 1, 1, 0, 1e5]])
    fit = fit_binary(x, np.array([0, 1, 0, 1, 1, 0, 1]), np.ones(7))
    assert fit.converged
    assert fit.coef == pytest.approx([-np.log(2), np.log(4)])


def test_redundant_columns_get_zero():
    x = np.column_stack([X, 1 - X[:, 1], np.zeros(4)])
    assert fit_ols(x, np.array([1.0, 3, 6, 8]), np.ones(4)).coef == pytest.approx([2, 5, 0, 0])


@pytest.mark.parametrize("seed", range(40))
def test_quantile_fit_is_an_optimal_vertex_whatever_the_order_of_rows(seed):
    random = np.random.default_rng(seed)
    rows, slopes, tau = random.integers(8, 90), seed % 6, random.choice([0.02, 0.25, 0.5, 0.9])
    x = np.column_stack([np.ones(rows), random.integers(0, 2 + seed % 2 * 999, (rows, slopes))])
    y = random.integers(0, 4, rows) * 1.0 if seed % 3 else random.standard_cauchy(rows)
    weight = np.ones(rows) if seed % 5 < 3 else random.lognormal(0, 2, rows)
    fit = fit_quantile(x, y, weight, tau)
    best = linprog(
        np.concatenate([np.zeros(slopes + 1), tau * weight, (1 - tau) * weight]),
        A_eq=np.hstack([x, np.eye(rows), -np.eye(rows)]),
        b_eq=y,
        bounds=[(None, None)] * (slopes + 1) + [(0, None)] * 2 * rows,
    )
    assert fit.loss == pytest.approx(best.fun, rel=1e-9, abs=1e-9)
    assert (np.abs(y - x @ fit.coef) < 1e-10).sum() >= fit.identified.sum()
    order = random.permutation(rows)
    shuffled = fit_quantile(x[order], y[order], 1000 * weight[order], tau)
    assert shuffled.coef == pytest.approx(fit.coef, abs=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_area_is_the_weighted_share_of_pairs_in_order(seed):
    values, design = survey(seed, 300)
    risk, poor, weight = values.round(), design.cluster % 3 == 0, design.weight
    wins = (np.sign(risk[poor, None] - risk[~poor]) + 1) / 2
    expected = weight[poor] @ wins @ weight[~poor] / weight[poor].sum() / weight[~poor].sum()
    assert roc.area(risk, poor, weight) == pytest.approx(expected)
    assert roc.curve(risk, poor, weight).area == pytest.approx(expected)
    assert roc.area_estimate(risk, poor, design).value == pytest.approx(expected)


def test_coverage_interpolates_ties_and_never_reaches_the_unscored():
    risk, poor = np.array([3, 2, 2, -np.inf]), np.array([True, True, False, True])
    found = [roc.coverage_at(risk, poor, np.ones(4), share) for share in (0, 0.25, 0.5, 1)]
    assert found == pytest.approx([0, 1 / 3, 0.5, 2 / 3])


def test_figures_that_cannot_be_known_are_nan():
    design, flags = Design.of(np.ones(4), None, [1, 1, 2, 2]), np.array([True, False])
    assert np.isnan(proportion(flags[:0], design.take(np.zeros(4, bool))).value)
    assert np.isnan(mean(flags, design.take(np.arange(2))).se)
    assert np.isnan(roc.area_estimate(np.arange(4.0), np.ones(4, bool), design).value)


def test_a_share_of_zero_has_the_exact_binomial_interval():
    found = proportion(np.zeros(20, bool), Design.of(np.ones(20)))
    assert (found.low, found.high) == pytest.approx((0, 1 - 0.025 ** (1 / 20)))


@pytest.mark.parametrize("fpc", [None, 0.5])
def test_bootstrap_agrees_with_linearisation(fpc):
    values, plain = survey(0)
    labels = plain.cluster_stratum[plain.cluster], plain.cluster
    design = Design.of(plain.weight, *labels, fpc and np.full(len(values), fpc))
    totals = np.bincount(design.cluster, design.weight * values)
    draws = np.vstack([*bootstrap_blocks(design, 4000, 0)]) @ totals
    assert draws.var() == pytest.approx(design.covariance(design.weight * values), rel=0.07)


@pytest.mark.parametrize("strata", ["AAAB", "AABC", "ABCD"])
def test_lone_strata_vary_in_the_bootstrap(strata):
    draws = np.vstack([*bootstrap_blocks(Design.of(np.ones(4), list(strata)), 2000, 0)])
    assert draws.mean(axis=0) == pytest.approx(1, abs=0.08)
    assert draws.std(axis=0).min() > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_folds_and_splits_keep_clusters_whole_and_balanced(seed):
    _, whole = survey(seed)
    design = whole.take(whole.cluster % 4 > 0)
    folds, tested = cluster_folds(design, 5, seed), cluster_split(design, 0.3, seed)
    for parts in (folds, tested):
        assert len(set(zip(design.cluster, parts, strict=True))) == len(set(design.cluster))
    assert np.bincount(folds) / len(folds) == pytest.approx(0.2, abs=0.03)
    assert len(set(zip(design.cluster_stratum[design.cluster], folds, strict=True))) == 50
    assert len(set(design.cluster[tested])) == round(0.3 * len(set(design.cluster)))


def test_too_few_clusters_and_a_wrong_correction_are_refused():
    with pytest.raises(InputError, match="2 clusters, too few for 5 folds"):
        cluster_folds(Design.of(np.ones(4), None, [1, 1, 2, 2]), 5, 0)
    with pytest.raises(InputError, match="1 cluster, too few for a split"):
        cluster_split(Design.of(np.ones(2), None, [1, 1]), 0.3, 0)
    with pytest.raises(InputError, match="'B'"):
        Design.of(np.ones(4), list("AABB"), None, [9, 9, 9, 8])
