"""How the command line names options in messages, and how it shows progress."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from povcard.core.interface import Interface, double_quoted
from povcard.core.progress import Progress, ProgressCallback

if TYPE_CHECKING:
    from rich.progress import Progress as Display
    from rich.progress import TaskID

# Python takes a list under a plural keyword, where the command line repeats a singular flag.
_SINGULAR = {
    "areas": "area",
    "cards": "card",
    "categories": "category",
    "fields": "field",
    "grants": "grant",
    "outcomes": "outcome",
    "pairs": "pair",
}
_OPPOSITES = {"local": "--whole"}
_BARE = r"[\w./=-]+"  # No shell needs this in quotes.


def command_name(function: str) -> str:
    """Return the command that calls a public function. Python reserves the word import."""
    return "import" if function == "import_card" else function.replace("_", "-")


class CommandLine(Interface):
    """Names options as flags, and functions as commands."""

    def option(self, keyword: str, value: str) -> str:
        flag = _SINGULAR.get(keyword, keyword).replace("_", "-")
        if value in ("", "True", "False"):
            return _OPPOSITES.get(keyword, f"--no-{flag}") if value == "False" else f"--{flag}"
        return f"--{flag} {value if re.fullmatch(_BARE, value) else double_quoted(value)}"

    def command(self, function: str, arguments: str) -> str:
        return f"povcard {command_name(function)} {arguments}".rstrip()


@contextmanager
def progress_bars() -> Iterator[ProgressCallback | None]:
    """Yield a callback that draws a bar for each stage under way, or None without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    stages: dict[str, TaskID] = {}

    @cache
    def display() -> "Display":
        from rich import console, progress  # Rich is slow to import, and --help needs no bar.

        return progress.Progress(console=console.Console(stderr=True), transient=True)

    def show(report: Progress) -> None:
        bars, name = display(), str(report.task)
        if name not in stages:
            bars.start()
            stages[name] = bars.add_task(name, total=report.total)
        bars.update(stages[name], completed=report.done, total=report.total)
        if report.done == report.total:
            bars.remove_task(stages.pop(name))
        if not stages:
            bars.stop()

    try:
        yield show
    finally:
        if stages:
            display().stop()
