"""Let the card's own models check what was read, and word their refusals for the table."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from povcard.card.model import AnyModel
from povcard.card.table_layout import Header
from povcard.card.validation import as_input_error
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.imports.table.cells import Row

# Each refusal's column, and its wording if the card's own speaks of JSON.
_REFUSALS = {
    "card.empty_range": ("below", "imports.table_empty_range"),
    "card.ranges_overlap": ("from", "imports.table_ranges_overlap"),
    "card.repeated_value": ("values", "imports.table_value_twice"),
    "card.several_blank_answers": ("blank", None),
    "card.number_with_values": ("answer", "imports.table_number_with_values"),
    "card.ranges_need_number": ("kind", "imports.table_needs_number"),
    "card.ranges_and_per_unit": ("type", "imports.table_several_rules"),
    "card.term_named_like_source": ("expression", "imports.table_term_name"),
    "card.uneven_steps": ("up to", "imports.table_uneven_steps"),
    "card.too_many_points": ("points", None),
    "card.reversed_limits": ("least", "imports.table_reversed_limits"),
    "card.empty_stop": ("eligible up to", "imports.table_empty_stop"),
    "card.stop_limits_overlap": ("not eligible from", "imports.table_stop_limits"),
    "card.cannot_stop": ("column", "imports.table_cannot_stop"),
    "card.lookup_reversed": ("likelihood", "imports.table_lookup_rises"),
    "card.lookup_falls": ("likelihood", None),
    "card.lookup_starts_late": ("score", None),
    "card.band_out_of_order": ("from", None),
    "card.bands_without_limit": ("from", "imports.table_bands_without_limit"),
    "card.bands_do_not_meet": ("from", None),
    "card.bands_start_late": ("from", None),
    "card.bands_end_early": ("up to", None),
    "card.money_not_positive": ("cut-off", None),
}


def validated(model: type[AnyModel], keys: Mapping[str, Any]) -> AnyModel | Note:
    """Return the model that these keys make, or else its first refusal."""
    try:
        return model.model_validate(dict(keys))
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
        return (cause if isinstance(cause, InputError) else as_input_error(error, keys)).message


def refuse(row: Row, refusal: Note, column: str | Header | None = None) -> None:
    """Record a model's refusal in the cell of this row that it concerns."""
    usual, code = _REFUSALS.get(refusal.code, ("column", None))
    row.fault(column or usual, Note(code, **refusal.values) if code else refusal)


def check(model: type[AnyModel], keys: Mapping[str, Any], row: Row) -> None:
    """Record a model's refusal of keys that one row gave, unless a mistake may be its cause."""
    if row.faulty <= {"points"} and isinstance(refusal := validated(model, keys), Note):
        refuse(row, refusal)


def checked_sql(row: Row, name: str) -> str | None:
    """Return a cell's expression, if a card may have it."""
    from povcard.card.formula import parse  # SQLGlot is slow to import

    try:
        return parse(row.text(name)).text if row.text(name) else None
    except InputError as error:
        row.fault(name, error.message)
        return None
