"""Import a table of a regression's coefficients."""
