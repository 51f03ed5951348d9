"""The options that say how a user's data file is read."""

from dataclasses import dataclass

from povcard.core.names import Names


@dataclass(frozen=True)
class ReadingOptions:
    """How to open a file, and which checks of its answers against a card's are waived.

    A public function makes one from its keywords. An opened `Source` or a loaded `Survey` then
    carries it as `.reading`, so the code that uses them needs no further argument.
    """

    sheet: Names | None = None
    encoding: str | None = None
    decimal: str | None = None
    accept_labels: bool = False
    accept_codes: bool = False

    @property
    def file_settings(self) -> dict[str, Names]:
        """Return the options that were set and that are also keys of a study's `[survey]`."""
        settings = {"sheet": self.sheet, "encoding": self.encoding, "decimal": self.decimal}
        return {name: value for name, value in settings.items() if value is not None}


DEFAULT_READING = ReadingOptions()
