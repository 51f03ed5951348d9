"""A regression on every indicator: what a card could reach with no limit on its length."""

import numpy as np
from scipy.special import expit

from povcard.evaluation.validation import Fold, Predictions
from povcard.methods.steps.candidates import prepare_sample
from povcard.methods.steps.draft import Candidate, Sample
from povcard.stats.arrays import Bools, Floats, sums_by
from povcard.stats.fits import fit_binary
from povcard.survey.survey import Survey

MAX_STEPS = 12  # dummies for a number or an ordered indicator
SOFTNESS = 0.25  # the scale, in log welfare, on which the label goes from poor to not poor
RIDGE = 10.0  # the penalty, in households


def predict_ceiling(survey: Survey, folds: tuple[Fold, ...], share: float) -> Predictions:
    """Fit a ridge logit on dummies in each fold, and make the given share eligible."""
    sample = prepare_sample(survey, share).sample
    columns = [column for each in sample.candidates for column in _dummies(each, sample.weight)]
    x = np.array([np.ones(len(survey), bool), *columns]).T
    chances, eligible = [], []
    for fold in folds:
        train = np.isin(survey.rows, fold.train.rows)
        chance = _predict_chances(x, sample, train)
        weight = sample.weight[train]
        threshold = np.quantile(chance[train], 1 - share, weights=weight, method="inverted_cdf")
        chances.append(chance[fold.rows])
        eligible.append(chances[-1] > threshold)
    risk = np.concatenate(chances)
    asked = np.full(len(risk), float(len(sample.candidates)))
    return Predictions(np.concatenate(eligible), asked, {}, risk, [])


def _dummies(candidate: Candidate, weight: Floats) -> list[Bools]:
    """Return a dummy for each answer, or for each step upward if the answers have an order."""
    codes = candidate.codes
    if not candidate.ordered:
        return [codes == level for level in range(candidate.width)]
    starts = np.arange(1, candidate.levels)
    if len(starts) > MAX_STEPS:
        below = np.cumsum(sums_by(codes, weight))[: len(starts)] / weight.sum()
        starts = starts[np.unique((below * MAX_STEPS).astype(int), return_index=True)[1]]
    blank = [codes == candidate.levels] if candidate.has_blank else []
    return [*((codes >= start) & (codes < candidate.levels) for start in starts), *blank]


def _predict_chances(x: Bools, sample: Sample, train: Bools) -> Floats:
    """Fit the training rows, and return calibrated chances so that the folds can be pooled."""
    poor, weight = sample.poor[train], sample.weight[train]
    label = poor if sample.log_ratio is None else expit(-sample.log_ratio[train] / SOFTNESS)
    index = x @ fit_binary(x[train].astype(float), label, np.sqrt(weight), ridge=RIDGE).coef
    line = np.column_stack([np.ones(len(index)), index])
    chance: Floats = expit(line @ fit_binary(line[train], poor, weight, ridge=0.01).coef)
    return chance
