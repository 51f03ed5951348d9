"""Read a survey's answers to a card's questions with the real scorer, and code them for a fit."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.expressions.tree import NamedNode
from povcard.methods.steps.cuts import range_of, round_cuts
from povcard.methods.steps.draft import Candidate, Sample
from povcard.methods.steps.totals import Totals, full_totals, points_by_question
from povcard.scoring.question_rules import points_rule
from povcard.scoring.scorer import Matcher, answers_given
from povcard.stats.arrays import Floats, Ints, sums_by
from povcard.survey.indicator import Indicator
from povcard.survey.survey import Survey

UNSEEN = -1


@dataclass(frozen=True, eq=False)
class CodedQuestion:
    """A card's question, and the answers of one group's scored households.

    The candidate's levels are the answers that some household gave, in their natural order. For a
    term or points per unit, the candidate has the numbers that the slope multiplies.
    """

    question: Question
    candidate: Candidate
    level_of: Ints  # by answer; UNSEEN if no household gave it
    households: Ints  # by answer
    blank_number: float | None = None  # what a blank counts as, unless it has points of its own

    @property
    def has_slope(self) -> bool:
        return self.candidate.values is not None

    def stand_in(self, index: int) -> int:
        """Return the answer whose fit an answer takes, which is itself unless nobody gave it.

        Otherwise it is the answer whose points were nearest, and then the nearest in order, or the
        commonest if there is no order.
        """
        answers = self.question.answers

        def distance(other: int) -> tuple[float, float]:
            apart = abs(other - index) if self.candidate.ordered else -self.households[other]
            return abs(answers[other].points - answers[index].points), apart

        seen = np.flatnonzero(self.households).tolist()
        return index if index in seen else int(min(seen, key=distance))


@dataclass(frozen=True, eq=False)
class CodedGroup:
    """The households that one group's questions can score, with their answers."""

    survey: Survey
    questions: tuple[CodedQuestion, ...]
    sample: Sample  # whose candidates are those of the questions
    scores: Floats  # by the card's points as they stand


def code_groups(card: Card, survey: Survey, target: float | None) -> list[CodedGroup]:
    """Code each group's households. `target` is the share of the survey to be eligible, if set."""
    totals, groups = full_totals(card, survey), []
    rate = survey.poverty_rate()
    for index, group_card in enumerate(card.group_cards):
        rows = totals.group_index == index
        part, answers = survey.take(rows), totals.answers.filter(rows)
        if not rows.any() or (not card.predicts and len(np.unique(part.poor)) < 2):
            error = InputError("building.refit_too_few", n=len(part))
            raise error.within(survey.table.name)
        design = part.design_for()
        design = design.with_weight(design.weight / design.weight.mean())
        coded = [_code(each, answers, part, design.weight) for each in group_card.questions]
        # As in a build, a group's share of the places follows its share of the poor.
        share = min((target or rate) * part.poverty_rate() / (rate or 1), 0.99)
        candidates = tuple(each.candidate for each in coded)
        sample = Sample(candidates, part.poor, part.outcome.log_ratio, design, share)
        groups.append(CodedGroup(part, tuple(coded), sample, group_scores(card, totals, index)))
    return groups


def group_scores(card: Card, totals: Totals, index: int) -> Floats:
    """Return the scores of the households scored in one group, on the card's own scale."""
    points: Floats = points_by_question(card, totals, index).sum(axis=1)
    return points + card.group_cards[index].constant


def _code(question: Question, answers: pl.DataFrame, part: Survey, weight: Floats) -> CodedQuestion:
    given = answers_given(question, answers) if question.answers else np.zeros(len(part), int)
    indicator = part.indicators.get(question.column)
    households = np.bincount(given, minlength=len(question.answers) + 1)[:-1]
    if question.per_unit or question.is_term:
        numbers, is_blank = _slope_numbers(question, answers), given < len(question.answers)
        blank_number = _blank_number(question, numbers, is_blank.mean(), indicator)
        if blank_number is not None:
            numbers, is_blank = np.where(is_blank, blank_number, numbers), np.zeros_like(is_blank)
        candidate = _slope_candidate(question.column, numbers, is_blank.astype(np.intp), weight)
        return CodedQuestion(question, candidate, np.zeros(0, int), households, blank_number)
    indicator = indicator if indicator and indicator.spec.kind != "choice" else None
    order = _natural_order(question, given, households, indicator)
    level_of = np.full(len(households), UNSEEN)
    level_of[order] = np.arange(len(order))
    has_blank = len(order) > 1 and question.answers[order[-1]] is question.own_blank
    candidate = Candidate(
        question.column,
        indicator.spec.kind if indicator else question.kind,
        level_of[given],
        len(order) - has_blank,
        has_blank,
        fixed=True,
        direction=indicator.spec.sign if indicator else 0,
        always=True,
    )
    return CodedQuestion(question, candidate, level_of, households)


def _natural_order(
    question: Question, given: Ints, households: Ints, indicator: Indicator | None
) -> list[int]:
    """Sort the answers given from low to high, with "Does not apply" last.

    A card may list them in any order, so the study's own order decides where it has one.
    """
    rank = np.array([each.bounds[0] for each in question.answers])
    if indicator:
        rank = sums_by(given, indicator.meant * 1.0, len(households)) / np.maximum(households, 1)
    seen: list[int] = np.flatnonzero(households).tolist()
    return sorted(seen, key=lambda at: (question.answers[at] is question.own_blank, rank[at]))


def _slope_numbers(question: Question, answers: pl.DataFrame) -> Floats:
    """Return each household's number for a term, or its count of steps. A blank gives 0."""
    changes: dict[str, object] = {"coefficient": 1}
    if question.per_unit:
        changes = {"per_unit": question.per_unit.model_copy(update={"points": 1, "base": 0})}
    changes["answers"] = tuple(each.model_copy(update={"points": 0}) for each in question.answers)
    rule = points_rule(question.model_copy(update=changes), whole=False)
    return Matcher(NamedNode("number", "fraction", rule)).match(answers).to_numpy()


def _blank_number(
    question: Question, numbers: Floats, share_blank: float, indicator: Indicator | None
) -> float | None:
    """Return the number that a blank scored as, if it has no households or the study equates it."""
    blank, rule = question.blank_answer, question.per_unit
    is_declared = indicator is not None and indicator.blank_means is not None
    if blank is None or (share_blank > 0 and not is_declared):
        return None
    slope, base = (rule.points, rule.base) if rule else (question.coefficient, 0)
    if slope:
        return (blank.points - base) / slope
    return None if share_blank else float(np.median(numbers))


def _slope_candidate(column: str, numbers: Floats, is_blank: Ints, weight: Floats) -> Candidate:
    """Make the candidate of a number, with the fine levels that a flexible model of it needs."""
    distinct, position = np.unique(numbers, return_inverse=True)
    ranges = range_of(distinct, round_cuts(distinct, sums_by(position, weight)))[position]
    codes = np.unique(np.where(is_blank, len(distinct), ranges), return_inverse=True)[1]
    has_blank = 0 < is_blank.mean() < 1
    candidate = Candidate(column, "number", codes, int(codes.max()) + 1 - has_blank, has_blank)
    return replace(candidate, always=True, values=(distinct, position))
