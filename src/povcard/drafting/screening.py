"""Find the reason, if there is one, why a column should not be an indicator."""

from dataclasses import dataclass, field

import numpy as np

from povcard.core.messages import Note
from povcard.drafting.amounts import median
from povcard.drafting.columns import MAX_ANSWERS, ColumnProfile, share_constant_within
from povcard.drafting.leakage import LeakageDetector
from povcard.methods.steps.candidates import MAX_BLANK

_DATE = r"^\s*[0-9]{1,4}([-/.][0-9]{1,2}[-/.][0-9]{2,4}|:[0-9]{2})"
_MAX_COUNT = 30  # Whole numbers up to this are not money.
# The topics that rule a column out, with their messages. The first that applies is the reason.
_EXCLUDED_TOPICS = {
    "server": "drafting.is_server_column",
    "choices": "drafting.is_choice_list",
    "household_id": "drafting.is_id",
    "member_id": "drafting.is_member_id",
    "cluster": "drafting.is_design",
    "strata": "drafting.is_design",
    "weight": "drafting.is_weight",
    "design": "drafting.is_design",
    "line": "drafting.is_line",
    "poor": "drafting.is_poverty",
    "rank": "drafting.is_welfare_rank",
    "deflator": "drafting.is_deflator",
    "equivalents": "drafting.is_equivalence_scale",
    "sensitive": "drafting.is_sensitive",
    "personal": "drafting.is_personal",
    "position": "drafting.is_position",
    "fieldwork": "drafting.is_fieldwork",
    "specify": "drafting.is_other_specify",
    "opinion": "drafting.is_opinion",
    "programme": "drafting.is_aid",
    "id": "drafting.is_id",
}


@dataclass
class ColumnScreener:
    """The tests that a column must pass. It remembers those that did, to spot their copies."""

    leakage: LeakageDetector | None
    cluster: ColumnProfile | None
    _seen: dict[tuple[int, int], ColumnProfile] = field(default_factory=dict)

    def objection(self, column: ColumnProfile) -> Note | None:
        """Return the reason to leave a column out, or None if it can be an indicator."""
        if column.choice_of:
            return Note("drafting.is_choice", question=column.choice_of)
        if column.is_multiple:
            return _check_topics(column)
        return (
            _check_topics(column)
            or _check_values(column)
            or self._check_deflator(column)
            or (self.leakage.evidence(column) if self.leakage else None)
            or _check_money(column)
            or self.check_copy(column)
        )

    def check_copy(self, column: ColumnProfile) -> Note | None:
        """Remember a column, and object to it if it is a copy of an earlier one."""
        # Two yes/no questions may agree by chance, so only longer lists are compared.
        if column.n_answers <= 2 and not column.is_about("place"):
            return None
        first = self._seen.setdefault((column.n_answers, hash(column.codes.tobytes())), column)
        return None if first is column else Note("drafting.is_copy", column=first.name)

    def _check_deflator(self, column: ColumnProfile) -> Note | None:
        if not column.is_numeric or column.is_whole:
            return None
        if self.cluster is None:
            near_one = column.distinct[0] > 0.5 and column.distinct[-1] < 2
            return Note("drafting.looks_like_deflator") if near_one else None
        fractional = np.mean(column.numbers % 1 > 0) > 0.5
        if fractional and share_constant_within(self.cluster.codes, column.numbers) > 0.5:
            return Note("drafting.is_area_figure")
        return None


def _check_topics(column: ColumnProfile) -> Note | None:
    if len(column.answers_about("sensitive_answer")) > 1:
        return Note("drafting.is_sensitive")
    topics = column.topics
    if column.is_labelled:  # "Name of region", held in codes, identifies nobody.
        topics -= {"personal", "specify"}
    if column.yes_and_no or (column.n_answers == 2 and column.answers == [1, 2]):
        topics -= {"personal", "specify", "line", "weight", "id"}  # A yes or no is none of these.
    return next((Note(code) for topic, code in _EXCLUDED_TOPICS.items() if topic in topics), None)


def _check_values(column: ColumnProfile) -> Note | None:
    rows, answered, distinct = len(column.cells), int((column.codes >= 0).sum()), column.n_answers
    if not answered:
        return Note("drafting.is_blank")
    if distinct == 1 and not column.is_checkbox:
        return Note("drafting.is_constant")
    if column.absent is not None and column.absent.mean() > MAX_BLANK:
        return Note("drafting.file_lacks_households", share=float(column.absent.mean()))
    if not column.is_numeric and column.cells.str.contains(_DATE).sum() > answered / 2:
        return Note("drafting.is_date")
    is_money = column.is_about("spending", "income", "welfare", "money")
    if distinct == answered > MAX_ANSWERS and column.is_whole and not is_money:
        return Note("drafting.is_unique")
    if not column.is_numeric and distinct > max(answered / 2, 10):
        return Note("drafting.is_free_text")
    is_categorical = not column.is_numeric or column.is_labelled or column.is_about("place")
    if is_categorical and distinct > MAX_ANSWERS and not column.is_about("measure", "count"):
        return Note("drafting.too_many_answers", n=distinct)
    if column.is_numeric and (strays := list(filter(column.is_free_text, column.text_counts))):
        return Note("drafting.stray_words", n=sum(column.text_counts[text] for text in strays))
    if (share := (rows - answered - int(column.blank.sum())) / rows) > MAX_BLANK:
        return Note("drafting.many_missing_codes", share=share)
    return None


def _check_money(column: ColumnProfile) -> Note | None:
    if not column.is_numeric or column.is_labelled or column.n_answers <= 2:
        return None
    if column.is_whole and column.distinct[-1] <= _MAX_COUNT:
        return None
    if column.is_about("spending", "income", "welfare"):
        return Note("drafting.is_spending")
    if column.is_about("money"):
        return Note("drafting.is_money")
    is_large = column.n_answers > 20 and median(column.numbers[column.numbers > 0]) >= 150
    if is_large and not column.is_about("measure", "count"):
        return Note("drafting.looks_like_money")
    return None
