"""Turn a survey's indicators into candidates for a card: fill gaps, and form levels."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import betainc, chdtrc

from povcard.card.labels import number_label
from povcard.card.model import in_language
from povcard.card.values import Option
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
MIN_SIGNAL = 2  # chi-squared for each degree of freedom; under it, the rates are mostly noise
SIGNAL_LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class LevelMap:
    """What a candidate's levels stand for in the survey's own answers.

    A slot is the range between two cuts, an option, or one of the study's groups of options.
    """

    indicator: Indicator
    cuts: tuple[float, ...]
    slots: tuple[tuple[int, ...], ...]  # the options in each slot; empty for a number
    level_of: Ints  # by slot; -1 for an answer that nobody gave and that has no neighbour
    minimum: float  # the smallest value, if it is a number
    whole: bool  # whether it is a number whose values are all whole


@dataclass(frozen=True)
class MissingSummary:
    """How an indicator's blanks and missing codes were treated."""

    column: str
    blanks: int
    missing_codes: int
    blanks_are: Literal["declared", "own answer", "skip pattern", "filled"]
    filled: int


@dataclass(frozen=True, eq=False)
class PreparedSample:
    """A sample ready for a method, with a record of what was done to each indicator."""

    sample: Sample
    layouts: dict[str, LevelMap]
    gaps: tuple[MissingSummary, ...]
    set_aside: dict[str, Note]  # the reason for each column


def prepare_sample(
    survey: Survey, target: float, skip_patterns: Collection[str] = ()
) -> PreparedSample:
    """Make a candidate of each usable indicator, and set the others aside with a reason.

    `target` is the share to be eligible. `skip_patterns` names the indicators whose blanks a wider
    sample has already shown to be an answer of their own.
    """
    design = survey.design_for()
    design = design.with_weight(design.weight / design.weight.mean())
    candidates, layouts, gaps, set_aside = [], {}, [], {}
    for name, indicator in survey.indicators.items():
        if reason := _reason_if_blank(indicator):
            set_aside[name] = reason
            continue
        skipped = name in skip_patterns or is_skip_pattern(indicator, survey.poor, design.weight)
        own_blank = skipped or indicator.blank_is_own
        candidate, layout = _make_candidate(indicator, design.weight, own_blank)
        if candidate.width < 2:
            set_aside[name] = Note("methods.constant")
            continue
        if reason := _reason_if_noise(candidate, survey.poor):
            set_aside[name] = reason
            continue
        candidates.append(candidate)
        layouts[name] = layout
        gaps += _summarise_missing(indicator, candidate)
    sample = Sample(tuple(candidates), survey.poor, survey.outcome.log_ratio, design, target)
    return PreparedSample(sample, layouts, tuple(gaps), set_aside)


def is_skip_pattern(indicator: Indicator, poor: Bools, weight: Floats) -> bool:
    """Tell whether undeclared blanks have a clearly different poverty rate from the rest."""
    if indicator.spec.blank is not None or not (blank := indicator.codes == BLANK).any():
        return False
    answered, blank_weight = indicator.codes >= 0, weight[blank]
    if not answered.any():
        return False
    others = np.average(poor[answered], weights=weight[answered])
    rate = np.average(poor[blank], weights=blank_weight)
    size = blank_weight.sum() ** 2 / (blank_weight @ blank_weight)
    # The binomial tail, on the side that the blanks lean to.
    hits, chance = (size * rate, others) if rate > others else (size * (1 - rate), 1 - others)
    tail = betainc(max(hits, 1e-9), size - hits + 1, chance)
    return bool(abs(rate - others) >= SKIP_PATTERN_GAP and 2 * tail < SKIP_PATTERN_LEVEL)


def check_required_indicators(survey: Survey) -> None:
    """Refuse an indicator that is `always` asked but has many blanks of unknown meaning."""
    for name, indicator in survey.indicators.items():
        share, spec = float((indicator.codes == BLANK).mean()), indicator.spec
        if spec.always and not spec.only and spec.blank is None and share > MAX_BLANK:
            raise InputError(
                "methods.required_but_blank", file=survey.table.name, column=name, share=share
            )


def _reason_if_blank(indicator: Indicator) -> Note | None:
    """Return the reason to set an indicator aside for its blanks, or None."""
    share, spec = float((indicator.codes < 0).mean()), indicator.spec
    if share == 1:
        return Note("methods.always_blank")
    if share > MAX_BLANK and spec.blank is None and not spec.always:
        return Note("methods.too_blank", share=share, limit=MAX_BLANK)
    return None


