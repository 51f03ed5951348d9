"""Build a card from a survey: prepare the samples, fit a method, calibrate and set the cut-off."""

from collections.abc import Collection
from dataclasses import dataclass

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.parallel import one_thread
from povcard.methods.interview.shorten import length_for, with_exact_stops, with_likely_stops
from povcard.methods.interview.stops import unreached_question_notes
from povcard.methods.steps.calibration import calibrate, with_cutoff
from povcard.methods.steps.candidates import PreparedSample, is_skip_pattern, prepare_sample
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.methods.steps.draft import Draft
from povcard.methods.steps.groups import Group, make_grouping, split_by
from povcard.methods.steps.notes import draft_notes
from povcard.methods.steps.questions import make_question, member_columns, source_labels
from povcard.methods.steps.totals import Totals, full_totals
from povcard.methods.table import DEFAULT_QUESTIONS, METHODS, Fit, method_named
from povcard.survey.card_settings import CardSettings
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False)
class GroupSample:
    """The prepared households of one group, or of the whole survey if `group` is None."""

    group: Group | None
    prepared: PreparedSample


@dataclass(frozen=True, eq=False)
class BuiltCard:
    """A finished card, with the intermediate results that validation and the report need."""

    card: Card
    choice: CutoffChoice
    full: Card  # before its cut-off and stops, with its questions in the method's order
    totals: Totals  # of the households that built it, by `full`
    parts: tuple[GroupSample, ...]
    drafts: tuple[Draft, ...]
    settings: CardSettings

    @property
    def notes(self) -> list[Note]:
        """What a reader should know about the card's questions and stops."""
        settings, wanted = self.settings, self.settings.questions
        if not (method_named(settings.method).chooses_length or settings.average_questions):
            wanted = wanted or DEFAULT_QUESTIONS
        notes = [
            Note("methods.in_group", column=settings.by, group=part.group.name, note=note)
            if part.group
            else note
            for part, draft in zip(self.parts, self.drafts, strict=True)
            for note in (*draft.notes, *draft_notes(draft, part.prepared.sample, wanted))
        ]
        return [*notes, *unreached_question_notes(self.card)]


@one_thread()
def build_card(
    survey: Survey,
    settings: CardSettings,
    fit: Fit | None = None,
    parts: tuple[GroupSample, ...] | None = None,
) -> BuiltCard:
    """Build a card with look-ups, a cut-off and any stop rules.

    `fit` replaces the method that the settings name. `parts` reuses samples already prepared.
    """
    parts = parts or prepare_samples(survey, settings)
    method = method_named(settings.method)
    if method.needs_welfare and survey.outcome.ratio is None:
        others = [name for name, each in METHODS.items() if not each.needs_welfare]
        raise InputError("methods.needs_welfare", method=settings.method, others=others)
    fit = fit or method.fit
    drafts = tuple(fit(part.prepared.sample, _with_length(settings)) for part in parts)
    card = _make_card(survey, settings, tuple(map(_make_group_card, parts, drafts)))
    totals = full_totals(card, survey)
    full = calibrate(card, survey, totals)
    card, choice = apply_cutoff(full, survey, totals, settings)
    return BuiltCard(card, choice, full, totals, parts, drafts, settings)


def apply_cutoff(
    card: Card, survey: Survey, totals: Totals, settings: CardSettings, keep_order: bool = False
) -> tuple[Card, CutoffChoice]:
    """Give a card without stop rules its cut-off, and the stop rules that the settings ask for."""
    check_can_stop(card, settings)
    if budget := settings.average_questions:
        return with_likely_stops(card, survey, totals, settings, budget, keep_order)
    card, choice = with_cutoff(card, survey, totals, settings)
    if settings.stops:
        return with_exact_stops(card, survey, totals, choice, keep_order)
    return card, choice


def check_can_stop(card: Card, settings: CardSettings) -> None:
    """Refuse settings that ask for stop rules on a card that cannot have them."""
    if (settings.average_questions or settings.stops) and not card.can_stop:
        raise InputError("methods.no_stops_for_card")


def _with_length(settings: CardSettings) -> CardSettings:
    """Derive the number of questions from `average_questions`, if only that is set."""
    chooses_length = method_named(settings.method).chooses_length
    if settings.questions or not settings.average_questions or chooses_length:
        return settings
    return settings.model_copy(update={"questions": length_for(settings.average_questions)})


def prepare_samples(survey: Survey, settings: CardSettings) -> tuple[GroupSample, ...]:
    """Prepare one sample for each group of `settings.by`, or one for the whole survey."""
    if survey.poor.all() or not survey.poor.any():
        raise InputError("methods.too_few_clusters", file=survey.table.name)
    rate = survey.poverty_rate()
    if settings.by is None:
        return (GroupSample(None, prepare_or_refuse(survey, settings.target or rate)),)
    weight = survey.design_for().weight
    indicators = survey.indicators.items()
    skips = {name for name, each in indicators if is_skip_pattern(each, survey.poor, weight)}
    # A group's share of the places follows its share of the poor.
    scale = (settings.target or rate) / rate
    return tuple(
        GroupSample(group, prepare_or_refuse(part, min(scale * part.poverty_rate(), 0.99), skips))
        for group, part in split_by(survey, settings.by)
    )


def prepare_or_refuse(survey: Survey, target: float, skips: Collection[str] = ()) -> PreparedSample:
    """Prepare a sample, or refuse the survey if all its indicators are set aside."""
    prepared = prepare_sample(survey, target, skips)
    if prepared.sample.candidates:
        return prepared
    study, count = survey.study.name, len(survey)
    if not prepared.set_aside:
        raise InputError("methods.no_indicators", study=study, count=count)
    reasons = [
        Note("methods.reason_for_column", column=column, reason=reason)
        for column, reason in list(prepared.set_aside.items())[:5]
    ]
    raise InputError("methods.no_usable_indicator", study=study, count=count, reasons=reasons)


def _make_group_card(part: GroupSample, draft: Draft) -> GroupCard:
    if not draft.terms:
        if part.group:
            raise InputError("methods.no_useful_indicator_in_group", group=part.group.name)
        raise InputError("methods.no_useful_indicator")
    layouts = part.prepared.layouts
    questions = tuple(make_question(term, layouts[term.candidate.column]) for term in draft.terms)
    if part.group is None:
        return GroupCard(questions=questions)
    return GroupCard(label=part.group.label, values=part.group.values, questions=questions)


def _make_card(survey: Survey, settings: CardSettings, group_cards: tuple[GroupCard, ...]) -> Card:
    body: dict[str, object] = {"questions": group_cards[0].questions}
    if settings.by:
        body = {"by": make_grouping(survey.grouping(settings.by)), "groups": group_cards}
    head = {"name": settings.name, "method": settings.method, "unit": survey.study.unit}
    asked = (question.column for group_card in group_cards for question in group_card.questions)
    read = {settings.by, *asked}
    body["member_columns"] = member_columns(survey, {survey.study.survey.size, *read})
    return Card.model_validate({**head, **body, "source_labels": source_labels(survey, read)})
