"""The card table: a workbook in which a person edits or translates a card."""
