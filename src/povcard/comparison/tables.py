"""Compare coverage at an equal share, with paired intervals and a verdict, as Duong does.

The names of the fields are the keys of results.json.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from povcard.card.card import Card
from povcard.card.monitoring import Unit
from povcard.comparison.models import IN_SAMPLE, ComparedModel, ComparisonSpec, Role, fit_models
from povcard.core.messages import Note
from povcard.evaluation.paired_coverage import Bootstrap, bootstrap_coverage
from povcard.methods.build import BuiltCard
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate
from povcard.stats.disclosure import MIN_HOUSEHOLDS
from povcard.stats.roc import area
from povcard.survey.card_settings import CardSettings
from povcard.survey.survey import Survey

SIGNIFICANCE_LEVEL = 0.05
_RANKED: tuple[Role, ...] = ("method", "saved card")


@dataclass(frozen=True)
class ModelScore:
    """One model's figures on the test households."""

    name: str
    role: Role
    mean_asked: float
    roc_area: float
    coverage: Estimate  # at the equal share, as in Duong's Tables 4 and 6
    own_coverage: Estimate  # this and the next are at its own cut-off, as in Tables 5 and 7
    own_share: Estimate


@dataclass(frozen=True)
class Difference:
    """The first model's coverage less the second's, at the equal share."""

    first: str
    second: str
    difference: Estimate
    p_value: float
    verdict: Note


@dataclass(frozen=True)
class ComparisonTable:
    """The comparison for one poverty line and one unit."""

    unit: Unit
    share: float
    standings: list[ModelScore]
    leader: str
    differences: list[Difference]  # every pair; the first is the one ahead
    variants: list[Difference]  # each against woe
    verdict: Note


@dataclass(frozen=True)
class ScoreSpread:
    """The spread of the unrounded model at each score, as in Duong's Figure 1."""

    name: str
    scores: Floats
    low: Floats  # the 5th percentile, then the median and the 95th
    middle: Floats
    high: Floats


@dataclass(frozen=True)
class LineComparison:
    """The comparison for one poverty line."""

    line: str
    households_judged: int
    tables: list[ComparisonTable]  # the study's unit first
    spreads: list[ScoreSpread]
    cards: dict[str, Card]
    notes: list[Note]


def compare_lines(
    survey: Survey, settings: CardSettings, spec: ComparisonSpec, draws: int
) -> list[LineComparison]:
    """Compare the models by each poverty line, building the methods' cards anew for each."""
    units: list[Unit] = [survey.study.unit]
    if survey.study.survey.size:
        units.append("people" if units[0] == "households" else "households")
    comparisons: list[LineComparison] = []
    for name, line in survey.lines.items():
        # For the first line, the cards are those of `build`, with a look-up for every line.
        lines = {name: line} if comparisons else survey.lines
        models, test, notes = fit_models(replace(survey, lines=lines), settings, spec)
        tables = [_compare(models, test, unit, settings, draws) for unit in units]
        spreads = [_score_spread(each.name, each.built) for each in models if each.built]
        cards = {each.name: each.card for each in models if each.card}
        notes = notes if comparisons else [*survey.notes, *notes]
        comparisons.append(
            LineComparison(name, len(test), tables, list(filter(None, spreads)), cards, notes)
        )
    return comparisons


def _compare(
    models: list[ComparedModel], test: Survey, unit: Unit, settings: CardSettings, draws: int
) -> ComparisonTable:
    design, share = test.design_for(unit), settings.target or test.poverty_rate(unit)
    predictions, freedom = [model.predictions for model in models], design.degrees_of_freedom
    bootstraps = bootstrap_coverage(predictions, test.poor, design, share, settings.seed, draws)
    coverage = {m.name: each.equal_share for m, each in zip(models, bootstraps, strict=True)}
    scores = [
        ModelScore(
            model.name,
            model.role,
            model.predictions.mean_asked(design.weight),
            area(model.predictions.finite_risk, test.poor, design.weight),
            bootstrap.equal_share.estimate(freedom),
            bootstrap.coverage.estimate(freedom),
            bootstrap.share.estimate(freedom),
        )
        for model, bootstrap in zip(models, bootstraps, strict=True)
        if model.role != "variant"
    ]
    scores.sort(key=lambda each: -each.coverage.value)
    in_sample = {each.name for each in scores if each.role == IN_SAMPLE}
    pairs = [_difference(a.name, b.name, coverage, freedom) for a, b in combinations(scores, 2)]
    pairs = [
        replace(pair, verdict=Note("comparison.pair_in_sample"))
        if {pair.first, pair.second} & in_sample
        else pair
        for pair in pairs
    ]
    variants = [
        _difference(m.name, "woe", coverage, freedom) for m in models if m.role == "variant"
    ]
    scores.sort(key=lambda each: each.role == IN_SAMPLE)
    ranked = [each.name for each in scores if each.role in _RANKED]
    leader, verdict = ranked[0] if ranked else scores[0].name, _verdict(ranked, pairs, in_sample)
    return ComparisonTable(unit, share, scores, leader, pairs, variants, verdict)


def _difference(
    first: str, second: str, coverage: dict[str, Bootstrap], freedom: int
) -> Difference:
    gap = (coverage[first] - coverage[second]).estimate(freedom)
    p_value = float(2 * stdtr(max(freedom, 1), -abs(gap.value) / gap.se)) if gap.se > 0 else 1.0
    verdict = Note("comparison.pair_level")
    if p_value < SIGNIFICANCE_LEVEL:
        ahead, behind = (first, second) if gap.value > 0 else (second, first)
        verdict = Note("comparison.pair_differs", ahead=ahead, behind=behind)
    return Difference(first, second, gap, p_value, verdict)


def _verdict(ranked: list[str], pairs: list[Difference], in_sample: set[str]) -> Note:
    """Say whom the first of the ranked models beats, and from whom it cannot be told apart."""
    sentences = []
    if len(ranked) > 1:
        leader, *others = ranked
        beaten = {e.second for e in pairs if e.first == leader and e.p_value < SIGNIFICANCE_LEVEL}
        if behind := [name for name in others if name in beaten]:
            sentences.append(Note("comparison.leader_ahead", leader=leader, others=behind))
        if level := [name for name in others if name not in beaten]:
            sentences.append(Note("comparison.leader_level", leader=leader, others=level))
    elif ranked and not in_sample:
        sentences.append(Note("comparison.leader_alone", leader=ranked[0]))
    else:
        sentences.append(Note("comparison.no_winner"))
    if in_sample:
        sentences.append(Note("comparison.in_sample_left_out"))
    return Note("comparison.verdict", sentences=sentences)


def _score_spread(name: str, built: BuiltCard) -> ScoreSpread | None:
    """Return the spread for the first group's card, without scores that few households have."""
    predicted, group = built.drafts[0].predicted, built.parts[0].group
    if predicted is None:
        return None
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
    return ScoreSpread(name, *np.array(found).T) if found else None
