"""A card's rules as native Spark expressions: no Python runs on the workers."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.names import Names
from povcard.expressions.to_sql import Columns
from povcard.scoring.binding import Binding
from povcard.scoring.problems import Problem, ProblemReason
from povcard.scoring.query import build_query
from povcard.scoring.rules import check_id_names


def score_spark(
    card: Card, frame: Any, id: Names | None, review: str | None, rejections: Sequence[str]
) -> Any:
    """Return a lazy Spark DataFrame of the id and the results.

    A row is unscored if its `review` column holds one of the `rejections`.
    """
    binding = Binding(card, frame.columns, None, id)
    check_id_names(card, binding.ids)
    if any(map(binding.is_from_form, binding.header_of)):
        raise InputError("scoring.form_in_spark")
    query = build_query(card, "spark", list(binding.derived.values()))
    # Columns are renamed by position, since Spark reads dots and backticks in a name as syntax.
    plain = frame.toDF(*(f"column_{at}" for at in range(len(frame.columns))))
    ids = {f"id_{at}": header for at, header in enumerate(binding.ids.values())}
    read = ids | {name: binding.header_of[column] for column, name in query.stored.items()}
    read |= {"review": review} if review else {}
    table = plain.select(
        *(plain[frame.columns.index(header)].alias(name) for name, header in read.items())
    )
    for layer in query.layers:
        table = table.selectExpr("*", *_expressions(layer))
    results = {f"result_{at}": value for at, value in enumerate(query.outputs.values())}
    if review:
        state = exp.Lower(this=exp.Trim(this=exp.cast(exp.column("review"), "text")))
        is_rejected, problem = state.isin(*rejections), Problem(review, ProblemReason.REJECTED)
        for (name, value), output in zip(results.items(), query.outputs, strict=True):
            if_rejected = exp.convert(problem.text if output == "problem" else None)
            results[name] = exp.case().when(is_rejected, if_rejected).else_(value)
    return table.selectExpr(*ids, *_expressions(results)).toDF(*binding.ids, *query.outputs)


def _expressions(columns: Columns) -> list[str]:
    return [f"{value.sql('spark', copy=False)} AS `{name}`" for name, value in columns.items()]
