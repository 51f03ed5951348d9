"""The commands that apply a card to a registry."""

from pathlib import Path
from typing import Annotated

import typer

from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Decimal,
    Encoding,
    Force,
    Id,
    Sheet,
    Size,
    Text,
    Texts,
    command,
    option,
    output_option,
    switch,
)

Households = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV, Parquet, Stata, SPSS, xlsx or a study.")
]
Keep = Annotated[Texts, option("Another column to copy to the output. May be repeated.", "COLUMN")]
OutputTable = Annotated[Path, output_option("The .csv, .parquet or .xlsx file to write.")]


@command
def score(
    card: CardPath,
    data: Households,
    output: OutputTable,
    id: Id = None,
    keep: Keep = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Score households.

    To see how one household got its score, run povcard explain.
    """


@command
def explain(
    card: CardPath,
    data: Households,
    household: Annotated[
        list[str], typer.Argument(metavar="ID", help="The household: a value for each id column.")
    ],
    id: Id = None,
    language: Annotated[
        Text, option("One of the card's languages, for its wording.", "TAG")
    ] = None,
    accept_labels: AcceptLabels = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Show one household's points, line by line, for an appeal."""


@command
def select(
    card: CardPath,
    data: Households,
    output: OutputTable,
    share: Annotated[float | None, option("Select this share, such as 0.15.", "SHARE")] = None,
    households: Annotated[int | None, option("Select this many households.", "N")] = None,
    people: Annotated[int | None, option("Select at most this many people.", "N")] = None,
    budget: Annotated[float | None, option("Select as many as this pays for.", "AMOUNT")] = None,
    transfer: Annotated[
        float | None, option("What a budget pays to each household or person.", "AMOUNT")
    ] = None,
    unit: Annotated[
        Text,
        option(
            "What a share counts (default: as the card) or a transfer goes to (households).",
            "people|households",
        ),
    ] = None,
    by: Annotated[Text, option("Give each area of this column its own quota.", "COLUMN")] = None,
    quotas: Annotated[
        Path | None, option("A table of each area's share, households, people or budget.", "FILE")
    ] = None,
    seed: Annotated[int, option("The seed of the lottery among tied households.", "N")] = 0,
    ignore_stops: Annotated[
        bool, switch("--ignore-stops", "Rank on all of a short interview's questions.")
    ] = False,
    id: Id = None,
    size: Size = None,
    keep: Keep = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """List the poorest households that a quota or a budget admits."""
