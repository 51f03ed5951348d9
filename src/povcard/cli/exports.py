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
        bool, option("For sql: compute derived questions, or read them from the table.")
    ] = True,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a card as a form, page, workbook, query or do-file."""
