"""Turn thresholds into printed stops, each with the likelihoods of those who stop there."""

import numpy as np

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.question import Stop
from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.methods.interview.households import MAX_BANDS, Bands, InterviewSample
from povcard.methods.interview.thresholds import Thresholds
from povcard.methods.steps.lookup import MIN_LIKELIHOOD, look_up, make_lookup
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.monotone import isotonic_fit

STOPPED_WEIGHT = 1e-4  # Those who stopped earlier count a little, to fill empty totals.


def add_stops(sample: InterviewSample, thresholds: Thresholds) -> GroupCard:
    """Return a group's card with its cut-off, and a stop wherever an interview can end."""
    group_card, cutoff = sample.group_card, int(thresholds.low[-1])
    end = thresholds.simulate(sample.running)[0]
    chances = np.array([look_up(each, sample.running[-1]) for each in group_card.lookup])
    questions = list(group_card.questions)
    for at, (low, high) in _reachable(group_card, thresholds).items():
        bands = sample.bands[at]
        totals = np.union1d(bands.start + bands.width * np.arange(bands.count), _edges(low, high))
        weight = sample.weight * np.where(end >= at, 1, STOPPED_WEIGHT)
        table = np.array([_mean_by_total(bands, each, weight, totals) for each in chances])
        table = _clip_to_decision(table, totals, group_card, cutoff, low, high)
        ends = (totals <= low) | (totals >= high)
        stop = Stop(
            eligible_up_to=int(low) if np.isfinite(low) else None,
            not_eligible_from=int(high) if np.isfinite(high) else None,
            lookup=tuple(
                make_lookup(line, totals[ends], row[ends])
                for line, row in zip(group_card.lines, table, strict=True)
            ),
        )
        questions[at] = questions[at].model_copy(update={"stop": stop})
    made_for = cutoff if any(each.stop for each in questions) else None
    changes = {"questions": tuple(questions), "cutoff": cutoff, "stops_made_for": made_for}
    return group_card.model_copy(update=changes)


def unreached_question_notes(card: Card) -> list[Note]:
    """Return a note for each group whose interviews all stop before the last question."""
    notes = []
    for group_card in card.group_cards:
        last = _longest_interview(group_card)
        if columns := examples(each.column for each in group_card.questions[last:]):
            notes.append(Note("methods.never_asked", columns=columns, last=last))
    return notes


def _longest_interview(group_card: GroupCard) -> int:
    totals: set[float] = {0}
    for count, question in enumerate(group_card.questions, 1):
        totals = {total + points for points in question.possible_points for total in totals}
        if stop := question.stop:
            low = -np.inf if stop.eligible_up_to is None else stop.eligible_up_to
            high = np.inf if stop.not_eligible_from is None else stop.not_eligible_from
            totals = {total for total in totals if low < total < high}
        if not totals:
            return count
        if len(totals) > MAX_BANDS:  # too many to follow
            break
    return len(group_card.questions)


def _reachable(group_card: GroupCard, thresholds: Thresholds) -> dict[int, tuple[float, float]]:
    """Return the thresholds by question, leaving out those that no open interview could meet."""
    found, lowest, highest = {}, 0.0, 0.0
    for at, question in enumerate(group_card.questions[:-1]):
        lowest, highest = lowest + question.points_range[0], highest + question.points_range[1]
        low, high = thresholds.low[at], thresholds.high[at]
        if low >= lowest or high <= highest:
            found[at] = (low if low >= lowest else -np.inf, high if high <= highest else np.inf)
        lowest, highest = max(lowest, low + 1), min(highest, high - 1)
        if lowest > highest:
            break
    return found


def _edges(low: float, high: float) -> Ints:
    return np.array([each for each in (low, high) if np.isfinite(each)], dtype=int)


def _mean_by_total(bands: Bands, chance: Floats, weight: Floats, totals: Ints) -> Floats:
    """Average the full interview's likelihoods by running total, and make them monotone."""
    mass, sums = (sums_by(bands.index, each) for each in (weight, weight * chance))
    seen = np.flatnonzero(mass > 0)
    falling = -isotonic_fit(-sums[seen] / mass[seen], mass[seen])
    means: Floats = np.interp(totals, bands.start + bands.width * seen, falling)
    return means


def _clip_to_decision(
    table: Floats, totals: Ints, group_card: GroupCard, cutoff: int, low: float, high: float
) -> Floats:
    """Clip likelihoods so that nobody refused outranks anyone admitted, and lines stay in order."""
    inside, outside = look_up(group_card.lookup[0], np.array([cutoff, cutoff + 1]))
    floor = np.where(totals <= low, inside, 0)
    first = table[0].clip(floor, np.where(totals >= high, outside, 1))
    first = np.minimum.accumulate(first)
    under = (table <= table[0] + 1e-9).all(axis=1, keepdims=True)
    over = (table >= table[0] - 1e-9).all(axis=1, keepdims=True)
    ordered: Floats = table.clip(np.where(over, first, 0), np.where(under, first, 1))
    return ordered.clip(MIN_LIKELIHOOD, 1 - MIN_LIKELIHOOD)
