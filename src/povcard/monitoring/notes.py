"""Collect the notes that a reader of a poverty estimate needs."""

from collections.abc import Iterator
from math import isnan

from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.monitoring.changes import RateChange
from povcard.monitoring.diagnostics import diagnose_check
from povcard.monitoring.estimator import MIN_CHECKED_CLUSTERS
from povcard.monitoring.rates import RoundEstimate
from povcard.stats.disclosure import MIN_HOUSEHOLDS

MAX_TESTED_YEARS = 4  # The longest back-test on which the allowance for drift rests.


def collect_notes(
    rounds: list[RoundEstimate], changes: list[RateChange], check_given: bool, local_given: bool
) -> list[Note]:
    """Return each note once. One that holds for only some rounds starts with their years."""
    years_of: dict[Note, list[int | None]] = {}
    for each in rounds:
        for note in _round_notes(each, check_given, local_given):
            years_of.setdefault(note, []).append(each.sample.year)
    notes = [
        note if len(years) >= len(rounds) else Note("monitoring.in_years", years=years, note=note)
        for note, years in years_of.items()
    ]
    return [*notes, *_change_notes(rounds, changes)]


def _change_notes(rounds: list[RoundEstimate], changes: list[RateChange]) -> Iterator[Note]:
    sizes = {each.sample.year: len(each.sample) for each in rounds}
    counts = None
    for each in changes:
        if each.kind == "panel" and each.key == rounds[-1].headline_key:
            span = {"start": each.from_year, "end": each.to_year, "total": sizes[each.from_year]}
            count = Note("monitoring.panel_count", n=each.households, **span)
            counts = Note("monitoring.next_count", first=counts, next=count) if counts else count
    if counts:
        yield Note("monitoring.panel_attrition", counts=counts)
    for column in rounds[0].sample.partitions:
        names = [{key.group or "" for key in each.rates if key.by == column} for each in rounds]
        pools = {each.sample.partitions[column].pool for each in rounds}
        if unpaired := sorted(set.union(*names) - set.intersection(*names) - pools):
            yield Note("monitoring.unpaired_groups", column=column, groups=examples(unpaired))


def _round_notes(estimate: RoundEstimate, check_given: bool, local_given: bool) -> Iterator[Note]:
    yield from _unscored_notes(estimate)
    yield from estimate.sample.notes
    yield from _check_notes(estimate, check_given)
    yield from _design_notes(estimate)
    if any(rate.basis != "check" for rate in estimate.rates.values()):
        yield from _card_notes(estimate)
        yield from _population_notes(estimate, local_given)
    if estimate.headline_key.unit != estimate.card.unit:
        yield Note("monitoring.no_sizes")


def _unscored_notes(estimate: RoundEstimate) -> Iterator[Note]:
    rate = estimate.headline
    if rate.unscored:
        low, high = rate.if_unscored_not_poor, rate.if_unscored_poor
        yield Note(
            "monitoring.unscored_checked" if rate.checked else "monitoring.unscored_imputed",
            n=rate.unscored,
            total=rate.households,
            bounds=None if isnan(high) else Note("monitoring.unscored_bounds", low=low, high=high),
        )


def _check_notes(estimate: RoundEstimate, check_given: bool) -> Iterator[Note]:
    sample = estimate.sample
    if check_given and (lines := [line for line in sample.likelihoods if line not in sample.poor]):
        remedy = Note("monitoring.give_line", line=lines[0]) if sample.poor else None
        yield Note("monitoring.unchecked_lines", lines=examples(lines), remedy=remedy)
    yield from (warning for warning, _ in diagnose_check(estimate))
    if any(rate.basis == "pooled" for rate in estimate.rates.values()):
        yield Note("monitoring.borrowed_correction", least=MIN_CHECKED_CLUSTERS)


def _design_notes(estimate: RoundEstimate) -> Iterator[Note]:
    design = estimate.sample.design
    if any(rate.freedom < 1 for rate in estimate.rates.values()):
        yield Note("monitoring.no_interval")
    if singletons := design.lone_strata:
        yield Note("monitoring.singleton_strata", n=len(singletons))
    if design.clusters_in() == len(estimate.sample) > 2 and not estimate.card.survey.cluster:
        yield Note("monitoring.no_clusters")
    for column, groups in estimate.sample.partitions.items():
        values = {"column": column, "least": MIN_HOUSEHOLDS, "n": groups.hidden}
        if groups.hidden and groups.pool:
            yield Note("monitoring.small_groups_pooled", pool=groups.pool, **values)
        elif groups.hidden:
            yield Note("monitoring.small_groups_withheld", **values)


def _card_notes(estimate: RoundEstimate) -> Iterator[Note]:
    """Name the sources of error that the card stores too little to measure."""
    errors = estimate.stored_errors(estimate.headline_key)
    if errors is None:
        yield Note("monitoring.no_stored_errors")
    elif errors.place is None and (estimate.local or estimate.sample.partitions):
        yield Note("monitoring.no_place_error")
    if estimate.card.survey.year is None:
        yield Note("monitoring.no_card_year")
    elif (estimate.card_age or 0) > MAX_TESTED_YEARS and estimate.headline.drift_se:
        yield Note("monitoring.old_card", age=estimate.card_age, tested=MAX_TESTED_YEARS)
    if not estimate.shifts and estimate.card.unit in estimate.sample.units:
        yield Note("monitoring.no_answer_shares")


def _population_notes(estimate: RoundEstimate, local_given: bool) -> Iterator[Note]:
    if (stored := estimate.card.monitoring) and stored.where:
        yield Note("monitoring.card_of_subpopulation", where=stored.where)
    if estimate.local and not local_given:
        yield Note("monitoring.taken_as_local")
    elif not local_given and estimate.card_age and estimate.headline.basis == "card":
        yield Note("monitoring.taken_as_whole")
