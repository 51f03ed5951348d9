"""Isotonic regression, which finds the closest sequence that never falls.

SciPy's `isotonic_regression` also pools equal neighbours. That merges answers that are in order and
moves rounded likelihoods, so it would change some cards.
"""

import numpy as np

from povcard.stats.arrays import Floats, Ints


def pooled_runs(values: Floats, weight: Floats) -> Ints:
    """Pool adjacent violators, and return each value's run. Weights must be positive."""
    runs: list[tuple[float, float, int]] = []
    for mean, total in zip(values.tolist(), weight.tolist(), strict=True):
        length = 1
        while runs and runs[-1][0] > mean:
            earlier, its_total, its_length = runs.pop()
            mean = (mean * total + earlier * its_total) / (total + its_total)
            total, length = total + its_total, length + its_length
        runs.append((mean, total, length))
    return np.repeat(np.arange(len(runs)), [length for *_, length in runs])


def isotonic_fit(values: Floats, weight: Floats) -> Floats:
    """Return the closest non-decreasing sequence, by weighted least squares."""
    run = pooled_runs(values, weight)
    return (np.bincount(run, values * weight) / np.bincount(run, weight))[run]
