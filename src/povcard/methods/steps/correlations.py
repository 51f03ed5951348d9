"""Record the correlations among a card's questions, by which it can detect a recoded file."""

import numpy as np

from povcard.card.card import Card
from povcard.card.correlations import CorrelationRow, Correlations, digests_of
from povcard.methods.steps.totals import Totals
from povcard.scoring.question_sets import QuestionSet, question_sets
from povcard.scoring.recoding_evidence import MIN_QUESTIONS, count_minority
from povcard.stats.arrays import Floats

MIN_HOUSEHOLDS = 200  # of a group
MIN_MINORITY = 20  # households, so that no figure describes a handful


def fit_correlations(card: Card, totals: Totals, weight: Floats) -> tuple[Correlations, ...]:
    """Fit a table for each group that is large enough, and one across the groups.

    `card` must have the questions, in their order, of the card that gave `totals`.
    """
    return tuple(filter(None, (_fit_table(each, totals, weight) for each in question_sets(card))))


def _fit_table(question_set: QuestionSet, totals: Totals, weight: Floats) -> Correlations | None:
    points = totals.answers.select(question_set.steps).to_numpy().astype(float)
    used = question_set.households(totals.answers).to_numpy() & (weight > 0)
    used &= ~np.isnan(points).any(axis=1)
    points, weight = points[used], weight[used]
    # A term has no codes to mix up, and one extreme number would decide its correlations.
    kept = [
        at
        for at, question in enumerate(question_set.questions)
        if not question.is_term and count_minority(points[:, at]) >= MIN_MINORITY
    ]
    if len(points) < MIN_HOUSEHOLDS or len(kept) < MIN_QUESTIONS:
        return None
    covariance = np.cov(points[:, kept].T, aweights=weight, ddof=0)
    sd = np.sqrt(np.diag(covariance))
    # Adding zero turns -0.0, which would be written with its sign, into 0.0.
    correlations = np.round(covariance / np.outer(sd, sd), 3) + 0.0
    rows = (
        CorrelationRow(
            column=question_set.questions[at].column,
            digests=digests_of(question_set.questions[at]),
            sd=float(f"{sd[row]:.3g}"),
            correlations=tuple(correlations[row, :row].tolist()),
        )
        for row, at in enumerate(kept)
    )
    return Correlations(across_groups=question_set.across_groups, rows=tuple(rows))
