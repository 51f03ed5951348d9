"""The card as one SQL query."""

from collections.abc import Iterator

from sqlglot import exp

from povcard.card.card import Card
from povcard.card.groups import check_derivations
from povcard.card.question import Question
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.messages import Note
from povcard.exports.options import ExportOptions
from povcard.expressions.sql_dialects import DIALECTS
from povcard.expressions.to_sql import Columns
from povcard.scoring.formula_compiler import sources_of
from povcard.scoring.query import build_query

_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "databricks": "spark"}
_MAX_COLUMNS = {"postgres": 1_664, "sqlite": 2_000}


def write(card: Card, options: ExportOptions) -> str:
    """Return a SELECT that gives each household's id and results."""
    dialect = _dialect(options.dialect)
    derived = [e for e in card.inputs if e.expression and (options.derive or e.is_term)]
    _check_sources(derived)
    check_derivations(derived)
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


def notes(card: Card, options: ExportOptions) -> Iterator[Note]:
    """Say if the query has no id, and which questions it computes."""
    if not options.ids:
        yield Note("exports.query_without_id")
    derived = dict.fromkeys(e.column for e in card.inputs if e.expression and not e.is_term)
    if derived and options.derive:
        yield Note("exports.query_derives", columns=examples(derived))


def _dialect(name: str) -> str:
    dialect = _OTHER_NAMES.get(name.lower(), name.lower())
    if dialect not in DIALECTS:
        raise InputError(
            "exports.unknown_dialect",
            name=name,
            hint=did_you_mean(name, DIALECTS),
            dialects=list(DIALECTS),
        )
    return dialect


def _check_sources(derived: list[Question]) -> None:
    if both := {each.column for each in derived}.intersection(sources_of(derived)):
        raise InputError("exports.derived_source", column=min(both))


def _check_size(columns: int, dialect: str) -> None:
    if columns > (limit := _MAX_COLUMNS.get(dialect, columns)):
        raise InputError("exports.query_too_wide", columns=columns, dialect=dialect, limit=limit)


def _check_names(names: list[str], dialect: str) -> None:
    for name in names:
        if dialect == "spark" and "${" in name:
            raise InputError("exports.spark_variable", name=name)


def _table(name: str) -> exp.Expr:
    parts = name.split(".")
    if len(parts) > 3 or not all(parts):
        raise InputError("exports.bad_table_name", name=name)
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
