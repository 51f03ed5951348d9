"""`povcard.export`: a card as a form, a page, a workbook, a query or a do-file."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from povcard.card.card import Card, as_card
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.exports.card_table.translations import translation_notes
from povcard.exports.form_options import Fields, FormOptions, consent_texts, team_field, team_fields
from povcard.exports.options import ExportOptions
from povcard.exports.phrases import languages_for
from povcard.exports.result import Export
from povcard.exports.table import ExportFormat, find_format
from povcard.io.writers.checksums import with_checksum
from povcard.io.writers.overwriting import check_output, write_outputs
from povcard.scoring.rules import check_id_names

_ROWS, _DIALECT, _TABLE = 500, "postgres", "households"


def export(
    card: Card | str | Path,
    to: str,
    output: str | Path | None = None,
    *,
    language: str | None = None,
    phrases: str | Path | None = None,
    id: Names | None = None,
    size: str | None = None,
    show_points: bool = False,
    consent: bool = False,
    consent_text: Names | None = None,
    enumerator: bool = False,
    enumerators: Names | None = None,
    date: bool = False,
    gps: bool = False,
    times: bool = False,
    roster: bool = False,
    fields: Fields = (),
    rows: int = _ROWS,
    dialect: str = _DIALECT,
    table: str = _TABLE,
    derive: bool = True,
    force: bool = False,
) -> Export:
    """Write a card in another format, in which it scores households as povcard does.

    Args:
        card: A card, or the path of its JSON file.
        to: "xlsform" for an ODK or Kobo form, "html" for a printed card and calculator, "xlsx" for
            a workbook with formulas, "sql" for a query, "stata" for a do-file, or "table" for
            the card table, to edit or translate in Excel.
        output: The file to write. Without it, nothing is written.
        language: The language of the form, page or workbook. It is one of the card's languages,
            or "en", "fr", "es" or "pt" if the card has none. The card table takes any language.
        phrases: A TOML file with your own wording of the fixed phrases, such as "Score".
        id: The column or columns that identify a household, if not the card's.
        size: The column of household size, if not the card's.
        show_points: Whether a form shows the points and the result to the enumerator.
        consent: Whether a form asks for consent. A refusal ends the interview, with no score.
        consent_text: Your own request for consent, or the path of a .txt file that holds it. For
            several languages, give a list such as ["en=Hello...", "fr=Bonjour..."].
        enumerator: Whether a form asks for the enumerator's name.
        enumerators: The names that the enumerator chooses from, in place of typing one.
        date: Whether a form asks for the date of the interview.
        gps: Whether a form asks for the location of the home.
        times: Whether a form records when the interview started and ended.
        roster: Whether a form lists the members, and works out the card's questions about them.
        fields: A form's further fields. Each is "NAME" for text, or "NAME=A,B" for a list of
            choices. A mapping of names to lists of choices does the same.
        rows: The number of households that a workbook has room for.
        dialect: The database of a query: "postgres", "sqlite", "duckdb" or "spark".
        table: The table that a query reads, as TABLE or SCHEMA.TABLE.
        derive: Whether a form or a query computes derived questions. If False, a form asks them
            and a query reads them from the table. A formula's terms are always computed.
        force: Whether to replace a file that holds other work.

    Returns:
        The export, with the file's text or bytes as `.content`.

    Examples:
        >>> form = povcard.export("demo/card.json", "xlsform", "form.xlsx", language="fr")
        >>> query = povcard.export("demo/card.json", "sql", dialect="duckdb").content
    """
    chosen, path = find_format(to), None if output is None else Path(output)
    inputs = [each for each in (card, phrases) if isinstance(each, str | Path)]
    card = as_card(card, to_refit=to == "table")
    if path:
        check_output(path, inputs, force)
    ids = tuple(dict.fromkeys(as_names(id) or card.survey.id))
    check_id_names(card, ids)
    languages = languages_for(card, language, Path(phrases) if phrases else None, to == "table")
    size = size or card.survey.size
    form = FormOptions(
        consent=consent or consent_text is not None,
        consent_texts=consent_texts(consent_text, [say.tag for say in languages]),
        enumerator=team_field("enumerator", enumerators)
        if enumerator or enumerators is not None
        else None,
        date=date,
        gps=gps,
        times=times,
        roster=roster,
        fields=team_fields(fields),
    )
    if form != FormOptions() and to != "xlsform":
        raise InputError("exports.only_for_forms")
    options = ExportOptions(languages, ids, size, dialect, table, derive, show_points, rows, form)
    writer = import_module(f"povcard.exports.{chosen.module}")
    content = writer.write(card, options)
    if chosen.kind:
        content = with_checksum(content, chosen.kind)
    notes = [*writer.notes(card, options)] if hasattr(writer, "notes") else []
    notes += _language_notes(card, chosen, options, language)
    notes += _unused_option_notes(to, options)
    if path:
        write_outputs({path: content}, inputs, force)
        if path.suffix.lower() != chosen.ending:
            notes.append(Note("exports.unusual_ending", ending=chosen.ending))
    description = Note(chosen.description, dialect=dialect, table=table)
    return Export(to, card.fingerprint, path, description, tuple(notes), content)


def _unused_option_notes(to: str, options: ExportOptions) -> Iterator[Note]:
    if options.show_points and to != "xlsform":
        yield Note("exports.show_points_unused")
    if options.rows != _ROWS and to != "xlsx":
        yield Note("exports.rows_unused")
    if (options.dialect, options.table) != (_DIALECT, _TABLE) and to != "sql":
        yield Note("exports.query_options_unused")
    if not options.derive and to not in ("xlsform", "sql"):
        yield Note("exports.derive_unused")


def _language_notes(
    card: Card, chosen: ExportFormat, options: ExportOptions, asked: str | None
) -> Iterator[Note]:
    if chosen.languages == "none":
        return
    used = options.languages if chosen.languages == "all" else options.languages[:1]
    if english := [say.tag for say in used if not say.translated]:
        yield Note("exports.phrases_in_english", languages=examples(english))
    if others := [say.tag for say in options.languages[len(used) :]]:
        yield Note("exports.other_languages", used=options.phrases.tag, others=examples(others))
    yield from translation_notes(card, [say.tag for say in used] if asked or card.languages else [])
