"""The command that judges each indicator on its own."""

from typing import Annotated

import typer

import povcard
from povcard.cli.common import AsJson, Force, OutputFolder, StudyPath, app, show

Several = list[str] | None


@app.command()
def indicators(
    study: StudyPath,
    output: OutputFolder,
    by: Annotated[Several, typer.Option(help="A column of groups; may be repeated.")] = None,
    outcome: Annotated[Several, typer.Option(help="Another 0/1 column; may be repeated.")] = None,
    pair: Annotated[Several, typer.Option(help="Two indicators to test, as floor,roof.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Rank the indicators by ROC area and information value.

    Writes report.html, with each one's curve and trade-off table, and results.json.
    """
    pairs = [[name.strip() for name in each.split(",")] for each in pair or ()]
    show(
        povcard.indicators(study, output, by=by, outcomes=outcome, pairs=pairs, force=force),
        as_json,
    )
