"""The methods by name."""

from collections.abc import Callable
from importlib import import_module

from povcard.methods.steps.draft import Draft, Sample
from povcard.survey.card_settings import CardSettings, Method

Fit = Callable[[Sample, CardSettings], Draft]

# Each module has a function `fit`. Only the one in use is imported.
_MODULES: dict[Method, str] = {
    "joint": "joint.method",
    "woe": "woe",
    "scorecard": "scorecard",
    "pmt": "pmt",
    "pat": "pat",
    "probit": "probit.method",
    "lda": "lda",
    "pca": "pca",
}


def method_named(name: Method) -> Fit:
    fit: Fit = import_module(f"povcard.methods.{_MODULES[name]}").fit
    return fit
