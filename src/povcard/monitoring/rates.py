"""A round's poverty rates, with every source of error in their intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import asin, hypot, inf, isnan, nan, pi, sin, sqrt

from povcard.card.card import Card
from povcard.card.monitoring import ErrorComponents, Unit
from povcard.monitoring.allowance import place_drift, shared_drift, taper, unscored_variance
from povcard.monitoring.answers import Shift, is_another_population, movement, shifts_of
from povcard.monitoring.means import Basis, Means
from povcard.monitoring.rounds import Round
from povcard.stats.arrays import Bools
from povcard.stats.design import critical_value
from povcard.stats.disclosure import MIN_HOUSEHOLDS

Z = critical_value(inf)


@dataclass(frozen=True)
class Key:
    """Whose rate it is. `by` and `group` are None for everyone."""

    line: str
    unit: Unit
    by: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Rate:
    key: Key
    year: int | None
    households: int
    rate: float
    low: float
    high: float
    sampling_low: float  # the interval without the allowance for drift
    sampling_high: float
    basis: Basis
    sample_se: float
    card_se: float  # the card's own error, with its error by place and that for the unscored
    drift_se: float
    freedom: int
    by_card: float  # before any correction
    checked: int  # households
    unscored: int
    if_unscored_not_poor: float
    if_unscored_poor: float


@dataclass(frozen=True, eq=False)
class Assessed:
    """A round beside the card."""

    card: Card
    round: Round
    shifts: list[Shift]
    local: bool  # whether the round covers only a part of the card's population

    @property
    def age(self) -> int | None:
        return _age(self.card, self.round)

    @property
    def headline_key(self) -> Key:
        unit = self.card.unit if self.card.unit in self.round.units else "households"
        return Key(self.card.lines[0], unit)

    @property
    def shown_shifts(self) -> list[Shift]:
        """The shifts, without those of a group of the card that has a handful of households."""
        return [each for each in self.shifts if each.group is None or not each.handful]

    @cached_property
    def rates(self) -> dict[Key, Rate]:
        return {key: self._rate(key, means, rows) for key, means, rows in domains(self.round)}

    def errors(self, key: Key) -> ErrorComponents | None:
        kept = self.card.monitoring
        if kept is None:
            return None
        return kept.errors_for(key.line, key.unit) or kept.errors_for(key.line, "households")

    def drift(self, key: Key, basis: Basis, years: int, rate: float, moved: float) -> float:
        """The variance of the drift that no check sample has removed."""
        shared = shared_drift(years, rate, moved) if basis == "card" else 0
        by_place = basis != "check" and (self.local or key.by)
        return shared + (place_drift(years, rate) if by_place else 0)

    def _card_variance(self, key: Key, basis: Basis, rate: float) -> float:
        errors = self.errors(key)
        if errors is None or basis == "check":
            return 0.0
        any_part = errors.place or 0
        place = errors.groups.get(key.by, any_part) if key.by else 0
        place = max(place, any_part) if self.local else place
        own = errors.own if basis == "card" else 0
        return (own**2 + place**2) * (taper(rate) / taper(errors.rate)) ** 2

    def _rate(self, key: Key, means: Means, rows: Bools) -> Rate:
        mean, by_card = means.best(rows), means.by_card(rows).value
        rate, se, unscored = mean.value, means.se(mean), rows & ~self.round.scored
        drift = self.drift(key, mean.basis, self.age or 0, rate, movement(self.shifts, key.line))
        missing = float(means.weight[unscored].sum() / means.weight[rows].sum())
        card = self._card_variance(key, mean.basis, rate)
        card += 0 if mean.basis == "check" else unscored_variance(missing)
        least = 0 if isnan(by_card) else means.among_scored(rows, mean) * (1 - missing)
        checked = int((rows & means.checked).sum())
        if checked == rows.sum() >= MIN_HOUSEHOLDS > unscored.sum() > 0:
            least = nan  # The rate less this bound is the measured poverty of the few unscored.
        # The rule of three: a check sample in which all are poor, or none, shows no variance.
        floor = 3 / checked if mean.basis == "check" else 0
        return Rate(
            key,
            self.round.year,
            int(rows.sum()),
            rate,
            *around_rate(rate, max(margin(se, mean.freedom, card + drift), floor)),
            *around_rate(rate, max(margin(se, mean.freedom, card), floor)),
            mean.basis,
            se,
            sqrt(card),
            sqrt(drift),
            mean.freedom,
            by_card,
            checked,
            int(unscored.sum()),
            least,
            least + missing,
        )


def assess(card: Card, rounds: list[Round], local: bool | None) -> list[Assessed]:
    """Rounds follow one population, so if any shows that it is a part, all are taken so."""
    compared = [(each.with_small_groups_pooled(), shifts_of(card, each)) for each in rounds]
    if local is None:
        local = any(is_another_population(shifts, _age(card, each)) for each, shifts in compared)
    return [Assessed(card, each, shifts, local) for each, shifts in compared]


def _age(card: Card, round: Round) -> int | None:
    then, now = card.survey.year, round.year
    return None if then is None or now is None else abs(now - then)


def domains(round: Round) -> Iterator[tuple[Key, Means, Bools]]:
    """Everyone and each group, for each line and unit."""
    known = round.known
    for line in round.likelihoods:
        for unit in round.units:
            means = Means(round, line, unit)
            yield Key(line, unit), means, means.everyone
            for column, partition in round.partitions.items():
                for index, name in enumerate(partition.names):
                    # A panel's matched households may be fewer than those of either round.
                    rows = partition.codes == index
                    if rows.any() and (rows & known).sum() >= partition.fewest:
                        yield Key(line, unit, column, name), means, rows


def margin(sample_se: float, freedom: int, other_variance: float) -> float:
    """Half of a 95% interval: Student's for the sample, the normal for the rest."""
    return hypot(critical_value(freedom) * sample_se, Z * sqrt(other_variance))


def around_rate(rate: float, margin: float) -> tuple[float, float]:
    """Even on the arcsine scale, so it stays within 0 and 1 and leans towards one half."""
    if isnan(rate) or isnan(margin):
        return nan, nan
    if not margin:
        return rate, rate
    angle, turn = asin(sqrt(min(rate, 1))), margin / 2 / sqrt(max(rate * (1 - rate), margin / 4))
    return sin(max(angle - turn, 0)) ** 2, sin(min(angle + turn, pi / 2)) ** 2
