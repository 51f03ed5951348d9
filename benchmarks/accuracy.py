"""Coverage of the poor, out of sample, by the rounded card and the real scorer.

    python benchmarks/accuracy.py               # the published tasks, against the peers
    python benchmarks/accuracy.py --further     # 80 more tasks, against povcard's own pmt
    python benchmarks/accuracy.py joint short-5 # some cards only

The tasks are read from ../shared.
"""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from accuracy_tasks import SHARED, Trial, further, published

import povcard
from povcard.stats.design import critical_value
from povcard.stats.roc import coverage_at

BEST_PEER = "ols_maxr_q10_min2"
TEST_OVER_TRAINING = 30 / 70


@dataclass(frozen=True)
class Entry:
    """The settings that build a card, and the peer that it is compared with."""

    keys: dict = field(default_factory=dict)
    peer: str = BEST_PEER


ENTRIES = {
    "woe": Entry({"method": "woe"}, "woe_maxc_q10_min2"),
    "scorecard": Entry({"method": "scorecard"}, "logit_maxc_q10_min5"),
    "pmt": Entry({"method": "pmt"}, "ols_maxr_q10_min5"),
    "joint": Entry(),
    "short-3.3": Entry({"average_questions": 3.3}),
    "short-5": Entry({"average_questions": 5}),
    "short-10": Entry({"average_questions": 10}),
}


def measure(trial: Trial, name: str) -> dict:
    card = povcard.build(trial.study, **ENTRIES[name].keys).card
    scored = card.score(trial.test)
    poor, weight = trial.test["poor"].to_numpy(), trial.test["counts"].to_numpy().astype(float)
    risk = scored["likelihood"] if card.has_stops else -scored["score"]
    # The unscored come last, and count as asked every question.
    risk = risk.cast(pl.Float64).fill_null(-1e9).to_numpy()
    asked = scored["asked"].fill_null(len(card.questions)).to_numpy()
    return {
        "card": name,
        "task": trial.task,
        "facets": list(trial.facets),
        "coverage": 100 * coverage_at(risk, poor, weight, np.average(poor, weights=weight)),
        "asked": np.average(asked, weights=weight),
    }


def measured(trials: Iterable[Trial], names: list[str]) -> pl.DataFrame:
    rows = pl.DataFrame([measure(trial, name) for trial in trials for name in names])
    return rows.with_columns(split=pl.int_range(pl.len()).over("card", "task"))


def interval(margin: float, variance: float, freedom: int) -> str:
    half = critical_value(freedom) * variance**0.5
    return f"{margin - half:+.2f} to {margin + half:+.2f}"


def against_peer(results: pl.DataFrame, name: str) -> dict:
    """Return a card's margin over its peer, with two intervals.

    The first is for other splits of these households. The second is for other samples: the splits
    share households, so Nadeau and Bengio's correction widens it.
    """
    entry, peers = ENTRIES[name], pl.read_csv(SHARED / "benchmark" / "peers.csv")
    rows = results.filter(card=name).join(peers, on=["task", "split"])
    rows = rows.with_columns(margin=pl.col("coverage") - pl.col(entry.peer))
    tasks = rows.group_by("task").agg(pl.col("margin").var(), pl.len())
    margin, peer, asked = rows["margin"].mean(), rows[entry.peer].mean(), rows["asked"].mean()
    spread, splits = tasks["margin"].sum() / len(tasks) ** 2, tasks["len"][0]
    freedom = len(rows) - len(tasks)
    return {
        "card": name,
        "questions": f"{asked:.2f}",
        "coverage": f"{rows['coverage'].mean():.2f}",
        "peer": f"{peer:.2f}",
        "margin": f"{margin:+.2f}",
        "95%, splits": interval(margin, spread / splits, freedom),
        "95%, samples": interval(margin, spread * (1 / splits + TEST_OVER_TRAINING), freedom),
    }


def against_pmt(rows: pl.DataFrame) -> dict:
    margin = rows["margin"].mean()
    return {
        "card": rows["card"][0],
        "questions": f"{rows['asked'].mean():.2f}",
        "most": f"{rows['asked'].max():.2f}",
        "coverage": f"{rows['coverage'].mean():.2f}",
        "margin": f"{margin:+.2f}",
        "95%, tasks": interval(margin, rows["margin"].var() / len(rows), len(rows) - 1),
        "ahead in": f"{(rows['margin'] > 0).sum()} of {len(rows)}",
    }


def show(table: pl.DataFrame) -> None:
    layout = {"tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    sizes = {
        "tbl_rows": -1,
        "tbl_cols": -1,
        "tbl_width_chars": 200,
        "fmt_str_lengths": 80,
        "float_precision": 2,
    }
    with pl.Config(tbl_formatting="ASCII_MARKDOWN", **layout, **sizes):
        print(table, end="\n\n")


def run_published(names: list[str]) -> None:
    results = measured(published(), names)
    show(pl.DataFrame([against_peer(results, name) for name in names]))
    show(results.pivot("task", index="card", values="coverage", aggregate_function="mean"))


def run_further(names: list[str]) -> None:
    results = measured(further(), list(dict.fromkeys(["pmt", *names])))
    baseline = results.filter(card="pmt").select("task", pmt="coverage")
    results = results.join(baseline, on="task", maintain_order="left")
    results = results.with_columns(margin=pl.col("coverage") - pl.col("pmt"))
    others = results.filter(pl.col("card") != "pmt")
    print(f"pmt reaches {baseline['pmt'].mean():.2f}. Margins over it:\n")
    show(pl.DataFrame([against_pmt(rows) for rows in others.partition_by("card")]))
    by_facet = others.explode("facets").rename({"facets": "tasks"}).sort("tasks")
    show(by_facet.pivot("card", index="tasks", values="margin", aggregate_function="mean"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cards", nargs="*", help=f"any of {', '.join(ENTRIES)}; by default, all")
    parser.add_argument("--further", action="store_true", help="run the further tasks")
    arguments = parser.parse_args()
    names = arguments.cards or list(ENTRIES)
    if unknown := set(names) - set(ENTRIES):
        parser.error(f"unknown card: {', '.join(sorted(unknown))}")
    if arguments.further:
        run_further(names)
    else:
        run_published(names)


if __name__ == "__main__":
    main()
