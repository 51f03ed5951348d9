"""The command that takes a card to the field, or to a database."""

from pathlib import Path
from typing import Annotated

from povcard.cli.common import (
    AsJson,
    CardPath,
    Force,
    Id,
    OutputFile,
    Size,
    Text,
    Texts,
    command,
    option,
    switch,
)
from povcard.exports.table import FORMATS


@command
def export(
    card: CardPath,
    to: Annotated[str, option(f"One of {', '.join(FORMATS)}.", "FORMAT")],
    output: OutputFile,
    language: Annotated[
        Text, option("One of the card's languages; or en, fr, es or pt, if it has none.", "TAG")
    ] = None,
    phrases: Annotated[
        Path | None, option("A TOML file of your own fixed phrases.", "FILE")
    ] = None,
    id: Id = None,
    size: Size = None,
    show_points: Annotated[
        bool, switch("--show-points", "For xlsform: show the points and the result.")
    ] = False,
    consent: Annotated[
        bool, switch("--consent", "For xlsform: ask for consent. A refusal ends the interview.")
    ] = False,
    consent_text: Annotated[
        Texts,
        option('Your own words for --consent, or a .txt file. Repeat it as "fr=TEXT".', "TEXT"),
    ] = None,
    enumerator: Annotated[
        bool, switch("--enumerator", "For xlsform: ask for the enumerator's name.")
    ] = False,
    enumerators: Annotated[
        Text, option('For xlsform: enumerators to choose from, as "Ana,Ben".', "NAMES")
    ] = None,
    date: Annotated[bool, switch("--date", "For xlsform: ask for the date.")] = False,
    gps: Annotated[bool, switch("--gps", "For xlsform: ask for the location.")] = False,
    times: Annotated[
        bool, switch("--times", "For xlsform: record the start and end times.")
    ] = False,
    roster: Annotated[
        bool, switch("--roster", "For xlsform: list the members, and work out questions on them.")
    ] = False,
    fields: Annotated[
        Texts,
        option(
            'For xlsform: a field of your own, as NAME or "NAME=A,B". May be repeated.',
            "NAME",
            "--field",
        ),
    ] = None,
    rows: Annotated[int, option("For xlsx: the number of households.", "N")] = 500,
    dialect: Annotated[
        str, option("For sql: postgres, sqlite, duckdb or spark.", "NAME")
    ] = "postgres",
    table: Annotated[str, option("For sql: the table, or SCHEMA.TABLE.", "NAME")] = "households",
    derive: Annotated[
        bool, option("For xlsform and sql: compute derived questions from their sources.")
    ] = True,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a card as a form, page, workbook, query, do-file or table to edit."""
