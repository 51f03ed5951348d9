"""The closest sequence that never falls."""

import numpy as np

from povcard.stats.arrays import Floats, Ints


def pooled_runs(values: Floats, weight: Floats) -> Ints:
    """Pool adjacent violators: the run that each value joins. Weights must be positive."""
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
    """Weighted isotonic regression."""
    run = pooled_runs(values, weight)
    return (np.bincount(run, values * weight) / np.bincount(run, weight))[run]
