"""Propose the household's size, the sample's weight, strata and clusters, and the year."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.core.messages import Note
from povcard.drafting.amounts import Amount, nearly_equal
from povcard.drafting.columns import ColumnProfile, share_constant_within
from povcard.drafting.households import HouseholdColumns
from povcard.drafting.proposals import GIVEN, Proposal, UserChoices, join_sentences

_MIN_CLUSTERS = 10
_YEAR = r"(?:^|[^0-9])((?:19[6-9]|20[0-9])[0-9])(?:[^0-9]|$)"


@dataclass(frozen=True)
class ColumnProposal:
    """A proposal, with the columns that its value uses."""

    proposal: Proposal
    columns: tuple[ColumnProfile, ...] = ()

    @property
    def column(self) -> ColumnProfile | None:
        return self.columns[0] if self.columns else None


def propose_design(
    households: HouseholdColumns, member_count: ColumnProfile | None, choices: UserChoices
) -> dict[str, ColumnProposal]:
    """Return the size, weight, strata and cluster: the user's if given, or else proposed."""

    def given(*names: str | None) -> ColumnProposal | None:
        columns = tuple(map(households.resolve, filter(None, names)))
        value = columns[0].name if len(columns) == 1 else [column.name for column in columns]
        return ColumnProposal(Proposal(value, GIVEN), columns) if columns else None

    size = given(choices.size) or _propose_size(households, member_count)
    strata = given(*choices.strata) or _propose_strata(households)
    cluster = given(choices.cluster) or _propose_cluster(households, strata)
    if weight := given(choices.weight):
        weight = _check_given_weight(weight, households, size.column, cluster.column)
    else:
        weight = _propose_weight(households, size.column, cluster.column)
    return {"size": size, "weight": weight, "strata": strata, "cluster": cluster}


def propose_year(households: HouseholdColumns) -> Proposal:
    """Take the year from a column of years or of interview dates, or else from a file's name."""
    dates = [column for column in households.unusable if column.is_about("year", "fieldwork")]
    for column in [*households.about("year"), *dates]:
        if column.cells.dtype.is_nested() or column.cells.dtype == pl.Binary:
            continue
        years = column.cells.cast(pl.String).str.extract(_YEAR).drop_nulls()
        if len(years) > len(column.cells) / 2:
            reason = Note("drafting.year_from_column", column=column.display_name)
            return Proposal(int(years.mode().sort()[0]), reason)
    for file in households.files:
        if found := re.search(_YEAR, file.title):
            return Proposal(int(found[1]), Note("drafting.year_from_name", file=file.title))
    return Proposal(None, Note("drafting.no_year"))


def _propose_size(households: HouseholdColumns, count: ColumnProfile | None) -> ColumnProposal:
    """Propose a column that is named as the size, or else the count of a roster's rows."""
    found = [
        c
        for c in households.about("size")
        if c.is_whole and c.answered_share > 0.8 and 1 < np.nanmean(c.numbers) < 25
        if c.n_answers > 2 and not c.is_about("weight", "equivalents", "not_amount")
        if (c.numbers == 0).mean() < 0.02
    ]
    # The largest mean wins, since a count of some of the members is less than the count of all.
    found.sort(key=lambda column: -round(np.nanmean(column.numbers), 2))
    found.sort(key=lambda c: (c.answered_share < 0.98, c.file != households.files[0].title))
    if found:
        mean = float(np.nanmean(found[0].numbers))
        reason = Note("drafting.size_named", column=found[0].display_name, mean=mean)
        if count:
            share = float((found[0].numbers == count.numbers).mean())
            reason = join_sentences(reason, Note("drafting.size_equals_count", share=share))
        return _first_of(found, reason)
    if count:
        return _first_of([count], Note("drafting.size_counted"), Note("drafting.check_counted"))
    return _first_of([], Note("drafting.no_size"), Note("drafting.check_no_size"))


def _propose_strata(households: HouseholdColumns) -> ColumnProposal:
    named = [column for column in households.about("strata") if not column.is_about("weight")]
    found = [c for c in named if c.answered_share == 1 and 1 < c.n_answers <= len(c.cells) / 4]
    found.sort(key=lambda column: -column.n_answers)
    if not found:
        places = [column for column in households.about("place") if 1 < column.n_answers < 50]
        return ColumnProposal(Proposal(None, Note("drafting.no_strata"), _names(named + places)))
    reason = Note("drafting.strata_named", column=found[0].display_name, n=found[0].n_answers)
    return _first_of(found, reason)


