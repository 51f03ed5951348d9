"""Write the files of a command's output folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from povcard.io.writers.overwriting import check_output, write_outputs

REPORT, RESULTS, CARD = "report.html", "results.json", "card.json"


class OutputFolder:
    """A folder whose files are checked before the work starts, and again before they are written.

    A file that holds other work is replaced only with `force`, and an input never.
    """

    def __init__(
        self, path: str | Path, names: Iterable[str], inputs: Iterable[object], force: bool = False
    ) -> None:
        self.path, self.force = Path(path), force
        self.inputs = [each for each in inputs if isinstance(each, str | Path)]
        self.files = tuple(self.path / name for name in names)
        for file in self.files:
            check_output(file, self.inputs, force)

    def write(self, texts: Mapping[str, str]) -> None:
        """Write each text under its name in the folder: either all of them, or none."""
        files = {self.path / name: text for name, text in texts.items()}
        write_outputs(files, self.inputs, self.force)
