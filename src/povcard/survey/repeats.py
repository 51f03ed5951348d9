"""Join the rows of a form's repeat, such as its members, to the submissions that they belong to."""

import polars as pl

from povcard.card.servers import PARENT_KEYS
from povcard.errors import InputError, examples
from povcard.survey.ids import code_text
from povcard.survey.readers.base import Source

_PARENT_TABLE = "_parent_table_name"
_SHEET_NAME_START = 20  # Excel shortens a long name, and Kobo marks where it did.


def parent_ids(repeat: Source, households: Source) -> tuple[pl.Series, pl.Series] | None:
    """Return the submission of each row of a repeat and of each household, if it is a repeat."""
    link = next((name for name in PARENT_KEYS if name in repeat.columns), None)
    if link is None or PARENT_KEYS[link] not in households.columns:
        return None
    key = PARENT_KEYS[link]
    # `_index` counts the rows of one export, whereas `_id` is the same in every export.
    apart = repeat.path is None or repeat.path != households.path
    if apart and "_submission__id" in repeat.columns and "_id" in households.columns:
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
    return (_outermost(repeat, ids) if link == "_parent_index" else ids), keys


def _outermost(repeat: Source, ids: pl.Series) -> pl.Series:
    """Follow a Kobo repeat that is inside another out to the households' `_index`."""
    seen = [repeat]
    while (parent := _enclosing_repeat(seen[-1])) and parent not in seen:
        rows = pl.DataFrame([_codes(parent, name) for name in ("_index", "_parent_index")])
        rows = rows.drop_nulls().unique("_index", keep="none")
        ids = ids.replace_strict(rows["_index"], rows["_parent_index"], default=None)
        seen.append(parent)
    return ids


def _enclosing_repeat(repeat: Source) -> Source | None:
    if _PARENT_TABLE not in repeat.columns:
        return None
    name = next(iter(_codes(repeat, _PARENT_TABLE).drop_nulls()), "")
    others = {each.sheets[0]: each for each in repeat.siblings if each.sheets != repeat.sheets}
    start = name[:_SHEET_NAME_START] if len(name) > _SHEET_NAME_START else None
    shortened = (each for sheet, each in others.items() if start and sheet.startswith(start))
    return others.get(name) or next(shortened, None)


def _codes(source: Source, name: str) -> pl.Series:
    return code_text(source.read([name])[name]).alias(name)
