"""Cross-validation: build cards on some clusters, and score the households of the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import chdtr

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.parallel import parallel_map
from povcard.methods.build import BuiltCard, GroupSample, build_card, prepare_samples
from povcard.methods.steps.cutoffs import standings
from povcard.methods.steps.totals import Totals, full_totals
from povcard.methods.table import Fit
from povcard.scoring.binding import expected_headers
from povcard.scoring.ranking import has_one_ranking
from povcard.scoring.rules import likelihood_columns
from povcard.scoring.scorer import answers_given
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.design import Design
from povcard.stats.resampling import cluster_folds, cluster_split
from povcard.survey.card_settings import CardSettings
from povcard.survey.loading import load_survey
from povcard.survey.survey import Survey

TEST_SHARE = 0.3
MISTAKEN_IDENTITY = 0.001  # the chance of taking a new sample for a card's own survey
MIN_DEGREES_OF_FREEDOM = 5  # of the test that recognises a card's own survey
Basis = Literal["folds", "split", "same survey", "given survey"]


@dataclass(frozen=True, eq=False)
class Predictions:
    """What the scorer gives each household. An unscored household is not eligible."""

    eligible: Bools
    asked: Floats  # NaN if unscored, as are the likelihoods
    likelihoods: dict[str, Floats]
    risk: Floats  # highest for the poorest, and comparable across folds; -inf if unscored
    problem: list[str]  # one reason for each unscored household
    band: list[str | None] = field(default_factory=list)  # empty if the card has no bands

    @classmethod
    def concatenate(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Join the predictions of several folds, in their order."""
        return cls(
            np.concatenate([part.eligible for part in parts]),
            np.concatenate([part.asked for part in parts]),
            {
                line: np.concatenate([part.likelihoods[line] for part in parts])
                for line in parts[0].likelihoods
            },
            np.concatenate([part.risk for part in parts]),
            [problem for part in parts for problem in part.problem],
            [band for part in parts for band in part.band],
        )

    @property
    def scored(self) -> Bools:
        return self.risk > -np.inf

    @property
    def finite_risk(self) -> Floats:
        """The risk as an ROC curve needs it: finite, with the unscored ranked last."""
        return np.nan_to_num(self.risk, neginf=-1e18)

    def mean_asked(self, weight: Floats) -> float:
        """Return the mean number of questions that a scored household is asked."""
        scored = self.scored
        return float(np.average(self.asked[scored], weights=weight[scored])) if scored.any() else 0


@dataclass(frozen=True, eq=False)
class Fold:
    """The training and test households of one fold. Without validation they are the same."""

    train: Survey
    test: Survey
    rows: Ints  # of the test households, in the whole survey
    samples: tuple[GroupSample, ...] | None = None  # the training households, ready to be fitted


@dataclass(frozen=True, eq=False)
class Validation:
    """A card for each fold of a survey, and the predictions for the folds' test households."""

    basis: Basis
    survey: Survey
    folds: tuple[Fold, ...]
    cards: tuple[Card, ...]
    built: tuple[BuiltCard, ...] = ()
    by_fold: tuple[Predictions, ...] = ()  # Without these, the cards are scored when first needed.

    @property
    def held_out(self) -> bool:
        return self.basis in ("folds", "split")

    @cached_property
    def rows(self) -> Ints:
        """The test households' rows in the survey, fold after fold. All arrays have this order."""
        return np.concatenate([fold.rows for fold in self.folds])

    @cached_property
    def test(self) -> Survey:
        """The test households of all the folds."""
        return self.survey.take(self.rows)

    @cached_property
    def design(self) -> Design:
        """The test households' design, weighted in the study's unit."""
        return self.test.design_for()

    @cached_property
    def predictions(self) -> Predictions:
        if self.by_fold:
            return Predictions.concatenate(self.by_fold)
        first = self.cards[0]
        by_score = ranks_by_score(first, is_only_card=all(card is first for card in self.cards))
        pairs = zip(self.cards, self.folds, strict=True)
        return Predictions.concatenate([predict(card, fold.test, by_score) for card, fold in pairs])


def ranks_by_score(card: Card, is_only_card: bool) -> bool:
    """Tell whether every household gets a score on one scale, which is finer than likelihoods."""
    return is_only_card and has_one_ranking(card) and not card.has_stops


def predict(card: Card, survey: Survey, by_score: bool = False) -> Predictions:
    """Score a survey. The risk is the likelihood, or follows the score if `by_score` or none."""
    scorer, frame = survey.scorer(card)
    scores, groups = scorer.results(frame)
    columns = zip(card.lines, likelihood_columns(card.lines), strict=False)
    risk = scores["likelihood"].to_numpy()
    if by_score or not card.lines:
        index = np.zeros(len(risk), int) if groups is None else groups.fill_null(0).to_numpy()
        risk = -standings(card, index, scores["score"].cast(float).to_numpy())
    return Predictions(
        scores["eligible"].fill_null(False).to_numpy(),
        scores["asked"].cast(float).to_numpy(),
        {line: scores[column].to_numpy() for line, column in columns},
        np.where(np.isnan(risk), -np.inf, risk),
        scores["problem"].drop_nulls().to_list(),
        scores["band"].to_list() if card.has_bands else [],
    )


