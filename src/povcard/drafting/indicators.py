"""Propose each of the households' columns as an indicator, or give the reason to leave it out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from povcard.card.model import validate_model
from povcard.core.errors import InputError
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_INDICATORS
from povcard.core.messages import Note
from povcard.core.progress import track
from povcard.drafting.amounts import positive_or_nan
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.households import HouseholdColumns
from povcard.drafting.leakage import LeakageDetector
from povcard.drafting.poverty import PovertyDefinition
from povcard.drafting.proposals import IndicatorProposal
from povcard.drafting.screening import ColumnScreener
from povcard.drafting.type_inference import basic_settings, infer_indicator
from povcard.stats.arrays import Bools, Ints
from povcard.survey.answers import read_indicator
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.multiple import expand_choices, refuse_combinations

_BEFORE, _AFTER = 12, 3  # A column's filter question is sought this far before and after it.


def propose_indicators(
    households: HouseholdColumns,
    kept: Bools,
    roles: dict[str, Note],
    poverty: PovertyDefinition,
    size: ColumnProfile | None,
    cluster: ColumnProfile | None,
) -> list[IndicatorProposal]:
    """Return a proposal for every column, from the households kept. One with a role is left out."""
    size, cluster = (column and column.filter(kept) for column in (size, cluster))
    leakage = _leakage_detector(poverty, size, kept)
    screener = ColumnScreener(leakage, cluster)
    columns = [column.filter(kept) for column in households.columns.values() if not column.is_sql]
    columns = [_mark_if_multiple(column, households) for column in columns]
    if size:
        screener.check_copy(size)  # Its copies are then left out, wherever they stand.
    # A skipped question has as many blanks as its filter question has noes, however far back.
    by_noes = {c.counts[c.answers.index(c.yes_and_no[1])]: c for c in columns if c.yes_and_no}
    proposals = []
    for at, column in enumerate(track(columns, Note("drafting.screening_columns"))):
        neighbours = [*columns[max(at - _BEFORE, 0) : at][::-1], *columns[at + 1 : at + 1 + _AFTER]]
        neighbours += filter(None, [by_noes.get(column.blank.sum())])
        if size and column.name == size.name:
            as_count = replace(column, topics=frozenset({"count"}))
            proposal = infer_indicator(as_count, neighbours, leakage)
            proposals.append(replace(proposal, reason=Note("drafting.role_size")))
        elif reason := roles.get(column.name) or screener.objection(column):
            settings = basic_settings(column)
            proposals.append(IndicatorProposal(column.name, column.file, settings, reason, False))
        else:
            proposals.append(infer_indicator(column, neighbours, leakage))
    for name, file, reason in sorted(_unusable_columns(households), key=lambda each: each[0]):
        proposals.append(IndicatorProposal(name, file, {}, reason, included=False))
    return proposals


def leave_out_unreadable(
    proposals: list[IndicatorProposal], households: HouseholdColumns, kept: Bools
) -> list[IndicatorProposal]:
    """Read each indicator as a build will, and leave out any that would stop the build."""
    rows, room, checked = np.flatnonzero(households.rows)[kept], MAX_INDICATORS, []
    for proposal in proposals:
        if proposal.included and not room:
            proposal = proposal.left_out(Note("drafting.over_limit"))
        elif proposal.included and (problem := _reading_problem(proposal, households, rows)):
            proposal = proposal.left_out(problem)
        checked.append(proposal)
        room -= proposal.included
    return checked


def _reading_problem(
    proposal: IndicatorProposal, households: HouseholdColumns, rows: Ints
) -> Note | None:
    table, column = households.table, households.columns.get(proposal.name)
    is_plain = column and not (column.text_counts or column.value_labels)
    if proposal.settings["kind"] == "number" and is_plain:
        return None  # Plain numbers cannot fail.
    try:
        spec = validate_model(IndicatorSpec, proposal.settings, proposal.name)
        if spec.multiple:
            expand_choices(table, proposal.name, spec)
        else:
            read_indicator(table, rows, proposal.name, spec)
    except InputError as error:
        problem = error.message
        if problem.code == "core.within" and problem.values["place"] == table.name:
            problem = problem.values["cause"]  # The study file lists it under its file already.
        private = filter(column.is_free_text, column.text_counts) if column else ()
        is_private = any(_quotes(problem, text.lower()[:20]) for text in private)
        return Note("drafting.unreadable_free_text") if is_private else problem
    return None


def _quotes(value: object, text: str) -> bool:
    """Return whether a text in lower case occurs among the values of a note, at any depth."""
    if isinstance(value, Note):
        value = list(value.values.values())
    if isinstance(value, list | tuple):
        return any(_quotes(each, text) for each in value)
    return text in str(value).lower()


def _mark_if_multiple(column: ColumnProfile, households: HouseholdColumns) -> ColumnProfile:
    """Mark a column as a select_multiple if a build would refuse it as a single choice."""
    if column.is_numeric or column.n_answers > MAX_DISTINCT_ANSWERS:
        return column
    answers = list(map(str, column.quotable(column.answers)))
    try:
        refuse_combinations(households.table, column.name, answers)
    except InputError:
        return replace(column, known_multiple=True)
    return column


def _unusable_columns(households: HouseholdColumns) -> Iterator[tuple[str, str, Note]]:
    """Yield the name, the file and the reason for each column that no study can use as it is."""
    for column in households.unusable:
        code = "drafting.is_date" if column.cells.dtype.is_temporal() else "drafting.not_plain"
        yield column.name, column.file, Note(code)
    for file in households.files:
        for name in file.duplicate_names:
            yield name, file.title, Note("drafting.name_used_twice")
        for name in households.table.differing.keys() & file.columns:
            if (first := households.table.source_of(name)) is not file:
                yield name, file.title, Note("drafting.name_used_elsewhere", file=first.name)


def _leakage_detector(
    poverty: PovertyDefinition, size: ColumnProfile | None, kept: Bools
) -> LeakageDetector | None:
    if poverty.welfare:
        log_welfare = np.log(positive_or_nan(poverty.welfare.values[kept]))
        return LeakageDetector(log_welfare, size, is_welfare=True)
    if poverty.flag:
        return LeakageDetector(1.0 - poverty.flag.poor[kept], size, is_welfare=False)
    return None
