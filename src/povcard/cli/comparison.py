"""The command that compares methods."""

from pathlib import Path
from typing import Annotated

from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    Converted,
    Force,
    OutputFolder,
    Questions,
    Share,
    StudyPath,
    Text,
    Validation,
    command,
    option,
    switch,
)


@command
def compare(
    study: StudyPath,
    output: OutputFolder,
    methods: Annotated[
        Text, option("The methods, as in joint,woe. By default, all.", "NAMES")
    ] = None,
    cards: Annotated[
        list[Path] | None, option("A saved card to compare too. May be repeated.", "FILE", "--card")
    ] = None,
    ceiling: Annotated[bool, switch("--ceiling", "Add a regression on all indicators.")] = False,
    vary: Annotated[
        bool, switch("--vary", "Vary woe's binning, coding, estimator and scaling.")
    ] = False,
    questions: Questions = None,
    target: Share = None,
    validation: Validation = None,
    draws: Annotated[int, option("The number of bootstrap draws.", "N")] = 1000,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> Converted:
    """Compare all methods on the same folds, with paired intervals.

    Writes report.html and results.json.
    """
    return {"methods": None if methods is None else methods.replace(",", " ").split()}
