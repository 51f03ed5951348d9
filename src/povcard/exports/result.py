"""What `povcard.export` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from povcard.core.messages import Note, tr
from povcard.rendering.results import Result, files_block
from povcard.rendering.terminal import Block


@dataclass(frozen=True, repr=False)
class Export(Result):
    """A card in another format, as `povcard.export` returns it.

    Attributes:
        format: The format that was asked for, such as "xlsform".
        fingerprint: The fingerprint of the card, which the file also holds.
        output: The file that was written, or None.
        description: What the file is, in words.
        messages: What a user should know about the file.
        content: The file's text, or the bytes of a workbook.
    """

    format: str
    fingerprint: str
    output: Path | None
    description: Note
    messages: tuple[Note, ...]
    content: str | bytes

    def blocks(self) -> list[Block]:
        opening = tr("Card {card} as {file}.", card=self.fingerprint, file=self.description)
        return [opening, *self.messages, files_block([self.output] if self.output else [])]

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "content"}
