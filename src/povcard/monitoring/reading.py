"""Read a light survey's file, and score it as one round."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.labels import answer_label
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.formatting import format_number
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_ROUNDS, YEARS
from povcard.core.messages import Note
from povcard.core.names import as_names
from povcard.io.cells import numbers_of
from povcard.io.ids import code_text, id_text
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, Source, has_sheets, open_source
from povcard.methods.steps.groups import groups_of
from povcard.monitoring.check_sample import CheckSampleSpec, read_check_sample
from povcard.monitoring.rounds import Partition, SurveyRound
from povcard.scoring.binding import expected_headers, labels_of
from povcard.scoring.code_check import check_codes
from povcard.scoring.headers import find_column
from povcard.scoring.rules import likelihood_columns
from povcard.stats.arrays import Ints
from povcard.stats.design import Design
from povcard.survey.loading import load_survey
from povcard.survey.study import Study, as_study, is_study
from povcard.survey.survey import Survey

NONE = "none"  # As an option's value, this says that the survey lacks the card's column.
NO_GROUP = "(blank)"
# Results depend on these columns, so one that the card remembers may not be absent in silence.
_ABSENT_COLUMN_ERRORS = {
    "size": "monitoring.no_size_column",
    "weight": "monitoring.no_weight_column",
    "cluster": "monitoring.no_cluster_column",
}


@dataclass(frozen=True)
class RoundOptions:
    """The options of `estimate` that say how each round is read."""

    design: Mapping[str, Any]  # The id, size, weight, strata and cluster. None means the card's.
    file: ReadingOptions
    where: str | None
    check: CheckSampleSpec
    by: tuple[str, ...]
    even_weights: bool
    several_files: bool


def read_round(card: Card, data: Data, year: int | None, reading: RoundOptions) -> SurveyRound:
    """Load a file or a study as one round, and score its households."""
    data, reading = _join_files(card, data, reading)
    expect = [*expected_headers(card), *reading.check.numeric_columns]
    source = open_source(data, expect, reading.file)
    columns, notes = _design_columns(card, source, reading)
    check = reading.check.restrict_to(source.columns) if reading.several_files else reading.check
    study = Study(
        survey={"file": data, "where": reading.where, **columns, **reading.file.file_settings}
    )
    survey = load_survey(study, expect, given_as="options", max_size=card.survey.size_limit)
    survey = replace(survey, reading=reading.file)
    scorer, frame = survey.scorer(card)
    survey.table.read(check.numeric_columns, check.numeric_columns)
    if not reading.file.accept_codes:
        check_codes(card, scorer, frame, survey.table.value_labels, survey.table.name)
    scores, group = scorer.results(frame)
    scored = scores["likelihood"].is_not_null().to_numpy()
    group_index = np.where(scored, 0 if group is None else group.fill_null(-1).to_numpy(), -1)
    notes += _unscored_notes(survey, scores["problem"].drop_nulls())
    poor, check_weight, check_notes = read_check_sample(survey, check)
    partitions = {name: _partition(card, survey, name, group, notes) for name in reading.by}
    named = zip(card.lines, likelihood_columns(card.lines), strict=True)
    return SurveyRound(
        survey.table.name,
        year,
        survey.design,
        survey.size if columns["size"] else None,
        {line: scores[column].to_numpy() for line, column in named},
        poor,
        check_weight,
        reading.even_weights,
        group_index,
        scorer.steps(scorer.binding.answers(frame)),
        partitions,
        id_text(survey.table.read(columns["id"]))[survey.rows] if columns["id"] else None,
        (*notes, *source.notes, *survey.notes, *check_notes),
    )


def read_years(card: Card, data: Data, column: str, reading: RoundOptions) -> list[SurveyRound]:
    """Return the rounds in one file, whose `column` holds each household's year."""
    data, reading = _join_files(card, data, reading)
    source = open_source(data, [*expected_headers(card), column], reading.file)
    header = find_column(column, source.columns) or column
    values = source.read([header], [header])[header].unique().sort()
    years = numbers_of(values)
    bad = values.filter(~years.is_in([float(year) for year in YEARS]).fill_null(False))
    if len(bad) or not 0 < years.n_unique() <= MAX_ROUNDS:
        shown = examples(bad if len(bad) else values)
        error = InputError(
            "monitoring.not_a_year_column", column=header, limit=MAX_ROUNDS, shown=shown
        )
        raise error.within(source.name)
    rounds, quoted = [], '"' + header.replace('"', '""') + '"'
    for year in years.unique().sort().cast(int):
        where = f"{quoted} = {year}" + (f" AND ({reading.where})" if reading.where else "")
        each = read_round(card, data, year, replace(reading, where=where))
        rounds.append(each if reading.where else replace(each, design=_own_clusters(each.design)))
    return rounds


