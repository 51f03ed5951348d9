"""Fisher's linear discriminant, on a dummy for each answer.

Least squares of a 0/1 outcome gives S⁻¹(m1 - m0) times a positive number, which the scale of 0 to
100 removes. The question with the best R² is also the one with the least Wilks' lambda.
"""

from povcard.methods.steps.coding import CodedCandidate, code_candidates
from povcard.methods.steps.draft import Draft, Sample
from povcard.methods.steps.regressions import LeastSquares
from povcard.methods.steps.scaling import zero_to_hundred
from povcard.methods.steps.selection import select_forward
from povcard.methods.table import DEFAULT_QUESTIONS
from povcard.stats.arrays import Floats
from povcard.survey.card_settings import CardSettings


def fit(sample: Sample, settings: CardSettings) -> Draft:
    """Select and fit questions by least squares of not being poor."""
    pool = code_candidates(sample, "crosstab", "dummies")
    return least_squares_draft(pool, sample, (~sample.poor).astype(float), settings)


def least_squares_draft(
    pool: list[CodedCandidate], sample: Sample, wealth: Floats, settings: CardSettings
) -> Draft:
    """Select the questions that best predict `wealth` (MaxR), with points from 0 to 100."""
    estimator = LeastSquares.of(wealth, sample.weight)
    chosen = select_forward(pool, estimator, settings.questions or DEFAULT_QUESTIONS)
    terms = chosen.model.terms(zero_to_hundred(chosen.model.effects))
    return Draft(terms, estimator.criterion, chosen.steps, chosen.notes, chosen.model.predicted)
