"""A survey's weights, strata and clusters, and the sampling variance that they imply."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import nan, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from povcard.core.errors import InputError, examples
from povcard.stats.arrays import Bools, Floats, Ints

CONFIDENCE = 0.95
FIRST_LOOK = 200  # Most columns vary within a cluster in the first rows, which saves a full pass.


@dataclass(frozen=True, eq=False)
class Design:
    """The weights of some rows, and their place among all the clusters and strata of a survey."""

    weight: Floats
    cluster: Ints  # by row
    cluster_stratum: Ints  # by cluster
    fpc: Floats | None = None  # by stratum: the share of its clusters that were sampled
    stratum_names: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        weight: ArrayLike,
        strata: ArrayLike | None = None,
        cluster: ArrayLike | None = None,
        fpc: ArrayLike | None = None,
    ) -> "Design":
        """Make a design from labels by row.

        `fpc` is the number of clusters in a stratum's population, or the share of them sampled.
        """
        weights = np.asarray(weight, dtype=float)
        labels = np.zeros(len(weights), dtype=int) if strata is None else np.asarray(strata)
        names, stratum = np.unique(labels, return_inverse=True)
        if cluster is None:
            index, cluster_stratum = np.arange(len(weights)), stratum
        else:
            clusters, codes = np.unique(np.asarray(cluster), return_inverse=True)
            pairs, index = np.unique(stratum * len(clusters) + codes, return_inverse=True)
            cluster_stratum = pairs // max(len(clusters), 1)
        named = () if strata is None else tuple(str(name) for name in names.tolist())
        design = cls(weights, index, cluster_stratum, None, named)
        if fpc is None:
            return design
        return replace(design, fpc=_sampled_shares(np.asarray(fpc, dtype=float), design))

    def take(self, rows: Bools | Ints) -> "Design":
        """Return a subpopulation. Clusters left without rows stay, and count as zeros."""
        return replace(self, weight=self.weight[rows], cluster=self.cluster[rows])

    def with_weight(self, weight: Floats) -> "Design":
        return replace(self, weight=weight)

    def clusters_in(self, rows: Bools | Ints | slice = slice(None)) -> int:
        """Count the clusters that hold any of these rows."""
        return int(np.count_nonzero(np.bincount(self.cluster[rows])))

    def never_differs_in_a_cluster(self, codes: Ints) -> bool:
        """Tell whether the codes are constant within every cluster."""
        of_cluster = np.empty(self.clusters, codes.dtype)
        for rows in (slice(FIRST_LOOK), slice(None)):
            of_cluster[self.cluster[rows]] = codes[rows]
            if (of_cluster[self.cluster[rows]] != codes[rows]).any():
                return False
        return True

    @property
    def clusters(self) -> int:
        return len(self.cluster_stratum)

    @cached_property
    def stratum_sizes(self) -> Ints:
        """The number of clusters in each stratum."""
        return np.bincount(self.cluster_stratum)

    @cached_property
    def occupied_strata(self) -> Ints:
        """The strata that hold a row. As in Stata, only these count."""
        return np.flatnonzero(np.bincount(self.cluster_stratum[self.cluster]))

    @property
    def degrees_of_freedom(self) -> int:
        return int((self.stratum_sizes[self.occupied_strata] - 1).sum())

    @property
    def lone_strata(self) -> tuple[str, ...]:
        """The names of the strata with one cluster."""
        strata = self.occupied_strata
        return self.names_of(strata[self.stratum_sizes[strata] == 1])

    @property
    def has_variance(self) -> bool:
        """Whether the rows span two clusters, without which every variance is a false zero."""
        return bool((self.cluster != self.cluster[:1]).any())

    def names_of(self, strata: Ints) -> tuple[str, ...]:
        return tuple(self.stratum_names[h] if self.stratum_names else str(h + 1) for h in strata)

    def covariance(self, scores: Floats) -> Floats:
        """Return the variance of the total of weighted scores: k x k, or a scalar for one column.

        A stratum with one cluster is centred on the grand mean, with a factor of one.
        """
        columns = scores[None] if scores.ndim == 1 else scores.T
        sizes, stratum = self.stratum_sizes, self.cluster_stratum
        factor = sizes / np.maximum(sizes - 1, 1) * (1 if self.fpc is None else 1 - self.fpc)
        deviations = np.empty((len(columns), self.clusters))
        for deviation, column in zip(deviations, columns, strict=True):
            totals = np.bincount(self.cluster, column, self.clusters)
            means = np.bincount(stratum, totals) / np.maximum(sizes, 1)
            deviation[:] = totals - np.where(sizes > 1, means, totals.mean())[stratum]
        deviations *= np.sqrt(factor)[stratum]
        matrix: Floats = deviations @ deviations.T
        return matrix.reshape(()) if scores.ndim == 1 else matrix

    def standard_error(self, scores: Floats) -> float:
        """Return the error of the total of weighted scores, or NaN if they lie in one cluster."""
        return sqrt(self.covariance(scores)) if self.has_variance else nan


def _sampled_shares(fpc: Floats, design: Design) -> Floats:
    """Check the finite population correction, and return each stratum's sampling fraction."""
    stratum, sizes = design.cluster_stratum[design.cluster], design.stratum_sizes
    given = np.zeros(len(sizes))
    given[stratum] = fpc
    varies = np.bincount(stratum, fpc != given[stratum]) > 0
    wrong = np.flatnonzero(varies | (given < 0) | ((given > 1) & (given < sizes)))
    if len(wrong):
        raise InputError("stats.bad_fpc", count=len(wrong), strata=examples(design.names_of(wrong)))
    return np.where(given > 1, sizes / np.maximum(given, 1), given)


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error and 95% interval. Whatever cannot be known is NaN.

    Attributes:
        value: The point estimate.
        se: Its standard error.
        low: The lower end of the interval.
        high: The upper end of the interval.
    """

    value: float
    se: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, se: float, degrees_of_freedom: float) -> "Estimate":
        """Make an estimate with Student's interval, which is normal if the freedom is infinite."""
        margin = critical_value(degrees_of_freedom) * se
        return cls(value, se, value - margin, value + margin)


