"""Duong's methods as four separable choices: binning, coding, estimator and scaling."""

from dataclasses import dataclass
from typing import Literal

from povcard.core.messages import Note
from povcard.methods.steps import scaling
from povcard.methods.steps.binning import Binning
from povcard.methods.steps.coding import Coding, code_candidates
from povcard.methods.steps.draft import Draft, Sample
from povcard.methods.steps.quantiles import fit_best_quantile
from povcard.methods.steps.regressions import CodedFit, Estimator, LeastSquares, Logit
from povcard.methods.steps.selection import select_forward
from povcard.methods.table import DEFAULT_QUESTIONS
from povcard.stats.arrays import Ints
from povcard.survey.card_settings import CardSettings


@dataclass(frozen=True)
class Recipe:
    """A method that bins and codes indicators, selects forward, and scales the fit to points."""

    binning: Binning
    coding: Coding
    estimator: Literal["logit", "ols", "quantile"]
    scaling: Literal["0-100", "100 x coefficient", "doubling the odds"]

    def fit(self, sample: Sample, settings: CardSettings) -> Draft:
        """Select questions and give their answers points."""
        estimator: Estimator = Logit(sample.poor, sample.weight)
        if self.estimator != "logit":
            assert sample.log_ratio is not None
            estimator = LeastSquares.of(sample.log_ratio, sample.weight)
        pool = code_candidates(sample, self.binning, self.coding)
        selection = select_forward(pool, estimator, settings.questions or DEFAULT_QUESTIONS)
        model, notes = selection.model, selection.notes
        if self.estimator == "quantile":
            best = fit_best_quantile(model.questions, sample)
            model = best.model
            notes += (Note("methods.best_quantile", tau=best.tau, bpac=best.bpac),)
        terms = model.terms(self._points(model, settings))
        return Draft(terms, estimator.criterion, selection.steps, notes, model.predicted)

    def _points(self, model: CodedFit, settings: CardSettings) -> list[Ints]:
        if self.scaling == "0-100":
            return scaling.zero_to_hundred(model.effects)
        if self.scaling == "100 x coefficient":
            return scaling.hundredfold(model.effects)
        return scaling.doubling_the_odds(
            model.effects, model.coef[0], settings.double_odds_points, settings.even_odds_score
        )
