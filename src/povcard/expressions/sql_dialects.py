"""How each database reads a cell of any type without failing, and without guessing."""

from dataclasses import dataclass

# The exponent has two digits at most, since PostgreSQL fails if a cast overflows.
_NUMERAL = "'^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9][0-9]?)?$'"
_SPACES = "' ' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"


@dataclass(frozen=True)
class Dialect:
    """The SQL templates with which one database reads a cell, and its quirks."""

    raw_text: str  # casts the stored {cell} to text
    text: str  # trims and lowers the {raw_text}, and is null for a blank
    number: str  # converts the {cell} or its {text}, and is null unless that is a number
    element: str | None = None  # the function that indexes an array, counting from 1
    lowers_ascii_only: bool = False
    # Without OFFSET 0, the planner pastes a step into each of its uses, and the query explodes.
    fenced: bool = False


DIALECTS = {
    "postgres": Dialect(
        raw_text='CAST({cell} AS TEXT) COLLATE "C"',
        text=f"""CASE WHEN {{raw_text}} = 'NaN'
            AND CAST(PG_TYPEOF({{cell}}) AS TEXT) IN ('real', 'double precision', 'numeric')
            THEN NULL ELSE NULLIF(LOWER(BTRIM({{raw_text}}, {_SPACES})), '') END""",
        number=f"""CASE
            WHEN {{text}} IN ('true', 'false') AND CAST(PG_TYPEOF({{cell}}) AS TEXT) = 'boolean'
            THEN CAST({{text}} = 'true' AS INT)
            WHEN {{text}} ~ {_NUMERAL} AND LENGTH({{text}}) < 200
            THEN CAST({{text}} AS DOUBLE PRECISION) END""",
        lowers_ascii_only=True,
        fenced=True,
    ),
    # A cast alone makes 0 of 'abc'. The comparison holds only where all the text is a number.
    "sqlite": Dialect(
        raw_text="CAST({cell} AS TEXT)",
        text="NULLIF(LOWER(TRIM({raw_text}, CHAR(32, 9, 10, 13, 160))), '')",
        number="""CASE
            WHEN TYPEOF({cell}) IN ('integer', 'real') AND {cell} BETWEEN -1e308 AND 1e308
            THEN CAST({cell} AS REAL)
            WHEN CAST({text} AS REAL) = {text} THEN CAST({text} AS REAL) END""",
        lowers_ascii_only=True,
        fenced=True,
    ),
    "duckdb": Dialect(
        raw_text="CAST({cell} AS TEXT)",
        text=f"""CASE
            WHEN TYPEOF({{cell}}) IN ('FLOAT', 'DOUBLE') AND {{raw_text}} IN ('nan', '-nan')
            THEN NULL ELSE NULLIF(LOWER(TRIM({{raw_text}}, {_SPACES})), '') END""",
        number=f"""CASE WHEN TYPEOF({{cell}}) = 'VARCHAR' OR TYPEOF({{cell}}) LIKE 'ENUM%' THEN
            CASE WHEN REGEXP_MATCHES({{text}}, {_NUMERAL}) THEN TRY_CAST({{text}} AS DOUBLE) END
            WHEN ISFINITE(TRY_CAST({{cell}} AS DOUBLE)) THEN TRY_CAST({{cell}} AS DOUBLE) END""",
        element="LIST_EXTRACT",
    ),
    "spark": Dialect(
        raw_text="CAST({cell} AS STRING)",
        text="""CASE WHEN TYPEOF({cell}) IN ('float', 'double') AND {raw_text} = 'NaN' THEN NULL
            ELSE NULLIF(LOWER(BTRIM({raw_text}, ' \\t\\n\\r\u00a0')), '') END""",
        number=f"""CASE
            WHEN TYPEOF({{cell}}) = 'boolean' THEN CAST({{text}} = 'true' AS DOUBLE)
            WHEN TYPEOF({{cell}}) IN ('tinyint', 'smallint', 'int', 'bigint')
            OR {{text}} RLIKE {_NUMERAL} THEN TRY_CAST({{text}} AS DOUBLE) END""",
        element="ELEMENT_AT",
    ),
}
