"""All the figures of a card's report."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from povcard.card.card import Card, Unit
from povcard.evaluation import accuracy as measure
from povcard.evaluation import sensitivity as prices
from povcard.evaluation.data_summary import DataSummary, summarise_data
from povcard.evaluation.disqualifying_answers import DisqualifyingAnswer, never_eligible
from povcard.evaluation.tradeoff import Tradeoff, tradeoff
from povcard.evaluation.validation import Basis, Validation
from povcard.methods.build import BuiltCard
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.methods.steps.draft import SelectionStep
from povcard.stats.design import Estimate
from povcard.survey.card_settings import CardSettings


@dataclass(frozen=True)
class Headline:
    """At the delivered cut-off."""

    fingerprint: str
    method: str | None
    unit: Unit
    line: str
    basis: Basis
    folds: int
    households_judged: int
    questions: int  # the most that one household is asked
    mean_asked: float
    cutoff: CutoffChoice | None  # None where the card came with its cut-off
    people: measure.Accuracy | None
    households: measure.Accuracy
    roc: measure.RocSummary
    notes: tuple[str, ...]

    @property
    def accuracy(self) -> measure.Accuracy:
        return self.people if self.unit == "people" and self.people else self.households


@dataclass(frozen=True)
class SelectionSummary:
    group: str | None
    criterion: str
    steps: tuple[SelectionStep, ...]
    details: dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    tradeoff: list[Tradeoff]
    calibration: dict[str, list[measure.Band]]
    by_depth: list[measure.Depth]
    by_group: dict[str, list[measure.GroupAccuracy]]
    by_line: list[measure.GroupAccuracy]
    never_eligible: list[DisqualifyingAnswer]
    unscored: dict[str, int]
    if_hidden: list[prices.Hiding]
    account: DataSummary
    selection: list[SelectionSummary] = field(default_factory=list)
    times_chosen: list[prices.Chosen] = field(default_factory=list)
    by_length: list[prices.Length] = field(default_factory=list)
    gain_from_split: Estimate | None = None


def headline_of(
    card: Card, validation: Validation, choice: CutoffChoice | None, notes: list[str]
) -> Headline:
    survey = validation.survey
    return Headline(
        card.fingerprint,
        card.method,
        survey.study.unit,
        next(iter(survey.lines)),
        validation.basis,
        len(validation.folds),
        len(survey),
        max(sheet.length for sheet in card.sheets),
        validation.predictions.mean_asked(survey.design_for().weight),
        choice,
        measure.accuracy(validation, "people") if survey.study.survey.size else None,
        measure.accuracy(validation, "households"),
        measure.roc_of(validation),
        (*survey.notes, *notes),
    )


def evidence_of(card: Card, validation: Validation, share: float) -> Evidence:
    """What can be said of any card. `share` is that which it makes eligible."""
    study = validation.whole.study
    by = [card.by.column] if card.by and validation.whole.table.find(card.by.column) else []
    return Evidence(
        tradeoff(card, validation) if card.lines or not card.by else [],
        measure.calibration(validation),
        measure.by_depth(validation),
        measure.by_groups(validation, list(dict.fromkeys([*by, *study.report.groups]))),
        measure.by_lines(validation),
        never_eligible(card, validation.whole),
        dict(Counter(validation.predictions.problem).most_common()),
        prices.if_hidden(card, validation, share),
        summarise_data(validation.whole),
    )


def evidence_of_build(
    built: BuiltCard, validation: Validation, fold_settings: CardSettings
) -> Evidence:
    """With how the card was chosen, and what other choices would have given."""
    card, share, survey = built.card, built.choice.share, validation.whole
    selection = [
        SelectionSummary(
            part.group.name if part.group else None, draft.criterion, draft.steps, draft.details
        )
        for part, draft in zip(built.parts, built.drafts, strict=True)
    ]
    evidence = evidence_of(card, validation, share)
    evidence = replace(evidence, account=summarise_data(survey, built), selection=selection)
    if not validation.held_out:
        return evidence
    lengths = survey.study.report.lengths
    return replace(
        evidence,
        times_chosen=prices.times_chosen(card, validation),
        by_length=prices.coverage_by_length(validation, fold_settings, share) if lengths else [],
        gain_from_split=prices.gain_from_split(validation, fold_settings, share)
        if card.by
        else None,
    )
