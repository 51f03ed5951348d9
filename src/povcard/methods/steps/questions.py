"""Turn a method's fitted terms into the questions that a card prints."""

from collections.abc import Collection
from itertools import groupby
from typing import Any

import numpy as np

from povcard.card.card import Card
from povcard.card.model import Wording
from povcard.card.question import Answer, PerUnit, Question
from povcard.card.values import MemberColumns
from povcard.io.cells import stored_value
from povcard.methods.steps.candidates import LevelMap
from povcard.methods.steps.cuts import range_of
from povcard.methods.steps.draft import Term, UnitTerm
from povcard.survey.indicator import Indicator
from povcard.survey.known_values import merge_member_columns, merge_sources
from povcard.survey.survey import Survey

_NO_AND_YES = {"en": ("No", "Yes"), "fr": ("Non", "Oui"), "es": ("No", "Sí"), "pt": ("Não", "Sim")}


def make_question(term: Term | UnitTerm, layout: LevelMap) -> Question:
    """Make a printable question from a term and the map of its levels."""
    indicator, spec = layout.indicator, layout.indicator.spec
    if isinstance(term, UnitTerm):
        rule = _per_unit_rule(term)
        answers = _blank_answer(rule, term, indicator)
    else:
        rule = None
        answers = (_range_answers if spec.kind == "number" else _option_answers)(term, layout)
        if term.candidate.has_blank:
            answers.append(Answer(blank=True, points=int(term.points[term.answer_of[-1]])))
    printed = {id(option) for answer in answers for option in answer.values}
    unplaced = [each for each in indicator.options if id(each) not in printed]
    return Question(
        column=indicator.column,
        label=indicator.label,
        kind=spec.kind,
        whole=layout.whole,
        answers=tuple(answers),
        per_unit=rule,
        allowed=indicator.allowed,
        missing_codes=indicator.missing_codes,
        not_accepted=(*(each for each in unplaced if each.label), *indicator.not_accepted),
        expression=indicator.derivation.expression,
        members=indicator.derivation.members,
        **indicator.derivation.sources.source_keys,
        cost=spec.cost,
        concealable=spec.concealable,
    )


def member_columns(survey: Survey, read: Collection[str | None]) -> MemberColumns | None:
    """Return the values allowed in the members' columns from which these indicators derive."""
    used = (each.derivation for name, each in survey.indicators.items() if name in read)
    return merge_member_columns([record for each in used for record in each.member_columns])


def source_labels(survey: Survey, read: Collection[str | None]) -> dict[str, Wording]:
    """Return the wording of the columns from which these indicators derive, for a form to ask."""
    table, found = survey.table, dict[str, Wording]()
    for name, indicator in survey.indicators.items():
        if name in read and (expression := indicator.derivation.expression):
            from povcard.card.formula import parse  # SQLGlot is slow to import

            for column in parse(expression).columns:
                spec, in_file = table.spec_of(column), table.labels.get(table.find(column) or "")
                found |= {column: label} if (label := (spec and spec.label) or in_file) else {}
            found |= indicator.derivation.source_labels
    return found


def with_known_values(card: Card, survey: Survey) -> Card:
    """Add the ranges of values seen in the survey to a card of format 1, which has none."""

    def completed(question: Question) -> Question:
        indicator = survey.indicators.get(question.column)
        if indicator is None or indicator.spec.kind != question.kind:
            return question
        changes: dict[str, Any] = {"allowed": question.allowed or indicator.allowed}
        if question.expression == indicator.derivation.expression and not question.source_ranges:
            changes |= merge_sources([indicator.derivation.sources, question]).source_keys
        return question.model_copy(update=changes)

    group_cards = (
        group_card.model_copy(update={"questions": tuple(map(completed, group_card.questions))})
        for group_card in card.group_cards
    )
    members = card.member_columns or member_columns(survey, [e.column for e in card.inputs])
    size = card.survey.most_size or survey.origin.most_size
    origin = card.survey.model_copy(update={"most_size": size})
    changes = {"member_columns": members, "survey": origin}
    return card.with_group_cards(tuple(group_cards)).model_copy(update=changes)


