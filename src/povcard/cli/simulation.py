"""The command that shows what a budget buys."""

from typing import Annotated, Any, Literal

import typer

import povcard
from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Force,
    OutputFolder,
    StudyPath,
    app,
    show,
)

Several = list[str] | None


def _about(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@app.command()
def simulate(
    card: CardPath,
    study: StudyPath,
    output: OutputFolder,
    budget: Annotated[list[str], _about("B", "An amount, or FROM:TO:STEP; may be repeated.")],
    budget_unit: Annotated[
        Literal["total", "per-person", "gap"],
        typer.Option(help="For everyone, for each person, or as a share of the poverty gap."),
    ] = "total",
    population: Annotated[
        float | None, _about("N", "The number of people, if the weights do not add up to it.")
    ] = None,
    unit: Annotated[
        Literal["people", "households"], typer.Option(help="To which a transfer is paid.")
    ] = "people",
    objective: Annotated[
        Literal["gap", "squared_gap"], typer.Option(help="What the transfers are to lower.")
    ] = "squared_gap",
    line: Annotated[
        str | None, _about("NAME", "A line of the study; by default, the first.")
    ] = None,
    bands: Annotated[int, _about("N", "Score bands, of about equal size.")] = 20,
    area: Annotated[Several, _about("COLUMN", "Areas to pay by; may be repeated.")] = None,
    category: Annotated[
        Several, _about("SQL", 'Who is paid, as in "head_age >= 65"; may be repeated.')
    ] = None,
    grant: Annotated[
        Several, _about("COLUMN", "Pay for each one counted, such as children; may be repeated.")
    ] = None,
    interview_cost: Annotated[float, _about("C", "Of visiting one household.")] = 0,
    question_cost: Annotated[float, _about("C", "Of each question asked, besides.")] = 0,
    interview_lasts: Annotated[float, _about("N", "Periods that an interview serves.")] = 1,
    admin_share: Annotated[float, _about("S", "Of the budget, to run any scheme.")] = 0,
    targeting_share: Annotated[float, _about("S", "Besides, to run a targeted one.")] = 0,
    validation: Annotated[
        Literal["folds", "none"] | None, typer.Option(help="In place of the study's.")
    ] = None,
    accept_labels: AcceptLabels = False,
    accept_codes: AcceptCodes = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show what a budget does to poverty.

    Money is in the currency and period of the survey's welfare: with monthly income, give a
    month's budget. Writes report.html, results.json and schedule.csv.
    """
    result = povcard.simulate(
        card,
        study,
        output,
        budget=budget,
        budget_unit=budget_unit,
        population=population,
        unit=unit,
        objective=objective,
        line=line,
        bands=bands,
        areas=area or (),
        categories=category or (),
        grants=grant or (),
        interview_cost=interview_cost,
        question_cost=question_cost,
        interview_lasts=interview_lasts,
        admin_share=admin_share,
        targeting_share=targeting_share,
        validation=validation,
        accept_labels=accept_labels,
        accept_codes=accept_codes,
        force=force,
    )
    show(result, as_json)
