"""From a survey's indicators to a method's candidates: blanks, gaps and levels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betainc, chdtrc

from povcard.card.labels import number_label
from povcard.card.model import in_language
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.methods.steps.cuts import range_of, round_cuts
from povcard.methods.steps.draft import Candidate, Sample
from povcard.stats.arrays import Bools, Floats, Ints, narrowed, sums_by
from povcard.survey.indicator import BLANK, MISSING_CODE, Indicator
from povcard.survey.survey import Survey

MAX_BLANK = 0.10
SKIP_PATTERN_LEVEL = 0.01
SKIP_PATTERN_GAP = 0.05
MANY_ANSWERS = 15
MIN_SIGNAL = 2  # times chance: under this, the answers' poverty rates are mostly noise
SIGNAL_LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class LevelMap:
    """What a candidate's levels stand for.

    A slot is the range between two cuts, an option, or one of the analyst's groups of options.
    """

    indicator: Indicator
    cuts: tuple[float, ...]
    slots: tuple[tuple[int, ...], ...]  # the options in each slot; empty for a number
    level_of: Ints  # by slot; -1 for an answer that nobody gave and that has no neighbour
    least: float  # of a number's values
    whole: bool


@dataclass(frozen=True)
class MissingSummary:
    """What became of an indicator's blanks and missing codes."""

    column: str
    blanks: int
    missing_codes: int
    blanks_are: Literal["declared", "own answer", "skip pattern", "filled"]
    filled: int


@dataclass(frozen=True, eq=False)
class PreparedSample:
    sample: Sample
    layouts: dict[str, LevelMap]
    gaps: tuple[MissingSummary, ...]
    set_aside: dict[str, Note]  # the reason for each column


def prepare(
    survey: Survey, target: float, skip_patterns: frozenset[str] = frozenset()
) -> PreparedSample:
    """`skip_patterns` are those known from a wider sample than this one."""
    design = survey.design_for()
    design = design.with_weight(design.weight / design.weight.mean())
    candidates, layouts, gaps, set_aside = [], {}, [], {}
    for name, indicator in survey.indicators.items():
        if reason := _too_blank(indicator):
            set_aside[name] = reason
            continue
        skipped = name in skip_patterns or is_skip_pattern(indicator, survey.poor, design.weight)
        candidate, layout = _levels(indicator, design.weight, skipped or indicator.blank_is_own)
        if candidate.width < 2:
            set_aside[name] = Note("methods.constant")
            continue
        if reason := _too_fine(candidate, survey.poor):
            set_aside[name] = reason
            continue
        candidates.append(candidate)
        layouts[name] = layout
        gaps += _gaps(indicator, candidate)
    sample = Sample(tuple(candidates), survey.poor, survey.outcome.log_ratio, design, target)
    return PreparedSample(sample, layouts, tuple(gaps), set_aside)


def is_skip_pattern(indicator: Indicator, poor: Bools, weight: Floats) -> bool:
    """Whether the poverty rate of undeclared blanks clearly differs from that of the answered."""
    if indicator.judgement.blank is not None or not (blank := indicator.codes == BLANK).any():
        return False
    answered, theirs = indicator.codes >= 0, weight[blank]
    if not answered.any():
        return False
    usual = np.average(poor[answered], weights=weight[answered])
    rate = np.average(poor[blank], weights=theirs)
    size = theirs.sum() ** 2 / (theirs @ theirs)
    # The binomial tail, on the side that the blanks lean to.
    hits, chance = (size * rate, usual) if rate > usual else (size * (1 - rate), 1 - usual)
    tail = betainc(max(hits, 1e-9), size - hits + 1, chance)
    return bool(abs(rate - usual) >= SKIP_PATTERN_GAP and 2 * tail < SKIP_PATTERN_LEVEL)


def check_required_indicators(survey: Survey) -> None:
    """An indicator that must be asked cannot be set aside, so its blanks need a meaning."""
    for name, indicator in survey.indicators.items():
        share = float((indicator.codes == BLANK).mean())
        judgement = indicator.judgement
        if (
            judgement.always
            and not judgement.only
            and judgement.blank is None
            and share > MAX_BLANK
        ):
            raise InputError(
                "methods.required_but_blank", file=survey.table.name, column=name, share=share
            )


def _too_blank(indicator: Indicator) -> Note | None:
    share, judgement = float((indicator.codes < 0).mean()), indicator.judgement
    if share == 1:
        return Note("methods.always_blank")
    if share > MAX_BLANK and judgement.blank is None and not judgement.always:
        return Note("methods.too_blank", share=share, limit=MAX_BLANK)
    return None


