"""Infer an indicator's kind, its missing codes, what its blanks mean, and its direction."""

from typing import Any, NamedTuple

import numpy as np

from povcard.core.messages import Note
from povcard.drafting.columns import MAX_ANSWERS, ColumnProfile
from povcard.drafting.keywords import strip_numbering
from povcard.drafting.leakage import LeakageDetector
from povcard.drafting.proposals import IndicatorProposal, join_clauses
from povcard.io.cells import Scalar, key
from povcard.methods.steps.candidates import MAX_BLANK
from povcard.scoring.matching import numbers_in_labels
from povcard.survey.indicator_spec import OWN

_MAX_CODES = 15  # Up to this many unlabelled values are taken as codes, and not as a count.


class _InferredKind(NamedTuple):
    """The kind of an indicator, with the settings that go with it and the reason for it."""

    settings: dict[str, Any]
    reason: Note
    is_guess: bool = False  # Whether the file leaves unsaid what the codes mean.


class _SkipRule(NamedTuple):
    """A filter question, and those of its answers after which another question is not asked."""

    question: ColumnProfile
    answers: list[Scalar]

    @property
    def skips_on_no(self) -> bool:
        if self.question.yes_and_no:
            return self.answers == [self.question.yes_and_no[1]]
        return self.question.n_answers == 2 and self.answers == [2]


def infer_indicator(
    column: ColumnProfile, neighbours: list[ColumnProfile], leakage: LeakageDetector | None
) -> IndicatorProposal:
    """Propose a column as an indicator. One of its `neighbours` may explain why it has blanks."""
    settings, reason, is_guess = _infer_kind(column, leakage)
    reasons = [reason]
    if label := strip_numbering(column.label):
        settings["label"] = label
    if settings["kind"] != "multiple":
        if column.is_about("asset") and settings["kind"] in ("yes_no", "number"):
            settings["direction"] = "richer"
            reasons.append(Note("drafting.asset"))
        if codes := column.quotable(column.missing_codes)[:MAX_ANSWERS]:
            settings["missing_codes"] = codes
            reasons += [_explain_missing_code(column, code) for code in codes[:4]]
        if "blank" not in settings and column.blank_in_file.any():
            blank, reason = _infer_blank(column, settings["kind"], neighbours)
            settings |= {} if blank is None else {"blank": blank}
            reasons.append(reason)
    reason = join_clauses(*reasons)
    return IndicatorProposal(column.name, column.file, settings, reason, kind_is_guess=is_guess)


def basic_settings(column: ColumnProfile) -> dict[str, Any]:
    """Return the kind and label of a column that is left out, in case the user wants it."""
    label = {"label": strip_numbering(column.label)} if column.label else {}
    return _infer_kind(column, None).settings | label if column.n_answers else {"kind": "number"}


def _infer_kind(column: ColumnProfile, leakage: LeakageDetector | None) -> _InferredKind:
    n = column.n_answers
    if column.is_multiple:
        return _InferredKind({"kind": "multiple"}, Note("drafting.kind_multiple"))
    if column.is_checkbox:
        settings = {"kind": "yes_no", "yes": column.answers[0], "blank": "no"}
        return _InferredKind(settings, Note("drafting.kind_checkbox"))
    if column.yes_and_no == (1, 0):
        return _InferredKind({"kind": "yes_no"}, Note("drafting.kind_dummy"))
    if pair := column.yes_and_no:
        return _InferredKind({"kind": "yes_no", "yes": pair[0]}, Note("drafting.kind_yes_no"))
    if column.order and not column.is_numeric:
        order = [answer for answer in column.order if answer not in column.missing_codes]
        return _InferredKind({"kind": "ordered", "order": order}, Note("drafting.kind_order", n=n))
    if not column.is_numeric:
        return _InferredKind({"kind": "choice"}, Note("drafting.kind_text", n=n))
    if numbers_in_labels(column.value_labels) and not column.is_about("place"):
        return _InferredKind({"kind": "ordered"}, Note("drafting.kind_number_labels"))
    if not column.is_labelled:
        return _infer_unlabelled_kind(column, leakage)
    if _is_schooling_level(column, leakage):
        return _InferredKind({"kind": "ordered"}, Note("drafting.kind_levels", n=n))
    return _InferredKind({"kind": "choice"}, Note("drafting.kind_labelled", n=n))


