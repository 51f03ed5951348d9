"""`povcard.import_card`: make a card from a card table, a PPI workbook or coefficients."""
