"""How well a card's decisions and likelihoods match who is poor, with design-based intervals."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from povcard.card.card import Card
from povcard.card.monitoring import Unit
from povcard.core.messages import Note
from povcard.evaluation.validation import Validation
from povcard.methods.steps.groups import groups_of
from povcard.methods.steps.quantiles import bpac
from povcard.stats.arrays import Bools, Floats
from povcard.stats.design import Design, Estimate, proportion
from povcard.stats.disclosure import (
    MIN_HOUSEHOLDS,
    is_self_weighting,
    is_too_small,
    pool_small_groups,
)
from povcard.stats.roc import area_estimate, curve

CURVE_POINTS = 200
MAX_BINS = 10
WELFARE_EDGES = (-np.inf, 0.5, 0.75, 1, 1.25, 1.5, 2, np.inf)  # as shares of the poverty line

# These names identify tables and rows in results.json, so they are never translated.
SIZE_TABLE, POOLED_GROUP = "household size", "Smaller groups and blanks"
SIZE_GROUPS = {"1 or 2": (0, 3), "3 or 4": (3, 5), "5 or 6": (5, 7), "7 or more": (7, np.inf)}


@dataclass(frozen=True)
class Accuracy:
    """The measures of targeting at one cut-off, each a share of the group named beside it."""

    poverty_rate: Estimate  # of everyone
    share_eligible: Estimate  # of everyone
    coverage: Estimate  # of the poor
    exclusion: Estimate  # of the non-poor
    poor_among_eligible: Estimate
    correct: Estimate  # of everyone
    unscored: Estimate  # of everyone
    bpac: float  # the balanced poverty accuracy criterion, which is at most 100


@dataclass(frozen=True)
class RocSummary:
    """The area under the ROC curve, and enough points to draw the curve."""

    area: Estimate
    non_poor_included: Floats
    coverage: Floats


@dataclass(frozen=True)
class CalibrationBin:
    """The predicted and observed poverty rates of households with similar likelihoods."""

    predicted: float
    observed: Estimate
    households: int


@dataclass(frozen=True)
class WelfareBand:
    """The share eligible among those whose welfare lies in one range."""

    welfare: Note  # the range, as shares of the poverty line
    poor: bool
    share: float  # of everyone
    eligible: Estimate


@dataclass(frozen=True)
class BandPoverty:
    """One of a card's named bands. A figure that rests on too few households is None."""

    band: str
    households: int
    share: float  # of everyone
    poverty_rate: Estimate | None
    eligible: float  # of those in the band


@dataclass(frozen=True)
class GroupAccuracy:
    """The accuracy in one group. A figure that rests on too few households is None."""

    group: str
    households: int
    poverty_rate: Estimate | None
    coverage: Estimate | None
    exclusion: Estimate | None


def share_among(flags: Bools, rows: Bools, design: Design) -> Estimate:
    """Estimate the share that is flagged, among the given rows."""
    return proportion(flags[rows], design.take(rows))


def _publishable_share(flags: Bools, rows: Bools, design: Design) -> Estimate | None:
    return None if is_too_small(rows) else share_among(flags, rows, design)


def measure_accuracy(validation: Validation, unit: Unit) -> Accuracy:
    """Measure the accuracy at the card's cut-off, counting people or households."""
    design, poor = validation.test.design_for(unit), validation.test.poor
    eligible = validation.predictions.eligible
    return Accuracy(
        proportion(poor, design),
        proportion(eligible, design),
        share_among(eligible, poor, design),
        share_among(~eligible, ~poor, design),
        share_among(poor, eligible, design),
        proportion(eligible == poor, design),
        proportion(~validation.predictions.scored, design),
        bpac(eligible, poor, design.weight),
    )


def summarise_roc(validation: Validation) -> RocSummary:
    """Estimate the ROC area, and thin the curve to points at even steps of the share targeted."""
    design, poor, risk = validation.design, validation.test.poor, validation.predictions.finite_risk
    roc = curve(risk, poor, design.weight)
    kept = np.searchsorted(roc.share_targeted, np.linspace(0, 1 - 1e-9, CURVE_POINTS))
    kept = np.unique(kept.clip(max=len(roc.thresholds) - 1))
    return RocSummary(
        area_estimate(risk, poor, design),
        roc.false_positive_rate[kept].round(4),
        roc.sensitivity[kept].round(4),
    )


