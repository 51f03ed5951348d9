"""Time povcard beside its peers, in one run, on a quiet machine.

    python benchmarks/speed.py --peers PYTHON --fasterrisk PYTHON
    python benchmarks/speed.py growth commands

The peers need environments of their own: see docs/methods/speed.md. Where a job is quick, the
best of several runs counts, for povcard and the peer alike.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np
import polars as pl
import speed_commands
import speed_formula
import speed_quantile
import speed_registry
from accuracy import show
from accuracy_tasks import SHARED
from speed_surveys import write_survey

import povcard

NATIONAL = SHARED / "benchmark" / "national_2010.toml"
SMALL = SHARED / "benchmark" / "urban_2022.toml"
SIX_METHODS = ["joint", "woe", "scorecard", "pmt", "pat", "probit"]
SCORED_ROWS, REGISTRY_ROWS = 2_000_000, 50_000_000
BUILD = """
import sys, time, povcard
povcard.build(sys.argv[2], validation="none")  # A tiny survey, so that all imports are done.
start = time.perf_counter()
povcard.build(sys.argv[1], validation="none")
open(sys.argv[3], "w").write(str(time.perf_counter() - start))
"""


def best(job: Callable[[], object], runs: int = 5) -> float:
    return min(repeat(job, number=1, repeat=runs))


def against(job: str, ours: float, peer: str, theirs: float) -> dict:
    return {
        "job": job,
        "seconds": f"{ours:.3f}",
        "peer": peer,
        "peer's seconds": f"{theirs:.3f}",
        "times faster": f"{theirs / ours:.2f}",
    }


def peer_seconds(python: str, job: str, task: Path) -> float:
    command = [python, Path(__file__).with_name("speed_peers.py"), job, task]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return float(done.stdout.split()[-1])


def building(options: argparse.Namespace) -> Iterator[dict]:
    def seconds(task: Path, method: str) -> float:
        return best(lambda: povcard.build(task, method=method, validation="none"))

    top_ten = peer_seconds(options.peers, "top_ten", NATIONAL)
    yield against("default card", seconds(NATIONAL, "joint"), "OptBinning, top ten", top_ten)
    with TemporaryDirectory() as folder:
        whole = best(lambda: povcard.build(NATIONAL, folder), 3)
    yield against("build, with folds and report", whole, "the same fit", top_ten)
    maxc = peer_seconds(options.peers, "woe_maxc", NATIONAL)
    yield against("woe card", seconds(NATIONAL, "woe"), "OptBinning and MaxC", maxc)
    compared = best(lambda: povcard.compare(NATIONAL, methods=SIX_METHODS), 1)
    yield against("compare", compared, "the same one card", maxc)
    risk = peer_seconds(options.fasterrisk, "fasterrisk", SMALL)
    yield against("default card, 4,996 rows", seconds(SMALL, "joint"), "FasterRisk", risk)
    ours, theirs = speed_quantile.measure()
    yield against("quantile regression", ours, "R quantreg", theirs)


def scoring(options: argparse.Namespace) -> Iterator[dict]:
    card = povcard.build(NATIONAL, validation="none").card
    survey = pl.read_parquet(NATIONAL.with_suffix(".parquet"))
    registry = survey[np.random.default_rng(0).integers(survey.height, size=SCORED_ROWS)]
    theirs = peer_seconds(options.peers, "scoring", NATIONAL)
    for name, frame in (("Polars", registry), ("pandas", registry.to_pandas())):
        ours = best(lambda frame=frame: card.score(frame))
        yield against(f"score 2 million, {name}", ours, "OptBinning", theirs)


def registry(_: argparse.Namespace) -> Iterator[dict]:
    for ids in ("in order", "in no order"):
        timings = speed_registry.measure(REGISTRY_ROWS, ids == "in order")
        for job in ("score", "select"):
            ours, theirs, peak = timings[job].seconds, timings["copy"].seconds, timings[job].peak_mb
            row = against(f"{job} 50 million, ids {ids}", ours, "Polars copy", theirs)
            yield row | {"memory": f"{peak:.0f} MB"}


def start_up(_: argparse.Namespace) -> Iterator[dict]:
    def seconds(*command: object) -> float:
        return best(lambda: subprocess.run(command, check=True, capture_output=True), 10)

    ours = seconds(Path(sys.executable).with_name("povcard"), "--help")
    yield against("--help", ours, "import polars", seconds(sys.executable, "-c", "import polars"))


def growth(_: argparse.Namespace) -> Iterator[dict]:
    """A default card without validation. Memory is the whole process's peak."""
    with TemporaryDirectory() as name:
        folder, tiny = Path(name), write_survey(Path(name, "tiny"), 500, 10)

        def measured(rows: int, indicators: int) -> tuple[float, float]:
            study, note = write_survey(folder, rows, indicators), folder / "seconds"
            runs = [
                (speed_registry.timed("-c", BUILD, study, tiny, note), float(note.read_text()))
                for _ in range(3)
            ]
            return min(seconds for _, seconds in runs), max(each.peak_mb for each, _ in runs)

        for size in [(20_000, 50), (200_000, 50), (20_000, 500), (7_863, 129), (50_000, 600)]:
            seconds, peak = measured(*size)
            job = "default card, {:,} by {}".format(*size)
            yield {"job": job, "seconds": seconds, "MB": round(peak)}


PARTS = {
    "building": building,
    "scoring": scoring,
    "formula": lambda _: speed_formula.measure(),
    "registry": registry,
    "start-up": start_up,
    "growth": growth,
    "commands": lambda _: speed_commands.measure(),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--peers", default=sys.executable, help="a Python with OptBinning")
    parser.add_argument("--fasterrisk", default=sys.executable, help="a Python with FasterRisk")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    for part in options.parts or PARTS:
        show(pl.DataFrame(list(PARTS[part](options))))


if __name__ == "__main__":
    main()
