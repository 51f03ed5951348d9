"""Which file lists the households, by which id, and how each other file joins it."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl

from povcard.core.errors import InputError, counted, examples
from povcard.drafting.columns import Column, sql_value
from povcard.drafting.modules import Module
from povcard.drafting.proposals import GIVEN, Options, Proposal
from povcard.drafting.welfare import merit
from povcard.io.ids import paired_ids
from povcard.io.servers import is_repeat
from povcard.scoring.headers import missing_column_error
from povcard.stats.arrays import Bools
from povcard.survey.repeats import parent_ids
from povcard.survey.study import UNFILLED

Key = tuple[str, ...]
_ID_TOPICS = ("household_id", "cluster", "id", "place", "strata")
_NOT_IDS = ("member_id", "item", "relation", "weight", "size", "spending", "income", "welfare")
_SUBMISSION_IDS = ("_uuid", "X_uuid", "KEY", "_id", "interview__key", "interview__id")
_MAX_PARTS = 9  # columns that are tried as parts of an id
_FIRST_COLUMNS = 8  # among which an id may have any name


@dataclass(frozen=True)
class Link:
    module: Module
    kind: Literal["households", "long", "unused"]
    note: str
    found: Bools | None = None  # by row of the first file


@dataclass(frozen=True)
class Joined:
    first: Module
    id: Proposal
    links: list[Link]
    heads: str | None = None  # SQL for one row a household, if the first file lists people

    @property
    def key(self) -> Key:
        return () if self.id.value is None or self.id.is_unfilled else tuple(self.id.value)

    @property
    def same_id(self) -> dict[str, str]:
        """Other files' names for the columns of the id."""
        pairs = (
            pair for e in self.links if e.kind != "unused" for pair in e.module.same_id.items()
        )
        return {header: name for name, header in pairs if name in self.key}


def join(modules: list[Module], options: Options) -> Joined:
    """Join the files, and then the repeats that came with the file of households."""
    joined = _join_files(modules, options)
    links = [
        _repeat_link(joined.first, repeat)
        if module is joined.first
        else Link(
            repeat, "unused", f"it is a repeat of {module.title}, which is not the first file"
        )
        for module in modules
        for repeat in module.repeat_modules()
    ]
    return replace(joined, links=[*links, *joined.links])


def _repeat_link(first: Module, repeat: Module) -> Link:
    pair = parent_ids(repeat, first)
    if pair is None or not len(pair[0]):
        return Link(repeat, "unused", "it has no rows")
    repeat.parents = pair[0]
    found = pair[1].is_in(pair[0].implode()).fill_null(False).to_numpy()
    lost = int((~found).sum())
    note = f"it lacks {counted(lost, 'household')}" if lost else "it has every household"
    return Link(repeat, "long", note, found)


def _join_files(modules: list[Module], options: Options) -> Joined:
    """The file of welfare goes first, since a household without welfare is of no use."""
    ranked = sorted(modules, key=lambda e: (is_repeat(e.columns), -_welfare_merit(e, options)))
    for by_heads in (False, True):
        for first in ranked:
            heads = _heads(first) if by_heads else None
            if by_heads and heads is None:
                continue
            others = [each for each in modules if each is not first]
            rows = heads[1] if heads else None
            if keys := _keys(first, others, rows, options.id):
                return _best(first, others, keys, heads[0] if heads else None, bool(options.id))
    return _without_id(ranked, options.id)


def _welfare_merit(module: Module, options: Options) -> float:
    if any(name and module.spelling(name) for name in (options.welfare, options.poor)):
        return np.inf
    best = max(map(merit, module.topics.values()), default=0)
    return best + sum(2 * bool(module.about(each)) for each in ("line", "poor", "household_id"))


def _heads(module: Module) -> tuple[str, Bools] | None:
    """The rows of the heads, in a file of people."""
    for column in module.profiles(module.about("relation") + module.about("member_id")):
        if column.width > 1:
            head = (column.meaning("head") or column.public_answers or column.answers)[0]
            return f"{column.sql} = {sql_value(head)}", column.holds([head])
    return None


