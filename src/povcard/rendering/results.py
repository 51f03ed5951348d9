"""The base class of the results of the public functions."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from povcard.core.files import escape_undecodable
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.rendering.terminal import Block, Verbatim, terminal_text


class Result(ABC):
    """What every public function returns.

    It prints as the command's text, shows as HTML in a notebook, and gives its figures as JSON.
    """

    # A subclass that is a dataclass passes `repr=False`, to keep the `__repr__` below.

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know, as sentences. `messages` has the same with their codes."""
        return tuple(map(str, getattr(self, "messages", ())))

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """Return the paragraphs and tables that the terminal and a notebook show."""

    def summary(self) -> str:
        """Return the text that the command prints."""
        return terminal_text(self.blocks())

    def to_dict(self) -> dict[str, Any]:
        """Return the figures that the command prints under `--json`."""
        figures: dict[str, Any] = to_jsonable(self)
        return figures

    def to_json(self) -> str:
        """Return the figures of `to_dict` as JSON text."""
        figures = to_jsonable(self.to_dict())
        return json.dumps(figures, indent=2, ensure_ascii=False, allow_nan=False)

    def __repr__(self) -> str:
        return escape_undecodable(self.summary())

    def _repr_html_(self) -> str:
        from povcard.rendering.notebook import notebook_html  # Jinja is slow to import

        return notebook_html(self.blocks())


def note_blocks(notes: Iterable[Note]) -> list[Block]:
    """Return a paragraph for each note."""
    return [tr("Note: {note}", note=note) for note in notes]


def files_block(files: Sequence[str | Path]) -> Block:
    """Return the line that names the files written, which is empty if none were."""
    return Verbatim(tr("Wrote {files}.", files=list(files)) if files else "")