def _reason_if_noise(candidate: Candidate, poor: Bools) -> Note | None:
    """Return the reason to set aside a choice of many answers that may be noise, or None.

    Any such choice would seem to fit well once its answers were grouped by poverty.
    """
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


def _make_candidate(
    indicator: Indicator, weight: Floats, own_blank: bool
) -> tuple[Candidate, LevelMap]:
    """Form an indicator's levels, and fill its gaps with the typical answer."""
    spec = indicator.spec
    # Blanks and missing codes are negative, so shift the codes to index one table.
    shifted = indicator.meant - MISSING_CODE
    distinct = len(indicator.options) or len(indicator.numbers)
    tally = sums_by(shifted, weight, distinct - MISSING_CODE)
    mass, has_blank = tally[-MISSING_CODE:], own_blank and tally[BLANK - MISSING_CODE] > 0
    layout, slot_of = _map_levels(indicator, mass)
    level_of = np.where(slot_of >= 0, layout.level_of[slot_of], -1)
    levels, typical = int(layout.level_of.max()) + 1, _typical_answer(mass, spec.kind != "choice")
    blank_code = levels if has_blank else level_of[typical]
    table = np.concatenate([[level_of[typical], blank_code], level_of])
    values = None
    if spec.kind == "number":
        values = np.append([indicator.numbers[typical]] * 2, indicator.numbers), narrowed(shifted)
    candidate = Candidate(
        indicator.column,
        spec.kind,
        table.astype(np.int16)[shifted],
        levels,
        bool(has_blank),
        bool(spec.cuts or spec.groups),
        spec.sign,
        spec.always,
        spec.cost,
        values,
        level_labels(layout),
    )
    return candidate, layout


def level_labels(layout: LevelMap) -> tuple[str, ...]:
    """Name each level for use in data tables. The card words its own answers."""
    indicator, cuts = layout.indicator, [number_label(cut) for cut in layout.cuts]
    if indicator.spec.kind == "number":
        names = [f"under {cuts[0]}" if cuts else "any", *(f"from {cut}" for cut in cuts)]
    else:
        options = list(map(option_name, indicator.options))
        names = ["; ".join(options[at] for at in slot) for slot in layout.slots]
    by_level: list[list[str]] = [[] for _ in range(layout.level_of.max() + 1)]
    for name, level in zip(names, layout.level_of.tolist(), strict=True):
        if level >= 0:
            by_level[level].append(name)
    return tuple("; ".join(each) for each in by_level)


def option_name(option: Option) -> str:
    return in_language(option.printed or option.label or str(option.code))


def _map_levels(indicator: Indicator, mass: Floats) -> tuple[LevelMap, Ints]:
    """Return the indicator's level map, and the slot of each of its codes."""
    spec, seen = indicator.spec, mass > 0
    cuts: tuple[float, ...] = ()
    slots = indicator.groups or tuple((index,) for index in range(len(indicator.options)))
    minimum, whole = 0.0, False
    if spec.kind == "number":
        given = indicator.numbers[seen]
        cuts = spec.cuts or tuple(round_cuts(given, mass[seen]))
        slot_of = range_of(indicator.numbers, cuts)
        minimum, whole = float(indicator.numbers[0]), bool((given % 1 == 0).all())
    else:
        slot_of = np.full(len(mass), -1)
        for slot, options in enumerate(slots):
            slot_of[list(options)] = slot
    filled = np.bincount(slot_of[seen], minlength=len(slots) or len(cuts) + 1) > 0
    level_of = np.cumsum(filled) - 1
    # An empty slot joins its neighbour, if there is an order to give it one.
    level_of = np.where(filled, level_of, -1) if spec.kind == "choice" else level_of.clip(0)
    return LevelMap(indicator, cuts, slots, level_of, minimum, whole), slot_of


def _typical_answer(mass: Floats, ordered: bool) -> int:
    """Return the weighted median of ordered answers, or the mode of unordered ones."""
    return int(np.searchsorted(np.cumsum(mass), mass.sum() / 2) if ordered else mass.argmax())


def _summarise_missing(indicator: Indicator, candidate: Candidate) -> list[MissingSummary]:
    if indicator.codes.min() >= 0:
        return []
    blanks, coded = (int((indicator.codes == code).sum()) for code in (BLANK, MISSING_CODE))
    summary = partial(MissingSummary, indicator.column, blanks, coded)
    if indicator.blank_means is not None:
        return [summary("declared", coded)]
    if not candidate.has_blank:
        return [summary("filled", blanks + coded)]
    return [summary("own answer" if indicator.blank_is_own else "skip pattern", coded)]
