"""What cards say of households that they were not built on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import chdtr

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.parallel import parallel_map
from povcard.methods.build import BuiltCard, GroupSample, build_card, prepare_samples
from povcard.methods.steps.totals import Totals, full_totals
from povcard.methods.table import Fit
from povcard.scoring.binding import expected_headers
from povcard.scoring.rules import likelihood_columns
from povcard.scoring.scorer import answers_given
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.resampling import cluster_folds, cluster_split
from povcard.survey.card_settings import CardSettings
from povcard.survey.loading import load_survey
from povcard.survey.survey import Survey

TEST_SHARE = 0.3
COINCIDENCE = 0.001  # the chance of taking a new sample for a card's own survey
Basis = Literal["folds", "split", "same survey", "given survey"]


@dataclass(frozen=True, eq=False)
class Predictions:
    """By household, from the real scorer. An unscored household is not eligible."""

    eligible: Bools
    asked: Floats  # NaN if unscored, as are the likelihoods
    likelihoods: dict[str, Floats]
    risk: Floats  # ranks the poorest highest, across folds too; minus infinity if unscored
    problem: list[str]  # of the unscored only

    @property
    def scored(self) -> Bools:
        return self.risk > -np.inf

    @property
    def finite_risk(self) -> Floats:
        """For the ROC curve, in which the unscored rank last."""
        return np.nan_to_num(self.risk, neginf=-1e18)

    def mean_asked(self, weight: Floats) -> float:
        """Among the scored."""
        scored = self.scored
        return float(np.average(self.asked[scored], weights=weight[scored])) if scored.any() else 0


@dataclass(frozen=True, eq=False)
class Fold:
    """Households to build on, and others to judge on. Without validation they are the same."""

    train: Survey
    test: Survey
    rows: Ints  # of the test households, in the whole survey
    parts: tuple[GroupSample, ...] | None = None


@dataclass(frozen=True, eq=False)
class Validation:
    """Cards, each with the households that judge it. Arrays follow `rows`, fold after fold."""

    basis: Basis
    whole: Survey
    folds: tuple[Fold, ...]
    cards: tuple[Card, ...]
    built: tuple[BuiltCard, ...] = ()

    @property
    def held_out(self) -> bool:
        return self.basis in ("folds", "split")

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([fold.rows for fold in self.folds])

    @cached_property
    def survey(self) -> Survey:
        """The households judged."""
        return self.whole.take(self.rows)

    @cached_property
    def predictions(self) -> Predictions:
        # One card's own scores are finer than its look-up; several cards' do not compare.
        first = self.cards[0]
        by_score = all(card is first for card in self.cards) and not (first.by or first.has_stops)
        each = [
            predict(card, fold.test, by_score)
            for card, fold in zip(self.cards, self.folds, strict=True)
        ]
        return Predictions(
            np.concatenate([one.eligible for one in each]),
            np.concatenate([one.asked for one in each]),
            {
                line: np.concatenate([one.likelihoods[line] for one in each])
                for line in each[0].likelihoods
            },
            np.concatenate([one.risk for one in each]),
            [problem for one in each for problem in one.problem],
        )


def predict(card: Card, survey: Survey, by_score: bool = False) -> Predictions:
    scores = survey.score(card)
    columns = zip(card.lines, likelihood_columns(card.lines), strict=False)
    risk = scores["likelihood"] if card.lines and not by_score else -scores["score"].cast(float)
    return Predictions(
        scores["eligible"].fill_null(False).to_numpy(),
        scores["asked"].cast(float).to_numpy(),
        {line: scores[column].to_numpy() for line, column in columns},
        risk.fill_null(-np.inf).to_numpy(),
        scores["problem"].drop_nulls().to_list(),
    )


def make_folds(survey: Survey, settings: CardSettings) -> tuple[Fold, ...]:
    """Whole clusters are held out. Each fold is prepared once, for all the cards built on it."""
    if settings.validation == "none":
        return (Fold(survey, survey, np.arange(len(survey)), prepare_samples(survey, settings)),)
    if settings.validation == "split":
        tests = [cluster_split(survey.design, TEST_SHARE, settings.seed)]
        if len(np.unique(survey.poor[tests[0]])) < 2:
            raise InputError(
                f"{survey.table.name}: the 30% held out has no poor households, or no others, to "
                'judge a card on. Use validation = "folds", or another seed.'
            )
    else:
        fold = cluster_folds(survey.design, settings.folds, settings.seed)
        tests = [fold == index for index in range(settings.folds)]
    trains = [survey.take(~test) for test in tests]
    return tuple(
        Fold(train, survey.take(test), np.flatnonzero(test), prepare_samples(train, settings))
        for train, test in zip(trains, tests, strict=True)
    )


def validate(
    survey: Survey,
    settings: CardSettings,
    folds: tuple[Fold, ...] | None = None,
    fit: Fit | None = None,
) -> Validation:
    """The whole build inside each fold: blanks, bins, selection, look-up, cut-off and stops."""
    folds = folds or make_folds(survey, settings)

    def build(fold: Fold) -> BuiltCard:
        return build_card(fold.train, settings, fit, fold.parts)

    built = tuple(parallel_map(build, folds, f"Validating {settings.method}"))
    basis: Basis = "same survey" if settings.validation == "none" else settings.validation
    return Validation(basis, survey, folds, tuple(each.card for each in built), built)


def evaluate_card(card: Card, survey: Survey) -> Validation:
    """One finished card on all of a survey."""
    basis: Basis = "same survey" if was_built_on(card, survey) else "given survey"
    return evaluate_on_all(card, survey, basis)


def evaluate_on_all(card: Card, survey: Survey, basis: Basis) -> Validation:
    fold = Fold(survey, survey, np.arange(len(survey)))
    return Validation(basis, survey, (fold,), (card,))


def was_built_on(card: Card, survey: Survey) -> bool:
    """Tell whether households of this survey built the card, also under another `where`."""
    if _is_own_survey(card, survey):
        return True
    if card.monitoring is None or card.monitoring.where == survey.study.survey.where:
        return False
    then = survey.study.changed(survey={"where": card.monitoring.where})
    try:
        part = load_survey(then, expected_headers(card))
    except InputError:  # The card's condition does not fit this file, so the file is another.
        return False
    return bool(np.isin(part.rows, survey.rows).any()) and _is_own_survey(card, part)


def _is_own_survey(card: Card, survey: Survey) -> bool:
    """Tell whether this is the card's own survey, even with a few households more or fewer."""
    # Codes suffice to tell: a file whose labels differ is refused where it is scored.
    totals = full_totals(card, survey.accepting_labels())
    return card.survey.fingerprint == totals.fingerprint or _shares_coincide(card, survey, totals)


def _shares_coincide(card: Card, survey: Survey, totals: Totals) -> bool:
    """Tell whether the answers' shares are closer to the card's than a new sample's could be."""
    if card.monitoring is None or not card.survey.fingerprint:
        return False
    weight, chi_square, freedom = survey.design_for(card.unit).weight, 0.0, 0
    for index, sheet in enumerate(card.sheets):
        rows = totals.sheet == index
        for question in sheet.questions if rows.any() else ():
            then = np.array([answer.share or 0 for answer in question.answers])
            if (given := then > 0).sum() < 2:
                continue
            codes = answers_given(question, totals.answers)[rows]
            now = np.bincount(codes, weight[rows], len(then))[: len(then)] / weight[rows].sum()
            # Clusters and the card's own sample only add to the variance of independent draws.
            size = weight[rows].sum() ** 2 / (weight[rows] @ weight[rows])
            chi_square += size * float(((now - then)[given] ** 2 / then[given]).sum())
            freedom += int(given.sum()) - 1
    return freedom >= 5 and bool(chdtr(freedom, chi_square) < COINCIDENCE)
