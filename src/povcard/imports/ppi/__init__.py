"""Read a PPI workbook, as it is downloaded."""
