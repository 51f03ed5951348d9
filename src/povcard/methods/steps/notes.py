"""What a reader should be told of a draft's questions, whatever method chose them."""

import numpy as np

from povcard.core.errors import counted
from povcard.methods.steps.draft import Draft, Sample, Term, UnitTerm
from povcard.stats.arrays import Floats, sums_by


def remarks_on(draft: Draft, sample: Sample, wanted: int | None) -> list[str]:
    notes = [note for term in draft.terms for note in _on_term(term, sample)]
    asked = sum(term.candidate.cost > 0 for term in draft.terms)
    if wanted and asked < wanted:
        usable = sum(candidate.cost > 0 for candidate in sample.candidates)
        why = "the others add nothing" if usable > asked else "there are no more"
        notes.append(
            f"The card is shorter than the {wanted} questions asked for: it has {asked}, from "
            f"{counted(usable, 'usable indicator')}, as {why}."
        )
    return notes


def trend(values: Floats, mass: Floats) -> int:
    """Whether values rise (+1) or fall (-1) along their order, on the whole."""
    if len(values) < 2:
        return 0
    position = np.cumsum(mass) - mass / 2
    slope = (mass * (position - np.average(position, weights=mass))) @ values
    return int(np.sign(slope)) if abs(slope) > 1e-9 * mass.sum() ** 2 else 0


def _on_term(term: Term | UnitTerm, sample: Sample) -> list[str]:
    candidate, name = term.candidate, term.candidate.column
    answer = term.answer_of[candidate.codes] if isinstance(term, Term) else candidate.codes
    mass = sums_by(answer, sample.weight)
    rates = sums_by(answer, sample.weight * sample.poor) / np.maximum(mass, 1e-300)
    notes = []
    if isinstance(term, Term) and ((rates[mass > 0] == 0) | (rates[mass > 0] == 1)).any():
        notes.append(
            f"Separation in {name}: all who give one of its answers are poor, or none is. Its "
            "points are held finite, and rest on little evidence."
        )
    if not candidate.ordered:
        return notes
    in_order = slice(len(mass) - candidate.has_blank)
    steps = np.diff(rates[in_order])
    if candidate.fixed and (steps > 0).any() and (steps < 0).any():
        notes.append(
            f"The answers of {name} are as the study fixes them, though their poverty rates "
            f"({', '.join(f'{rate:.0%}' for rate in rates[in_order])}) are not monotone."
        )
    own = -trend(rates[in_order], mass[in_order])
    given = _points_trend(term, mass[in_order])
    if own * given < 0:
        notes.append(_reversal(name, own, bool(candidate.direction)))
    if isinstance(term, Term) and not np.ptp(term.points):
        notes.append(f"{name} is asked as the study requires, but all its answers score the same.")
    return notes


def _points_trend(term: Term | UnitTerm, mass: Floats) -> int:
    if isinstance(term, UnitTerm):
        return int(np.sign(term.points))
    return trend(term.points[: len(mass)].astype(float), mass)


def _reversal(name: str, own: int, declared: bool) -> str:
    alone, points = ("less", "fewer") if own > 0 else ("more", "more")
    cause = "as its `direction` says" if declared else "given the other questions"
    return (
        f"Reversal in {name}: on its own, a higher answer goes with {alone} poverty, but it earns "
        f"{points} points, {cause}."
    )
