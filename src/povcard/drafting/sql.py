"""Write the small pieces of SQL that a draft proposes."""

from sqlglot import exp

from povcard.card.formula import parse, read_sql
from povcard.core.errors import InputError
from povcard.io.cells import Scalar


def sql_name(name: str) -> str:
    """Return a column's name, in quotes only if SQL needs them."""
    try:
        bare = name.isidentifier() and isinstance(parse(name).tree, exp.Column)
    except InputError:
        bare = False
    return exp.column(name, quoted=not bare).sql()


def sql_value(value: Scalar) -> str:
    return exp.convert(value).sql()


def columns_in(sql: str) -> list[str]:
    return [column.name for column in read_sql(sql).find_all(exp.Column)]
