"""Code indicators as 0/1 columns, and compute the weighted moments that every fit works from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import expit

from povcard.methods.steps.draft import Candidate
from povcard.stats.arrays import Bools, Floats, Ints, sums_by

MIN_SHARE = 0.01  # of an answer that the method makes
CHOICE_COLUMNS = 2_000  # shared among the long lists of unordered answers
SHORT_LIST = 64
CHUNK = 2_048  # households whose 32-bit products are summed before they move to 64 bits
JITTER = 1e-6  # of the total weight: above the rounding of those sums, below any real variance
MIN_CURVATURE = 1e-3


@dataclass(frozen=True, eq=False)
class ColumnBlock:
    """One candidate's columns: a step at each slot but the first, or a dummy for each slot.

    A slot is a level, or several levels too rare to stand apart. A printed blank has the last
    column.
    """

    candidate: Candidate
    slot_of: Ints  # by code; a printed blank's is `slots`
    shares: Floats  # by slot, without the blank

    @property
    def slots(self) -> int:
        return len(self.shares)

    @property
    def unordered(self) -> bool:
        return not self.candidate.ordered and self.slots > 2

    @cached_property
    def table(self) -> Bools:
        """The value of each column for each code: columns by codes."""
        slot, each = self.slot_of, np.arange(self.slots)[:, None]
        rows = slot == each if self.unordered else (slot >= each[1:]) & (slot < self.slots)
        return np.vstack([rows, slot == self.slots]) if self.candidate.has_blank else rows

    @property
    def width(self) -> int:
        return self.slots - (not self.unordered) + self.candidate.has_blank


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted sums of products about the means, for a regression of a response on columns."""

    gram: Floats
    cross: Floats  # of each column with the response
    means: Floats
    response_mean: float

    def intercept(self, coef: Floats) -> float:
        return self.response_mean - float(self.means @ coef)


class BinaryMatrix:
    """A 0/1 matrix of columns by households. A last row of ones yields the means."""

    def __init__(self, tables: Sequence[Bools], codes: Sequence[Ints]) -> None:
        self.spans = slices_of([len(table) for table in tables])
        self._matrix = np.ones((self.spans[-1].stop + 1, len(codes[0])), bool)
        for table, code, span in zip(tables, codes, self.spans, strict=True):
            table.take(code, axis=1, out=self._matrix[span], mode="clip")

    @classmethod
    def of(cls, blocks: Sequence[ColumnBlock]) -> "BinaryMatrix":
        return cls([each.table for each in blocks], [each.candidate.codes for each in blocks])

    def moments(self, weight: Floats, response: Floats) -> Moments:
        """Compute the moments for a weighted regression of the response on the columns."""
        root = np.sqrt(weight).astype(np.float32)
        rooted_response = (response * root).astype(np.float32)
        size = len(self._matrix)
        gram, cross = np.zeros((size, size)), np.zeros(size)
        for rows, chunk in self._chunks():
            chunk *= root[rows]
            gram += chunk @ chunk.T
            cross += chunk @ rooted_response[rows]
        total, sums = gram[-1, -1], gram[-1, :-1]
        means = sums / total
        centred = gram[:-1, :-1] - np.outer(means, sums)
        centred[np.diag_indices(size - 1)] += JITTER * total
        return Moments(centred, cross[:-1] - means * cross[-1], means, float(cross[-1] / total))

    def newton_moments(self, label: Floats, weight: Floats, index: Floats) -> Moments:
        """Compute the moments for one Newton step of a logit of `label`, starting at `index`."""
        chance = expit(index)
        curvature = chance * (1 - chance) + MIN_CURVATURE
        return self.moments(weight * curvature, index + (label - chance) / curvature)

    def predict(self, coef: Floats, intercept: float) -> Floats:
        """Return each household's linear predictor."""
        narrow = np.append(coef, intercept).astype(np.float32)
        return np.concatenate([narrow @ chunk for _, chunk in self._chunks()], dtype=float)

    def _chunks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self._matrix.shape[1], CHUNK):
            rows = slice(start, start + CHUNK)
            yield rows, self._matrix[:, rows].view(np.uint8).astype(np.float32)


def make_blocks(candidates: Sequence[Candidate], weight: Floats) -> list[ColumnBlock]:
    """Make each candidate's block of columns."""
    long_lists = sum(not each.ordered and each.levels > SHORT_LIST for each in candidates)
    max_slots = max(SHORT_LIST, CHOICE_COLUMNS // max(long_lists, 1))
    share = weight / weight.sum()
    return [_make_block(candidate, share, max_slots) for candidate in candidates]


def slices_of(widths: Sequence[int]) -> list[slice]:
    """Return consecutive slices of these widths."""
    ends = np.cumsum(widths).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]


def inv_cholesky(gram: Floats) -> Floats:
    """Return the inverse of the Cholesky factor: the W for which W'W is the inverse of `gram`."""
    if not len(gram):
        return gram
    factor, failed = dpotrf(gram, lower=1)
    if failed:
        raise np.linalg.LinAlgError("a Gram matrix is not positive definite")
    inverse: Floats = dtrtri(factor, lower=1)[0]
    return inverse


def _make_block(candidate: Candidate, share: Floats, max_slots: int) -> ColumnBlock:
    # Rounded, so that the scale of the weights cannot tip a comparison.
    shares = sums_by(candidate.codes, share, candidate.width)[: candidate.levels].round(12)
    if not candidate.ordered:
        slot_of = _pool_rarest(shares, max_slots)
    elif candidate.fixed or candidate.levels == 2:
        slot_of = np.arange(candidate.levels)
    else:
        slot_of = _merge_thin_levels(shares)
    by_slot = sums_by(slot_of, shares)
    return ColumnBlock(candidate, np.append(slot_of, len(by_slot))[: candidate.width], by_slot)


def _pool_rarest(shares: Floats, max_slots: int) -> Ints:
    """Give the commonest levels a slot each, and put all the others in the last slot."""
    if len(shares) <= max_slots:
        return np.arange(len(shares))
    return np.argsort(np.argsort(-shares, kind="stable")).clip(max=max_slots - 1)


def _merge_thin_levels(shares: Floats) -> Ints:
    """Merge ordered levels at the cuts that are too near an end, or the previous cut, to use."""
    starts, last, total = np.zeros(len(shares), int), 0.0, shares.sum()
    for level, below in enumerate(np.cumsum(shares)[:-1].tolist(), 1):
        if min(below, total - below) >= MIN_SHARE and below - last >= MIN_SHARE / 2:
            starts[level], last = 1, below
    return np.cumsum(starts)
