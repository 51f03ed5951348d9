"""Read the sheet of settings."""

from povcard.card import table_layout as layout
from povcard.card.table_layout import split_list
from povcard.core.errors import did_you_mean, examples
from povcard.core.messages import Note
from povcard.imports.table.cells import Keys, Row
from povcard.imports.table.headers import is_for_notes, language_tag
from povcard.imports.table.sheets import Table

_DIRECTIONS = {**layout.DIRECTIONS, "lower": False, "higher": True}


def settings_row(table: Table) -> Row:
    """Return the settings as one row, whose headers are their names."""
    rows = table.rows("settings")
    settings = Row(table.context, rows[0].sheet if rows else "settings", 0, {})
    for row in rows:
        text, cell = row.text("setting"), row.cells["value", None]
        header = table.header(text, layout.SETTINGS, row, ("setting", None))
        if header and settings.text(header) and cell.text:
            row.fault("setting", Note("imports.table_setting_twice", other=settings.place(header)))
        elif header and not settings.text(header) and not row.faulty:
            settings.cells[header] = cell
        elif not header and cell.text and not is_for_notes(text):
            hint = did_you_mean(text, layout.SETTINGS)
            hint = hint or Note("imports.table_known_settings", names=list(layout.SETTINGS))
            row.fault(
                "setting", Note("imports.table_unknown_setting", text=examples([text]), hint=hint)
            )
    if text := settings.text("language"):
        table.context.language = language_tag(text, table.tags)
        if table.context.language is None:
            settings.fault("language", Note("imports.table_not_a_language", text=examples([text])))
    return settings


def card_settings(settings: Row) -> Keys:
    """Return the keys of the card that are the same for all its groups."""
    predicts = settings.choice("predicts", layout.PREDICTIONS)
    higher_is_poorer = _DIRECTIONS.get(settings.text("direction").lower())
    if higher_is_poorer is None:
        higher_is_poorer = settings.choice("direction", layout.DIRECTIONS)
    if not (settings.text("direction") or (settings.text("predicts") and predicts)):
        settings.fault("direction", Note("imports.table_no_direction"))
    elif predicts and higher_is_poorer:
        settings.fault("direction", Note("imports.table_welfare_direction"))
    ids = [text for text, _ in split_list(settings.text("id column")) if text]
    keys = {
        "checksum": settings.text("checksum") or None,
        "name": settings.wording("name"),
        "unit": settings.choice("unit", layout.UNITS),
        "higher_is_poorer": bool(higher_is_poorer),
        "predicts": predicts,
    }
    card = Keys(settings, keys)
    card["survey"] = Keys(settings, {"id": ids, "size": settings.text("size column") or None})
    return card
