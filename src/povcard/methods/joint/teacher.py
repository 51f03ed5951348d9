"""A smoothed model of poverty on all the indicators, which the card then learns to imitate.

It has no limit on questions or answers, and its predictions carry far less noise than the outcome,
so a wide search against them does not chase chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from povcard.methods.joint.columns import (
    MIN_CURVATURE,
    BinaryMatrix,
    ColumnBlock,
    Moments,
    inv_cholesky,
)
from povcard.methods.joint.newton import SoftLogit
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.fits import fit_binary

SOFTNESS = 0.55  # of the label, in standard deviations of the log welfare that is left unexplained
MIN_UNEXPLAINED = 0.1  # of log welfare's own standard deviation
TEMPERING = 0.3  # the power of the survey weights
TAILS = 0.01  # the share at each end of log welfare that the starting fit pulls in
ROUNDS = 3  # of empirical Bayes, in each fit
POOLING = 2.0  # the degrees of freedom that pull an indicator's variance to that of its kind
FINAL_SHRINKAGE = 1.5  # The last fit shrinks more, as a clustered sample is worth fewer rows.
FIRST_VARIANCE, MIN_VARIANCE = 0.1, 1e-3  # of effects, over the response's variance
MIN_DISPERSION = 0.01


@dataclass(frozen=True, eq=False)
class Teacher:
    """A logit on all the columns, shrunk by empirical Bayes."""

    coef: Floats  # by column
    index: Floats  # by household: the log odds of not being poor
    moments: Moments
    dispersion: float  # the noise in a sum of squares, for each degree of freedom


@dataclass(frozen=True, eq=False)
class _Prior:
    """A normal prior on each column's effect, with its family's variance times its own spread.

    A family is an indicator's columns, or its trend, which is one more column that sums its steps.
    """

    trends: Floats  # columns by trends
    family: Ints
    spread: Floats
    kind: Ints  # by family


def temper_weights(weight: Floats) -> Floats:
    """Flatten the weights, since very uneven ones add more noise than they remove bias."""
    power: Floats = weight**TEMPERING
    return power / float(power.mean())


def welfare_response(sample: Sample) -> Floats:
    """Return winsorised log welfare, or else not being poor, standardised."""
    values = 1.0 - sample.poor if sample.log_ratio is None else _winsorise(sample.log_ratio)
    standard: Floats = (values - values.mean()) / (values.std() or 1.0)
    return standard


def fit_teacher(sample: Sample, blocks: Sequence[ColumnBlock], columns: BinaryMatrix) -> Teacher:
    """Start from least squares, then take Newton steps of a logit of the soft label."""
    weight, prior = temper_weights(sample.weight), _make_prior(blocks, columns.spans)
    moments = columns.moments(weight, welfare_response(sample))
    start = np.full(len(prior.kind), FIRST_VARIANCE)
    coef, variance = _fit_empirical_bayes(moments, prior, start, 0.5 * float(np.mean(weight**2)))
    linear = columns.predict(coef, moments.intercept(coef))
    label = _soft_label(sample, linear, weight)
    link = fit_binary(np.column_stack([np.ones(len(label)), linear]), label, weight, ridge=1.0)
    slope = float(link.coef[1])
    model = SoftLogit(label, weight, slope * coef, link.index)
    variance = variance * max(slope**2, 1.0)
    for _ in range(2 if sample.log_ratio is None else 1):
        dispersion = _dispersion(label, weight, model.index)
        moments = columns.newton_moments(label, weight, model.index)
        coef, variance = _fit_empirical_bayes(moments, prior, variance, dispersion)
        model = model.step_toward(coef, columns, moments)
    return Teacher(model.coef, model.index, moments, dispersion)


def _winsorise(values: Floats) -> Floats:
    low, high = np.quantile(values, [TAILS, 1 - TAILS])
    return values.clip(low, high) if low < high else values


def _soft_label(sample: Sample, linear: Floats, weight: Floats) -> Floats:
    """Blur not being poor by the residual noise, so that income and spending behave alike."""
    if sample.log_ratio is None:
        return 1.0 - sample.poor
    left = np.average((welfare_response(sample) - linear) ** 2, weights=weight) ** 0.5
    spread = float(_winsorise(sample.log_ratio).std()) or 1.0
    label: Floats = expit(sample.log_ratio / (SOFTNESS * spread * max(left, MIN_UNEXPLAINED)))
    return label


def _dispersion(label: Floats, weight: Floats, index: Floats) -> float:
    """Estimate the quasi-likelihood dispersion of the label about the fit."""
    chance = expit(index)
    expected = weight @ (chance * (1 - chance) + MIN_CURVATURE)
    return max(float(np.sum((weight * (label - chance)) ** 2) / expected), MIN_DISPERSION)


def _make_prior(blocks: Sequence[ColumnBlock], spans: Sequence[slice]) -> _Prior:
    widths = np.array([block.width for block in blocks])
    unordered = np.array([block.unordered for block in blocks])
    graded = [at for at, block in enumerate(blocks) if block.slots > 3 and not block.unordered]
    trends = np.zeros((widths.sum(), len(graded)))
    for trend, at in enumerate(graded):
        steps = np.diff(_normal_scores(blocks[at].shares))
        trends[spans[at], trend][: len(steps)] = steps
    sizes = np.append(widths, np.ones(len(graded), int))
    spread = np.append(np.where(unordered, 0.5, 1 / np.maximum(widths, 1)), np.ones(len(graded)))
    kind = np.append(np.where(unordered, 0, np.where(widths > 1, 1, 2)), np.full(len(graded), 3))
    return _Prior(trends, np.repeat(np.arange(len(sizes)), sizes), np.repeat(spread, sizes), kind)


def _normal_scores(shares: Floats) -> Floats:
    """Return the standard normal quantile at the middle of each slot."""
    middles = (np.cumsum(shares) - shares / 2) / shares.sum()
    scores: Floats = ndtri(middles.clip(1e-4, 1 - 1e-4))
    return scores


def _fit_empirical_bayes(
    moments: Moments, prior: _Prior, variance: Floats, dispersion: float
) -> tuple[Floats, Floats]:
    """Return the posterior mean, and the families' variances by MacKay's evidence updates."""
    trends, along = prior.trends, moments.gram @ prior.trends
    gram = np.block([[moments.gram, along], [along.T, trends.T @ along]])
    cross = np.append(moments.cross, moments.cross @ trends)
    for shrinkage in [1.0] * ROUNDS + [FINAL_SHRINKAGE]:
        ridge = shrinkage * dispersion / (variance[prior.family] * prior.spread)
        root = inv_cholesky(gram + np.diag(ridge))
        coef = (root @ cross) @ root
        determined = 1 - ridge * np.einsum("ij,ij->j", root, root)
        variance = _next_variances(variance, prior, coef**2 / prior.spread, determined)
    return coef[: len(trends)] + trends @ coef[len(trends) :], variance


def _next_variances(variance: Floats, prior: _Prior, squares: Floats, determined: Floats) -> Floats:
    """Update each family's variance, pulling it toward the usual variance of its kind."""
    total = sums_by(prior.family, squares, len(variance))
    freedom = sums_by(prior.family, determined.clip(0), len(variance))
    usual = sums_by(prior.kind, total / variance) / (sums_by(prior.kind, freedom / variance) + 1e-9)
    pooled: Floats = total + POOLING * usual.clip(MIN_VARIANCE)[prior.kind]
    return pooled / (freedom + POOLING)
