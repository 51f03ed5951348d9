"""Join the rows of a form's repeat, such as its members, to the submissions that they belong to."""

import re

import polars as pl

from povcard.core.errors import InputError, examples
from povcard.io.ids import code_text
from povcard.io.readers.base import Source
from povcard.io.servers import PARENT_KEYS

_OF_PEOPLE = re.compile(r"(?<![a-z])(age|âge|edad|idade|sex|sexe|sexo|gender|relation\w*)(?![a-z])")
_PARENT_TABLE = "_parent_table_name"


def people_first(repeats: list[Source]) -> list[Source]:
    """Put a roster before a list of plots or jobs, since COUNT(*) counts the first table's rows."""
    return sorted(repeats, key=lambda each: not lists_people(each))


def lists_people(repeat: Source) -> bool:
    return bool(_OF_PEOPLE.search(" ".join(repeat.columns).lower()))


def parent_ids(repeat: Source, households: Source) -> tuple[pl.Series, pl.Series] | None:
    """Return the submission of each row of a repeat and of each household, if it is a repeat."""
    link = next((name for name in PARENT_KEYS if name in repeat.columns), None)
    if link is None or PARENT_KEYS[link] not in households.columns:
        return None
    key = PARENT_KEYS[link]
    # `_index` counts the rows of one export, whereas `_id` is the same in every export.
    apart = repeat.path is None or repeat.path != households.path
    has_ids = "_submission__id" in repeat.columns and "_id" in households.columns
    if has_ids and (apart or _enclosing_repeats(repeat)) and _codes(households, "_id").count():
        link, key = "_submission__id", "_id"
    keys, ids = _codes(households, key), _codes(repeat, link)
    if len(repeated := keys.filter(keys.is_duplicated()).drop_nulls().unique().sort()):
        raise InputError(
            f"{households.name} repeats the {key!r} {examples(repeated)}, so the rows of "
            f"{repeat.name} cannot be joined to it. Export all the submissions at once, as one "
            "file, or name the column that joins them in `same_id`."
        )
    if link == "PARENT_KEY":  # Central's key of a nested row is a path from its submission's.
        return ids.zip_with(ids.is_in(keys.implode()), ids.str.replace("/.*", "")), keys
    return (_outermost(repeat, ids, households) if link == "_parent_index" else ids), keys


def _outermost(repeat: Source, ids: pl.Series, households: Source) -> pl.Series:
    """Follow a Kobo repeat that is inside another out to the households' `_index`."""
    seen = [repeat]
    while parents := _enclosing_repeats(seen[-1]):
        parent = parents[0]
        if len(parents) > 1 or parent in seen or _is_named(households, _parent_name(seen[-1])):
            raise InputError(
                f"{seen[-1].name}: its {_PARENT_TABLE!r} fits several sheets. Rename the right "
                "sheet, and write its new name in that column."
            )
        rows = pl.DataFrame([_codes(parent, name) for name in ("_index", "_parent_index")])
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
    return str(next(iter(_codes(repeat, _PARENT_TABLE).drop_nulls()), ""))


def _is_named(table: Source, name: str) -> bool:
    """Kobo shortens a sheet's long name, and ends it with three dots."""
    parts = (sheet.partition("...") for sheet in table.sheets)
    return name in table.sheets or any(dots and name.startswith(start) for start, dots, _ in parts)


def _codes(source: Source, name: str) -> pl.Series:
    return code_text(source.read([name])[name]).alias(name)
