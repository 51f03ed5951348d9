"""An asset index: the first principal component, and the questions that best reproduce it.

Poverty plays no part in the answers, the choice of questions or the points. It only says which
end of the component is the rich one, as the indicators may be possessions or deprivations.
"""

from dataclasses import replace

import numpy as np

from povcard.core.messages import Note
from povcard.methods.lda import least_squares_draft
from povcard.methods.steps.binning import ClassWeights, bin_answers
from povcard.methods.steps.coding import CodedCandidate
from povcard.methods.steps.draft import Candidate, Draft, Sample
from povcard.stats.arrays import Floats, sums_by
from povcard.stats.linear import weighted_gram
from povcard.stats.roc import area
from povcard.survey.card_settings import CardSettings

RARE_SHARE = 0.005  # Once standardised, the dummy of a rarer answer is mostly noise.
WEAK_AUC = 0.6


def fit(sample: Sample, settings: CardSettings) -> Draft:
    """Select the questions that best reproduce the first principal component."""
    component, explained = first_component(sample)
    auc = area(-component, sample.poor, sample.weight)
    wealth, auc = (component, auc) if auc >= 0.5 else (-component, 1 - auc)
    pool = [_code_candidate(candidate, wealth, sample.weight) for candidate in sample.candidates]
    draft = least_squares_draft(pool, sample, wealth, settings)
    code = "methods.weak_component" if auc < WEAK_AUC else "methods.component"
    note = Note(code, explained=explained, auc=auc)
    return replace(draft, criterion=Note("methods.criterion_component"), notes=(note, *draft.notes))


def first_component(sample: Sample) -> tuple[Floats, float]:
    """Return each household's score, of arbitrary sign, and the share of variance explained."""
    share = sample.weight / sample.weight.sum()
    columns = [column for each in sample.candidates for column in _component_columns(each, share)]
    x = np.array(columns, dtype=float).T
    x -= share @ x
    covariance = weighted_gram(x, share)
    spread = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
    return x @ (vectors[:, -1] / spread), float(values[-1] / len(values))


def _component_columns(candidate: Candidate, share: Floats) -> list[Floats]:
    """Code numbers as they are, ordered answers by rank, and choices and blanks as dummies."""
    codes = candidate.codes
    blank, mass = codes == candidate.levels, np.bincount(codes, share)[: candidate.levels]
    columns = [blank] if candidate.has_blank else []
    if not candidate.ordered and candidate.levels > 2:
        common = np.flatnonzero(mass >= min(RARE_SHARE, mass.max()))
        columns += [codes == level for level in common]
    elif candidate.levels > 1:
        values = codes if candidate.numbers is None or candidate.fixed else candidate.numbers
        columns.append(np.where(blank, np.average(values[~blank], weights=share[~blank]), values))
    return columns


def _code_candidate(candidate: Candidate, wealth: Floats, weight: Floats) -> CodedCandidate:
    """Bin a candidate by the usual rules, with a low component in the place of poverty."""
    richness = (wealth - wealth.min()) / np.ptp(wealth)
    sides = (weight * (1 - richness), weight * richness)
    tally = ClassWeights(*(sums_by(candidate.codes, side) for side in sides))
    return CodedCandidate(candidate, tally, bin_answers(candidate, tally, "crosstab"), "dummies")
