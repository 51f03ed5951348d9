"""Join the rows of a form's repeat, such as its members, to the submissions that they belong to."""

import re

import polars as pl

from povcard.core.errors import InputError, examples
from povcard.io.ids import code_text
from povcard.io.readers.base import Source
from povcard.io.servers import PARENT_KEYS

_PERSON_COLUMN = re.compile(
    r"(?<![a-z])(age|âge|edad|idade|sex|sexe|sexo|gender|relation\w*)(?![a-z])"
)
_PARENT_TABLE = "_parent_table_name"


def people_first(repeats: list[Source]) -> list[Source]:
    """Put a roster before a list of plots or jobs, since COUNT(*) counts the first table's rows."""
    return sorted(repeats, key=lambda each: not lists_people(each))


def lists_people(repeat: Source) -> bool:
    """Return whether a table has a column such as age or sex, and so seems to be a roster."""
    return bool(_PERSON_COLUMN.search(" ".join(repeat.columns).lower()))


def parent_ids(repeat: Source, households: Source) -> tuple[pl.Series, pl.Series] | None:
    """Return the submission ids of a repeat's rows and of the households, if they are linked."""
    link = next((name for name in PARENT_KEYS if name in repeat.columns), None)
    if link is None or PARENT_KEYS[link] not in households.columns:
        return None
    key = PARENT_KEYS[link]
    # `_index` counts the rows of one export, whereas `_id` is the same in every export.
    is_separate = repeat.path is None or repeat.path != households.path
    has_ids = "_submission__id" in repeat.columns and "_id" in households.columns
    if (
        has_ids
        and (is_separate or _enclosing_repeats(repeat))
        and _read_codes(households, "_id").count()
    ):
        link, key = "_submission__id", "_id"
    keys, ids = _read_codes(households, key), _read_codes(repeat, link)
    if len(repeated := keys.filter(keys.is_duplicated()).drop_nulls().unique().sort()):
        raise InputError(
            "survey.submissions_repeated",
            file=households.name,
            column=key,
            keys=examples(repeated),
            repeat=repeat.name,
        )
    if link == "PARENT_KEY":  # Central's key of a nested row is a path from its submission's.
        return ids.zip_with(ids.is_in(keys.implode()), ids.str.replace("/.*", "")), keys
    return (_household_indices(repeat, ids, households) if link == "_parent_index" else ids), keys


def _household_indices(repeat: Source, ids: pl.Series, households: Source) -> pl.Series:
    """Follow a Kobo repeat that is inside another out to the households' `_index`."""
    seen = [repeat]
    while parents := _enclosing_repeats(seen[-1]):
        parent = parents[0]
        if len(parents) > 1 or parent in seen or _is_named(households, _parent_name(seen[-1])):
            error = InputError("survey.ambiguous_parent_sheet", column=_PARENT_TABLE)
            raise error.within(seen[-1].name)
        rows = pl.DataFrame([_read_codes(parent, name) for name in ("_index", "_parent_index")])
        rows = rows.drop_nulls().unique("_index", keep="none")
        ids = ids.replace_strict(rows["_index"], rows["_parent_index"], default=None)
        seen.append(parent)
    return ids


def _enclosing_repeats(repeat: Source) -> list[Source]:
    name = _parent_name(repeat)
    named = [e for e in repeat.siblings if e.sheets != repeat.sheets and _is_named(e, name)]
    return [each for each in named if name in each.sheets] or named


def _parent_name(repeat: Source) -> str:
    if _PARENT_TABLE not in repeat.columns:
        return ""
    return str(next(iter(_read_codes(repeat, _PARENT_TABLE).drop_nulls()), ""))


def _is_named(table: Source, name: str) -> bool:
    """Return whether a table has this name, which Kobo may have shortened and ended with "..."."""
    parts = (sheet.partition("...") for sheet in table.sheets)
    return name in table.sheets or any(dots and name.startswith(start) for start, dots, _ in parts)


def _read_codes(source: Source, name: str) -> pl.Series:
    return code_text(source.read([name])[name]).alias(name)