def _too_fine(candidate: Candidate, poor: Bools) -> Note | None:
    """Say why a choice of many answers is unusable: grouped by poverty, any such would fit well."""
    if candidate.ordered or candidate.fixed or candidate.always or candidate.levels <= MANY_ANSWERS:
        return None
    counts = np.bincount(candidate.codes)
    rate, seen = poor.mean(), counts > 0
    deviations = (sums_by(candidate.codes, poor * 1.0) - rate * counts)[seen]
    chi_square = (deviations**2 / counts[seen]).sum() / max(rate * (1 - rate), 1e-12)
    freedom = seen.sum() - 1
    if chi_square >= MIN_SIGNAL * freedom and chdtrc(freedom, chi_square) < SIGNAL_LEVEL:
        return None
    return Note("methods.too_many_levels", levels=candidate.levels)


def _levels(indicator: Indicator, weight: Floats, own_blank: bool) -> tuple[Candidate, LevelMap]:
    judgement = indicator.judgement
    # Shifted, so that both kinds of gap index one table with the answers.
    shifted = indicator.meant - MISSING_CODE
    distinct = len(indicator.options) or len(indicator.numbers)
    tally = sums_by(shifted, weight, distinct - MISSING_CODE)
    mass, has_blank = tally[-MISSING_CODE:], own_blank and tally[BLANK - MISSING_CODE] > 0
    layout, slot_of = _layout(indicator, mass)
    level_of = np.where(slot_of >= 0, layout.level_of[slot_of], -1)
    levels, typical = int(layout.level_of.max()) + 1, _typical(mass, judgement.kind != "choice")
    table = np.concatenate(
        [[level_of[typical], levels if has_blank else level_of[typical]], level_of]
    )
    values = None
    if judgement.kind == "number":
        values = np.append([indicator.numbers[typical]] * 2, indicator.numbers), narrowed(shifted)
    candidate = Candidate(
        indicator.column,
        judgement.kind,
        table.astype(np.int16)[shifted],
        levels,
        bool(has_blank),
        bool(judgement.cuts or judgement.groups),
        judgement.sign,
        judgement.always,
        judgement.cost,
        values,
        level_labels(layout),
    )
    return candidate, layout


def level_labels(layout: LevelMap) -> tuple[str, ...]:
    """Short names for tables; the card words its own answers."""
    indicator, cuts = layout.indicator, [number_label(cut) for cut in layout.cuts]
    if indicator.judgement.kind == "number":
        names = [f"under {cuts[0]}" if cuts else "any", *(f"from {cut}" for cut in cuts)]
    else:
        options = [
            in_language(each.printed or each.label or str(each.code)) for each in indicator.options
        ]
        names = ["; ".join(options[at] for at in slot) for slot in layout.slots]
    by_level: list[list[str]] = [[] for _ in range(layout.level_of.max() + 1)]
    for name, level in zip(names, layout.level_of.tolist(), strict=True):
        if level >= 0:
            by_level[level].append(name)
    return tuple("; ".join(each) for each in by_level)


def _layout(indicator: Indicator, mass: Floats) -> tuple[LevelMap, Ints]:
    """With the slot of each of the indicator's codes."""
    judgement, seen = indicator.judgement, mass > 0
    cuts: tuple[float, ...] = ()
    slots = indicator.groups or tuple((index,) for index in range(len(indicator.options)))
    least, whole = 0.0, False
    if judgement.kind == "number":
        given = indicator.numbers[seen]
        cuts = judgement.cuts or tuple(round_cuts(given, mass[seen]))
        slot_of = range_of(indicator.numbers, cuts)
        least, whole = float(indicator.numbers[0]), bool((given % 1 == 0).all())
    else:
        slot_of = np.full(len(mass), -1)
        for slot, options in enumerate(slots):
            slot_of[list(options)] = slot
    filled = np.bincount(slot_of[seen], minlength=len(slots) or len(cuts) + 1) > 0
    level_of = np.cumsum(filled) - 1
    # An empty slot joins its neighbour, if there is an order to give it one.
    level_of = np.where(filled, level_of, -1) if judgement.kind == "choice" else level_of.clip(0)
    return LevelMap(indicator, cuts, slots, level_of, least, whole), slot_of


def _typical(mass: Floats, ordered: bool) -> int:
    """The weighted median, or the commonest answer."""
    return int(np.searchsorted(np.cumsum(mass), mass.sum() / 2) if ordered else mass.argmax())


def _gaps(indicator: Indicator, candidate: Candidate) -> list[MissingSummary]:
    if indicator.codes.min() >= 0:
        return []
    blanks, coded = (int((indicator.codes == code).sum()) for code in (BLANK, MISSING_CODE))
    if indicator.blank_means is not None:
        return [MissingSummary(indicator.column, blanks, coded, "declared", coded)]
    if not candidate.has_blank:
        return [MissingSummary(indicator.column, blanks, coded, "filled", blanks + coded)]
    if indicator.blank_is_own:
        return [MissingSummary(indicator.column, blanks, coded, "own answer", coded)]
    return [MissingSummary(indicator.column, blanks, coded, "skip pattern", coded)]
