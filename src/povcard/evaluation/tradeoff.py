"""The trade-off table (Baulch's): what each cut-off gains in coverage and loses in exclusion."""

from dataclasses import dataclass

import numpy as np

from povcard.card.card import Card
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.evaluation.accuracy import share_among
from povcard.evaluation.validation import Validation
from povcard.methods.steps.cutoffs import Cutoffs, all_cutoffs, choose_cutoff
from povcard.methods.steps.lookup import look_up
from povcard.methods.steps.totals import Totals, full_totals
from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Estimate
from povcard.stats.disclosure import is_too_small
from povcard.survey.card_settings import CutoffRule
from povcard.survey.survey import Survey

MAX_ROWS = 120


@dataclass(frozen=True)
class TradeoffRow:
    """The accuracy at one cut-off."""

    cutoffs: tuple[int, ...]  # one for each group
    likelihood: float | None  # the lowest among the eligible
    share_in_survey: float  # that the delivered card makes eligible in the whole survey
    share_eligible: float  # this and the next three are of the test households
    coverage: Estimate
    exclusion: float
    correct: float
    chosen: bool  # whether this is the card's own cut-off
    target: float | None  # the `share` for which `povcard.cutoff` gives this row, if any does


def tradeoff_table(card: Card, totals: Totals, validation: Validation) -> list[TradeoffRow]:
    """Return a row for each cut-off, or for evenly spaced ones if there are too many.

    Each fold's points have their own scale, so each fold uses its own cut-off for the same share.
    Stop rules belong to the card's own cut-off, so all other rows are for the full interview.
    """
    options = _cutoffs(card, totals, validation.survey)
    entry_shares = _entry_shares(validation) if validation.held_out else options.entry_share(totals)
    own_cutoffs = np.array([group_card.cutoff for group_card in card.group_cards])
    own_row = int((options.scores <= own_cutoffs).all(axis=1).sum()) - 1
    design, poor = validation.design, validation.test.poor
    weight, rows = design.weight / design.weight.sum(), []
    for row in track(_spaced_rows(options, own_row).tolist(), Note("evaluation.trying_cutoffs")):
        is_own = row == own_row
        eligible = validation.predictions.eligible if is_own else entry_shares < options.share[row]
        cutoffs = own_cutoffs if is_own else options.scores[row]
        target = _target_for(options, row) if (cutoffs == options.scores[row]).all() else None
        # A cut-off that admits a handful of households would show how many of those are poor.
        discloses = eligible.any() and is_too_small(eligible) and len(poor) > MAX_ROWS
        if is_own or (target and not discloses):
            rows.append(
                TradeoffRow(
                    tuple(cutoffs.tolist()),
                    _lowest_likelihood(card, cutoffs),
                    float(options.share[row]),
                    float(weight @ eligible),
                    share_among(eligible, poor, design),
                    1 - float(weight[eligible & ~poor].sum()) / (float(weight @ ~poor) or np.nan),
                    float(weight @ (eligible == poor)),
                    is_own,
                    target,
                )
            )
    return rows


def _target_for(options: Cutoffs, row: int) -> float | None:
    """Return the share, in as few digits as will do, for which this row's cut-off is chosen."""
    wanted = tuple(options.scores[row].tolist())
    for digits in range(3, 11):
        step = 10.0**-digits
        target = round(min(max(float(options.share[row]), step), 1 - step), digits)
        if choose_cutoff(options, CutoffRule(target=target)).cutoffs == wanted:
            return target
    return None


def _cutoffs(card: Card, totals: Totals, survey: Survey) -> Cutoffs:
    return all_cutoffs(card, totals, survey.poor, survey.design_for().weight)


def _entry_shares(validation: Validation) -> Floats:
    """Return the least share targeted at which each test household is eligible in its fold."""
    return np.concatenate(
        [
            _cutoffs(b.card, b.totals, fold.train).entry_share(full_totals(b.card, fold.test))
            for b, fold in zip(validation.built, validation.folds, strict=True)
        ]
    )


def _spaced_rows(options: Cutoffs, own_row: int) -> Ints:
    """Return about MAX_ROWS rows at most, among them the card's own and its neighbours."""
    rows = np.arange(1, len(options.share))
    if len(rows) > MAX_ROWS:
        spaced = np.searchsorted(options.share, np.linspace(0, options.share[-1], MAX_ROWS)[1:])
        rows = np.append(spaced, [own_row - 1, own_row + 1]).clip(1, len(rows))
    return np.unique(np.append(rows, max(own_row, 0)))


def _lowest_likelihood(card: Card, cutoffs: Ints) -> float | None:
    likelihoods = [
        float(look_up(group_card.lookup[0], cutoff))
        for group_card, cutoff in zip(card.group_cards, cutoffs, strict=True)
        if group_card.lookup and cutoff >= group_card.score_range[0]
    ]
    return min(likelihoods, default=None)
