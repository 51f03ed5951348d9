"""Open a registry's input, and report on what was changed in its output."""

from povcard.card.card import Card
from povcard.core.messages import Note
from povcard.core.names import Names
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, open_source
from povcard.io.writers.tables import TableWriter
from povcard.registry.registry import Registry
from povcard.scoring.binding import expected_headers
from povcard.survey.study import as_study, is_study


def open_registry(
    card: Card, data: Data, reading: ReadingOptions, id: Names | None, keep: Names = ()
) -> Registry:
    """Open a file, a frame or a study's joined files, and match its columns with the card."""
    if not is_study(data):
        source = open_source(data, expected_headers(card), reading)
        if source.repeats:
            from povcard.survey.joined import with_members  # SQLGlot is slow to import

            source = with_members(source, card)
        return Registry(card, source, id, keep)
    from povcard.survey.joined import JoinedSource  # SQLGlot is slow to import

    study = as_study(data).with_survey(**reading.file_settings)
    source = JoinedSource(study, card, reading=reading)
    return Registry(card, source, id or study.survey.id, keep)


def escaped_formula_notes(*writers: TableWriter | None) -> list[Note]:
    """Return a note for each output in which text was kept from running as a formula."""
    return [
        Note("registry.escaped_formulas", path=writer.path, cells=writer.guarded)
        for writer in writers
        if writer and writer.guarded
    ]
