"""The trade-off table (Baulch's): what each cut-off gains in coverage and loses in exclusion."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from povcard.card.card import Card
from povcard.card.group_keys import cutoffs_of
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.evaluation.accuracy import share_among
from povcard.evaluation.validation import Validation
from povcard.methods.steps.cutoffs import Cutoffs, all_cutoffs
from povcard.methods.steps.step_scale import StepScale
from povcard.methods.steps.totals import Totals, full_totals
from povcard.scoring.ranking import has_one_ranking
from povcard.stats.arrays import Floats, Ints
from povcard.stats.design import Estimate
from povcard.stats.disclosure import is_too_small
from povcard.survey.survey import Survey

MAX_ROWS = 120


@dataclass(frozen=True)
class TradeoffRow:
    """The accuracy at one cut-off."""

    cutoffs: tuple[float, ...]  # one for each group; in money, on a card that predicts welfare
    likelihood: float | None  # the lowest among the eligible
    share_in_survey: float  # that the delivered card makes eligible in the whole survey
    share_eligible: float  # this and the next three are of the test households
    coverage: Estimate
    exclusion: float
    correct: float
    chosen: bool  # whether this is the card's own cut-off
    target: float | None  # the `share` for which `povcard.cutoff` gives this row, if any does


@dataclass(frozen=True)
class _OwnCutoffs:
    """The card's own cut-offs, the share that they admit, and the row whose place they take."""

    cutoffs: tuple[float, ...]
    share: float
    row: int


def tradeoff_table(card: Card, totals: Totals, validation: Validation) -> list[TradeoffRow]:
    """Return a row for each cut-off, or for evenly spaced ones if there are too many.

    Each fold's points have their own scale, so each fold uses its own cut-off for the same share.
    Stop rules belong to the card's own cut-off, so all other rows are for the full interview.
    """
    if not (card.lines or has_one_ranking(card)):
        return []
    options = _cutoffs(card, totals, validation.survey)
    entry_shares = (
        fold_entry_shares(validation) if validation.held_out else options.entry_share(totals)
    )
    own = _own_cutoffs(card, options, totals, validation.survey)
    design, poor = validation.design, validation.test.poor
    weight, rows = design.weight / design.weight.sum(), []
    for row in track(_spaced_rows(options, own.row).tolist(), Note("evaluation.trying_cutoffs")):
        is_own = row == own.row
        eligible = validation.predictions.eligible if is_own else entry_shares < options.share[row]
        cutoffs = own.cutoffs if is_own else options.cutoffs_at(row)
        target = _target_for(options, row) if cutoffs == options.cutoffs_at(row) else None
        # A cut-off that admits a handful of households would show how many of those are poor.
        discloses = eligible.any() and is_too_small(eligible) and len(poor) > MAX_ROWS
        if is_own or (target and not discloses):
            rows.append(
                TradeoffRow(
                    cutoffs,
                    _lowest_likelihood(card, cutoffs, options.scale),
                    own.share if is_own else float(options.share[row]),
                    float(weight @ eligible),
                    share_among(eligible, poor, design),
                    1 - float(weight[eligible & ~poor].sum()) / (float(weight @ ~poor) or np.nan),
                    float(weight @ (eligible == poor)),
                    is_own,
                    target,
                )
            )
    return rows


def _own_cutoffs(card: Card, options: Cutoffs, totals: Totals, survey: Survey) -> _OwnCutoffs:
    """Place the card's cut-offs. If its groups' are not those of any row, the nearest gives way."""
    cutoffs = cutoffs_of(card)
    last = np.array([options.scale.last_eligible(each) for each in cutoffs])
    admitted = totals.scored & (totals.score <= last[totals.group_index])
    row = max(int((options.scores <= last).all(axis=1).sum()) - 1, 0)
    if np.array_equal(admitted, options.first_admitting(totals) <= row):
        return _OwnCutoffs(cutoffs, float(options.share[row]), row)
    share = float(np.average(admitted, weights=survey.design_for().weight))
    return _OwnCutoffs(cutoffs, share, options.nearest_row(share))


def _target_for(options: Cutoffs, row: int) -> float | None:
    """Return the share, in as few digits as will do, for which this row's cut-off is chosen."""
    for digits in range(3, 11):
        step = 10.0**-digits
        target = round(min(max(float(options.share[row]), step), 1 - step), digits)
        if options.nearest_row(target) == row:
            return target
    return None


def _cutoffs(card: Card, totals: Totals, survey: Survey) -> Cutoffs:
    return all_cutoffs(card, totals, survey.poor, survey.design_for().weight)


def fold_entry_shares(validation: Validation) -> Floats:
    """Return the least share targeted at which each test household is eligible in its fold."""
    shares = []
    for at, (card, fold) in enumerate(zip(validation.cards, validation.folds, strict=True)):
        totals = validation.built[at].totals if validation.built else full_totals(card, fold.train)
        shares.append(_cutoffs(card, totals, fold.train).entry_share(full_totals(card, fold.test)))
    return np.concatenate(shares)


def _spaced_rows(options: Cutoffs, own_row: int) -> Ints:
    """Return about MAX_ROWS rows at most, among them the card's own."""
    rows = np.arange(1, len(options.share))
    if len(rows) > MAX_ROWS:
        spaced = np.searchsorted(options.share, np.linspace(0, options.share[-1], MAX_ROWS)[1:])
        if options.scale.is_points:
            spaced = np.append(spaced, [own_row - 1, own_row + 1])
        elif (options.scores == options.scores[:, :1]).all():
            spaced = _rows_at_round_cutoffs(options, spaced)
        rows = spaced.clip(1, len(rows))
    return np.unique(np.append(rows, own_row))


def _rows_at_round_cutoffs(options: Cutoffs, spaced: Ints) -> Ints:
    """Return the row of the roundest cut-off between each of these rows and the next."""
    scale, scores = options.scale, options.scores[:, 0]
    gaps = pairwise(np.unique(scores[spaced]).tolist())
    last = [scale.last_eligible(scale.cutoff_between(*gap)) for gap in gaps]
    return np.searchsorted(scores, np.array(last, int), side="right") - 1


def _lowest_likelihood(card: Card, cutoffs: tuple[float, ...], scale: StepScale) -> float | None:
    likelihoods = [
        float(scale.likelihoods(group_card.lookup[0], np.array(last)))
        for group_card, last in zip(
            card.group_cards, map(scale.last_eligible, cutoffs), strict=True
        )
        if group_card.lookup and last >= scale.span(group_card)[0]
    ]
    return min(likelihoods, default=None)
