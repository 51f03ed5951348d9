"""Find each question's best cuts and their gain, given the rest of a card, from one Gram matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from povcard.methods.joint.columns import (
    MIN_SHARE,
    ColumnBlock,
    Moments,
    inv_cholesky,
    slices_of,
)
from povcard.methods.steps.draft import MAX_ANSWERS
from povcard.stats.arrays import Bools, Floats, Ints

REDUNDANT = 1e-3  # the share of a column's variance that the rest of the card must leave


@dataclass(frozen=True, eq=False)
class Cuts:
    """The step columns that a question uses, and the sign that each must have (0 for either)."""

    columns: Ints
    signs: Ints


CardCuts = Mapping[int, Cuts]  # a card, by the index of each question's block


@dataclass(frozen=True, eq=False)
class Additions:
    """The gain from adding each block to a card, and the cuts that give that gain."""

    gains: Floats
    _cuts: dict[int, Cuts]
    _lanes: "_Lanes"
    _lane_gains: Floats
    _picked: Bools

    def cuts(self, block: int) -> Cuts:
        """Return the best cuts of one block."""
        if block in self._cuts:
            return self._cuts[block]
        lane = int(np.where(self._lanes.block == block, self._lane_gains, -1).argmax())
        picked = self._picked[lane] | self._lanes.blank[lane]
        return Cuts(self._lanes.columns[lane, picked], self._lanes.signs[lane, picked])


@dataclass(frozen=True, eq=False)
class _Lanes:
    """The searches for cuts that run side by side: one row for each block and direction.

    The rows are padded to one length, so that NumPy can advance them all at once.
    """

    block: Ints
    max_cuts: Ints
    columns: Ints
    signs: Ints
    below: Floats  # the share under each cut; NaN for a blank, which is near no cut
    allowed: Bools
    blank: Bools


class StepRegression:
    """A regression on all the blocks, with unordered answers sorted so that every cut is a step."""

    def __init__(
        self, blocks: Sequence[ColumnBlock], moments: Moments, effects: Floats, penalty: float
    ) -> None:
        self.blocks, self.penalty = blocks, penalty
        self.spans = slices_of([block.width for block in blocks])
        self.gram, self.cross = moments.gram.copy(), moments.cross.copy()
        self._sums: dict[int, Floats] = {}
        shares = [block.shares for block in blocks]
        for at, block in enumerate(blocks):
            if block.unordered:
                order = np.argsort(effects[self.spans[at]][: block.slots], kind="stable")
                self._put_in_order(at, order)
                shares[at] = block.shares[order]
        self._lanes = _make_lanes(blocks, self.spans, shares)
        self._fixed_cuts = {
            at: _all_cuts(block, self.spans[at])
            for at, block in enumerate(blocks)
            if block.width < 2 or _keeps_all_levels(block)
        }
        self._all_levels = [at for at in self._fixed_cuts if blocks[at].width > 1]
        self._binary = np.array([at for at in self._fixed_cuts if blocks[at].width == 1], int)
        self._binary_columns = np.array([self.spans[at].start for at in self._binary], int)
        self._binary_signs = np.array([self._fixed_cuts[at].signs[0] for at in self._binary], int)

    def tables(self, block: int, cuts: Cuts) -> Bools:
        """Return the value of each chosen step for each of the candidate's codes."""
        local, table = cuts.columns - self.spans[block].start, self.blocks[block].table
        steps: Bools = self._sums[block][local] @ table > 0 if block in self._sums else table[local]
        return steps

    def penalised_fit(self, card: CardCuts) -> float:
        """Return the sum of squares that a card explains, less the penalty on its cuts."""
        used = _used_columns(card)
        explained = inv_cholesky(self.gram[used][:, used]) @ self.cross[used]
        return float(explained @ explained) - self.penalty * (len(used) - len(card))

    def additions(self, card: CardCuts) -> Additions:
        """Find what each block that is not on the card would add to it."""
        used = _used_columns(card)
        rows = self.gram[used]
        root = inv_cholesky(rows[:, used])
        shared = root @ rows
        left = self.cross - (root @ self.cross[used]) @ shared
        total = self.gram.diagonal()
        variance = np.maximum(total - np.einsum("ij,ij->j", shared, shared), REDUNDANT * total)
        left[variance <= REDUNDANT * total] = 0  # The card already implies these columns.
        gains = np.zeros(len(self.blocks))
        lane_gains, picked = self._greedy_cuts(shared, left, variance)
        np.maximum.at(gains, self._lanes.block, lane_gains)
        partial = left[self._binary_columns]
        is_allowed = partial * self._binary_signs >= 0
        gains[self._binary] = is_allowed * partial**2 / variance[self._binary_columns]
        for at in self._all_levels:
            gains[at] = 0 if at in card else self._gain_with_all_levels(at, shared, left)
        gains[list(card)] = 0
        return Additions(gains, self._fixed_cuts, self._lanes, lane_gains, picked)

    def _put_in_order(self, at: int, order: Ints) -> None:
        """Turn a block's dummies into steps. Its first column is then constant, and unused."""
        span, slots = self.spans[at], len(order)
        sums = np.eye(span.stop - span.start)
        sums[:slots, :slots] = np.argsort(order) >= np.arange(slots)[:, None]
        self.gram[span] = sums @ self.gram[span]
        self.gram[:, span] = self.gram[:, span] @ sums.T
        self.cross[span] = sums @ self.cross[span]
        self._sums[at] = sums

    def _gain_with_all_levels(self, at: int, shared: Floats, left: Floats) -> float:
        """Return the gain from a block that keeps all its levels."""
        cuts = self._fixed_cuts[at]
        part = shared[:, cuts.columns]
        gram = self.gram[cuts.columns][:, cuts.columns] - part.T @ part
        gram += REDUNDANT * np.diag(self.gram.diagonal()[cuts.columns])
        return float(solve_with_signs(gram, left[cuts.columns], cuts.signs) @ left[cuts.columns])

    def _greedy_cuts(self, shared: Floats, left: Floats, variance: Floats) -> tuple[Floats, Bools]:
        """Add each lane's best cut given its earlier ones, by a pivoted Cholesky factorisation."""
        lanes = self._lanes
        # This is the search's inner loop, and flat indices are much faster than pairs.
        each = np.arange(len(lanes.block))
        starts, cells = each * lanes.columns.shape[1], each[:, None] * len(left) + lanes.columns
        left, variance = left[lanes.columns], variance[lanes.columns]
        floor, allowed = REDUNDANT * variance, lanes.allowed.copy()
        gains, picked = np.zeros(len(each)), np.zeros_like(allowed)
        factors: list[Floats] = []
        for count in range(lanes.max_cuts.max(initial=0)):
            merit = left**2 / variance * (allowed & (left * lanes.signs >= 0))
            best = (np.where(lanes.blank, np.inf, merit) if count == 0 else merit).argmax(axis=1)
            best += starts
            gain = merit.take(best) - self.penalty * (count > 0)
            active = (gain > 0) | lanes.blank.take(best) & (count == 0)
            active &= count < lanes.max_cuts
            if not active.any():
                break
            gains += gain * active
            picked.put(best[active], True)
            column = lanes.columns.take(best)
            factor = (self.gram[column] - shared[:, column].T @ shared).take(cells)
            for earlier in factors:
                factor -= earlier * earlier.take(best)[:, None]
            scale = active / np.sqrt(variance.take(best))
            factor *= scale[:, None]
            factors.append(factor)
            left = left - factor * (left.take(best) * scale)[:, None]
            variance = np.maximum(variance - factor**2, floor)
            near = np.abs(lanes.below - lanes.below.take(best)[:, None]) < MIN_SHARE
            allowed &= active[:, None] & ~near & ~picked
        return gains, picked


