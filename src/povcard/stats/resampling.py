"""Bootstrap draws, folds and splits that keep clusters whole."""

from collections.abc import Iterator

import numpy as np

from povcard.core.errors import InputError
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design

BLOCK_CELLS = 2_000_000


def bootstrap_blocks(design: Design, draws: int, seed: int) -> Iterator[Floats]:
    """Yield Rao and Wu's bootstrap multipliers, as draws by clusters, about 16 MB at a time.

    Each draw takes n - 1 of a stratum's n clusters. Its weights are `design.weight *
    draw[design.cluster]`.
    """
    stratum = _pool_lone_strata(design)
    sizes = np.bincount(stratum)
    by_stratum = np.argsort(stratum, kind="stable")
    picks = np.maximum(sizes - 1, np.minimum(sizes, 1))
    first, choices = np.repeat(sizes.cumsum() - sizes, picks), np.repeat(sizes, picks)
    spread = 1.0 if design.fpc is None else np.sqrt(1 - design.fpc)[design.cluster_stratum]
    scale = spread * sizes[stratum] / picks[stratum]
    random = np.random.default_rng(seed)
    step = max(1, BLOCK_CELLS // design.clusters)
    for start in range(0, draws, step):
        block = np.empty((min(step, draws - start), design.clusters))
        for draw in block:
            picked = by_stratum[first + (random.random(len(first)) * choices).astype(np.intp)]
            draw[:] = np.bincount(picked, minlength=design.clusters) * scale + (1 - spread)
        yield block


def _pool_lone_strata(design: Design) -> Ints:
    """Merge the strata that have one cluster. If there is only one, it joins the smallest other."""
    sizes, stratum = design.stratum_sizes, design.cluster_stratum
    lone, others = np.flatnonzero(sizes == 1), np.flatnonzero(sizes > 1)
    if len(lone) == 0:
        return stratum
    home = others[sizes[others].argmin()] if len(lone) == 1 and len(others) else lone[0]
    return np.where(sizes[stratum] == 1, home, stratum)


def cluster_folds(design: Design, folds: int, seed: int) -> Ints:
    """Return each row's fold. Within a stratum, larger clusters go to emptier folds."""
    clusters, rows = _shuffled_clusters(design, seed)
    if len(clusters) < folds:
        raise InputError("stats.too_few_for_folds", count=len(clusters), folds=folds)
    dealt = np.arange(len(clusters)) % folds
    if rows.min() < rows.max():
        load = np.zeros(folds, dtype=int)
        for start in range(0, len(clusters), folds):
            hand = start + np.argsort(-rows[start : start + folds], kind="stable")
            dealt[hand] = np.argsort(load, kind="stable")[: len(hand)]
            load[dealt[hand]] += rows[hand]
    fold = np.zeros(design.clusters, dtype=np.intp)
    fold[clusters] = dealt
    return fold[design.cluster]


def cluster_split(design: Design, test_share: float, seed: int) -> Bools:
    """Mark the rows for testing, which are about that share of each stratum's clusters."""
    clusters, _ = _shuffled_clusters(design, seed)
    if len(clusters) < 2:
        raise InputError("stats.too_few_for_split", count=len(clusters))
    tested = min(max(round(test_share * len(clusters)), 1), len(clusters) - 1)
    evenly_spaced = (2 * np.arange(tested) + 1) * len(clusters) // (2 * tested)
    return np.isin(design.cluster, clusters[evenly_spaced])


def _shuffled_clusters(design: Design, seed: int) -> tuple[Ints, Ints]:
    """Return the clusters that have rows, shuffled within each stratum, and their row counts."""
    rows = np.bincount(design.cluster, minlength=design.clusters)
    clusters = np.random.default_rng(seed).permutation(np.flatnonzero(rows))
    clusters = clusters[np.argsort(design.cluster_stratum[clusters], kind="stable")]
    return clusters, rows[clusters]
