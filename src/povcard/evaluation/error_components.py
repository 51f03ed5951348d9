"""Measure the errors of a card's poverty rates. The card stores them for `povcard.estimate`."""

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
from povcard.methods.steps.step_scale import StepScale
from povcard.methods.steps.totals import Totals
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.stats.design import Design
from povcard.survey.survey import Survey

MIN_PLACES = 8  # Fewer places cannot show how much a card errs from place to place.
MAX_COLUMNS = 20
MAX_OPTIMISM = 4.0


def with_error_components(
    card: Card, survey: Survey, totals: Totals, validation: Validation | None = None
) -> Card:
    """Store the card's errors: out of fold if there are folds, or else in sample and corrected."""
    if validation and validation.basis == "folds":
        order, pooled = np.argsort(validation.rows), validation.predictions.likelihoods
        likelihoods = {line: each[order] for line, each in pooled.items()}
        parameters = 0
    else:
        likelihoods = _likelihoods(card, survey, totals)
        parameters = sum(max(len(question.answers) - 1, 1) for question in card.questions)
    monitoring = _monitoring(card, survey, likelihoods, parameters)
    if monitoring is not None:
        weight = survey.design_for().weight
        monitoring = with_shares(monitoring, card, totals.answers, totals.group_index, weight)
    return card.model_copy(update={"monitoring": monitoring})


def with_renewed_errors(card: Card, had_stops: bool, survey: Survey, totals: Totals) -> Card:
    """Measure the errors after a new cut-off, if the card has none or stop rules changed them."""
    stale = (had_stops or card.has_stops) and card.survey.fingerprint == totals.fingerprint
    same_year = card.survey.year in (None, survey.study.survey.year)
    if same_year and (stale or card.monitoring is None):
        return with_error_components(card, survey, totals)
    return card


def with_shares(
    monitoring: Monitoring, card: Card, answers: pl.DataFrame, group_index: Ints, weight: Floats
) -> Monitoring:
    """Store the shares that no answer of the card holds: of its groups, and of steps per unit."""
    groups: tuple[float, ...] = ()
    steps = []
    for common in common_questions(card):
        rows = group_index >= 0 if common.group_index is None else group_index == common.group_index
        if rows.any() and (common.group_index is None or common.question.per_unit):
            shares = round_shares(common.shares(common.codes(answers)[rows], weight[rows]))
            if common.group_index is None:
                groups = shares
            else:
                column = common.question.column
                steps.append(StepShares(group=common.group_index, column=column, shares=shares))
    return monitoring.model_copy(update={"group_shares": groups, "steps": tuple(steps)})


def _likelihoods(card: Card, survey: Survey, totals: Totals) -> dict[str, Floats]:
    """Look up each household's likelihoods. Only stop rules make it necessary to score again."""
    if card.has_stops:
        return predict(card, survey).likelihoods
    found: dict[str, Floats] = {line: np.full(len(survey), np.nan) for line in card.lines}
    scale = StepScale.of(card)
    for index, group_card in enumerate(card.group_cards):
        rows = totals.group_index == index
        for lookup in group_card.lookup:
            found[lookup.line][rows] = scale.likelihoods(lookup, totals.score[rows])
    return found


def _monitoring(
    card: Card, survey: Survey, likelihoods: Mapping[str, Floats], parameters: int
) -> Monitoring | None:
    """Return the errors for each line and unit, or None if the survey cannot show them."""
    lines = [line for line in likelihoods if line in survey.lines]
    if not lines:
        return None
    scored = np.isfinite(likelihoods[lines[0]])
    design = survey.design.take(scored)
    if not design.has_variance:
        return None
    asked = {question.column for question in card.inputs}
    asked |= {name for each in card.inputs if each.is_term for name in each.source_columns}
    columns = {
        name: GroupedClusters.of(codes[scored], design, name in asked)
        for name, codes in _groupings(survey).items()
    }
    places = _places(design)
    units: list[Unit] = ["people", "households"] if survey.study.survey.size else ["households"]
    errors = [
        _error_components(survey, line, unit, likelihoods[line], parameters, places, columns)
        for line in lines
        for unit in units
    ]
    return Monitoring(
        clusters=design.clusters_in(),
        households=int(scored.sum()),
        where=survey.study.survey.where,
        errors=tuple(errors),
    )


