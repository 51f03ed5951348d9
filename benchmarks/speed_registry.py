"""Time `score` and `select` beside a streaming Polars copy of the columns that they read.

    python benchmarks/speed_registry.py 50_000_000

The registry is drawn with replacement from a real survey, and the card is built on that survey.
Each job runs in a process of its own, start-up included, so that its peak memory is its own.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

import povcard

SURVEYS = Path(__file__).resolve().parents[2] / "shared" / "surveys"
COPY = "import sys, polars; polars.scan_parquet(sys.argv[1]).sink_parquet(sys.argv[2])"
# Linux counts a parent's memory in its child's peak, so a small process stands between.
WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(rows: int, ids_in_order: bool = False) -> dict[str, Timing]:
    """The timings of "copy", "score" and "select", Parquet to Parquet."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        names = ("registry", "copy", "scores", "list")
        registry, copy, scores, chosen = (folder / f"{name}.parquet" for name in names)
        card = folder / "card.json"
        povcard.build(SURVEYS / "mexico_2010.toml", validation="none").card.save(card)
        write_registry(povcard.Card.load(card), rows, registry, ids_in_order)
        return {
            "copy": timed("-c", COPY, registry, copy),
            "score": timed("-m", "povcard", "score", card, registry, "-o", scores),
            "select": timed(
                "-m", "povcard", "select", card, registry, "-o", chosen, "--share=0.15"
            ),
        }


def write_registry(card: povcard.Card, rows: int, path: Path, ids_in_order: bool) -> None:
    columns = dict.fromkeys([*(question.column for question in card.inputs), "hhsize"])
    survey = pl.read_parquet(SURVEYS / "mexico_2010.parquet", columns=list(columns))
    chance = np.random.default_rng(0)

    def batches(*_):
        for start in range(0, rows, 1_000_000):
            numbers = np.arange(start, min(start + 1_000_000, rows))
            ids = numbers if ids_in_order else numbers * 2_654_435_761 % 2**40  # still distinct
            drawn = survey[chance.integers(survey.height, size=len(ids))]
            yield drawn.with_columns(hhid=pl.Series(ids))

    register_io_source(batches, schema={**survey.schema, "hhid": pl.Int64}).sink_parquet(path)


def timed(*arguments: object) -> Timing:
    command = [sys.executable, "-c", WATCH, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    seconds, cpu_seconds, peak = map(float, done.stdout.split())
    return Timing(seconds, cpu_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


if __name__ == "__main__":
    timings = measure(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000_000)
    for job, timing in timings.items():
        ratio = timing.seconds / timings["copy"].seconds
        print(
            f"{job:<7}{timing.seconds:6.1f} s  {ratio:4.2f} x copy"
            f"  {timing.cpu_seconds:6.1f} s of CPU  {timing.peak_mb:6.0f} MB"
        )
