"""Measure a card's errors on its own survey, for the card to keep."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.monitoring import (
    ErrorComponents,
    Monitoring,
    SamplingVariance,
    SamplingVariances,
    StepShares,
    Unit,
)
from povcard.evaluation.answer_shares import common_questions, round_shares
from povcard.evaluation.validation import Validation, predict
from povcard.methods.steps.lookup import look_up
from povcard.methods.steps.totals import Totals
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.design import Design
from povcard.survey.survey import Survey

MIN_PLACES = 8  # to learn from them how much a card errs by place
MAX_COLUMNS = 20
MAX_OPTIMISM = 4.0


def with_errors(
    card: Card,
    survey: Survey,
    totals: Totals,
    validation: Validation | None = None,
) -> Card:
    """Out of fold, where folds held out every household; else in sample, with a correction."""
    if validation and validation.basis == "folds":
        order = np.argsort(validation.rows)
        likelihoods = {k: v[order] for k, v in validation.predictions.likelihoods.items()}
        fitted = 0
    else:
        likelihoods = _likelihoods(card, survey, totals)
        fitted = sum(max(len(question.answers) - 1, 1) for question in card.questions)
    monitoring = _monitoring(card, survey, likelihoods, fitted)
    if monitoring is not None:
        weight = survey.design_for().weight
        monitoring = with_shares(monitoring, card, totals.answers, totals.sheet, weight)
    return card.model_copy(update={"monitoring": monitoring})


def with_renewed_errors(card: Card, had_stops: bool, survey: Survey, totals: Totals) -> Card:
    """After a new cut-off: errors stay, unless there are none or stop rules have changed them."""
    stale = (had_stops or card.has_stops) and card.survey.fingerprint == totals.fingerprint
    same_year = card.survey.year in (None, survey.study.survey.year)
    if same_year and (stale or card.monitoring is None):
        return with_errors(card, survey, totals)
    return card


def with_shares(
    monitoring: Monitoring, card: Card, answers: pl.DataFrame, sheet: Ints, weight: Floats
) -> Monitoring:
    """The shares that no answer of the card holds: those of its groups, and of steps per unit."""
    groups: tuple[float, ...] = ()
    steps = []
    for asked in common_questions(card):
        rows = sheet >= 0 if asked.sheet is None else sheet == asked.sheet
        if rows.any() and (asked.sheet is None or asked.question.per_unit):
            shares = round_shares(asked.shares(asked.codes(answers)[rows], weight[rows]))
            if asked.sheet is None:
                groups = shares
            else:
                steps.append(
                    StepShares(group=asked.sheet, column=asked.question.column, shares=shares)
                )
    return monitoring.model_copy(update={"group_shares": groups, "steps": tuple(steps)})


def _likelihoods(card: Card, survey: Survey, totals: Totals) -> dict[str, Floats]:
    if card.has_stops:
        return predict(card, survey).likelihoods
    found: dict[str, Floats] = {line: np.full(len(survey), np.nan) for line in card.lines}
    for index, sheet in enumerate(card.sheets):
        rows = totals.sheet == index
        for lookup in sheet.lookup:
            found[lookup.line][rows] = look_up(lookup, totals.score[rows])
    return found


def _monitoring(
    card: Card, survey: Survey, likelihoods: Mapping[str, Floats], fitted: int
) -> Monitoring | None:
    lines = [line for line in likelihoods if line in survey.lines]
    if not lines:
        return None
    scored = np.isfinite(likelihoods[lines[0]])
    design = survey.design.take(scored)
    if not design.has_variance:
        return None
    asked = {question.column for question in card.inputs}
    columns = {
        name: GroupedClusters.of(codes[scored], design, name in asked)
        for name, codes in _groupings(survey).items()
    }
    places = _places(design)
    units: tuple[Unit, ...] = ("people", "households")
    errors = [
        _errors(
            line, unit, survey.lines[line].poor * 1.0, likelihoods[line], survey.design_for(unit),
            fitted, places, columns,
        )
        for line in lines
        for unit in units[0 if survey.study.survey.size else 1 :]
    ]  # fmt: skip
    return Monitoring(
        clusters=design.clusters_in(),
        households=int(scored.sum()),
        where=survey.study.survey.where,
        errors=tuple(errors),
    )


@dataclass(frozen=True, eq=False)
class GroupedClusters:
    """Households in groups, and in the independent draws within them: clusters, as a rule."""

    cell: Ints  # by household
    group: Ints  # by cell
    asked: bool = False  # whether the card has a question on the groups

    @classmethod
    def of(cls, codes: Ints, design: Design, asked: bool = False) -> "GroupedClusters":
        shifted = codes.astype(np.int64) - codes.min()
        pairs, cell = np.unique(shifted * design.clusters + design.cluster, return_inverse=True)
        return cls(cell, pairs // design.clusters, asked)

    def error(self, residual: Floats, weight: Floats) -> float:
        """The card's mean squared error for these groups."""
        square, sampling = self.squares(residual, weight)
        # A card that asks the group has learnt its sampling error, which residuals then hide.
        return square + sampling if self.asked else max(square, sampling)

    def squares(self, residual: Floats, weight: Floats) -> tuple[float, float]:
        """The mean over groups of the squared mean residual, and of its sampling variance."""
        totals, mass = sums_by(self.cell, weight * residual), sums_by(self.cell, weight)
        draws = np.bincount(self.group)
        size = np.where(draws > 0, sums_by(self.group, mass), 1)
        error = sums_by(self.group, totals) / size
        spread = sums_by(self.group, (totals - error[self.group] * mass) ** 2) / size**2
        kept = draws > 1
        if not kept.any():
            return 0.0, 0.0
        variance = spread[kept] * draws[kept] / (draws[kept] - 1)
        return float(np.mean(error[kept] ** 2)), float(variance.mean())


