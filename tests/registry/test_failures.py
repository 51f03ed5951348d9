"""A run that is killed, or that fills the disk, leaves the old output and nothing else."""

import os
import subprocess
import sys

import pytest

import povcard
from povcard import InputError

COMMANDS = {"score": [], "select": ["--share", "0.9"]}
RUN = "\nfrom povcard.cli.main import main; main()"
# Past this size the system refuses a write, as it does on a full disk.
FULL = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
KILLED = """
import os, signal
from povcard.io.writers.tables import TableWriter
from povcard.io.readers import base
base.BATCH_CELLS = 8000
drafted = TableWriter.staged
def dying(batches):
    for number, batch in enumerate(batches):
        if number == 9:
            os.kill(os.getpid(), signal.SIGKILL)
        yield batch
TableWriter.staged = lambda self, batches: drafted(
    self, batches if "unscored" in self.path.name else dying(batches)
)
"""


@pytest.fixture
def run(card, registry, save, tmp_path):
    def start(prelude, command, output):
        card.save(tmp_path / "card.json")
        save(registry(20_000)[0], "a.parquet")
        (tmp_path / output).write_text("old")
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        arguments = [command, "card.json", "a.parquet", "-o", output, "--force", *COMMANDS[command]]
        done = subprocess.run(
            [sys.executable, "-B", "-c", prelude + RUN, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return done

    return start


@pytest.mark.parametrize("command, output", [("score", "o.csv"), ("select", "o.parquet")])
def test_a_killed_run(run, command, output):
    assert run(KILLED, command, output).returncode == -9


@pytest.mark.parametrize(
    "command, output, room",
    [
        ("score", "o.csv", 20_000),
        ("score", "o.parquet", 20_000),
        ("score", "o.xlsx", 20_000),
        ("select", "o.csv", 20_000),
        ("select", "o.csv", 300_000),
    ],
)
def test_a_full_disk(run, command, output, room):
    done = run(FULL.format(room), command, output)
    assert done.returncode == 2
    assert done.stderr.startswith(f"povcard: Cannot write {output}")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("synced", range(3))
def test_a_list_and_its_records_change_together(card, registry, tmp_path, monkeypatch, synced):
    """Some disks say that they are full only when a file is flushed."""
    frame, _ = registry(100)
    povcard.select(card, frame, tmp_path / "list.csv", households=5)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    room = iter(range(synced))

    def sync(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(InputError, match="No space"):
        povcard.select(card, frame.head(50), tmp_path / "list.csv", households=9)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("output", ["o.csv", "o.parquet", "o.xlsx"])
def test_a_bad_line_late_in_the_input(card, registry, save, small_chunks, tmp_path, output):
    small_chunks(50)
    path = save(registry(1000)[0], "a.csv")
    path.write_text(path.read_text() + "1,2\n")
    with pytest.raises(InputError, match="line 1002"):
        povcard.score(card, path, tmp_path / output)
    assert list(tmp_path.iterdir()) == [path]
