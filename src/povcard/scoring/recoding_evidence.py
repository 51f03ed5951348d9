"""Measure how much better a file fits a card's correlations once its codes are permuted.

Choosing households by one answer changes only the diagonal of the inverse covariance of their
points. Choosing them by their total, or by poverty, adds about the same amount to every entry.
Both are fitted freely, so what is left to compare is what only a change of codes explains.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.card.correlations import Correlations, digests_of
from povcard.card.question import Question
from povcard.expressions.to_polars import cell
from povcard.io.cells import is_blank
from povcard.scoring.question_sets import QuestionSet
from povcard.scoring.recodings import Moves, Recoding, points_by_code
from povcard.stats.arrays import Floats
from povcard.stats.precision import fit_precision

MIN_QUESTIONS = 3  # with fewer, selection by the total explains any correlation
MIN_ROWS = 50
_MAX_QUESTIONS = 60  # the work grows with the fourth power of their number
_MIN_MINORITY = 5  # households; a question with fewer off its usual points counts as constant
_MIN_STRENGTH = 0.2  # of the survey's pattern, which the permuted answers must show
_MORE_ROWS = 1.3  # a shorter run of questions is tried where it has this many times the rows
_MAX_VARIANTS = 0.15  # sets of answers that are one off the usual set, per unusual household
_SHARE_FLOOR = 0.002
_CELLS_AT_ONCE = 200_000  # limits how many covariance matrices are fitted together


@dataclass(frozen=True)
class CorrelationChange:
    """The correlation of two questions' points that a recoding changes most."""

    columns: tuple[str, str]
    in_survey: float
    as_coded: float
    recoded: float


@dataclass(frozen=True)
class RecodingEvidence:
    """The evidence that one set of questions gives for one recoding."""

    log_ratio: float  # the log-likelihood of the recoded answers, less that of the file's
    households: float  # with copies of a household counted once
    divergences: tuple[float, float]  # from the survey's shares: as coded, and recoded
    example: CorrelationChange


def count_minority(points: Floats) -> int:
    """Count the households that lack a question's commonest points."""
    return len(points) - int(np.unique(points, return_counts=True)[1].max(initial=0))


def weigh_recodings(
    subset: QuestionSet,
    tables: Sequence[Correlations],
    steps: pl.DataFrame,
    codes: pl.DataFrame,
    recodings: Sequence[Recoding],
) -> dict[Recoding, RecodingEvidence]:
    """Weigh each recoding that bears on these questions. `codes` has the coded columns."""
    table, rows = _find_table(subset, tables)
    if table is None or len(rows) < MIN_QUESTIONS:
        return {}
    households = subset.households(steps)
    steps, codes = steps.filter(households), codes.filter(households)
    questions = [subset.questions[at] for at in rows]
    points = _points(subset, steps)[:, list(rows)]
    lengths = np.cumprod(~np.isnan(points), axis=1).sum(axis=1)
    if subset.across_groups:
        recodings = [each for each in recodings if questions[0].column in each.columns]
    changes = {each: _recoded_points(each, questions, points, codes) for each in recodings}
    found: dict[Recoding, RecodingEvidence] = {}
    for length in _lengths_to_try(lengths):
        used, run = lengths >= length, questions[:length]
        within = {
            each: changed
            for each, columns in changes.items()
            if (changed := {at: new[used] for at, new in columns.items() if at < length})
        }
        count = _effective_households(steps.select(each.column for each in run).filter(used))
        if not within or count < MIN_ROWS:
            continue
        model = _SurveyModel(table, list(rows.values())[:length], run)
        for each, evidence in _weigh(model, points[used, :length], within, count):
            if each not in found or evidence.log_ratio > found[each].log_ratio:
                found[each] = evidence
    return found


@dataclass(frozen=True, eq=False)
class _SurveyModel:
    """The survey's covariance of the first questions of a set, which are these rows of a table."""

    table: Correlations
    rows: list[int]
    questions: list[Question]

    @property
    def covariance(self) -> Floats:
        return self.table.covariance[np.ix_(self.rows, self.rows)]

    @property
    def patterns(self) -> Floats:
        """Return the survey's inverse covariance, then what each kind of selection adds to it."""
        precision, places = np.linalg.inv(self.covariance), np.arange(len(self.rows))
        total = precision @ self.table.covariance[self.rows].sum(axis=1)
        patterns = [precision, np.outer(total, total)]
        if stops := [at for at, each in enumerate(self.questions[:-1]) if each.stop]:
            patterns.append(np.outer(places <= stops[-1], places <= stops[-1]))
        if self.table.across_groups:
            # Each group has its own cut-off, so a list may be poorer in one than in another.
            patterns.append(np.outer(places == 0, total) + np.outer(total, places == 0))
        return np.array(patterns)


def _find_table(
    subset: QuestionSet, tables: Sequence[Correlations]
) -> tuple[Correlations | None, dict[int, int]]:
    """Find the set's own table, wherever its group now stands on the card."""
    digests = set(map(digests_of, subset.questions))
    found = [
        (table, rows)
        for table in tables
        if table.across_groups == subset.across_groups
        # Another group's table may share a few questions, but not most of them.
        and 2 * len(rows := table.rows_of(subset.questions)) > len(table.rows)
        and (0 in rows or not subset.across_groups)
    ]
    return max(
        found,
        key=lambda pair: (sum(row.digests in digests for row in pair[0].rows), len(pair[1])),
        default=(None, {}),
    )


