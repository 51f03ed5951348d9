"""Indicators as columns of zeros and ones, and the weighted moments that every fit works from."""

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
class Block:
    """A candidate's columns: a step at each slot but the first, or a dummy for each slot.

    A slot is a level, or levels too rare to stand apart. A printed blank has the last column.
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
        """Columns by codes."""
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
    level: float  # the response's mean

    def intercept(self, coef: Floats) -> float:
        return self.level - float(self.means @ coef)


class Columns:
    """Columns by households. A last row of ones gives the means in the same product."""

    def __init__(self, tables: Sequence[Bools], codes: Sequence[Ints]) -> None:
        self.spans = spans_of([len(table) for table in tables])
        self._matrix = np.ones((self.spans[-1].stop + 1, len(codes[0])), bool)
        for table, code, span in zip(tables, codes, self.spans, strict=True):
            table.take(code, axis=1, out=self._matrix[span], mode="clip")

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "Columns":
        return cls([each.table for each in blocks], [each.candidate.codes for each in blocks])

    def moments(self, weight: Floats, response: Floats) -> Moments:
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

    def linearised(self, label: Floats, weight: Floats, index: Floats) -> Moments:
        """The regression that is one Newton step of a logit of `label`, from `index`."""
        chance = expit(index)
        curvature = chance * (1 - chance) + MIN_CURVATURE
        return self.moments(weight * curvature, index + (label - chance) / curvature)

    def index(self, coef: Floats, intercept: float) -> Floats:
        narrow = np.append(coef, intercept).astype(np.float32)
        return np.concatenate([narrow @ chunk for _, chunk in self._chunks()], dtype=float)

    def _chunks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self._matrix.shape[1], CHUNK):
            rows = slice(start, start + CHUNK)
            yield rows, self._matrix[:, rows].view(np.uint8).astype(np.float32)


def blocks_of(candidates: Sequence[Candidate], weight: Floats) -> list[Block]:
    long_lists = sum(not each.ordered and each.levels > SHORT_LIST for each in candidates)
    longest = max(SHORT_LIST, CHOICE_COLUMNS // max(long_lists, 1))
    share = weight / weight.sum()
    return [_block(candidate, share, longest) for candidate in candidates]


def spans_of(widths: Sequence[int]) -> list[slice]:
    ends = np.cumsum(widths).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]


def whitener(gram: Floats) -> Floats:
    """The inverse of the Cholesky factor: W, with W'W the inverse of `gram`."""
    if not len(gram):
        return gram
    factor, failed = dpotrf(gram, lower=1)
    if failed:
        raise np.linalg.LinAlgError("a Gram matrix is not positive definite")
    inverse: Floats = dtrtri(factor, lower=1)[0]
    return inverse


def _block(candidate: Candidate, share: Floats, longest: int) -> Block:
    # Rounded, so that the scale of the weights cannot tip a comparison.
    shares = sums_by(candidate.codes, share, candidate.width)[: candidate.levels].round(12)
    if not candidate.ordered:
        slot_of = _commonest_apart(shares, longest)
    elif candidate.fixed or candidate.levels == 2:
        slot_of = np.arange(candidate.levels)
    else:
        slot_of = _runs(shares)
    by_slot = sums_by(slot_of, shares)
    return Block(candidate, np.append(slot_of, len(by_slot))[: candidate.width], by_slot)


def _commonest_apart(shares: Floats, most: int) -> Ints:
    if len(shares) <= most:
        return np.arange(len(shares))
    return np.argsort(np.argsort(-shares, kind="stable")).clip(max=most - 1)


def _runs(shares: Floats) -> Ints:
    """Leave out the cuts that no card could use, and those a hair from the last one."""
    starts, last, total = np.zeros(len(shares), int), 0.0, shares.sum()
    for level, below in enumerate(np.cumsum(shares)[:-1].tolist(), 1):
        if min(below, total - below) >= MIN_SHARE and below - last >= MIN_SHARE / 2:
            starts[level], last = 1, below
    return np.cumsum(starts)
