"""What a card keeps of its survey: the design, and the errors that later poverty rates need."""

from typing import Literal

from pydantic import Field

from povcard.card.model import Model, NameList
from povcard.card.question import Share
from povcard.core.limits import MAX_MEMBERS

Unit = Literal["people", "households"]


class Origin(Model):
    """The year of the card's survey, and the names of its design columns."""

    year: int | None = None
    id: NameList = ()
    size: str | None = None
    most_size: int | None = Field(None, ge=1, description="The greatest credible household size.")
    weight: str | None = None
    strata: NameList = ()
    cluster: str | None = None
    fingerprint: str | None = Field(None, description="Tells that survey from any other.")

    @property
    def size_limit(self) -> int:
        """Return the most members that a household may have, for it to be counted in people."""
        return self.most_size or MAX_MEMBERS


class SamplingVariance(Model):
    """The variation of a mean from one sample of the survey's design to the next."""

    sd: float = Field(ge=0, description="The standard error, times the root of the clusters.")
    within: Share = Field(description="The share of its variance that arises within clusters.")


class SamplingVariances(Model):
    """The variances that are needed to plan a sample."""

    poor: SamplingVariance
    likelihood: SamplingVariance
    residual: SamplingVariance


class ErrorComponents(Model):
    """The errors of a poverty rate for one line and unit, as root mean squares of fractions."""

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
    """The figures that `build` keeps so that `estimate` can give intervals."""

    clusters: int = Field(ge=1)
    households: int = Field(ge=1)
    where: str | None = Field(None, description="The part of its survey that built the card.")
    errors: tuple[ErrorComponents, ...]
    group_shares: tuple[Share, ...] = ()
    steps: tuple[StepShares, ...] = ()

    def errors_for(self, line: str, unit: Unit) -> ErrorComponents | None:
        """Return the errors for a line and a unit, if the card has them."""
        return next((e for e in self.errors if (e.line, e.unit) == (line, unit)), None)
