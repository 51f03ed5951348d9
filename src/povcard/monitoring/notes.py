"""What a reader must know about a round's rates, in words."""

from collections.abc import Iterator
from math import isnan

from povcard.core.errors import counted, examples
from povcard.monitoring.change import Change
from povcard.monitoring.means import MIN_CHECKED
from povcard.monitoring.rates import Assessed
from povcard.monitoring.refusals import doubts_about_check
from povcard.stats.disclosure import MIN_HOUSEHOLDS

TESTED_YEARS = 4


def notes_on(
    rounds: list[Assessed], changes: list[Change], checks_asked: bool, reach_given: bool
) -> list[str]:
    """A note that holds for only some of the rounds starts with their years."""
    years: dict[str, list[str]] = {}
    for each in rounds:
        for note in _of_round(each, checks_asked, reach_given):
            years.setdefault(note, []).append(str(each.round.year))
    notes = [k if len(v) >= len(rounds) else f"{', '.join(v)}: {k}" for k, v in years.items()]
    return [*notes, *_panel(rounds, changes), *_unpaired(rounds)]


def _unpaired(rounds: list[Assessed]) -> Iterator[str]:
    for column in rounds[0].round.partitions:
        names = [{key.group or "" for key in e.rates if key.by == column} for e in rounds]
        pools = {each.round.partitions[column].pool for each in rounds}
        if lone := sorted(set.union(*names) - set.intersection(*names) - pools):
            yield (
                f"Some groups of {column!r} are absent or too small in a round, so not all their "
                f"changes are given: {examples(lone)}. Each file must name a group in the same way."
            )


def _panel(rounds: list[Assessed], changes: list[Change]) -> Iterator[str]:
    sizes = {each.round.year: len(each.round) for each in rounds}
    counts = [
        f"{each.households:,} of {sizes[each.from_year]:,} from {each.from_year} to {each.to_year}"
        for each in changes
        if each.kind == "panel" and each.key == rounds[-1].headline_key
    ]
    if counts:
        yield (
            f"A change is that of the households scored in both rounds ({'; '.join(counts)}), with "
            "the earlier weights and groups. Those who left may differ from those who stayed."
        )


def _of_round(now: Assessed, checks_asked: bool, reach_given: bool) -> list[str]:
    headline = now.rates[now.headline_key]
    notes = [*_unscored(now), *now.round.notes, *_checks(now, checks_asked), *_thin(now)]
    notes += _small_groups(now)
    if any(rate.basis != "check" for rate in now.rates.values()):
        notes += [*_lacking(now), *_population(now, reach_given)]
    if headline.key.unit != now.card.unit:
        notes.append("Without household sizes, rates are of households, and answers not compared.")
    return notes


def _small_groups(now: Assessed) -> Iterator[str]:
    for column, groups in now.round.partitions.items():
        if groups.hidden:
            fate = f"are pooled as {groups.pool!r}" if groups.pool else "count only in the whole"
            yield (
                f"Figures are withheld for groups of {column!r} with fewer than "
                f"{MIN_HOUSEHOLDS} scored households. Those groups, with "
                f"{counted(groups.hidden, 'household')} in all, {fate}."
            )


def _unscored(now: Assessed) -> Iterator[str]:
    rate = now.rates[now.headline_key]
    if rate.unscored:
        taken = (
            "The check sample corrects for them too."
            if rate.checked
            else "They are taken to be like the rest, and the interval allows that they are not."
        )
        count = f"{rate.unscored:,} of {counted(rate.households, 'household')} have no score."
        bounds = (
            f" The rate would be {rate.if_unscored_not_poor:.1%} if none of them were poor, and "
            f"{rate.if_unscored_poor:.1%} if all were."
        )
        yield f"{count} {taken}{'' if isnan(rate.if_unscored_poor) else bounds}"


def _checks(now: Assessed, asked: bool) -> Iterator[str]:
    round = now.round
    if asked and (others := [line for line in round.likelihoods if line not in round.poor]):
        yield (
            f"Poverty is not measured here for {examples(others)}, so those rates are not "
            "corrected." + (f" Give --line {others[0]}=VALUE." if round.poor else "")
        )
    yield from (doubt for doubt, _ in doubts_about_check(now))
    if any(rate.basis == "pooled" for rate in now.rates.values()):
        yield (
            f"Groups with fewer than {MIN_CHECKED} checked clusters take the correction of the "
            "whole, and their intervals keep the card's error by place."
        )


def _thin(now: Assessed) -> Iterator[str]:
    if any(rate.freedom < 1 for rate in now.rates.values()):
        yield "A rate has no interval where its scored households lie in one cluster, or none."
    design = now.round.design
    if lone := design.lone_strata:
        yield (
            f"Strata with one cluster ({len(lone):,} of them) are centred on the grand mean, which "
            "errs on the wide side."
        )
    if design.clusters_in() == len(now.round) > 2 and not now.card.survey.cluster:
        yield "Households are taken as drawn one by one. If they came in clusters, give --cluster."


def _lacking(now: Assessed) -> Iterator[str]:
    errors, rate = now.errors(now.headline_key), now.rates[now.headline_key]
    if errors is None:
        yield (
            "The card stores no errors, so intervals lack its own estimation error and its error "
            "by place, and are too narrow, above all for groups. To measure both, run povcard "
            "cutoff CARD STUDY -o NEW.json on the card's survey."
        )
    elif errors.place is None and (now.local or now.round.partitions):
        yield (
            "The card's survey named no places, so intervals for a group or a part lack the card's "
            "error by place, which is often 5 points. Build it with `cluster` or `strata`."
        )
    if now.card.survey.year is None:
        yield (
            "The card has no year, so intervals allow nothing for drift since its survey. Give "
            "--card-year and --year."
        )
    elif (now.age or 0) > TESTED_YEARS and rate.drift_se:
        yield (
            f"The card is {now.age} years from this survey, and the allowance for drift rests on "
            f"tests over at most {TESTED_YEARS}. Add a check sample, or build a new card."
        )
    if not now.shifts and now.card.unit in now.round.units:
        yield "The card stores no answer shares, so drift in the answers cannot be seen."


def _population(now: Assessed, reach_given: bool) -> Iterator[str]:
    kept = now.card.monitoring
    if kept and kept.where:
        yield f"The card was built on households with {kept.where}, and holds only for those."
    if now.local and not reach_given:
        yield (
            "The answers are not those of the card's whole population, so intervals include the "
            "card's error by place. If this survey does cover that population, give --whole."
        )
    elif not reach_given and now.age and now.rates[now.headline_key].basis == "card":
        yield (
            "This survey is taken to cover the card's whole population. If it covers one place, "
            "or a programme's members, give --local."
        )