def _used_columns(card: CardCuts) -> Ints:
    return np.concatenate([np.zeros(0, int), *(cuts.columns for cuts in card.values())])


def solve_with_signs(gram: Floats, cross: Floats, signs: Ints) -> Floats:
    """Solve least squares, setting to zero, worst first, coefficients of a forbidden sign."""
    coef, free = np.zeros(len(cross)), np.arange(len(cross))
    while len(free):
        root = inv_cholesky(gram[free][:, free])
        solution = (root @ cross[free]) @ root
        z_scores = solution * signs[free] / np.sqrt(np.einsum("ij,ij->j", root, root))
        if z_scores.min() >= 0:
            coef[free] = solution
            break
        free = np.delete(free, z_scores.argmin())
    return coef


def _keeps_all_levels(block: ColumnBlock) -> bool:
    """Tell whether every level is an answer, as in a fixed question or a free list of places."""
    candidate = block.candidate
    return block.width > 1 and (candidate.fixed or (block.unordered and candidate.cost == 0))


def _all_cuts(block: ColumnBlock, span: slice) -> Cuts:
    columns = np.arange(span.start + block.unordered, span.stop)
    return Cuts(columns, block.candidate.direction * (np.arange(len(columns)) < block.slots - 1))


def _directions(block: ColumnBlock) -> tuple[int, ...]:
    """Return the directions in which to search for a block's cuts, if it needs a search."""
    if block.width < 2 or _keeps_all_levels(block):
        return ()
    if block.unordered:
        return (1,)
    return (block.candidate.direction,) if block.candidate.direction else (1, -1)


def _make_lanes(
    blocks: Sequence[ColumnBlock], spans: Sequence[slice], shares: Sequence[Floats]
) -> _Lanes:
    searches = [(at, sign) for at, block in enumerate(blocks) for sign in _directions(block)]
    shape = len(searches), max((blocks[at].width for at, _ in searches), default=1)
    columns, signs, below = np.zeros(shape, int), np.zeros(shape, int), np.full(shape, np.nan)
    allowed, blank = np.zeros(shape, bool), np.zeros(shape, bool)
    for lane, (at, sign) in enumerate(searches):
        block, cuts, share = blocks[at], blocks[at].slots - 1, shares[at]
        steps = np.arange(spans[at].start + block.unordered, spans[at].stop)
        columns[lane, : len(steps)], signs[lane, :cuts] = steps, sign
        below[lane, :cuts] = under = np.cumsum(share)[:-1]
        allowed[lane, :cuts] = (np.minimum(under, share.sum() - under) >= MIN_SHARE) | (cuts == 1)
        blank[lane, cuts : len(steps)] = True
    max_cuts = [
        MAX_ANSWERS - 1 if blocks[at].candidate.cost else blocks[at].width for at, _ in searches
    ]
    owners = np.array([at for at, _ in searches], int)
    return _Lanes(owners, np.array(max_cuts, int), columns, signs, below, allowed | blank, blank)
