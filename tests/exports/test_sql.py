"""The exported query in four databases, and `card.score` in Spark."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest
import sqlglot
from exports.samples import CASE_31, as_text, as_typed, assert_agrees, formula_card, households
from published_cards import SAMPLES, assert_results, term

import povcard

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

TYPES = {pl.String: "text", pl.Int64: "bigint", pl.Float64: "float8", pl.Float32: "real"}
TYPES |= {pl.Boolean: "boolean", pl.Int32: "int"}


def _load(connection, frame, mark):
    columns = ", ".join(f'"{name}" {TYPES[type(dtype)]}' for name, dtype in frame.schema.items())
    connection.execute("DROP TABLE IF EXISTS households")
    connection.execute(f"CREATE TABLE households ({columns})")
    marks = ", ".join([mark] * frame.width)
    connection.cursor().executemany(f"INSERT INTO households VALUES ({marks})", frame.rows())


def _fetched(cursor):
    return [each[0] for each in cursor.description], cursor.fetchall()


@pytest.fixture
def in_sqlite():
    def run(query, frame):
        with closing(sqlite3.connect(":memory:")) as connection:
            _load(connection, frame, "?")
            return _fetched(connection.execute(query))

    return run


@pytest.fixture
def in_duckdb():
    def run(query, frame):
        with duckdb.connect() as connection:
            return _fetched(connection.register("households", frame).execute(query))

    return run


@pytest.fixture(scope="session")
def in_postgres():
    """A server of our own, on a socket in a private folder and on no port."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def control(*arguments):
        command = [found[0], "-D", f"{folder}/data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def run(query, frame):
        _load(connection, frame, "%s")
        return _fetched(connection.execute(query))

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        if user:
            shutil.chown(folder, user)
        control("initdb", "-o", "-U povcard -A trust -E UTF8 --locale=C --no-sync")
        control("start", "-l", "log", "-o", f"-k {folder} -h '' -F")
        try:
            with psycopg.connect(
                host=folder, user="povcard", dbname="postgres", autocommit=True
            ) as connection:
                yield run
        finally:
            control("stop", "-m", "immediate")


@pytest.fixture(scope="session")
def to_spark():
    session = pytest.importorskip("pyspark.sql").SparkSession
    if not shutil.which("java"):
        pytest.skip("java is not on PATH")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    spark = session.builder.master("local[1]").config(map=settings).getOrCreate()
    with tempfile.TemporaryDirectory() as folder:

        def load(frame):
            # From a file, so that the query is compiled as for a registry, and not folded away.
            path = Path(tempfile.mkdtemp(dir=folder), "part.parquet")
            frame.write_parquet(path)
            return spark.read.parquet(str(path))

        yield load
    spark.stop()


@pytest.fixture
def in_spark(to_spark):
    def run(query, frame):
        table = to_spark(frame)
        table.createOrReplaceTempView("households")
        result = table.sparkSession.sql(query)
        return result.columns, list(map(tuple, result.collect()))

    return run


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "spark"])
def dialect(request):
    return request.param


@pytest.fixture
def check(request, dialect):
    """Check that a database gives the library's columns and values."""

    def check(card, *frames, **options):
        query = povcard.export(card, "sql", dialect=dialect, id="hhid", **options).content
        assert card.fingerprint in query
        for frame in frames:
            columns, found = request.getfixturevalue(f"in_{dialect}")(query, frame)
            assert columns == card.score(frame.head(1), id="hhid").columns
            assert_agrees(found, card, frame)
        return found

    return check


def test_the_query_agrees_with_the_library(sample, check, dialect):
    # Spark is slow to compile, and meets the typed columns in card.score.
    frames = [as_text] if dialect == "spark" else [as_text, as_typed]
    check(sample.card, *(stored(sample.source_rows) for stored in frames))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_published_card_decides_as_its_arithmetic_does(name, request, dialect):
    card, frame, expected = SAMPLES[name]
    query = povcard.export(card, "sql", dialect=dialect, id="id").content
    columns, rows = request.getfixturevalue(f"in_{dialect}")(query, frame)
    found = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    found = frame.select("id").join(found, "id", maintain_order="left")
    assert_results(found.with_columns(pl.col("eligible").cast(bool)), expected)


