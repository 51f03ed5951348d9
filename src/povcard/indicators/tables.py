"""Every indicator against every line and outcome, in every group: Baulch's Tables 5.1 and 5.2."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, pairwise
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import polars as pl

from povcard.card.model import in_language
from povcard.core.errors import InputError, counted, examples, suggestion
from povcard.core.json_values import to_jsonable
from povcard.core.limits import MAX_GROUPS
from povcard.core.progress import track
from povcard.indicators.accuracy import Accuracy, Cut, accuracies, risk_of, trade_off
from povcard.methods.steps.candidates import MissingSummary, PreparedSample, prepare
from povcard.methods.steps.groups import groups_of
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.stats.disclosure import MIN_HOUSEHOLDS, is_too_small
from povcard.stats.roc import PairedTest, paired_test
from povcard.survey.answers import read_indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.survey import Survey

LEADERS = 10  # every pair of these is tested; each of the others, against the next


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    test: PairedTest


@dataclass(frozen=True)
class Profile:
    """An indicator against the first line, in the whole survey."""

    label: str
    accuracy: Accuracy
    cuts: tuple[Cut, ...]

    @property
    def poorer(self) -> str:
        """Which answers are targeted first; of two, that one by name."""
        return self.cuts[0].answer if len(self.cuts) == 2 else self.accuracy.poorer


@dataclass(frozen=True, eq=False, repr=False)
class Indicators(Result):
    """Each indicator's accuracy on its own. `ranking` is by the first line, best first."""

    unit: str
    lines: tuple[str, ...]
    outcomes: tuple[str, ...]
    groupings: dict[str, tuple[str, ...]]
    poverty_rate: float
    ranking: tuple[Profile, ...]
    areas: tuple[Accuracy, ...]
    set_aside: dict[str, str]
    gaps: tuple[MissingSummary, ...]
    notes: tuple[str, ...]
    asked_pairs: tuple[tuple[str, str], ...]
    _prepared: PreparedSample
    files: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for name in chain(*self.asked_pairs):
            self._profile(name)  # refuses an unknown name now, and not when the result is printed

    @property
    def table(self) -> pl.DataFrame:
        """A row for each indicator, outcome and group; the group is null for the whole survey."""
        frame = pl.DataFrame(to_jsonable(self.areas), infer_schema_length=None)
        return frame.unnest("auc").rename({"value": "auc"})

    def trade_off(self, indicator: str) -> pl.DataFrame:
        return pl.DataFrame(self._profile(indicator).cuts).cast({"poverty_rate": pl.Float64})

    def test(self, first: str, second: str) -> PairedTest:
        """Whether two indicators have the same area, by the first line in the whole survey."""
        sample = self._prepared.sample
        return paired_test(self._risk(first), self._risk(second), sample.poor, sample.design)

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        names = [profile.accuracy.indicator for profile in self.ranking]
        wanted = [*self.asked_pairs, *combinations(names[:LEADERS], 2), *pairwise(names)]
        return tuple(Pair(*pair, self.test(*pair)) for pair in dict.fromkeys(wanted))

    def _profile(self, name: str) -> Profile:
        known = {profile.accuracy.indicator: profile for profile in self.ranking}
        if name not in known:
            why = f" It is set aside: {self.set_aside[name]}." if name in self.set_aside else ""
            raise InputError(f"{name!r} is no usable indicator.{why or suggestion(name, known)}")
        return known[name]

    def _risk(self, name: str) -> Floats:
        self._profile(name)
        sample = self._prepared.sample
        return risk_of(next(c for c in sample.candidates if c.column == name), sample)[0]

    def to_dict(self) -> dict[str, Any]:
        names = ("unit", "lines", "outcomes", "groupings", "poverty_rate", "ranking", "areas")
        rest = ("pairs", "set_aside", "gaps", "notes", "files")
        return {name: to_jsonable(getattr(self, name)) for name in (*names, *rest)}

    def summary(self) -> str:
        rows = [
            [each.accuracy.indicator, *_figures(each.accuracy), each.poorer[:20]]
            for each in self.ranking
        ]
        header = ["Indicator", "ROC area", "95% low", "95% high", "IV", "Poorer"]
        remarks = [self._verdict(*pair) for pair in self.asked_pairs] + list(self.notes)
        remarks += [f"Set aside: {name}, as {why}." for name, why in self.set_aside.items()]
        if self.files:
            remarks.append(f"Curves and all tables: {self.files[0]}")
        opening = f"{self.poverty_rate:.1%} of {self.unit} are poor by the line {self.lines[0]!r}."
        parts = [opening, text_table(header, rows), "\n".join(fill(each, 96) for each in remarks)]
        return "\n\n".join(filter(None, parts))

    def _verdict(self, first: str, second: str) -> str:
        test = self.test(first, second)
        gap, p = test.difference, "< 0.0001" if test.p_value < 0.0001 else f"= {test.p_value:.4f}"
        return (
            f"{first} less {second}: {gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f}), "
            f"p {p}{'.' if test.p_value < 0.05 else ': no detectable difference.'}"
        )