def _propose_cluster(households: HouseholdColumns, strata: ColumnProposal) -> ColumnProposal:
    """Propose a column that is named as the sampling unit, or else the smallest kind of place."""

    def n_clusters(column: ColumnProfile) -> int:
        # The codes of clusters may start again in each stratum.
        return pl.DataFrame([c.codes for c in (column, *strata.columns)], orient="col").n_unique()

    found = [
        c
        for c in households.about("cluster")
        if not c.is_about("weight", "household_id") and (c.is_whole or not c.is_numeric)
        if c.answered_share > 0.95 and _MIN_CLUSTERS <= n_clusters(c) < len(c.cells)
    ]
    if found := sorted(found, key=lambda column: (-column.answered_share, -column.n_answers)):
        name, n = found[0].display_name, n_clusters(found[0])
        return _first_of(found, Note("drafting.cluster_named", column=name, n=n))
    areas = [
        c
        for c in households.about("place")
        if c.is_whole or not c.is_numeric
        if c.answered_share == 1 and c.n_answers >= 4 * _MIN_CLUSTERS
        if 4 <= len(c.cells) / c.n_answers <= 60 and not c.is_about("measure", "count", "money")
    ]
    if areas := sorted(areas, key=lambda column: -column.n_answers):
        reason = Note("drafting.cluster_area", column=areas[0].display_name, n=areas[0].n_answers)
        return _first_of(areas, reason, Note("drafting.check_cluster", column=areas[0].name))
    return _first_of([], Note("drafting.no_cluster"), Note("drafting.check_no_cluster"))


def _propose_weight(
    households: HouseholdColumns, size: ColumnProfile | None, cluster: ColumnProfile | None
) -> ColumnProposal:
    """Propose a weight of households. A weight of people is divided by the size to give one."""
    found = [
        c
        for c in households.about("weight")
        if c.is_numeric and not c.is_labelled and c.positive_share > 0.5
        if not (c.is_whole and c.n_answers > 1 and c.distinct[-1] <= 3)
        if not c.is_about("spending", "income", "welfare")
    ]
    if not found:
        return _first_of([], Note("drafting.no_weight"), Note("drafting.check_no_weight"))
    of_people = {c: _evidence_of_person_weight(c, found, size, cluster) for c in found}

    def rank(column: ColumnProfile) -> tuple[bool, bool, bool, float]:
        share = round(column.positive_share, 2)
        return column.is_about("of_panel"), share < 0.95, bool(of_people[column]), -share

    best, *others = found = sorted(found, key=rank)
    remarks = [
        Note("drafting.weight_of_people", column=column.name, evidence=of_people[column])
        for column in found[:4]
        if of_people[column]
    ]
    reason = join_sentences(Note("drafting.weight_named", column=best.display_name), *remarks)
    if of_people[best] and size:
        weight = Amount(best, (size,))
        check = Note("drafting.check_weight_divided", column=best.name, size=size.name)
        proposal = Proposal(weight.expression, reason, _names(others), check)
        return ColumnProposal(proposal, weight.columns)
    for other in others:
        if not of_people[other] and not nearly_equal(other.numbers, best.numbers):
            check = Note("drafting.check_other_weight", column=best.name, other=other.name)
            return _first_of(found, reason, check)
    return _first_of(found, reason)


def _check_given_weight(
    given: ColumnProposal,
    households: HouseholdColumns,
    size: ColumnProfile | None,
    cluster: ColumnProfile | None,
) -> ColumnProposal:
    """Keep the user's weight, and add a check if it seems to be a weight of people."""
    weight, others = given.columns[0], households.about("weight")
    if not (size and (evidence := _evidence_of_person_weight(weight, others, size, cluster))):
        return given
    divided = Amount(weight, (size,)).expression
    check = Note("drafting.check_given_weight", column=weight.name, evidence=evidence, sql=divided)
    return replace(given, proposal=replace(given.proposal, check=check))


def _evidence_of_person_weight(
    weight: ColumnProfile,
    others: list[ColumnProfile],
    size: ColumnProfile | None,
    cluster: ColumnProfile | None,
) -> Note | None:
    """Return why a weight seems to count people, if it does. Its values outrank its name."""
    if size is not None:
        per_household = Amount(weight, (size,)).values
        for other in others:
            if other is not weight and nearly_equal(per_household, other.numbers):
                return Note("drafting.weight_is_product", other=other.name, size=size.name)
        if cluster is not None:
            if share_constant_within(cluster.codes, weight.numbers) > 0.5:
                return None
            if share_constant_within(cluster.codes, per_household) > 0.5:
                return Note("drafting.weight_is_cluster_product", size=size.name)
        known = np.isfinite(per_household) & (per_household > 0)
        if known.sum() > 100 and np.ptp(size.numbers[known]):
            slope = np.polyfit(np.log(size.numbers[known]), np.log(weight.numbers[known]), 1)[0]
            return Note("drafting.weight_rises_with_size", size=size.name) if slope > 0.6 else None
    return Note("drafting.weight_named_for_people") if weight.is_about("of_people") else None


def _first_of(best: list[ColumnProfile], reason: Note, check: Note | None = None) -> ColumnProposal:
    """Propose the first column, with the next as runners-up. With none, the key is left out."""
    value = best[0].name if best else None
    return ColumnProposal(Proposal(value, reason, _names(best[1:]), check), tuple(best[:1]))


def _names(columns: list[ColumnProfile]) -> tuple[str, ...]:
    return tuple(column.name for column in columns[:4])
