"""Choose the file that lists the households and its id, and join each other file to it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.drafting.candidate_keys import Key, candidate_keys, find_heads, is_unique
from povcard.drafting.proposals import GIVEN, Proposal, UserChoices, join_clauses
from povcard.drafting.raw_files import RawFile
from povcard.drafting.welfare import welfare_score
from povcard.io.ids import paired_ids
from povcard.io.servers import is_repeat
from povcard.scoring.headers import missing_column_error
from povcard.stats.arrays import Bools
from povcard.survey.repeats import parent_ids
from povcard.survey.study import UNFILLED


@dataclass(frozen=True)
class FileJoin:
    """How a file joins the main one: with one row for a household, with several, or not at all."""

    file: RawFile
    kind: Literal["households", "long", "unused"]
    note: Note
    matched: Bools | None = None  # Whether it has each row of the main file.


@dataclass(frozen=True)
class JoinPlan:
    """The main file, which lists the households, with its id and the joins of the other files."""

    main: RawFile
    id: Proposal
    joins: list[FileJoin]
    heads_sql: str | None = None  # If the main file lists people, the condition for the heads.

    @property
    def key(self) -> Key:
        return () if self.id.value is None or self.id.is_unfilled else tuple(self.id.value)

    @property
    def files(self) -> list[RawFile]:
        return [self.main, *(join.file for join in self.joins)]

    @property
    def household_joins(self) -> list[FileJoin]:
        return [join for join in self.joins if join.kind == "households"]

    @property
    def same_id(self) -> dict[str, str]:
        """Return the column of the id for which each of the other files' aliases stands."""
        used = (join.file for join in self.joins if join.kind != "unused")
        aliases = (pair for file in used for pair in file.id_aliases.items())
        return {alias: name for name, alias in aliases if name in self.key}


def plan_joins(files: list[RawFile], choices: UserChoices) -> JoinPlan:
    """Join the files, and then the form's repeats that came in the main file."""
    plan = _join_files(files, choices)
    repeats = [
        _join_repeat(file, repeat)
        if file is plan.main
        else FileJoin(repeat, "unused", Note("drafting.repeat_of_other_file", file=file.title))
        for file in files
        for repeat in file.open_repeats()
    ]
    return replace(plan, joins=[*repeats, *plan.joins])


def _join_files(files: list[RawFile], choices: UserChoices) -> JoinPlan:
    # The file of welfare is tried first, since a household without welfare is of no use.
    ranked = sorted(files, key=lambda f: (is_repeat(f.columns), -_main_file_score(f, choices)))
    for by_heads in (False, True):
        for main in ranked:
            heads = find_heads(main) if by_heads else None
            if by_heads and heads is None:
                continue
            heads_sql, rows = heads or (None, None)
            others = [file for file in files if file is not main]
            if keys := candidate_keys(main, others, rows, choices.id):
                return _plan_with_best_key(main, others, keys, heads_sql, bool(choices.id))
    if choices.id:
        raise _bad_id_error(ranked, choices.id)
    return _plan_without_id(ranked[0], ranked[1:])


def _main_file_score(file: RawFile, choices: UserChoices) -> float:
    if any(name and file.find(name) for name in (choices.welfare, choices.poor)):
        return np.inf
    best = max(map(welfare_score, file.topics.values()), default=0)
    return best + 2 * sum(bool(file.names_about(t)) for t in ("line", "poor", "household_id"))


def _plan_with_best_key(
    main: RawFile, others: list[RawFile], keys: list[Key], heads_sql: str | None, given: bool
) -> JoinPlan:
    """Choose the key that matches the most households in the other files."""
    joins = {key: [_join(main, key, file, bool(heads_sql)) for file in others] for key in keys}

    def coverage(key: Key) -> float:
        return round(sum(float(j.matched.mean()) for j in joins[key] if j.matched is not None), 2)

    key = max(keys, key=coverage)
    reason = Note("drafting.id_matches" if coverage(key) else "drafting.id_unique", file=main.title)
    runners_up = tuple(" + ".join(other) for other in keys if other != key)[:3]
    check = None
    named = tuple(main.names_about("household_id"))
    if named and not (given or heads_sql or set(named) & set(key) or is_unique(main, named)):
        check = Note("drafting.check_repeating_id", file=main.title, column=named[0])
    proposal = Proposal(key, GIVEN if given else reason, runners_up, check)
    return JoinPlan(main, proposal, joins[key], heads_sql)


def _plan_without_id(main: RawFile, others: list[RawFile]) -> JoinPlan:
    joins = [FileJoin(file, "unused", Note("drafting.no_id_to_join")) for file in others]
    if named := main.names_about("household_id"):
        reason = Note("drafting.fill_id", repeats=_describe_repeats(main, tuple(named[:1])))
        return JoinPlan(main, Proposal(UNFILLED, reason), joins)
    return JoinPlan(main, Proposal(None, Note("drafting.no_id")), joins)


