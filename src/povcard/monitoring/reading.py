"""From a light survey's file to a round."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.card.labels import answer_label
from povcard.core.errors import InputError, counted, examples, suggestion
from povcard.core.limits import MAX_DISTINCT_ANSWERS, MAX_ROUNDS, YEARS
from povcard.core.names import as_names
from povcard.io.cells import numbers_of
from povcard.io.ids import code_text, id_text
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, Source, has_sheets, open_source
from povcard.methods.steps.groups import groups_of
from povcard.monitoring.check import Check, read_check
from povcard.monitoring.rounds import Partition, Round
from povcard.scoring.binding import expected_headers, labels_of
from povcard.scoring.code_check import check_codes
from povcard.scoring.headers import find_column
from povcard.scoring.rules import likelihood_columns
from povcard.stats.arrays import Ints
from povcard.stats.design import Design
from povcard.survey.loading import load_survey
from povcard.survey.study import Study, as_study, is_study
from povcard.survey.survey import Survey

NONE = "none"  # in place of a column that the card remembers and the new survey does not have
NO_GROUP = "(blank)"
_WITHOUT = {
    "size": "to count households only",
    "weight": "if every household had the same chance of being drawn",
    "cluster": "if households were drawn one by one",
}


@dataclass(frozen=True)
class Reading:
    """How to read each round."""

    design: Mapping[str, Any]  # id, size, weight, strata and cluster; None takes the card's
    file: ReadingOptions
    where: str | None
    check: Check
    by: tuple[str, ...]
    even_weights: bool
    several_files: bool


def read_round(card: Card, data: Data, year: int | None, reading: Reading) -> Round:
    data, reading = _through_study(card, data, reading)
    expect = [*expected_headers(card), *reading.check.numbers]
    source = open_source(data, expect, reading.file)
    columns, notes = _design_columns(card, source, reading)
    check = reading.check.held_by(source.columns) if reading.several_files else reading.check
    study = Study(
        survey={"file": data, "where": reading.where, **columns, **reading.file.file_settings}
    )
    try:
        survey = replace(load_survey(study, expect), reading=reading.file)
    except InputError as error:  # its remedies speak of a study file, and there is none here
        raise InputError(
            re.sub(r'where = ("[^"]*") in \[survey\]', r"--where \1", str(error))
        ) from None
    _refuse_large_sizes(card, survey, columns["size"])
    scorer, frame = survey.scorer(card)
    survey.table.read(check.numbers, check.numbers)
    if not reading.file.accept_codes:
        check_codes(card, scorer, frame, survey.table.value_labels, survey.table.name)
    scores, group = scorer.results(frame)
    scored = scores["likelihood"].is_not_null().to_numpy()
    sheet = np.where(scored, 0 if group is None else group.fill_null(-1).to_numpy(), -1)
    notes += _unscored(survey, scores["problem"].drop_nulls())
    poor, check_weight, check_notes = read_check(survey, check)
    partitions = {name: _partition(card, survey, name, group, notes) for name in reading.by}
    named = zip(card.lines, likelihood_columns(card.lines), strict=True)
    return Round(
        survey.table.name,
        year,
        survey.design,
        survey.size if columns["size"] else None,
        {line: scores[column].to_numpy() for line, column in named},
        poor,
        check_weight,
        reading.even_weights,
        sheet,
        scorer.steps(scorer.binding.answers(frame)),
        partitions,
        id_text(survey.table.read(columns["id"]))[survey.rows] if columns["id"] else None,
        (*notes, *source.notes, *survey.notes, *check_notes),
    )


def read_years(card: Card, data: Data, column: str, reading: Reading) -> list[Round]:
    """The rounds of one file, whose `column` holds each household's year."""
    data, reading = _through_study(card, data, reading)
    source = open_source(data, [*expected_headers(card), column], reading.file)
    header = find_column(column, source.columns) or column
    values = source.read([header], [header])[header].unique().sort()
    years = numbers_of(values)
    bad = values.filter(~years.is_in([float(year) for year in YEARS]).fill_null(False))
    if len(bad) or not 0 < years.n_unique() <= MAX_ROUNDS:
        raise InputError(
            f"{source.name}: column {header!r} must hold the year of each household's round, such "
            f"as 2024, for at most {MAX_ROUNDS} rounds. It has "
            f"{examples(bad if len(bad) else values)}."
        )
    rounds = []
    for year in years.unique().sort().cast(int):
        quoted = '"' + header.replace('"', '""') + '"'
        where = f"{quoted} = {year}" + (f" AND ({reading.where})" if reading.where else "")
        each = read_round(card, data, year, replace(reading, where=where))
        rounds.append(each if reading.where else replace(each, design=_alone(each.design)))
    return rounds


