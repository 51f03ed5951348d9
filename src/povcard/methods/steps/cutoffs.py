"""Every cut-off that a card allows, and the rules that choose among them."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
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

    rule: str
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
        raise InputError("a card with groups needs look-ups: only likelihoods compare across them.")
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
    row, words = _by_rule(options, rule)
    if row is not None:
        return CutoffChoice(words, tuple(options.scores[row].tolist()), float(options.share[row]))
    target = rule.target or options.poverty_rate
    row = _first_best(-np.abs(options.share - target))
    above = int(np.searchsorted(options.share, target + _TIE))
    sides = [
        Neighbour(tuple(options.scores[each].tolist()), float(options.share[each]))
        for each in (above - 1, above)
        if each < len(options.share)
    ]
    chosen = tuple(options.scores[row].tolist())
    return CutoffChoice(words, chosen, float(options.share[row]), target, tuple(sides))


def _by_rule(options: Cutoffs, rule: CutoffRule) -> tuple[int | None, str]:
    """The row that a rule picks, or None where it aims at a share; and the rule in words."""
    missed, leaked = (
        options.poverty_rate - options.poor_reached,
        options.share - options.poor_reached,
    )
    if rule.rule == "accuracy":
        return _first_best(-missed - leaked), "the most are correctly classified"
    if rule.rule == "youden":
        return _first_best(options.coverage + options.exclusion), "Youden's index is greatest"
    if rule.cost_ratio:
        words = f"errors cost least, if missing the poor costs {rule.cost_ratio:g} times as much"
        return _first_best(-rule.cost_ratio * missed - leaked), words
    if rule.exclusion:
        row = int(np.flatnonzero(options.exclusion >= rule.exclusion - _TIE)[-1])
        return row, f"at least {rule.exclusion:.1%} of the non-poor are excluded"
    if rule.coverage:
        return _covering(
            options, rule.coverage
        ), f"at least {rule.coverage:.1%} of the poor are reached"
    aim = "the target" if rule.target else "the poverty rate"
    return None, f"the share eligible is nearest to {aim}"


def _covering(options: Cutoffs, coverage: float) -> int:
    if options.coverage[-1] < coverage - _TIE:
        raise InputError(
            f"no cut-off reaches {coverage:.1%} of the poor: only {options.coverage[-1]:.2%} of "
            "them can be scored. Ask for less, or say what blanks mean."
        )
    return int(np.argmax(options.coverage >= coverage - _TIE))


def _first_best(merit: Floats) -> int:
    return int(np.argmax(merit >= merit.max() - _TIE))