def calibration_bins(validation: Validation) -> dict[str, list[CalibrationBin]]:
    """Return bins of equal weight, for each poverty line that both card and survey have."""
    lines, scored = validation.test.lines, validation.predictions.scored
    return {
        line: _bins(likelihood[scored], lines[line].poor[scored], validation.design.take(scored))
        for line, likelihood in validation.predictions.likelihoods.items()
        if line in lines and scored.any()
    }


def _bins(likelihood: Floats, poor: Bools, design: Design) -> list[CalibrationBin]:
    count, weight = int(np.clip(len(poor) // (2 * MIN_HOUSEHOLDS), 1, MAX_BINS)), design.weight
    levels = np.arange(1, count) / count
    edges = np.quantile(likelihood, levels, weights=weight, method="inverted_cdf")
    bin_of = np.searchsorted(edges, likelihood)
    return [
        CalibrationBin(
            float(np.average(likelihood[rows], weights=weight[rows])), observed, int(rows.sum())
        )
        for rows in (bin_of == index for index in range(count))
        if (observed := _publishable_share(poor, rows, design))
    ]


def by_depth(validation: Validation) -> list[WelfareBand]:
    """Return the share eligible in each band of welfare, or nothing if welfare is not known."""
    ratio, design = validation.test.outcome.ratio, validation.design
    if ratio is None:
        return []
    bands = []
    for low, high in pairwise(WELFARE_EDGES):
        rows = (ratio >= low) & (ratio < high)
        if eligible := _publishable_share(validation.predictions.eligible, rows, design):
            share = float(np.average(rows, weights=design.weight))
            bands.append(WelfareBand(_band_name(low, high), high <= 1, share, eligible))
    return bands


def _band_name(low: float, high: float) -> Note:
    if low == -np.inf:
        return Note("evaluation.welfare_under", high=high)
    if high == np.inf:
        return Note("evaluation.welfare_from", low=low)
    return Note("evaluation.welfare_between", low=low, high=high)


def by_band(card: Card, validation: Validation) -> list[BandPoverty]:
    """Return the size and the poverty rate of each of a card's bands, in the card's order."""
    if not validation.predictions.band:
        return []
    band, design, found = np.array(validation.predictions.band, object), validation.design, []
    for name in dict.fromkeys(each.text for group in card.group_cards for each in group.bands):
        rows = band == name
        mass = float(design.weight @ rows)
        poverty = _publishable_share(validation.test.poor, rows, design)
        eligible = float(design.weight @ (rows & validation.predictions.eligible)) / (
            mass or np.nan
        )
        found.append(
            BandPoverty(name, int(rows.sum()), mass / design.weight.sum(), poverty, eligible)
        )
    return found


def by_group(validation: Validation, columns: list[str]) -> dict[str, list[GroupAccuracy]]:
    """Return the accuracy by each column's groups, and by household size if the study has it.

    Small groups are pooled, so that not even their names point to a household.
    """
    test, size_column = validation.test, validation.test.study.survey.size
    tables = {name: [(each.name, each.rows) for each in groups_of(test, name)] for name in columns}
    if size_column and size_column not in tables:
        tables[SIZE_TABLE] = [
            (name, (test.size >= low) & (test.size < high))
            for name, (low, high) in SIZE_GROUPS.items()
        ]
    everyone, subtractable = np.ones(len(test), bool), is_self_weighting(validation.design.weight)
    return {
        column: [
            _group_accuracy(validation, name, rows, test.poor)
            for name, rows in pool_small_groups(groups, everyone, POOLED_GROUP, subtractable)
        ]
        for column, groups in tables.items()
    }


def by_line(validation: Validation) -> list[GroupAccuracy]:
    """Return the accuracy of the same decisions by each of the survey's poverty lines."""
    everyone, lines = np.ones(len(validation.test), bool), validation.test.lines
    return [_group_accuracy(validation, name, everyone, line.poor) for name, line in lines.items()]


def _group_accuracy(validation: Validation, name: str, rows: Bools, poor: Bools) -> GroupAccuracy:
    design, eligible = validation.design, validation.predictions.eligible
    return GroupAccuracy(
        name,
        int(rows.sum()),
        _publishable_share(poor, rows, design),
        _publishable_share(eligible, rows & poor, design),
        _publishable_share(~eligible, rows & ~poor, design),
    )