@dataclass(frozen=True, eq=False)
class GroupedClusters:
    """Households in groups, and in the independent cells within each, usually clusters."""

    cell: Ints  # by household
    group: Ints  # by cell
    asked: bool = False  # whether the card has a question on the groups

    @classmethod
    def of(cls, codes: Ints, design: Design, asked: bool = False) -> "GroupedClusters":
        shifted = codes.astype(np.int64) - codes.min()
        pairs, cell = np.unique(shifted * design.clusters + design.cluster, return_inverse=True)
        return cls(cell, pairs // design.clusters, asked)

    def error(self, residual: Floats, weight: Floats) -> float:
        """Return the card's mean squared error for these groups."""
        square, sampling = self.squares(residual, weight)
        # A card that asks the group has learnt its sampling error, which residuals then hide.
        return square + sampling if self.asked else max(square, sampling)

    def squares(self, residual: Floats, weight: Floats) -> tuple[float, float]:
        """Return the groups' mean squared bias, and the mean sampling variance of that bias."""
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
    """Take strata as places, or clusters if strata are few, which overstates the error."""
    stratum = design.cluster_stratum[design.cluster]
    if (design.stratum_sizes[design.occupied_strata] > 1).sum() >= MIN_PLACES:
        return GroupedClusters.of(stratum, design)
    if (np.bincount(design.cluster) > 1).sum() >= MIN_PLACES:
        return GroupedClusters(np.arange(len(stratum)), design.cluster)
    return None


def _groupings(survey: Survey) -> dict[str, Ints]:
    """Return the codes of the study's groups, and of the indicators that describe a place."""
    study = survey.study
    named = [name for name in (study.card.by, *study.report.groups) if name]
    found = {name: survey.grouping(name).meant for name in named}
    for name, indicator in survey.indicators.items():
        if indicator.options and _is_place(indicator.codes, len(indicator.options), survey):
            found[name] = indicator.meant
    return dict(list(found.items())[:MAX_COLUMNS])


def _is_place(codes: Ints, options: int, survey: Survey) -> bool:
    """Tell whether an indicator varies only between clusters, or has many answers if none."""
    if not survey.study.survey.cluster:
        return options >= MIN_PLACES
    return survey.design.never_differs_in_a_cluster(codes) and bool(codes.min() < codes.max())


def _error_components(
    survey: Survey,
    line: str,
    unit: Unit,
    likelihood: Floats,
    parameters: int,
    places: GroupedClusters | None,
    columns: Mapping[str, GroupedClusters],
) -> ErrorComponents:
    """Split the error into the card's own, that between places, and sampling noise."""
    poor, whole = survey.lines[line].poor * 1.0, survey.design_for(unit)
    scored = np.isfinite(likelihood)
    design, residual = whole.take(scored), (poor - likelihood)[scored]
    weight, clusters = design.weight, design.clusters_in()
    # Akaike's factor turns a model's error in its own sample into its error outside it.
    size = weight.sum() ** 2 / (weight @ weight)
    optimism = (size + parameters) / max(size - parameters, (size + parameters) / MAX_OPTIMISM)
    bias = float(np.average(residual, weights=weight))
    residual = (residual - bias) * sqrt(optimism)
    noise = SamplingVariances(
        poor=_sampling_variance(poor, whole, clusters),
        likelihood=_sampling_variance(likelihood[scored], design, clusters),
        residual=_sampling_variance(residual, design, clusters),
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
        rate_se=_rounded_root(noise.poor.sd**2 / clusters),
        own=_rounded_root(noise.residual.sd**2 / clusters + bias**2),
        place=_rounded_root(max(between)) if between else None,
        groups={name: _rounded_root(square) for name, square in groups.items() if square},
        noise=noise,
    )


def _sampling_variance(values: Floats, design: Design, clusters: int) -> SamplingVariance:
    """Return a mean's standard deviation for one cluster, and its share within clusters."""
    weight, cluster = design.weight, design.cluster
    scores = weight * (values - np.average(values, weights=weight)) / weight.sum()
    variance, counts = float(design.covariance(scores)), np.bincount(cluster)
    squares = sums_by(cluster, scores**2) * counts - sums_by(cluster, scores) ** 2
    within = float((squares / np.maximum(counts - 1, 1)).sum()) / (variance or 1)
    return SamplingVariance(
        sd=round(sqrt(variance * clusters), 4), within=round(min(max(within, 0), 1), 2)
    )


def _rounded_root(square: float) -> float:
    return round(min(sqrt(square), 1), 4)
