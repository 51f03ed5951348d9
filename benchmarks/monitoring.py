"""Whether povcard estimate's intervals hold the truth: simulations and back-tests.

    python benchmarks/monitoring.py                    # everything, with 1,000 replicates
    python benchmarks/monitoring.py --replicates 100   # a quick look
    python benchmarks/monitoring.py states back-tests  # some parts only

The surveys are read from ../shared.
"""

import argparse
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from accuracy_tasks import SHARED

import povcard
from povcard.monitoring.estimator import RateEstimator
from povcard.rendering.terminal import TextTable, terminal_text

CHECKED = 150  # clusters
SPLITS = 5
POOR = pl.col("welfare") < pl.col("poverty_line")
PEOPLE = pl.col("weight") * pl.col("hhsize")
TRUTH = ((POOR * PEOPLE).sum() / PEOPLE.sum()).alias("truth")
# A few of so many honest check samples look faulty by chance, and must count all the same.
CHECK = {"accept_check": True, "welfare": "welfare", "line": "poverty_line"}


@cache
def population(name: str) -> pl.DataFrame:
    frame = pl.read_parquet(SHARED / "surveys" / f"{name}.parquet")
    return frame if "weight" in frame.columns else frame.with_columns(weight=1.0)


@cache
def clusters_of(name: str) -> list[np.ndarray]:
    rows = population(name).with_row_index().group_by("psu").agg("index").sort("psu")
    return [np.array(each) for each in rows["index"].to_list()]


def year_of(name: str) -> int:
    return int(name[-4:])


def truth(frame: pl.DataFrame) -> float:
    return frame.select(TRUTH).item()


def draw_sample(name: str, clusters: int, random: np.random.Generator) -> pl.DataFrame:
    """Draw clusters with replacement, so that a survey is a population whose rate is known."""
    every = clusters_of(name)
    picked = [every[at] for at in random.integers(len(every), size=clusters)]
    psu = np.repeat(np.arange(clusters), [len(rows) for rows in picked])
    return population(name)[np.concatenate(picked)].with_columns(psu=psu, hhid=np.arange(len(psu)))


def card_on(name: str, frame: pl.DataFrame, without=(), strata=True, **keys) -> povcard.Card:
    study = povcard.Study.load(SHARED / "surveys" / f"{name}.toml")
    survey = dict(study.survey) | {"file": frame} | ({} if strata else {"strata": ()})
    kept = {column: each for column, each in study.indicators.items() if column not in without}
    study = povcard.Study(survey=survey, lines=study.lines, indicators=kept)
    return povcard.build(study, **keys).card


