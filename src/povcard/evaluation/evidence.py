"""Gather the figures of a card's report. The names of the fields are the keys of results.json."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from povcard.card.card import Card
from povcard.card.monitoring import Unit
from povcard.core.messages import Note
from povcard.evaluation import accuracy, sensitivity
from povcard.evaluation.accuracy import Accuracy, GroupAccuracy
from povcard.evaluation.data_summary import DataSummary, summarise_data, summarise_indicators
from povcard.evaluation.disqualifying_answers import DisqualifyingAnswer, disqualifying_answers
from povcard.evaluation.tradeoff import TradeoffRow, tradeoff_table
from povcard.evaluation.validation import Basis, Validation
from povcard.methods.build import BuiltCard
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.methods.steps.draft import SelectionStep
from povcard.methods.steps.totals import Totals, full_totals
from povcard.stats.design import Estimate
from povcard.survey.card_settings import CardSettings


@dataclass(frozen=True)
class Headline:
    """A card's main figures, at its own cut-off."""

    fingerprint: str
    method: str | None
    unit: Unit
    line: str
    basis: Basis
    folds: int
    households_judged: int
    questions: int  # the most that one household is asked
    mean_asked: float
    cutoff: CutoffChoice | None  # None if the card came with its cut-off
    people: Accuracy | None  # None if the study names no household size
    households: Accuracy
    roc: accuracy.RocSummary
    messages: tuple[Note, ...]

    @property
    def accuracy(self) -> Accuracy:
        """The figures in the study's unit."""
        return self.people if self.unit == "people" and self.people else self.households

    @property
    def notes(self) -> tuple[str, ...]:
        """The messages as sentences."""
        return tuple(map(str, self.messages))


@dataclass(frozen=True)
class SelectionSummary:
    """How a method chose the questions of one group's card, or of the only card."""

    group: str | None
    criterion: Note
    steps: tuple[SelectionStep, ...]
    details: dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    """The tables of a report. Those with a default are filled only for a card built here."""

    tradeoff: list[TradeoffRow]
    calibration: dict[str, list[accuracy.CalibrationBin]]
    by_depth: list[accuracy.WelfareBand]
    by_group: dict[str, list[GroupAccuracy]]
    by_line: list[GroupAccuracy]
    never_eligible: list[DisqualifyingAnswer]
    unscored: dict[str, int]
    if_hidden: list[sensitivity.ConcealmentEffect]
    account: DataSummary
    selection: list[SelectionSummary] = field(default_factory=list)
    times_chosen: list[sensitivity.SelectionFrequency] = field(default_factory=list)
    by_length: list[sensitivity.CoverageAtLength] = field(default_factory=list)
    gain_from_split: Estimate | None = None


def make_headline(
    card: Card, validation: Validation, choice: CutoffChoice | None, notes: tuple[Note, ...]
) -> Headline:
    """Compute a card's main figures on the test households."""
    test = validation.test
    return Headline(
        card.fingerprint,
        card.method,
        test.study.unit,
        next(iter(test.lines)),
        validation.basis,
        len(validation.folds),
        len(test),
        max(group_card.length for group_card in card.group_cards),
        validation.predictions.mean_asked(validation.design.weight),
        choice,
        accuracy.measure_accuracy(validation, "people") if test.study.survey.size else None,
        accuracy.measure_accuracy(validation, "households"),
        accuracy.summarise_roc(validation),
        notes,
    )


def card_evidence(
    card: Card, validation: Validation, share: float, totals: Totals | None = None
) -> Evidence:
    """Compute the tables that apply to any card. `share` is the share that it makes eligible."""
    survey = validation.survey
    totals = totals or full_totals(card, survey)
    by = [card.by.column] if card.by and survey.table.find(card.by.column) else []
    return Evidence(
        tradeoff_table(card, totals, validation),
        accuracy.calibration_bins(validation),
        accuracy.by_depth(validation),
        accuracy.by_group(validation, list(dict.fromkeys([*by, *survey.study.report.groups]))),
        accuracy.by_line(validation),
        disqualifying_answers(card, totals, survey),
        dict(Counter(validation.predictions.problem).most_common()),
        sensitivity.concealment_effects(card, validation, share),
        summarise_data(survey),
    )


def build_evidence(built: BuiltCard, validation: Validation, settings: CardSettings) -> Evidence:
    """Add how a card was chosen, and what other choices give. `settings` are the folds'."""
    card, share = built.card, built.choice.share
    selection = [
        SelectionSummary(
            part.group.name if part.group else None, draft.criterion, draft.steps, draft.details
        )
        for part, draft in zip(built.parts, built.drafts, strict=True)
    ]
    # Stop rules may reorder the questions, and then the totals of the build do not fit the card.
    evidence = card_evidence(card, validation, share, None if card.has_stops else built.totals)
    account = replace(evidence.account, indicators=summarise_indicators(built))
    evidence = replace(evidence, account=account, selection=selection)
    if not validation.held_out:
        return evidence
    lengths = validation.survey.study.report.lengths
    return replace(
        evidence,
        times_chosen=sensitivity.selection_frequencies(card, validation),
        by_length=sensitivity.coverage_by_length(validation, settings, share) if lengths else [],
        gain_from_split=sensitivity.split_gain(validation, settings, share) if card.by else None,
    )