def test_a_term_without_a_value_leaves_a_household_unscored(check):
    terms = [term("LN(size)", -0.5), term("rooms / size", 2), term("tv", 0.25)]
    card = povcard.Card(questions=terms, predicts="log_welfare", cutoff=2)
    cells = {"size": ["1", "0", "", "-99", "1"], "rooms": "1", "tv": ["No", "1", "1", "1", "?"]}
    found = sorted(check(card, pl.DataFrame(cells | {"hhid": list("abcde")})))
    assert [row[1] for row in found] == [2, None, None, None, None]


def test_card_score_in_spark_computes_a_formula(to_spark):
    card, frame, expected = SAMPLES["log_formula"]
    scored = card.score(to_spark(frame))
    assert_results(pl.DataFrame(scored.collect(), scored.columns, orient="row"), expected)


def test_labels_are_text_in_a_query(awkward, check):
    base = {"Région d'origine": "None", "land": 0, "group": False, "vehicle": "None", "bill": 0}
    rows = [{"hhid": str(at), "codes": text, "select": text} for at, text in enumerate(CASE_31)]
    found = check(awkward, as_text([base | row for row in rows]), derive=False)
    assert [row[1] for row in sorted(found)] == [
        1 + 0 - 1,
        2 + 2 - 1,
        3 + 4 - 1,
        4 + 4 - 1,
        5 + 7 - 1,
    ]


def test_every_function_of_a_derived_question(check):
    card = formula_card()
    check(card, as_typed(households(card, derive=True)))


def test_32_bit_floats_nan_and_infinity(awkward, check):
    base = {"Région d'origine": "None", "codes": "", "select": 1, "group": 0, "bill": 0}
    land = pl.Series([0.7, 0.69, 2.1, 5, float("nan"), float("inf")], dtype=pl.Float32)
    frame = pl.DataFrame(base | {"vehicle": "None", "land": land, "hhid": list("abcdef")})
    found = check(awkward, frame, derive=False)
    assert [row[1] for row in sorted(found)] == [7, 5, None, 11, 7, None]


def test_card_score_in_spark_agrees_with_the_library(sample, to_spark):
    frame = as_typed(sample.rows)
    scored = sample.card.score(to_spark(frame), id="hhid")
    assert_agrees(list(map(tuple, scored.collect())), sample.card, frame)


def test_spark_derives_matches_headers_and_runs_no_python(awkward, to_spark, capsys):
    frame = as_text(households(awkward, derive=True)).rename({"land": "hh.x/LAND"})
    scored = awkward.score(to_spark(frame), id="hhid")
    assert_agrees(list(map(tuple, scored.collect())), awkward, frame)
    scored.explain()
    plan = capsys.readouterr().out
    assert "Project" in plan and "Python" not in plan and "Exchange" not in plan
    with pytest.raises(povcard.InputError, match="there is no column 'bill'"):
        awkward.score(to_spark(frame.drop("bill")))


def test_the_query_is_one_select_from_the_named_table(awkward):
    query = povcard.export(awkward, "sql", table="social.My Registry").content
    (statement,) = sqlglot.parse(query, "postgres")
    tables = statement.find_all(sqlglot.exp.Table)
    assert statement.key == "select"
    assert [(each.db, each.name) for each in tables if each.db] == [("social", "My Registry")]


def test_sqlite_does_not_take_an_absent_column_for_text(awkward, in_sqlite):
    query = povcard.export(awkward, "sql", dialect="sqlite").content
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(query, as_text(households(awkward, derive=True)).drop("codes"))
