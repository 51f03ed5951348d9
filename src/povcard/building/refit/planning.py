"""Decide what a refit aims at: the share eligible, the bands, and the households it can use."""

from collections import Counter

import numpy as np

from povcard.building.refit.bands import BandShares, band_shares
from povcard.building.refit.fitting import Plan
from povcard.building.refit.old_card import OldCard
from povcard.card.card import Card
from povcard.card.checksum import CHANGED
from povcard.card.group_keys import cutoffs_of, with_group_keys
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.evaluation.validation import predict
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.survey import WELFARE_FLOOR, Survey

MAX_UNSCORED = 0.5


def old_share(old: OldCard, survey: Survey) -> float | None:
    """Return the share that the old card makes eligible, if it is known and is not none or all."""
    if not old.is_whole or not cutoffs_of(old.standing):
        return None
    eligible = predict(old.standing, survey).eligible
    share = float(np.average(eligible, weights=survey.design_for().weight))
    return share if eligible.any() and not eligible.all() else None


def cutoff_settings(survey: Survey, share: float | None) -> CardSettings:
    """Return the study's settings, with a share in place of its rule if there is one."""
    settings = survey.study.card
    return settings if share is None else settings.with_rule(CutoffRule(target=share))


def plan_bands(
    given: Card, remaining: Card, old: OldCard, survey: Survey, follow_cutoff: bool
) -> tuple[list[BandShares] | None, list[Note]]:
    """Measure the share in each band, on the old card if the bands given are that card's."""
    if given.predicts or not given.has_bands:
        return None, []
    bands = [each.bands for each in given.group_cards]
    if old.is_whole and _limits(old.standing) == _limits(given):
        return band_shares(with_group_keys(old.standing, bands=bands), survey, follow_cutoff), []
    # Only a card that is marked as changed may have bands that no longer cover its totals.
    edited = with_group_keys(remaining.model_copy(update={"checksum": CHANGED}), bands=bands)
    shares = band_shares(edited, survey, False)
    for each in shares:
        if len(empty := np.flatnonzero(np.diff([0, *each.below, 1]) < 1e-12)):
            raise InputError("building.refit_band_emptied", name=each.bands[empty[0]].text)
    return shares, [Note("building.refit_bands_edited")]


def _limits(card: Card) -> list[object]:
    return [(e.values, [(band.start, band.up_to) for band in e.bands]) for e in card.group_cards]


def unscored_notes(card: Card, survey: Survey) -> list[Note]:
    """Note the households that the fit must leave out, and refuse a survey where most are."""
    problems = Counter(predict(card, survey).problem)
    if not problems:
        return []
    count, (problem, _), n = problems.total(), problems.most_common(1)[0], len(survey)
    if count > MAX_UNSCORED * n:
        error = InputError("building.refit_most_unscored", unscored=count, n=n, problem=problem)
        raise error.within(survey.table.name)
    return [Note("building.refit_unscored", unscored=count, n=n, problem=problem)]


def survey_notes(card: Card, given: Card, survey: Survey) -> list[Note]:
    """Note the look-ups that are lost, and the welfare that is too low for a logarithm."""
    notes, ratio = [], survey.outcome.ratio
    if lost := [line for line in given.lines if line not in survey.lines]:
        notes.append(Note("building.refit_lines", lost=lost, lines=list(survey.lines)))
    if card.predicts == "log_welfare" and ratio is not None and (ratio < WELFARE_FLOOR).any():
        count = int((ratio < WELFARE_FLOOR).sum())
        notes.append(Note("building.refit_floored", n=count, floor=WELFARE_FLOOR))
    return notes


def money_notes(plan: Plan, share: float, before: float | None, survey: Survey) -> list[Note]:
    """Say what a cut-off that stays in money does, and refuse one that now selects none or all."""
    if not plan.keeps_cutoff:
        return []
    if not 1e-9 < share < 1 - 1e-9:
        assert survey.outcome.welfare is not None
        cutoff, median = cutoffs_of(plan.given)[0], float(np.median(survey.outcome.welfare))
        raise InputError("building.refit_money_off", cutoff=cutoff, share=share, median=median)
    if before is None:
        return [Note("building.refit_money_kept")]
    return [Note("building.refit_money_moves", before=before, after=share)]
