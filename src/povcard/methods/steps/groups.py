"""Split a survey into the groups that each get a card of their own."""

from dataclasses import dataclass, replace

import numpy as np

from povcard.card.groups import Grouping
from povcard.card.model import Wording, in_language, wordings
from povcard.card.values import Options
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_GROUPS
from povcard.io.cells import key
from povcard.methods.steps.candidates import option_name
from povcard.methods.steps.questions import yes_no_label
from povcard.stats.arrays import Bools
from povcard.survey.indicator import Indicator
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class Group:
    """The households that share a value, or a set of values, of the grouping column."""

    name: str  # for messages and tables
    label: Wording | None
    values: Options
    rows: Bools


def groups_of(survey: Survey, column: str) -> list[Group]:
    """Return the groups that a column makes, leaving out those with no households."""
    indicator, groups = survey.grouping(column), []
    codes = indicator.meant
    for slot in indicator.groups or [(index,) for index in range(len(indicator.options))]:
        values = tuple(indicator.options[at] for at in slot)
        label = yes_no_label(indicator, slot[0])
        name = in_language(label) if label else "; ".join(map(option_name, values))
        if (rows := np.isin(codes, slot)).any():
            groups.append(Group(name, label, values, rows))
    return groups


def make_grouping(indicator: Indicator) -> Grouping:
    """Describe the grouping column as a card stores it."""
    derivation = indicator.derivation
    return Grouping(
        column=indicator.column,
        label=indicator.label,
        expression=derivation.expression,
        **derivation.sources.source_keys,
    )


def split_by(survey: Survey, column: str) -> list[tuple[Group, Survey]]:
    """Return each group with its households, and only the indicators that may be asked of it."""
    groups = groups_of(survey, column)
    if not 1 < len(groups) <= MAX_GROUPS:
        error = InputError("methods.group_count", by=column, limit=MAX_GROUPS, count=len(groups))
        raise error.within(survey.table.name)
    _check_only(survey, survey.grouping(column))
    return [(group, _take_group(survey, column, group)) for group in groups]


def _take_group(survey: Survey, column: str, group: Group) -> Survey:
    names = _keys(group.values) | {key(group.name)}
    indicators = {
        name: indicator
        for name, indicator in survey.indicators.items()
        if name != column
        and (not indicator.spec.only or names & set(map(key, indicator.spec.only)))
    }
    part = replace(survey, indicators=indicators).take(group.rows)
    if part.poor.all() or not part.poor.any():
        code = "methods.group_all_poor" if part.poor.all() else "methods.group_none_poor"
        error = InputError(code, count=len(part), column=column, group=group.name)
        raise error.within(survey.table.name)
    return part


def _check_only(survey: Survey, by: Indicator) -> None:
    """Refuse an `only` that names a group that does not exist."""
    known = _keys(by.options) | ({"yes", "no"} if by.spec.kind == "yes_no" else set())
    for name, indicator in survey.indicators.items():
        if unknown := [value for value in indicator.spec.only if key(value) not in known]:
            values, groups = examples(unknown), examples(map(option_name, by.options))
            error = InputError("methods.unknown_group", values=values, by=by.column, groups=groups)
            raise error.within(f"{survey.study.name}: indicators.{name}")


def _keys(options: Options) -> set[str | float]:
    return {key(text) for each in options for text in (each.code, *wordings(each.label))}
