"""Add a question to a card, with the answers that the card's method would give it."""

from dataclasses import replace

import numpy as np

from povcard.building.refit.coding import CodedGroup, code_groups
from povcard.building.refit.regression import method_of
from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.card.question import Kind, Question
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.limits import MAX_QUESTIONS
from povcard.core.messages import Note
from povcard.io.cells import NO_WORDS, YES_WORDS, key, numbers_of
from povcard.methods.steps.candidates import prepare_sample
from povcard.methods.steps.coding import code_candidates
from povcard.methods.steps.draft import Candidate, Sample, Term, UnitTerm
from povcard.methods.steps.questions import make_question, member_columns, source_labels
from povcard.methods.table import METHODS
from povcard.survey.answers import read_indicator
from povcard.survey.card_settings import CardSettings
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.known_values import merge_member_columns
from povcard.survey.survey import Survey

_KIND_NOTES = {
    "number": "building.refit_read_as_number",
    "choice": "building.refit_read_as_choice",
    "yes_no": "building.refit_read_as_yes_no",
}


def with_indicator(survey: Survey, name: str) -> tuple[Survey, str]:
    """Return the survey with a column among its indicators, and the name that it has there."""
    table = survey.table
    header = table.find(name)
    for known in survey.indicators:
        if key(known) == key(name) or (header and table.find(known) == header):
            return survey, known
    if header is None:
        hint = did_you_mean(name, [*survey.indicators, *table.columns])
        error = InputError("building.refit_unknown_column", name=examples([name]), hint=hint)
        raise error.within(survey.study.name)
    if header in map(table.find, _reserved_columns(survey)):
        raise InputError("building.refit_reserved_column", name=header).within(survey.study.name)
    kind = _kind_of(survey, header)
    indicator = read_indicator(table, survey.rows, header, IndicatorSpec(kind=kind))
    notes = (*survey.notes, Note(_KIND_NOTES[kind], column=header), *indicator.notes)
    return replace(survey, indicators=survey.indicators | {header: indicator}, notes=notes), header


def _reserved_columns(survey: Survey) -> list[str]:
    """Return the columns that say who is poor or how the sample was drawn."""
    from povcard.card.formula import parse  # SQLGlot is slow to import

    settings, is_name = survey.study.survey, survey.table.is_name
    outcomes = [[e] if is_name(e) else parse(e).columns for e in survey.study.outcomes]
    names = [*settings.id, settings.weight, settings.cluster, *(n for e in outcomes for n in e)]
    return [name for name in names if name and name != settings.size]


def _kind_of(survey: Survey, header: str) -> Kind:
    """Read unlabelled numbers as a number, and other values as answers without an order."""
    values = survey.table.column(header).gather(survey.rows).drop_nulls().unique()
    found = set(map(key, values.head(4))) - {""}
    if found == {0, 1} or (len(found) == 2 and found & {*YES_WORDS} and found & {*NO_WORDS}):
        return "yes_no"
    labelled = set(map(key, survey.table.value_labels_of(header)))
    is_coded = bool(labelled) and 2 * len(labelled & set(map(key, values))) > len(values)
    is_numeric = 2 * numbers_of(values).null_count() < len(values)
    return "number" if is_numeric and not is_coded else "choice"


def add_question(card: Card, survey: Survey, column: str, settings: CardSettings) -> Card:
    """Ask an indicator last, in each group that lacks it. Its answers have no points yet."""
    lacking = [all(key(q.column) != key(column) for q in e.questions) for e in card.group_cards]
    if card.by and key(card.by.column) == key(column):
        raise InputError("building.refit_grouping", name=column)
    if not any(lacking):
        raise InputError("building.refit_already_asked", column=column)
    if max(len(each.questions) for each in card.group_cards) >= MAX_QUESTIONS:
        raise InputError("building.refit_too_many_questions", limit=MAX_QUESTIONS)
    rows = zip(card.group_cards, code_groups(card, survey, settings.target), lacking, strict=True)
    questions = [
        (*each.questions, _new_question(card, group, column, settings)) if lacks else each.questions
        for each, group, lacks in rows
    ]
    records = [each for each in (member_columns(survey, [column]), card.member_columns) if each]
    members = merge_member_columns(records)
    if members and card.member_columns:
        labels = card.member_columns.source_labels
        members = members.model_copy(update={"source_labels": members.source_labels | labels})
    facts = source_labels(survey, [column]) | card.source_labels
    changes = {"member_columns": members, "source_labels": facts}
    return with_group_keys(card, questions=questions).model_copy(update=changes)


def _new_question(card: Card, group: CodedGroup, column: str, settings: CardSettings) -> Question:
    alone = replace(group.survey, indicators={column: group.survey.indicators[column]})
    prepared = prepare_sample(alone, group.sample.target)
    if reason := prepared.set_aside.get(column):
        raise InputError("building.refit_unusable", column=column, reason=reason)
    candidate = replace(prepared.sample.candidates[0], always=True)
    term = _bin(method_of(card), group.sample, candidate, settings)
    question = make_question(term, prepared.layouts[column])
    answers = tuple(each.model_copy(update={"points": 0}) for each in question.answers)
    rule = question.per_unit and question.per_unit.model_copy(update={"points": 0, "base": 0})
    return question.model_copy(update={"answers": answers, "per_unit": rule})


def _bin(method: str, sample: Sample, new: Candidate, settings: CardSettings) -> Term | UnitTerm:
    """Run the method with the card's own answers fixed, so that only the new question is cut."""
    agreed = [
        Candidate(f"{each.column} (agreed)", "choice", each.codes, each.width, False, True, 0, True)
        for each in sample.candidates
        if each.width > 1
    ]
    if sample.log_ratio is not None or not METHODS[method].needs_welfare:
        length = settings.model_copy(update={"questions": len(agreed) + 1})
        draft = METHODS[method].fit(replace(sample, candidates=(*agreed, new)), length)
        for term in draft.terms:
            if term.candidate.column == new.column and _has_answers(term):
                return term
    # The method finds nothing in it, so it is cut on its own.
    coded = code_candidates(replace(sample, candidates=(new,)), "crosstab", "dummies")[0]
    return coded.term(np.zeros(len(coded.basis), int))


def _has_answers(term: Term | UnitTerm) -> bool:
    return isinstance(term, UnitTerm) or len(term.points) > 1
