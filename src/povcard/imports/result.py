"""The result of an import."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from povcard.card.card import Card
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note
from povcard.rendering.results import Result, files_block, note_blocks
from povcard.rendering.terminal import Block


@dataclass(frozen=True, eq=False, repr=False)
class ImportedCard(Result):
    """A card that was read from another format, as `povcard.import_card` returns it.

    Attributes:
        card: The card.
        format: What the file was: "table", "ppi" or "coefficients".
        output: The file that was written, or None.
        messages: What a user should check before scoring with the card.
    """

    card: Card
    format: str
    output: Path | None
    messages: tuple[Note, ...]

    def blocks(self) -> list[Block]:
        closing = files_block([self.output]) if self.output else Note("imports.not_written")
        return [self.card, *note_blocks(self.messages), closing]

    def to_dict(self) -> dict[str, Any]:
        details = {"format": self.format, "output": self.output, "notes": self.notes}
        return {"fingerprint": self.card.fingerprint, **to_jsonable(details)}