UNKNOWN = Estimate(nan, nan, nan, nan)


def critical_value(degrees_of_freedom: float) -> float:
    """Return Student's t for a two-sided 95% interval."""
    return float(stdtrit(max(degrees_of_freedom, 1), (1 + CONFIDENCE) / 2))


def mean(values: Floats | Bools | Ints, design: Design) -> Estimate:
    """Estimate the weighted mean, with a t interval. An empty domain gives NaN."""
    total = design.weight.sum()
    if total == 0:
        return UNKNOWN
    value = float((design.weight * values).sum() / total)
    se = design.standard_error(design.weight * (values - value) / total)
    return Estimate.around(value, se, design.degrees_of_freedom)


def proportion(flags: Floats | Bools | Ints, design: Design) -> Estimate:
    """Estimate the weighted share, with Korn and Graubard's interval. An empty domain gives NaN."""
    share = mean(flags, design)
    if share is UNKNOWN:
        return share
    value = min(max(share.value, 0.0), 1.0)
    size = _effective_size(value, share.se, design)
    hits, misses, tail = size * value, size * (1 - value), (1 - CONFIDENCE) / 2
    low = float(betaincinv(hits, misses + 1, tail)) if hits > 0 else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - tail)) if misses > 0 else 1.0
    return Estimate(value, share.se, low, high)


def _effective_size(share: float, se: float, design: Design) -> float:
    """Return the size of a simple random sample that is as precise, but at most the rows."""
    weight, rows = design.weight, int(np.count_nonzero(design.weight))
    if se > 1e-12:
        size = share * (1 - share) / se**2
    else:  # no spread to go by, so only the unevenness of the weights counts
        size = float(weight.sum() ** 2 / (weight @ weight))
    few_clusters = critical_value(rows - 1) / critical_value(design.degrees_of_freedom)
    return min(size * few_clusters**2, rows)
