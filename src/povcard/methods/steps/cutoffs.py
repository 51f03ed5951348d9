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
    """Row 0 targets nobody. Each later row admits one more score of one group, poorest first.

    The shares are of everyone, the unscored included.
    """

    scores: Ints  # rows by sheets: the highest eligible score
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
        """For each household, the first row at which it is eligible; past the last if never."""
        row = np.full(len(totals.score), len(self.share))
        for index, column in enumerate(self.scores.T):
            rows = totals.sheet == index
            row[rows] = np.searchsorted(column, totals.score[rows])
        return row

    def entry_share(self, totals: Totals) -> Floats:
        """The least share targeted whose nearest cut-off admits each household."""
        middles = np.concatenate([[0], (self.share[:-1] + self.share[1:]) / 2, [np.inf]])
        shares: Floats = middles[self.first_admitting(totals)]
        return shares


@dataclass(frozen=True)
class Neighbour:
    cutoffs: tuple[int, ...]
    share: float


@dataclass(frozen=True)
class CutoffChoice:
    """A cut-off for each sheet, with the share that they make eligible in the survey."""

    rule: Note
    cutoffs: tuple[int, ...]
    share: float
    target: float | None = None
    neighbours: tuple[Neighbour, ...] = ()  # the cut-offs on either side of the target


def all_cutoffs(card: Card, totals: Totals, poor: Bools, weight: Floats) -> Cutoffs:
    """Groups are ranked together by likelihood, so that one threshold serves them all."""
    sheet, score = _ranked_scores(card, totals)
    scores = np.tile([each.score_range[0] - 1 for each in card.sheets], (len(score) + 1, 1))
    scores[np.arange(1, len(scores)), sheet] = score
    rate = float(np.average(poor, weights=weight))
    empty = Cutoffs(np.maximum.accumulate(scores), np.zeros(len(scores)), np.zeros(0), rate)
    row, share = empty.first_admitting(totals), weight / weight.sum()
    everyone, reached = (
        np.cumsum(sums_by(row, each, len(scores) + 1)[:-1]) for each in (share, share * poor)
    )
    return Cutoffs(empty.scores, everyone, reached, rate)


def _ranked_scores(card: Card, totals: Totals) -> tuple[Ints, Ints]:
    if card.by and not card.lines:
        raise InputError("methods.groups_need_lookups")
    sheets, scores, likelihoods = [], [], []
    for index, each in enumerate(card.sheets):
        seen = np.unique(totals.score[totals.sheet == index])
        sheets.append(np.full(len(seen), index))
        scores.append(seen)
        chances = look_up(each.lookup[0], seen) if card.by else np.zeros(len(seen))
        likelihoods.append(np.minimum.accumulate(chances))
    sheet, score = np.concatenate(sheets), np.concatenate(scores)
    order = np.lexsort((sheet, score, -np.concatenate(likelihoods)))
    return sheet[order], score[order]


def choose_cutoff(options: Cutoffs, rule: CutoffRule) -> CutoffChoice:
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
    """The row that a rule picks, or None where it aims at a share; and the rule in reason."""
    missed, leaked = (
        options.poverty_rate - options.poor_reached,
        options.share - options.poor_reached,
    )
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
    return int(np.argmax(merit >= merit.max() - _TIE))