def _infer_unlabelled_kind(column: ColumnProfile, leakage: LeakageDetector | None) -> _InferredKind:
    n = column.n_answers
    if not column.is_whole:
        return _InferredKind({"kind": "number"}, Note("drafting.kind_fractions"))
    if column.is_about("count"):
        return _InferredKind({"kind": "number"}, Note("drafting.kind_count"))
    if leakage and n == 2 and column.answers == [1, 2] and column.is_about("asset"):
        with_one, with_two = leakage.mean_by_answer(column)
        if with_one > with_two:
            return _InferredKind({"kind": "yes_no", "yes": 1}, Note("drafting.guess_yes"), True)
    max_codes = 9 if column.is_about("measure") else MAX_ANSWERS
    if n == 2 or (column.is_about("category", "place") and n <= max_codes):
        return _InferredKind({"kind": "choice"}, Note("drafting.guess_choice"), True)
    if column.is_about("measure", "size", "livestock", "asset", "age"):
        return _InferredKind({"kind": "number"}, Note("drafting.kind_measure"))
    if n <= MAX_ANSWERS and _is_schooling_level(column, leakage):
        return _InferredKind({"kind": "ordered"}, Note("drafting.guess_levels"), True)
    if n <= _MAX_CODES and column.distinct[0] >= 1:
        return _InferredKind({"kind": "choice"}, Note("drafting.guess_codes"), True)
    return _InferredKind({"kind": "number"}, Note("drafting.guess_count"), n <= MAX_ANSWERS)


def _is_schooling_level(column: ColumnProfile, leakage: LeakageDetector | None) -> bool:
    """Return whether a numeric column holds levels of schooling whose codes rise with welfare."""
    if leakage is None or column.n_answers < 3:
        return False
    if not column.is_about("education") or column.answers_about("other"):
        return False
    means = leakage.mean_by_answer(column)
    cov = np.cov(np.arange(column.n_answers), means, aweights=column.counts, ddof=0)
    return bool(cov[0, 1] > 0.8 * np.sqrt(cov[0, 0] * cov[1, 1]))


def _explain_missing_code(column: ColumnProfile, code: Scalar) -> Note:
    if key(code) in column.value_labels:
        return Note("drafting.missing_by_label", code=code, label=column.answer_label(code))
    is_text = isinstance(code, str)
    return Note("drafting.missing_text" if is_text else "drafting.missing_outlier", code=code)


def _infer_blank(
    column: ColumnProfile, kind: str, neighbours: list[ColumnProfile]
) -> tuple[Scalar | None, Note]:
    """Return the indicator's `blank` setting, or None if it should have none, and the reason."""
    count, rule = int(column.blank_in_file.sum()), _find_skip_rule(column, neighbours)
    are_many = (column.codes < 0).mean() > MAX_BLANK
    if not (rule or are_many):
        return None, Note("drafting.blanks_unexplained", n=count)
    is_count = column.is_about("count") and not column.is_about("measure")
    counts_things = kind == "number" and (is_count or column.is_about("asset", "livestock"))
    mean_zero = counts_things and (
        rule.skips_on_no and column.distinct[0] >= 0 if rule else column.distinct[0] > 0
    )
    if rule and (answers := rule.question.quotable(rule.answers)):
        reason = Note(
            "drafting.skipped_as_zero" if mean_zero else "drafting.skipped_as_answer",
            n=count,
            question=rule.question.name,
            answers=list(map(rule.question.answer_label, answers[:3])),
        )
    else:
        code = "drafting.blanks_as_zero" if mean_zero else "drafting.blanks_as_answer"
        reason = Note(code, count=count)
    return 0 if mean_zero else OWN, reason


def _find_skip_rule(column: ColumnProfile, neighbours: list[ColumnProfile]) -> _SkipRule | None:
    """Find a question whose answers account for nearly all of the column's blanks."""
    blank = column.blank_in_file
    if (count := blank.sum()) < 5:
        return None
    for other in neighbours:
        if other.file != column.file or not 2 <= other.n_answers <= MAX_ANSWERS:
            continue
        blanks_by_answer = np.bincount(other.codes[blank] + 1, minlength=other.n_answers + 1)[1:]
        skips = blanks_by_answer > 0.95 * other.counts
        if blanks_by_answer[skips].sum() > 0.9 * count:
            return _SkipRule(other, [other.answers[at] for at in np.flatnonzero(skips)])
    return None
