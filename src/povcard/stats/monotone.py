"""Isotonic regression, which finds the closest sequence that never falls."""

import numpy as np

from povcard.stats.arrays import Floats, Ints

# SciPy also pools equal neighbours, which are in order. A slope this slight keeps them apart.
_TIE_SLOPE = 1e-13


def pooled_runs(values: Floats, weight: Floats) -> Ints:
    """Pool adjacent violators, and return each value's run. Weights must be positive."""
    from scipy.optimize import isotonic_regression  # scipy.optimize is slow to import

    sloped = values + _TIE_SLOPE * np.arange(len(values))
    lengths = np.diff(isotonic_regression(sloped, weights=weight).blocks)
    return np.repeat(np.arange(len(lengths)), lengths)


def isotonic_fit(values: Floats, weight: Floats) -> Floats:
    """Return the closest non-decreasing sequence, by weighted least squares."""
    run = pooled_runs(values, weight)
    return (np.bincount(run, values * weight) / np.bincount(run, weight))[run]
