"""Make a card from a card table, or report all of the table's mistakes by sheet and cell."""

from pathlib import Path

from povcard.card.card import Card
from povcard.card.checksum import CHANGED
from povcard.card.table_layout import RECORD_SHEET, recorded_card
from povcard.core.errors import InputError
from povcard.core.json_values import canonical_json
from povcard.core.messages import Note
from povcard.imports.options import ImportOptions
from povcard.imports.table.answers import identity
from povcard.imports.table.cells import Context, Row, simplified
from povcard.imports.table.checks import check_fit, check_groups, question_notes
from povcard.imports.table.contents import Contents
from povcard.imports.table.merging import merge
from povcard.imports.table.refitting import with_fit_state
from povcard.imports.table.refusals import refuse, validated
from povcard.imports.table.sheets import exported_table, lists_answers, workbook_table
from povcard.io.readers.worksheets import Worksheet

_MAX_FAULTS = 20
_MAX_CELLS = 2_000_000


def recognises(sheets: list[Worksheet]) -> bool:
    """Return whether a workbook is a card table, even one that has mistakes."""
    names = {simplified(sheet.name) for sheet in sheets}
    return RECORD_SHEET in names or {"card", "settings"} <= names or any(map(lists_answers, sheets))


def read(path: Path, sheets: list[Worksheet], options: ImportOptions) -> tuple[Card, list[Note]]:
    """Return the card in a table, and what its user should know."""
    if sum(sheet.cells.height * sheet.cells.width for sheet in sheets) > _MAX_CELLS:
        raise InputError("imports.table_too_large", path=path, limit=_MAX_CELLS)
    original = _original(path, sheets)
    exported = Contents(exported_table(original)) if original else None
    table = workbook_table(sheets, exported.table if exported else None)
    if not table.rows("card") and not table.context.faults:
        table.context.sheet_fault("card", Note("imports.table_no_questions"))
    if any(row == 0 for _, row, _ in table.context.faults):  # A whole sheet cannot be read.
        raise _error(path, table.context)
    contents = Contents(table, exported)
    if original and exported and not table.context.faults and _is_same(contents, exported):
        return original, [*table.context.notes, Note("imports.table_unchanged")]
    card, notes = _edited_card(contents, original)
    if card is None or table.context.faults:
        raise _error(path, table.context)
    return card, [*table.context.notes, *_question_notes(contents), *notes]


def _original(path: Path, sheets: list[Worksheet]) -> Card | None:
    """Return the card as it was exported, if the workbook came from an export."""
    record = next((each for each in sheets if simplified(each.name) == RECORD_SHEET), None)
    if record is None:
        return None
    if card := recorded_card(cell for row in record.cells.iter_rows() for cell in row if cell):
        return card
    raise InputError("imports.table_record_damaged", path=path, sheet=record.name)


def _is_same(contents: Contents, exported: Contents) -> bool:
    is_whole = len(contents.reader.without_points) == len(exported.reader.without_points) == 0
    return is_whole and canonical_json(contents.card) == canonical_json(exported.card)


def _edited_card(contents: Contents, original: Card | None) -> tuple[Card | None, list[Note]]:
    """Return the card, or None if the table has mistakes, which are then recorded."""
    check_groups(contents)
    if contents.table.context.faults:
        check_fit(contents, is_final=False)
        return None, []
    keys = dict(contents.card)
    if original and contents.exported:
        dump = original.model_dump(mode="json", exclude_defaults=True)
        keys = merge(keys, contents.exported.card, dump)
    # A card that needs a refit is spared some checks, which `check_fit` then makes cell by cell.
    card = validated(Card, keys | {"checksum": CHANGED})
    if isinstance(card, Note):
        refuse(_row_of(card, contents), card)
        return None, []
    checksum, without_points = keys.get("checksum"), contents.reader.without_points
    card, notes = with_fit_state(card, checksum, original, without_points)
    check_fit(contents, is_final=not card.needs_refit)
    refusal = validated(Card, dict(card))
    if isinstance(refusal, Note) and not contents.table.context.faults:
        refuse(contents.settings, refusal)
    return card, notes


def _row_of(refusal: Note, contents: Contents) -> Row:
    """Return the row that a refusal of the whole card is most likely about."""
    if refusal.code == "card.cannot_stop":
        return contents.table.rows("stops")[0]
    named = (each for each in contents.questions if each["column"] == refusal.values.get("column"))
    return [contents.settings, *(each.row for each in named)][-1]


def _question_notes(contents: Contents) -> list[Note]:
    """Return the notes on the questions whose answers were typed or edited."""
    exported = contents.exported.questions if contents.exported else []
    known = {each["column"]: set(map(identity, each.get("answers", ()))) for each in exported}
    return [
        note
        for each in contents.questions
        if known.get(each["column"]) != set(map(identity, each.get("answers", ())))
        for note in question_notes(each)
    ]


def _error(path: Path, context: Context) -> InputError:
    sheets = list(dict.fromkeys(sheet for sheet, _, _ in context.faults))
    keys = sorted(context.faults, key=lambda each: (sheets.index(each[0]), each[1]))
    faults = [context.faults[each] for each in keys[:_MAX_FAULTS]]
    if more := len(keys) - len(faults):
        faults.append(Note("imports.table_more_mistakes", count=more))
    return InputError("imports.table_mistakes", path=path, count=len(keys), faults=faults)
