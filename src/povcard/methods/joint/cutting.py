"""Each question's best cuts and their gain, given the rest of a card, from one Gram matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from povcard.methods.joint.columns import MIN_SHARE, Block, Moments, spans_of, whitener
from povcard.methods.steps.draft import MAX_ANSWERS
from povcard.stats.arrays import Bools, Floats, Ints

REDUNDANT = 1e-3  # the share of a column's variance that the rest of the card must leave


@dataclass(frozen=True, eq=False)
class Cuts:
    """A question as the steps that it uses, and the sign of each: 0 for either."""

    columns: Ints
    signs: Ints


Choice = Mapping[int, Cuts]  # a card, by the index of each question's block


@dataclass(frozen=True, eq=False)
class Offers:
    """What each block would add to a card."""

    gains: Floats
    _cuts: dict[int, Cuts]
    _lanes: "_Lanes"
    _lane_gains: Floats
    _picked: Bools

    def cuts(self, block: int) -> Cuts:
        if block in self._cuts:
            return self._cuts[block]
        lane = int(np.where(self._lanes.block == block, self._lane_gains, -1).argmax())
        picked = self._picked[lane] | self._lanes.blank[lane]
        return Cuts(self._lanes.columns[lane, picked], self._lanes.signs[lane, picked])


@dataclass(frozen=True, eq=False)
class _Lanes:
    """A row for each way that a question may run, rising or falling, padded to one length."""

    block: Ints
    most: Ints  # picks
    columns: Ints
    signs: Ints
    below: Floats  # the share under each cut; NaN for a blank, which is near no cut
    allowed: Bools
    blank: Bools


class OrderedBlocks:
    """The blocks with unordered answers put in order, so that every cut is a step column."""

    def __init__(
        self, blocks: Sequence[Block], moments: Moments, effects: Floats, penalty: float
    ) -> None:
        self.blocks, self.penalty = blocks, penalty
        self.spans = spans_of([block.width for block in blocks])
        self.gram, self.cross = moments.gram.copy(), moments.cross.copy()
        self._sums: dict[int, Floats] = {}
        shares = [block.shares for block in blocks]
        for at, block in enumerate(blocks):
            if block.unordered:
                order = np.argsort(effects[self.spans[at]][: block.slots], kind="stable")
                self._put_in_order(at, order)
                shares[at] = block.shares[order]
        self._lanes = _lanes(blocks, self.spans, shares)
        self._settled = {
            at: _all_cuts(block, self.spans[at])
            for at, block in enumerate(blocks)
            if block.width < 2 or is_whole(block)
        }
        self._whole = [at for at in self._settled if blocks[at].width > 1]
        self._pairs = np.array([at for at in self._settled if blocks[at].width == 1], int)
        self._pair_columns = np.array([self.spans[at].start for at in self._pairs], int)
        self._pair_signs = np.array([self._settled[at].signs[0] for at in self._pairs], int)

    def tables(self, block: int, cuts: Cuts) -> Bools:
        """The chosen steps by the candidate's codes."""
        local, table = cuts.columns - self.spans[block].start, self.blocks[block].table
        steps: Bools = self._sums[block][local] @ table > 0 if block in self._sums else table[local]
        return steps

    def value(self, card: Choice) -> float:
        """The sum of squares that a card explains, less the penalty on its cuts."""
        used = columns_of(card)
        explained = whitener(self.gram[used][:, used]) @ self.cross[used]
        return float(explained @ explained) - self.penalty * (len(used) - len(card))

    def offers(self, card: Choice) -> Offers:
        used = columns_of(card)
        rows = self.gram[used]
        root = whitener(rows[:, used])
        shared = root @ rows
        left = self.cross - (root @ self.cross[used]) @ shared
        whole = self.gram.diagonal()
        variance = np.maximum(whole - np.einsum("ij,ij->j", shared, shared), REDUNDANT * whole)
        left[variance <= REDUNDANT * whole] = 0  # what the card says already is not asked again
        gains = np.zeros(len(self.blocks))
        lane_gains, picked = self._greedy_cuts(shared, left, variance)
        np.maximum.at(gains, self._lanes.block, lane_gains)
        lean = left[self._pair_columns]
        gains[self._pairs] = (lean * self._pair_signs >= 0) * lean**2 / variance[self._pair_columns]
        for at in self._whole:
            gains[at] = 0 if at in card else self._whole_gain(at, shared, left)
        gains[list(card)] = 0
        return Offers(gains, self._settled, self._lanes, lane_gains, picked)

    def _put_in_order(self, at: int, order: Ints) -> None:
        """Turn a block's dummies into steps. Its first column is then every slot, and unused."""
        span, slots = self.spans[at], len(order)
        sums = np.eye(span.stop - span.start)
        sums[:slots, :slots] = np.argsort(order) >= np.arange(slots)[:, None]
        self.gram[span] = sums @ self.gram[span]
        self.gram[:, span] = self.gram[:, span] @ sums.T
        self.cross[span] = sums @ self.cross[span]
        self._sums[at] = sums

    def _whole_gain(self, at: int, shared: Floats, left: Floats) -> float:
        cuts = self._settled[at]
        part = shared[:, cuts.columns]
        gram = self.gram[cuts.columns][:, cuts.columns] - part.T @ part
        gram += REDUNDANT * np.diag(self.gram.diagonal()[cuts.columns])
        return float(signed_solution(gram, left[cuts.columns], cuts.signs) @ left[cuts.columns])

    def _greedy_cuts(self, shared: Floats, left: Floats, variance: Floats) -> tuple[Floats, Bools]:
        """In every lane at once, add the best cut given those before: a pivoted Cholesky."""
        lanes = self._lanes
        each, rows = np.arange(len(lanes.block)), np.arange(len(lanes.block))[:, None]
        left, variance = left[lanes.columns], variance[lanes.columns]
        floor, allowed = REDUNDANT * variance, lanes.allowed.copy()
        gains, picked = np.zeros(len(each)), np.zeros_like(allowed)
        factors: list[Floats] = []
        for count in range(lanes.most.max(initial=0)):
            merit = left**2 / variance * (allowed & (left * lanes.signs >= 0))
            best = (np.where(lanes.blank, np.inf, merit) if count == 0 else merit).argmax(axis=1)
            gain = merit[each, best] - self.penalty * (count > 0)
            going = ((gain > 0) | lanes.blank[each, best] & (count == 0)) & (count < lanes.most)
            if not going.any():
                break
            gains += gain * going
            picked[each, best] |= going
            column = lanes.columns[each, best]
            factor = self.gram[column[:, None], lanes.columns]
            factor -= (shared[:, column].T @ shared)[rows, lanes.columns]
            for earlier in factors:
                factor -= earlier * earlier[each, best, None]
            scale = going / np.sqrt(variance[each, best])
            factor *= scale[:, None]
            factors.append(factor)
            left = left - factor * (left[each, best] * scale)[:, None]
            variance = np.maximum(variance - factor**2, floor)
            near = np.abs(lanes.below - lanes.below[each, best, None]) < MIN_SHARE
            allowed &= going[:, None] & ~near & ~picked
        return gains, picked