def make_folds(survey: Survey, settings: CardSettings) -> tuple[Fold, ...]:
    """Hold out whole clusters, and prepare each fold once for all the cards built on it."""
    folds = split_folds(survey, settings)
    return tuple(replace(each, samples=prepare_samples(each.train, settings)) for each in folds)


def split_folds(survey: Survey, settings: CardSettings) -> tuple[Fold, ...]:
    """Hold out whole clusters. This needs no indicators, and so serves finished cards too."""
    if settings.validation == "none":
        return (Fold(survey, survey, np.arange(len(survey))),)
    if settings.validation == "split":
        tests = [cluster_split(survey.design, TEST_SHARE, settings.seed)]
        if len(np.unique(survey.poor[tests[0]])) < 2:
            error = InputError("evaluation.one_class_held_out", share=TEST_SHARE)
            raise error.within(survey.table.name)
    else:
        fold = cluster_folds(survey.design, settings.folds, settings.seed)
        tests = [fold == index for index in range(settings.folds)]
    return tuple(Fold(survey.take(~e), survey.take(e), np.flatnonzero(e)) for e in tests)


def validate(
    survey: Survey,
    settings: CardSettings,
    folds: tuple[Fold, ...] | None = None,
    fit: Fit | None = None,
) -> Validation:
    """Run the whole build in each fold: blanks, bins, selection, look-up, cut-off and stops."""
    folds = folds or make_folds(survey, settings)

    def run(fold: Fold) -> tuple[BuiltCard, Predictions]:
        built = build_card(fold.train, settings, fit, fold.samples)
        return built, predict(built.card, fold.test, ranks_by_score(built.card, len(folds) == 1))

    task = Note("evaluation.validating", method=settings.method)
    built, predictions = zip(*parallel_map(run, folds, task), strict=True)
    basis: Basis = "same survey" if settings.validation == "none" else settings.validation
    return Validation(basis, survey, folds, tuple(each.card for each in built), built, predictions)


def evaluate_card(card: Card, survey: Survey, basis: Basis) -> Validation:
    """Test one finished card on every household of a survey."""
    return Validation(basis, survey, (Fold(survey, survey, np.arange(len(survey))),), (card,))


def was_built_on(card: Card, survey: Survey) -> bool:
    """Tell whether households of this survey built the card, also under another `where`."""
    if _is_own_survey(card, survey):
        return True
    if card.monitoring is None or card.monitoring.where == survey.study.survey.where:
        return False
    original = survey.study.changed(survey={"where": card.monitoring.where})
    try:
        part = load_survey(original, expected_headers(card))
    except InputError:  # The card's condition does not fit this file, so the file is another.
        return False
    return bool(np.isin(part.rows, survey.rows).any()) and _is_own_survey(card, part)


def _is_own_survey(card: Card, survey: Survey) -> bool:
    """Tell whether this is the card's own survey, even with a few households more or fewer."""
    # Labels are not checked here, since a file whose labels differ is refused when it is scored.
    totals = full_totals(card, survey.accepting_labels())
    return card.survey.fingerprint == totals.fingerprint or _shares_coincide(card, survey, totals)


def _shares_coincide(card: Card, survey: Survey, totals: Totals) -> bool:
    """Tell whether the answers' shares are closer to the card's than a new sample's could be."""
    if card.monitoring is None or not card.survey.fingerprint:
        return False
    weight, chi_square, freedom = survey.design_for(card.unit).weight, 0.0, 0
    for index, group_card in enumerate(card.group_cards):
        rows = totals.group_index == index
        for question in group_card.questions if rows.any() else ():
            stored = np.array([answer.share or 0 for answer in question.answers])
            if (seen := stored > 0).sum() < 2:
                continue
            codes = answers_given(question, totals.answers)[rows]
            now = np.bincount(codes, weight[rows], len(stored))[: len(stored)] / weight[rows].sum()
            # Clusters and the card's own sample only add to the variance of independent draws.
            size = weight[rows].sum() ** 2 / (weight[rows] @ weight[rows])
            chi_square += size * float(((now - stored)[seen] ** 2 / stored[seen]).sum())
            freedom += int(seen.sum()) - 1
    return freedom >= MIN_DEGREES_OF_FREEDOM and bool(
        chdtr(freedom, chi_square) < MISTAKEN_IDENTITY
    )
