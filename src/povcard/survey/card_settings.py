"""The `[card]` section of a study: the method, the card's length and the rule for its cut-off."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from povcard.card.model import Model, Wording
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError
from povcard.core.limits import MAX_QUESTIONS

Fraction = Annotated[float, Field(gt=0, lt=1)]


class CutoffRule(Model):
    """How the cut-off is chosen. With nothing set, the share eligible is the poverty rate."""

    target: Fraction | None = None
    coverage: Annotated[float, Field(gt=0, le=1)] | None = None
    exclusion: Annotated[float, Field(gt=0, le=1)] | None = None
    cost_ratio: Annotated[float, Field(gt=0)] | None = None
    rule: Literal["accuracy", "youden"] | None = None

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        given = [name for name in CutoffRule.model_fields if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError("survey.several_cutoff_rules", keys=given)
        return self


class CardSettings(CutoffRule):
    """The `[card]` section of a study."""

    name: Wording | None = None
    method: str = "joint"  # `povcard.methods.table` checks the name.
    questions: int | None = Field(None, ge=1, le=MAX_QUESTIONS, strict=True)
    unit: Unit | None = None
    validation: Literal["folds", "split", "none"] = "folds"
    folds: int = Field(5, ge=2, le=50)
    seed: int = Field(0, ge=0)
    by: str | None = None
    average_questions: float | None = Field(None, ge=1, le=MAX_QUESTIONS)
    stops: Literal["likely", "exact"] | None = None
    stepwise: Literal["backward", "forward", "both"] = "backward"
    pr: Fraction = 0.0001
    pe: Fraction | None = None
    grouped: bool = False
    double_odds_points: float = Field(20, gt=0, le=1000)
    even_odds_score: float = Field(300, ge=0, le=100_000)

    def with_rule(self, rule: CutoffRule) -> Self:
        """Return the settings with another rule for the cut-off."""
        return self.model_copy(update={key: getattr(rule, key) for key in CutoffRule.model_fields})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.stepwise == "both" and self.pe is not None and self.pe >= self.pr:
            raise InputError("survey.pe_not_under_pr")
        if self.average_questions and self.questions and self.average_questions > self.questions:
            raise InputError("survey.average_over_questions")
        if self.stops == "likely" and not self.average_questions:
            raise InputError("survey.likely_stops_need_average")
        if self.stops == "exact" and self.average_questions:
            raise InputError("survey.exact_stops_with_average")
        return self
