"""Gaussian models with a linear structure on the inverse covariance, against closed forms."""

import numpy as np
import pytest

from povcard.stats.precision import RIDGE, fit_precision


def test_one_pattern_fits_two_variables_exactly():
    covariance = np.array([[4.0, 3.0], [3.0, 9.0]])
    fits = fit_precision(covariance[None], np.ones((1, 2, 2)))
    r = 0.5 * (1 - RIDGE)
    assert fits.gains[0] == pytest.approx(-np.log(1 - r**2) / 2, abs=1e-5)
    assert fits.coefficients[0, 0] == pytest.approx(-r / (1 - r**2) / 6, abs=1e-3)


def test_a_chain_gains_the_mutual_information_of_its_links():
    links = np.zeros((2, 3, 3))
    links[0, [0, 1], [1, 0]] = links[1, [1, 2], [2, 1]] = 1
    covariance = np.array([[1, 0.6, -0.1], [0.6, 1, 0.3], [-0.1, 0.3, 1]])
    expected = -np.log(1 - (np.array([0.6, 0.3]) * (1 - RIDGE)) ** 2).sum() / 2
    assert fit_precision(covariance[None], links).gains[0] == pytest.approx(expected, abs=1e-5)


def test_independent_or_constant_variables_gain_nothing():
    stack = np.array([np.diag([1.0, 5.0, 2.0]), np.diag([0.0, 5.0, 0.0])])
    assert fit_precision(stack, np.ones((2, 3, 3))).gains == pytest.approx([0, 0], abs=1e-9)


def test_twin_patterns_on_a_large_scale_fit_as_one_does():
    covariance = 1e10 * np.array([[4.0, 3.0], [3.0, 9.0]])
    gain = fit_precision(covariance[None], np.ones((2, 2, 2))).gains[0]
    assert gain == pytest.approx(-np.log(1 - (0.5 * (1 - RIDGE)) ** 2) / 2, abs=1e-5)
