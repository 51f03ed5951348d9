"""Measure every indicator against every line and outcome, in every group.

These are Tables 5.1 and 5.2 of Baulch (2002).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from povcard.card.model import in_language
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_GROUPS
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.indicators.accuracy import IndicatorAccuracy, measure_indicators, tradeoff_steps
from povcard.indicators.result import IndicatorProfile, Indicators, set_aside_notes
from povcard.methods.steps.candidates import PreparedSample, prepare_sample
from povcard.methods.steps.groups import groups_of
from povcard.stats.arrays import Bools, Ints
from povcard.stats.disclosure import MIN_HOUSEHOLDS, is_too_small
from povcard.survey.answers import read_indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.survey import Survey


def rank_indicators(
    survey: Survey, by: Sequence[str], pairs: Sequence[tuple[str, str]]
) -> Indicators:
    """Measure the indicators, in the whole survey and in the groups of each column of `by`."""
    whole, notes = prepare_sample(survey, survey.poverty_rate()), list(survey.notes)
    if not whole.sample.candidates:
        reasons = set_aside_notes(whole.set_aside)[:5]
        error = InputError("indicators.none_usable", reasons=reasons)
        raise (error if reasons else InputError("indicators.none_listed")).within(survey.study.name)
    groupings = {column: _groups(survey, column, notes) for column in by}
    scopes: dict[str | None, Bools] = {None: np.ones(len(survey), bool)}
    scopes |= {name: rows for groups in groupings.values() for name, rows in groups.items()}
    lines: dict[str, Ints] = {name: line.poor.astype(int) for name, line in survey.lines.items()}
    others = [name for name in survey.study.report.outcomes if name not in lines]
    outcomes = {name: _outcome(survey, name, notes) for name in others}
    areas = tuple(_measure_all(survey, whole, scopes, lines | outcomes, notes))
    main = {a.indicator: a for a in areas if (a.outcome, a.group) == (next(iter(lines)), None)}
    profiles = [
        IndicatorProfile(
            in_language(survey.indicators[each.column].label or each.column),
            main[each.column],
            tradeoff_steps(each, whole, main[each.column].poorer),
        )
        for each in whole.sample.candidates
    ]
    return Indicators(
        survey.study.unit,
        tuple(lines),
        tuple(outcomes),
        {column: tuple(groups) for column, groups in groupings.items()},
        survey.poverty_rate(),
        tuple(sorted(profiles, key=lambda profile: -round(profile.accuracy.auc.value, 12))),
        areas,
        whole.set_aside,
        whole.gaps,
        (*notes, *_sample_notes(whole)),
        tuple(pairs),
        whole.sample,
    )


def _measure_all(
    survey: Survey,
    whole: PreparedSample,
    scopes: dict[str | None, Bools],
    outcomes: dict[str, Ints],
    notes: list[Note],
) -> Iterator[IndicatorAccuracy]:
    """Measure each outcome in each scope, and note any that cannot be. A blank is negative."""
    skips = frozenset(gap.column for gap in whole.gaps if gap.blanks_are == "skip pattern")
    for group, name in track(list(product(scopes, outcomes)), Note("indicators.measuring")):
        rows = scopes[group] & (outcomes[name] >= 0)
        events, scope = outcomes[name][rows] > 0, group or Note("indicators.whole_survey")
        if not rows.all() and is_too_small(rows):
            notes.append(Note("indicators.outcome_seldom_known", outcome=name, scope=scope))
        elif events.all() or not events.any():
            notes.append(Note("indicators.outcome_constant", outcome=name, scope=scope))
        else:
            part = (
                whole
                if rows.all()
                else prepare_sample(survey.take(rows), whole.sample.target, skips)
            )
            others = tuple(
                c for c in part.sample.candidates if name in survey.lines or c.column != name
            )
            sample = replace(part.sample, candidates=others, poor=events)
            yield from measure_indicators(sample, name, group)


def _groups(survey: Survey, column: str, notes: list[Note]) -> dict[str, Bools]:
    """Return the rows of a column's groups that are large enough to show, and note the rest."""
    groups = {f"{column} = {group.name}": group.rows for group in groups_of(survey, column)}
    if len(groups) > MAX_GROUPS:
        raise InputError(
            "indicators.too_many_groups", column=column, n=len(groups), limit=MAX_GROUPS
        ).within(survey.table.name)
    if blank := len(survey) - sum(int(rows.sum()) for rows in groups.values()):
        notes.append(Note("indicators.group_blank", column=column, n=blank))
    shown = {name: rows for name, rows in groups.items() if not is_too_small(rows)}
    if n := len(groups) - len(shown):
        notes.append(Note("indicators.groups_withheld", n=n, column=column, minimum=MIN_HOUSEHOLDS))
    return shown


def _outcome(survey: Survey, column: str, notes: list[Note]) -> Ints:
    """Read a yes/no column as 1, 0, or a negative code where it is blank, and note the blanks."""
    indicator = survey.indicators.get(column)
    if indicator is None or indicator.spec.kind != "yes_no":
        indicator = read_indicator(survey.table, survey.rows, column, IndicatorSpec(kind="yes_no"))
    if blank := int((indicator.meant < 0).sum()):
        notes.append(Note("indicators.outcome_blank", column=column, n=blank))
    return indicator.meant


def _sample_notes(whole: PreparedSample) -> Iterator[Note]:
    if filled := [gap for gap in whole.gaps if gap.filled]:
        counts = [Note("indicators.gap_count", column=gap.column, n=gap.filled) for gap in filled]
        yield Note("indicators.gaps_filled", counts=counts)
    if lone := whole.sample.design.lone_strata:
        yield Note("indicators.lone_strata", n=len(lone), strata=examples(lone))
