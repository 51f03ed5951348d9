"""Baulch's table: what each cut-off gains in coverage and loses in exclusion."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.evaluation.validation import Validation
from povcard.io.options import DEFAULT_READING
from povcard.methods.steps.cutoffs import Cutoffs, all_cutoffs, choose_cutoff
from povcard.methods.steps.lookup import look_up
from povcard.methods.steps.totals import full_totals
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Estimate, proportion
from povcard.stats.disclosure import is_too_small
from povcard.survey.card_settings import CutoffRule
from povcard.survey.study import Study
from povcard.survey.survey import Survey

MAX_ROWS = 120


@dataclass(frozen=True)
class Tradeoff:
    cutoffs: tuple[int, ...]  # one for each group
    likelihood: float | None  # the least among the eligible
    share_in_survey: float  # that the delivered card makes eligible
    share_eligible: float  # this and the rest are of the households judged
    coverage: Estimate
    exclusion: float
    correct: float
    chosen: bool
    target: float | None = None  # the --share that gives these cut-offs; None if none does


class TradeoffTable(list[Tradeoff]):
    """The rows, and what povcard cutoff needs to repeat them. Only the rows are saved as JSON."""

    study: Path | None = None
    reading = DEFAULT_READING


def tradeoff(card: Card, validation: Validation) -> TradeoffTable:
    """Folds' points have other scales, so each fold uses its own cut-off for the same share.

    Stop rules belong to one cut-off, so all other rows are for the full interview.
    """
    options = _options(card, validation.whole)
    entry = _entry_shares(validation)
    cutoffs = np.array([sheet.cutoff for sheet in card.sheets])
    chosen = int((options.scores <= cutoffs).all(axis=1).sum()) - 1
    survey, rows = validation.survey, TradeoffTable()
    rows.study, rows.reading = _file_of(validation.whole.study), validation.whole.reading
    for row in _rows_shown(options, chosen).tolist():
        own = row == chosen
        eligible = validation.predictions.eligible if own else entry < options.share[row]
        scores = cutoffs if own else options.scores[row]
        figures = _row(card, scores, float(options.share[row]), eligible, survey, own)
        target = _target_for(options, row) if (scores == options.scores[row]).all() else None
        # A cut-off that admits a handful of a survey would show how many of those are poor.
        hidden = eligible.any() and is_too_small(eligible) and len(survey) > MAX_ROWS
        if own or (target and not hidden):
            rows.append(replace(figures, target=target))
    return rows


def _target_for(options: Cutoffs, row: int) -> float | None:
    """The share, in as few digits as will do, for which povcard cutoff chooses this row."""
    wanted = tuple(options.scores[row].tolist())
    for digits in range(3, 11):
        least = 10.0**-digits
        target = round(min(max(float(options.share[row]), least), 1 - least), digits)
        if choose_cutoff(options, CutoffRule(target=target)).cutoffs == wanted:
            return target
    return None


def _file_of(study: Study) -> Path | None:
    """The study's file, unless the study was changed in Python so that its shares may differ."""
    try:
        saved = Study.load(study.name)
    except (InputError, OSError):
        return None
    paths = all(
        isinstance(each, str | Path) for each in (*study.survey.file, *study.survey.members)
    )
    same = paths and all(
        getattr(saved, part) == getattr(study, part) for part in ("survey", "lines", "unit")
    )
    return Path(study.name).absolute() if same else None


def _options(card: Card, survey: Survey) -> Cutoffs:
    totals = full_totals(card, survey)
    return all_cutoffs(card, totals, survey.poor, survey.design_for().weight)


def _entry_shares(validation: Validation) -> Floats:
    return np.concatenate(
        [
            _options(card, fold.train).entry_share(full_totals(card, fold.test))
            for card, fold in zip(validation.cards, validation.folds, strict=True)
        ]
    )


def _rows_shown(options: Cutoffs, chosen: int) -> Ints:
    rows = np.arange(1, len(options.share))
    if len(rows) > MAX_ROWS:
        spaced = np.searchsorted(options.share, np.linspace(0, options.share[-1], MAX_ROWS)[1:])
        rows = np.append(spaced, [chosen - 1, chosen + 1]).clip(1, len(rows))
    return np.unique(np.append(rows, max(chosen, 0)))


def _row(
    card: Card, cutoffs: Ints, share: float, eligible: Bools, survey: Survey, chosen: bool
) -> Tradeoff:
    design, poor = survey.design_for(), survey.poor
    chances = [
        float(look_up(sheet.lookup[0], cutoff))
        for sheet, cutoff in zip(card.sheets, cutoffs, strict=True)
        if sheet.lookup and cutoff >= sheet.score_range[0]
    ]
    weight = design.weight / design.weight.sum()
    leaked = float(weight[eligible & ~poor].sum())
    return Tradeoff(
        tuple(cutoffs.tolist()),
        min(chances, default=None),
        share,
        float(weight @ eligible),
        proportion(eligible[poor], design.take(poor)),
        1 - leaked / (float(weight @ ~poor) or np.nan),
        float(weight @ (eligible == poor)),
        chosen,
    )
