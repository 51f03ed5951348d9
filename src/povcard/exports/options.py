"""The options of an export."""

from dataclasses import dataclass, field

from povcard.exports.form_options import FormOptions
from povcard.exports.phrases import Phrases


@dataclass(frozen=True)
class ExportOptions:
    """The arguments of `povcard.export`, with the card's own names filled in."""

    languages: tuple[Phrases, ...]
    """The chosen language, then the card's others."""
    ids: tuple[str, ...]
    size: str | None
    dialect: str
    table: str
    derive: bool
    show_points: bool
    rows: int
    form: FormOptions = field(default_factory=FormOptions)

    @property
    def phrases(self) -> Phrases:
        return self.languages[0]
