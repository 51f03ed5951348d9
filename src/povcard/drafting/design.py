"""The household's size, the sample's design and the survey's year."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.drafting.columns import Column, steady_within
from povcard.drafting.figures import Figure, alike
from povcard.drafting.households import Households
from povcard.drafting.proposals import GIVEN, Proposal

MIN_CLUSTERS = 10
_YEAR = r"(?:^|[^0-9])((?:19[6-9]|20[0-9])[0-9])(?:[^0-9]|$)"


@dataclass(frozen=True)
class Pick:
    """A proposal, and the columns that it uses."""

    proposal: Proposal
    parts: tuple[Column, ...] = ()

    @property
    def column(self) -> Column | None:
        return self.parts[0] if self.parts else None


def given(households: Households, *names: str) -> Pick:
    parts = tuple(map(households.named, names))
    value = parts[0].name if len(parts) == 1 else [each.name for each in parts]
    return Pick(Proposal(value, GIVEN), parts)


def pick_size(households: Households, counted_members: Column | None) -> Pick:
    """A column that says so, or else the count of a roster's rows."""
    found = [
        each
        for each in households.about("size")
        if each.is_whole and _filled(each) > 0.8 and 1 < np.nanmean(each.numbers) < 25
        if each.width > 2 and not each.about("weight", "equivalents", "not_amount")
        if (each.numbers == 0).mean() < 0.02
    ]
    # A count of some of the members is smaller than the count of all.
    first = households.modules[0].title
    found.sort(key=lambda e: (_filled(e) < 0.98, e.file != first, -round(np.nanmean(e.numbers), 2)))
    if found:
        best, reason = found[0], f"{found[0].cited} is named as the household's size"
        reason += f"; its mean is {np.nanmean(best.numbers):.1f}."
        if counted_members:
            same = (best.numbers == counted_members.numbers).mean()
            reason += f" It equals the count of members in {same:.0%} of households."
        return Pick(Proposal(best.name, reason, _names(found[1:])), (best,))
    if counted_members:
        reason = "No column gives it, so the members are counted: see [indicators]."
        check = "the size counts every row of the file of members, even of people who have left"
        return Pick(Proposal(counted_members.name, reason, check=check), (counted_members,))
    check = "no column gives the household's size, so households are counted, not people (--size)"
    return Pick(Proposal(None, "No column is named as the household's size.", check=check))


def pick_cluster(households: Households, strata: Pick) -> Pick:
    """Its codes may start again in each stratum."""
    found = [
        each
        for each in households.about("cluster")
        if not each.about("weight", "household_id") and (each.is_whole or not each.is_numeric)
        if _filled(each) > 0.95 and MIN_CLUSTERS <= _groups(each, *strata.parts) < len(each.cells)
    ]
    found.sort(key=lambda each: (-_filled(each), -each.width))
    if not found and (areas := _small_areas(households)):
        best = areas[0]
        reason = f"{best.cited} has {best.width:,} values, each shared by a few households."
        check = f"{best.name} is taken as the sampling unit, though nothing says so (--cluster)"
        return Pick(Proposal(best.name, reason, _names(areas[1:]), check), (best,))
    if not found:
        check = "no cluster was found, so accuracy may look better than it is (--cluster)"
        return Pick(Proposal(None, "No column is named as a sampling unit.", check=check))
    best = found[0]
    reason = (
        f"{best.cited} is named as a sampling unit; there are {_groups(best, *strata.parts):,}."
    )
    return Pick(Proposal(best.name, reason, _names(found[1:])), (best,))


def pick_strata(households: Households) -> Pick:
    named = [each for each in households.about("strata") if not each.about("weight")]
    found = [each for each in named if _filled(each) == 1 and 1 < each.width <= len(each.cells) / 4]
    found.sort(key=lambda each: -each.width)
    if not found:
        reason = "No column without blanks is named as the stratum. Intervals are a little wider."
        places = [each for each in households.about("place") if 1 < each.width < 50]
        return Pick(Proposal(None, reason, _names([*named, *places])))
    reason = f"{found[0].cited} is named as the stratum; there are {found[0].width:,}."
    return Pick(Proposal(found[0].name, reason, _names(found[1:])), (found[0],))