def show(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n\n{terminal_text([TextTable(header, rows)])}", flush=True)


def rms(values) -> float:
    return float(np.sqrt(np.mean(np.asarray(values) ** 2)))


def covered(table: pl.DataFrame, prefix: str = "") -> pl.Series:
    return table["truth"].is_between(table[f"{prefix}low"], table[f"{prefix}high"])


def interval_score(table: pl.DataFrame, prefix: str = "") -> float:
    """Return Gneiting and Raftery's score in points: the width, plus 40 times any miss."""
    low, high, true = (
        table[name].to_numpy() for name in (f"{prefix}low", f"{prefix}high", "truth")
    )
    return 100 * float(np.mean(high - low + 40 * np.maximum(low - true, true - high).clip(0)))


def simulation(replicates: int) -> None:
    """Each replicate draws the card's survey, builds the card, and draws the light surveys."""
    # The card's survey, its clusters, its validation; then each light survey and its clusters.
    designs = [
        ("mexico_2018", 500, "none", {"mexico_2018": 500, "mexico_2022": 1000}),
        ("mexico_2010", 500, "none", {"mexico_2010": 500, "mexico_2018": 1000}),
        ("vietnam_1998", 100, "folds", {"vietnam_1998": 100}),
    ]
    rows = []
    for seed, (name, clusters, validation, surveys) in enumerate(designs):
        random, found = np.random.default_rng(seed), {later: [] for later in surveys}
        # The answers to these are worded otherwise after 2010, or are not in the later surveys.
        without = incomparable(name, list(surveys)[-1])
        for _ in range(replicates):
            frame = draw_sample(name, clusters, random)
            card = card_on(name, frame, without, strata=False, validation=validation)
            for later, count in surveys.items():
                found[later].append(_replicate(card, later, draw_sample(later, count, random)))
        for later, results in found.items():
            table = pl.DataFrame(results).with_columns(truth=truth(population(later)))
            share, error = covered(table).mean(), table["rate"] - table["truth"]
            figures = error.mean(), rms(error), (table["high"] - table["low"]).mean() / 2
            ratio = rms(error) / rms(table["direct"] - table["truth"])
            shown = [f"{share:.1%}", *(f"{100 * each:.2f}" for each in figures)]
            rows.append(
                [f"{name} to {later[-4:]}", *shown, "-" if later == name else f"{ratio:.3f}"]
            )
    header = ["", "Covered", "Bias", "RMSE", "Half-width", "RMSE over direct"]
    show(f"Simulation, {replicates:,} replicates", header, rows)


def _replicate(card: povcard.Card, name: str, frame: pl.DataFrame) -> dict[str, float]:
    year, checked = year_of(name), pl.col("psu") < CHECKED
    light = frame.with_columns(welfare=pl.when(checked).then("welfare"))
    found = povcard.estimate(card, light, year=year, **(CHECK if year != card.survey.year else {}))
    direct = truth(frame.filter(checked))
    return {"rate": found.rate, "low": found.low, "high": found.high, "direct": direct}


def incomparable(name: str, later: str) -> list[str]:
    first, second = population(name), population(later)
    return [
        column
        for column, dtype in first.schema.items()
        if column not in second.columns
        or (
            "2010" in name
            and not dtype.is_numeric()
            and set(first[column].drop_nulls()) != set(second[column].drop_nulls())
        )
    ]


def by_state(card: povcard.Card, frame: pl.DataFrame, year: int) -> pl.DataFrame:
    """Put people's rates beside the truth, for each state and (with no group) the nation."""
    rates = povcard.estimate(card, frame, year=year, by="region").rates.filter(unit="people")
    return rates.join(state_truths(frame), on="group", nulls_equal=True)


def state_truths(frame: pl.DataFrame) -> pl.DataFrame:
    states = frame.group_by(group=pl.col("region").cast(pl.String)).agg(TRUTH)
    return pl.concat([frame.select(TRUTH), states], how="diagonal")


def states(_: int) -> None:
    """Half of the clusters build the card. The truth is the other half's measured rate."""
    rows = []
    for name in ("mexico_2010", "mexico_2018", "mexico_2022"):
        frame = population(name)
        for label, without in (("may ask the state", ()), ("may not", ("region",))):
            tables = []
            for seed in range(SPLITS):
                half = frame["psu"].unique().sort().sample(fraction=0.5, seed=seed)
                builds = pl.col("psu").is_in(half.implode())
                card = card_on(name, frame.filter(builds), without)
                tables.append(by_state(card, frame.filter(~builds), year_of(name)).drop_nulls("by"))
            table, counts = pl.concat(tables), [covered(each).sum() for each in tables]
            figures = rms(table["rate"] - table["truth"]), (table["high"] - table["low"]).mean() / 2
            rows.append(
                [f"{name}, {label}", f"{covered(table).mean():.1%}", f"{min(counts)} of 32"]
                + [f"{100 * each:.1f}" for each in figures]
            )
    header = ["", "Covered", "Worst split", "RMSE", "Half-width"]
    show(f"States in the card's year, {SPLITS} splits", header, rows)


def back_tests(_: int) -> None:
    nations, places = [], []
    for first, second in ((2018, 2022), (2022, 2018), (2010, 2018), (2010, 2022)):
        name, later = f"mexico_{first}", f"mexico_{second}"
        card = card_on(name, population(name), incomparable(name, later))
        then = by_state(card, population(name), first).select("group", was="truth", said="rate")
        table = by_state(card, population(later), second).join(then, on="group", nulls_equal=True)
        nation, each = table.filter(pl.col("by").is_null()), table.drop_nulls("by")
        scores = [
            [f"{interval_score(t, p):.1f}" for p in ("", "sampling_")] for t in (nation, each)
        ]
        shown = [f"{100 * nation[c].item():.1f}" for c in ("truth", "rate", "low", "high", "was")]
        nations.append([f"{first} to {second}", *shown, *scores[0]])
        moved = each["rate"] - each["said"]
        astray = moved - (each["truth"] - each["was"])
        errors = rms(each["rate"] - each["truth"]), rms(each["was"] - each["truth"]), astray.std()
        places.append(
            [f"{first} to {second}", *(f"{100 * error:.1f}" for error in errors)]
            + [f"{np.polyfit(moved, astray, 1)[0]:.2f}"]
            + [str(covered(each, prefix).sum()) for prefix in ("", "sampling_")]
            + scores[1]
        )
    header = ["", "Truth", "Estimate", "Low", "High", "No change", "Score", "Score, sampling"]
    show("Back-tests, nationally", header, nations)
    header = ["", "RMSE", "No change", "SD of drift", "Slope", "Covered", "Sampling", *header[-2:]]
    show("Back-tests, 32 states. Slope: of the error in change, on the change", header, places)


def check_sample(replicates: int) -> None:
    """The whole 2018 survey builds the card, and the whole of 2022 is the light survey."""
    frame, random = population("mexico_2022"), np.random.default_rng(0)
    card = card_on("mexico_2018", population("mexico_2018"))
    whole = povcard.estimate(card, frame, year=2022, **CHECK).rounds[0].sample
    errors, true = [], truth(frame)
    for _ in range(5 * replicates):
        picked = np.zeros(whole.design.clusters, bool)
        picked[random.choice(len(picked), CHECKED, replace=False)] = True
        poor = np.where(picked[whole.design.cluster], whole.poor["national"], np.nan)
        sample = replace(whole, poor={"national": poor})
        even, plain = (
            RateEstimator(replace(sample, even_weights=way), "national", "people")
            for way in (True, False)
        )
        ways = even.estimate, plain.estimate, plain.direct
        errors.append([way(even.everyone).value - true for way in ways])
    found = dict(
        zip(("Corrected", "With plain weights", "Direct"), np.transpose(errors), strict=True)
    )
    ratios = {name: rms(each) / rms(found["Direct"]) for name, each in found.items()}
    rows = [
        [name, f"{100 * each.mean():.2f}", f"{100 * rms(each):.2f}", f"{ratios[name]:.3f}"]
        for name, each in found.items()
    ]
    title = f"{len(errors):,} check samples of {CHECKED} clusters"
    show(title, ["", "Bias", "RMSE", "Ratio"], rows)


PARTS = {
    "back-tests": back_tests,
    "states": states,
    "check": check_sample,
    "simulation": simulation,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--replicates", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.replicates)


if __name__ == "__main__":
    main()
