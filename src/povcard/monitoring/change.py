"""The change in poverty between two rounds, or since the card's own survey."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import hypot, nan
from typing import Literal

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.monitoring.allowance import unscored_variance
from povcard.monitoring.answers import movement
from povcard.monitoring.rates import Assessed, Key, Rate, domains, margin
from povcard.monitoring.rounds import Round
from povcard.stats.disclosure import MIN_HOUSEHOLDS

Kind = Literal["since the card", "independent", "panel"]
# Among this many households, a panel's two likelihoods correlate by far more than this.
MIN_PAIRS, MIN_CORRELATION = 100, 0.3


@dataclass(frozen=True)
class Change:
    key: Key
    kind: Kind
    from_year: int | None
    to_year: int | None
    households: int  # in the later round; for a panel, in both
    no_change: float  # the earlier rate: what one would say without the later round
    rate: float
    change: float
    low: float
    high: float
    sampling_low: float
    sampling_high: float

    @property
    def verdict(self) -> str:
        return "fell" if self.high < 0 else "rose" if self.low > 0 else "cannot tell"


def since_the_card(now: Assessed) -> Iterator[Change]:
    """Against the rate that the card's survey measured, for the same population."""
    kept, then, year = now.card.monitoring, now.card.survey.year, now.round.year
    if kept is None or then is None or year is None or year <= then or now.local:
        return
    for key, rate in now.rates.items():
        if key.by is None and (base := kept.errors_for(key.line, key.unit)):
            # The card's own error is that of its survey, so it is in `rate_se` already.
            variances = base.rate_se**2, rate.drift_se**2
            sample = rate.sample_se, rate.freedom
            yield _change("since the card", then, base.rate, rate, sample, *variances)


def between(first: Assessed, second: Assessed, panel: bool) -> Iterator[Change]:
    """Independent samples, or the households that are in both rounds."""
    paired: dict[Key, float] = {}
    before, after = first.rates, second.rates
    if panel:
        rounds = matched(first.round, second.round)
        before, after = (
            replace(whole, round=part).rates
            for whole, part in zip((first, second), rounds, strict=True)
        )
        paired = _paired_errors(*rounds)
    for key, late in after.items():
        if (early := before.get(key)) and (panel or not _is_pool(key, first, second)):
            se = paired.get(key, nan) if panel else hypot(early.sample_se, late.sample_se)
            sample = se, min(early.freedom, late.freedom)
            variances = _lasting_errors(first, second, early, late)
            kind: Kind = "panel" if panel else "independent"
            yield _change(kind, early.year, early.rate, late, sample, *variances)


def _is_pool(key: Key, *rounds: Assessed) -> bool:
    """Tell whether the key is of pooled small groups, which need not be the same in each round."""
    return any(key.by and each.round.partitions[key.by].pool == key.group for each in rounds)


def matched(first: Round, second: Round) -> tuple[Round, Round]:
    """The households scored in both, with the weights, clusters and groups of the first."""
    if first.ids is None or second.ids is None:
        raise InputError("A panel's households are matched by their id: give --id COLUMN.")
    early, late = (
        pl.DataFrame({"id": each.ids}).with_row_index(name).filter(each.scored)
        for name, each in (("early", first), ("late", second))
    )
    pairs = early.join(late, on="id").sort("early")
    if not pairs.height:
        raise InputError(
            f"None of the ids of {second.name} ({examples(second.ids.head(3))}) is in {first.name} "
            f"({examples(first.ids.head(3))}). Check --id, or drop --panel if the samples differ."
        )
    if pairs.height < MIN_HOUSEHOLDS <= len(second):
        raise InputError(
            f"Only {pairs.height} of the scored households of {second.name} are in {first.name}, "
            f"and a change needs {MIN_HOUSEHOLDS}. Check --id, or drop --panel."
        )
    one, two = first.take(pairs["early"].to_numpy()), second.take(pairs["late"].to_numpy())
    _refuse_strangers(one, two)
    check_weight = one.design.weight * two.check_weight / two.design.weight
    return one, replace(
        two, design=one.design, partitions=one.partitions, check_weight=check_weight
    )


def _refuse_strangers(first: Round, second: Round) -> None:
    """Two fresh samples that both number their households from 1 match in full."""
    early, late = (next(iter(each.likelihoods.values())) for each in (first, second))
    if len(early) < MIN_PAIRS or not (np.ptp(early) and np.ptp(late)):
        return
    if (correlation := np.corrcoef(early, late)[0, 1]) < MIN_CORRELATION:
        raise InputError(
            f"The {len(early):,} ids that {first.name} and {second.name} share do not seem to be "
            f"the same households: their likelihoods correlate by only {correlation:.2f}. Check "
            "--id, or drop --panel if each round numbers its own sample."
        )


def _paired_errors(first: Round, second: Round) -> dict[Key, float]:
    """From each household's difference between its two scores."""
    early = {key: means for key, means, _ in domains(first)}
    return {
        key: first.design.standard_error(late.scores - early[key].best(rows).scores)
        for key, means, rows in domains(second)
        if key in early and (late := means.best(rows)).freedom > 0
    }


def _lasting_errors(
    first: Assessed, second: Assessed, early: Rate, late: Rate
) -> tuple[float, float]:
    """The variances of the card's error and of drift, less what is the same in both rounds."""
    if early.basis != late.basis:
        return early.card_se**2 + late.card_se**2, early.drift_se**2 + late.drift_se**2
    years = 0 if early.year is None or late.year is None else abs(late.year - early.year)
    moved = movement(second.shifts, late.key.line, first.shifts)
    shares = [each.if_unscored_poor - each.if_unscored_not_poor for each in (early, late)]
    unscored = 0 if late.basis == "check" else sum(map(unscored_variance, shares))
    return unscored, second.drift(late.key, late.basis, years, (early.rate + late.rate) / 2, moved)


def _change(
    kind: Kind,
    from_year: int | None,
    before: float,
    after: Rate,
    sample: tuple[float, int],
    card: float,
    drift: float,
) -> Change:
    change = after.rate - before
    wide, narrow = margin(*sample, card + drift), margin(*sample, card)
    return Change(
        after.key,
        kind,
        from_year,
        after.year,
        after.households,
        before,
        after.rate,
        change,
        change - wide,
        change + wide,
        change - narrow,
        change + narrow,
    )
