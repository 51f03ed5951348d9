"""The result of `povcard.indicators`, and its text."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, pairwise
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.monitoring import Unit
from povcard.core.errors import InputError, did_you_mean
from povcard.core.formatting import format_number
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.evaluation.frames import to_frame
from povcard.evaluation.text import unit_name
from povcard.indicators.accuracy import IndicatorAccuracy, TradeoffStep, rank_households
from povcard.methods.steps.candidates import MissingSummary
from povcard.methods.steps.draft import Sample
from povcard.rendering.results import Result
from povcard.rendering.terminal import Block, TextTable, Verbatim
from povcard.stats.arrays import Floats
from povcard.stats.roc import PairedTest, paired_test

LEADERS = 10  # Every pair of these is tested. Each later indicator is tested against the next.


@dataclass(frozen=True)
class IndicatorPair:
    """The test of whether two indicators have the same ROC area."""

    first: str
    second: str
    test: PairedTest


@dataclass(frozen=True)
class IndicatorProfile:
    """An indicator's accuracy and trade-off table, by the first line in the whole survey."""

    label: str
    accuracy: IndicatorAccuracy
    cuts: tuple[TradeoffStep, ...]

    @property
    def poorer(self) -> str:
        """The direction in which answers are targeted, or the poorer answer if there are two."""
        return self.cuts[0].answer if len(self.cuts) == 2 else self.accuracy.poorer


@dataclass(frozen=True, eq=False, repr=False)
class Indicators(Result):
    """How well each indicator finds the poor on its own.

    Only `table` and `areas` go beyond the first poverty line in the whole survey.

    Attributes:
        unit: What the shares count: "people" or "households".
        lines: The names of the poverty lines.
        outcomes: The names of the other yes/no outcomes.
        groupings: The names of the groups that each column of `by` makes.
        poverty_rate: The share that is poor.
        ranking: Each indicator's accuracy and trade-off table, the best first.
        areas: The rows of `table`, as objects.
        set_aside: The reason why each unusable indicator was left out.
        gaps: What became of each indicator's blanks and missing codes.
        notes: What a user should know about the survey and the tables.
        files: The files written.
    """

    unit: Unit
    lines: tuple[str, ...]
    outcomes: tuple[str, ...]
    groupings: dict[str, tuple[str, ...]]
    poverty_rate: float
    ranking: tuple[IndicatorProfile, ...]
    areas: tuple[IndicatorAccuracy, ...]
    set_aside: dict[str, Note]
    gaps: tuple[MissingSummary, ...]
    messages: tuple[Note, ...]
    requested_pairs: tuple[tuple[str, str], ...]
    _sample: Sample
    files: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for name in chain(*self.requested_pairs):
            self._profile(name)  # An unknown name is refused now, not when the result is printed.

    @property
    def auc(self) -> dict[str, float]:
        """Each indicator's area under the ROC curve, by name, the best first."""
        return {each.accuracy.indicator: each.accuracy.auc.value for each in self.ranking}

    @property
    def iv(self) -> dict[str, float]:
        """Each indicator's information value, by name, in the order of `auc`."""
        return {each.accuracy.indicator: each.accuracy.iv for each in self.ranking}

    @property
    def table(self) -> pl.DataFrame:
        """A row for each indicator, outcome and group. The group is null for the whole survey."""
        frame = to_frame(IndicatorAccuracy, self.areas)
        return frame.rename(lambda column: column.removeprefix("auc_"))

    @property
    def tests(self) -> pl.DataFrame:
        """A row for each of `pairs`: the `first` one's ROC area less the `second` one's."""
        names = [(each.first, each.second) for each in self.pairs]
        first = pl.DataFrame(names, dict.fromkeys(("first", "second"), pl.String), orient="row")
        return first.hstack(to_frame(PairedTest, [each.test for each in self.pairs]))

    def trade_off(self, indicator: str) -> pl.DataFrame:
        """Return the coverage and inclusion of targeting each answer with all those poorer."""
        return to_frame(TradeoffStep, self._profile(indicator).cuts)

    def test(self, first: str, second: str) -> PairedTest:
        """Test whether two indicators have the same ROC area, allowing for the survey's design."""
        sample = self._sample
        return paired_test(self._risk(first), self._risk(second), sample.poor, sample.design)

    @cached_property
    def pairs(self) -> tuple[IndicatorPair, ...]:
        """The tests of the pairs requested, of all pairs of the best ten, and of neighbours."""
        names = list(self.auc)
        wanted = [*self.requested_pairs, *combinations(names[:LEADERS], 2), *pairwise(names)]
        return tuple(IndicatorPair(*pair, self.test(*pair)) for pair in dict.fromkeys(wanted))

    def _profile(self, name: str) -> IndicatorProfile:
        known = {profile.accuracy.indicator: profile for profile in self.ranking}
        if reason := self.set_aside.get(name):
            raise InputError("indicators.indicator_set_aside", name=name, reason=reason)
        if name not in known:
            hint = did_you_mean(name, known)
            raise InputError("indicators.unknown_indicator", name=name, hint=hint)
        return known[name]

    def _risk(self, name: str) -> Floats:
        self._profile(name)
        candidate = next(each for each in self._sample.candidates if each.column == name)
        return rank_households(candidate, self._sample)[0]

    def to_dict(self) -> dict[str, Any]:
        names = ("unit", "lines", "outcomes", "groupings", "poverty_rate", "ranking", "areas")
        rest = ("pairs", "set_aside", "gaps", "notes", "files")
        return {name: to_jsonable(getattr(self, name)) for name in (*names, *rest)}

    def blocks(self) -> list[Block]:
        opening = tr(
            "{rate:.1%} of {unit} are poor by the line {line!r}.",
            rate=self.poverty_rate,
            unit=unit_name(self.unit),
            line=self.lines[0],
        )
        figures = [tr("ROC area"), tr("95% low"), tr("95% high"), tr("IV")]
        table = TextTable([tr("Indicator"), *figures, tr("Poorer")], [*map(_cells, self.ranking)])
        tests = [_test_sentence(*pair, self.test(*pair)) for pair in self.requested_pairs]
        remarks = [*tests, *self.messages, *set_aside_notes(self.set_aside)]
        report = tr("Curves and all tables: {path}", path=self.files[0]) if self.files else ""
        return [opening, table, "\n".join(map(str, remarks)), Verbatim(report)]


def set_aside_notes(reasons: Mapping[str, Note]) -> list[Note]:
    """Return a note for each indicator that was set aside."""
    return [Note("indicators.set_aside", name=name, reason=why) for name, why in reasons.items()]


def _cells(profile: IndicatorProfile) -> list[str]:
    accuracy, auc = profile.accuracy, profile.accuracy.auc
    figures = (format_number(each, ".3f") for each in (auc.value, auc.low, auc.high, accuracy.iv))
    return [accuracy.indicator, *figures, profile.poorer[:20]]


def _test_sentence(first: str, second: str, test: PairedTest) -> str:
    gap, is_tiny = test.difference, test.p_value < 0.0001
    figures = tr(
        "{first} less {second}: {gap:+.3f} ({low:+.3f} to {high:+.3f}), p {relation} {p:.4f}",
        first=first,
        second=second,
        gap=gap.value,
        low=gap.low,
        high=gap.high,
        relation="<" if is_tiny else "=",
        p=0.0001 if is_tiny else test.p_value,
    )
    if test.p_value < 0.05:
        return f"{figures}."
    return tr("{figures}: no detectable difference.", figures=figures)
