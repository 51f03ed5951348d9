"""The command that fits the points of an agreed card anew."""

from pathlib import Path
from typing import Annotated

from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Force,
    OutputFolder,
    StudyPath,
    Texts,
    Validation,
    command,
    option,
)


@command
def refit(
    card: CardPath,
    study: StudyPath,
    output: OutputFolder,
    drop: Annotated[Texts, option("Drop this question. May be repeated.", "COLUMN")] = None,
    add: Annotated[
        Texts, option("Add this indicator or column as a question. May be repeated.", "COLUMN")
    ] = None,
    merge: Annotated[
        Texts,
        option('Merge answers: "floor=Earth+Wood" or "size=4 to 6". May be repeated.', "ANSWERS"),
    ] = None,
    previous: Annotated[
        Path | None, option("The card before it was edited, to compare with.", "OLD_CARD")
    ] = None,
    share: Annotated[
        float | None, option("The share to be eligible, if not the old card's.", "SHARE")
    ] = None,
    validation: Validation = None,
    seed: Annotated[int | None, option("The seed from which the folds are drawn.", "N")] = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Keep a card's questions and answers, and fit its points anew.

    Writes card.json, report.html and results.json, with what changed and the change in coverage.
    """
