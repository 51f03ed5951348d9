"""The tasks of the accuracy benchmark: the five published ones, and more cut from the surveys."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import povcard

SHARED = Path(__file__).resolve().parents[2] / "shared"
SPLITS = 10
SOURCES = [
    ("mexico_2010", "welfare"),
    ("mexico_2010", "spending"),
    ("mexico_2018", "welfare"),
    ("mexico_2022", "welfare"),
]
RATES = [0.1, 0.2, 0.3, 0.45, 0.6]
MAX_TEST_ROWS = 20_000


@dataclass(frozen=True)
class Trial:
    """A study of the training rows, and test rows with the columns `poor` and `counts`."""

    task: str
    study: povcard.Study
    test: pl.DataFrame
    facets: tuple[str, ...] = ()


def published(splits: int = SPLITS) -> Iterator[Trial]:
    for path in sorted((SHARED / "benchmark").glob("*.toml")):
        study, frame = povcard.Study.load(path), pl.read_parquet(path.with_suffix(".parquet"))
        for split in range(splits):
            yield _trial(path.stem, study, frame, frame[f"test_{split}"])


def further() -> Iterator[Trial]:
    """Each source at each poverty rate, for both units, with all or mostly yes/no indicators."""
    random = np.random.default_rng(2027)
    for (name, welfare), rate, unit, plain in product(
        SOURCES, RATES, ["households", "people"], [False, True]
    ):
        study = povcard.Study.load(SHARED / "surveys" / f"{name}.toml")
        frame = pl.read_parquet(SHARED / "surveys" / f"{name}.parquet")
        frame = _shuffled_clusters(_some_regions(frame, random), random)
        frame = _with_line_at(frame.with_columns(welfare=pl.col(welfare)), rate, unit)
        study = study.changed(card={"unit": unit})
        if plain:
            study = study.model_copy(update={"indicators": _mostly_yes_no(study)})
        # A survey of 5,000 to 13,000 households, less the 30% that a split would hold out.
        size = int(0.7 * random.integers(5_000, 13_000))
        last = frame["psu"][size]
        frame = frame.head(size + MAX_TEST_ROWS)
        held_out = (frame["psu"] == last).cum_max()
        facets = (f"{rate:.0%} poor", unit, "mostly yes/no" if plain else "all indicators")
        yield _trial(f"{name} {welfare} {' '.join(facets)}", study, frame, held_out, facets)


def _trial(
    task: str,
    study: povcard.Study,
    frame: pl.DataFrame,
    held_out: pl.Series,
    facets: tuple[str, ...] = (),
) -> Trial:
    test = frame.filter(held_out).with_columns(
        poor=pl.col("welfare") < pl.col("poverty_line"), counts=_counts(study.unit)
    )
    training = study.changed(survey={"file": frame.filter(~held_out)}, card={"validation": "none"})
    return Trial(task, training, test, facets)


def _counts(unit: str) -> pl.Expr:
    return pl.col("weight") * (pl.col("hhsize") if unit == "people" else 1)


def _some_regions(frame: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    regions = frame["region"].unique().sort().to_list()
    kept = random.choice(regions, 26 if len(frame) < 40_000 else 12, replace=False)
    return frame.filter(pl.col("region").is_in(kept.tolist()))


def _shuffled_clusters(frame: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    cluster = np.unique(frame["psu"].to_numpy(), return_inverse=True)[1]
    return frame[np.argsort(random.permutation(cluster.max() + 1)[cluster], kind="stable")]


def _with_line_at(frame: pl.DataFrame, rate: float, unit: str) -> pl.DataFrame:
    ratio = (frame["welfare"] / frame["poverty_line"]).to_numpy()
    weight = frame.select(_counts(unit)).to_series().to_numpy()
    factor = np.quantile(ratio, rate, weights=weight, method="inverted_cdf")
    return frame.with_columns(pl.col("poverty_line") * float(factor))


def _mostly_yes_no(study: povcard.Study) -> dict:
    """With the size and the ordered indicators, which every survey has."""
    return {
        name: judgement
        for name, judgement in study.indicators.items()
        if judgement.kind in ("yes_no", "ordered") or name == study.survey.size
    }
