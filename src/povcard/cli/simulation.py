"""The command that shows what a budget buys."""

from typing import Annotated, Literal

from povcard.cli.common import (
    AcceptCodes,
    AcceptLabels,
    AsJson,
    CardPath,
    Force,
    OutputFolder,
    StudyPath,
    Text,
    Texts,
    command,
    option,
)


@command
def simulate(
    card: CardPath,
    study: StudyPath,
    output: OutputFolder,
    budget: Annotated[list[str], option("An amount, or FROM:TO:STEP. May be repeated.", "AMOUNT")],
    budget_unit: Annotated[
        Literal["total", "per-person", "gap"],
        option("The budget is for everyone, for each person, or a share of the poverty gap."),
    ] = "total",
    population: Annotated[
        float | None, option("The number of people, if the weights do not add up to it.", "N")
    ] = None,
    unit: Annotated[Literal["people", "households"], option("Who is paid a transfer.")] = "people",
    objective: Annotated[
        Literal["gap", "squared_gap"], option("The measure that the transfers are to lower.")
    ] = "squared_gap",
    line: Annotated[Text, option("A line of the study. By default, the first.", "NAME")] = None,
    bands: Annotated[int, option("The number of score bands, of about equal size.", "N")] = 20,
    areas: Annotated[
        Texts, option("Add a scheme that pays by area. May be repeated.", "COLUMN", "--area")
    ] = None,
    categories: Annotated[
        Texts,
        option(
            'Add a scheme for those who meet a test: "head_age >= 65". May be repeated.',
            "SQL",
            "--category",
        ),
    ] = None,
    grants: Annotated[
        Texts,
        option(
            "Add a scheme that pays by a count, such as children. May be repeated.",
            "COLUMN",
            "--grant",
        ),
    ] = None,
    interview_cost: Annotated[float, option("The cost of visiting one household.", "AMOUNT")] = 0,
    question_cost: Annotated[float, option("The further cost of each question.", "AMOUNT")] = 0,
    interview_lasts: Annotated[float, option("The periods that one interview serves.", "N")] = 1,
    admin_share: Annotated[float, option("The share spent on running any scheme.", "SHARE")] = 0,
    targeting_share: Annotated[
        float, option("The further share spent on running a targeted scheme.", "SHARE")
    ] = 0,
    validation: Annotated[
        Literal["folds", "none"] | None, option("How to measure effects, if not as the study says.")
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
