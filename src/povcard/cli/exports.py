"""The command that takes a card to the field, or to a database."""

from pathlib import Path
from typing import Annotated

import typer

import povcard
from povcard.cli.common import AsJson, CardPath, Force, OutputFile, app, show
from povcard.exports.table import FORMATS


@app.command()
def export(
    card: CardPath,
    to: Annotated[str, typer.Option(metavar="FORMAT", help=f"One of {', '.join(FORMATS)}.")],
    output: OutputFile,
    language: Annotated[
        str | None, typer.Option(help="One of the card's languages; else en, fr, es or pt.")
    ] = None,
    phrases: Annotated[
        Path | None, typer.Option(help="A TOML file of your own fixed phrases.")
    ] = None,
    id: Annotated[
        list[str] | None, typer.Option(help="The id column, if not the card's. May be repeated.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(help="The column of household size, if not the card's.")
    ] = None,
    show_points: Annotated[
        bool, typer.Option("--show-points", help="xlsform: show the points and the result.")
    ] = False,
    rows: Annotated[int, typer.Option(help="xlsx: the number of households.")] = 500,
    dialect: Annotated[
        str, typer.Option(help="sql: postgres, sqlite, duckdb or spark.")
    ] = "postgres",
    table: Annotated[str, typer.Option(help="sql: the table, or SCHEMA.TABLE.")] = "households",
    derive: Annotated[
        bool, typer.Option(help="sql: compute derived questions, or read them ready made.")
    ] = True,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a card as a form, page, workbook, query or do-file."""
    result = povcard.export(
        card,
        to,
        output,
        language=language,
        phrases=phrases,
        id=id,
        size=size,
        show_points=show_points,
        rows=rows,
        dialect=dialect,
        table=table,
        derive=derive,
        force=force,
    )
    show(result, as_json)
