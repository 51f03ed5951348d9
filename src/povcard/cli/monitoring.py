"""The commands that monitor poverty between surveys."""

from pathlib import Path
from typing import Annotated

import typer

import povcard
from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Converted,
    Decimal,
    Encoding,
    Force,
    Id,
    Sheet,
    Text,
    Texts,
    command,
    option,
    output_option,
    switch,
)
from povcard.core.errors import InputError

_DESIGN = "if not the card's. The word none says that the survey has no such column."


@command
def estimate(
    card: CardPath,
    data: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="A light survey or its study, for each round."),
    ],
    year: Annotated[
        list[int] | None, option("The survey's year. Repeat it for each file.", "YEAR")
    ] = None,
    output: Annotated[Path | None, output_option("A folder for the page and tables.")] = None,
    by: Annotated[Texts, option("Give rates for its groups. May be repeated.", "COLUMN")] = None,
    welfare: Annotated[
        Text, option("Welfare per person, which is blank outside the check sample.", "COLUMN")
    ] = None,
    line: Annotated[
        Texts, option("A poverty line: a column or a number. Repeat for each line.", "[NAME=]VALUE")
    ] = None,
    poor: Annotated[
        Text, option("A 0/1 poverty flag, in place of welfare and a line.", "COLUMN")
    ] = None,
    check_weight: Annotated[Text, option("The check sample's own weight.", "COLUMN")] = None,
    accept_check: Annotated[
        bool, switch("--accept-check", "Go on with a check sample that looks faulty.")
    ] = False,
    even_weights: Annotated[
        bool, option("Even out the weights in the correction, for a smaller error.")
    ] = True,
    refresh: Annotated[
        Path | None, option("Write the card with a new look-up.", "NEW.json")
    ] = None,
    panel: Annotated[bool, switch("--panel", "The rounds revisit the same households.")] = False,
    year_column: Annotated[Text, option("The year, if one file has all rounds.", "COLUMN")] = None,
    card_year: Annotated[
        int | None, option("The year of the card's survey, if the card does not say.", "YEAR")
    ] = None,
    local: Annotated[
        bool | None,
        switch(
            "--local/--whole", "Whether the survey covers only a part of the card's population."
        ),
    ] = None,
    id: Id = None,
    size: Annotated[Text, option(f"The household size, {_DESIGN}", "COLUMN")] = None,
    weight: Annotated[Text, option(f"The sampling weight, {_DESIGN}", "COLUMN")] = None,
    strata: Annotated[Texts, option(f"The stratum, {_DESIGN}", "COLUMN")] = None,
    cluster: Annotated[Text, option(f"The cluster, {_DESIGN}", "COLUMN")] = None,
    where: Annotated[Text, option("Use only the households that meet this test.", "SQL")] = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> Converted:
    """Estimate the poverty rate, by group and over time.

    The survey needs only the card's questions. To plan one, see povcard sample-size.
    """
    return {"line": _parse_lines(line, card) if line else None}


@command
def sample_size(
    card: CardPath,
    margin: Annotated[float, option("Half of the 95% interval: 0.03 for 3 points.", "SHARE")],
    year: Annotated[int | None, option("The year of the planned survey.", "YEAR")] = None,
    line: Annotated[Text, option("Which of the card's poverty lines to plan for.", "NAME")] = None,
    cluster_size: Annotated[float | None, option("The households in each cluster.", "N")] = None,
    clusters: Annotated[
        int | None, option("The number of clusters, if it is settled.", "N")
    ] = None,
    welfare_cost: Annotated[
        float, option("The cost of measuring welfare, in interviews with the card.", "N")
    ] = 5,
    as_json: AsJson = False,
) -> None:
    """Plan a light survey and its check sample."""


def _parse_lines(lines: list[str], card: Path) -> dict[str, str | float]:
    """Return each line's level or column by its name. One without a name is the card's first."""
    first = next(iter(povcard.Card.load(card).lines), "")
    levels: dict[str, str | float] = {}
    for each in lines:
        name, _, value = (part.strip() for part in each.rpartition("="))
        if (name := name or first) in levels:
            raise InputError("cli.line_given_twice", name=name)
        try:
            levels[name] = float(value)
        except ValueError:
            levels[name] = value
    return levels
