"""The targeted schemes that need no card: geographic and categorical ones."""

import numpy as np

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.cells import numbers_of
from povcard.methods.steps.groups import groups_of
from povcard.simulation.optimal import NO_GROUP, allocate_by_group, allocate_under_cutoff
from povcard.simulation.population import Population
from povcard.simulation.schemes import PaymentRule, Scheme, cross_fit, fit_allocator
from povcard.simulation.splits import SurveySplits
from povcard.stats.arrays import Floats, Ints
from povcard.stats.disclosure import MIN_HOUSEHOLDS, is_too_small
from povcard.survey.derived import Deriver
from povcard.survey.survey import Survey

MIN_CLUSTERS_PER_AREA = 10  # Areas with fewer on average are used only if the user names them.


def alternative_schemes(
    population: Population, splits: SurveySplits, notes: list[Note]
) -> list[Scheme]:
    """Return the schemes requested, by default those by the finest areas and by household size."""
    survey, settings = population.survey, population.settings
    areas = settings.areas or _finest_areas(survey)
    if not areas:
        notes.append(Note("simulation.no_areas"))
    schemes = [_geographic(population, splits, column, notes) for column in dict.fromkeys(areas)]
    schemes += [_category(survey, text, notes) for text in dict.fromkeys(settings.categories)]
    schemes += [_grant(population, text, notes) for text in dict.fromkeys(settings.grants)]
    if settings.categories or settings.grants:
        return schemes
    if np.ptp(survey.size):
        return [*schemes, _large_households(population, splits)]
    notes.append(Note("simulation.no_categories"))
    return schemes


def _finest_areas(survey: Survey) -> tuple[str, ...]:
    """Find the indicator with the most answers, of those that never differ within a cluster."""
    design, clusters = survey.design, survey.design.clusters_in()
    if clusters == len(survey):
        return ()
    counts = {
        name: len(each.options)
        for name, each in survey.indicators.items()
        if 1 < len(each.options) <= clusters / MIN_CLUSTERS_PER_AREA
        and design.never_differs_in_a_cluster(each.codes)
    }
    return (max(counts, key=counts.__getitem__),) if counts else ()


def _geographic(
    population: Population, splits: SurveySplits, column: str, notes: list[Note]
) -> Scheme:
    groups = groups_of(population.survey, column)
    if not groups:
        raise InputError(
            "simulation.area_all_blank", name=population.survey.table.name, area=column
        )
    area: Ints = np.full(len(population.survey), NO_GROUP)
    for index, group in enumerate(groups):
        area[group.rows] = index
    known, assignment = area > NO_GROUP, (area, len(groups))
    if blank := int((~known).sum()):
        notes.append(Note("simulation.area_blank", area=column, n=blank))
    if unseen := sum((~np.isin(area[f.test & known], area[f.train])).sum() for f in splits.folds):
        notes.append(Note("simulation.areas_unseen", area=column, n=int(unseen)))
    # An area's optimal transfer tells how poor its households are, so small areas are not listed.
    if small := {group.name for group in groups if is_too_small(group.rows)}:
        notes.append(
            Note("simulation.small_areas", area=column, n=len(small), least=MIN_HOUSEHOLDS)
        )
    shares = cross_fit(allocate_by_group, population, splits, [assignment] * len(splits.folds))
    allocate = fit_allocator(allocate_by_group, population, splits.whole, assignment)

    def rule(money: float) -> PaymentRule:
        transfers = zip((group.name for group in groups), allocate(money).tolist(), strict=True)
        return {name: paid for name, paid in transfers if paid > 0 and name not in small}

    return Scheme("geographic", Note("simulation.geographic", area=column), shares, rule=rule)


def _large_households(population: Population, splits: SurveySplits) -> Scheme:
    """Pay a flat transfer to all households from the best size up."""
    negative_sizes, rank = np.unique(-population.survey.size, return_inverse=True)
    ranks = rank, len(negative_sizes)
    shares = cross_fit(allocate_under_cutoff, population, splits, [ranks] * len(splits.folds))
    allocate = fit_allocator(allocate_under_cutoff, population, splits.whole, ranks)

    def rule(money: float) -> PaymentRule:
        if not (paid := allocate(money)).any():
            return {}
        min_size = float(-negative_sizes[paid > 0][-1])
        return {Note("simulation.households_from_size", size=min_size): float(paid[0])}

    return Scheme("categorical", Note("simulation.large_households"), shares, rule=rule)


def _category(survey: Survey, sql: str, notes: list[Note]) -> Scheme:
    """Pay a flat transfer to the households that meet a condition."""
    inside = _compute_column(survey, sql, notes)
    if not np.isin(inside, (0, 1)).all():
        values = examples(np.unique(inside).tolist())
        raise InputError(
            "simulation.not_a_condition", name=survey.table.name, sql=sql, found=values
        )
    return Scheme("categorical", Note("simulation.category", sql=sql), lambda _: inside)


def _grant(population: Population, sql: str, notes: list[Note]) -> Scheme:
    """Pay the same for each one that a column counts, such as each child."""
    counts = _compute_column(population.survey, sql, notes)
    shares = counts * population.households / population.gaps.cost
    total, recipient = float(counts @ population.households), Note("simulation.each_of", sql=sql)
    name = Note("simulation.grant", sql=sql)
    return Scheme(
        "categorical", name, lambda _: shares, rule=lambda cash: {recipient: cash / total}
    )


def _compute_column(survey: Survey, sql: str, notes: list[Note]) -> Floats:
    """Return the value of a column or of SQL for each household. An unknown value becomes zero."""
    name, indicator = survey.table.name, survey.indicators.get(sql)
    if indicator and (kind := indicator.spec.kind) in ("number", "yes_no"):
        by_code = indicator.numbers if kind == "number" else np.arange(2.0)
        values = np.where(indicator.meant >= 0, by_code[indicator.meant.clip(0)], np.nan)
    else:
        values = numbers_of(Deriver(survey.table).compute(sql)).to_numpy()[survey.rows]
    if not (known := np.isfinite(values)).any():
        raise InputError("simulation.category_all_blank", name=name, sql=sql)
    if (values[known] < 0).any() or not values[known].any():
        found = examples(np.unique(values[known]).tolist())
        raise InputError("simulation.category_not_positive", name=name, sql=sql, found=found)
    if unknown := int((~known).sum()):
        notes.append(Note("simulation.category_unknown", sql=sql, n=unknown))
    return np.where(known, values, 0)
