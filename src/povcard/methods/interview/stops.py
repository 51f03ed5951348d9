"""Thresholds as a sheet's printed stops, each with the likelihoods of those who stop there."""

import numpy as np

from povcard.card.card import Card, GroupCard
from povcard.card.question import Stop
from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.methods.interview.households import MAX_CELLS, Cases, Cells
from povcard.methods.interview.thresholds import Thresholds
from povcard.methods.steps.lookup import MIN_LIKELIHOOD, look_up, lookup_of
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.monotone import isotonic_fit

STRAY_WEIGHT = 1e-4  # of a household that stopped earlier, which fills totals that no other has


def sheet_with_stops(cases: Cases, thresholds: Thresholds) -> GroupCard:
    sheet, cutoff = cases.sheet, int(thresholds.low[-1])
    end = thresholds.walk(cases.running)[0]
    chances = np.array([look_up(each, cases.running[-1]) for each in sheet.lookup])
    questions = list(sheet.questions)
    for at, (low, high) in _reachable(sheet, thresholds).items():
        cells = cases.cells[at]
        totals = np.union1d(
            cells.first(0) + cells.width * np.arange(cells.count), _edges(low, high)
        )
        weight = cases.weight * np.where(end >= at, 1, STRAY_WEIGHT)
        table = np.array([_mean_by_total(cells, each, weight, totals) for each in chances])
        table = _as_decided(table, totals, sheet, cutoff, low, high)
        ends = (totals <= low) | (totals >= high)
        stop = Stop(
            eligible_up_to=int(low) if np.isfinite(low) else None,
            not_eligible_from=int(high) if np.isfinite(high) else None,
            lookup=tuple(
                lookup_of(line, totals[ends], row[ends])
                for line, row in zip(sheet.lines, table, strict=True)
            ),
        )
        questions[at] = questions[at].model_copy(update={"stop": stop})
    made_for = cutoff if any(each.stop for each in questions) else None
    changes = {"questions": tuple(questions), "cutoff": cutoff, "stops_made_for": made_for}
    return sheet.model_copy(update=changes)


def never_asked(card: Card) -> list[Note]:
    """A note for each sheet on which every interview stops before the last question."""
    counts = [(sheet, _longest_interview(sheet)) for sheet in card.sheets]
    return [
        Note(
            "methods.never_asked",
            columns=examples(each.column for each in sheet.questions[count:]),
            last=count,
        )
        for sheet, count in counts
        if count < len(sheet.questions)
    ]


def _longest_interview(sheet: GroupCard) -> int:
    totals = {0}
    for count, question in enumerate(sheet.questions, 1):
        totals = {total + points for points in question.possible_points for total in totals}
        if stop := question.stop:
            low = -np.inf if stop.eligible_up_to is None else stop.eligible_up_to
            high = np.inf if stop.not_eligible_from is None else stop.not_eligible_from
            totals = {total for total in totals if low < total < high}
        if not totals:
            return count
        if len(totals) > MAX_CELLS:  # too many to follow
            break
    return len(sheet.questions)


def _reachable(sheet: GroupCard, thresholds: Thresholds) -> dict[int, tuple[float, float]]:
    """By question, without the thresholds that no interview still open could meet."""
    found, least, most = {}, 0.0, 0.0
    for at, question in enumerate(sheet.questions[:-1]):
        least, most = least + question.points_range[0], most + question.points_range[1]
        low, high = thresholds.low[at], thresholds.high[at]
        if low >= least or high <= most:
            found[at] = (low if low >= least else -np.inf, high if high <= most else np.inf)
        least, most = max(least, low + 1), min(most, high - 1)
        if least > most:
            break
    return found


def _edges(low: float, high: float) -> Ints:
    return np.array([each for each in (low, high) if np.isfinite(each)], dtype=int)


def _mean_by_total(cells: Cells, chance: Floats, weight: Floats, totals: Ints) -> Floats:
    """The mean likelihood that the full interview would have given, never rising with the total."""
    mass, sums = (sums_by(cells.index, each) for each in (weight, weight * chance))
    seen = np.flatnonzero(mass > 0)
    falling = -isotonic_fit(-sums[seen] / mass[seen], mass[seen])
    means: Floats = np.interp(totals, cells.start + cells.width * seen, falling)
    return means


def _as_decided(
    table: Floats, totals: Ints, sheet: GroupCard, cutoff: int, low: float, high: float
) -> Floats:
    """Nobody who is refused ranks above anyone who is admitted, and the lines keep their order."""
    inside, outside = look_up(sheet.lookup[0], np.array([cutoff, cutoff + 1]))
    floor = np.where(totals <= low, inside, 0)
    first = table[0].clip(floor, np.where(totals >= high, outside, 1))
    first = np.minimum.accumulate(first)
    under = (table <= table[0] + 1e-9).all(axis=1, keepdims=True)
    over = (table >= table[0] - 1e-9).all(axis=1, keepdims=True)
    ordered: Floats = table.clip(np.where(over, first, 0), np.where(under, first, 1))
    return ordered.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)
