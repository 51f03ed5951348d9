"""Schemes that need no card: by area, and by kind of household."""

import numpy as np

from povcard.core.errors import InputError, counted, examples
from povcard.io.cells import numbers_of
from povcard.methods.steps.groups import groups_of
from povcard.simulation import optimal
from povcard.simulation.optimal import NOBODY
from povcard.simulation.population import Population
from povcard.simulation.schemes import Scheme, held_out, learnt
from povcard.simulation.terms import Terms
from povcard.simulation.trials import Trials
from povcard.stats.arrays import Floats, Ints
from povcard.stats.disclosure import MIN_HOUSEHOLDS, is_too_small
from povcard.survey.derived import Deriver
from povcard.survey.survey import Survey

CLUSTERS_AN_AREA = 10  # with fewer on average, an area is not chosen unless the user names it


def rivals(population: Population, trials: Trials, terms: Terms, notes: list[str]) -> list[Scheme]:
    """Those named; else the finest areas among the indicators, and large households."""
    survey = population.survey
    areas = terms.areas or _finest_areas(survey)
    if not areas:
        notes.append("No indicator marks areas. For a geographic scheme, give --area.")
    schemes = [_geographic(population, trials, column, notes) for column in dict.fromkeys(areas)]
    schemes += [_category(survey, text, notes) for text in dict.fromkeys(terms.categories)]
    schemes += [_grant(population, text, notes) for text in dict.fromkeys(terms.grants)]
    if terms.categories or terms.grants:
        return schemes
    if np.ptp(survey.size):
        return [*schemes, _large_households(population, trials)]
    notes.append("For a categorical scheme, give --category or --grant.")
    return schemes


def _finest_areas(survey: Survey) -> tuple[str, ...]:
    """The indicator with most answers, of those that never differ within a cluster."""
    design, clusters = survey.design, survey.design.clusters_in()
    if clusters == len(survey):
        return ()
    counts = {
        name: len(each.options)
        for name, each in survey.indicators.items()
        if 1 < len(each.options) <= clusters / CLUSTERS_AN_AREA
        and design.never_differs_in_a_cluster(each.codes)
    }
    return (max(counts, key=counts.__getitem__),) if counts else ()


def _geographic(population: Population, trials: Trials, column: str, notes: list[str]) -> Scheme:
    groups = groups_of(population.survey, column)
    if not groups:
        raise InputError(f"{population.survey.table.name}: the area {column!r} is always blank.")
    area: Ints = np.full(len(population.survey), NOBODY)
    for index, group in enumerate(groups):
        area[group.rows] = index
    if blank := int((area == NOBODY).sum()):
        notes.append(f"{column} is blank for {counted(blank, 'household')}, which get nothing.")
    known = area > NOBODY
    if unseen := sum((~np.isin(area[t.test & known], area[t.train])).sum() for t in trials.folds):
        notes.append(
            f"Some areas of {column} have too few clusters to learn their need while others are "
            f"held out. That leaves {counted(int(unseen), 'household')} unpaid: use larger areas."
        )
    shares = held_out(
        optimal.by_group, population, trials, [(area, len(groups))] * len(trials.folds)
    )
    plan = learnt(optimal.by_group, population, trials.whole, area, len(groups))

    # An area's optimal transfer tells how poor its households are.
    small = {group.name for group in groups if is_too_small(group.rows)}
    if small:
        notes.append(
            f"The transfers of {counted(len(small), 'area')} of {column} with fewer than "
            f"{MIN_HOUSEHOLDS} surveyed households count in the results, but are not listed."
        )

    def rule(money: float) -> dict[str, float]:
        paid = zip(groups, plan(money).tolist(), strict=True)
        return {
            group.name: transfer
            for group, transfer in paid
            if transfer > 0 and group.name not in small
        }

    return Scheme("geographic", f"Geographic: optimal by {column}", shares, rule=rule)


def _large_households(population: Population, trials: Trials) -> Scheme:
    sizes, rank = np.unique(-population.survey.size, return_inverse=True)
    learner = optimal.under_best_cutoff
    shares = held_out(learner, population, trials, [(rank, len(sizes))] * len(trials.folds))
    plan = learnt(learner, population, trials.whole, rank, len(sizes))

    def rule(money: float) -> dict[str, float]:
        paid = plan(money)
        if not paid.any():
            return {}
        return {f"households of {-sizes[paid > 0][-1]:g} or more": float(paid[0])}

    return Scheme("categorical", "Categorical: large households", shares, rule=rule)


def _category(survey: Survey, condition: str, notes: list[str]) -> Scheme:
    inside = _amounts(survey, condition, notes)
    if not np.isin(inside, (0, 1)).all():
        raise InputError(
            f"{survey.table.name}: the category {condition!r} is neither true nor false "
            f"({examples(np.unique(inside).tolist())}). Write a condition, such as "
            f'"{condition} > 0"; or, to pay for each one that it counts, give it as --grant.'
        )
    return Scheme("categorical", f"Categorical: {condition}", lambda _: inside)


def _grant(population: Population, count: str, notes: list[str]) -> Scheme:
    """The same for each child, say, and shared within the household."""
    counts, cost = _amounts(population.survey, count, notes), population.needs.cost
    shares, everyone = counts * population.households / cost, float(counts @ population.households)
    return Scheme(
        "categorical",
        f"Categorical: grant for each of {count}",
        lambda _: shares,
        rule=lambda money: {f"each of {count}": money / everyone},
    )


def _amounts(survey: Survey, text: str, notes: list[str]) -> Floats:
    """A column or SQL, by household. Unknown is zero, and counted."""
    table, judged = survey.table, survey.indicators.get(text)
    if judged and judged.judgement.kind in ("number", "yes_no"):
        by_code = judged.numbers if judged.judgement.kind == "number" else np.arange(2.0)
        values = np.where(judged.meant >= 0, by_code[judged.meant.clip(0)], np.nan)
    else:
        values = numbers_of(Deriver(table).compute(text)).to_numpy()[survey.rows]
    known = np.isfinite(values)
    if (values[known] < 0).any() or not values[known].any():
        raise InputError(
            f"{table.name}: {text!r} must be over zero, or true, for some household and negative "
            f"for none. It is {examples(np.unique(values[known]).tolist()) or 'always blank'}."
        )
    if unknown := int((~known).sum()):
        notes.append(f"{text} is unknown for {counted(unknown, 'household')}, which get nothing.")
    return np.where(known, values, 0)
