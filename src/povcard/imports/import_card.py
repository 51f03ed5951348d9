"""`povcard.import_card`: make a card from the file in which a programme already has it."""

from pathlib import Path

from povcard.imports.result import ImportedCard


def import_card(
    file: str | Path,
    output: str | Path | None = None,
    *,
    sheet: str | None = None,
    line: str | None = None,
    accept_conflicts: bool = False,
    log: bool = False,
    cutoff: float | None = None,
    force: bool = False,
) -> ImportedCard:
    """Make a card from a card table, a PPI workbook or a table of a regression's coefficients."""
    raise NotImplementedError