def pick_weight(households: Households, size: Column | None, cluster: Column | None) -> Pick:
    """A household's weight. One for people is that times the size, and is divided by it."""
    found = [
        each
        for each in households.about("weight")
        if each.is_numeric and not each.is_labelled and _filled(each) > 0.5
        if not (each.is_whole and each.width > 1 and each.distinct[-1] <= 3)
        if (each.numbers > 0).mean() > 0.5 and not each.about("spending", "income", "welfare")
    ]
    if not found:
        check: str | None = "no weight was found, so every household counts equally (--weight)"
        return Pick(Proposal(None, "No column is named as a weight.", check=check))
    signs = {each: _counts_people(each, found, size, cluster) for each in found}
    found.sort(
        key=lambda each: (
            each.about("of_panel"),
            round(float((each.numbers > 0).mean()), 2) < 0.95,
            bool(signs[each]),
            -round(float((each.numbers > 0).mean()), 2),
        )
    )
    best = found[0]
    reason = f"{best.cited} is named as a weight."
    reason += "".join(f" {e.name} counts people, as {signs[e]}." for e in found[:4] if signs[e])
    rivals = [e for e in found[1:] if not signs[e] and not alike(e.numbers, best.numbers)]
    check = None
    if rivals:
        check = f"{best.name} is taken as the weight, though {rivals[0].name} is one too"
    if not signs[best] or size is None:
        return Pick(Proposal(best.name, reason, _names(found[1:]), check), (best,))
    figure = Figure(best).over(size)
    check = f"{best.name} is a weight of people; it is divided by {size.name} to weight households"
    return Pick(Proposal(figure.text, reason, _names(found[1:]), check), figure.parts)


def checked_weight(pick: Pick, households: Households, size: Pick, cluster: Pick) -> Pick:
    """The user's weight stands, with a doubt if it seems to count people."""
    weight, others = pick.parts[0], households.about("weight")
    if size.column and (sign := _counts_people(weight, others, size.column, cluster.column)):
        check = (
            f"{weight.name} seems to count people, as {sign}. If so, the weight of a household "
            f'is "{Figure(weight).over(size.column).text}"'
        )
        return replace(pick, proposal=replace(pick.proposal, check=check))
    return pick


def pick_year(households: Households) -> Proposal:
    dates = [each for each in households.unusable if each.about("year", "fieldwork")]
    for column in [*households.about("year"), *dates]:
        if column.cells.dtype.is_nested() or column.cells.dtype == pl.Binary:
            continue
        years = column.cells.cast(pl.String).str.extract(_YEAR).drop_nulls()
        if len(years) > len(column.cells) / 2:
            year = int(years.mode().sort()[0])
            return Proposal(year, f"The commonest year in {column.cited}.")
    for module in households.modules:
        if found := re.search(_YEAR, module.title):
            return Proposal(int(found[1]), f"From the name of {module.title}.")
    return Proposal(None, "Not found. With it, povcard can warn when the card is old.")


def _small_areas(households: Households) -> list[Column]:
    """Villages and the like: the smallest first."""
    found = [
        each
        for each in households.about("place")
        if each.is_whole or not each.is_numeric
        if _filled(each) == 1 and each.width >= 4 * MIN_CLUSTERS
        if 4 <= len(each.cells) / each.width <= 60 and not each.about("measure", "count", "money")
    ]
    return sorted(found, key=lambda each: -each.width)


def _counts_people(
    weight: Column, others: list[Column], size: Column | None, cluster: Column | None
) -> str | None:
    """The sign that a weight is one of people. The figures outrank the words."""
    if size is not None:
        per_household = Figure(weight).over(size).values
        for other in others:
            if other is not weight and alike(per_household, other.numbers):
                return f"it is {other.name} times {size.name}"
        if cluster is not None:
            if steady_within(cluster.codes, weight.numbers) > 0.5:
                return None
            if steady_within(cluster.codes, per_household) > 0.5:
                return f"it is {size.name} times a figure that is fixed in each cluster"
        known = np.isfinite(per_household) & (per_household > 0)
        if known.sum() > 100 and np.ptp(size.numbers[known]):
            slope = np.polyfit(np.log(size.numbers[known]), np.log(weight.numbers[known]), 1)[0]
            return f"it rises in step with {size.name}" if slope > 0.6 else None
    return "its name or label says so" if weight.about("of_people") else None


def _filled(column: Column) -> float:
    return float((column.codes >= 0).mean())


def _groups(*columns: Column) -> int:
    return pl.DataFrame({str(at): each.codes for at, each in enumerate(columns)}).n_unique()


def _names(columns: list[Column]) -> tuple[str, ...]:
    return tuple(each.name for each in columns[:4])
