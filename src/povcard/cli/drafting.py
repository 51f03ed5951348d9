"""The command that drafts a study."""

from pathlib import Path
from typing import Annotated

import typer

import povcard
from povcard.cli.common import AsJson, Decimal, Encoding, OutputFile, Sheet, app, show

Text = str | None
Several = list[str] | None


@app.command()
def init(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="A survey's files, in any order.")
    ],
    output: OutputFile = Path("study.toml"),
    welfare: Annotated[
        Text, typer.Option(help='Welfare per person: a column, or SQL such as "total / hhsize".')
    ] = None,
    line: Annotated[
        Several, typer.Option(help="The poverty line: a number or a column. May be repeated.")
    ] = None,
    poor: Annotated[Text, typer.Option(help="A poverty flag, in place of those two.")] = None,
    size: Annotated[Text, typer.Option(help="The column of household size.")] = None,
    weight: Annotated[Text, typer.Option(help="The weight of a household.")] = None,
    strata: Annotated[Several, typer.Option(help="The strata: a column, or a,b.")] = None,
    cluster: Annotated[Text, typer.Option(help="The primary sampling unit.")] = None,
    id: Annotated[Several, typer.Option(help="The household's id: a column, or a,b.")] = None,
    year: Annotated[int | None, typer.Option(help="The year of the survey.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a study you have edited.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Draft a study from a survey's raw files.

    Finds the id, welfare, lines, design and indicators, and gives the reason for each. Options
    settle what it would otherwise propose.
    """
    drafted = povcard.init(
        files,
        output,
        welfare=welfare,
        line=line,
        poor=poor,
        size=size,
        weight=weight,
        strata=strata,
        cluster=cluster,
        id=id,
        year=year,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        force=force,
    )
    show(drafted, as_json)
