"""Gaussian models whose inverse covariance is a free diagonal plus multiples of given matrices.

This is Anderson's linear structure on the precision matrix. Its likelihood is concave, so
Newton's method, damped as for any self-concordant function, finds the maximum from independence.
"""

from dataclasses import dataclass

import numpy as np

from povcard.stats.arrays import Floats

_MAX_STEPS = 200
_TOLERANCE = 1e-3  # of the Newton decrement, whose square is about the likelihood still to gain
# Correlations shrink by this share, so that rounding or twin variables leave them invertible.
RIDGE = 0.02


@dataclass(frozen=True, eq=False)
class PrecisionFits:
    """The fits of a stack of covariance matrices, one for each."""

    gains: Floats  # log-likelihood per observation, above that of independent variables
    coefficients: Floats  # fits by patterns


def fit_precision(covariances: Floats, patterns: Floats) -> PrecisionFits:
    """Fit each of a stack of covariance matrices. The patterns' diagonals are not used.

    A variable with no variance adds nothing to the gain.
    """
    size = covariances.shape[-1]
    eye = np.eye(size)
    sd = np.sqrt(_diagonals(covariances))
    scales = sd[:, :, None] * sd[:, None, :]
    observed = covariances / np.where(scales > 0, scales, 1) * (1 - eye) * (1 - RIDGE) + eye
    bases = patterns * (1 - eye) * scales[:, None]
    norms = np.maximum(np.linalg.norm(bases, axis=(2, 3)), 1e-12)
    bases /= norms[..., None, None]
    diagonal, coefficients = np.ones_like(sd), np.zeros(bases.shape[:2])
    for _ in range(_MAX_STEPS):
        precision = diagonal[:, :, None] * eye + np.einsum("fp,fpij->fij", coefficients, bases)
        step, decrement = _newton_step(np.linalg.inv(precision), observed, bases)
        if decrement.max() < _TOLERANCE:
            break
        step /= 1 + decrement[:, None]
        diagonal += step[:, :size]
        coefficients += step[:, size:]
    gains = (np.linalg.slogdet(precision)[1] - (precision * observed).sum(axis=(1, 2)) + size) / 2
    return PrecisionFits(gains, coefficients / norms)


def _newton_step(fitted: Floats, observed: Floats, bases: Floats) -> tuple[Floats, Floats]:
    error = fitted - observed
    gradient = np.hstack([_diagonals(error), np.einsum("fpij,fij->fp", bases, error)])
    products = fitted[:, None] @ bases @ fitted[:, None]
    mixed = _diagonals(products)
    hessian = np.block(
        [
            [fitted**2, mixed.transpose(0, 2, 1)],
            [mixed, np.einsum("fpij,fqij->fpq", products, bases)],
        ]
    )
    # Patterns may repeat one another, or be empty.
    hessian += 1e-9 * np.eye(hessian.shape[-1])
    step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return step, np.sqrt(np.maximum((step * gradient).sum(axis=1), 0))


def _diagonals(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=-2, axis2=-1)
