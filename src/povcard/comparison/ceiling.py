"""A regression on every indicator: what a card could reach if length and plainness were free."""

import numpy as np
from scipy.special import expit

from povcard.evaluation.validation import Fold, Predictions
from povcard.methods.steps.candidates import prepare
from povcard.methods.steps.draft import Candidate, Sample
from povcard.stats.arrays import Bools, Floats, sums_by
from povcard.stats.fits import fit_binary
from povcard.survey.survey import Survey

STEPS = 12  # at most, for a number or an ordered indicator
SOFTNESS = 0.25  # of the label, in log welfare
RIDGE = 10.0  # in households


def ceiling_verdicts(survey: Survey, folds: tuple[Fold, ...], share: float) -> Predictions:
    """A ridge logit on steps and dummies, fitted in each fold, with the card's share eligible."""
    sample = prepare(survey, share).sample
    columns = [column for each in sample.candidates for column in _columns(each, sample.weight)]
    x = np.array([np.ones(len(survey), bool), *columns]).T
    chances, eligible = [], []
    for fold in folds:
        train = np.isin(survey.rows, fold.train.rows)
        chance = _fitted(x, sample, train)
        weight = sample.weight[train]
        least = np.quantile(chance[train], 1 - share, weights=weight, method="inverted_cdf")
        chances.append(chance[fold.rows])
        eligible.append(chances[-1] > least)
    risk = np.concatenate(chances)
    asked = np.full(len(risk), float(len(sample.candidates)))
    return Predictions(np.concatenate(eligible), asked, {}, risk, [])


def _columns(candidate: Candidate, weight: Floats) -> list[Bools]:
    codes = candidate.codes
    if not candidate.ordered:
        return [codes == level for level in range(candidate.width)]
    starts = np.arange(1, candidate.levels)
    if len(starts) > STEPS:
        below = np.cumsum(sums_by(codes, weight))[: len(starts)] / weight.sum()
        starts = starts[np.unique((below * STEPS).astype(int), return_index=True)[1]]
    blank = [codes == candidate.levels] if candidate.has_blank else []
    return [*((codes >= start) & (codes < candidate.levels) for start in starts), *blank]


def _fitted(x: Bools, sample: Sample, train: Bools) -> Floats:
    """Everyone's chance of being poor, so that the folds can be pooled."""
    poor, weight = sample.poor[train], sample.weight[train]
    label = poor if sample.log_ratio is None else expit(-sample.log_ratio[train] / SOFTNESS)
    index = x @ fit_binary(x[train].astype(float), label, np.sqrt(weight), ridge=RIDGE).coef
    line = np.column_stack([np.ones(len(index)), index])
    chance: Floats = expit(line @ fit_binary(line[train], poor, weight, ridge=0.01).coef)
    return chance