def _places(design: Design) -> GroupedClusters | None:
    """Strata stand for places; where they are few, clusters do, which errs on the wide side."""
    stratum = design.cluster_stratum[design.cluster]
    if (design.stratum_sizes[design.occupied_strata] > 1).sum() >= MIN_PLACES:
        return GroupedClusters.of(stratum, design)
    if (np.bincount(design.cluster) > 1).sum() >= MIN_PLACES:
        return GroupedClusters(np.arange(len(stratum)), design.cluster)
    return None


def _groupings(survey: Survey) -> dict[str, Ints]:
    """The groups that the study names, and the indicators that describe a place."""
    study = survey.study
    named = [name for name in (study.card.by, *study.report.groups) if name]
    found = {name: survey.grouping(name).meant for name in named}
    for name, indicator in survey.indicators.items():
        if indicator.options and _is_place(indicator.codes, len(indicator.options), survey):
            found[name] = indicator.meant
    return dict(list(found.items())[:MAX_COLUMNS])


def _is_place(codes: Ints, options: int, survey: Survey) -> bool:
    if not survey.study.survey.cluster:
        return options >= MIN_PLACES
    return survey.design.never_differs_in_a_cluster(codes) and bool(codes.min() < codes.max())


def _errors(
    line: str,
    unit: Unit,
    poor: Floats,
    likelihood: Floats,
    whole: Design,
    fitted: int,
    places: GroupedClusters | None,
    columns: Mapping[str, GroupedClusters],
) -> ErrorComponents:
    scored = np.isfinite(likelihood)
    design, residual = whole.take(scored), (poor - likelihood)[scored]
    weight, clusters = design.weight, design.clusters_in()
    # Akaike's factor, from the error in the sample that a model was fitted to, to that outside it.
    size = weight.sum() ** 2 / (weight @ weight)
    optimism = (size + fitted) / max(size - fitted, (size + fitted) / MAX_OPTIMISM)
    bias = float(np.average(residual, weights=weight))
    residual = (residual - bias) * sqrt(optimism)
    noise = SamplingVariances(
        poor=_noise(poor, whole, clusters),
        likelihood=_noise(likelihood[scored], design, clusters),
        residual=_noise(residual, design, clusters),
    )
    groups = {name: cells.error(residual, weight) for name, cells in columns.items()}
    between = list(groups.values())
    if places:
        square, sampling = places.squares(residual, weight)
        between.append(max(square - sampling, 0))
    return ErrorComponents(
        line=line,
        unit=unit,
        rate=round(float(np.average(poor, weights=whole.weight)), 4),
        rate_se=_root(noise.poor.sd**2 / clusters),
        own=_root(noise.residual.sd**2 / clusters + bias**2),
        place=_root(max(between)) if between else None,
        groups={name: _root(square) for name, square in groups.items() if square},
        noise=noise,
    )


def _noise(values: Floats, design: Design, clusters: int) -> SamplingVariance:
    weight, cluster = design.weight, design.cluster
    scores = weight * (values - np.average(values, weights=weight)) / weight.sum()
    variance, counts = float(design.covariance(scores)), np.bincount(cluster)
    squares = sums_by(cluster, scores**2) * counts - sums_by(cluster, scores) ** 2
    within = float((squares / np.maximum(counts - 1, 1)).sum()) / (variance or 1)
    return SamplingVariance(
        sd=round(sqrt(variance * clusters), 4), within=round(min(max(within, 0), 1), 2)
    )


def _root(square: float) -> float:
    return round(min(sqrt(square), 1), 4)
