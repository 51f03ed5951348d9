"""A poverty scorecard as a scikit-learn classifier. It needs `pip install "povcard[sklearn]"`."""

from povcard.sklearn.classifier import ScorecardClassifier

__all__ = ["ScorecardClassifier"]