def columns_of(card: Choice) -> Ints:
    return np.concatenate([np.zeros(0, int), *(cuts.columns for cuts in card.values())])


def signed_solution(gram: Floats, cross: Floats, signs: Ints) -> Floats:
    """Least squares, holding at zero, worst first, the coefficients that take a forbidden sign."""
    coef, free = np.zeros(len(cross)), np.arange(len(cross))
    while len(free):
        root = whitener(gram[free][:, free])
        solution = (root @ cross[free]) @ root
        standing = solution * signs[free] / np.sqrt(np.einsum("ij,ij->j", root, root))
        if standing.min() >= 0:
            coef[free] = solution
            break
        free = np.delete(free, standing.argmin())
    return coef


def is_whole(block: Block) -> bool:
    """Whether each level is an answer: the analyst's own, or those of a list known for free."""
    candidate = block.candidate
    return block.width > 1 and (candidate.fixed or (block.unordered and candidate.cost == 0))


def _all_cuts(block: Block, span: slice) -> Cuts:
    columns = np.arange(span.start + block.unordered, span.stop)
    return Cuts(columns, block.candidate.direction * (np.arange(len(columns)) < block.slots - 1))


def _ways(block: Block) -> tuple[int, ...]:
    if block.width < 2 or is_whole(block):
        return ()
    if block.unordered:
        return (1,)
    return (block.candidate.direction,) if block.candidate.direction else (1, -1)


def _lanes(blocks: Sequence[Block], spans: Sequence[slice], shares: Sequence[Floats]) -> _Lanes:
    ways = [(at, sign) for at, block in enumerate(blocks) for sign in _ways(block)]
    shape = len(ways), max((blocks[at].width for at, _ in ways), default=1)
    columns, signs, below = np.zeros(shape, int), np.zeros(shape, int), np.full(shape, np.nan)
    allowed, blank = np.zeros(shape, bool), np.zeros(shape, bool)
    for lane, (at, sign) in enumerate(ways):
        block, cuts, share = blocks[at], blocks[at].slots - 1, shares[at]
        steps = np.arange(spans[at].start + block.unordered, spans[at].stop)
        columns[lane, : len(steps)], signs[lane, :cuts] = steps, sign
        below[lane, :cuts] = under = np.cumsum(share)[:-1]
        allowed[lane, :cuts] = (np.minimum(under, share.sum() - under) >= MIN_SHARE) | (cuts == 1)
        blank[lane, cuts : len(steps)] = True
    most = [MAX_ANSWERS - 1 if blocks[at].candidate.cost else blocks[at].width for at, _ in ways]
    owners = np.array([at for at, _ in ways], int)
    return _Lanes(owners, np.array(most, int), columns, signs, below, allowed | blank, blank)
