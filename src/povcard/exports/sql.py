"""The card as one SELECT."""

from sqlglot import exp

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.core.errors import InputError, suggestion
from povcard.exports.options import Options
from povcard.expressions.sql_dialects import DIALECTS
from povcard.expressions.to_sql import Columns
from povcard.scoring.derived_tree import sources_of
from povcard.scoring.query import build_query

_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "databricks": "spark"}
_MAX_COLUMNS = {"postgres": 1_664, "sqlite": 2_000}


def sql(card: Card, options: Options) -> str:
    dialect = _dialect(options.dialect)
    derived = [each for each in card.inputs if each.expression and options.derive]
    _check_sources(derived)
    query = build_query(card, dialect, derived)
    ids = {f"id_{at}": name for at, name in enumerate(options.ids, 1)}
    read = ids | {name: column for column, name in query.stored.items()}
    _check_size(len(read) + sum(map(len, query.layers)), dialect)
    _check_names([*read.values(), *query.outputs, options.table], dialect)
    # Qualified, because SQLite takes a quoted name that it does not know for text.
    cells: Columns = {name: exp.column(each, "h", quoted=True) for name, each in read.items()}
    selects = [_select(cells, _table(options.table))]
    for layer in query.layers:
        selects.append(_select(layer, _step(len(selects)), exp.Star()))
    results: Columns = {name: exp.column(alias) for alias, name in ids.items()}
    last = _select(results | query.outputs, _step(len(selects)), quoted=True)
    for number, select in enumerate(selects, 1):
        if DIALECTS[dialect].fenced:
            select.offset(0, copy=False)
        last.with_(_step(number).name, as_=select, copy=False)
    names = (exp.column(name, quoted=True) for name in (*options.ids, *query.outputs))
    whole = exp.select(*names).from_(last.subquery("scored", copy=False), copy=False)
    text = whole.sql(dialect, pretty=True, max_text_width=100, copy=False)
    return text.replace("SELECT", f"SELECT /* povcard: card {card.fingerprint} */", 1) + "\n"


def _dialect(name: str) -> str:
    dialect = _OTHER_NAMES.get(name.lower(), name.lower())
    if dialect not in DIALECTS:
        raise InputError(
            f"there is no SQL dialect {name!r}.{suggestion(name, DIALECTS)} Choose from "
            f"{', '.join(DIALECTS)}, or use povcard score on an extract of the table."
        )
    return dialect


def _check_sources(derived: list[Question]) -> None:
    if both := {each.column for each in derived}.intersection(sources_of(derived)):
        raise InputError(
            f"{min(both)!r} is derived, and an expression of the card also reads it. Write that "
            "expression in the table's own columns; or, if the table holds every derived question "
            "ready, pass --no-derive."
        )


def _check_size(columns: int, dialect: str) -> None:
    if columns > _MAX_COLUMNS.get(dialect, columns):
        raise InputError(
            f"this card needs {columns:,} working columns, and {dialect} allows "
            f"{_MAX_COLUMNS[dialect]:,}. Use duckdb or spark, or povcard score."
        )


def _check_names(names: list[str], dialect: str) -> None:
    for name in names:
        if dialect == "spark" and "${" in name:
            raise InputError(
                f"Spark SQL would take part of the name {name!r} for a variable. Rename it, or "
                "pass the DataFrame to card.score."
            )


def _table(name: str) -> exp.Expr:
    parts = name.split(".")
    if len(parts) > 3 or not all(parts):
        raise InputError(f"{name!r} is not a table's name, such as households or social.registry.")
    table, db, catalog = (*reversed(parts), None, None)[:3]
    return exp.table_(str(table), db, catalog, quoted=True, alias="h")


def _step(number: int) -> exp.Table:
    return exp.table_(f"povcard_step_{number}")


def _select(
    columns: Columns, source: exp.Expr, *kept: exp.Expr, quoted: bool = False
) -> exp.Select:
    named = (
        exp.alias_(value, name, quoted=quoted or name == "group", copy=False)
        for name, value in columns.items()
    )
    return exp.Select(expressions=[*kept, *named]).from_(source, copy=False)
