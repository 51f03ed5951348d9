"""How well a card's decisions and likelihoods fit the truth, with design-based intervals."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from povcard.card.card import Unit
from povcard.evaluation.validation import Validation
from povcard.methods.steps.groups import groups_of
from povcard.methods.steps.quantiles import bpac
from povcard.stats.arrays import Bools, Floats
from povcard.stats.design import Design, Estimate, proportion
from povcard.stats.disclosure import MIN_HOUSEHOLDS as MIN_HOUSEHOLDS
from povcard.stats.disclosure import is_self_weighting, is_too_small, pool_small_groups
from povcard.stats.roc import area_estimate, curve

CURVE_POINTS = 200
DEPTHS = (-np.inf, 0.5, 0.75, 1, 1.25, 1.5, 2, np.inf)
SIZES = (0, 3, 5, 7, np.inf)


@dataclass(frozen=True)
class Accuracy:
    """Each share has its own denominator, since "leakage" is used of all four."""

    poverty_rate: Estimate
    share_eligible: Estimate  # of everyone
    coverage: Estimate  # of the poor
    exclusion: Estimate  # of the non-poor
    poor_among_eligible: Estimate
    correct: Estimate  # of everyone
    unscored: Estimate  # of everyone
    bpac: float


@dataclass(frozen=True)
class RocSummary:
    area: Estimate
    non_poor_included: Floats
    coverage: Floats


@dataclass(frozen=True)
class Band:
    """Households with like likelihoods."""

    predicted: float
    observed: Estimate
    households: int


@dataclass(frozen=True)
class Depth:
    welfare: str  # as a share of the line
    poor: bool
    share: float  # of everyone
    eligible: Estimate


@dataclass(frozen=True)
class GroupAccuracy:
    group: str
    households: int
    poverty_rate: Estimate | None
    coverage: Estimate | None
    exclusion: Estimate | None


def share_among(flags: Bools, rows: Bools, design: Design) -> Estimate:
    return proportion(flags[rows], design.take(rows))


def shown_share(flags: Bools, rows: Bools, design: Design) -> Estimate | None:
    return None if is_too_small(rows) else share_among(flags, rows, design)


def accuracy(validation: Validation, unit: Unit | None = None) -> Accuracy:
    design, poor = validation.survey.design_for(unit), validation.survey.poor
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


def roc_of(validation: Validation) -> RocSummary:
    design, poor = validation.survey.design_for(), validation.survey.poor
    risk = validation.predictions.finite_risk
    line = curve(risk, poor, design.weight)
    kept = np.searchsorted(line.share_targeted, np.linspace(0, 1 - 1e-9, CURVE_POINTS))
    kept = np.unique(kept.clip(max=len(line.thresholds) - 1))
    return RocSummary(
        area_estimate(risk, poor, design),
        line.false_positive_rate[kept].round(4),
        line.sensitivity[kept].round(4),
    )


def calibration(validation: Validation) -> dict[str, list[Band]]:
    """For each line that both the card and the survey have: up to ten bands of equal weight."""
    survey, predictions = validation.survey, validation.predictions
    design = survey.design_for().take(predictions.scored)
    return {
        line: _bands(
            chances[predictions.scored], survey.lines[line].poor[predictions.scored], design
        )
        for line, chances in predictions.likelihoods.items()
        if line in survey.lines and predictions.scored.any()
    }


def _bands(chances: Floats, poor: Bools, design: Design) -> list[Band]:
    count = int(np.clip(len(chances) // (2 * MIN_HOUSEHOLDS), 1, 10))
    levels = np.arange(1, count) / count
    edges = np.quantile(chances, levels, weights=design.weight, method="inverted_cdf")
    band = np.searchsorted(edges, chances)
    return [
        Band(float(np.average(chances[rows], weights=design.weight[rows])), seen, int(rows.sum()))
        for rows in (band == index for index in range(count))
        if (seen := shown_share(poor, rows, design))
    ]


def by_depth(validation: Validation) -> list[Depth]:
    """Empty for a ready 0/1 outcome."""
    ratio, design = validation.survey.outcome.ratio, validation.survey.design_for()
    if ratio is None:
        return []
    depths = []
    for low, high in pairwise(DEPTHS):
        rows = (ratio >= low) & (ratio < high)
        if eligible := shown_share(validation.predictions.eligible, rows, design):
            share = float(np.average(rows, weights=design.weight))
            depths.append(Depth(_depth_label(low, high), high <= 1, share, eligible))
    return depths


def _depth_label(low: float, high: float) -> str:
    if low == -np.inf:
        return f"Under {high:.0%}"
    return f"{low:.0%} or more" if high == np.inf else f"{low:.0%} to {high:.0%}"


def by_groups(validation: Validation, columns: list[str]) -> dict[str, list[GroupAccuracy]]:
    """By the named columns, and by household size where the study has it."""
    survey = validation.survey
    tables = {
        column: [(group.name, group.rows) for group in groups_of(survey, column)]
        for column in columns
    }
    if survey.study.survey.size and survey.study.survey.size not in tables:
        tables["household size"] = [
            (label, (survey.size >= low) & (survey.size < high))
            for label, (low, high) in zip(
                ("1 or 2", "3 or 4", "5 or 6", "7 or more"), pairwise(SIZES), strict=True
            )
        ]
    return {column: _group_rows(validation, groups) for column, groups in tables.items()}


def by_lines(validation: Validation) -> list[GroupAccuracy]:
    """The one decision, held against each of the survey's lines."""
    everyone = np.ones(len(validation.survey), bool)
    lines = validation.survey.lines.items()
    return [_group(validation, name, everyone, line.poor) for name, line in lines]


def _group_rows(validation: Validation, groups: list[tuple[str, Bools]]) -> list[GroupAccuracy]:
    """Small groups are pooled, so that not even their names point to a household."""
    survey = validation.survey
    everyone, even = np.ones(len(survey), bool), is_self_weighting(survey.design_for().weight)
    shown = pool_small_groups(groups, everyone, "Smaller groups and blanks", even)
    return [_group(validation, name, rows, survey.poor) for name, rows in shown]


def _group(validation: Validation, name: str, rows: Bools, poor: Bools) -> GroupAccuracy:
    design, eligible = validation.survey.design_for(), validation.predictions.eligible
    return GroupAccuracy(
        name,
        int(rows.sum()),
        shown_share(poor, rows, design),
        shown_share(eligible, rows & poor, design),
        shown_share(~eligible, rows & ~poor, design),
    )