def _figures(accuracy: Accuracy) -> list[str]:
    area = accuracy.auc
    return [f"{each:.3f}" for each in (area.value, area.low, area.high, accuracy.iv)]


def rank_indicators(
    survey: Survey, by: Sequence[str], outcomes: Sequence[str], pairs: Sequence[tuple[str, str]]
) -> Indicators:
    whole, notes = prepare(survey, survey.poverty_rate()), list(survey.notes)
    if not whole.sample.candidates:
        reasons = examples(f"{name}: {why}" for name, why in whole.set_aside.items())
        raise InputError(
            f"{survey.study.name}: no indicator is usable. "
            f"{reasons or 'List the columns to judge under [indicators]'}."
        )
    groupings = {column: _groups(survey, column, notes) for column in by}
    scopes: dict[str | None, Bools] = {None: np.ones(len(survey), bool)}
    scopes |= {name: rows for groups in groupings.values() for name, rows in groups.items()}
    flags: dict[str, Ints] = {name: line.poor.astype(int) for name, line in survey.lines.items()}
    flags |= {name: _outcome(survey, name, notes) for name in outcomes if name not in flags}
    areas = tuple(_areas(survey, whole, scopes, flags, notes))
    first = {a.indicator: a for a in areas if (a.outcome, a.group) == (next(iter(flags)), None)}
    profiles = [
        Profile(
            in_language(survey.indicators[each.column].label or each.column),
            first[each.column],
            trade_off(each, whole, first[each.column].poorer),
        )
        for each in whole.sample.candidates
    ]
    return Indicators(
        survey.study.unit,
        tuple(survey.lines),
        tuple(name for name in flags if name not in survey.lines),
        {column: tuple(groups) for column, groups in groupings.items()},
        survey.poverty_rate(),
        tuple(sorted(profiles, key=lambda profile: -round(profile.accuracy.auc.value, 12))),
        areas,
        whole.set_aside,
        whole.gaps,
        (*notes, *_notes(whole)),
        tuple(pairs),
        whole,
    )


def _areas(
    survey: Survey,
    whole: PreparedSample,
    scopes: dict[str | None, Bools],
    flags: dict[str, Ints],
    notes: list[str],
) -> Iterator[Accuracy]:
    """An outcome is 1, 0, or negative where it is not known."""
    skips = frozenset(gap.column for gap in whole.gaps if gap.blanks_are == "skip pattern")
    cells = [(group, name) for group in scopes for name in flags]
    for group, name in track(cells, "Indicators"):
        rows = scopes[group] & (flags[name] >= 0)
        events = flags[name][rows] > 0
        if not rows.all() and is_too_small(rows):
            notes.append(f"{name} is known for too few in {group or 'the survey'} to give areas.")
            continue
        if events.all() or not events.any():
            notes.append(f"{name} does not vary in {group or 'the survey'}, so it has no areas.")
            continue
        prepared = whole if rows.all() else prepare(survey.take(rows), whole.sample.target, skips)
        others = [c for c in prepared.sample.candidates if name in survey.lines or c.column != name]
        yield from accuracies(
            replace(prepared.sample, candidates=tuple(others), poor=events), name, group
        )


def _groups(survey: Survey, column: str, notes: list[str]) -> dict[str, Bools]:
    groups = {f"{column} = {group.name}": group.rows for group in groups_of(survey, column)}
    if len(groups) > MAX_GROUPS:
        raise InputError(
            f"{survey.table.name}: {column!r} makes {len(groups):,} groups, and the limit is "
            f"{MAX_GROUPS}. Use a coarser column."
        )
    if outside := len(survey) - sum(int(rows.sum()) for rows in groups.values()):
        notes.append(
            f"{column} is blank for {counted(outside, 'household')}, in none of its groups."
        )
    shown = {name: rows for name, rows in groups.items() if not is_too_small(rows)}
    if small := len(groups) - len(shown):
        notes.append(
            f"Figures are withheld for {counted(small, 'group')} of {column} with fewer than "
            f"{MIN_HOUSEHOLDS} households."
        )
    return shown


def _outcome(survey: Survey, column: str, notes: list[str]) -> Ints:
    known = survey.indicators.get(column)
    if known is None or known.judgement.kind != "yes_no":
        known = read_indicator(survey.table, survey.rows, column, IndicatorSpec(kind="yes_no"))
    if unknown := int((known.meant < 0).sum()):
        notes.append(
            f"{column} is blank for {counted(unknown, 'household')}, left out of its areas."
        )
    return known.meant


def _notes(whole: PreparedSample) -> Iterator[str]:
    if filled := [f"{gap.column} {gap.filled:,}" for gap in whole.gaps if gap.filled]:
        yield f"Gaps filled with the typical answer, as for a card: {', '.join(filled)}."
    if lone := whole.sample.design.lone_strata:
        yield f"Strata with one cluster, centred on the grand mean ({len(lone)}): {examples(lone)}."
