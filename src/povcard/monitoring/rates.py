"""A round's poverty rates, with every source of error in their intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import asin, hypot, inf, isnan, nan, pi, sin, sqrt

from povcard.card.card import Card
from povcard.card.monitoring import ErrorComponents, Unit
from povcard.monitoring.answer_shifts import (
    AnswerShift,
    compare_answers,
    is_another_population,
    total_movement,
)
from povcard.monitoring.drift import place_drift_variance, shared_drift_variance, taper
from povcard.monitoring.estimator import RateBasis, RateEstimator
from povcard.monitoring.rounds import SurveyRound
from povcard.stats.arrays import Bools
from povcard.stats.design import critical_value
from povcard.stats.disclosure import MIN_HOUSEHOLDS

Z = critical_value(inf)


@dataclass(frozen=True)
class RateKey:
    """The line, unit and group of a rate. `by` and `group` are None for the rate of everyone."""

    line: str
    unit: Unit
    by: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class PovertyRate:
    """One poverty rate, with its 95% interval. The fields are the released columns of rates.csv."""

    key: RateKey
    year: int | None
    households: int
    rate: float
    low: float
    high: float
    sampling_low: float  # This interval leaves out the allowance for drift.
    sampling_high: float
    basis: RateBasis
    sample_se: float
    card_se: float  # The card's own error, with its error by place and that for the unscored.
    drift_se: float
    freedom: int
    by_card: float  # The rate before any correction.
    checked: int  # The number of households in the check sample.
    unscored: int
    if_unscored_not_poor: float
    if_unscored_poor: float


@dataclass(frozen=True, eq=False)
class RoundEstimate:
    """The rates that a card gives for one round, and how that round's answers have shifted."""

    card: Card
    sample: SurveyRound
    shifts: list[AnswerShift]
    local: bool  # The round covers only a part of the card's population.

    @property
    def card_age(self) -> int | None:
        return _card_age(self.card, self.sample)

    @property
    def headline_key(self) -> RateKey:
        unit = self.card.unit if self.card.unit in self.sample.units else "households"
        return RateKey(self.card.lines[0], unit)

    @property
    def headline(self) -> PovertyRate:
        return self.rates[self.headline_key]

    @property
    def lacks_card_error(self) -> bool:
        """Return whether the headline rests on a card whose own error was never measured."""
        return self.headline.basis != "check" and self.stored_errors(self.headline_key) is None

    @property
    def shown_shifts(self) -> list[AnswerShift]:
        """Return the shifts, except in groups of the card that have too few households to show."""
        return [each for each in self.shifts if each.group is None or not each.too_few]

    @cached_property
    def rates(self) -> dict[RateKey, PovertyRate]:
        return {key: self._rate(key, each, rows) for key, each, rows in domains(self.sample)}

    def stored_errors(self, key: RateKey) -> ErrorComponents | None:
        """Return the errors that the card stores for the key's unit, or else for households."""
        if (stored := self.card.monitoring) is None:
            return None
        return stored.errors_for(key.line, key.unit) or stored.errors_for(key.line, "households")

    def drift_variance(
        self, key: RateKey, basis: RateBasis, years: int, rate: float, movement: float
    ) -> float:
        """Return the variance of the drift that no check sample has removed."""
        shared = shared_drift_variance(years, rate, movement) if basis == "card" else 0
        by_place = basis != "check" and (self.local or key.by)
        return shared + (place_drift_variance(years, rate) if by_place else 0)

    def _card_variance(self, key: RateKey, basis: RateBasis, rate: float) -> float:
        errors = self.stored_errors(key)
        if errors is None or basis == "check":
            return 0.0
        any_place = errors.place or 0
        place = errors.groups.get(key.by, any_place) if key.by else 0
        place = max(place, any_place) if self.local else place
        own = errors.own if basis == "card" else 0
        return (own**2 + place**2) * (taper(rate) / taper(errors.rate)) ** 2

    def _rate(self, key: RateKey, estimator: RateEstimator, rows: Bools) -> PovertyRate:
        mean, by_card = estimator.estimate(rows), estimator.by_card(rows).value
        rate, se, unscored = mean.value, estimator.standard_error(mean), rows & ~self.sample.scored
        movement = total_movement(self.shifts, key.line)
        drift = self.drift_variance(key, mean.basis, self.card_age or 0, rate, movement)
        unscored_share = float(estimator.weight[unscored].sum() / estimator.weight[rows].sum())
        card = self._card_variance(key, mean.basis, rate)
        card += 0 if mean.basis == "check" else unscored_variance(unscored_share)
        lowest = 0 if isnan(by_card) else estimator.among_scored(rows, mean) * (1 - unscored_share)
        checked = int((rows & estimator.checked).sum())
        if checked == rows.sum() >= MIN_HOUSEHOLDS > unscored.sum() > 0:
            lowest = nan  # The rate less this bound would reveal the poverty of the few unscored.
        # The rule of three: a check sample in which all are poor, or none, shows no variance.
        min_margin = 3 / checked if mean.basis == "check" else 0
        return PovertyRate(
            key,
            self.sample.year,
            int(rows.sum()),
            rate,
            *_interval(rate, max(margin_of_error(se, mean.freedom, card + drift), min_margin)),
            *_interval(rate, max(margin_of_error(se, mean.freedom, card), min_margin)),
            mean.basis,
            se,
            sqrt(card),
            sqrt(drift),
            mean.freedom,
            by_card,
            checked,
            int(unscored.sum()),
            lowest,
            lowest + unscored_share,
        )


