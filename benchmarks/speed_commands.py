"""Every command and function, on a small survey and at ten times its rows and its indicators."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import polars as pl
from speed_registry import timed
from speed_surveys import write_survey

import povcard

SIZES = [(6_000, 50), (60_000, 50), (6_000, 500)]
STUDY, DATA, CARD = "study.toml", "survey.parquet", "built/card.json"
DESIGN = {"weight": "weight", "strata": "strata", "cluster": "psu"}


def regression() -> object:
    frame = pl.read_parquet(DATA).with_columns(poor=pl.col("welfare") < pl.col("poverty_line"))
    povcard.roc(frame, "hhsize", outcome="poor", **DESIGN)
    return povcard.regress(frame, "poor", ["hhsize", "urban"], model="probit", **DESIGN)


# The command, and the same job from Python. Both write their files.
JOBS: dict[str, tuple[str | None, Callable[[], object]]] = {
    "init": (f"init {DATA} -o draft.toml", lambda: povcard.init(DATA, "draft.toml")),
    "indicators": (f"indicators {STUDY} -o ranks", lambda: povcard.indicators(STUDY, "ranks")),
    "build": (f"build {STUDY} -o built", lambda: povcard.build(STUDY, "built")),
    "build, short interview": (
        f"build {STUDY} -o out --average-questions 5",
        lambda: povcard.build(STUDY, "out", average_questions=5),
    ),
    "compare": (f"compare {STUDY} -o rivals", lambda: povcard.compare(STUDY, "rivals")),
    "evaluate": (f"evaluate {CARD} {STUDY} -o out", lambda: povcard.evaluate(CARD, STUDY, "out")),
    "cutoff": (
        f"cutoff {CARD} {STUDY} --share 0.15 -o new.json",
        lambda: povcard.cutoff(CARD, STUDY, "new.json", share=0.15),
    ),
    "score": (f"score {CARD} {DATA} -o s.csv", lambda: povcard.score(CARD, DATA, "s.csv")),
    "explain": (f"explain {CARD} {DATA} 7", lambda: povcard.explain(CARD, DATA, 7)),
    "select": (
        f"select {CARD} {DATA} --share 0.15 -o list.csv",
        lambda: povcard.select(CARD, DATA, "list.csv", share=0.15),
    ),
    "export, xlsform": (
        f"export {CARD} --to xlsform -o form.xlsx",
        lambda: povcard.export(CARD, "xlsform", "form.xlsx"),
    ),
    "estimate": (
        f"estimate {CARD} {DATA} --year 2024 --by region -o rates",
        lambda: povcard.estimate(CARD, DATA, "rates", year=2024, by="region"),
    ),
    "sample-size": (
        f"sample-size {CARD} --margin 0.08 --year 2023",
        lambda: povcard.sample_size(CARD, margin=0.08, year=2023),
    ),
    "simulate": (
        f"simulate {CARD} {STUDY} --budget 0.25 --budget-unit gap -o budget",
        lambda: povcard.simulate(CARD, STUDY, "budget", budget=0.25, budget_unit="gap"),
    ),
    "roc and regress": (None, regression),
}


def measure() -> Iterator[dict]:
    """Seconds from Python, then in brackets from the command line, start-up included."""
    with TemporaryDirectory() as name:
        folders = [write_survey(Path(name, str(size)), *size).parent for size in SIZES]
        for job, (command, function) in JOBS.items():
            row, seconds = {"job": job}, []
            for size, folder in zip(SIZES, folders, strict=True):
                with chdir(folder):
                    runs = 2 if size == SIZES[0] else 1  # the first pays for the imports
                    seconds.append(min(repeat(function, number=1, repeat=runs)))
                    shown = f"{seconds[-1]:.2f}"
                    if command:
                        shown += f" ({timed('-m', 'povcard', *shlex.split(command)).seconds:.1f})"
                row["{:,} by {}".format(*size)] = shown
            growth = max(seconds) / seconds[0]
            yield row | {"growth": f"{growth:.1f} x"}
