"""The command that makes a card from a published card, a formula or a card table."""

from pathlib import Path
from typing import Annotated

import typer

from povcard.cli.common import (
    AsJson,
    Decimal,
    Encoding,
    Force,
    Text,
    command,
    option,
    output_option,
    switch,
)


@command
def import_card(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A card table, a PPI workbook or coefficients.")
    ],
    output: Annotated[Path | None, output_option("The card's JSON file, to be written.")] = None,
    sheet: Annotated[Text, option("The sheet of the card, if there are several.", "NAME")] = None,
    line: Annotated[
        Text, option("For a PPI: the poverty line. Without it, the lines are listed.", "NAME")
    ] = None,
    accept_conflicts: Annotated[
        bool, switch("--accept-conflicts", "For a PPI: go on where it contradicts itself.")
    ] = False,
    cutoff: Annotated[
        float | None, option("The least poor score that is eligible; money, for a formula.", "N")
    ] = None,
    log: Annotated[bool, switch("--log", "For coefficients: they predict log welfare.")] = False,
    higher_is_poorer: Annotated[
        bool, switch("--higher-is-poorer", "For coefficients: a higher score means poorer.")
    ] = False,
    decimal: Decimal = None,
    encoding: Encoding = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make a card from a PPI workbook, a formula's coefficients or a card table."""
