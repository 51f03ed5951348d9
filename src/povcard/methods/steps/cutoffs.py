"""Every cut-off that a card allows, and the rules that choose among them."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.methods.steps.lookup import look_up
from povcard.methods.steps.totals import Totals
from povcard.stats.arrays import Bools, Floats, Ints, sums_by
from povcard.survey.card_settings import CutoffRule

_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Cutoffs:
    """Every possible cut-off, in order, with the share of the population that it admits.

    Row 0 admits nobody. Each later row admits one more score of one group, poorest first. Shares
    are of everyone, including the unscored.
    """

    scores: Ints  # rows by groups: the highest eligible score
    share: Floats
    poor_reached: Floats
    poverty_rate: float

    @property
    def coverage(self) -> Floats:
        return self.poor_reached / self.poverty_rate

    @property
    def exclusion(self) -> Floats:
        return 1 - (self.share - self.poor_reached) / (1 - self.poverty_rate)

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

    cutoffs: tuple[int, ...]
    share: float


@dataclass(frozen=True)
class CutoffChoice:
    """The cut-off chosen for each group, and the share of the survey that is then eligible."""

    rule: Note
    cutoffs: tuple[int, ...]
    share: float
    target: float | None = None
    neighbours: tuple[Neighbour, ...] = ()  # the cut-offs on either side of the target


def all_cutoffs(card: Card, totals: Totals, poor: Bools, weight: Floats) -> Cutoffs:
    """List every cut-off. Groups are ranked together by likelihood, so one threshold serves all."""
    group_card, score = _ranked_scores(card, totals)
    scores = np.tile([each.score_range[0] - 1 for each in card.group_cards], (len(score) + 1, 1))
    scores[np.arange(1, len(scores)), group_card] = score
    rate = float(np.average(poor, weights=weight))
    empty = Cutoffs(np.maximum.accumulate(scores), np.zeros(len(scores)), np.zeros(0), rate)
    row, share = empty.first_admitting(totals), weight / weight.sum()
    everyone, reached = (
        np.cumsum(sums_by(row, each, len(scores) + 1)[:-1]) for each in (share, share * poor)
    )
    return Cutoffs(empty.scores, everyone, reached, rate)


def _ranked_scores(card: Card, totals: Totals) -> tuple[Ints, Ints]:
    """Return the group and the value of each observed score, from the poorest to the richest."""
    if card.by and not card.lines:
        raise InputError("methods.groups_need_lookups")
    group_cards, scores, likelihoods = [], [], []
    for index, each in enumerate(card.group_cards):
        seen = np.unique(totals.score[totals.group_index == index])
        group_cards.append(np.full(len(seen), index))
        scores.append(seen)
        chances = look_up(each.lookup[0], seen) if card.by else np.zeros(len(seen))
        likelihoods.append(np.minimum.accumulate(chances))
    group_card, score = np.concatenate(group_cards), np.concatenate(scores)
    order = np.lexsort((group_card, score, -np.concatenate(likelihoods)))
    return group_card[order], score[order]


def choose_cutoff(options: Cutoffs, rule: CutoffRule) -> CutoffChoice:
    """Choose the cut-off that the rule asks for."""
    row, reason = _by_rule(options, rule)
    if row is not None:
        return CutoffChoice(reason, tuple(options.scores[row].tolist()), float(options.share[row]))
    target = rule.target or options.poverty_rate
    row = _first_best(-np.abs(options.share - target))
    above = int(np.searchsorted(options.share, target + _TIE))
    sides = [
        Neighbour(tuple(options.scores[each].tolist()), float(options.share[each]))
        for each in (above - 1, above)
        if each < len(options.share)
    ]
    chosen = tuple(options.scores[row].tolist())
    return CutoffChoice(reason, chosen, float(options.share[row]), target, tuple(sides))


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
