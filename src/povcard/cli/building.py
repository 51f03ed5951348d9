"""The commands that build and judge a card."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import povcard
from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Force,
    OutputFile,
    OutputFolder,
    StudyPath,
    app,
    show,
)
from povcard.methods.table import METHODS

Mean = Annotated[float | None, typer.Option(help="Make a short interview, of this mean length.")]


@app.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")] = Path(
        "demo"
    ),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a synthetic survey and its study, and build a card."""
    show(povcard.demo(output, force=force), as_json)


@app.command()
def build(
    study: StudyPath,
    output: OutputFolder,
    method: Annotated[str | None, typer.Option(help=f"One of {', '.join(METHODS)}.")] = None,
    questions: Annotated[int | None, typer.Option(help="The number of questions.")] = None,
    average_questions: Mean = None,
    stops: Annotated[
        Literal["exact"] | None, typer.Option(help="Stop only when the decision cannot change.")
    ] = None,
    target: Annotated[float | None, typer.Option(help="The share to be eligible.")] = None,
    by: Annotated[str | None, typer.Option(help="Make a card for each of its groups.")] = None,
    validation: Annotated[str | None, typer.Option(help="folds, split or none.")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the folds.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Build a validated card, with its report.

    Writes card.json, report.html and results.json. Options replace keys of the study's [card].
    """
    result = povcard.build(
        study,
        output,
        method=method,
        questions=questions,
        average_questions=average_questions,
        stops=stops,
        target=target,
        by=by,
        validation=validation,
        seed=seed,
        force=force,
    )
    show(result, as_json)


@app.command()
def evaluate(
    card: CardPath,
    study: StudyPath,
    output: OutputFolder,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Judge any card on a survey that has welfare."""
    result = povcard.evaluate(
        card, study, output, accept_labels=accept_labels, accept_codes=accept_codes, force=force
    )
    show(result, as_json)


@app.command()
def cutoff(
    card: CardPath,
    study: StudyPath,
    output: OutputFile,
    share: Annotated[float | None, typer.Option(help="The share to be eligible: 0.15.")] = None,
    coverage: Annotated[float | None, typer.Option(help="The least share of the poor.")] = None,
    exclusion: Annotated[
        float | None, typer.Option(help="The least share of the non-poor kept out.")
    ] = None,
    cost_ratio: Annotated[
        float | None,
        typer.Option(help="The cost of missing the poor, if including others costs 1."),
    ] = None,
    rule: Annotated[
        Literal["accuracy", "youden"] | None,
        typer.Option(help="The most correctly classified, or the greatest Youden index."),
    ] = None,
    average_questions: Mean = None,
    stops: Annotated[
        Literal["exact", "none"] | None,
        typer.Option(help="Stop only when the decision cannot change, or never."),
    ] = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Keep a card's points, and give it a new cut-off."""
    result = povcard.cutoff(
        card,
        study,
        output,
        share=share,
        coverage=coverage,
        exclusion=exclusion,
        cost_ratio=cost_ratio,
        rule=rule,
        average_questions=average_questions,
        stops=stops,
        accept_labels=accept_labels,
        accept_codes=accept_codes,
        force=force,
    )
    show(result, as_json)
