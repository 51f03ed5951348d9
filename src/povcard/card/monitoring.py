"""What a card keeps of its survey, so that later poverty rates get honest intervals."""

from typing import Literal

from pydantic import Field

from povcard.card.model import Model
from povcard.card.question import Share

Unit = Literal["people", "households"]


class SamplingVariance(Model):
    """How much a mean varies from one sample of the survey's design to the next."""

    sd: float = Field(ge=0, description="The standard error, times the root of the clusters.")
    within: Share = Field(description="The share of its variance that arises within clusters.")


class SamplingVariances(Model):
    """For planning a sample."""

    poor: SamplingVariance
    likelihood: SamplingVariance
    residual: SamplingVariance


class ErrorComponents(Model):
    """For one line and unit. Each error is a root mean square, as a fraction."""

    line: str
    unit: Unit
    rate: Share = Field(description="The poverty rate in the card's year.")
    rate_se: Share
    own: Share = Field(description="The card's error for the whole population.")
    place: Share | None = Field(None, description="Its further error for any part of it.")
    groups: dict[str, Share] = Field({}, description="The same, for the groups of these columns.")
    noise: SamplingVariances | None = None


class StepShares(Model):
    """The answer shares of a question with points per unit."""

    group: int = Field(0, ge=0, description="The index of the card's group.")
    column: str
    shares: tuple[Share, ...]


class Monitoring(Model):
    """Written by povcard build, and read by povcard estimate."""

    clusters: int = Field(ge=1)
    households: int = Field(ge=1)
    where: str | None = Field(None, description="The part of its survey that built the card.")
    errors: tuple[ErrorComponents, ...]
    group_shares: tuple[Share, ...] = ()
    steps: tuple[StepShares, ...] = ()

    def errors_for(self, line: str, unit: Unit) -> ErrorComponents | None:
        return next((e for e in self.errors if (e.line, e.unit) == (line, unit)), None)