def _join_files(card: Card, data: Data, reading: RoundOptions) -> tuple[Data, RoundOptions]:
    """Join a study's files. Its design overrides the card's, and an option overrides both."""
    if not (is_study(data) or (has_sheets(data) and card.reads_members)):
        return data, reading
    from povcard.survey.joined import JoinedSource, with_members  # SQLGlot is slow to import

    if not is_study(data):
        source = open_source(data, expected_headers(card), reading.file)
        return with_members(source, card), reading
    study = as_study(data).with_survey(**reading.file.file_settings)
    design = {role: given or getattr(study.survey, role) for role, given in reading.design.items()}
    where = " AND ".join(f"({each})" for each in (study.survey.where, reading.where) if each)
    source = JoinedSource(study, card, False, reading.file)
    return source, replace(reading, design=design, where=where or None)


def _own_clusters(design: Design) -> Design:
    """Return a round's design without the clusters that only other rounds have."""
    return Design.of(design.weight, design.cluster_stratum[design.cluster], design.cluster)


def _design_columns(
    card: Card, source: Source, reading: RoundOptions
) -> tuple[dict[str, Any], list[Note]]:
    """Choose the design's columns: those that options name, or else those the card remembers."""
    columns: dict[str, Any] = {}
    notes = []
    for role, given in reading.design.items():
        remembered = getattr(card.survey, role)
        nothing = () if isinstance(remembered, tuple) else None
        names = as_names(remembered)
        absent = [
            n for n in names if n.isidentifier() and not _find_header(card, n, source.columns)
        ]
        if given:
            columns[role] = nothing if given in (NONE, [NONE], (NONE,)) else given
        elif absent and role in _ABSENT_COLUMN_ERRORS:
            code, hint = _ABSENT_COLUMN_ERRORS[role], did_you_mean(absent[0], source.columns)
            raise InputError(code, file=source.name, column=absent[0], hint=hint)
        else:
            columns[role] = nothing if absent else remembered
            if absent and role == "strata":
                notes.append(Note("monitoring.no_strata_column", column=absent[0]))
    if size := columns["size"]:
        columns["size"] = _column_name(card, size, source.columns)
    if isinstance(columns["id"], str):
        columns["id"] = (columns["id"],)
    return columns, notes


def _find_header(card: Card, name: str, headers: Sequence[str]) -> str | None:
    return find_column(name, headers, labels_of(card, name))


def _column_name(card: Card, name: str, headers: Sequence[str]) -> str:
    """Return the name by which a column is found. Kobo heads a question with its label."""
    return name if find_column(name, headers) else _find_header(card, name, headers) or name


def _merged_code_notes(column: pl.Series) -> list[Note]:
    """Note codes that count as one group but may be two, such as the districts 1.1 and 1.10."""
    texts = code_text(column.unique()).drop_nulls().unique().sort()
    numbers = numbers_of(texts)
    alike = texts.filter(numbers.is_not_null() & numbers.is_duplicated())
    note = Note("monitoring.group_codes_merged", column=column.name, codes=examples(alike))
    return [note] if len(alike) else []


def _unscored_notes(survey: Survey, problems: pl.Series) -> list[Note]:
    """Note the commonest reasons for no score, and refuse a survey in which nobody has one."""
    if not len(problems):
        return []
    ranked = sorted(Counter(problems).items(), key=lambda item: (-item[1], item[0]))
    reasons = "; ".join(f"{reason} ({format_number(count)})" for reason, count in ranked[:5])
    if len(problems) == len(survey):
        error = InputError("monitoring.round_unscored", count=len(survey), reasons=reasons)
        raise error.within(survey.table.name)
    return [Note("monitoring.unscored_reasons", reasons=reasons)]


def _partition(
    card: Card, survey: Survey, column: str, group_index: pl.Series | None, notes: list[Note]
) -> Partition:
    """Return the groups that a column makes. For a card's own `by`, they are the card's."""
    groups = card.group_question
    if groups and group_index is not None and column == groups.column:
        names = [answer_label(groups, answer) for answer in groups.answers]
        codes: Ints = group_index.fill_null(len(names)).to_numpy()
        return Partition((*names, NO_GROUP), codes)
    column = _column_name(card, column, survey.table.columns)
    if (count := survey.table.column(column).n_unique()) > MAX_DISTINCT_ANSWERS:
        raise InputError(
            "monitoring.too_many_by_groups", column=column, count=count, limit=MAX_DISTINCT_ANSWERS
        ).within(survey.table.name)
    notes += _merged_code_notes(survey.table.column(column))
    found = groups_of(survey, column)
    codes = np.full(len(survey), len(found))
    for index, group in enumerate(found):
        codes[group.rows] = index
    uses = Counter(group.name for group in found)
    names = [g.name if uses[g.name] == 1 else f"{g.name} ({g.values[0].code})" for g in found]
    return Partition((*names, NO_GROUP), codes)
