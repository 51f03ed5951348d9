"""The steps that several methods share, from preparing indicators to choosing a cut-off."""
