"""Duong's comparison: coverage at an equal share, with paired intervals and a plain verdict."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from povcard.card.card import Card, Unit
from povcard.comparison.models import IN_SAMPLE, ComparedModel, Lineup, Role, fit_models
from povcard.evaluation.paired_coverage import Bootstrapped, CoverageBootstrap, bootstrap_coverage
from povcard.methods.build import BuiltCard
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate
from povcard.stats.disclosure import MIN_HOUSEHOLDS
from povcard.stats.roc import area
from povcard.survey.card_settings import CardSettings
from povcard.survey.survey import Survey

NO_DIFFERENCE = "no detectable difference"
NO_VERDICT = "no verdict: a card is judged in-sample"
_RANKED: tuple[Role, ...] = ("method", "saved card")


@dataclass(frozen=True)
class ModelScore:
    name: str
    role: Role
    mean_asked: float
    roc_area: float
    coverage: Estimate  # at the equal share: his Tables 4 and 6
    own_coverage: Estimate  # this and the next at its own cut-off: his Tables 5 and 7
    own_share: Estimate


@dataclass(frozen=True)
class Difference:
    """The first's coverage less the second's, at the equal share."""

    first: str
    second: str
    difference: Estimate
    p_value: float
    verdict: str


@dataclass(frozen=True)
class ComparisonTable:
    """For one line and one unit."""

    unit: Unit
    share: float
    standings: list[ModelScore]
    leader: str
    differences: list[Difference]  # every pair; the first is the one ahead
    variants: list[Difference]  # each against woe
    verdict: str


@dataclass(frozen=True)
class ScoreSpread:
    """His Figure 1: the unrounded model among households with like scores."""

    name: str
    scores: Floats
    low: Floats  # the 5th percentile, then the median and the 95th
    middle: Floats
    high: Floats


@dataclass(frozen=True)
class LineComparison:
    line: str
    households_judged: int
    tables: list[ComparisonTable]  # the study's unit first
    spreads: list[ScoreSpread]
    cards: dict[str, Card]
    notes: list[str]


def compare_lines(
    survey: Survey, settings: CardSettings, lineup: Lineup, draws: int
) -> list[LineComparison]:
    """The cards are built anew for each line."""
    comparisons: list[LineComparison] = []
    for name, line in survey.lines.items():
        # For the first line, the cards are those of `build`, with a look-up for every line.
        lines = {name: line} if comparisons else survey.lines
        field = fit_models(replace(survey, lines=lines), settings, lineup)
        units: list[Unit] = [survey.study.unit]
        if survey.study.survey.size:
            units.append("people" if units[0] == "households" else "households")
        tables = [_table(field.judged, field.entrants, unit, settings, draws) for unit in units]
        spreads = [
            spread
            for each in field.entrants
            if each.built
            for spread in _spread(each.name, each.built)
        ]
        cards = {each.name: each.card for each in field.entrants if each.card}
        notes = field.notes if comparisons else [*survey.notes, *field.notes]
        comparisons.append(LineComparison(name, len(field.judged), tables, spreads, cards, notes))
    return comparisons


def _table(
    survey: Survey, entrants: list[ComparedModel], unit: Unit, settings: CardSettings, draws: int
) -> ComparisonTable:
    design, share = survey.design_for(unit), settings.target or survey.poverty_rate(unit)
    predictions, freedom = [each.predictions for each in entrants], design.degrees_of_freedom
    drawings = bootstrap_coverage(predictions, survey.poor, design, share, settings.seed, draws)
    drawn = {each.name: one.equal_share for each, one in zip(entrants, drawings, strict=True)}
    standings = [_standing(*pair, survey, unit) for pair in zip(entrants, drawings, strict=True)]
    variants = [
        _difference(e.name, "woe", drawn, freedom) for e in standings if e.role == "variant"
    ]
    standings = [each for each in standings if each.role != "variant"]
    standings.sort(key=lambda each: -each.coverage.value)
    seen = [each.name for each in standings if each.role == IN_SAMPLE]
    differences = [
        _difference(a.name, b.name, drawn, freedom) for a, b in combinations(standings, 2)
    ]
    differences = [
        replace(each, verdict=NO_VERDICT) if {each.first, each.second} & set(seen) else each
        for each in differences
    ]
    standings.sort(key=lambda each: each.role == IN_SAMPLE)
    ranked = [each.name for each in standings if each.role in _RANKED]
    verdict = ["There is no winner."]
    if len(ranked) > 1 or (ranked and not seen):
        verdict = [_verdict(ranked, differences)]
    if seen:
        verdict.append(
            "A card that was fitted on this survey is in-sample, and is left out of the verdict."
        )
    leader = ranked[0] if ranked else standings[0].name
    return ComparisonTable(unit, share, standings, leader, differences, variants, " ".join(verdict))


def _standing(
    entrant: ComparedModel, drawings: CoverageBootstrap, survey: Survey, unit: Unit
) -> ModelScore:
    design, predictions = survey.design_for(unit), entrant.predictions
    freedom = design.degrees_of_freedom
    return ModelScore(
        entrant.name,
        entrant.role,
        predictions.mean_asked(design.weight),
        area(predictions.finite_risk, survey.poor, design.weight),
        drawings.equal_share.estimate(freedom),
        drawings.coverage.estimate(freedom),
        drawings.share.estimate(freedom),
    )


def _difference(
    first: str, second: str, drawn: dict[str, Bootstrapped], freedom: int
) -> Difference:
    gap = (drawn[first] - drawn[second]).estimate(freedom)
    p_value = float(2 * stdtr(max(freedom, 1), -abs(gap.value) / gap.se)) if gap.se > 0 else 1.0
    ahead, behind = (first, second) if gap.value > 0 else (second, first)
    verdict = f"{ahead} reaches more of the poor than {behind}" if p_value < 0.05 else NO_DIFFERENCE
    return Difference(first, second, gap, p_value, verdict)


def _verdict(ranked: list[str], differences: list[Difference]) -> str:
    leader, *others = ranked
    against = [each for each in differences if each.first == leader and each.second in others]
    level = [each.second for each in against if each.verdict == NO_DIFFERENCE]
    behind = [name for name in others if name not in level]
    sentences = [f"{leader} reaches more of the poor than {_listed(behind)}."] if behind else []
    if level:
        sentences.append(f"There is {NO_DIFFERENCE} between {leader} and {_listed(level, 'or')}.")
    return " ".join(sentences) or f"{leader} has nothing to be compared with."


def _listed(names: list[str], joiner: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else names[0]


def _spread(name: str, built: BuiltCard) -> list[ScoreSpread]:
    """Of the first group's card; scores that few households have are left out."""
    predicted, group = built.drafts[0].predicted, built.parts[0].group
    if predicted is None:
        return []
    rows = group.rows if group else slice(None)
    scored = built.totals.scored[rows]
    scores, predicted = built.totals.score[rows][scored], predicted[scored]
    order = np.argsort(scores, kind="stable")
    values, starts = np.unique(scores[order], return_index=True)
    found = [
        (score, *np.quantile(theirs, [0.05, 0.5, 0.95]).round(4))
        for score, theirs in zip(values, np.split(predicted[order], starts[1:]), strict=True)
        if len(theirs) >= MIN_HOUSEHOLDS
    ]
    return [ScoreSpread(name, *np.array(found).T)] if found else []
