"""Every cut-off that a card allows, and the rules that choose among them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.methods.steps.step_scale import OPEN_END, StepScale
from povcard.methods.steps.totals import Totals
from povcard.scoring.ranking import has_one_ranking, has_own_thresholds, standing
from povcard.stats.arrays import Bools, Floats, Ints, sums_by
from povcard.survey.card_settings import CutoffRule

_TIE = 1e-9
_MARGIN = 20  # A cut-off past all households stays within this part of their range of scores.


@dataclass(frozen=True, eq=False)
class Cutoffs:
    """Every possible cut-off, in order, with the share of the population that it admits.

    Row 0 admits nobody. Each later row admits one more score, poorest first. Shares are of
    everyone, including the unscored.
    """

    scores: Ints  # rows by groups: the highest eligible count of steps
    share: Floats
    poor_reached: Floats
    poverty_rate: float
    scale: StepScale
    margin: int  # how far past the richest household a cut-off may lie, in steps

    @property
    def coverage(self) -> Floats:
        return self.poor_reached / self.poverty_rate

    @property
    def exclusion(self) -> Floats:
        return 1 - (self.share - self.poor_reached) / (1 - self.poverty_rate)

    def cutoffs_at(self, row: int) -> tuple[float, ...]:
        """Return a row's cut-off for each group, as a round number that a card can hold."""
        cutoffs = []
        for column in self.scores.T:
            last = int(column[row])
            at = np.searchsorted(column, last, side="right")
            following = int(column[at]) if at < len(column) else last + self.margin
            cutoffs.append(self.scale.cutoff_between(last, following))
        return tuple(cutoffs)

    def nearest_row(self, share: float) -> int:
        """Return the row whose share eligible is nearest to this one."""
        return _first_best(-np.abs(self.share - share))

    def first_admitting(self, totals: Totals) -> Ints:
        """Return the first row that admits each household, or one past the last if none does."""
        row = np.full(len(totals.score), len(self.share))
        for index, column in enumerate(self.scores.T):
            rows = totals.group_index == index
            row[rows] = np.searchsorted(column, totals.score[rows])
        return row

    def entry_share(self, totals: Totals) -> Floats:
        """Return, for each household, the least target share whose nearest cut-off admits it."""
        middles = np.concatenate([[0], (self.share[:-1] + self.share[1:]) / 2, [np.inf]])
        shares: Floats = middles[self.first_admitting(totals)]
        return shares


@dataclass(frozen=True)
class Neighbour:
    """A cut-off next to the target, and the share that it makes eligible."""

    cutoffs: tuple[float, ...]
    share: float


@dataclass(frozen=True)
class CutoffChoice:
    """The cut-off chosen for each group, and the share of the survey that is then eligible."""

    rule: Note
    cutoffs: tuple[float, ...]  # in money, on a card that predicts welfare
    share: float
    target: float | None = None
    neighbours: tuple[Neighbour, ...] = ()  # the cut-offs on either side of the target


def standings(card: Card, group_index: Ints, scores: Floats) -> Floats:
    """Return the card's own scores in a form on which lower is poorer, as a quota ranks them."""
    households = pl.DataFrame({"group": group_index, "score": scores})
    return households.select(standing(card)).to_series().to_numpy()


def all_cutoffs(card: Card, totals: Totals, poor: Bools, weight: Floats) -> Cutoffs:
    """List every cut-off. Groups are ranked together, so one threshold serves all."""
    scale, seen = StepScale.of(card), np.unique(totals.score[totals.scored])
    lowest, highest = seen[[0, -1]].tolist() if len(seen) else (0, 0)
    margin = (highest - lowest) // _MARGIN + 1
    poorest = [scale.span(each)[0] for each in card.group_cards]
    nobody = [lowest - margin if each == -OPEN_END else each - 1 for each in poorest]
    if has_one_ranking(card) and not has_own_thresholds(card):
        scores = np.tile(np.append(min(nobody), seen)[:, None], len(nobody))
    else:
        scores = _groups_in_turn(card, totals, nobody, scale)
    rate = float(np.average(poor, weights=weight))
    empty = Cutoffs(scores, np.zeros(len(scores)), np.zeros(0), rate, scale, margin)
    row, share = empty.first_admitting(totals), weight / weight.sum()
    everyone, reached = (
        np.cumsum(sums_by(row, each, len(scores) + 1)[:-1]) for each in (share, share * poor)
    )
    return replace(empty, share=everyone, poor_reached=reached)


def _groups_in_turn(card: Card, totals: Totals, nobody: list[int], scale: StepScale) -> Ints:
    """Start from the cut-offs that admit nobody, and admit one group's next score in each row."""
    if not (card.lines or card.predicts):
        raise InputError("methods.groups_need_lookups")
    groups, scores, risks = [], [], []
    for index, each in enumerate(card.group_cards):
        seen = np.unique(totals.score[totals.group_index == index])
        groups.append(np.full(len(seen), index))
        scores.append(seen)
        if card.lines:
            risks.append(np.minimum.accumulate(scale.likelihoods(each.lookup[0], seen)))
        else:
            risks.append(-standings(card, groups[-1], np.array(list(map(scale.score_of, seen)))))
    group, score = np.concatenate(groups), np.concatenate(scores)
    order = np.lexsort((group, score, -np.concatenate(risks)))
    rows = np.tile(nobody, (len(score) + 1, 1))
    rows[np.arange(1, len(rows)), group[order]] = score[order]
    return np.maximum.accumulate(rows)


def choose_cutoff(options: Cutoffs, rule: CutoffRule) -> CutoffChoice:
    """Choose the cut-off that the rule asks for."""
    row, reason = _by_rule(options, rule)
    if row is not None:
        return CutoffChoice(reason, options.cutoffs_at(row), float(options.share[row]))
    target = rule.target or options.poverty_rate
    row = options.nearest_row(target)
    above = int(np.searchsorted(options.share, target + _TIE))
    sides = tuple(
        Neighbour(options.cutoffs_at(each), float(options.share[each]))
        for each in (above - 1, above)
        if each < len(options.share)
    )
    return CutoffChoice(reason, options.cutoffs_at(row), float(options.share[row]), target, sides)


def _by_rule(options: Cutoffs, rule: CutoffRule) -> tuple[int | None, Note]:
    """Return the row that a rule picks, or None if it aims at a share, and the rule's note."""
    missed = options.poverty_rate - options.poor_reached
    leaked = options.share - options.poor_reached
    if rule.rule == "accuracy":
        return _first_best(-missed - leaked), Note("methods.rule_accuracy")
    if rule.rule == "youden":
        return _first_best(options.coverage + options.exclusion), Note("methods.rule_youden")
    if rule.cost_ratio:
        reason = Note("methods.rule_cost_ratio", ratio=rule.cost_ratio)
        return _first_best(-rule.cost_ratio * missed - leaked), reason
    if rule.exclusion:
        row = int(np.flatnonzero(options.exclusion >= rule.exclusion - _TIE)[-1])
        return row, Note("methods.rule_exclusion", share=rule.exclusion)
    if rule.coverage:
        reached = float(options.coverage[-1])
        if reached < rule.coverage - _TIE:
            raise InputError("methods.coverage_unreachable", wanted=rule.coverage, reached=reached)
        row = int(np.argmax(options.coverage >= rule.coverage - _TIE))
        return row, Note("methods.rule_coverage", share=rule.coverage)
    return None, Note("methods.rule_target" if rule.target else "methods.rule_poverty_rate")


def _first_best(merit: Floats) -> int:
    """Return the position of the first value that ties with the greatest."""
    return int(np.argmax(merit >= merit.max() - _TIE))
