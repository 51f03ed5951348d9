"""The command that compares methods."""

from pathlib import Path
from typing import Annotated

import typer

import povcard
from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    Force,
    OutputFolder,
    StudyPath,
    app,
    show,
)


@app.command()
def compare(
    study: StudyPath,
    output: OutputFolder,
    methods: Annotated[
        str | None, typer.Option(help="With commas between, as in joint,woe. By default, all.")
    ] = None,
    card: Annotated[
        list[Path] | None, typer.Option(help="A saved or typed card to join. May be repeated.")
    ] = None,
    ceiling: Annotated[
        bool, typer.Option("--ceiling", help="Add a regression on all indicators.")
    ] = False,
    vary: Annotated[
        bool, typer.Option("--vary", help="Vary woe's binning, coding, estimator and scaling.")
    ] = False,
    questions: Annotated[int | None, typer.Option(help="The number of questions.")] = None,
    target: Annotated[float | None, typer.Option(help="The share to be eligible.")] = None,
    validation: Annotated[str | None, typer.Option(help="folds, split or none.")] = None,
    draws: Annotated[int, typer.Option(help="Of the bootstrap.")] = 1000,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Compare all methods on the same folds, with paired intervals."""
    result = povcard.compare(
        study,
        output,
        methods=None if methods is None else methods.replace(",", " ").split(),
        cards=card or (),
        ceiling=ceiling,
        vary=vary,
        draws=draws,
        accept_labels=accept_labels,
        accept_codes=accept_codes,
        questions=questions,
        target=target,
        validation=validation,
        force=force,
    )
    show(result, as_json)
