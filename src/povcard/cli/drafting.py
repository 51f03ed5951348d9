"""The command that drafts a study."""

from pathlib import Path
from typing import Annotated

import typer

from povcard.cli.common import (
    AsJson,
    Decimal,
    Encoding,
    OutputFile,
    Sheet,
    Text,
    Texts,
    command,
    option,
    switch,
)


@command
def init(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="A survey's files, in any order.")
    ],
    output: OutputFile = Path("study.toml"),
    welfare: Annotated[
        Text, option('Welfare per person: a column, or SQL such as "total / hhsize".', "SQL")
    ] = None,
    line: Annotated[
        Texts, option("A poverty line: a number or a column. May be repeated.", "VALUE")
    ] = None,
    poor: Annotated[
        Text, option("A poverty flag, in place of welfare and a line.", "COLUMN")
    ] = None,
    size: Annotated[Text, option("The number of members of a household.", "COLUMN")] = None,
    weight: Annotated[Text, option("The sampling weight of a household.", "COLUMN")] = None,
    strata: Annotated[Texts, option("The strata: a column, or several as a,b.", "COLUMN")] = None,
    cluster: Annotated[Text, option("The primary sampling unit.", "COLUMN")] = None,
    id: Annotated[
        Texts, option("The household's id: a column, or several as a,b.", "COLUMN")
    ] = None,
    year: Annotated[int | None, option("The year of the survey.", "YEAR")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Annotated[bool, switch("--force", "Replace a study you have edited.")] = False,
    as_json: AsJson = False,
) -> None:
    """Draft a study from a survey's raw files.

    Finds the id, welfare, lines, design and indicators, and gives the reason for each. Options
    settle what it would otherwise propose.
    """
