"""Make a card from a PPI workbook, for one of its poverty lines."""

from povcard.io.readers.worksheets import Worksheet


def recognises(sheets: list[Worksheet]) -> bool:
    """Return whether these are the sheets of a PPI workbook."""
    return False
