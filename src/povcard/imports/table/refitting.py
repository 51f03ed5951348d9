"""Decide whether an edited card is still fitted to its survey, needs a refit, or is now typed."""

from collections.abc import Sequence

from povcard.card.card import Card
from povcard.card.checksum import CHANGED, checksum_of
from povcard.card.table_layout import UNFITTED
from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.imports.table.cells import Row

_MAX_CELLS_NAMED = 8


def with_fit_state(
    card: Card, checksum: str | None, original: Card | None, without_points: Sequence[Row]
) -> tuple[Card, list[Note]]:
    """Give a card the checksum that it should have. `checksum` is the one in its table."""
    if without_points:
        return card.model_copy(update={"checksum": UNFITTED}), [_points_left(without_points)]
    if original and original.has_stops and not card.has_stops:
        # A full interview has the same points and look-up as a short one.
        card, full = card.without_stops(), original.without_stops()
        checksum, original = full.checksum if checksum == original.checksum else checksum, full
    if checksum == card.with_checksum().checksum:
        return card.with_checksum(), []
    if checksum and card.lines:
        card = card.model_copy(update={"checksum": CHANGED if checksum == UNFITTED else checksum})
        return card, [Note("imports.table_needs_refit", changes=_changes(card, original))]
    card = card.model_copy(update={"checksum": None})
    if checksum or (original and original.checksum):
        is_same = original is not None and original.checksum == card.with_checksum().checksum
        return _as_typed(card, is_same)
    is_stale = original and card.lines and _changed_columns(card, original)
    return card, [Note("imports.table_lookup_kept")] if is_stale else []


def _points_left(rows: Sequence[Row]) -> Note:
    cells = [row.cells["points", None].address for row in rows]
    listed = cells[:_MAX_CELLS_NAMED] + ["..."] * (len(cells) > _MAX_CELLS_NAMED)
    return Note("imports.table_points_left", sheet=rows[0].sheet, cells=listed)


def _as_typed(card: Card, is_same: bool) -> tuple[Card, list[Note]]:
    """Remove what was measured on the survey, which no longer describes the card."""
    records = {"monitoring": None, "correlations": ()}
    notes = [Note("imports.table_own_lookup" if card.lines else "imports.table_now_typed")]
    card = card.model_copy(update=records)
    if card.has_stops and not is_same:
        return card.without_stops(), [*notes, Note("imports.table_stops_removed")]
    return card, notes


def _changes(card: Card, original: Card | None) -> Note | None:
    columns = _changed_columns(card, original) if original else []
    return Note("imports.table_changed", columns=examples(columns, 12)) if columns else None


def _changed_columns(card: Card, original: Card) -> list[str]:
    """Return the columns of the questions that were added, dropped, or given other points."""
    before, after = _question_checksums(original), _question_checksums(card)
    pairs = [*(e for e in after if e not in before), *(e for e in before if e not in after)]
    return list(dict.fromkeys(column for column, _ in pairs))


def _question_checksums(card: Card) -> list[tuple[str, str]]:
    dumps = (
        each.model_dump(mode="json", exclude_defaults=True, exclude={"stop"})
        for each in card.questions
    )
    return [(each["column"], checksum_of(each)) for each in dumps]