def _through_study(card: Card, data: Data, reading: Reading) -> tuple[Data, Reading]:
    """A study's files, joined. Its design wins over the card's, and an option over both."""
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


def _refuse_large_sizes(card: Card, survey: Survey, column: str | None) -> None:
    """A size of 99 for "don't know" would count one household as 99 people."""
    if column and (large := survey.size > card.survey.size_limit).any():
        first = survey.table.sources[0].row_name(int(survey.rows[large].min()))
        raise InputError(
            f"{survey.table.name}: {column!r} is over {card.survey.size_limit} in "
            f"{counted(int(large.sum()), 'row')}, first at {first}, which is no credible household "
            f'size. Correct it, or leave those out with --where "{column} <= '
            f'{card.survey.size_limit}".'
        )


def _alone(design: Design) -> Design:
    """Other rounds' clusters are no part of this round's design."""
    return Design.of(design.weight, design.cluster_stratum[design.cluster], design.cluster)


def _design_columns(
    card: Card, source: Source, reading: Reading
) -> tuple[dict[str, Any], list[str]]:
    """An option wins. A column that the card remembers must be there, if results rest on it."""
    columns: dict[str, Any] = {}
    notes = []
    for role, given in reading.design.items():
        remembered = getattr(card.survey, role)
        nothing = () if isinstance(remembered, tuple) else None
        names = as_names(remembered)
        absent = [n for n in names if n.isidentifier() and not _find(card, n, source.columns)]
        if given:
            columns[role] = nothing if given in (NONE, [NONE], (NONE,)) else given
        elif absent and role in _WITHOUT:
            raise InputError(
                f"{source.name} has no column {absent[0]!r}, the {role} in the card's survey."
                f"{suggestion(absent[0], source.columns)} Name this survey's with --{role} COLUMN, "
                f"or give --{role} {NONE} {_WITHOUT[role]}."
            )
        else:
            columns[role] = nothing if absent else remembered
            if absent and role == "strata":
                notes.append(
                    f"There is no column {absent[0]!r}, so intervals take no credit for strata. "
                    "If this survey has them, give --strata COLUMN."
                )
    if size := columns["size"]:
        columns["size"] = _as_headed(card, size, source.columns)
    if isinstance(columns["id"], str):
        columns["id"] = (columns["id"],)
    return columns, notes


def _find(card: Card, name: str, headers: Sequence[str]) -> str | None:
    return find_column(name, headers, labels_of(card, name))


def _as_headed(card: Card, name: str, headers: Sequence[str]) -> str:
    """Kobo heads a question by its label."""
    return name if find_column(name, headers) else _find(card, name, headers) or name


def _merged(column: pl.Series) -> list[str]:
    """Groups are told apart by value, but the districts 1.1 and 1.10 may be two."""
    texts = code_text(column.unique()).drop_nulls().unique().sort()
    numbers = numbers_of(texts)
    alike = texts.filter(numbers.is_not_null() & numbers.is_duplicated())
    note = (
        f"In {column.name!r}, codes that are the same number count as one group: "
        f"{examples(alike)}. If they differ, put a letter before each."
    )
    return [note] if len(alike) else []


def _unscored(survey: Survey, problems: Sequence[str] | pl.Series) -> list[str]:
    if not len(problems):
        return []
    ranked = sorted(Counter(problems).items(), key=lambda item: (-item[1], item[0]))
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in ranked[:5])
    if len(problems) == len(survey):
        raise InputError(
            f"{survey.table.name}: the card can score none of its "
            f"{counted(len(survey), 'household')}: {reasons}. Run povcard score to see each reason."
        )
    return [f"Reasons for no score: {reasons}."]


def _partition(
    card: Card, survey: Survey, column: str, sheet: pl.Series | None, notes: list[str]
) -> Partition:
    groups = card.group_question
    if groups and sheet is not None and column == groups.column:
        names = [answer_label(groups, answer) for answer in groups.answers]
        codes: Ints = sheet.fill_null(len(names)).to_numpy()
        return Partition((*names, NO_GROUP), codes)
    column = _as_headed(card, column, survey.table.columns)
    if (count := survey.table.column(column).n_unique()) > MAX_DISTINCT_ANSWERS:
        raise InputError(
            f"{survey.table.name}: --by {column} makes {count:,} groups, and the limit is "
            f"{MAX_DISTINCT_ANSWERS:,}. Use a column of wider groups."
        )
    notes += _merged(survey.table.column(column))
    found = groups_of(survey, column)
    codes = np.full(len(survey), len(found))
    for index, group in enumerate(found):
        codes[group.rows] = index
    uses = Counter(group.name for group in found)
    names = [g.name if uses[g.name] == 1 else f"{g.name} ({g.values[0].code})" for g in found]
    return Partition((*names, NO_GROUP), codes)
