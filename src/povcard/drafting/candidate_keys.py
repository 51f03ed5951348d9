"""Find the sets of columns that could be the id of a household."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from povcard.drafting.columns import ColumnProfile
from povcard.drafting.raw_files import RawFile
from povcard.stats.arrays import Bools

Key = tuple[str, ...]
_ID_TOPICS = ("household_id", "cluster", "id", "place", "strata")  # The likeliest come first.
_SPECIFIC_ID_TOPICS = frozenset(_ID_TOPICS) - {"id"}
_NOT_IDS = ("member_id", "item", "relation", "weight", "size", "spending", "income", "welfare")
_SUBMISSION_IDS = ("_uuid", "X_uuid", "KEY", "_id", "interview__key", "interview__id")
_MAX_KEY_LENGTH = 5
_MAX_COLUMNS_TRIED = 9
_LEADING_COLUMNS = 8  # Among a file's first columns, an id may have any name.


class HeadRows(NamedTuple):
    """The heads of household in a file of people, as a condition in SQL and as a mask."""

    sql: str
    rows: Bools


def find_heads(file: RawFile) -> HeadRows | None:
    """Find the heads by the column of relationships, or else by the members' numbers."""
    for column in file.profiles(file.names_about("relation") + file.names_about("member_id")):
        if column.n_answers > 1:
            answers = column.answers_about("head") or column.quotable(column.answers)
            head = (answers or column.answers)[0]
            return HeadRows(column.sql_is_in(head), column.is_in(head))
    return None


def candidate_keys(
    main: RawFile, others: list[RawFile], rows: Bools | None, given: Key
) -> list[Key]:
    """Return the minimal sets of columns that are unique in these rows of the main file."""
    if given:
        key = tuple(filter(None, map(main.find, given)))
        return [key] if len(key) == len(given) and is_unique(main, key, rows) else []
    columns = _possible_id_columns(main, others)
    height = 0 if not columns else len(columns[0].cells) if rows is None else int(rows.sum())
    keys: list[Key] = []
    for length in range(1, _MAX_KEY_LENGTH + 1):
        for chosen in combinations(columns, length):
            names = tuple(column.name for column in chosen)
            if (
                np.prod([float(column.n_answers) for column in chosen]) >= 0.9 * height
                and not any(set(key) <= set(names) for key in keys)
                and (length == 1 or others or any(c.is_about("household_id") for c in chosen))
                and is_unique(main, names, rows)
            ):
                keys.append(names)
    # The server's id is a last resort: under it, a household interviewed twice would pass as two.
    named = [key for key in keys if set(key) <= set(main.names_about(*_ID_TOPICS))]
    if not (main.names_about("household_id") or named or (keys and others)):
        server_keys = [(name,) for name in _SUBMISSION_IDS if name in main.metadata]
        keys = [key for key in server_keys if is_unique(main, key, rows)] or keys
    return [_widest_first(k, main, others) for k in keys if not _splits_households(k, main, others)]


def is_unique(file: RawFile, key: Key, rows: Bools | None = None) -> bool:
    """Return whether no two of the rows share an id. Blank ids are ignored."""
    ids = file.ids(key) if rows is None else file.ids(key).filter(rows)
    return ids.drop_nulls().n_unique() == ids.count() > 0


def _possible_id_columns(main: RawFile, others: list[RawFile]) -> list[ColumnProfile]:
    """Return the columns that could be part of an id, the likeliest first."""
    names, leading = main.names_about(*_ID_TOPICS), main.columns[:_LEADING_COLUMNS]
    unnamed = [name for name in leading if any(file.find(name) for file in others)] + leading[:1]
    unnamed = [name for name in unnamed if name not in main.metadata]
    main.load({*names, *unnamed, *main.names_about("relation", "member_id")})
    if (heads := find_heads(main)) and heads.rows.mean() < 0.45:
        # In a file of people, a column that is merely called an id may number the people.
        names = [name for name in names if main.topics[name] & _SPECIFIC_ID_TOPICS]
    else:
        names = list(dict.fromkeys([*names, *unnamed]))
    columns = [
        column
        for column in main.profiles(names)
        if column.is_about("household_id")
        or (not column.is_about(*_NOT_IDS) and (column.is_whole or not column.is_numeric))
        if column.blank.mean() < 0.05
    ]
    columns.sort(key=lambda column: [not column.is_about(topic) for topic in _ID_TOPICS[:3]])
    return columns[:_MAX_COLUMNS_TRIED]


def _splits_households(key: Key, main: RawFile, others: list[RawFile]) -> bool:
    """Return whether the key identifies something within households, such as plots."""
    wider = tuple(name for name in key if main.topics[name] & _SPECIFIC_ID_TOPICS)
    if wider == key or not set(wider) & set(main.names_about("household_id")):
        return False
    return any(all(map(file.find, wider)) and is_unique(file, wider) for file in others)


def _widest_first(key: Key, main: RawFile, others: list[RawFile]) -> Key:
    """Order the key's columns so that a file of dwellings or clusters has the first of them."""

    def rank(name: str) -> tuple[int, int]:
        return sum(not file.find(name) for file in others), main.columns.index(name)

    return tuple(sorted(key, key=rank))