def _points(subset: QuestionSet, steps: pl.DataFrame) -> Floats:
    """Return the points, with NaN for none. After a stop rule, a blank may not be an answer."""
    points = steps.select(subset.steps).to_numpy().astype(float)
    for at, question in enumerate(subset.questions):
        if question.blank_answer and any(each.stop for each in subset.questions[:at]):
            blank = is_blank(cell(question.column), steps.schema[question.column])
            points[steps.select(blank).to_series().to_numpy(), at] = np.nan
    return points


def _lengths_to_try(lengths: Floats) -> Iterator[int]:
    """Yield how many first questions to use, as short interviews leave few rows with all."""
    min_rows: float = MIN_ROWS
    for length in range(min(int(lengths.max(initial=0)), _MAX_QUESTIONS), MIN_QUESTIONS - 1, -1):
        if (count := int((lengths >= length).sum())) >= min_rows:
            min_rows = _MORE_ROWS * count
            yield length


def _effective_households(answers: pl.DataFrame) -> float:
    """Count the households, discounted where even the rarest sets of answers are repeated.

    A file that tries a card out, by changing one household an answer at a time, counts as none.
    """
    ranks = answers.select(pl.all().rank("dense").fill_null(0))
    sets = ranks.group_by(pl.all()).agg(pl.len().alias("")).to_numpy()
    count = answers.height / float(np.quantile(sets[:, -1], 0.1))
    usual = [np.bincount(column).argmax() for column in ranks.to_numpy().T]
    changes = (sets[:, :-1] != usual).sum(axis=1)
    others = count * sets[changes > 0, -1].sum() / answers.height
    return count if (changes == 1).sum() < _MAX_VARIANTS * others else 0


def _recoded_points(
    recoding: Recoding, questions: list[Question], points: Floats, codes: pl.DataFrame
) -> dict[int, Floats]:
    """Return the new points of each question that a recoding changes."""
    moves = dict(recoding.moves)
    moved = {
        at: _move_points(each, moves[each.column], points[:, at], codes[each.column].to_numpy())
        for at, each in enumerate(questions)
        if each.column in moves
    }
    return {at: new for at, new in moved.items() if not np.array_equal(new, points[:, at], True)}


def _move_points(question: Question, moves: Moves, points: Floats, codes: Floats) -> Floats:
    earned, points = points_by_code(question), points.copy()
    for old, new in moves:
        if old in earned and new in earned:
            points[codes == old] = earned[new]
    return points


def _weigh(
    model: _SurveyModel, points: Floats, changes: Mapping[Recoding, dict[int, Floats]], count: float
) -> Iterator[tuple[Recoding, RecodingEvidence]]:
    """Fit the covariance as coded and after each recoding, and yield the gain in likelihood."""
    centred = np.column_stack([_centre(column) for column in points.T])
    as_coded = centred.T @ centred / len(points)
    covariances = [_covariance_with(as_coded, centred, changed) for changed in changes.values()]
    stack, patterns, survey = np.array([as_coded, *covariances]), model.patterns, model.covariance
    batches = np.array_split(stack, min(stack.size // _CELLS_AT_ONCE + 1, len(stack)))
    fits = [fit_precision(batch, patterns) for batch in batches]
    gains = np.concatenate([each.gains for each in fits])
    strengths = np.concatenate([each.coefficients[:, 0] for each in fits])
    for index, (recoding, changed) in enumerate(changes.items(), 1):
        gain = float(gains[index] - gains[0])
        divergences = [
            (_divergence(model.questions[at], points[:, at]), _divergence(model.questions[at], new))
            for at, new in changed.items()
        ]
        before, after = np.mean(divergences, axis=0)
        example = _clearest_change(model.questions, [survey, as_coded, stack[index]], list(changed))
        gain = gain if strengths[index] >= _MIN_STRENGTH else min(gain, 0)
        yield recoding, RecodingEvidence(count * gain, count, (before, after), example)


def _centre(points: Floats) -> Floats:
    return (
        points - points.mean() if count_minority(points) >= _MIN_MINORITY else np.zeros(len(points))
    )


def _covariance_with(covariance: Floats, centred: Floats, changed: dict[int, Floats]) -> Floats:
    """Return the covariance matrix after the points of some questions have changed."""
    places, new = list(changed), np.array([_centre(each) for each in changed.values()])
    rows, covariance = new @ centred / len(centred), covariance.copy()
    rows[:, places] = new @ new.T / len(centred)
    covariance[places], covariance[:, places] = rows, rows.T
    return covariance


def _divergence(question: Question, points: Floats) -> float:
    """Return the Kullback-Leibler divergence from the survey's shares; NaN if it kept none."""
    values, counts = np.unique(points, return_counts=True)
    shares = np.array([each.share for each in question.answers], float)
    expected = (values[:, None] == [each.points for each in question.answers]) @ shares
    found = counts / len(points)
    return float(found @ np.log(found / (expected + _SHARE_FLOOR)))


def _clearest_change(
    questions: list[Question], covariances: list[Floats], changed: list[int]
) -> CorrelationChange:
    stack = np.array(covariances)
    sd = np.sqrt(np.maximum(np.diagonal(stack, axis1=1, axis2=2), 1e-12))
    found = stack / (sd[:, :, None] * sd[:, None, :]) * (1 - np.eye(len(questions)))
    improvement = (found[1] - found[0]) ** 2 - (found[2] - found[0]) ** 2
    row, other = np.unravel_index(improvement[changed].argmax(), (len(changed), len(questions)))
    columns = questions[changed[row]].column, questions[other].column
    return CorrelationChange(columns, *found[:, changed[row], other].tolist())
