"""The command that ranks the indicators."""

from typing import Annotated

from povcard.cli.common import (
    AsJson,
    Converted,
    Force,
    OutputFolder,
    StudyPath,
    Texts,
    command,
    option,
)


@command
def indicators(
    study: StudyPath,
    output: OutputFolder,
    by: Annotated[
        Texts, option("Also rank them within its groups. May be repeated.", "COLUMN")
    ] = None,
    outcomes: Annotated[
        Texts,
        option("Another 0/1 outcome to rank them by. May be repeated.", "COLUMN", "--outcome"),
    ] = None,
    pairs: Annotated[
        Texts, option("Two indicators to test against each other, as floor,roof.", "A,B", "--pair")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> Converted:
    """Rank the indicators by ROC area and information value.

    Writes report.html, with each one's curve and trade-off table, and results.json.
    """
    return {"pairs": [[name.strip() for name in each.split(",")] for each in pairs or ()]}