def _parts(first: Module, others: list[Module]) -> list[Column]:
    """The columns that could be part of an id, the likeliest first."""
    names, early = first.about(*_ID_TOPICS), first.columns[:_FIRST_COLUMNS]
    unnamed = [name for name in early if any(each.spelling(name) for each in others)] + early[:1]
    unnamed = [name for name in unnamed if name not in first.metadata]
    first.load({*names, *unnamed, *first.about("relation", "member_id")})
    if (heads := _heads(first)) and heads[1].mean() < 0.45:
        # In a file of people, a column that is merely called an id may number the people.
        names = [name for name in names if first.topics[name] & set(_ID_TOPICS) != {"id"}]
    else:
        names = list(dict.fromkeys([*names, *unnamed]))
    parts = [
        each
        for each in first.profiles(names)
        if (each.about("household_id") or not each.about(*_NOT_IDS))
        and (each.is_whole or not each.is_numeric or each.about("household_id"))
        and each.blank.mean() < 0.05
    ]
    parts.sort(key=lambda each: [not each.about(topic) for topic in _ID_TOPICS[:3]])
    return parts[:_MAX_PARTS]


def _keys(first: Module, others: list[Module], rows: Bools | None, given: Key) -> list[Key]:
    """The least sets of columns that tell the rows apart."""
    if given:
        spelled = tuple(filter(None, map(first.spelling, given)))
        return [spelled] if len(spelled) == len(given) and _is_unique(first, spelled, rows) else []
    parts = _parts(first, others)
    height = 0 if not parts else len(parts[0].cells) if rows is None else int(rows.sum())
    keys: list[Key] = []
    for length in range(1, 6):
        for chosen in combinations(parts, length):
            names = tuple(each.name for each in chosen)
            if (
                np.prod([float(each.width) for each in chosen]) >= 0.9 * height
                and not any(set(key) <= set(names) for key in keys)
                and (length == 1 or others or any(each.about("household_id") for each in chosen))
                and _is_unique(first, names, rows)
            ):
                keys.append(names)
    # A household that was interviewed twice must not pass as two, under the server's own id.
    named = [key for key in keys if all(name in first.about(*_ID_TOPICS) for name in key)]
    if not (first.about("household_id") or named or (keys and others)):
        own = [(name,) for name in _SUBMISSION_IDS if name in first.metadata]
        keys = [key for key in own if _is_unique(first, key, rows)] or keys
    return [_in_order(key, first, others) for key in keys if not _is_finer(key, first, others)]


def _is_finer(key: Key, first: Module, others: list[Module]) -> bool:
    """Whether it tells apart something within households, such as plots."""
    wider = tuple(name for name in key if first.topics[name] & (set(_ID_TOPICS) - {"id"}))
    if wider == key or not set(wider) & set(first.about("household_id")):
        return False
    return any(all(map(each.spelling, wider)) and _is_unique(each, wider) for each in others)


def _in_order(key: Key, first: Module, others: list[Module]) -> Key:
    """A file of dwellings or of clusters has only the start of the id."""

    def place(name: str) -> tuple[int, int]:
        return sum(not each.spelling(name) for each in others), first.columns.index(name)

    return tuple(sorted(key, key=place))


def _is_unique(module: Module, key: Key, rows: Bools | None = None) -> bool:
    ids = module.ids(key) if rows is None else module.ids(key).filter(rows)
    return ids.drop_nulls().n_unique() == ids.count() > 0


def _best(
    first: Module, others: list[Module], keys: list[Key], heads: str | None, given: bool
) -> Joined:
    links = {key: [_link(first, key, each, heads) for each in others] for key in keys}

    def reach(key: Key) -> float:
        return round(sum(float(e.found.mean()) for e in links[key] if e.found is not None), 2)

    key = max(keys, key=reach)
    reason = f"It tells the households of {first.title} apart"
    reason += ", and matches most of them in the other files." if reach(key) else "."
    runners_up = tuple(" + ".join(each) for each in keys if each != key)[:3]
    check = None
    named = tuple(first.about("household_id"))
    if named and not (given or heads or set(named) & set(key) or _is_unique(first, named)):
        check = f"each row of {first.title} is taken as a household, though {named[0]} repeats"
    proposal = Proposal(key, GIVEN if given else reason, runners_up, check)
    return Joined(first, proposal, links[key], heads)


