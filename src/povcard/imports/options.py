"""The options of an import."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class ImportOptions:
    """The arguments of `povcard.import_card` that say how to read the file."""

    sheet: str | None = None
    cutoff: float | None = None

    line: str | None = None
    accept_conflicts: bool = False

    log: bool = False
    higher_is_poorer: bool = False
    decimal: str | None = None
    encoding: str | None = None

    @property
    def given(self) -> list[str]:
        """Return the names of the options that are not at their defaults."""
        return [each.name for each in fields(self) if getattr(self, each.name) is not each.default]