def yes_no_label(indicator: Indicator, side: int) -> Wording | None:
    """Label an unlabelled no (side 0) or yes (side 1), in the languages of its question."""
    option = indicator.options[side]
    if indicator.spec.kind != "yes_no" or option.label or option.printed:
        return None
    if not isinstance(indicator.label, dict):
        return _NO_AND_YES["en"][side]
    return {tag: _NO_AND_YES.get(tag[:2], _NO_AND_YES["en"])[side] for tag in indicator.label}


def _slots_by_answer(term: Term, layout: LevelMap) -> list[tuple[list[int], int]]:
    """Return each printed answer's slots and points. Slots that the study fixes stay apart."""
    placed = np.flatnonzero(layout.level_of >= 0).tolist()
    answer_of = {slot: int(term.answer_of[layout.level_of[slot]]) for slot in placed}
    if term.candidate.fixed or term.candidate.kind == "yes_no":
        return [([slot], int(term.points[answer_of[slot]])) for slot in placed]
    if not term.candidate.ordered:
        placed.sort(key=lambda slot: (term.points[answer_of[slot]], answer_of[slot]))
    runs = groupby(placed, answer_of.__getitem__)
    return [(list(slots), int(term.points[answer])) for answer, slots in runs]


def _range_answers(term: Term, layout: LevelMap) -> list[Answer]:
    indicator = layout.indicator
    bounds: list[Any] = [_lowest_bound(layout), *map(stored_value, layout.cuts), None]
    blank_slot = None
    if indicator.blank_means is not None:
        blank_slot = int(range_of(indicator.numbers, layout.cuts)[indicator.blank_means])
    return [
        Answer.model_validate(
            {
                "from": bounds[slots[0]],
                "below": bounds[slots[-1] + 1],
                "blank": blank_slot in slots,
                "points": points,
            }
        )
        if bounds[slots[0]] is not None or bounds[slots[-1] + 1] is not None
        else Answer.model_validate({"from": stored_value(layout.minimum), "points": points})
        for slots, points in _slots_by_answer(term, layout)
    ]


def _lowest_bound(layout: LevelMap) -> int | None:
    """Return where the first range starts, so that a stray -99 is not read as a small number."""
    starts_at_one = layout.minimum >= 1 and min(layout.cuts, default=2) > 1
    floor = int(layout.indicator.is_size and starts_at_one)
    return floor if layout.minimum >= 0 and min(layout.cuts, default=1) > 0 else None


def _option_answers(term: Term, layout: LevelMap) -> list[Answer]:
    indicator, answers = layout.indicator, []
    for slots, points in _slots_by_answer(term, layout):
        indices = [index for slot in slots for index in layout.slots[slot]]
        answers.append(
            Answer(
                label=yes_no_label(indicator, indices[0]),
                values=tuple(indicator.options[index] for index in indices),
                blank=indicator.blank_means in indices,
                points=points,
            )
        )
    return answers


def _per_unit_rule(term: UnitTerm) -> PerUnit:
    bounds = {name: stored_value(float(getattr(term, name))) for name in ("low", "high", "step")}
    return PerUnit.model_validate({"points": int(term.points), "base": int(term.base), **bounds})


def _blank_answer(rule: PerUnit, term: UnitTerm, indicator: Indicator) -> list[Answer]:
    """Return the answer for a blank, if a question with points per unit has one."""
    if indicator.blank_means is not None:
        starts, points = zip(*rule.ladder(), strict=True)
        step = range_of(indicator.numbers, starts[1:])[indicator.blank_means]
        return [Answer(blank=True, points=points[step])]
    return [] if term.blank_points is None else [Answer(blank=True, points=int(term.blank_points))]
