"""The table of methods. To add one, write a module with a function `fit`, and give it a row here.

`povcard --help` reads this module, so it must not import NumPy, Polars or Pydantic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from povcard.core.errors import InputError, did_you_mean, examples

if TYPE_CHECKING:
    from povcard.methods.steps.draft import Draft, Sample
    from povcard.survey.card_settings import CardSettings
    from povcard.survey.study import Study

Fit = Callable[["Sample", "CardSettings"], "Draft"]

DEFAULT_QUESTIONS = 10


@dataclass(frozen=True)
class Method:
    """A way to choose a card's questions and points, and what other code must know about it."""

    module: str  # within povcard.methods
    chooses_length: bool = False  # With no `questions`, it keeps as many as pass its own test.
    needs_welfare: bool = False  # A 0/1 outcome is not enough for it.
    needs_poverty: bool = True  # If False, an asset index can stand in for a poverty line.

    @property
    def fit(self) -> Fit:
        """The module's function `fit`, imported when it is first needed."""
        fit: Fit = import_module(f"povcard.methods.{self.module}").fit
        return fit


METHODS = {
    "joint": Method("joint.method"),  # Questions, cuts and points chosen together
    "woe": Method("woe"),  # Weight of evidence and a logit
    "scorecard": Method("scorecard"),  # A logit on dummies
    "pmt": Method("pmt", needs_welfare=True),  # Least squares of log welfare
    "pat": Method("pat", needs_welfare=True),  # Quantile regression of log welfare
    "probit": Method("probit.method", chooses_length=True),  # Stepwise probit, with a survey check
    "lda": Method("lda"),  # Fisher's linear discriminant
    "pca": Method("pca", needs_poverty=False),  # The first principal component
}


def method_named(name: str) -> Method:
    """Return a method's row, or refuse an unknown name and suggest the nearest."""
    if name not in METHODS:
        hint = did_you_mean(name, METHODS)
        raise InputError(
            "methods.unknown_method", name=examples([name]), hint=hint, names=list(METHODS)
        )
    return METHODS[name]


def check_method(study: "Study") -> None:
    """Refuse a study whose method is unknown, or has too few questions for those `always` asked."""
    method, card = method_named(study.card.method), study.card
    if method.chooses_length or card.questions or card.average_questions:
        return
    try:
        study.check_room(DEFAULT_QUESTIONS)
    except InputError as error:
        raise error.within(study.name) from None