def estimate_rounds(
    card: Card, samples: list[SurveyRound], local: bool | None
) -> list[RoundEstimate]:
    """Estimate each round. They follow one population, so if one looks local, all are taken so."""
    compared = [(each.with_small_groups_pooled(), compare_answers(card, each)) for each in samples]
    if local is None:
        local = any(is_another_population(shifts, _card_age(card, e)) for e, shifts in compared)
    return [RoundEstimate(card, each, shifts, local) for each, shifts in compared]


def domains(sample: SurveyRound) -> Iterator[tuple[RateKey, RateEstimator, Bools]]:
    """Yield the key, estimator and rows of everyone and of each group, for each line and unit."""
    known = sample.known
    for line in sample.likelihoods:
        for unit in sample.units:
            estimator = RateEstimator(sample, line, unit)
            yield RateKey(line, unit), estimator, estimator.everyone
            for column, partition in sample.partitions.items():
                for index, name in enumerate(partition.names):
                    # A panel's matched households may be fewer than those of either round.
                    rows = partition.codes == index
                    if rows.any() and (rows & known).sum() >= partition.min_households:
                        yield RateKey(line, unit, column, name), estimator, rows


def unscored_variance(share: float) -> float:
    """Return the variance added by this share of unscored, whose rate is uniform from 0 to 1."""
    return share**2 / 12


def margin_of_error(sample_se: float, freedom: int, other_variance: float) -> float:
    """Return half of a 95% interval, by Student's t for the sample and the normal for the rest."""
    return hypot(critical_value(freedom) * sample_se, Z * sqrt(other_variance))


def _interval(rate: float, margin: float) -> tuple[float, float]:
    """Return an interval that is symmetric on the arcsine scale, and so stays within 0 and 1."""
    if isnan(rate) or isnan(margin):
        return nan, nan
    if not margin:
        return rate, rate
    angle, step = asin(sqrt(min(rate, 1))), margin / 2 / sqrt(max(rate * (1 - rate), margin / 4))
    return sin(max(angle - step, 0)) ** 2, sin(min(angle + step, pi / 2)) ** 2


def _card_age(card: Card, sample: SurveyRound) -> int | None:
    then, now = card.survey.year, sample.year
    return None if then is None or now is None else abs(now - then)
