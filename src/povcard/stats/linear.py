"""The linear algebra that the fits share."""

import numpy as np

from povcard.stats.arrays import Bools, Floats

# A column is redundant if the earlier ones leave less than this share of its sum of squares.
COLLINEAR = 1e-11
BLOCK_ROWS = 2048  # few enough to stay in the processor's cache


def weighted_gram(x: Floats, weight: Floats) -> Floats:
    """Return X'WX, in a form for which BLAS computes only one triangle."""
    gram, root = np.zeros((x.shape[1], x.shape[1])), np.sqrt(weight)[:, None]
    for start in range(0, len(x), BLOCK_ROWS):
        rooted = x[start : start + BLOCK_ROWS] * root[start : start + BLOCK_ROWS]
        gram += rooted.T @ rooted
    return gram


def independent_columns(gram: Floats) -> Bools:
    """Mark the columns that are not linear combinations of earlier ones."""
    factor = np.zeros_like(gram)
    for column in range(len(gram)):
        rest = gram[column:, column] - factor[column:, :column] @ factor[column, :column]
        if rest[0] > COLLINEAR * gram[column, column]:
            factor[column:, column] = rest / np.sqrt(rest[0])
    return factor.diagonal() > 0


def solve_symmetric(gram: Floats, right: Floats) -> Floats:
    """Solve the normal equations, whatever the columns' units; redundant columns get zero."""
    if len(gram) == 1 and gram[0, 0] > 0:
        return right / float(gram[0, 0])
    try:
        pivots = np.linalg.cholesky(gram).diagonal() ** 2
        full_rank = bool((pivots > COLLINEAR * gram.diagonal()).all())
    except np.linalg.LinAlgError:
        full_rank = False
    kept = np.arange(len(gram)) if full_rank else np.flatnonzero(independent_columns(gram))
    scale = 1 / np.sqrt(gram.diagonal()[kept])
    by_row = scale if right.ndim == 1 else scale[:, None]
    balanced = gram[np.ix_(kept, kept)] * np.outer(scale, scale)
    solution = np.zeros(right.shape)
    solution[kept] = by_row * np.linalg.solve(balanced, by_row * right[kept])
    return solution


def invert_symmetric(gram: Floats) -> Floats:
    """Return the inverse, with zeros for redundant columns."""
    return solve_symmetric(gram, np.eye(len(gram)))
