"""The classifier, which builds a card and predicts with it."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from povcard.building.build import build
from povcard.card.card import Card
from povcard.card.monitoring import Origin
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.sources import Data, open_source
from povcard.stats.arrays import Floats
from povcard.survey.study import Study

# No feature is likely to have these names, and the card does not keep them.
_POOR, _WEIGHT, _CLUSTER = "povcard: poor", "povcard: weight", "povcard: cluster"
_MAX_MEAN_COUNT = 10  # Whole weights with a higher mean expand a sample to its population.
_NO_CARD = ("methods.no_usable_indicator", "methods.no_useful_indicator")


class ScorecardClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Builds a card in `fit`, as `povcard.build` does, and predicts with its rounded points.

    The second of the two classes, such as 1 or True, is the poor. A household that the card cannot
    score is predicted not to be poor, with a probability of 0, and a warning counts such
    households. If no feature helps, there is no card, and everyone gets the poverty rate.

    Args:
        method: The method that chooses the questions and points, as in `povcard.build`.
        questions: The number of questions.
        target: The share of households to predict as poor, or "poverty_rate" for the rate in the
            training data, which is the default of `povcard.build`. With None, a household is
            predicted as poor if that is more likely than not, as is usual in scikit-learn.
        indicators: Settings for some features by name, as in a study's `[indicators]`. Otherwise
            numbers are of the kind "number", and text and categories of the kind "choice". The
            columns of an array are called x0, x1 and so on.

    Attributes:
        card_: The fitted card, to print, save or export; or None if no feature helps.
        classes_: The label of the non-poor, then that of the poor.
        poverty_rate_: The weighted share of the poor in the training data.
        n_features_in_: The number of features.
        feature_names_in_: Their names, if `fit` was given a data frame.

    Examples:
        >>> import numpy as np
        >>> from sklearn.model_selection import GroupKFold, cross_val_score
        >>> from povcard.sklearn import ScorecardClassifier
        >>> random = np.random.default_rng(0)
        >>> assets = random.integers(0, 3, (600, 5))
        >>> poor = assets.sum(axis=1) + random.normal(size=600) < 4
        >>> areas = cross_val_score(
        ...     ScorecardClassifier(questions=3),
        ...     assets,
        ...     poor,
        ...     groups=np.arange(600) // 10,
        ...     cv=GroupKFold(3),
        ...     scoring="roc_auc",
        ...     params={"sample_weight": random.uniform(1, 2, 600)},
        ... )
    """

    def __init__(
        self,
        method: str = "joint",
        *,
        questions: int = 10,
        target: float | Literal["poverty_rate"] | None = None,
        indicators: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.method = method
        self.questions = questions
        self.target = target
        self.indicators = indicators

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Build the card.

        Args:
            X: The answers, with a row for each household: an array, or a pandas or Polars frame.
            y: Whether each household is poor.
            sample_weight: The survey weights, whose scale changes nothing. To count people,
                multiply them by household size. Whole numbers with a mean under 10 are instead
                counts of repeated rows, as elsewhere in scikit-learn. If they are survey weights,
                divide them by their sum.
            groups: The survey's cluster of each household.

        Returns:
            The classifier itself.
        """
        features = self._features(X, reset=True)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        weight = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        check_consistent_length(features, labels, weight, groups)
        self.classes_ = np.unique(labels)
        if weight.ndim != 1 or not (
            np.isfinite(weight).all() and weight.min() >= 0 and weight.any()
        ):
            raise InputError("sklearn.bad_sample_weight")
        if type_of_target(labels) != "binary":
            raise InputError("sklearn.not_binary", count=len(self.classes_))
        if len(np.unique(labels[weight > 0])) < 2:
            raise InputError("sklearn.one_class")
        if isinstance(self.classes_[1], str):
            warnings.warn(
                str(Note("sklearn.text_labels", poor=str(self.classes_[1]))), stacklevel=2
            )
        poor = labels == self.classes_[1]
        self.poverty_rate_ = float(np.average(poor, weights=weight))
        design = {_POOR: poor.astype(int), _WEIGHT: weight}
        design |= {} if groups is None else {_CLUSTER: np.unique(groups, return_inverse=True)[1]}
        households = features.hstack(pl.DataFrame(design))
        if (weight % 1 == 0).all() and weight.mean() < _MAX_MEAN_COUNT:
            repeated = np.repeat(np.arange(len(weight)), weight.astype(int))
            households = households[repeated].with_columns(pl.lit(1.0).alias(_WEIGHT))
        households = households.filter(pl.col(_WEIGHT) > 0)
        self.card_ = self._build(households, features.schema)
        return self

    def predict(self, X: Data) -> NDArray[Any]:
        """Return the class of the poor for each household that the card makes eligible."""
        eligible = self._results(X)[1]
        return np.asarray(self.classes_[eligible.astype(int)])

    def predict_proba(self, X: Data) -> Floats:
        """Return each household's likelihoods of not being poor and of being poor."""
        likelihood = self._results(X)[0]
        return np.column_stack([1 - likelihood, likelihood])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _features(self, X: Data, reset: bool) -> pl.DataFrame:
        """Check the features against those of `fit`, and return them under their names."""
        is_frame = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        checked = validate_data(
            self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite="allow-nan"
        )
        frame = open_source(X).read(X.columns) if is_frame else pl.from_numpy(checked, orient="row")
        numbered = (f"x{at}" for at in range(frame.width))
        frame.columns = list(getattr(self, "feature_names_in_", numbered))
        return frame

    def _build(self, households: pl.DataFrame, features: pl.Schema) -> Card | None:
        kinds = {
            name: {"kind": "number" if dtype.is_numeric() else "choice"}
            for name, dtype in features.items()
        }
        kinds |= {
            name: kinds.get(name, {}) | dict(e) for name, e in (self.indicators or {}).items()
        }
        cluster = _CLUSTER if _CLUSTER in households else None
        survey = {"file": households, "poor": _POOR, "weight": _WEIGHT, "cluster": cluster}
        try:
            card = build(
                Study(survey=survey, indicators=kinds),
                method=self.method,
                questions=self.questions,
                target=None if self.target == "poverty_rate" else self.target,
                validation="none",
            ).card
        except InputError as error:
            if error.code not in _NO_CARD:
                raise
            warnings.warn(str(Note("sklearn.no_card", cause=error.message)), stacklevel=3)
            return None
        card = card.model_copy(update={"survey": Origin(fingerprint=card.survey.fingerprint)})
        return _with_even_odds_cutoff(card) if self.target is None else card

    def _results(self, X: Data) -> tuple[Floats, NDArray[np.bool_]]:
        """Return each household's likelihood of being poor, and whether it is eligible."""
        check_is_fitted(self)
        features = self._features(X, reset=False)
        if self.card_ is None:
            rate = np.full(features.height, self.poverty_rate_)
            return rate, rate > 0.5
        scores = self.card_.score(features, accept_codes=True)
        if len(problems := scores["problem"].drop_nulls()):
            note = Note("sklearn.unscored_predictions", count=len(problems), problem=problems[0])
            warnings.warn(str(note), stacklevel=3)
        likelihood = scores["likelihood"].fill_null(0).to_numpy()
        return likelihood, scores["eligible"].fill_null(False).to_numpy()


def _with_even_odds_cutoff(card: Card) -> Card:
    """Set the cut-off at the highest score at which a household is more likely poor than not."""
    (group_card,), lookup = card.group_cards, card.lookup[0]
    starts = [*lookup.scores, group_card.score_range[1] + 1]
    cutoff = starts[sum(likelihood > 0.5 for likelihood in lookup.likelihoods)] - 1
    return card.with_group_cards(
        (group_card.model_copy(update={"cutoff": cutoff}),)
    ).with_checksum()
