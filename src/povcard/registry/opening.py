"""Open the file or study that holds a registry."""

from povcard.card.card import Card
from povcard.core.errors import counted
from povcard.core.names import Names
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, open_source
from povcard.io.writers.tables import TableWriter
from povcard.registry.registry import Registry
from povcard.scoring.binding import expected_headers
from povcard.survey.study import as_study, is_study


def open_registry(
    card: Card, data: Data, id: Names | None, keep: Names, reading: ReadingOptions
) -> Registry:
    if not is_study(data):
        expect = expected_headers(card)
        source = open_source(data, expect, reading)
        if source.repeats:
            from povcard.survey.joined import with_members  # SQLGlot is slow to import

            source = with_members(source, card)
        return Registry(card, source, id, keep)
    from povcard.survey.joined import JoinedSource  # SQLGlot is slow to import

    study = as_study(data).with_survey(**reading.file_settings)
    source = JoinedSource(study, card, reading=reading)
    return Registry(card, source, id or study.survey.id, keep)


def guard_notes(*writers: TableWriter | None) -> list[str]:
    return [
        f"In {writer.path}, {counted(writer.guarded, 'cell')} got a leading apostrophe, as a "
        "spreadsheet would run the text as a formula. Parquet and xlsx keep it unchanged."
        for writer in writers
        if writer and writer.guarded
    ]
