"""The commands that monitor poverty between surveys."""

from pathlib import Path
from typing import Annotated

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
    show,
)
from povcard.core.errors import InputError


def _column(help: str) -> object:
    return typer.Option(metavar="COLUMN", help=help, show_default=False)


@app.command()
def estimate(
    card: CardPath,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="A light survey or its study, for each round."),
    ],
    year: Annotated[
        list[int] | None,
        typer.Option("--year", metavar="YEAR", help="The survey's. Repeat it for each file."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the page and tables.")
    ] = None,
    by: Annotated[list[str] | None, _column("Give rates for its groups. May be repeated.")] = None,
    welfare: Annotated[str | None, _column("Per person; blank outside the check sample.")] = None,
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]VALUE", help="A column or a number. Repeat for each line."),
    ] = None,
    poor: Annotated[str | None, _column("A ready 0/1 outcome, in place of those two.")] = None,
    check_weight: Annotated[str | None, _column("The check sample's own weight.")] = None,
    accept_check: Annotated[
        bool, typer.Option("--accept-check", help="Go on with a check sample that looks faulty.")
    ] = False,
    even_weights: Annotated[
        bool, typer.Option(help="Even out the weights in the correction, for a smaller error.")
    ] = True,
    refresh: Annotated[
        Path | None, typer.Option(metavar="NEW.json", help="Write the card with a new look-up.")
    ] = None,
    panel: Annotated[bool, typer.Option("--panel", help="Rounds revisit households.")] = False,
    year_column: Annotated[str | None, _column("The year, if one file has all rounds.")] = None,
    card_year: Annotated[int | None, typer.Option(help="If the card does not say.")] = None,
    local: Annotated[
        bool | None,
        typer.Option("--local/--whole", help="The survey covers a part of the card's population."),
    ] = None,
    id: Id = None,
    size: Annotated[str | None, _column("If not the card's; or none.")] = None,
    weight: Annotated[str | None, _column("If not the card's; or none.")] = None,
    strata: Annotated[list[str] | None, _column("If not the card's; or none.")] = None,
    cluster: Annotated[str | None, _column("If not the card's; or none.")] = None,
    where: Annotated[str | None, typer.Option(metavar="SQL", help="A subpopulation.")] = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the poverty rate, by group and over time.

    The survey needs only the card's questions. To plan one, see povcard sample-size.
    """
    result = povcard.estimate(
        card,
        files,
        output,
        year=year or None,
        year_column=year_column,
        card_year=card_year,
        by=by,
        panel=panel,
        local=local,
        welfare=welfare,
        line=_levels(line, card) if line else None,
        poor=poor,
        check_weight=check_weight,
        accept_check=accept_check,
        even_weights=even_weights,
        refresh=refresh,
        id=id,
        size=size,
        weight=weight,
        strata=strata,
        cluster=cluster,
        where=where,
        accept_labels=accept_labels,
        accept_codes=accept_codes,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        force=force,
    )
    show(result, as_json)


@app.command()
def sample_size(
    card: CardPath,
    margin: Annotated[float, typer.Option(help="Half of the 95% interval: 0.03 for 3 points.")],
    year: Annotated[int | None, typer.Option(help="The year of the planned survey.")] = None,
    line: Annotated[str | None, typer.Option(help="Which of the card's lines.")] = None,
    cluster_size: Annotated[float | None, typer.Option(help="Households a cluster.")] = None,
    clusters: Annotated[int | None, typer.Option(help="If their number is settled.")] = None,
    welfare_cost: Annotated[
        float, typer.Option(help="The cost of measuring welfare, in interviews with the card.")
    ] = 5,
    as_json: AsJson = False,
) -> None:
    """Plan a light survey and its check sample."""
    result = povcard.sample_size(
        card,
        margin,
        year=year,
        line=line,
        cluster_size=cluster_size,
        clusters=clusters,
        welfare_cost=welfare_cost,
    )
    show(result, as_json)


def _levels(lines: list[str], card: Path) -> dict[str, str | float]:
    """One without a name is the card's first line."""
    first = next(iter(povcard.Card.load(card).lines), "")
    levels: dict[str, str | float] = {}
    for each in lines:
        name, _, value = (part.strip() for part in each.rpartition("="))
        if (name := name or first) in levels:
            raise InputError(f"--line is given twice for {name!r}. Name each: --line food=700.")
        try:
            levels[name] = float(value)
        except ValueError:
            levels[name] = value
    return levels
