"""Time a formula card beside a points card, on the same two million households.

The points card is the default one for Mexico 2018. The formula is a regression of log welfare on
20 terms of the same survey. Each file holds the columns of both cards.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np
import polars as pl
from speed_registry import SURVEYS, timed

import povcard

ROWS = 2_000_000
TERMS = [
    *("LN(hhsize)", "hhsize", "n_rooms", "POWER(n_rooms, 2)", "hhsize / n_rooms"),
    *("n_females / hhsize", "LN(1 + n_light_bulbs)", "n_tvs >= 2", "urban * n_tvs"),
    *("floor = 'Earth'", "floor = 'Cement'", "toilet = 'Flush'", "toilet = 'No toilet'"),
    *("urban", "car_or_truck", "internet", "fridge", "computer", "microwave", "credit_card"),
]


def measure() -> Iterator[dict]:
    """The seconds of each card in Python, and on the command line with CSV and with Parquet."""
    survey = pl.read_parquet(SURVEYS / "mexico_2018.parquet")
    points = povcard.build(SURVEYS / "mexico_2018.toml", validation="none").card
    with TemporaryDirectory() as name:
        folder = Path(name)
        cards = {"points": points, "formula": fitted_formula(survey, folder)}
        read = (e.source_columns or [e.column] for card in cards.values() for e in card.inputs)
        columns = list(dict.fromkeys(column for each in read for column in each))
        drawn = survey[columns][np.random.default_rng(0).integers(survey.height, size=ROWS)]
        registry = drawn.with_row_index("hhid")
        registry.write_csv(folder / "registry.csv")
        registry.write_parquet(folder / "registry.parquet")
        for job in ("card.score", "score csv", "score parquet", "select parquet"):
            first, second = (seconds(job, card, registry, folder) for card in cards.values())
            figures = {"points": first, "formula": second, "times as long": second / first}
            yield {"job": job} | {name: f"{value:.2f}" for name, value in figures.items()}


def fitted_formula(survey: pl.DataFrame, folder: Path) -> povcard.Card:
    terms = (pl.sql_expr(each).cast(pl.Float64).alias(each) for each in TERMS)
    floats = survey.with_columns(pl.selectors.integer().cast(pl.Float64))
    table = floats.select(pl.col("welfare").log(), pl.lit(1.0).alias("_cons"), *terms)
    data = table.to_numpy()
    data = data[np.isfinite(data).all(axis=1)]
    fit = np.linalg.lstsq(data[:, 1:], data[:, 0])[0]
    pl.DataFrame({"term": table.columns[1:], "coefficient": fit}).write_csv(folder / "fit.csv")
    return povcard.import_card(folder / "fit.csv", log=True, cutoff=survey["welfare"].median()).card


def seconds(job: str, card: povcard.Card, registry: pl.DataFrame, folder: Path) -> float:
    if job == "card.score":
        return min(repeat(lambda: card.score(registry, id="hhid"), number=1, repeat=5))
    command, kind = job.split()
    card.save(folder / "card.json")
    files = [folder / "card.json", folder / f"registry.{kind}", "-o", folder / f"out.{kind}"]
    options = [
        "--id=hhid",
        "--force",
        *["--share=0.15", "--unit=households"] * (command == "select"),
    ]
    return min(timed("-m", "povcard", command, *files, *options).seconds for _ in range(3))
