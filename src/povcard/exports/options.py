"""What an export is asked for."""

from dataclasses import dataclass

from povcard.exports.phrases import Phrases


@dataclass(frozen=True)
class Options:
    languages: tuple[Phrases, ...]
    """The chosen language, then the card's others."""
    ids: tuple[str, ...]
    size: str | None
    dialect: str
    table: str
    derive: bool
    show_points: bool
    rows: int

    @property
    def phrases(self) -> Phrases:
        return self.languages[0]
