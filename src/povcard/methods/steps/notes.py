"""Notes on a draft's questions that apply to every method."""

import numpy as np

from povcard.core.messages import Note
from povcard.methods.steps.draft import Draft, Sample, Term, UnitTerm
from povcard.stats.arrays import Floats, sums_by

# Keyed by whether higher answers are richer (1) or poorer (-1), and whether `direction` is set.
_REVERSALS = {
    (1, True): "methods.reversal_richer_declared",
    (1, False): "methods.reversal_richer",
    (-1, True): "methods.reversal_poorer_declared",
    (-1, False): "methods.reversal_poorer",
}


def draft_notes(draft: Draft, sample: Sample, wanted: int | None) -> list[Note]:
    """Note separation, reversals, and a card with fewer than the `wanted` number of questions."""
    notes = [note for term in draft.terms for note in _term_notes(term, sample)]
    asked = sum(term.candidate.cost > 0 for term in draft.terms)
    if wanted and asked < wanted:
        usable = sum(candidate.cost > 0 for candidate in sample.candidates)
        code = "methods.short_no_gain" if usable > asked else "methods.short_none_left"
        notes.append(Note(code, wanted=wanted, asked=asked, count=usable))
    return notes


def trend(values: Floats, mass: Floats) -> int:
    """Return 1 if the values mostly rise along their order, -1 if they fall, and 0 if neither."""
    if len(values) < 2:
        return 0
    position = np.cumsum(mass) - mass / 2
    slope = (mass * (position - np.average(position, weights=mass))) @ values
    return int(np.sign(slope)) if abs(slope) > 1e-9 * mass.sum() ** 2 else 0


def _term_notes(term: Term | UnitTerm, sample: Sample) -> list[Note]:
    candidate, name = term.candidate, term.candidate.column
    answer = term.answer_of[candidate.codes] if isinstance(term, Term) else candidate.codes
    mass = sums_by(answer, sample.weight)
    rates = sums_by(answer, sample.weight * sample.poor) / np.maximum(mass, 1e-300)
    notes = []
    if isinstance(term, Term) and ((rates[mass > 0] == 0) | (rates[mass > 0] == 1)).any():
        notes.append(Note("methods.separation", column=name))
    if not candidate.ordered:
        return notes
    in_order = slice(len(mass) - candidate.has_blank)
    steps = np.diff(rates[in_order])
    if candidate.fixed and (steps > 0).any() and (steps < 0).any():
        shown = [Note("methods.rate", rate=rate) for rate in rates[in_order].tolist()]
        notes.append(Note("methods.fixed_not_monotone", column=name, rates=shown))
    marginal = -trend(rates[in_order], mass[in_order])
    conditional = _points_trend(term, mass[in_order])
    if marginal * conditional < 0:
        notes.append(Note(_REVERSALS[marginal, bool(candidate.direction)], column=name))
    if isinstance(term, Term) and not np.ptp(term.points):
        notes.append(Note("methods.no_points", column=name))
    return notes


def _points_trend(term: Term | UnitTerm, mass: Floats) -> int:
    if isinstance(term, UnitTerm):
        return int(np.sign(term.points))
    return trend(term.points[: len(mass)].astype(float), mass)
