"""The change in poverty between two rounds, or since the card's own survey."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import hypot, nan
from typing import Literal

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.monitoring.answer_shifts import total_movement
from povcard.monitoring.rates import (
    PovertyRate,
    RateKey,
    RoundEstimate,
    domains,
    margin_of_error,
    unscored_variance,
)
from povcard.monitoring.rounds import SurveyRound
from povcard.stats.disclosure import MIN_HOUSEHOLDS

ChangeKind = Literal["since the card", "independent", "panel"]
Verdict = Literal["fell", "rose", "cannot tell"]
# Among this many households, a true panel's two likelihoods correlate by far more than this.
MIN_PAIRS, MIN_CORRELATION = 100, 0.3


@dataclass(frozen=True)
class RateChange:
    """A change in one poverty rate, with its 95% interval. The fields are released columns."""

    key: RateKey
    kind: ChangeKind
    from_year: int | None
    to_year: int | None
    households: int  # Those in the later round, or for a panel those in both.
    no_change: float  # The earlier rate, which is what one would say without the later round.
    rate: float
    change: float
    low: float
    high: float
    sampling_low: float
    sampling_high: float

    @property
    def verdict(self) -> Verdict:
        return "fell" if self.high < 0 else "rose" if self.low > 0 else "cannot tell"


def estimate_changes(rounds: list[RoundEstimate], panel: bool) -> list[RateChange]:
    """Compare each round with the next and the first with the last, or one round with the card."""
    if len(rounds) == 1:
        return list(_since_the_card(rounds[0]))
    pairs = [*pairwise(rounds), *([(rounds[0], rounds[-1])] if len(rounds) > 2 else [])]
    return [change for first, second in pairs for change in _between(first, second, panel)]


def _since_the_card(estimate: RoundEstimate) -> Iterator[RateChange]:
    """Compare a later round of the same population with the rate that the card's survey found."""
    stored, then, year = estimate.card.monitoring, estimate.card.survey.year, estimate.sample.year
    if stored is None or then is None or year is None or year <= then or estimate.local:
        return
    for key, rate in estimate.rates.items():
        if key.by is None and (base := stored.errors_for(key.line, key.unit)):
            # The card's own error is that of its survey, so it is in `rate_se` already.
            variances = base.rate_se**2, rate.drift_se**2
            sampling = rate.sample_se, rate.freedom
            yield _change("since the card", then, base.rate, rate, sampling, *variances)


def _between(first: RoundEstimate, second: RoundEstimate, panel: bool) -> Iterator[RateChange]:
    """Compare two independent samples, or in a panel the households that are in both."""
    paired_se: dict[RateKey, float] = {}
    before, after = first.rates, second.rates
    if panel:
        one, two = _match_households(first.sample, second.sample)
        before, after = replace(first, sample=one).rates, replace(second, sample=two).rates
        paired_se = _paired_errors(one, two)
    for key, late in after.items():
        if (early := before.get(key)) and (panel or not _is_pool(key, first, second)):
            se = paired_se.get(key, nan) if panel else hypot(early.sample_se, late.sample_se)
            sampling = se, min(early.freedom, late.freedom)
            variances = _uncancelled_variances(first, second, early, late)
            kind: ChangeKind = "panel" if panel else "independent"
            yield _change(kind, early.year, early.rate, late, sampling, *variances)


def _is_pool(key: RateKey, *rounds: RoundEstimate) -> bool:
    """Tell whether the key is of pooled small groups, which need not be the same in each round."""
    return any(key.by and each.sample.partitions[key.by].pool == key.group for each in rounds)


def _match_households(first: SurveyRound, second: SurveyRound) -> tuple[SurveyRound, SurveyRound]:
    """Keep the households scored in both rounds, with the first's weights, clusters and groups."""
    if first.ids is None or second.ids is None:
        raise InputError("monitoring.panel_without_id")
    early, late = (
        pl.DataFrame({"id": each.ids}).with_row_index(name).filter(each.scored)
        for name, each in (("early", first), ("late", second))
    )
    pairs = early.join(late, on="id").sort("early")
    names = {"first": first.name, "second": second.name}
    if not pairs.height:
        ids = {"first_ids": examples(first.ids.head(3)), "second_ids": examples(second.ids.head(3))}
        raise InputError("monitoring.panel_no_matches", **names, **ids)
    if pairs.height < MIN_HOUSEHOLDS <= len(second):
        raise InputError("monitoring.panel_too_small", **names, n=len(pairs), least=MIN_HOUSEHOLDS)
    one, two = first.take(pairs["early"].to_numpy()), second.take(pairs["late"].to_numpy())
    # Two fresh samples that both number their households from 1 would match in full.
    x, y = (next(iter(each.likelihoods.values())) for each in (one, two))
    is_testable = len(x) >= MIN_PAIRS and np.ptp(x) and np.ptp(y)
    if is_testable and (r := float(np.corrcoef(x, y)[0, 1])) < MIN_CORRELATION:
        raise InputError("monitoring.panel_unrelated", **names, n=len(x), correlation=r)
    weight = one.design.weight * two.check_weight / two.design.weight
    return one, replace(two, design=one.design, partitions=one.partitions, check_weight=weight)


def _paired_errors(first: SurveyRound, second: SurveyRound) -> dict[RateKey, float]:
    """Return the standard error of each change, from the differences within households."""
    early = {key: estimator for key, estimator, _ in domains(first)}
    return {
        key: first.design.standard_error(late.influence - early[key].estimate(rows).influence)
        for key, estimator, rows in domains(second)
        if key in early and (late := estimator.estimate(rows)).freedom > 0
    }


def _uncancelled_variances(
    first: RoundEstimate, second: RoundEstimate, early: PovertyRate, late: PovertyRate
) -> tuple[float, float]:
    """Return the variances of the card's error and of drift, less what both rounds share."""
    if early.basis != late.basis:
        return early.card_se**2 + late.card_se**2, early.drift_se**2 + late.drift_se**2
    years = 0 if early.year is None or late.year is None else abs(late.year - early.year)
    movement = total_movement(second.shifts, late.key.line, first.shifts)
    shares = [each.if_unscored_poor - each.if_unscored_not_poor for each in (early, late)]
    unscored = 0 if late.basis == "check" else sum(map(unscored_variance, shares))
    mean_rate = (early.rate + late.rate) / 2
    return unscored, second.drift_variance(late.key, late.basis, years, mean_rate, movement)


def _change(
    kind: ChangeKind,
    from_year: int | None,
    before: float,
    after: PovertyRate,
    sampling: tuple[float, int],  # The standard error and its degrees of freedom.
    card_variance: float,
    drift_variance: float,
) -> RateChange:
    change = after.rate - before
    wide = margin_of_error(*sampling, card_variance + drift_variance)
    narrow = margin_of_error(*sampling, card_variance)
    bounds = change - wide, change + wide, change - narrow, change + narrow
    years = from_year, after.year
    return RateChange(
        after.key, kind, *years, after.households, before, after.rate, change, *bounds
    )
