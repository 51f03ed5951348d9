"""The commands that build a card, evaluate one, and set its cut-off."""

from pathlib import Path
from typing import Annotated, Literal

from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Force,
    OutputFile,
    OutputFolder,
    Questions,
    Share,
    StudyPath,
    Text,
    Validation,
    command,
    option,
)
from povcard.methods.table import METHODS

Average = Annotated[
    float | None, option("Make a short interview, with this many questions on average.", "N")
]


@command
def demo(
    output: OutputFolder = Path("demo"), force: Force = False, as_json: AsJson = False
) -> None:
    """Write a synthetic survey and its study, and build a card."""


@command
def build(
    study: StudyPath,
    output: OutputFolder,
    method: Annotated[Text, option(f"One of {', '.join(METHODS)}.", "NAME")] = None,
    questions: Questions = None,
    average_questions: Average = None,
    stops: Annotated[
        Literal["exact"] | None, option("End an interview as soon as the decision cannot change.")
    ] = None,
    target: Share = None,
    by: Annotated[Text, option("Build a card for each group of this column.", "COLUMN")] = None,
    validation: Validation = None,
    seed: Annotated[int | None, option("The seed from which the folds are drawn.", "N")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Build a validated card, with its report.

    Writes card.json, report.html and results.json. Options replace keys of the study's [card].
    """


@command
def evaluate(
    card: CardPath,
    study: StudyPath,
    output: OutputFolder,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure any card's accuracy on a survey that has welfare.

    Writes report.html and results.json.
    """


@command
def cutoff(
    card: CardPath,
    study: StudyPath,
    output: OutputFile,
    share: Share = None,
    coverage: Annotated[
        float | None, option("Reach at least this share of the poor.", "SHARE")
    ] = None,
    exclusion: Annotated[
        float | None, option("Keep out at least this share of the non-poor.", "SHARE")
    ] = None,
    cost_ratio: Annotated[
        float | None, option("The cost of missing the poor, if including others costs 1.", "N")
    ] = None,
    rule: Annotated[
        Literal["accuracy", "youden"] | None,
        option("Classify the most households correctly, or maximise Youden's index."),
    ] = None,
    average_questions: Average = None,
    stops: Annotated[
        Literal["exact", "none"] | None,
        option("End an interview as soon as the decision cannot change, or ask every question."),
    ] = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Keep a card's points, and give it a new cut-off."""