def _bad_id_error(files: list[RawFile], key: Key) -> InputError:
    for file in files:
        if all(map(file.find, key)):
            error = InputError("drafting.id_not_unique", repeats=_describe_repeats(file, key))
            return error.within(file.name)
    lacking = [name for name in key if not files[0].find(name)]
    return missing_column_error(lacking, files[0].columns).within(files[0].name)


def _describe_repeats(file: RawFile, key: Key) -> Note:
    repeats = _duplicates(file.ids(key))
    return Note("drafting.id_repeats", id=" + ".join(key), n=len(repeats), ids=examples(repeats))


def _join_repeat(main: RawFile, repeat: RawFile) -> FileJoin:
    pair = parent_ids(repeat, main)
    if pair is None or not len(pair[0]):
        return FileJoin(repeat, "unused", Note("drafting.empty_repeat"))
    repeat.parents, ids = pair
    matched = _is_in(ids, pair[0])
    return FileJoin(repeat, "long", _describe_lacking(int((~matched).sum())), matched)


def _join(main: RawFile, key: Key, file: RawFile, main_lists_people: bool) -> FileJoin:
    """Join a file on the key, or on the key's first columns if it lists dwellings or clusters."""
    if parent_ids(file, main):
        return _join_repeat(main, file)
    for name in key:
        _record_id_alias(main, name, file)
    lacking = [name for name in key if not file.find(name)]
    shared = key[: key.index(lacking[0])] if lacking else key
    if not shared or (lacking and not is_unique(file, shared)):
        return FileJoin(file, "unused", Note("drafting.no_join_column", names=examples(lacking)))

    ours, theirs = paired_ids(main.id_columns(shared), file.id_columns(shared))
    matched = _is_in(ours, theirs)
    n_matched, n_theirs = ours.filter(matched).n_unique(), theirs.drop_nulls().n_unique()
    if not n_matched or n_matched < min(ours.n_unique(), n_theirs) / 2:
        its, mains = (examples(ids.drop_nulls().unique().sort().head(2)) for ids in (theirs, ours))
        note = Note("drafting.few_ids_match", n=n_matched, ids=its, main=main.title, main_ids=mains)
        return FileJoin(file, "unused", _with_zeros_hint(note, ours, theirs))

    n_lacking = ours.n_unique() - n_matched if main_lists_people else int((~matched).sum())
    note = _describe_lacking(n_lacking)
    note = _with_zeros_hint(note, ours, theirs) if n_lacking else note
    if (extra := n_theirs - n_matched) > 0:
        note = join_clauses(note, Note("drafting.extra_ids", count=extra, main=main.title))
    if n_theirs == theirs.count() and not main_lists_people:
        note = join_clauses(Note("drafting.joined_on", id=" + ".join(shared)), note)
        return FileJoin(file, "households", note, matched)
    if theirs.count() > 1.05 * n_theirs:
        return FileJoin(file, "long", note, matched)
    if len(repeats := _duplicates(theirs)):
        note = Note("drafting.file_repeats_ids", n=len(repeats), ids=examples(repeats))
        return FileJoin(file, "unused", note)
    return FileJoin(file, "unused", Note("drafting.main_lists_people", main=main.title))


def _record_id_alias(main: RawFile, name: str, file: RawFile) -> None:
    """Find the column that holds the household's id under another name, and tell the file."""
    # Any two serial numbers overlap, so both columns must be named as a household's id.
    if file.find(name) or "household_id" not in main.topics[name]:
        return
    for column in file.profiles([n for n in file.names_about("household_id") if not main.find(n)]):
        pair = paired_ids(main.id_columns([name]), file.id_columns([column.name]))
        ours, theirs = (ids.unique() for ids in pair)
        if _is_in(theirs, ours).sum() > max(len(ours), len(theirs)) / 2:
            file.id_aliases[name] = column.name
            return


def _describe_lacking(count: int) -> Note:
    return Note("drafting.lacks_households", n=count) if count else Note("drafting.lacks_none")


def _with_zeros_hint(problem: Note, ours: pl.Series, theirs: pl.Series) -> Note:
    """Add the cause and the remedy, if more ids would match without their leading zeros."""
    stripped = (ids.str.replace_all(r"\b0+([0-9])", "$1") for ids in (ours, theirs))
    helps = _is_in(*stripped).sum() > _is_in(ours, theirs).sum()
    return Note("drafting.leading_zeros", problem=problem) if helps else problem


def _is_in(ids: pl.Series, others: pl.Series) -> Bools:
    return ids.is_in(others.implode()).fill_null(False).to_numpy()


def _duplicates(ids: pl.Series) -> pl.Series:
    return ids.filter(ids.is_duplicated()).drop_nulls().unique().sort()
