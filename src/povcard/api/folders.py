"""A command's output folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from povcard.files import check_writable, write_texts

REPORT, RESULTS, CARD = "report.html", "results.json", "card.json"


class Folder:
    """Checked before the work starts, and written when all of it is done."""

    def __init__(
        self, path: str | Path, names: Iterable[str], inputs: Iterable[object], force: bool = False
    ) -> None:
        self.path, self.force = Path(path), force
        self.inputs = [each for each in inputs if isinstance(each, str | Path)]
        self.files = tuple(self.path / name for name in names)
        for file in self.files:
            check_writable(file, self.inputs)

    def write(self, texts: Mapping[str, str]) -> None:
        write_texts({self.path / name: text for name, text in texts.items()}, self.inputs)
