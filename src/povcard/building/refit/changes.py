"""What differs between the old card and the new: questions, answers, points and decisions."""

from dataclasses import dataclass
from typing import Literal

from povcard.building.refit.checks import slope_of
from povcard.building.refit.edits import matching_group
from povcard.building.refit.regression import GroupFit
from povcard.card.card import Card
from povcard.card.group_keys import cutoffs_of
from povcard.card.groups import GroupCard
from povcard.card.labels import answer_label, group_labels, question_label
from povcard.card.question import Answer, Question
from povcard.core.messages import Note
from povcard.evaluation.validation import predict
from povcard.io.cells import key
from povcard.survey.survey import Survey

Change = Literal["dropped", "added", "merged", "regrouped"]


@dataclass(frozen=True)
class QuestionChange:
    """A question that was dropped or added, or whose answers are no longer the same."""

    group: str | None
    column: str
    question: str
    change: Change
    answers: tuple[str, ...]  # those merged into one; otherwise all of the question's


@dataclass(frozen=True)
class PointsChange:
    """The points of one answer of the new card, or a slope, or the constant."""

    group: str | None
    column: str | None  # None for the constant
    question: str | Note
    answer: str | Note
    before: tuple[float, ...]  # of each old answer that it takes in; empty if it is new
    after: float
    households: int  # that the points were fitted to


@dataclass(frozen=True)
class SideChanges:
    """The survey's households whose eligibility differs. Shares are weighted, in its unit."""

    entering: int
    leaving: int
    share_entering: float
    share_leaving: float
    share_before: float
    share_after: float


@dataclass(frozen=True)
class Changes:
    """All that changed from the old card to the new one."""

    questions: tuple[QuestionChange, ...]
    points: tuple[PointsChange, ...]
    cutoffs_before: tuple[float, ...]  # one for each group; empty if there were none
    cutoffs_after: tuple[float, ...]
    sides: SideChanges | None  # None if the old card has no cut-off, or cannot score the survey


def list_changes(old: Card, new: Card, fits: list[GroupFit], sides: SideChanges | None) -> Changes:
    """Compare two cards, group by group."""
    questions: list[QuestionChange] = []
    points: list[PointsChange] = []
    names: list[str | None] = [*group_labels(new)] or [None]
    for name, group_card, fit in zip(names, new.group_cards, fits, strict=True):
        before = matching_group(old, group_card)
        questions += _question_changes(name, before, group_card)
        points += _points_changes(name, before, group_card, fit)
    return Changes(tuple(questions), tuple(points), cutoffs_of(old), cutoffs_of(new), sides)


def count_side_changes(old: Card, new: Card, survey: Survey) -> SideChanges | None:
    """Count the households that one card makes eligible and the other does not."""
    if not cutoffs_of(old):
        return None
    before, after = predict(old, survey).eligible, predict(new, survey).eligible
    weight, moves = survey.design_for().weight, (after & ~before, before & ~after)
    entering, leaving = (int(each.sum()) for each in moves)
    shares = (float(weight @ each / weight.sum()) for each in (*moves, before, after))
    return SideChanges(entering, leaving, *shares)


def _by_column(group_card: GroupCard | None) -> dict[str, Question]:
    return {each.column: each for each in group_card.questions} if group_card else {}


def _question_changes(
    group: str | None, old: GroupCard | None, new: GroupCard
) -> list[QuestionChange]:
    before, after, found = _by_column(old), _by_column(new), []

    def add(question: Question, change: Change, answers: tuple[Answer, ...]) -> None:
        labels = tuple(answer_label(question, each) for each in answers)
        names = (group, question.column, question_label(question))
        found.append(QuestionChange(*names, change, labels))

    for column, question in (before | after).items():
        if column not in before or column not in after:
            add(question, "added" if column in after else "dropped", question.answers)
        elif (parts := _merged_parts(before[column], question)) is None:
            add(question, "regrouped", question.answers)
        else:
            for merged in (each for each in parts if len(each) > 1):
                add(before[column], "merged", merged)
    return found


def _merged_parts(old: Question, new: Question) -> list[tuple[Answer, ...]] | None:
    """Return the old answers within each new one, or None if more was done than to merge them."""
    parts = [_overlapping(old, each) for each in new.answers]
    is_merger = all(parts) and sum(map(len, parts)) == len(old.answers)
    same_kind = (old.is_term, bool(old.per_unit)) == (new.is_term, bool(new.per_unit))
    return parts if is_merger and same_kind else None


def _overlapping(question: Question, answer: Answer) -> tuple[Answer, ...]:
    """Return the question's answers that share a value, a number or the blank with this one."""
    codes, (start, below) = {key(each.code) for each in answer.values}, answer.bounds
    return tuple(
        each
        for each in question.answers
        if (each.blank and answer.blank)
        or any(key(option.code) in codes for option in each.values)
        or (each.is_range and answer.is_range and each.bounds[0] < below and start < each.bounds[1])
    )


def _points_changes(
    group: str | None, old: GroupCard | None, new: GroupCard, fit: GroupFit
) -> list[PointsChange]:
    before, rows, everyone = _by_column(old), [], len(fit.group.survey)
    if new.constant or (old and old.constant):
        name, earlier = Note("building.refit_constant"), (old.constant,) if old else ()
        rows.append(PointsChange(group, None, name, "", earlier, new.constant, everyone))
    for question, coded in zip(new.questions, fit.group.questions, strict=True):
        names, was = (group, question.column, question_label(question)), before.get(question.column)
        if coded.has_slope:
            rule = question.per_unit
            what = Note("building.refit_for_each", step=rule.step if rule else 1)
            earlier = (slope_of(was),) if was and (was.per_unit or was.is_term) else ()
            rows.append(PointsChange(*names, what, earlier, slope_of(question), everyone))
        for answer, count in zip(question.answers, coded.households.tolist(), strict=True):
            points = tuple(each.points for each in _overlapping(was, answer)) if was else ()
            label = answer_label(question, answer)
            rows.append(PointsChange(*names, label, points, answer.points, count))
    return rows
