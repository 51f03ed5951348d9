"""The commands that apply a card to a registry."""

from pathlib import Path
from typing import Annotated, Any

import typer

import povcard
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
    app,
    option,
    show,
)

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV, Parquet, Stata, SPSS, xlsx or a study.")
]
Keep = Annotated[
    list[str] | None, option("--keep", "COLUMN", "Another column to write. May be repeated.")
]
OutputTable = Annotated[Path, typer.Option("--output", "-o", help="A .csv, .parquet or .xlsx.")]


@app.command()
def score(
    card: CardPath,
    file: File,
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
    reading = _reading(id, accept_labels, sheet, encoding, decimal)
    reading["accept_codes"] = accept_codes
    show(povcard.score(card, file, output, keep=keep or (), force=force, **reading), as_json)


@app.command()
def explain(
    card: CardPath,
    file: File,
    household: Annotated[
        list[str], typer.Argument(metavar="ID", help="The household: a value for each id column.")
    ],
    id: Id = None,
    language: Annotated[str | None, option("--language", "TAG", "One of the card's.")] = None,
    accept_labels: AcceptLabels = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Show one household's points, line by line, for an appeal."""
    reading = _reading(id, accept_labels, sheet, encoding, decimal)
    show(povcard.explain(card, file, household, language=language, **reading), as_json)


@app.command()
def select(
    card: CardPath,
    file: File,
    output: OutputTable,
    share: Annotated[float | None, option("--share", "S", "A share, such as 0.15.")] = None,
    households: Annotated[int | None, option("--households", "N", "So many households.")] = None,
    people: Annotated[int | None, option("--people", "N", "At most so many people.")] = None,
    budget: Annotated[float | None, option("--budget", "B", "As many as this pays for.")] = None,
    transfer: Annotated[
        float | None, option("--transfer", "T", "What a budget pays each household, or person.")
    ] = None,
    unit: Annotated[
        str | None,
        option(
            "--unit",
            "people|households",
            "What a share counts (default: as the card) or a transfer goes to (households).",
        ),
    ] = None,
    by: Annotated[str | None, option("--by", "COLUMN", "Areas, each with its own quota.")] = None,
    quotas: Annotated[
        Path | None,
        option("--quotas", "FILE", "Each area and its share, households, people or budget."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the lottery among ties.")] = 0,
    ignore_stops: Annotated[
        bool, typer.Option("--ignore-stops", help="Rank on all of a short interview's questions.")
    ] = False,
    id: Id = None,
    size: Annotated[
        str | None, option("--size", "COLUMN", "Household size, if not the card's.")
    ] = None,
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
    result = povcard.select(
        card,
        file,
        output,
        share=share,
        households=households,
        people=people,
        budget=budget,
        transfer=transfer,
        unit=unit,
        by=by,
        quotas=quotas,
        seed=seed,
        ignore_stops=ignore_stops,
        size=size,
        keep=keep or (),
        accept_codes=accept_codes,
        force=force,
        **_reading(id, accept_labels, sheet, encoding, decimal),
    )
    show(result, as_json)


def _reading(*values: object) -> dict[str, Any]:
    return dict(zip(("id", "accept_labels", "sheet", "encoding", "decimal"), values, strict=True))