def _link(first: Module, key: Key, module: Module, heads: str | None) -> Link:
    if parent_ids(module, first):
        return _repeat_link(first, module)
    for name in key:
        _find_same_id(first, name, module)
    lacking = [name for name in key if not module.spelling(name)]
    shared = key[: key.index(lacking[0])] if lacking else key
    if not shared or (lacking and not _is_unique(module, shared)):
        fault = f"it has no column {examples(lacking)} to join on. Name its id in `same_id`"
        return Link(module, "unused", fault)
    ours, theirs = paired_ids(first.parts(shared), module.parts(shared))
    found = ours.is_in(theirs.implode()).fill_null(False).to_numpy()
    matched, listed = ours.filter(found).n_unique(), theirs.drop_nulls().n_unique()
    if not matched or matched < min(ours.n_unique(), listed) / 2:
        shown = [examples(each.drop_nulls().unique().sort().head(2)) for each in (theirs, ours)]
        fault = f"only {matched:,} of its ids ({shown[0]}) are in {first.title} ({shown[1]})"
        return Link(module, "unused", fault + _zeros(ours, theirs, found))
    note = "it has every household"
    if lost := ours.n_unique() - matched if heads else int((~found).sum()):
        note = f"it lacks {counted(lost, 'household')}{_zeros(ours, theirs, found)}"
    note += f"; {listed - matched:,} of its ids are not in {first.title}" * (listed > matched)
    if listed == theirs.count() and not heads:
        return Link(module, "households", f"joined on {' + '.join(shared)}; {note}", found)
    if theirs.count() > 1.05 * listed:
        return Link(module, "long", note, found)
    repeats = theirs.filter(theirs.is_duplicated()).drop_nulls().unique().sort()
    fault = f"it repeats {counted(len(repeats), 'id')} ({examples(repeats)}). Keep one row of each"
    return Link(module, "unused", fault if len(repeats) else f"{first.title} lists people")


def _find_same_id(first: Module, name: str, module: Module) -> None:
    """Any two serial numbers overlap, so both columns must be named as a household's id."""
    if module.spelling(name) or "household_id" not in first.topics[name]:
        return
    own = [each for each in module.about("household_id") if not first.spelling(each)]
    for column in module.profiles(own):
        pair = paired_ids(first.parts([name]), module.parts([column.name]))
        ours, theirs = (each.unique() for each in pair)
        if theirs.is_in(ours.implode()).sum() > max(len(ours), len(theirs)) / 2:
            module.same_id[name] = column.name
            return


def _zeros(ours: pl.Series, theirs: pl.Series, found: Bools) -> str:
    bare = [each.str.replace_all(r"\b0+([0-9])", "$1") for each in (ours, theirs)]
    hint = ", as the ids differ in leading zeros. Store them in the same way in both files"
    return hint if bare[0].is_in(bare[1].implode()).sum() > found.sum() else ""


def _without_id(ranked: list[Module], given: Key) -> Joined:
    first = ranked[0]
    if given:
        holder = next((each for each in ranked if all(map(each.spelling, given))), None)
        if holder is None:
            lacking = [name for name in given if not first.spelling(name)]
            raise InputError(f"{first.name}: {missing_column_error(lacking, first.columns)}")
        raise InputError(
            f"{holder.name}: {_repeats(holder, given)} Each household needs one row. If the id "
            "has several columns, list them all: --id cluster,household."
        )
    links = [Link(each, "unused", "no id was found. Name one with --id") for each in ranked[1:]]
    if named := first.about("household_id"):
        reason = f"{_repeats(first, tuple(named[:1]))} Name the columns that tell households apart."
        return Joined(first, Proposal(UNFILLED, reason), links)
    return Joined(
        first, Proposal(None, "No column tells the rows apart: each is a household."), links
    )


def _repeats(module: Module, key: Key) -> str:
    ids = module.ids(key).drop_nulls()
    repeats = ids.filter(ids.is_duplicated()).unique().sort()
    return f"{' + '.join(key)} repeats {counted(len(repeats), 'id')} ({examples(repeats)})."
