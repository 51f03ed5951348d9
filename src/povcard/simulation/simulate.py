"""Show what a budget does to poverty."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any, Literal

import polars as pl

from povcard.card.card import Card, Unit, as_card
from povcard.card.model import validate_model
from povcard.core.errors import InputError
from povcard.core.json_values import to_jsonable
from povcard.core.names import Names
from povcard.evaluation.surveys import check_survey_codes, survey_with_poverty
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.io.writers.tables import csv_text
from povcard.rendering.pages import percent
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table
from povcard.simulation import text as words
from povcard.simulation.effects import Effect
from povcard.simulation.findings import AtBudget, Findings, findings_of
from povcard.simulation.population import Poverty
from povcard.simulation.terms import Budgets, Terms, budgets_of
from povcard.survey.study import Study, as_study

SCHEDULE = "schedule.csv"


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Result):
    findings: Findings
    files: tuple[Path, ...] = ()

    @property
    def table(self) -> pl.DataFrame:
        """A row for each budget and scheme."""
        rows = [
            {"budget": at.budget, **vars(each), "behind_optimal": each.behind_optimal.value}
            | {"behind_low": each.behind_optimal.low, "behind_high": each.behind_optimal.high}
            for at in self.findings.budgets
            for each in at.schemes
        ]
        flat = [{name: value for name, value in row.items() if name != "rule"} for row in rows]
        return pl.DataFrame(flat, schema_overrides={"share_to_poor": pl.Float64})

    @property
    def schedule(self) -> pl.DataFrame:
        """For each budget, what each range of scores gets by the optimal plan and the flat one."""
        rows = [
            {"budget": at.budget, "plan": plan, "unit": self.findings.terms.unit, **vars(payment)}
            for at in self.findings.budgets
            for plan, payments in (("optimal", at.optimal_schedule), ("flat", at.flat_schedule))
            for payment in payments
        ]
        return pl.DataFrame(rows, schema_overrides={"group": pl.String, "poverty_rate": pl.Float64})

    def report(self) -> str:
        """The text of report.html."""
        from povcard.simulation.page import simulation_page

        return simulation_page(self.findings)

    def to_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = to_jsonable(self.findings)
        return figures

    def summary(self) -> str:
        found, last = self.findings, self.findings.budgets[-1]
        closing = [words.verdict(found, last), words.basis_sentence(found)]
        closing += [f"Note: {note}" for note in found.notes]
        parts = [
            fill(words.units_sentence(found), 96),
            *(_effects_text(found, at) for at in found.budgets),
            _schedule_text(found, last),
            *(fill(each, 96) for each in closing),
        ]
        written = [f"Wrote {', '.join(map(str, self.files))}."] if self.files else []
        return "\n\n".join([*parts, *written])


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
) -> Simulation:
    """Poverty after a budget, or several, is spent by the card and by simpler schemes.

    Money is in the currency and period of the survey's welfare. `budget` is a total for all whom
    the weights stand for (or for `population` people), unless `budget_unit` makes it an amount
    "per-person" or a share of the poverty "gap". Costs come out of it. With `output`, write
    report.html, results.json and schedule.csv.
    """
    amounts = budgets_of(budget)
    options = {name: value for name, value in locals().items() if name in Terms.model_fields}
    terms = validate_model(Terms, options, "the simulation")
    if terms.admin_share + terms.targeting_share >= 1:
        raise InputError("The shares for administration and targeting leave nothing to transfer.")
    study, given = as_study(study).with_card(validation=validation), as_card(card)
    names = (REPORT, RESULTS, SCHEDULE)
    folder = OutputFolder(output, names, [card, *study.input_paths], force) if output else None
    survey = survey_with_poverty(
        study, given, reading=ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    )
    check_survey_codes(given, survey)
    found = findings_of(given, survey, amounts, terms)
    result = Simulation(found, folder.files if folder else ())
    if folder:
        texts = (result.report(), result.to_json(), _csv(result.schedule))
        folder.write(dict(zip(names, texts, strict=True)))
    return result


def _csv(schedule: pl.DataFrame) -> str:
    rounded = schedule.with_columns(
        pl.col("budget", "transfer", "cost").round_sig_figs(9),
        pl.col("households", "people").round().cast(pl.Int64),
        pl.col("poverty_rate").round(4),
    )
    return csv_text(rounded)


def _effects_text(found: Findings, at: AtBudget) -> str:
    def cells(each: Poverty | Effect) -> list[str]:
        return [percent(each.headcount), percent(each.gap, 2), percent(each.squared_gap, 2)]

    rows = [["Before transfers", *cells(found.before), ""]]
    rows += [[each.scheme, *cells(each), percent(each.share_to_poor)] for each in at.schemes]
    header = ["", "Headcount", "Gap", "Squared gap", "Money to the poor"]
    return f"{words.budget_sentence(at)}\n{text_table(header, rows)}"


def _schedule_text(found: Findings, at: AtBudget) -> str:
    rows = [
        [words.scores(found, each), *map(words.amount, (each.transfer, each.households, each.cost))]
        for each in at.optimal_schedule
    ]
    header = ["Score", f"Transfer a {words.recipient(found)}", "Households", "Cost"]
    return f"Optimal transfers for {words.amount(at.budget)}\n{text_table(header, rows)}"
