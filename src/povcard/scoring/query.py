"""A card's rules as the layers of one SQL query, for databases and for Spark."""

from collections.abc import Sequence
from dataclasses import dataclass

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions import tree
from povcard.expressions.sql_dialects import DIALECTS
from povcard.expressions.to_sql import (
    Columns,
    SqlWriter,
    cell_readings,
    flatten_sums,
    in_layers,
    unlowered_letters,
)
from povcard.scoring.formula_compiler import derivation_steps, interview_columns, sources_of
from povcard.scoring.plan import build_plan


@dataclass(frozen=True)
class Query:
    """Layers of computed columns, each of which uses only earlier ones, and the output columns."""

    stored: dict[str, str]  # the alias under which the first layer expects each column
    layers: list[Columns]
    outputs: Columns


def build_query(card: Card, dialect: str, derived: Sequence[Question] = ()) -> Query:
    """Return the query that scores a table, computing the `derived` questions on the way."""
    sources = sources_of(derived)
    plan = build_plan(card, sources)
    interview = interview_columns(card, derived)
    derivations = {each.column: derivation_steps(each, plan.cells, interview) for each in derived}
    steps = [*(step for each in derivations.values() for step in each), *flatten_sums(plan.steps)]
    lists = [
        each for step in steps for each in tree.walk(step.node) if isinstance(each, tree.OneOf)
    ]
    stored = {
        name: f"cell_{at}" for at, name in enumerate(plan.cells, 1) if name not in derivations
    }
    columns: Columns = {}
    for column, name in stored.items():
        cell = plan.cells[column]
        own = [each for each in lists if each.value == cell.text or column in sources]
        columns |= cell_readings(
            name, cell, dialect, unlowered_letters(own, DIALECTS[dialect].lowers_ascii_only)
        )
    whole: set[tree.Node] = {tree.Ref(step.name) for step in steps if step.type == "whole"}
    typed = SqlWriter(DIALECTS[dialect].element, whole).typed
    columns |= {step.name: typed(step) for step in steps}
    return Query(stored, in_layers(columns), {each.name: typed(each) for each in plan.outputs})
