"""Show what a budget does to poverty."""

from pathlib import Path
from typing import Literal

import polars as pl

from povcard.card.card import Card, as_card
from povcard.card.model import validate_model
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.names import Names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.evaluation.surveys import check_survey_codes, survey_with_poverty
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.io.writers.tables import csv_text
from povcard.simulation.figures import compute_figures
from povcard.simulation.result import Simulation
from povcard.simulation.settings import Budgets, SimulationSettings, parse_budgets
from povcard.survey.study import Study, as_study

OUTPUT_FILES = (REPORT, RESULTS, "schedule.csv")


@reports_progress
def simulate(
    card: Card | str | Path,
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    budget: Budgets,
    budget_unit: Literal["total", "per-person", "gap"] = "total",
    population: float | None = None,
    unit: Unit = "people",
    objective: Literal["gap", "squared_gap"] = "squared_gap",
    line: str | None = None,
    bands: int = 20,
    areas: Names = (),
    categories: Names = (),
    grants: Names = (),
    interview_cost: float = 0,
    question_cost: float = 0,
    interview_lasts: float = 1,
    admin_share: float = 0,
    targeting_share: float = 0,
    validation: Literal["folds", "none"] | None = None,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Simulation:
    """Spend a budget by the card and by simpler schemes, and measure the poverty that is left.

    Money is in the currency and period of the survey's welfare. Costs come out of the budget.

    Args:
        card: A card, or its file.
        study: A study with welfare and a poverty line, or its file.
        output: A folder in which to write report.html, results.json and schedule.csv.
        budget: An amount, a range written as "FROM:TO:STEP", or a list of these.
        budget_unit: Whether a budget is a total, an amount per person, or a share of the total gap.
        population: The number of people, if the survey's weights do not add up to it.
        unit: Whether a transfer is paid to each person or to each household.
        objective: The measure of poverty that the transfers are chosen to lower.
        line: The name of one of the study's lines; by default the first that has welfare.
        bands: The number of score bands, which are of about equal size.
        areas: Columns of areas, each of which gives a geographic scheme.
        categories: SQL conditions, each of which gives a scheme that pays those who meet it.
        grants: Columns of counts, such as children, each of which gives a grant per head.
        interview_cost: The cost of visiting one household.
        question_cost: The further cost of each question asked.
        interview_lasts: The number of periods of welfare for which an interview serves.
        admin_share: The share of the budget that it takes to run any scheme.
        targeting_share: The further share that it takes to run a targeted scheme.
        validation: Whether to hold households out in folds; by default as the study says.
        accept_labels: Whether to go on if the survey's value labels disagree with the card's.
        accept_codes: Whether to go on if its codes look unlike those of the card's survey.
        force: Whether to replace files that hold other work.
        progress: A function that is told of progress, and cancels by returning False.

    Returns:
        The effect of each scheme with each budget, and the transfers to pay.

    Raises:
        InputError: If the study has no welfare, or a budget or a cost is out of range.

    Examples:
        >>> options = {"budget": 0.25, "budget_unit": "gap", "validation": "none"}
        >>> result = povcard.simulate("demo/card.json", "demo/study.toml", **options)
        >>> result.headline.gap < result.before.gap
        True
        >>> effects = result.table.select("scheme", "headcount", "share_to_poor")
    """
    keywords = {k: v for k, v in locals().items() if k in SimulationSettings.model_fields}
    amounts = parse_budgets(budget)
    settings = validate_model(SimulationSettings, keywords, Note("simulation.settings"))
    if settings.admin_share + settings.targeting_share >= 1:
        raise InputError("simulation.nothing_to_transfer")
    study, loaded = as_study(study).with_card(validation=validation), as_card(card)
    inputs = [card, *study.input_paths]
    folder = OutputFolder(output, OUTPUT_FILES, inputs, force) if output else None
    reading = ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    survey = survey_with_poverty(study, loaded, reading=reading)
    check_survey_codes(loaded, survey)
    figures = compute_figures(loaded, survey, amounts, settings)
    result = Simulation(**vars(figures), files=folder.files if folder else ())
    if folder:
        schedule = result.schedule.with_columns(
            pl.col("budget", "transfer", "cost").round_sig_figs(9),
            pl.col("households", "people").round().cast(pl.Int64),
            pl.col("poverty_rate").round(4),
        )
        texts = result.report(), result.to_json(), csv_text(schedule)
        folder.write(dict(zip(OUTPUT_FILES, texts, strict=True)))
    return result
