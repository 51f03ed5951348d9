"""The options of an import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ImportOptions:
    """The arguments of `povcard.import_card` that say how to read the file."""

    sheet: str | None = None

    line: str | None = None
    accept_conflicts: bool = False

    log: bool = False
    cutoff: float | None = None
